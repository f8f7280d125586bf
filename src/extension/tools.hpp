// What all the steps of one build share: the spec, the cache, CUDA's folders, and the way to run a compiler.
#pragma once

#include <cukiln/extension.hpp>
#include <map>
#include <optional>
#include <string>

#include "extension/cuda_install.hpp"
#include "extension/flags.hpp"
#include "extension/host_cache.hpp"
#include "resolve/build_queue.hpp"
#include "util/guarded.hpp"
#include "worker/jobs.hpp"

namespace cukiln {

/// What a host compiler says of itself.
struct SearchList {
  /// Where it looks for headers, in order.
  std::vector<std::string> dirs;
  /// The programs that it runs.
  std::vector<std::string> programs;
};

/// Any thread may use it.
class Tools {
 public:
  Tools(ExtensionSpec spec, HostHeaders headers);

  /// With absolute paths.
  [[nodiscard]] const ExtensionSpec& spec() const { return spec_; }
  [[nodiscard]] const HostHeaders& headers() const { return headers_; }
  [[nodiscard]] const HostCache& cache() const { return cache_; }
  [[nodiscard]] const BuildJob& job() const { return job_; }
  /// Empty for a spec without CUDA.
  [[nodiscard]] const CudaInstall& cuda() const { return cuda_; }

  /// The host compiler, or the one that `-ccbin` has `chosen`. Its first word is a path. A compiler that is not there
  /// is a `ToolchainError`.
  [[nodiscard]] Words compiler(const std::string& chosen = {}) const;

  /// The flags for the user's headers and for the platform, and those for CUDA's headers.
  [[nodiscard]] Words include_flags() const;
  [[nodiscard]] Words cuda_include_flags() const;

  /// A digest of a command, with all else that shapes its result and is not a file that it reads.
  [[nodiscard]] std::string key_of(const Words& command) const;

  /// Runs a command in the spec's working directory, with this process's environment and `variables`. Its temporary
  /// files go in `scratch`. It ends if the caller is cancelled or killed.
  [[nodiscard]] CommandResult run(const Words& command, const std::string& subject, const fs::path& scratch,
                                  const Words& variables = {}) const;

  /// `run`, for a command whose failure is a `CompileError`. Returns what it printed.
  std::string run_checked(const Words& command, const std::string& subject, const fs::path& scratch,
                          const Words& variables = {}) const;

  /// That of a compiler with its flags.
  [[nodiscard]] SearchList search_list(const Words& command) const;

  /// Those of `flags` that `compiler` takes: all if it is GCC, and otherwise none.
  [[nodiscard]] Words only_for_gcc(const Words& compiler, Words flags) const;

 private:
  ExtensionSpec spec_;
  HostHeaders headers_;
  HostCache cache_;
  BuildJob job_;
  CudaInstall cuda_;
  Guarded<std::map<Words, SearchList>> search_lists_;
};

/// The bytes of a file that a tool has written. A missing one is a `ToolchainError`.
std::string read_output(const fs::path& path);

}  // namespace cukiln
