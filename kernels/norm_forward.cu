// x = dropout(x0 * scales) + dropout(x1) + residual, and z = gamma * normalised(x) + beta, for rows that are
// contiguous.
//
// A row stays in its threads' registers, so memory is read and written once. A row too wide for that is computed again
// for each pass, from the caches.
//
// With few rows, the time is that of one row's chain of waits. So the weights are requested together with the row, or
// else in batches from the L2 cache, and the mean and the variance come from one sum over the threads unless that would
// lose precision.
#include "norm.cuh"
#include "philox.cuh"

/// What every call reads comes first, since a small call waits for each line of its parameters.
template <class N>
struct Forward {
  const typename N::Input* x0;
  const typename N::Residual* residual;
  const typename N::Weight *gamma0, *beta0;
  typename N::Input* z0;
  typename N::Residual* x;
  float *mu, *rsigma;
  float epsilon;
  /// p, in units of 2^-32.
  unsigned threshold;
  RowMap<typename N::Input> map;
  Philox philox;
  unsigned char *mask0, *mask1;
  const typename N::Weight* colscale;
  const typename N::Input* x1;
  const typename N::Weight *gamma1, *beta1;
  typename N::Input* z1;
};

template <class N>
class ForwardRow {
 public:
  using Values = typename N::Values;
  using WeightPack = Pack<typename N::Weight, N::kPack>;

  /// One pack of each input.
  struct Loaded {
    Pack<typename N::Input, N::kPack> x0, x1;
    Pack<typename N::Residual, N::kPack> residual;
  };

  /// One pack of the weights of each output.
  struct Weights {
    WeightPack gamma0, beta0, gamma1, beta1;
  };

  __device__ ForwardRow(const Forward<N>& call, long long row)
      : call_(call),
        start_(row * N::kWidth),
        row_(Row::of<N>(call.map, row)),
        philox_(N::has(kDropout) ? call.philox.resolved() : Philox{}) {}

  __device__ __forceinline__ Loaded load(int column) const {
    Loaded loaded{};
    if (has_x0()) loaded.x0 = load_pack<N::kPack>(call_.x0 + row_.x0 + column);
    if (N::has(kSecondInput)) loaded.x1 = load_pack<N::kPack>(call_.x1 + start_ + column);
    if (N::has(kResidual)) loaded.residual = load_pack<N::kPack>(call_.residual + start_ + column);
    return loaded;
  }

  __device__ __forceinline__ Weights load_weights(int column) const {
    Weights weights{load_pack<N::kPack>(call_.gamma0 + column),
                    load_pack<N::kPack>(call_.beta0 + column, call_.beta0 != nullptr)};
    if (N::has(kSecondOutput)) {
      weights.gamma1 = load_pack<N::kPack>(call_.gamma1 + column);
      weights.beta1 = load_pack<N::kPack>(call_.beta1 + column, call_.beta1 != nullptr);
    }
    return weights;
  }

  /// Starts to bring all the weights into the L2 cache. One thread of the grid calls it.
  __device__ __forceinline__ void prefetch_weights() const {
    const auto request = [](const typename N::Weight* weights) {
      if (weights != nullptr) prefetch_range(weights, weights + N::kWidth);
    };
    request(call_.gamma0);
    request(call_.beta0);
    if (N::has(kSecondOutput)) request(call_.gamma1);
    if (N::has(kSecondOutput)) request(call_.beta1);
  }

  /// With `stores`, x and the masks are written too.
  __device__ __forceinline__ Values combine(const Loaded& loaded, int column, bool stores) const {
    if (!N::has(kPrenorm)) return convert<float>(loaded.x0);
    Values x = convert<float>(loaded.residual);
    if (has_x0()) add_branch(x, convert<float>(loaded.x0), 0, row_.x0 + column, column, stores);
    if (N::has(kSecondInput)) add_branch(x, convert<float>(loaded.x1), 1, start_ + column, column, stores);
    if (stores) N::store(call_.x + start_ + column, x);
    return x;
  }

  __device__ __forceinline__ void normalise(Values x, const Weights& weights, int column, float mean,
                                            float rsigma) const {
    if (N::has(kSubsets) && row_.z < 0) return;
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) x.at[i] = (N::has(kRms) ? x.at[i] : x.at[i] - mean) * rsigma;
    store_affine(call_.z0, x, weights.gamma0, weights.beta0, column);
    if (N::has(kSecondOutput)) store_affine(call_.z1, x, weights.gamma1, weights.beta1, column);
  }

 private:
  __device__ bool has_x0() const { return !N::has(kSubsets) || row_.x0 >= 0; }

  __device__ __forceinline__ void add_branch(Values& x, Values branch, int which, long long at, int column,
                                             bool stores) const {
    const Values scales = N::has(kColumnScale) ? N::load(call_.colscale + column) : Values{};
    Pack<unsigned char, N::kPack> kept;
    if (N::has(kDropout)) kept = philox_.keep<N::kPack>(at / N::kPack, which, call_.threshold);
    if (N::has(kDropout) && stores) store_pack((which == 0 ? call_.mask0 : call_.mask1) + at, kept);
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) {
      if (!N::has(kDropout) || kept.at[i])
        x.at[i] += branch.at[i] * (N::has(kColumnScale) ? row_.scale * scales.at[i] : row_.scale);
    }
  }

  __device__ __forceinline__ void store_affine(typename N::Input* z, Values y, const WeightPack& gamma,
                                               const WeightPack& beta, int column) const {
    const Values gammas = convert<float>(gamma), betas = convert<float>(beta);
#pragma unroll
    for (int i = 0; i < N::kPack; ++i) y.at[i] = y.at[i] * gammas.at[i] + betas.at[i];
    N::store(z + row_.z + column, y);
  }

  const Forward<N>& call_;
  long long start_;
  Row row_;
  Philox philox_;
};

