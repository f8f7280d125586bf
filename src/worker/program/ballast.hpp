// Takes the variables that no code refers to out of the PTX, before NVRTC assembles it.
//
// NVRTC emits a variable for every constant that it meets, such as each `static constexpr` member of each trait, where
// nvcc emits none. With CUB or CUTLASS, they are nearly all of a cubin.
#pragma once

#include <nvrtc.h>

#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "worker/jobs.hpp"

namespace cukiln {

/// The identifiers of the variables that the host may look up.
using KeptNames = std::set<std::string_view>;

/// Those that the job keeps, and the words of its name expressions: who asks for `sizeof(table)` may want the table.
KeptNames kept_names_of(const CompileJob& job);

/// `ptx` without those variables. Any whose identifier is among `kept` stays, and so does every `__constant__` or
/// managed variable, and whatever other modules can refer to.
std::string without_ballast(std::string_view ptx, const KeptNames& kept);

/// Applies `without_ballast` to a program's PTX in the middle of its compile, which this must outlive. With an NVRTC
/// that has no `nvrtcSetFlowCallback`, or that keeps its PTX in another way, the cubin keeps its ballast.
class BallastRemover {
 public:
  BallastRemover(void* library, nvrtcProgram program, const KeptNames& kept);
  BallastRemover(const BallastRemover&) = delete;
  BallastRemover& operator=(const BallastRemover&) = delete;

 private:
  static int on_progress(void* self, void* unused) noexcept;
  void edit_ptx_if_made();

  nvrtcProgram program_;
  const KeptNames& kept_;
  decltype(&nvrtcGetPTXSize) get_ptx_size_;
  decltype(&nvrtcGetPTX) get_ptx_;
  std::thread::id compiling_thread_ = std::this_thread::get_id();
  bool is_done_ = false;
};

}  // namespace cukiln
