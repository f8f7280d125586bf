// StyleGAN2's fused bias and activation, and the backward of its leaky ReLU.
//
// Both see a dense tensor in the order of its memory, as [rows][channels][inner], where `inner` is the count of
// elements between one channel and the next: H * W if it is contiguous, and 1 if it is channels-last. To "gate" a value
// is to multiply it by 1 or by the negative slope, as the sign of some other value says.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "ops/catalogue.hpp"
#include "ops/column_sums.hpp"
#include "ops/divisor.hpp"
#include "ops/gate.hpp"
#include "ops/kernel_structs.hpp"
#include "ops/stylegan_host.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// These are as in kernels/bias_act.cu. A pack has no bias, one value of it, a pack of it, or values from anywhere.
enum class Bias : std::uint8_t { none, uniform, contiguous, scattered };
constexpr std::array kBiasNames{"Bias::none", "Bias::uniform", "Bias::contiguous", "Bias::scattered"};
constexpr std::array kGateNames{"Gate::self", "Gate::refer", "Gate::signs", "Gate::zero_output"};

// The values of `act` and `grad`, as StyleGAN2 numbers them.
constexpr int kLinear = 1;
constexpr int kLeakyRelu = 3;
constexpr int kValue = 0;
constexpr int kFirstDerivative = 1;
constexpr int kSecondDerivative = 2;

constexpr int kForwardThreads = 128;
constexpr int kBackwardThreads = 256;
constexpr int kBackwardPacks = 4;
// One block can add up this many rows by itself.
constexpr std::int64_t kMostOnePassRows = 128;

// A tensor of signs has a bit for each element.
std::int64_t sign_bytes(std::int64_t elements) { return ceil_div(elements, 8); }

// Checks a bias or its gradient, and returns `inner`.
std::int64_t check_bias(const Expect& expect, const Tensor& bias, const Tensor& input) {
  expect.dtype(input.dtype).contiguous();
  const std::size_t axis = input.shape.size() < 2 ? 0 : 1;
  const std::int64_t channels = input.shape.empty() ? 1 : input.shape[axis];
  const bool repeats_along_channels = bias.numel() == 0 ? channels == 0 : channels % bias.numel() == 0;
  const bool is_per_sample = axis == 1 && input.is_contiguous() && bias.numel() == input.shape[0] * channels;
  if (!repeats_along_channels && !(is_per_sample && bias.numel() > 0))
    expect.fail(fmt::format("has {} elements, and the input has {} channels", bias.numel(), channels));
  if (!input.is_contiguous()) return channels == 1 ? 1 : input.strides[axis];
  return axis == 0 ? 1 : Tensor{.shape = input.shape.subspan(2)}.numel();
}

// The forward.

struct BiasLayout {
  bool is_given = true;
  bool is_aligned = true;
  std::int64_t channels = 1;
  std::int64_t inner = 1;
};

struct ForwardWork {
  DType dtype;
  // It has 2^31 elements or more. An index of 32 bits must leave room for the threads past the end.
  bool is_large;
  bool is_aligned;
  BiasLayout bias;
  Gate gate;

  [[nodiscard]] int pack() const { return is_aligned ? pack_size(dtype) : 1; }
};

Bias bias_in_pack(const BiasLayout& bias, int pack) {
  if (!bias.is_given) return Bias::none;
  if (bias.inner % pack == 0) return Bias::uniform;
  if (bias.inner == 1 && bias.channels % pack == 0 && bias.is_aligned) return Bias::contiguous;
  return Bias::scattered;
}

Kernel make_forward_kernel(DType dtype, int pack, Bias bias, Gate gate, bool is_large) {
  const char* const bias_name = kBiasNames.at(static_cast<std::size_t>(bias));
  const char* const gate_name = kGateNames.at(static_cast<std::size_t>(gate));
  const char* const index = is_large ? "unsigned long long" : "unsigned";
  return shipped_program("bias_act.cu").kernel("bias_act", {dtype, pack, bias_name, gate_name, index});
}

const Kernel& forward_kernel(const ForwardWork& work) {
  const int pack = work.pack();
  return memoized<make_forward_kernel>(work.dtype, pack, bias_in_pack(work.bias, pack), work.gate, work.is_large);
}

Gate gate_for(int act, int grad, const Optional& refer) {
  if (act == kLeakyRelu && grad == kFirstDerivative)
    return refer && refer->dtype == DType::uint8 ? Gate::signs : Gate::refer;
  if ((act == kLinear || act == kLeakyRelu) && grad == kSecondDerivative) return Gate::zero_output;
  return Gate::self;
}

