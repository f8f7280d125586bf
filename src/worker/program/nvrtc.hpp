// The worker's jobs that use NVRTC.
#pragma once

#include <string>
#include <vector>

#include "worker/jobs.hpp"
#include "worker/program/pch_image.hpp"

namespace cukiln {

/// NVRTC, loaded into this process.
class Nvrtc {
 public:
  /// A library that does not load is a `ToolchainError`.
  Nvrtc(const std::string& library, const std::string& builtins);

  [[nodiscard]] std::vector<std::uint32_t> supported_archs() const;
  /// See `Greeting`.
  [[nodiscard]] std::uint64_t pch_layout() const { return pch_layout_; }
  [[nodiscard]] BuildResult compile(CompileJob job, const FetchFile& fetch);
  [[nodiscard]] PreprocessResult preprocess(PreprocessJob job, const FetchFile& fetch) const;

 private:
  /// Compiles with the files that the active `FileView` gives.
  [[nodiscard]] BuildResult run(const CompileJob& job) const;

  void* handle_ = nullptr;
  std::uint64_t pch_layout_ = 0;
  /// The precompiled header that was made or used last.
  PchImage image_;
};

}  // namespace cukiln
