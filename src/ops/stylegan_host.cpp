// These let a model run with no GPU, and are plain rather than fast: one thread computes in double and rounds once.
#include "ops/stylegan_host.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "ops/variants.hpp"
#include "util/reals.hpp"

namespace cukiln::ops {
namespace {

// The elements of a dense tensor, in the order of memory.
class Reals {
 public:
  explicit Reals(const Tensor& tensor)
      : data_(static_cast<std::byte*>(tensor.data)), dtype_(tensor.dtype), size_(dtype_size(tensor.dtype)) {}

  [[nodiscard]] double at(std::int64_t index) const { return load_real(dtype_, data_ + (index * size_)); }
  void set(std::int64_t index, double value) const { store_real(dtype_, value, data_ + (index * size_)); }

  [[nodiscard]] std::vector<double> read(std::int64_t first, std::int64_t count) const {
    std::vector<double> values(count);
    for (double& value : values) value = at(first++);
    return values;
  }

  void write(std::int64_t first, const std::vector<double>& values) const {
    for (const double value : values) set(first++, value);
  }

 private:
  std::byte* data_;
  DType dtype_;
  std::size_t size_;
};

std::vector<double> all_of(const Tensor& tensor) { return Reals(tensor).read(0, tensor.numel()); }

bool is_gate_positive(const HostActivation& activation, std::int64_t index, double value) {
  if (activation.gate == Gate::self) return value > 0;
  if (!activation.refer || activation.gate == Gate::zero_output) return false;
  if (activation.gate == Gate::refer) return Reals(*activation.refer).at(index) > 0;
  return ((static_cast<const std::uint8_t*>(activation.refer->data)[index / 8] >> (index % 8)) & 1) != 0;
}

void store_sign(const Tensor& signs, std::int64_t index, bool is_positive) {
  std::uint8_t& byte = static_cast<std::uint8_t*>(signs.data)[index / 8];
  if (index % 8 == 0) byte = 0;
  if (is_positive) byte |= 1 << (index % 8);
}

// The outputs that one tap contributes to along one direction, and the inputs that it takes for them.
struct TapRun {
  std::int64_t tap;
  std::int64_t count;
  std::int64_t first_output;
  std::int64_t output_step;
  std::int64_t first_input;
  std::int64_t input_step;
};

std::vector<TapRun> tap_runs(std::int64_t taps, std::int64_t inputs, std::int64_t outputs,
                             const Resampling& resampling) {
  const auto [up, down, pad_before, pad_after] = resampling;
  const int common_factor = std::gcd(up, down);
  std::vector<TapRun> runs;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    // The place among the upsampled inputs that an output reads with this tap. The filter is flipped.
    std::int64_t place = taps - 1 - tap - pad_before;
    std::int64_t output = 0;
    for (; output < outputs && (place < 0 || place % up != 0); ++output) place += down;
    if (output == outputs || place / up >= inputs) continue;
    TapRun run{.tap = tap,
               .count = 0,
               .first_output = output,
               .output_step = up / common_factor,
               .first_input = place / up,
               .input_step = down / common_factor};
    run.count =
        std::min(ceil_div(outputs - output, run.output_step), ceil_div(inputs - run.first_input, run.input_step));
    runs.push_back(run);
  }
  return runs;
}

// Adds one tap's share of a row of inputs to a row of outputs.
void add_run(double* outputs, const double* inputs, double weight, const TapRun& run, std::int64_t minor) {
  for (std::int64_t channel = 0; channel < minor; ++channel) {
    double* const to = outputs + (run.first_output * minor) + channel;
    const double* const from = inputs + (run.first_input * minor) + channel;
    for (std::int64_t i = 0; i < run.count; ++i)
      to[i * run.output_step * minor] += weight * from[i * run.input_step * minor];
  }
}

}  // namespace

void activate_on_host(const HostActivation& activation) {
  const Reals input(activation.input);
  const Reals output(activation.output);
  const Optional& per_channel = activation.bias ? activation.bias : activation.channel_sums;
  const std::int64_t channels = per_channel ? per_channel->numel() : 1;
  const std::vector<double> bias = activation.bias ? all_of(*activation.bias) : std::vector<double>(channels);
  std::vector<double> sums(channels);
  const std::int64_t count = activation.input.numel();
  for (std::int64_t index = 0, channel = 0; index < count; channel = channel + 1 == channels ? 0 : channel + 1) {
    for (const std::int64_t end = index + activation.inner; index < end; ++index) {
      const double value = input.at(index) + bias[channel];
      const bool is_positive = is_gate_positive(activation, index, value);
      const double gated = is_positive ? value : value * activation.slope;
      const double result = activation.gate == Gate::zero_output ? 0 : gated * activation.scale;
      output.set(index, result);
      sums[channel] += result;
      if (activation.signs) store_sign(*activation.signs, index, is_positive);
    }
  }
  if (activation.channel_sums) Reals(*activation.channel_sums).write(0, sums);
}

void upfirdn2d_on_host(const Tensor& output, const Tensor& input, const Tensor& kernel, const Resampling& x,
                       const Resampling& y) {
  const std::int64_t minor = input.shape[3];
  const std::int64_t pitch = input.shape[2] * minor;
  const std::int64_t out_pitch = output.shape[2] * minor;
  const std::vector<double> weights = all_of(kernel);
  const std::vector<TapRun> y_runs = tap_runs(kernel.shape[0], input.shape[1], output.shape[1], y);
  const std::vector<TapRun> x_runs = tap_runs(kernel.shape[1], input.shape[2], output.shape[2], x);
  for (std::int64_t image = 0; image < input.shape[0]; ++image) {
    const std::vector<double> inputs = Reals(input).read(image * input.shape[1] * pitch, input.shape[1] * pitch);
    std::vector<double> sums(output.shape[1] * out_pitch);
    for (const TapRun& down : y_runs) {
      for (std::int64_t i = 0; i < down.count; ++i) {
        double* const to = &sums[(down.first_output + (i * down.output_step)) * out_pitch];
        const double* const from = &inputs[(down.first_input + (i * down.input_step)) * pitch];
        for (const TapRun& across : x_runs)
          add_run(to, from, weights[(down.tap * kernel.shape[1]) + across.tap], across, minor);
      }
    }
    Reals(output).write(image * std::ssize(sums), sums);
  }
}

}  // namespace cukiln::ops
