// Checks and launches the forward and the backward of the norms. norm_variant.cpp chooses their kernels.
//
// x0 is the input, x is the sum that is normalised, and z is the result. They have the same rows, unless subsets map
// each row of x to a row of x0 and a row of z.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/check.hpp"
#include "ops/column_sums.hpp"
#include "ops/kernel_structs.hpp"
#include "ops/norm_variant.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

// What the forward and the backward both check, and the extents that they find.
class NormCheck {
 public:
  // `x0` and `z` are those tensors or their gradients.
  NormCheck(Call& call, const NormOptions& options, const Tensor& x0, const Tensor& z)
      : call_(call), options_(options), input_(x0.dtype) {
    call.report_as(options.is_rms ? "rms_norm" : "layer_norm");
    const Expect first = call.tensor(x0).dtype(kSingles).contiguous();
    width = x0.shape.empty() ? 0 : x0.shape.back();
    if (width < 1 || width > kWidestNorm)
      first.fail(fmt::format("must have a last dimension of 1 to {}, and has {}", kWidestNorm, width));
    x0_rows = x0.numel() / width;
    rows = options.x0_subset ? options.x0_subset->numel() : x0_rows;
    z_rows = options.z_subset ? z.numel() / width : rows;
    call.tensor(options.gamma0).dtype(kSingles);
    like_gamma(options.gamma0);
    like_gamma(options.gamma1);
    like_gamma(options.colscale);
    call.tensor(z).dtype(input_).rows(z_rows, width);
    call.tensor(options.rowscale).dtype(input_).count(rows);
    call.tensor(options.x0_subset).dtype(DType::int32).count(rows);
    call.tensor(options.z_subset).dtype(DType::int32).count(rows);
    call.require(options.x0_subset.has_value() == options.z_subset.has_value(), options.x0_subset,
                 "and `z_subset (out_subset)` must be given together");
    call.require(options.dropout_p >= 0 && options.dropout_p < 1, options.dropout_p, "must be at least 0 and below 1");
  }

  // It has a value for each column, in the dtype of the weights.
  Expect like_gamma(const auto& tensor) {
    return call_.tensor(tensor).dtype(options_.gamma0.dtype).shape({width}).contiguous();
  }

  // It has the rows of x, in the dtype of the input.
  Expect like_input(const Optional& tensor) { return call_.tensor(tensor).dtype(input_).rows(rows, width); }

  // `x1` is that tensor or its gradient. Without dropout, the masks are ignored.
  void state(const NormState& state, const Optional& x1) {
    call_.tensor(state.x).dtype(kSingles).rows(rows, width);
    if (options_.dropout_p > 0) {
      call_.tensor(state.mask0).given().dtype(DType::uint8).rows(x0_rows, width);
      call_.tensor(state.mask1).given_only_if(x1.has_value()).dtype(DType::uint8).rows(rows, width);
    }
    call_.tensor(state.mu).dtype(DType::float32).count(rows);
    call_.tensor(state.rsigma).dtype(DType::float32).count(rows);
    const bool is_parallel = x1 || options_.gamma1;
    const bool has_scales_or_subsets = options_.rowscale || options_.colscale || options_.x0_subset;
    call_.require(!is_parallel || !has_scales_or_subsets, x1, "and `gamma1` cannot be used with scales or subsets");
  }

  // The work as far as the options and the state show it. `others` are the remaining tensors that move in packs.
  [[nodiscard]] NormWork work(const NormState& state, const auto&... others) const {
    return {.width = static_cast<int>(width),
            .pack = widest_pack(input_, {width}, options_.gamma0, options_.gamma1, options_.colscale, state.x,
                                state.mask0, state.mask1, others...),
            .input = input_,
            .residual = state.x ? state.x->dtype : input_,
            .weight = options_.gamma0.dtype,
            .is_rms = options_.is_rms,
            .has_dropout = options_.dropout_p > 0,
            .has_rowscale = options_.rowscale.has_value(),
            .has_colscale = options_.colscale.has_value(),
            .has_subsets = options_.x0_subset.has_value(),
            .has_second_output = options_.gamma1.has_value()};
  }

  [[nodiscard]] kernel_struct::RowMap row_map() const {
    const double constant_scale = options_.x0_subset ? options_.rowscale_const : 1;
    return {.rows = rows,
            .scale = constant_scale / (1 - options_.dropout_p),
            .rowscale = options_.rowscale,
            .x0_subset = options_.x0_subset,
            .z_subset = options_.z_subset,
            .x0_rows = x0_rows,
            .z_rows = z_rows};
  }

