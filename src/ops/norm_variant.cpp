// Chooses the instances of kernels/norm_forward.cu and norm_backward.cu.
//
// The width is a template argument, so that a row stays in registers between the passes over it. The shapes give each
// thread as much of a row as its registers hold, and put several narrow rows in one block.
#include "ops/norm_variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "ops/catalogue.hpp"
#include "ops/column_sums.hpp"
#include "ops/variants.hpp"
#include "util/text.hpp"

namespace cukiln::ops {
namespace {

// As in kernels/norm.cuh.
enum Feature : std::uint8_t {
  kRms = 1,
  kResidual = 2,
  kDropout = 4,
  kColumnScale = 8,
  kSubsets = 16,
  kSecondInput = 32,
  kSecondOutput = 64,
  kPrenorm = 128,
};

// What of the work is known at compile time.
struct Variant {
  int width;
  int pack;
  DType input;
  DType residual;
  DType weight;
  std::uint8_t features;

  bool operator==(const Variant&) const = default;
  [[nodiscard]] bool has(Feature feature) const { return (features & feature) != 0; }
};

Variant variant_of(const NormWork& work) {
  std::uint8_t features = 0;
  if (work.is_rms) features |= kRms;
  if (work.has_residual) features |= kResidual;
  if (work.has_dropout) features |= kDropout;
  if (work.has_colscale) features |= kColumnScale;
  if (work.has_subsets) features |= kSubsets;
  if (work.has_second_input) features |= kSecondInput;
  if (work.has_second_output) features |= kSecondOutput;
  if (work.has_x) features |= kPrenorm;
  return {.width = work.width,
          .pack = work.pack,
          .input = work.input,
          .residual = work.residual,
          .weight = work.weight,
          .features = features};
}

std::string type_of(const Variant& variant, const NormShape& shape) {
  return fmt::format("Norm<{}, {}, {}, {}, {}, {}, {}, {}>", type_name(variant.input), type_name(variant.residual),
                     type_name(variant.weight), variant.width, variant.pack, shape.threads, shape.rows,
                     unsigned{variant.features});
}

// The threads that cover a row. Less than a warp must be a power of two, for the sums over lanes.
int threads_for(int packs, int packs_each) {
  const std::int64_t threads = ceil_div(packs, packs_each);
  if (threads < kWarpSize) return static_cast<int>(std::bit_ceil(static_cast<unsigned>(threads)));
  return static_cast<int>(round_up(threads, kWarpSize));
}

int pack_bytes(const Variant& variant, DType dtype) { return variant.pack * static_cast<int>(dtype_size(dtype)); }

int pack_registers(const Variant& variant, DType dtype) {
  return static_cast<int>(ceil_div(pack_bytes(variant, dtype), 4));
}

// Whether each thread can have `registers_per_pack` for each of its packs, beside those for addresses and arithmetic.
bool fits_registers(const NormShape& shape, int registers_per_pack) {
  constexpr int kMultiprocessorRegisters = 1 << 16;
  constexpr int kOtherRegisters = 32;
  // A multiprocessor divides its warps among four quarters, each with its own registers.
  const std::int64_t threads = round_up(std::int64_t{shape.threads} * shape.rows * shape.blocks, 4 * kWarpSize);
  return (shape.packs * registers_per_pack) + kOtherRegisters <= kMultiprocessorRegisters / threads;
}

// The forward.

// A call of up to this many elements fits the GPU at once, and so takes as long as one of its rows does.
constexpr std::int64_t kMostElementsAtOnce = 1 << 22;
// The threads of a row that is read again from the caches, since it is too wide for their registers.
constexpr int kRereadingThreads = 1024;

enum class CallSize : std::uint8_t { small, large };

// The packs of a thread if the row is narrow: enough that its loads keep memory busy.
int least_forward_packs(const Variant& variant) {
  if (variant.pack < 4) return 8;
  // With a residual one is enough, and is quicker where two would leave half a warp with nothing, as at 768 or 1,280.
  const bool has_odd_warps_of_packs = variant.width / variant.pack % (2 * kWarpSize) == kWarpSize;
  return variant.has(kResidual) && has_odd_warps_of_packs ? 1 : 2;
}

NormShape forward_shape(const Variant& variant) {
  constexpr int kLeastBlockThreads = 64;
  constexpr int kPreferredThreads = 256;
  constexpr int kMostResidentThreads = 768;
  const int row_packs = variant.width / variant.pack;
  // Single elements take a load each, so a thread has as many only if the row would otherwise be read again.
  const int most_columns = variant.pack == 1 && variant.width <= 16 * kMostResidentThreads ? 16 : 32;
  int packs = least_forward_packs(variant);
  while (threads_for(row_packs, packs) > kPreferredThreads && packs * variant.pack < most_columns) packs *= 2;
  int threads = threads_for(row_packs, packs);
  if (threads > kMostResidentThreads) threads = kRereadingThreads;
  return {.threads = threads,
          .rows = std::max(kLeastBlockThreads / threads, 1),
          .packs = static_cast<int>(ceil_div(row_packs, threads)),
          .tiles = 1};
}

// The registers for a pack of the row, as loaded or as floats, and for the same pack of each weight.
int registers_with_weights(const Variant& variant) {
  int loaded = pack_registers(variant, variant.input) * (variant.has(kSecondInput) ? 2 : 1);
  if (variant.has(kResidual)) loaded += pack_registers(variant, variant.residual);
  return std::max(loaded, variant.pack) +
         (pack_registers(variant, variant.weight) * (variant.has(kSecondOutput) ? 4 : 2));
}

NormPlan make_forward_plan(const Variant& variant, CallSize size) {
  const NormShape shape = forward_shape(variant);
  const bool is_resident = shape.threads != kRereadingThreads;
  // With a residual, a row has enough loads of its own that fewer blocks at once do no harm.
  const bool wants_early_weights = size == CallSize::small || variant.has(kResidual);
  const bool has_early_weights =
      wants_early_weights && is_resident && fits_registers(shape, registers_with_weights(variant));
  return {.shape = shape,
          .kernel = shipped_program("norm_forward.cu")
                        .kernel("norm_forward", {type_of(variant, shape), is_resident, has_early_weights})};
}

// The backward.

// What the backward loads for each pack, as `size_of` measures a pack of a dtype.
int backward_loads(const Variant& variant, const auto& size_of) {
  const int inputs = 1 + int{variant.has(kSecondOutput)} + int{variant.has(kColumnScale)};
  const int residuals = 1 + int{variant.has(kPrenorm)};
  const int masks = variant.has(kDropout) ? 1 + int{variant.has(kSecondInput)} : 0;
  return (inputs * size_of(variant, variant.input)) + (residuals * size_of(variant, variant.residual)) +
         (masks * size_of(variant, DType::uint8));
}

// The registers for a pack: its sums over the rows, its two terms, and all that is loaded for it.
int backward_registers(const Variant& variant) {
  const int sums = 2 + (2 * int{variant.has(kSecondOutput)}) + int{variant.has(kColumnScale)};
  return ((sums + 2) * variant.pack) + backward_loads(variant, pack_registers);
}

// The row is cut into the fewest even tiles in which a thread has at most `most_packs`.
NormShape backward_shape_with(const Variant& variant, int most_packs) {
  constexpr int kMultiprocessorThreads = 512;
  constexpr int kLeastBlockThreads = 256;
  const int row_packs = variant.width / variant.pack;
  const std::int64_t least_tiles = ceil_div(row_packs, std::int64_t{kMultiprocessorThreads} * most_packs);
  const auto tile_packs = static_cast<int>(ceil_div(row_packs, least_tiles));
  const int threads = threads_for(tile_packs, most_packs);
  const auto packs = static_cast<int>(ceil_div(tile_packs, threads));
  const int rows = least_tiles > 1 ? 1 : std::max(kLeastBlockThreads / threads, 1);
  return {.threads = threads,
          .rows = rows,
          .packs = packs,
          .tiles = static_cast<int>(ceil_div(row_packs, std::int64_t{threads} * packs)),
          .blocks = std::max(kMultiprocessorThreads / (threads * rows), 1)};
}

NormShape backward_shape(const Variant& variant) {
  // More threads for a narrow row shorten a small call, and leave fewer partial sums.
  const int most_columns = variant.width <= 2048 ? 8 : 16;
  for (int packs = most_columns / variant.pack;; --packs) {
    const NormShape shape = backward_shape_with(variant, packs);
    if (packs == 1 || fits_registers(shape, backward_registers(variant))) return shape;
  }
}

// Whether the rows that a multiprocessor loads at once are too few bytes to keep memory busy.
bool needs_prefetch(const Variant& variant, const NormShape& shape) {
  constexpr int kEnoughBytes = 32 << 10;
  // Each row is requested by itself, which pays only for long ones.
  constexpr int kLeastWidth = 512;
  const int packs = variant.width / variant.pack / shape.tiles * shape.rows * shape.blocks;
  return variant.width >= kLeastWidth && packs * backward_loads(variant, pack_bytes) < kEnoughBytes;
}

NormPlan make_backward_plan(const Variant& variant) {
  const Program& program = shipped_program("norm_backward.cu");
  const NormShape shape = backward_shape(variant);
  const std::string type = type_of(variant, shape);
  const std::string is_clustered = fmt::format("int(kIsClustered<{}, {}>)", type, shape.packs);
  NormPlan plan{
      .shape = shape,
      .kernel = program.kernel("norm_backward", {type, shape.packs, shape.blocks, needs_prefetch(variant, shape)},
                               {{"is_clustered", is_clustered}})};
  if (shape.tiles > 1) plan.row_sums = program.kernel("norm_row_sums", {type});
  return plan;
}

// Descriptions.

void read_fusion(Description& description, NormFusion fusion, NormWork& work) {
  work.residual = description.dtype("residual_dtype", kSingles, work.input);
  work.has_residual = description.flag("residual", true);
  work.has_dropout = description.flag("dropout");
  work.has_rowscale = description.flag("rowscale");
  work.has_subsets = fusion == NormFusion::subset;
  if (fusion == NormFusion::parallel_residual) {
    work.has_second_input = description.flag("x1", true);
    work.has_second_output = description.flag("weight1", true);
  } else {
    work.has_colscale = description.flag("layerscale");
  }
}

}  // namespace

const NormPlan& plan_norm_forward(const NormWork& work, std::int64_t rows) {
  const CallSize size = rows * work.width <= kMostElementsAtOnce ? CallSize::small : CallSize::large;
  return memoized<make_forward_plan>(variant_of(work), size);
}

const NormPlan& plan_norm_backward(const NormWork& work) { return memoized<make_backward_plan>(variant_of(work)); }

bool is_rms_instance(std::string_view instance) {
  // The features are the last argument that `type_of` writes, and no digits follow it.
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view up_to_features = instance.substr(0, instance.find_last_of(kDigits) + 1);
  const std::string_view features = up_to_features.substr(up_to_features.find_last_not_of(kDigits) + 1);
  return (parse_unsigned(features).value_or(0) & kRms) != 0;
}

std::vector<Kernel> list_norm(Description& description, Normalisation normalisation, NormFusion fusion) {
  const DType input = description.dtype("dtype", kSingles);
  const int width = description.count("hidden_size", {}, kWidestNorm);
  NormWork work{.width = width,
                .pack = widest_pack(input, {width}),
                .input = input,
                .residual = input,
                .weight = description.dtype("weight_dtype", kSingles, input),
                .is_rms = normalisation == Normalisation::rms};
  const bool is_fused = fusion != NormFusion::none;
  if (is_fused) read_fusion(description, fusion, work);
  const bool is_prenorm = is_fused && description.flag("prenorm");

  work.has_x = work.x_differs_from_x0();
  std::vector<Kernel> kernels{plan_norm_forward(work, 1).kernel,
                              plan_norm_forward(work, kMostElementsAtOnce + 1).kernel};
  if (!description.flag("backward")) return kernels;
  kernels.push_back(column_sums_kernel(work.weight, width, 1));
  // Even under prenorm, x may get no gradient.
  for (const bool has_dx : {false, is_prenorm}) {
    work.has_x = has_dx;
    const NormPlan& plan = plan_norm_backward(work);
    kernels.push_back(plan.kernel);
    if (plan.row_sums) kernels.push_back(*plan.row_sums);
  }
  return kernels;
}

}  // namespace cukiln::ops
