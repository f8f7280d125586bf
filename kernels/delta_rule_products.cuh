// The products of the delta rule's scan. Each of a group's 4 warps has 16 rows of the left operand and of the sums in
// registers, and the right operand is a `Tile` with a row for each token. On Hopper a product runs in the background
// until it is finished. Elsewhere it is done as soon as it has been started.
#pragma once

#include "delta_rule_chunks.cuh"

/// sums = `left` times the transpose of `right`.
template <class T>
__device__ __forceinline__ void start_product_over_keys(float (&sums)[kChunk / 8][4], Fragment (&left)[kSize / 16],
                                                        Tile<kChunk> right) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  begin_products(left);
  product_by_rows<T, /*kAdds=*/false>(sums, left[0], Operand(right, 0, 0));
#pragma unroll
  for (int step = 1; step < kSize / 16; ++step)
    product_by_rows<T, /*kAdds=*/true>(sums, left[step], Operand(right, 0, step));
  commit_products();
#else
#pragma unroll
  for (int i = 0; i < kChunk / 2; ++i) sums[i / 4][i % 4] = 0;
#pragma unroll
  for (int step = 0; step < kSize / 16; ++step) {
#pragma unroll
    for (int block = 0; block < kChunkBlocks; ++block)
      multiply_add<T>(sums, block, left[step], right.right_by_rows(16 * block, step));
  }
#endif
}

/// sums += `left` times `right`.
template <class T, int kCount>
__device__ __forceinline__ void start_product_over_tokens(float (&sums)[kCount][4], Fragment (&left)[kChunkBlocks],
                                                          Tile<kChunk> right) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  begin_products(sums, left);
#pragma unroll
  for (int step = 0; step < kChunkBlocks; ++step)
    product_by_columns<T, 8 * kCount>(sums, left[step], Operand(right, 16 * step, 0));
  commit_products();
#else
#pragma unroll
  for (int step = 0; step < kChunkBlocks; ++step) {
#pragma unroll
    for (int block = 0; block < kCount / 2; ++block)
      multiply_add<T>(sums, block, left[step], right.right_by_columns(16 * step, block));
  }
#endif
}

/// Waits for the products into `sums`, since the last of which `kLater` others have been started.
template <int kLater, int kCount>
__device__ __forceinline__ void finish_product(float (&sums)[kCount][4]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  await_products<kLater>(sums);
#endif
}