// The backward.

// How the gradient of the bias is summed.
enum class Summation : std::uint8_t {
  // Each block takes all of one channel.
  by_channels,
  // Each block takes a piece of one long run of `inner` elements, and a second pass adds up the blocks.
  by_planes,
  // Each block takes some columns of some rows, and a second pass adds up the blocks.
  by_columns,
  // Each block takes some columns of all the rows.
  in_one_pass,
};

struct BackwardWork {
  DType dtype;
  // The widest pack that the tensors' addresses allow.
  int aligned_pack;
  std::int64_t rows;
  std::int64_t channels;
  std::int64_t inner;

  [[nodiscard]] std::int64_t width() const { return channels * inner; }
};

struct BackwardPlan {
  Summation summation;
  int pack;
  const Kernel& kernel;
  // The inner dimension of the partial sums.
  std::int64_t partials_inner = 0;

  [[nodiscard]] bool has_second_pass() const {
    return summation == Summation::by_planes || summation == Summation::by_columns;
  }
};

// Whether a block for each channel is quicker than two passes.
bool has_small_channels(const BackwardWork& work, int pack) {
  // A shorter run would share its sectors of memory with other channels.
  constexpr std::int64_t kLeastInner = 16;
  // A block goes through its channel in turns. With so many blocks that the GPU is busy, each may take more of them.
  constexpr std::int64_t kManyChannels = 256;
  const std::int64_t turns = work.channels >= kManyChannels ? 8 : 2;
  return work.inner >= kLeastInner && work.rows * work.inner / pack <= turns * kBackwardThreads * kBackwardPacks;
}

Kernel make_channels_kernel(DType dtype, int pack) {
  return shipped_program("bias_act_backward.cu").kernel("gate_channels", {dtype, pack});
}

Kernel make_planes_kernel(DType dtype, int pack) {
  return shipped_program("bias_act_backward.cu").kernel("gate_planes", {dtype, pack});
}

Kernel make_columns_kernel(DType dtype, int pack) {
  return shipped_program("bias_act_backward.cu").kernel("gate_columns", {dtype, pack});
}

BackwardPlan plan_backward(const BackwardWork& work) {
  const auto pack_or_one = [&](int pack, std::int64_t extent) {
    return widest_pack(work.dtype, {extent, work.aligned_pack}) >= pack ? pack : 1;
  };
  const int full_pack = pack_size(work.dtype);
  const int plane_pack = pack_or_one(full_pack, work.inner);
  if (has_small_channels(work, plane_pack)) {
    return {.summation = Summation::by_channels,
            .pack = plane_pack,
            .kernel = memoized<make_channels_kernel>(work.dtype, plane_pack)};
  }
  // A plane that keeps only a quarter of a block busy is still quicker than a partial sum for each of its elements.
  if (work.inner >= std::int64_t{kBackwardThreads} / 4 * full_pack) {
    return {.summation = Summation::by_planes,
            .pack = plane_pack,
            .kernel = memoized<make_planes_kernel>(work.dtype, plane_pack),
            .partials_inner = ceil_div(work.inner, std::int64_t{kBackwardThreads} * kBackwardPacks * plane_pack)};
  }
  const bool is_one_pass = work.inner == 1 && work.rows <= kMostOnePassRows;
  // With few rows, packs of one word give more blocks something to do.
  const int pack = pack_or_one(is_one_pass ? std::max(full_pack / 4, 1) : full_pack, work.width());
  return {.summation = is_one_pass ? Summation::in_one_pass : Summation::by_columns,
          .pack = pack,
          .kernel = memoized<make_columns_kernel>(work.dtype, pack),
          .partials_inner = work.inner};
}

// The launch of `gate_columns`. The grid's y is the count of partial sums.
Launch columns_launch(const BackwardWork& work, const BackwardPlan& plan, int device, Stream stream) {
  constexpr std::int64_t kBlocksPerMultiprocessor = 4;
  std::uint64_t most_across = kWarpSize;
  if (plan.summation == Summation::in_one_pass) most_across = work.rows > 32 ? 8 : 16;
  const std::int64_t packs = work.width() / plan.pack;
  const auto across = static_cast<std::int64_t>(std::bit_ceil(std::min<std::uint64_t>(packs, most_across)));
  const std::int64_t down = kBackwardThreads / across;
  const std::int64_t blocks_across = ceil_div(packs, across);
  const std::int64_t enough_blocks = kBlocksPerMultiprocessor * device_info(device).multiprocessors;
  const std::int64_t parts =
      std::min(ceil_div(work.rows, down * kBackwardPacks), ceil_div(enough_blocks, blocks_across));
  return {.grid = {blocks_across, parts}, .block = {across, down}, .stream = stream};
}

