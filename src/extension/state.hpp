// What `Extension` is a handle to, and the steps that other folders need to deploy one.
#pragma once

#include <cukiln/extension.hpp>
#include <cukiln/program.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "extension/description.hpp"
#include "model/request.hpp"

/// The one exported variable of a built library, `cukiln_extension`. extension/support/abi.h defines it.
struct cukiln_extension_table;

namespace cukiln {

class LazyFile;

/// The device side of a lazy file.
struct DeviceSource {
  /// An ordinary program of the unchanged file.
  Program program;
  /// Makes the program that nvcc builds in its place if NVRTC cannot. It may be empty.
  std::function<Program()> make_nvcc_program = {};
};

/// The device side of the CUDA source at `index` of `spec`. Flags that NVRTC cannot apply are an `ArgumentError`.
DeviceSource device_source_of(const ExtensionSpec& spec, std::size_t index);

struct BuiltFile {
  FileDescription description;
  /// Set if the route is lazy.
  std::optional<DeviceSource> device = {};
  /// The user's files that its host object was built from, by their paths on disk, with the digests of their bytes. The
  /// files of `device` are in its snapshot.
  std::vector<Input> user_inputs = {};
  bool was_cached = false;
};

struct ExtensionState {
  std::string name;
  /// The bytes of the library; empty for one that was loaded by other means.
  std::string library;
  std::vector<BuiltFile> files;
  /// In the order of `files`, with null for one that is not lazy. It is empty until the library is connected.
  std::vector<std::shared_ptr<LazyFile>> lazy_files = {};
  /// The handle that `Extension::load` got from `dlopen`.
  void* handle = nullptr;
};

/// The files that a loaded library was built from.
std::vector<FileDescription> descriptions_in(const cukiln_extension_table& table);

/// Connects a loaded library to the kernels of `state`, whose `files` must be those of `descriptions_in`. A library
/// that needs a kernel before this calls its own `cukiln_extension_bootstrap(table)`, if an object of the link defines
/// one.
void connect(cukiln_extension_table& table, const std::shared_ptr<ExtensionState>& state,
             std::function<bool()> is_cancelled = {});

}  // namespace cukiln