  std::int64_t width;
  std::int64_t rows;
  std::int64_t x0_rows;
  std::int64_t z_rows;

 private:
  Call& call_;
  const NormOptions& options_;
  DType input_;
};

// The gradients that are sums over rows, in the order of their partial sums.
class WeightGradients {
 public:
  WeightGradients(Call& call, NormCheck& check, const NormGradients& gradients, const NormOptions& options)
      : tensors_{gradients.dgamma0, gradients.dbeta0} {
    const auto add_if_wanted = [&](const Optional& gradient, const Optional& weight) {
      call.tensor(gradient).given_only_if(weight.has_value());
      check.like_gamma(gradient);
      if (gradient) tensors_.at(count_++) = gradient;
    };
    check.like_gamma(gradients.dgamma0);
    check.like_gamma(gradients.dbeta0);
    add_if_wanted(gradients.dcolscale, options.colscale);
    add_if_wanted(gradients.dgamma1, options.gamma1);
    add_if_wanted(gradients.dbeta1, options.gamma1);
  }

  [[nodiscard]] std::span<const Optional> all() const { return std::span(tensors_).first(count_); }

 private:
  std::array<Optional, kMostColumnSums> tensors_;
  std::size_t count_ = 2;
};

// How the backward runs on one device.
struct BackwardGrid {
  // The blocks of a row's tiles are a cluster, and so need no kernel ahead of them for the sums over the row.
  bool is_clustered;
  // The blocks loop over the rows, and each leaves one partial sum. There are at most as many as run at once.
  std::int64_t most_parts;
};

BackwardGrid make_backward_grid(const NormPlan* plan, int device) {
  const NormShape& shape = plan->shape;
  const bool is_clustered = shape.tiles > 1 && constant_of(plan->kernel, "is_clustered", device) != 0;
  std::int64_t parts = std::int64_t{device_info(device).multiprocessors} * shape.blocks / shape.tiles;
  if (is_clustered)
    parts =
        std::min<std::int64_t>(parts, plan->kernel.cluster_occupancy(shape.threads, Dim3{1, shape.tiles}, 0, device));
  return {.is_clustered = is_clustered, .most_parts = std::max<std::int64_t>(parts, 1)};
}

}  // namespace

void layer_norm(const Tensor& z, const Tensor& x, const Tensor& gamma, const Optional& beta, float epsilon, bool is_rms,
                Stream stream) {
  norm_forward(z, {}, {}, {.x0 = x, .beta0 = beta, .epsilon = epsilon}, {.gamma0 = gamma, .is_rms = is_rms}, {},
               stream);
}

void norm_forward(const Tensor& z0, const Optional& z1, const NormState& state, const NormInputs& inputs,
                  const NormOptions& options, const Philox& philox, Stream stream) {
  Call call(kNormForward, z0, z1, state, inputs, options, philox, stream);
  NormCheck check(call, options, inputs.x0, z0);
  check.like_input(inputs.x1);
  check.like_input(z1).given_only_if(options.gamma1.has_value());
  check.like_gamma(inputs.beta0);
  check.like_gamma(inputs.beta1);
  call.tensor(inputs.residual).dtype(kSingles).rows(check.rows, check.width);
  check.state(state, inputs.x1);
  call.require(inputs.epsilon >= 0, inputs.epsilon, "must be at least 0");
  if (inputs.residual) call.tensor(state.x).dtype(inputs.residual->dtype);

  NormWork work = check.work(state, inputs.x0, inputs.x1, inputs.residual, inputs.beta0, inputs.beta1, z0, z1);
  work.has_residual = inputs.residual.has_value();
  work.has_second_input = inputs.x1.has_value();
  work.has_x = state.x.has_value();
  call.require(work.has_x || !work.x_differs_from_x0(), state.x, "must be given, since it differs from x0");
  if (check.rows == 0) return;

  const kernel_struct::RowMap map = check.row_map();
  const kernel_struct::Philox generator{.seed = philox.seed,
                                        .offset = philox.offset,
                                        .captured_seed = pointer(philox.seed_address),
                                        .captured_offset = pointer(philox.offset_address)};
  const kernel_struct::Forward forward{
      .x0 = inputs.x0,
      .residual = inputs.residual,
      .gamma0 = options.gamma0,
      .beta0 = inputs.beta0,
      .z0 = z0,
      .x = state.x,
      .mu = state.mu,
      .rsigma = state.rsigma,
      .epsilon = inputs.epsilon,
      // The probability, as a fraction of 2^32 to compare random words with.
      .threshold = static_cast<std::uint32_t>(std::ldexp(options.dropout_p, 32)),
      .map = fields(map),
      .philox = fields(generator),
      .mask0 = work.has_dropout ? state.mask0 : Argument(),
      .mask1 = work.has_dropout ? state.mask1 : Argument(),
      .colscale = options.colscale,
      .x1 = inputs.x1,
      .gamma1 = options.gamma1,
      .beta1 = inputs.beta1,
      .z1 = z1,
  };
  const NormPlan& plan = plan_norm_forward(work, check.rows);
  const NormShape& shape = plan.shape;
  plan.kernel({.grid = ceil_div(check.rows, shape.rows), .block = {shape.threads, shape.rows}, .stream = stream},
              fields(forward));
}