// Descriptions. They do not give the shape, so these take one shape of each kind, both aligned and not.

void add_forward_kernels(std::vector<Kernel>& kernels, DType dtype, bool is_large, Gate gate) {
  const int pack = pack_size(dtype);
  const auto biases = std::to_array<BiasLayout>({{.is_given = false}, {.inner = pack}, {.channels = pack}, {}});
  for (const BiasLayout& bias : biases) {
    for (const bool is_aligned : {true, false}) {
      kernels.push_back(
          forward_kernel({.dtype = dtype, .is_large = is_large, .is_aligned = is_aligned, .bias = bias, .gate = gate}));
    }
  }
}

void add_backward_kernels(std::vector<Kernel>& kernels, DType dtype) {
  const std::int64_t full = pack_size(dtype);
  for (const int pack : {pack_size(dtype), 1}) {
    const auto shapes = std::to_array<BackwardWork>({
        {.dtype = dtype,
         .aligned_pack = pack,
         .rows = 1,
         .channels = 1,
         .inner = kBackwardThreads * full / kBackwardPacks},
        {.dtype = dtype,
         .aligned_pack = pack,
         .rows = kMostOnePassRows,
         .channels = 1,
         .inner = kBackwardThreads * full},
        {.dtype = dtype, .aligned_pack = pack, .rows = kMostOnePassRows + 1, .channels = 4 * full, .inner = 1},
        {.dtype = dtype, .aligned_pack = pack, .rows = 1, .channels = full, .inner = 1},
    });
    for (const BackwardWork& work : shapes) {
      const BackwardPlan plan = plan_backward(work);
      kernels.push_back(plan.kernel);
      if (plan.has_second_pass()) kernels.push_back(column_sums_kernel(dtype, work.channels, plan.partials_inner));
    }
  }
}

// What differs between the descriptions of the two operators.
struct Listing {
  bool has_backward_by_default;
  std::vector<Gate> backward_gates;
};

std::vector<Kernel> list_kernels(Description& description, const Listing& listing) {
  const DType dtype = description.dtype("dtype", kReals);
  const bool is_large = description.flag("large");
  std::vector<Kernel> kernels;
  add_forward_kernels(kernels, dtype, is_large, Gate::self);
  if (!description.flag("backward", listing.has_backward_by_default)) return kernels;
  for (const Gate gate : listing.backward_gates) add_forward_kernels(kernels, dtype, is_large, gate);
  add_backward_kernels(kernels, dtype);
  return kernels;
}

}  // namespace

void fused_bias_act(const Tensor& output, const Optional& signs, const Tensor& input, const Optional& bias,
                    const Optional& refer, int act, int grad, float alpha, float scale, Stream stream) {
  Call call(kFusedBiasAct, output, signs, input, bias, refer, act, grad, alpha, scale, stream);
  call.may_run_on_host(input);
  call.tensor(input).dtype(kReals).dense();
  call.tensor(output).like(input);
  const std::int64_t count = input.numel();
  // StyleGAN2 passes an empty tensor for one that is absent.
  static constexpr Optional kAbsent;
  const Optional& addend = bias && bias->numel() > 0 ? bias : kAbsent;
  const Optional& reference = refer && refer->numel() > 0 ? refer : kAbsent;
  if (reference && reference->dtype == DType::uint8) {
    call.tensor(reference).shape({sign_bytes(count)}).contiguous();
  } else {
    call.tensor(reference).like(input);
  }
  call.tensor(signs).dtype(DType::uint8).count(sign_bytes(count));
  BiasLayout layout{.is_given = addend.has_value(), .is_aligned = are_aligned(addend)};
  if (addend) {
    layout.inner = check_bias(call.tensor(addend), *addend, input);
    layout.channels = addend->numel();
  }
  if (count == 0) return;

  const Gate gate = gate_for(act, grad, reference);
  const bool is_leaky = act == kLeakyRelu && (grad == kValue || grad == kFirstDerivative);
  const float slope = is_leaky ? alpha : 1;
  if (call.device() == kHost) {
    call.will_write_on_host(output);
    if (signs) call.will_write_on_host(*signs);
    return activate_on_host({.output = output,
                             .input = input,
                             .bias = addend,
                             .refer = reference,
                             .gate = gate,
                             .slope = slope,
                             .scale = scale,
                             .inner = layout.inner,
                             .signs = signs});
  }

  const ForwardWork work{.dtype = input.dtype,
                         .is_large = count > INT32_MAX,
                         .is_aligned = are_aligned(input, output, reference),
                         .bias = layout,
                         .gate = gate};
  const kernel_struct::Divisor inner = divisor(layout.inner);
  const kernel_struct::Divisor channels = divisor(layout.channels);
  const kernel_struct::BiasIndex index{.inner = fields(inner), .channels = fields(channels)};
  const Launch launch{
      .grid = ceil_div(count, std::int64_t{kForwardThreads} * work.pack()), .block = kForwardThreads, .stream = stream};
  forward_kernel(work)(launch, strided(output), strided(signs), strided(input), strided(addend), strided(reference),
                       count, fields(index), slope, scale);
}

