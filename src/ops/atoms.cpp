// Cuts a ragged batch into atoms, on the CPU. An atom is attention's unit of work: some consecutive tokens of one
// sequence, and the part of that sequence's cache that they see.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "ops/ragged.hpp"

namespace cukiln::ops {
namespace {

// A row of `seq_metadata`.
struct Sequence {
  std::int32_t first_row;
  std::int32_t tokens;
  std::int32_t seen;
  std::int32_t unused;

  [[nodiscard]] bool is_in_range() const {
    return std::min({first_row, tokens, seen}) >= 0 && std::max(first_row, seen) <= INT32_MAX - tokens;
  }
};

// A device address in two words, since a row of atoms is aligned to only 4 bytes.
using Address = std::array<std::int32_t, 2>;

// As in kernels/attention.cuh.
struct Atom {
  Address block_list;
  std::int32_t first_row;
  std::int32_t length;
  std::int32_t blocks;
  // The positions of the cache that its last token sees.
  std::int32_t extent;
  std::int32_t first_position;
  std::int32_t unused = 0;
};

}  // namespace

std::int64_t build_atoms(const Tensor& atoms, const Tensor& batch_metadata, const Tensor& seq_metadata,
                         const Tensor& kv_ptrs, int q_block, int kv_block) {
  const Call call(kBuildAtoms, atoms, batch_metadata, seq_metadata, kv_ptrs, q_block, kv_block);
  const Expect result = call.host_tensor(atoms).dtype(DType::int32).shape({kAny, 8}).contiguous();
  check_batch_metadata(call.host_tensor(batch_metadata));
  check_seq_metadata(call.host_tensor(seq_metadata));
  call.host_tensor(kv_ptrs).dtype(DType::int64).contiguous();
  call.require(q_block > 0, q_block, "must be above 0");
  call.require(kv_block > 0, kv_block, "must be above 0");
  const std::int32_t sequence_count = static_cast<const std::int32_t*>(batch_metadata.data)[1];
  call.require(sequence_count >= 0 && sequence_count <= std::min(seq_metadata.shape[0], kv_ptrs.numel()),
               batch_metadata, "counts more sequences than `seq_metadata` and `kv_ptrs` have");

  const std::span sequences(static_cast<const Sequence*>(seq_metadata.data), sequence_count);
  std::int64_t count = 0;
  for (const Sequence& sequence : sequences) {
    call.require(sequence.is_in_range(), seq_metadata, "has a number that is negative or too large");
    count += ceil_div(sequence.tokens, q_block);
  }
  if (count > atoms.shape[0]) result.fail(fmt::format("has {} rows, and the batch needs {}", atoms.shape[0], count));

  call.will_write_on_host(atoms);
  auto* atom = static_cast<Atom*>(atoms.data);
  const auto* block_list = static_cast<const Address*>(kv_ptrs.data);
  for (const Sequence& sequence : sequences) {
    for (std::int32_t done = 0; done < sequence.tokens;) {
      const std::int32_t length = std::min(q_block, sequence.tokens - done);
      const std::int32_t extent = sequence.seen + done + length;
      *atom++ = {.block_list = *block_list,
                 .first_row = sequence.first_row + done,
                 .length = length,
                 .blocks = static_cast<std::int32_t>(ceil_div(extent, kv_block)),
                 .extent = extent,
                 .first_position = sequence.seen + done};
      done += length;
    }
    ++block_list;
  }
  return count;
}

}  // namespace cukiln::ops
