// Paged attention over atoms.
//
// The atoms are on the device, so the host does not know their lengths. The launches depend only on the sizes of the
// tensors: `plan_jobs` cuts the atoms into jobs, `attend` works through them with a block on each multiprocessor, and
// `join_parts` joins the jobs that were split.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ops/catalogue.hpp"
#include "ops/kernel_structs.hpp"
#include "ops/scratch.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// As in the kernels.
constexpr std::int64_t kMostPlanThreads = 1024;
constexpr std::int64_t kJoinThreads = 512;

struct Heads {
  std::int64_t size;
  // The query heads that share a head of the cache; 0 if that is not a whole number.
  std::int64_t group;
  std::int64_t block_size;

  bool operator==(const Heads&) const = default;
};

std::int64_t whole_ratio(std::int64_t total, std::int64_t part) {
  return part > 0 && total % part == 0 ? total / part : 0;
}

// A description has no tensors, so this names the arguments itself.
void check_heads(const Heads& heads) {
  const char* const op = kFlashAttnByAtoms.name;
  if (heads.size < 1 || heads.size > 256 || heads.size % 8 != 0)
    refuse(op, "k", "must have a head size that is a multiple of 8, up to 256");
  if (heads.block_size < 1 || heads.block_size > INT32_MAX) refuse(op, "k", "must have blocks of 1 to 2^31 positions");
  if (heads.group < 1) refuse(op, "q", "must have a whole number of heads for each of k");
}

void check_aligned_rows(const Expect& expect, const Tensor& tensor) {
  expect.contiguous_rows();
  bool is_aligned = are_aligned(tensor);
  for (std::size_t i = 0; i + 1 < tensor.shape.size(); ++i) {
    if (tensor.shape[i] != 1 && tensor.stride(i) % 8 != 0) is_aligned = false;
  }
  if (!is_aligned && tensor.numel() > 0) expect.fail("must have its rows aligned to 16 bytes");
}

struct Kernels {
  Kernel plan_jobs;
  Kernel attend;
  Kernel join_parts;
};

Kernels make_kernels(DType dtype, const Heads& heads) {
  const Program& program = shipped_program("attention.cu");
  const std::string type =
      fmt::format("Heads<{}, {}, {}, {}>", type_name(dtype), heads.size, heads.group, heads.block_size);
  return {.plan_jobs = program.kernel("plan_jobs", {type}),
          .attend =
              program.kernel("attend", {type}, {{"threads", type + "::kThreads"}, {"shared", type + "::kSharedBytes"}}),
          .join_parts = program.kernel("join_parts", {type})};
}

// Lays out the scratch memory, by the sizes and the bounds of kernels/attention_plan.cuh.
kernel_struct::Plan allocate_plan(const Allocate& allocate, std::int64_t atoms, std::int64_t rows, const Heads& heads,
                                  std::int64_t blocks) {
  constexpr std::int64_t kHeaderBytes = 48;
  constexpr std::int64_t kEntryBytes = 48;
  constexpr std::int64_t kMostPartsPerBlock = 4;
  constexpr std::int64_t kMostJobRows = 128;
  const std::int64_t list_bytes = round_up(atoms, kWarpSize) * kEntryBytes;
  const std::int64_t partials = kMostPartsPerBlock * blocks * std::min(rows, kMostJobRows);
  const std::int64_t partial_bytes = (heads.size + 4) * std::int64_t{sizeof(float)};
  const auto [header, all_atoms, split_atoms, results] =
      allocate_arrays(allocate, std::array{kHeaderBytes, list_bytes, list_bytes, partials * partial_bytes});
  return {.header = header, .atoms = all_atoms, .split_atoms = split_atoms, .partials = results, .blocks = blocks};
}

}  // namespace

void flash_attn_by_atoms(const Tensor& out, const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& atoms,
                         float softmax_scale, bool is_causal, const Allocate& allocate, Stream stream) {
  Call call(kFlashAttnByAtoms, out, q, k, v, atoms, softmax_scale, is_causal, allocate, stream);
  const Expect queries = call.tensor(q).dtype(kHalves).shape({kAny, kAny});
  const Expect keys = call.tensor(k).dtype(q.dtype).shape({kAny, kAny, kAny, kAny});
  const std::int64_t kv_heads = k.shape[2];
  const Heads heads{
      .size = k.shape[3], .group = whole_ratio(q.shape[1], kv_heads * k.shape[3]), .block_size = k.shape[1]};
  check_heads(heads);
  check_aligned_rows(queries, q);
  check_aligned_rows(keys, k);
  check_aligned_rows(call.tensor(v).dtype(q.dtype).shape(k.shape), v);
  check_aligned_rows(call.tensor(out).dtype(q.dtype).shape({kAny, q.shape[1]}), out);
  call.tensor(atoms).dtype(DType::int32).shape({kAny, 8}).contiguous();
  call.require(softmax_scale > 0 && std::isfinite(softmax_scale), softmax_scale, "must be above 0");
  const Device& device = device_info(call.device());
  call.require(device.sm >= kTensorCoreSm, q,
               "is on a GPU older than sm_80, which lacks the tensor cores that this needs");
  const std::int64_t atom_count = atoms.shape[0];
  if (atom_count == 0 || out.shape[0] == 0) return;

  const std::int64_t tokens = std::min(q.shape[0], out.shape[0]);
  const std::array<Argument, 3> k_strides{k.stride(0), k.stride(1), k.stride(2)};
  const std::array<Argument, 3> v_strides{v.stride(0), v.stride(1), v.stride(2)};
  const kernel_struct::Attention attention{
      .out = strided(out),
      .q = strided(q),
      .k = strided(k),
      .v = strided(v),
      .atoms = atoms,
      .out_stride = out.stride(0),
      .q_stride = q.stride(0),
      .k_strides = elements(k_strides),
      .v_strides = elements(v_strides),
      .atom_count = atom_count,
      .tokens = tokens,
      .out_rows = out.shape[0],
      .kv_heads = kv_heads,
      .cache_blocks = k.shape[0],
      .scale = softmax_scale * std::numbers::log2e,
      .is_causal = is_causal,
  };
  const Kernels& kernels = memoized<make_kernels>(q.dtype, heads);
  const std::int64_t blocks = device.multiprocessors;
  const kernel_struct::Plan plan = allocate_plan(allocate, atom_count, tokens * heads.group, heads, blocks);

  kernels.plan_jobs({.grid = 1, .block = std::min(round_up(atom_count, kWarpSize), kMostPlanThreads), .stream = stream},
                    fields(attention), fields(plan));
  kernels.attend({.grid = blocks,
                  .block = constant_of(kernels.attend, "threads", call.device()),
                  .shared_bytes = constant_of(kernels.attend, "shared", call.device()),
                  .stream = stream,
                  .pdl = true},
                 fields(attention), fields(plan));
  kernels.join_parts({.grid = blocks, .block = kJoinThreads, .stream = stream, .pdl = true}, fields(attention),
                     fields(plan));
}

std::vector<Kernel> list_attention(Description& description) {
  const int query_heads = description.count("q_heads");
  const int kv_heads = description.count("kv_heads");
  const DType dtype = description.dtype("dtype", kHalves);
  const Heads heads{.size = description.count("head_size"),
                    .group = whole_ratio(query_heads, kv_heads),
                    .block_size = description.count("block_size")};
  check_heads(heads);
  const Kernels kernels = make_kernels(dtype, heads);
  return {kernels.plan_jobs, kernels.attend, kernels.join_parts};
}

}  // namespace cukiln::ops
