// Plans the scan of the chunked delta rule on the device, where the lengths of the sequences are.
//
// A scan is serial in time, so with few heads it would leave most of the GPU idle. A long sequence is then cut into
// segments. The state after a segment is linear in the state before it, S M + B, and a first scan of all segments side
// by side finds their summaries M and B. `chain_summaries` applies them in turn, which gives each segment its first
// state, and a second scan computes the outputs.
//
// Cutting changes the rounding, so it depends on nothing but the sequence's own length and the count of heads. The rest
// of the plan does look at the whole batch, but changes no bit of a result: the order of the tasks, and whether a
// head's values, which are independent of each other, share a block.
#pragma once

#include "delta_rule_check.cuh"
#include "delta_rule_chunks.cuh"

/// The values that one group of warps keeps of a state.
constexpr int kGroupValues = 64;

/// B as [value][key], and then M as [key before][key after]. `chain_summaries` replaces B with the state after the
/// segment.
struct Summary {
  float rows[2 * kSize][kSize];
};

/// A stretch of one sequence, and the rows of its state or summary that one block computes for each head.
struct alignas(16) Task {
  int sequence, first_token, end_token, first_chunk;
  /// The summary of the segment before this one, or -1 if there is none.
  int previous_summary;
  bool writes_final_state;
  int first_row, groups;
};

struct Queue {
  int tasks;
  /// How many pairs of a task and a head the blocks have taken, beside the first of each block.
  int taken;
};

struct Queues {
  Queue summaries, scans;
  int cut_sequences;
  Verdict verdict;
};

/// How to cut sequences, and the scratch memory of the chunked form.
struct ScanPlan {
  /// [chunk][head] and [summary][head].
  Prepared* prepared;
  Summary* summaries;
  Queues* queues;
  Task *summary_tasks, *scan_tasks;
  int* cut_sequences;
  /// A sequence of `shortest_cut` tokens or more is cut into as many segments as the other two allow.
  int shortest_cut, shortest_segment, most_segments;
  /// The blocks that scan at once, and the groups of warps that compute in each.
  int blocks, block_groups;

  /// Only a segment that is followed by another has a summary. Those are never short, so no two have one place.
  __device__ int summary_place(int first_token) const { return first_token / shortest_segment; }
};

/// The segments of one sequence. All but the last have `length` tokens.
struct Segments {
  int begin, end, length, count;

  __device__ __forceinline__ Segments(const ScanPlan& plan, const Sequences& sequences, int sequence)
      : begin(sequences.start(sequence)), end(sequences.start(sequence + 1)), length(end - begin), count(1) {
    if (length < plan.shortest_cut) return;
    const int wanted = min(plan.most_segments, length / plan.shortest_segment);
    length = ceil_div(ceil_div(end - begin, kChunk), wanted) * kChunk;
    count = ceil_div(end - begin, length);
  }

  __device__ int first_token(int segment) const { return begin + segment * length; }
};

/// Tasks are sorted into classes by length, four for each power of two, so that the longest start first.
constexpr int kLengthClasses = kGroupThreads;
__device__ __forceinline__ int length_class(int length) {
  return (__float_as_int(static_cast<float>(max(length, 1))) - __float_as_int(1.0f)) >> 21;
}

/// One block of `kGroupThreads` threads fills the queues.
template <class T>
__device__ __forceinline__ void fill_queues(const Prefill<T>& call, const ScanPlan& plan) {
  __shared__ unsigned long long all_tokens;
  __shared__ int class_sizes[kLengthClasses], class_places[kLengthClasses];
  __shared__ Queues queues;
  class_sizes[threadIdx.x] = 0;
  if (threadIdx.x == 0) {
    all_tokens = 0;
    queues = {};
  }
  const Verdict verdict = check_table(call.sequences, kPrefillLimits);
  __syncthreads();

  const auto for_each_sequence = [&](auto visit) {
#pragma unroll 1
    for (int sequence = threadIdx.x; sequence < call.sequences.count; sequence += kGroupThreads) {
      if (call.is_chunked(sequence)) visit(sequence, Segments(plan, call.sequences, sequence));
    }
    __syncthreads();
  };
  // A block is faster with one group than with two, but two share what they load. A segment gets a block for each
  // group if it would otherwise still run when the rest of the batch is done.
  const auto groups_of = [&](const Segments& segments) {
    const bool is_critical = 1ULL * segments.length * plan.blocks >= 2 * all_tokens * call.value_heads;
    return is_critical ? 1 : plan.block_groups;
  };
  const auto scans_of = [&](const Segments& segments) {
    return segments.count * kSize / (groups_of(segments) * kGroupValues);
  };

  for_each_sequence([&](int, const Segments& segments) { atomicAdd(&all_tokens, segments.end - segments.begin); });
  for_each_sequence([&](int, const Segments& segments) {
    atomicAdd(&class_sizes[length_class(segments.length)], scans_of(segments));
  });

  int longer = 0;
#pragma unroll 16
  for (int other = 0; other < kLengthClasses; ++other) longer += other > threadIdx.x ? class_sizes[other] : 0;
  class_places[threadIdx.x] = longer;
  if (threadIdx.x == 0) queues.scans.tasks = longer + class_sizes[0];
  __syncthreads();

  for_each_sequence([&](int sequence, const Segments& segments) {
    // In each task, `groups` groups have some of the `rows` rows. Tasks keep clear of what will be filled with NaN.
    const auto write_tasks = [&](Task* tasks, int segment_count, int rows, int groups) {
#pragma unroll 1
      for (int segment = 0; segment < segment_count; ++segment) {
        Task task{sequence, segments.first_token(segment)};
        task.end_token = min(min(task.first_token + segments.length, segments.end), verdict.first_doubtful);
        task.first_chunk = first_chunk(call.sequences, sequence) + segment * segments.length / kChunk;
        task.previous_summary = segment == 0 ? -1 : plan.summary_place(segments.first_token(segment - 1));
        task.writes_final_state = segment == segments.count - 1 && !verdict.spoils_state(call.sequences, sequence);
        task.groups = groups;
#pragma unroll 1
        for (; task.first_row < rows; task.first_row += groups * kGroupValues) *tasks++ = task;
      }
    };
    Task* scans = plan.scan_tasks + atomicAdd(&class_places[length_class(segments.length)], scans_of(segments));
    write_tasks(scans, segments.count, kSize, groups_of(segments));
    if (segments.count == 1) return;
    const int count = (segments.count - 1) * 2 * kSize / (plan.block_groups * kGroupValues);
    Task* summaries = plan.summary_tasks + atomicAdd(&queues.summaries.tasks, count);
    write_tasks(summaries, segments.count - 1, 2 * kSize, plan.block_groups);
    plan.cut_sequences[atomicAdd(&queues.cut_sequences, 1)] = sequence;
  });
  if (threadIdx.x != 0) return;
  queues.verdict = verdict;
  *plan.queues = queues;
}