void fused_leaky_relu_backward(const Tensor& grad_input, const Tensor& grad_bias, const Tensor& grad_output,
                               const Tensor& signs, float slope, float scale, const Allocate& allocate, Stream stream) {
  Call call(kFusedLeakyReluBackward, grad_input, grad_bias, grad_output, signs, slope, scale, allocate, stream);
  call.report_as("fused_leaky_relu");
  const DType dtype = grad_output.dtype;
  call.may_run_on_host(grad_output);
  call.tensor(grad_output).dtype(kReals).dense();
  call.tensor(grad_input).like(grad_output);
  call.tensor(signs).dtype(DType::uint8).count(sign_bytes(grad_output.numel()));
  const std::int64_t inner = check_bias(call.tensor(grad_bias), grad_bias, grad_output);
  if (call.device() == kHost) {
    call.will_write_on_host(grad_input);
    call.will_write_on_host(grad_bias);
    return activate_on_host({.output = grad_input,
                             .input = grad_output,
                             .refer = signs,
                             .gate = Gate::signs,
                             .slope = slope,
                             .scale = scale,
                             .inner = inner,
                             .channel_sums = grad_bias});
  }
  const std::array<Optional, 1> sums{grad_bias};
  // A sum over no rows writes zeros.
  if (grad_output.numel() == 0) return sum_columns(sums, {.data = nullptr, .rows = 0}, stream);

  const BackwardWork work{.dtype = dtype,
                          .aligned_pack = widest_pack(dtype, {}, grad_input, grad_output),
                          .rows = grad_output.numel() / (grad_bias.numel() * inner),
                          .channels = grad_bias.numel(),
                          .inner = inner};
  const BackwardPlan plan = plan_backward(work);
  if (plan.summation == Summation::by_channels) {
    const kernel_struct::Divisor plane_packs = divisor(inner / plan.pack);
    return plan.kernel({.grid = work.channels, .block = kBackwardThreads, .stream = stream}, strided(grad_input),
                       grad_bias, strided(grad_output), signs, work.rows, fields(plane_packs), slope, scale);
  }
  const std::int64_t sum_bytes = dtype == DType::float64 ? sizeof(double) : sizeof(float);
  if (plan.summation == Summation::by_planes) {
    const std::int64_t pieces = plan.partials_inner;
    const std::int64_t blocks = work.rows * work.channels * pieces;
    void* const partials = allocate(blocks * sum_bytes);
    plan.kernel({.grid = blocks, .block = kBackwardThreads, .stream = stream}, strided(grad_input), partials,
                strided(grad_output), signs, inner, pieces, slope, scale);
    return sum_columns(sums, {.data = partials, .rows = work.rows, .inner = pieces}, stream);
  }
  const Launch launch = columns_launch(work, plan, call.device(), stream);
  if (plan.summation == Summation::in_one_pass) {
    return plan.kernel(launch, strided(grad_input), nullptr, grad_bias, strided(grad_output), signs, work.rows,
                       work.width(), slope, scale);
  }
  const std::int64_t parts = launch.grid.y;
  void* const partials = allocate(parts * work.width() * sum_bytes);
  plan.kernel(launch, strided(grad_input), partials, nullptr, strided(grad_output), signs, work.rows, work.width(),
              slope, scale);
  sum_columns(sums, {.data = partials, .rows = parts, .inner = plan.partials_inner}, stream);
}

std::vector<Kernel> list_bias_act(Description& description) {
  return list_kernels(
      description, {.has_backward_by_default = true, .backward_gates = {Gate::signs, Gate::refer, Gate::zero_output}});
}

std::vector<Kernel> list_leaky_relu(Description& description) {
  return list_kernels(description, {.has_backward_by_default = false, .backward_gates = {Gate::signs}});
}

}  // namespace cukiln::ops
