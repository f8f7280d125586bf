// The launches of the delta rule's chunked form.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <cukiln/ops/common.hpp>
#include <vector>

#include "ops/kernel_structs.hpp"

namespace cukiln::ops {

/// As in kernels/delta_rule_steps.cuh. The recurrent form has this many blocks of this many threads for each head.
inline constexpr int kStepBlocksPerHead = 4;
inline constexpr int kStepThreads = 128;

/// What the host knows of a batch of the delta rule's prefill.
struct PrefillBatch {
  DType dtype;
  std::int64_t sequences;
  std::int64_t tokens;
  std::int64_t heads;
  /// No sequence is longer.
  std::int64_t longest;
  /// Whether some sequences may take the recurrent form.
  bool may_be_mixed;
};

/// Computes the whole batch, short sequences included, and fills with NaN what a wrong table has spoilt.
void run_chunked_prefill(const kernel_struct::Prefill& prefill, const PrefillBatch& batch, const Allocate& allocate,
                         int device, Stream stream);

std::vector<Kernel> list_chunked_prefill(DType dtype);

}  // namespace cukiln::ops