std::int64_t norm_backward(const NormGradients& gradients, const NormCotangents& cotangents, const NormState& state,
                           const NormOptions& options, const Allocate& allocate, Stream stream) {
  Call call(kNormBackward, gradients, cotangents, state, options, allocate, stream);
  NormCheck check(call, options, gradients.dx0, cotangents.dz0);
  check.state(state, gradients.dx1);
  call.tensor(state.x).given();
  if (!options.is_rms) call.tensor(state.mu).given();
  call.tensor(state.rsigma).given();
  const DType residual = state.x ? state.x->dtype : DType::other;
  call.tensor(cotangents.dx).dtype(residual).rows(check.rows, check.width);
  call.tensor(gradients.dresidual).dtype(residual).rows(check.rows, check.width);
  check.like_input(gradients.dx1);
  check.like_input(cotangents.dz1).given_only_if(options.gamma1.has_value());
  // Only the gradient of the column scale needs x0.
  if (options.colscale) call.tensor(cotangents.x0).given().dtype(gradients.dx0.dtype).rows(check.x0_rows, check.width);
  const Optional x0 = options.colscale ? cotangents.x0 : Optional();
  const WeightGradients sums(call, check, gradients, options);

  NormWork work = check.work(state, cotangents.dz0, cotangents.dz1, cotangents.dx, x0, gradients.dx0, gradients.dx1,
                             gradients.dresidual);
  work.has_residual = gradients.dresidual.has_value();
  work.has_second_input = gradients.dx1.has_value();
  work.has_x = cotangents.dx.has_value();
  const NormPlan& plan = plan_norm_backward(work);
  const NormShape& shape = plan.shape;
  const BackwardGrid& grid = memoized<make_backward_grid>(&plan, call.device());
  const Kernel* const row_sums = plan.row_sums && !grid.is_clustered ? &*plan.row_sums : nullptr;

  // The scratch memory holds the partial sums, and then, aligned to 16 bytes, two sums for each row.
  const std::int64_t parts = std::clamp<std::int64_t>(ceil_div(check.rows, shape.rows), 1, grid.most_parts);
  const std::int64_t partial_floats = round_up(std::ssize(sums.all()) * parts * check.width, 4);
  const std::int64_t row_sum_floats = row_sums != nullptr ? 2 * check.rows : 0;
  auto* const partials = static_cast<float*>(allocate((partial_floats + row_sum_floats) * sizeof(float)));

  const kernel_struct::RowMap map = check.row_map();
  const kernel_struct::Backward backward{
      .dz0 = cotangents.dz0,
      .dz1 = cotangents.dz1,
      .x0 = x0,
      .x = state.x,
      .dx = cotangents.dx,
      .mask0 = work.has_dropout ? state.mask0 : Argument(),
      .mask1 = work.has_dropout ? state.mask1 : Argument(),
      .mu = state.mu,
      .rsigma = state.rsigma,
      .gamma0 = options.gamma0,
      .gamma1 = options.gamma1,
      .colscale = options.colscale,
      .dx0 = gradients.dx0,
      .dx1 = gradients.dx1,
      .dresidual = gradients.dresidual,
      .partials = partials,
      .row_sums = static_cast<void*>(partials + partial_floats),
      .map = fields(map),
      .wants_dbeta0 = gradients.dbeta0.has_value(),
  };
  if (row_sums != nullptr)
    (*row_sums)({.grid = check.rows, .block = shape.threads, .stream = stream}, fields(backward));
  Launch launch{.grid = {parts, shape.tiles}, .block = {shape.threads, shape.rows}, .stream = stream};
  if (grid.is_clustered) launch.cluster = {1, shape.tiles};
  plan.kernel(launch, fields(backward));
  sum_columns(sums.all(), {.data = partials, .rows = parts}, stream);
  return parts;
}

}  // namespace cukiln::ops
