// The part of XLA's foreign function interface (FFI) that a launch needs, at its major version 0. Declaring it here
// keeps jaxlib out of cukiln's build. Each struct has only its first members, and tests/python/xla_shim.cc compares
// their places with jaxlib's header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cukiln::xla {

inline constexpr int kMajorVersion = 0;
inline constexpr int kMetadataExtension = 1;
inline constexpr int kStringAttribute = 4;
inline constexpr int kInternalError = 13;

struct Error;
struct Context;

/// What starts most structs.
struct Head {
  std::size_t size;
  struct Extension* extension;
};

struct Version {
  Head head;
  int major;
  int minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

/// XLA asks a handler for its metadata by a call with this extension, and with no arguments.
struct Extension {
  std::size_t size;
  int type;
  Extension* next;
  Metadata* metadata;
};

struct ErrorRequest {
  Head head;
  const char* message;
  int code;
};

struct StreamRequest {
  Head head;
  Context* context;
  void* stream;
};

struct Api {
  Head head;
  Version version;
  const void* internal;
  Error* (*make_error)(ErrorRequest*);
  void* get_message;
  void* destroy_error;
  void* register_handler;
  Error* (*get_stream)(StreamRequest*);
};

struct Buffer {
  Head head;
  int dtype;
  void* data;
};

struct Buffers {
  Head head;
  std::int64_t count;
  int* types;
  Buffer** items;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Attributes {
  Head head;
  std::int64_t count;
  int* types;
  Text** names;
  void** values;
};

struct CallFrame {
  Head head;
  const Api* api;
  Context* context;
  int stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

}  // namespace cukiln::xla