/// Of a row that is not resident in registers: enough to hide the wait for them, in the 64 registers of a thread.
template <class N>
__device__ constexpr int packs_reread_at_once() {
  if (N::kPack < 4) return 8;
  return N::has(kPrenorm) ? 2 : 4;
}

/// Calls `use(j, load(j))` for each of a thread's `kCount` packs that `is_inside` its row. A load cannot pass an
/// earlier store, which might alias it, so all the loads of a batch come before their uses.
template <int kCount, int kBatch, class IsInside, class Load, class Use>
__device__ __forceinline__ void in_batches(IsInside is_inside, Load load, Use use) {
  // Unrolled, all but the last pack are known to be inside.
#pragma unroll(kCount <= 64 ? kCount : 1)
  for (int first = 0; first < kCount; first += kBatch) {
    decltype(load(0)) loaded[kBatch] = {};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (is_inside(first + i)) loaded[i] = load(first + i);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (is_inside(first + i)) use(first + i, loaded[i]);
    }
  }
}

/// With `kHasEarlyWeights` the weights are loaded together with the row. That saves a wait, and costs the registers
/// that a large call needs for more blocks at once.
template <class N, bool kIsResident, bool kHasEarlyWeights>
__global__ void __launch_bounds__(N::kThreads* N::kRows) norm_forward(const __grid_constant__ Forward<N> call) {
  using Values = typename N::Values;
  using Loaded = typename ForwardRow<N>::Loaded;
  using Weights = typename ForwardRow<N>::Weights;
  constexpr int kStep = N::kThreads * N::kPack, kCount = ceil_div(N::kWidth, kStep);
  // A group past the last row repeats it, with no effect but to keep the barriers whole.
  const long long own = static_cast<long long>(blockIdx.x) * N::kRows + (N::kRows > 1 ? threadIdx.y : 0);
  const bool is_live = N::kRows == 1 || own < call.map.rows;
  const ForwardRow<N> row(call, is_live ? own : call.map.rows - 1);
  const auto column = [](int j) { return j * kStep + static_cast<int>(threadIdx.x) * N::kPack; };
  const auto is_inside = [&](int j) { return j < kCount && ((j + 1) * kStep <= N::kWidth || column(j) < N::kWidth); };

  if (!kHasEarlyWeights && blockIdx.x == 0 && thread_in_block() == 0) row.prefetch_weights();
  Values held[kIsResident ? kCount : 1];
  Weights weights[kHasEarlyWeights ? kCount : 1];
  if constexpr (kIsResident) {
    Loaded loaded[kCount];
#pragma unroll
    for (int j = 0; j < kCount; ++j) loaded[j] = is_inside(j) ? row.load(column(j)) : Loaded{};
    if constexpr (kHasEarlyWeights) {
#pragma unroll
      for (int j = 0; j < kCount; ++j) weights[j] = is_inside(j) ? row.load_weights(column(j)) : Weights{};
    }
#pragma unroll
    for (int j = 0; j < kCount; ++j) held[j] = is_inside(j) ? row.combine(loaded[j], column(j), is_live) : Values{};
  }
  const auto reload = [&](int j) { return kIsResident ? Loaded{} : row.load(column(j)); };
  const auto pack = [&](int j, const Loaded& reloaded, bool is_first_pass) {
    return kIsResident ? held[kIsResident ? j : 0] : row.combine(reloaded, column(j), is_first_pass && is_live);
  };
  const auto moments_about = [&](float centre, bool is_first_pass) {
    float2 sums{};
    in_batches<kCount, packs_reread_at_once<N>()>(is_inside, reload, [&](int j, const Loaded& reloaded) {
      const Values x = pack(j, reloaded, is_first_pass);
#pragma unroll
      for (int i = 0; i < N::kPack; ++i)
        sums = {sums.x + (x.at[i] - centre), sums.y + (x.at[i] - centre) * (x.at[i] - centre)};
    });
    return sums;
  };

  constexpr float kShare = 1.0f / N::kWidth;
  const float2 sums = N::row_sum(moments_about(0, true), 0);
  float mean = sums.x * kShare, variance = sums.y * kShare;
  if (!N::has(kRms)) {
    variance -= mean * mean;
    // That subtraction loses under one bit if the mean is smaller than the deviation. Otherwise the squares are summed
    // again, about the mean. What the differences then add up to is the rounding error of the mean.
    const bool is_imprecise = !(mean * mean < variance && isfinite(variance));
    if (N::any_row(is_imprecise)) {
      const float2 centred = N::row_sum(moments_about(mean, false), 1);
      const float error = centred.x / N::kWidth;
      if (is_imprecise) mean += error;
      if (is_imprecise) variance = centred.y / N::kWidth - error * error;
      if (variance < 0) variance = 0;
    }
  }
  const float rsigma = rsqrtf(variance + call.epsilon);
  if (!is_live) return;
  if (threadIdx.x == 0 && call.mu != nullptr) call.mu[own] = mean;
  if (threadIdx.x == 0 && call.rsigma != nullptr) call.rsigma[own] = rsigma;

  // Larger batches would cost a large call the registers for more blocks at once.
  constexpr int kBatch = 8 / N::kPack;
  struct Terms {
    Loaded reloaded;
    Weights weights;
  };
  const auto load_terms = [&](int j) {
    return Terms{reload(j), kHasEarlyWeights ? weights[kHasEarlyWeights ? j : 0] : row.load_weights(column(j))};
  };
  in_batches<kCount, kBatch>(is_inside, load_terms, [&](int j, const Terms& terms) {
    row.normalise(pack(j, terms.reloaded, false), terms.weights, column(j), mean, rsigma);
  });
}
