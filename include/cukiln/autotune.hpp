// Finds the fastest of several kernels for one call. To launch the winner many times, use `Autotuner` in autotuner.hpp,
// which remembers it.
#pragma once

#include <cstddef>
#include <cukiln/kernel.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// A kernel with its launch, as one of several ways to compute the same result.
struct Candidate {
  /// Identifies the candidate. A winner is stored by its label, so the label must be the same in every process.
  std::string label;
  Kernel kernel;
  /// All candidates have the same device and stream.
  Launch launch;
  /// Its own arguments, in place of the call's.
  std::optional<std::span<const Argument>> arguments = {};
  /// If it is not empty, the candidate drops out for this reason, such as that its arguments could not be made.
  std::string problem = {};
};

/// What to put back after each trial, in place of all that the kernels may write. The rest keeps what the trials wrote.
struct Restore {
  /// By the names of the kernels' parameters.
  std::vector<std::string> parameters = {};
  std::vector<Tensor> tensors = {};
};

/// How one candidate did.
struct Trial {
  /// Its best time; nothing if it dropped out.
  std::optional<double> seconds;
  /// Why it dropped out.
  std::string problem;
};

/// The candidate to use.
struct Choice {
  std::size_t index = 0;
  /// False where a capture kept the candidates from being timed, so that a later call may choose better.
  bool is_final = true;
};

/// The fastest of `candidates` for `key`, such as a shape, on this model of GPU.
///
/// A winner that a store has is taken with no timing, unless it can no longer be launched. Otherwise the candidates are
/// compiled side by side and timed on `arguments`, what they wrote is put back, and the winner is stored; those that
/// fail to compile or launch drop out. Inside a capture, or where nothing may be compiled, the answer is `fallback`.
CUKILN_API Choice autotune(std::span<const Candidate> candidates, std::size_t fallback, std::string_view key,
                           std::span<const Argument> arguments, const std::optional<Restore>& restore = {});

/// Times the candidates as `autotune` does, and returns how each did. It neither uses nor stores a winner. Inside a
/// capture, or where the GPU has no room for what must be put back, it is a `LaunchError`.
CUKILN_API std::vector<Trial> time_candidates(std::span<const Candidate> candidates,
                                              std::span<const Argument> arguments,
                                              const std::optional<Restore>& restore = {});

}  // namespace cukiln
