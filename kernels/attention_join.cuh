// Joins the parts of the jobs that were split. There may be thousands of rows with two parts, or a few rows with over a
// hundred. So a warp takes a slice of a row, and the fewer the rows, the narrower the slices and the more teams of
// lanes share each one's parts.
#pragma once

#include "attention_plan.cuh"

/// The sum of some parts of a row, for four of its columns.
struct PartSum {
  static constexpr float kNoTop = -1e30f;

  float out[4] = {}, top = kNoTop, total = 0;

  __device__ __forceinline__ void raise_top(float higher) {
    const float factor = fast_exp2(top - higher);
#pragma unroll
    for (float& value : out) value *= factor;
    total *= factor;
    top = higher;
  }

  /// Adds every `step`th of `count` parts from `first` on. Several are loaded at once, so their waits overlap.
  template <class H>
  __device__ __forceinline__ void add_parts(const float* row, int column, int first, int step, int count) {
    constexpr int kAtOnce = 8;
    for (; first < count; first += kAtOnce * step) {
      Pack<float, 4> outs[kAtOnce];
      Pack<float, 2> tops_and_totals[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const int part = first + i * step;
        outs[i] = load_pack<4>(row + part * kPartialFloats<H> + column, part < count);
        tops_and_totals[i] = load_pack<2>(row + part * kPartialFloats<H> + H::kSize, part < count);
      }
      float tops[kAtOnce], highest = top;
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        tops[i] = first + i * step < count ? tops_and_totals[i].at[0] : kNoTop;
        highest = fmaxf(highest, tops[i]);
      }
      raise_top(highest);
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const float factor = fast_exp2(tops[i] - top);
        total += tops_and_totals[i].at[1] * factor;
#pragma unroll
        for (int j = 0; j < 4; ++j) out[j] += outs[i].at[j] * factor;
      }
    }
  }

  /// Gives each team of the warp the sum over all of them.
  __device__ __forceinline__ void add_teams(int team_lanes) {
    float highest = top;
    for (int step = team_lanes; step < 32; step *= 2) highest = fmaxf(highest, __shfl_xor_sync(~0U, highest, step));
    raise_top(highest);
    for (int step = team_lanes; step < 32; step *= 2) {
      total += __shfl_xor_sync(~0U, total, step);
#pragma unroll
      for (float& value : out) value += __shfl_xor_sync(~0U, value, step);
    }
  }
};

template <class H>
__global__ void __launch_bounds__(512, 1)
    join_parts(const __grid_constant__ Attention<typename H::T> call, const __grid_constant__ Plan plan) {
  // The plan was complete before `attend` let this kernel start.
  EntryFinder finder(plan.split_atoms);
  const Entry first_entries = finder.look();
  const int rows = plan.header->totals.split_rows, warps = gridDim.x * blockDim.x / 32;
  // A team of 2 lanes still reads whole sectors.
  int team_lanes = H::kSize <= 64 ? 16 : 32;
  while (team_lanes > 2 && rows * ceil_div(H::kSize, 2 * team_lanes) <= warps) team_lanes /= 2;
  const int row_slices = ceil_div(H::kSize, 4 * team_lanes), teams = 32 / team_lanes;
  const int team = threadIdx.x % 32 / team_lanes, own_column = threadIdx.x % team_lanes * 4;
  // Neighbouring slices go to different blocks, so that a few rows still use many multiprocessors.
  const int first_slice = threadIdx.x / 32 * gridDim.x + blockIdx.x;
  Entry entry{};
  if (first_slice < rows * row_slices) entry = finder.find(first_slice / row_slices, first_entries);
  await_previous_kernel();

  for (int slice = first_slice; slice < rows * row_slices; slice += warps) {
    const int number = slice / row_slices, column = slice % row_slices * 4 * team_lanes + own_column;
    if (number >= entry.end) entry = finder.find(number, finder.look());
    const unsigned row_of_all_heads = number - entry.first, atom_rows = H::rows_of(entry.atom);
    const float* parts = plan.partial<H>(entry.first_partial, entry.parts, row_of_all_heads, 0);
    PartSum sum;
    sum.add_parts<H>(parts, column, team, teams, column < H::kSize ? entry.parts : 0);
    sum.add_teams(team_lanes);
    if (team > 0 || column >= H::kSize) continue;
    const float factor = __fdividef(1, sum.total);
    const Pack<float, 4> result{{sum.out[0] * factor, sum.out[1] * factor, sum.out[2] * factor, sum.out[3] * factor}};
    const long long place =
        H::place(entry.atom, row_of_all_heads % atom_rows, row_of_all_heads / atom_rows, call.out_stride);
    store_pack(call.out + place + column, convert<typename H::T>(result));
  }
}
