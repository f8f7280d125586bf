// The worker's jobs that are not NVRTC's.
#pragma once

#include <string>

#include "compiler/protocol.hpp"

namespace cukiln {

/// Links with nvJitLink.
Outcome link_modules(const Job& job);

/// Runs a program, in the worker's own process group so that it ends when the worker is killed.
Outcome run_program(const Job& job);

/// While it lives, what this process and its children print goes to memory.
class CapturedOutput {
 public:
  explicit CapturedOutput(bool with_errors);
  ~CapturedOutput();
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;

  [[nodiscard]] std::string text() const;

 private:
  int memory_;
};

}  // namespace cukiln
