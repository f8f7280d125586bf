// Tensor cores on tiles of 16-bit elements in shared memory, for sm_80 and later.
//
// An accumulator is float[4] for 16 rows by 8 columns: a lane has rows lane / 4 and 8 further on, and in each the
// columns 2 * (lane % 4) and the next. A `Fragment` is an operand of 16 by 16.
#pragma once

#include "common.cuh"

struct Fragment {
  unsigned r[4];
};

/// 16 bytes, or zeros unless `is_there`, on their way to shared memory.
__device__ __forceinline__ void copy_async(unsigned to, const void* from, bool is_there = true) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(is_there ? 16 : 0) : "memory");
}

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until no more than `kLeft` of this thread's groups of copies are on their way.
template <int kLeft>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLeft) : "memory");
}

/// Four 8x8 matrices, with each lane naming one row of one.
template <bool kTransposed>
__device__ __forceinline__ Fragment load_matrices(unsigned address) {
  Fragment f;
  if (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(f.r[0]), "=r"(f.r[1]), "=r"(f.r[2]), "=r"(f.r[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(f.r[0]), "=r"(f.r[1]), "=r"(f.r[2]), "=r"(f.r[3])
                 : "r"(address)
                 : "memory");
  }
  return f;
}

/// `kRows` rows in panels of 64 columns. Within a panel's row of 128 bytes, the chunks of 16 are permuted by the row's
/// number, which keeps loads of matrices clear of bank conflicts and is the layout that Hopper calls a 128-byte
/// swizzle.
template <int kRows>
struct Tile {
  static constexpr int kPanelBytes = kRows * 128;
  unsigned base;

  __device__ __forceinline__ unsigned chunk(int row, int index) const {
    return base + index / 8 * kPanelBytes + row * 128 + ((index ^ row) & 7) * 16;
  }

  /// As the left operand, from `row` and the 16 columns of `step`.
  __device__ __forceinline__ Fragment left(int row, int step) const {
    return load_matrices<false>(chunk(row + threadIdx.x % 16, 2 * step + threadIdx.x % 32 / 16));
  }

  /// As the right operand, where the rows from `row` on become the product's columns.
  __device__ __forceinline__ Fragment right_by_rows(int row, int step) const {
    return load_matrices<false>(
        chunk(row + threadIdx.x % 8 + threadIdx.x % 32 / 16 * 8, 2 * step + threadIdx.x / 8 % 2));
  }

  /// As the right operand, where the rows from `row` on are summed over.
  __device__ __forceinline__ Fragment right_by_columns(int row, int step) const {
    return load_matrices<true>(chunk(row + threadIdx.x % 16, 2 * step + threadIdx.x % 32 / 16));
  }
};

#define MMA(type)                                                            \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])               \
      : "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]), "r"(b.x), "r"(b.y))

/// Adds a * b to one accumulator. `b` is 16 rows by 8 columns, which is half a `Fragment`.
template <class T>
__device__ __forceinline__ void multiply_add(float (&sum)[4], const Fragment& a, uint2 b) {
  if constexpr (is_same<T, __half>) {
    MMA("f16");
  } else {
    MMA("bf16");
  }
}

#undef MMA

/// Adds a * b to the 16 columns of `sums` that start at `16 * step`.
template <class T, int kCount>
__device__ __forceinline__ void multiply_add(float (&sums)[kCount][4], int step, const Fragment& a, const Fragment& b) {
#pragma unroll
  for (int half = 0; half < 2; ++half) multiply_add<T>(sums[2 * step + half], a, {b.r[2 * half], b.r[2 * half + 1]});
}

/// The 16 columns of `sums` that start at `16 * step`, rounded, as the left operand of another product.
template <class T, int kCount>
__device__ __forceinline__ Fragment as_left(const float (&sums)[kCount][4], int step) {
  const float (&low)[4] = sums[2 * step], (&high)[4] = sums[2 * step + 1];
  return {{narrow_pair<T>(low[0], low[1]), narrow_pair<T>(low[2], low[3]), narrow_pair<T>(high[0], high[1]),
           narrow_pair<T>(high[2], high[3])}};
}

/// All of `sums` as left operands.
template <class T, int kSteps>
__device__ __forceinline__ void round_all(Fragment (&rounded)[kSteps], const float (&sums)[2 * kSteps][4]) {
#pragma unroll
  for (int step = 0; step < kSteps; ++step) rounded[step] = as_left<T>(sums, step);
}

/// 2^x by the hardware's approximation, good to 2 units in the last place.
__device__ __forceinline__ float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
