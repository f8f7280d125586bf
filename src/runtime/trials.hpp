// Compiles the candidates of autotuning, and times them on the caller's own tensors without changing those.
#pragma once

#include <cukiln/autotune.hpp>
#include <exception>
#include <optional>
#include <span>
#include <vector>

namespace cukiln {

/// One call, and the ways in which it can be made.
struct TunedCall {
  /// It refuses a list of candidates that is empty, or that has a label twice.
  TunedCall(std::span<const Candidate> candidates, std::span<const Argument> arguments,
            const std::optional<Restore>& restore);

  [[nodiscard]] std::span<const Argument> arguments_of(const Candidate& candidate) const {
    return candidate.arguments.value_or(arguments);
  }

  [[nodiscard]] bool is_captured() const;

  std::span<const Candidate> candidates;
  std::span<const Argument> arguments;
  const std::optional<Restore>& restore;
  int device = kAnyDevice;
  Stream stream = nullptr;
};

struct TrialResult {
  /// Infinite for a candidate that has dropped out.
  double seconds;
  /// Null unless it has.
  std::exception_ptr error;
};

/// By candidate; nothing if the GPU has no room to save what they write.
std::optional<std::vector<TrialResult>> run_trials(const TunedCall& call);

}  // namespace cukiln
