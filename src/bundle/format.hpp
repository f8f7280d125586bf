// A bundle is a zip, which docs/formats.md describes too:
//
//   bundle.json          the format's version, and the SHA-256 of each shard of the index
//   index/<n>.json       one shard: an object of the keys whose SHA-256 falls to it
//   modules/<name>.cubin, .ptx or .ltoir
//   libraries/<SHA-256>.so
//   signatures/<key>.sig see signature.hpp
//
// A compressed member may have a base, another member that it is stored as a change from. That of a shard is shard 0,
// and a module's record names its own.
//
// The index is cut into shards so that finding one kernel reads a few kilobytes, however many there are. Its keys:
//
//   module/<name>                 the module's record, with the SHA-256 of its file
//   kernel/<program id>/<kernel>  the names of the modules that hold it; kernels with plain names share the name ""
//   program/<program name>        for each program id of that name, the names of its modules
//   tuning/<key>                  the choice that autotuning made
//   library/<extension name>      the records of its host libraries, each with the SHA-256 of its file
//
// Nothing here depends on the cache's format, which is free to change.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/entry.hpp"

namespace cukiln::bundle {

inline constexpr std::string_view kFormat = "cukiln-bundle";
inline constexpr std::uint32_t kVersion = 3;
inline constexpr std::uint32_t kOldestVersion = 1;
inline constexpr const char* kRootMember = "bundle.json";

/// From this version on, the index, the modules and the libraries are compressed, and their names end in `kCompressed`.
inline constexpr std::uint32_t kFirstCompressedVersion = 3;
inline constexpr const char* kCompressed = ".zst";

/// What marks a bundle as one shard of a build.
struct Part {
  /// It counts from 1.
  std::uint32_t number = 0;
  /// 0 for a bundle that is whole.
  std::uint32_t count = 0;
  /// A digest of all the work and of how it was split, which is the same in every part of one build.
  std::string build;
};

void fields(Is<Part> auto& self, auto&& visit) {
  visit("number", self.number);
  visit("count", self.count);
  visit("build", self.build);
}

/// In lower-case hex.
std::string sha256(std::string_view bytes);

/// A hash of all the fields of `program`, by which the index knows it.
std::string program_id(const ProgramKey& program);

std::string module_key(std::string_view name);
std::string kernel_key(const std::string& program_id, std::string_view kernel);
std::string program_key(std::string_view program_name);
std::string tuning_key(std::string_view key);
std::string library_key(std::string_view extension_name);

std::size_t shard_of(const std::string& key, std::size_t shard_count);
std::string shard_member(std::size_t shard);
std::string module_member(const std::string& name, Output output);
std::string library_member(const std::string& hash);

}  // namespace cukiln::bundle
