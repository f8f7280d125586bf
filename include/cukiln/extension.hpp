// An extension is host code and kernels that were written for nvcc and torch's builder. Its host code becomes a shared
// library, whose kernels are compiled as they are first launched. Python's `cukiln.extension` is built on this.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cukiln {

struct ExtensionState;

/// What an extension is built against. It is kept apart from the extension's own flags, since its paths are those of
/// one machine. CUDA's headers and libraries are found beside NVRTC, and need not be listed.
struct ExtensionPlatform {
  /// The headers of torch and Python. Only host code sees them, since device code has stand-ins.
  std::vector<std::filesystem::path> include_dirs = {};
  /// These come before CUDA's.
  std::vector<std::filesystem::path> library_dirs = {};
  /// What to link with, as `-l` takes it: "c10".
  std::vector<std::string> libraries = {};
  /// The version of CUDA that those libraries use, as CUDA numbers it: 13000. With 0, any will do.
  std::uint32_t cuda_version = 0;
  /// The versions of torch and of Python, by those names. A library from a bundle must have been built for the same,
  /// unless light headers have made it independent of them.
  std::map<std::string, std::string> versions = {};
  /// For all host code, such as a macro that chooses the ABI of torch's own.
  std::vector<std::string> cflags = {};
  /// The standard for a source whose flags name none: "c++17". A library from a bundle may have been built with
  /// another.
  std::string standard = {};
  /// torch's native_functions.yaml. With it, host code gets light headers wherever those will do.
  std::filesystem::path operator_schemas = {};
};

/// What the link makes.
enum class ExtensionOutput : std::uint8_t {
  /// A library that looks for CUDA's libraries where they are on this machine.
  local_library,
  /// A library that holds no such path, for a wheel or a bundle. It is never taken from a bundle. nvcc may be absent
  /// where it runs, so some kernels of each lazy file are compiled at once, and nvcc takes a file with which that
  /// fails.
  portable_library,
  /// A program. It runs without cukiln, so nvcc builds all its kernels.
  executable,
};

/// All that an extension is built from. Each list of flags is joined with spaces and split as a shell would split it,
/// as in torch's builder, but nothing is expanded.
struct ExtensionSpec {
  std::string name;
  /// Those that end in .cu or .cuh are CUDA, and the host compiler gets the rest.
  std::vector<std::filesystem::path> sources = {};
  std::vector<std::filesystem::path> include_dirs = {};
  /// For the host compiler, with the sources that are not CUDA.
  std::vector<std::string> cflags = {};
  /// For the CUDA sources, as nvcc takes them.
  std::vector<std::string> cuda_cflags = {};
  /// By the index of a source, the flags that it gets after those above.
  std::map<std::size_t, std::vector<std::string>> source_flags = {};
  /// For the link, which may name further objects.
  std::vector<std::string> ldflags = {};
  /// If given, nvcc links the relocatable device code of all files with these flags.
  std::optional<std::vector<std::string>> dlink_flags = {};
  /// In the form of `TORCH_CUDA_ARCH_LIST`, for flags that name no architecture. The default is this machine's GPUs.
  std::string arch_list = {};
  /// The host compiler, which may be several words, such as "ccache g++".
  std::string compiler = "c++";
  /// What relative paths among the flags start from. The default is the working directory.
  std::filesystem::path working_dir = {};
  /// Bundles that are searched after those of `CUKILN_BUNDLES`.
  std::vector<std::filesystem::path> bundles = {};
  ExtensionPlatform platform = {};
  ExtensionOutput output = ExtensionOutput::local_library;
  /// Whether to build against CUDA. Without it, every source goes to the host compiler.
  bool with_cuda = true;
  /// How many files are built at once. The default, 0, is what the cores and the memory allow.
  unsigned jobs = 0;
  /// Whether to print each command and what it says.
  bool verbose = false;
};

/// Adds the flags and the libraries that torch's `load` adds, such as `-DTORCH_EXTENSION_NAME` and `-lc10`.
CUKILN_API void add_torch_defaults(ExtensionSpec& spec);

/// How a file of an extension is built.
enum class Route : std::uint8_t {
  /// It is not CUDA, so the host compiler builds it.
  host,
  /// The host compiler builds its host view, and NVRTC each kernel as it is first used.
  lazy,
  /// nvcc builds its kernels.
  nvcc,
};

/// "host", "lazy" or "nvcc".
CUKILN_API std::string_view route_name(Route route);

/// Which headers the host code of a whole extension is built with.
struct HostHeaders {
  /// Whether they are cukiln's light ones, which stand in for torch's and pybind11's.
  bool are_light = false;
  /// Why they are not, if the platform has schemas.
  std::string reason = {};
};

/// What has become of one source file.
struct ExtensionFile {
  std::filesystem::path path;
  Route route = Route::host;
  /// Why nvcc is needed; empty on the other routes.
  std::string reason;
  /// The name expressions of the lazy kernels that its host code can launch.
  std::vector<std::string> kernels;
  /// Whether its host code came from a cache.
  bool was_cached = false;
};

/// A built extension. Copies are cheap, share their state, and may be used from any thread.
class CUKILN_API Extension {
 public:
  /// Builds the host library or finds it in a bundle or the cache. It loads nothing, and needs a GPU only to learn
  /// which architecture nvcc is to build for.
  static Extension build(const ExtensionSpec& spec);

  /// The bytes of the library or the executable.
  [[nodiscard]] const std::string& library() const;

  /// It is equal for two builds if they have the same host code and the same device code.
  [[nodiscard]] std::string fingerprint() const;

  /// Loads the copy of `library` at `path`, which this process must not have loaded yet, and connects it to its
  /// kernels for the life of the process. A launch that has to compile asks `is_cancelled` as it waits.
  void load(const std::filesystem::path& path, std::function<bool()> is_cancelled = {}) const;

  /// `library`, for a process that has loaded `count` earlier builds. This copy shares no static variable with them,
  /// and the classes that it binds have other names, since pybind11 refuses to bind a name twice.
  [[nodiscard]] std::string library_for_reload(std::size_t count) const;

  /// Whether loading it registers operators with torch, as `TORCH_LIBRARY` does. torch ends a process that loads two
  /// libraries for one namespace.
  [[nodiscard]] bool registers_operators() const;

  /// Takes back what the loaded library has registered, so that a later build can be loaded. Returns false, having done
  /// nothing, if it cannot take back all of that.
  [[nodiscard]] bool withdraw_operators() const;

  /// The files, in the order of the sources. A lazy file shows as `nvcc` once one of its kernels has needed that.
  [[nodiscard]] std::vector<ExtensionFile> files() const;

  [[nodiscard]] HostHeaders host_headers() const;

  /// Every lazy kernel, for `precompile`.
  [[nodiscard]] std::vector<Kernel> kernels() const;

  /// For cukiln's own use.
  explicit Extension(std::shared_ptr<ExtensionState> state) : state_(std::move(state)) {}
  /// For cukiln's own use.
  [[nodiscard]] ExtensionState& state() const { return *state_; }

 private:
  std::shared_ptr<ExtensionState> state_;
};

}  // namespace cukiln
