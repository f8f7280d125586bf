// The launches of the delta rule's chunked form.
//
// One kernel plans the scan and prepares all chunks of 64 tokens in parallel, and another scans them. With few heads,
// two more between them let long sequences be scanned in segments side by side; kernels/delta_rule_plan.cuh says how.
// The lengths are on the device, so the grids and the scratch memory are sized for any that the batch could have.
#include "ops/delta_rule_chunks.hpp"

#include <algorithm>
#include <array>

#include "ops/scratch.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// As in the kernels.
constexpr std::int64_t kChunk = 64;
constexpr int kGroupThreads = 128;
constexpr int kChainThreads = 256;
constexpr int kChainBlocksPerHead = 16;
// A task has at least 64 of the 128 rows of a state, or of the 256 of a summary.
constexpr int kScanTasksPerSegment = 2;
constexpr int kSummaryTasksPerSegment = 4;

// The blocks that chain the summaries of this many heads fill a large GPU.
constexpr std::int64_t kHeadsChainedAtOnce = 16;

// Cutting a sequence takes it through the scan twice. That pays if the segments are not too short, and if a large GPU
// has room for several of each head. The GPU at hand has no say in this, since a cut changes the rounding.
constexpr std::int64_t kShortestSegment = 512;
constexpr std::int64_t kFewestSegments = 4;
constexpr std::int64_t kMostSegments = 32;
constexpr std::int64_t kSegmentsOfAllHeads = 64;

// The shortest sequence that is cut. The more heads there are, the less of the GPU is idle, and the less a cut gains.
std::int64_t shortest_cut(std::int64_t heads) {
  if (kSegmentsOfAllHeads / heads < kFewestSegments) return INT32_MAX;
  return std::max(kFewestSegments, heads) * kShortestSegment;
}

// The most segments that any sequence of the batch is cut into.
std::int64_t most_segments(const PrefillBatch& batch) {
  if (batch.longest < shortest_cut(batch.heads)) return 1;
  return std::min({kMostSegments, kSegmentsOfAllHeads / batch.heads, batch.longest / kShortestSegment});
}

struct Kernels {
  Kernel prepare;
  Kernel summarise;
  Kernel chain;
  Kernel scan;
};

Kernel make_scan_kernel(const char* name, DType dtype) {
  return shipped_program("delta_rule_scan.cu")
      .kernel(name, {dtype}, {{"groups", "kGroups"}, {"stages", "kMostStages"}, {"shared", "sizeof(Stage)"}});
}

Kernels make_kernels(DType dtype) {
  return {.prepare = shipped_program("delta_rule_prepare.cu")
                         .kernel("prepare_chunks", {dtype},
                                 {{"prepared", "sizeof(Prepared)"},
                                  {"summary", "sizeof(Summary)"},
                                  {"queues", "sizeof(Queues)"},
                                  {"task", "sizeof(Task)"}}),
          .summarise = make_scan_kernel("summarise_segments", dtype),
          .chain = shipped_program("delta_rule_chain.cu").kernel("chain_summaries", {dtype}),
          .scan = make_scan_kernel("scan_segments", dtype)};
}

// Both scans have a block for each multiprocessor, with as many stages as fit in its shared memory.
void launch_scan(const Kernel& kernel, const kernel_struct::Prefill& prefill, const kernel_struct::ScanPlan& plan,
                 std::int64_t most_items, int device, Stream stream) {
  const Device& gpu = device_info(device);
  const std::int64_t stage_bytes = constant_of(kernel, "shared", device);
  const std::int64_t stages =
      std::min(constant_of(kernel, "stages", device), gpu.max_shared_bytes_per_block / stage_bytes);
  kernel({.grid = std::min<std::int64_t>(most_items, gpu.multiprocessors),
          .block = (constant_of(kernel, "groups", device) + 1) * kGroupThreads,
          .shared_bytes = stages * stage_bytes,
          .stream = stream,
          .pdl = true},
         fields(prefill), fields(plan), stages);
}

}  // namespace

void run_chunked_prefill(const kernel_struct::Prefill& prefill, const PrefillBatch& batch, const Allocate& allocate,
                         int device, Stream stream) {
  const Kernels& kernels = memoized<make_kernels>(batch.dtype);
  const std::int64_t segments = most_segments(batch);
  const bool may_cut = segments > 1;

  // Each sequence may end in a chunk that is not full. The lists have room even if a wrong table makes all overlap.
  const std::int64_t chunks = (batch.tokens / kChunk) + batch.sequences;
  const std::int64_t summary_count = may_cut ? batch.tokens / kShortestSegment : 0;
  const std::int64_t summary_task_count = batch.sequences * (segments - 1) * kSummaryTasksPerSegment;
  const std::int64_t scan_task_count = batch.sequences * segments * kScanTasksPerSegment;
  const auto bytes_of = [&](const char* name) { return constant_of(kernels.prepare, name, device); };
  const auto [prepared, summaries, queues, summary_tasks, scan_tasks, cut_sequences] =
      allocate_arrays(allocate, std::array{chunks * batch.heads * bytes_of("prepared"),
                                           summary_count * batch.heads * bytes_of("summary"), bytes_of("queues"),
                                           summary_task_count * bytes_of("task"), scan_task_count * bytes_of("task"),
                                           batch.sequences * std::int64_t{sizeof(std::int32_t)}});
  const kernel_struct::ScanPlan plan{
      .prepared = prepared,
      .summaries = summaries,
      .queues = queues,
      .summary_tasks = summary_tasks,
      .scan_tasks = scan_tasks,
      .cut_sequences = cut_sequences,
      .shortest_cut = shortest_cut(batch.heads),
      .shortest_segment = kShortestSegment,
      .most_segments = segments,
      .blocks = device_info(device).multiprocessors,
      .block_groups = constant_of(kernels.scan, "groups", device),
  };

  // `prepare_chunks` says what its three kinds of blocks do.
  const std::int64_t blocks_per_head = batch.may_be_mixed ? kStepBlocksPerHead : 1;
  const std::int64_t later_chunks = (batch.tokens - 1) / kChunk;
  kernels.prepare({.grid = 1 + (((batch.sequences * blocks_per_head) + later_chunks) * batch.heads),
                   .block = kGroupThreads,
                   .stream = stream},
                  fields(prefill), fields(plan), batch.may_be_mixed);
  if (may_cut) {
    launch_scan(kernels.summarise, prefill, plan, summary_task_count * batch.heads, device, stream);
    const std::int64_t sequences_at_once = std::min(batch.sequences, ceil_div(kHeadsChainedAtOnce, batch.heads));
    kernels.chain({.grid = {batch.heads * kChainBlocksPerHead, sequences_at_once},
                   .block = kChainThreads,
                   .stream = stream,
                   .pdl = true},
                  fields(prefill), fields(plan));
  }
  launch_scan(kernels.scan, prefill, plan, scan_task_count * batch.heads, device, stream);
}

std::vector<Kernel> list_chunked_prefill(DType dtype) {
  const Kernels kernels = make_kernels(dtype);
  return {kernels.prepare, kernels.summarise, kernels.chain, kernels.scan};
}

}  // namespace cukiln::ops
