#include <fmt/format.h>

#include <array>

#include "ops/catalogue.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

constexpr int kThreads = 256;
constexpr int kPacks = 2;

// As in kernels/bias_act.cu.
enum class Bias : std::uint8_t { none, uniform, contiguous, scattered };
enum class Gate : std::uint8_t { self, refer, zero_output };
constexpr std::array kBiasNames{"Bias::none", "Bias::uniform", "Bias::contiguous", "Bias::scattered"};

struct BiasActVariant {
  DType dtype;
  int pack;
  Bias bias;
  bool is_wide;

  auto operator<=>(const BiasActVariant&) const = default;
  [[nodiscard]] Kernel kernel() const {
    return shipped_program("bias_act.cu")
        .kernel("bias_act", {dtype, pack, kPacks, kBiasNames.at(static_cast<std::size_t>(bias)), index_type(is_wide)});
  }
};

// The elements that lie between one channel and the next in memory.
std::int64_t check_bias(Call& call, const Tensor& bias, const Tensor& input) {
  const Expect expect = call.tensor("bias", bias);
  expect.dtype(input.dtype).contiguous();
  const std::size_t axis = input.shape.size() < 2 ? 0 : 1;
  const std::int64_t channels = input.shape.empty() ? 1 : input.shape[axis];
  const bool is_per_sample = axis == 1 && input.is_contiguous() && bias.numel() == input.shape[0] * channels;
  if (channels % bias.numel() != 0 && !is_per_sample) {
    expect.fail(fmt::format("has {} elements, and the input has {} channels", bias.numel(), channels));
  }
  if (input.is_contiguous()) return axis == 0 ? 1 : Tensor{.shape = input.shape.subspan(2)}.numel();
  return channels == 1 ? 1 : input.strides[axis];
}

}  // namespace

void fused_bias_act(const Tensor& output, const Tensor& input, const Optional& bias, const Optional& refer, int act,
                    int grad, float alpha, float scale, Stream stream) {
  const auto unless_empty = [](const Optional& tensor) {
    return tensor && tensor->numel() > 0 ? tensor : std::nullopt;
  };
  const Optional addend = unless_empty(bias);
  const Optional reference = unless_empty(refer);
  Call call("fused_bias_act");
  call.tensor("input", input).dtype(kReals).dense();
  call.tensor("output", output).like(input);
  call.tensor("refer", reference).like(input);
  const std::int64_t inner = addend ? check_bias(call, *addend, input) : 1;
  const std::int64_t channels = addend ? addend->numel() : 1;
  const std::int64_t count = input.numel();
  if (count == 0) return;

  const bool is_leaky = act == 3 && (grad == 0 || grad == 1);
  Gate gate = is_leaky && grad == 1 ? Gate::refer : Gate::self;
  if (grad == 2 && (act == 1 || act == 3)) gate = Gate::zero_output;
  const int pack = is_aligned(input) && is_aligned(output) && is_aligned(reference) ? pack_size(input.dtype) : 1;
  Bias layout = inner % pack == 0 ? Bias::uniform : Bias::scattered;
  if (layout == Bias::scattered && inner == 1 && channels % pack == 0 && is_aligned(addend)) layout = Bias::contiguous;
  kernel_of(BiasActVariant{input.dtype, pack, addend ? layout : Bias::none, needs_wide_index(count)})(
      {.grid = ceil_div(count, std::int64_t{kThreads} * kPacks * pack), .block = kThreads, .stream = stream},
      strided(output), strided(input), strided(addend), gate == Gate::refer ? strided(reference) : Argument(), count,
      inner, channels, gate, is_leaky ? alpha : 1.0F, scale);
}

std::vector<Kernel> bias_act_kernels(Description& description) {
  const DType dtype = description.dtype("dtype", kReals);
  const bool is_wide = description.flag("large");
  std::vector<Kernel> kernels;
  for (const Bias bias : {Bias::none, Bias::uniform, Bias::contiguous, Bias::scattered}) {
    kernels.push_back(kernel_of(BiasActVariant{dtype, pack_size(dtype), bias, is_wide}));
    if (bias <= Bias::uniform) kernels.push_back(kernel_of(BiasActVariant{dtype, 1, bias, is_wide}));
  }
  return kernels;
}

}  // namespace cukiln::ops
