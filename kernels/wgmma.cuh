// Hopper's asynchronous products, in which the 4 warps of a group add 64 rows by 64 columns to accumulators laid out as
// in mma.cuh. Operands in shared memory are `Tile`s at multiples of 1024 bytes.
#pragma once

#include "mma.cuh"

/// Groups of 8 rows lie 1024 bytes apart, and the swizzle spans 128.
__device__ __forceinline__ unsigned long long tile_descriptor(unsigned address) {
  return (address & 0x3ffff) >> 4 | 64ULL << 16 | 64ULL << 32 | 1ULL << 62;
}

/// Lets the tensor cores see what this thread has copied to shared memory.
__device__ __forceinline__ void publish_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

/// Keeps the compiler from moving any use of `sums` across this point.
template <int kCount>
__device__ __forceinline__ void pin(float (&sums)[kCount][4]) {
#pragma unroll
  for (int i = 0; i < 4 * kCount; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

template <int kCount>
__device__ __forceinline__ void begin_products(float (&sums)[kCount][4]) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int kCount>
__device__ __forceinline__ void await_products(float (&sums)[kCount][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

#define SUMS_OF(i) \
  "+f"(sums[first + i][0]), "+f"(sums[first + i][1]), "+f"(sums[first + i][2]), "+f"(sums[first + i][3])
#define WGMMA(type, operands, ...)                                                                                  \
  asm volatile(                                                                                                     \
      "wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type                                                   \
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, " \
      "%23, %24, %25, %26, %27, %28, %29, %30, %31}, " operands ";"                                                 \
      : SUMS_OF(0), SUMS_OF(1), SUMS_OF(2), SUMS_OF(3), SUMS_OF(4), SUMS_OF(5), SUMS_OF(6), SUMS_OF(7)              \
      : __VA_ARGS__)
#define WGMMA_FOR(T, ...)             \
  if constexpr (is_same<T, __half>) { \
    WGMMA("f16", __VA_ARGS__);        \
  } else {                            \
    WGMMA("bf16", __VA_ARGS__);       \
  }

/// sums (+)= the 64x16 at `a` times the transpose of the 64x16 at `b`.
template <class T, bool kAdds>
__device__ __forceinline__ void product_by_rows(float (&sums)[8][4], unsigned a, unsigned b) {
  constexpr int first = 0;
  WGMMA_FOR(T, "%32, %33, %34, 1, 1, 0, 0", "l"(tile_descriptor(a)), "l"(tile_descriptor(b)), "n"(kAdds ? 1 : 0))
}

/// The 64 columns of `panel` in sums += `a` times the 16x64 at `b`.
template <class T, int kCount>
__device__ __forceinline__ void product_by_columns(float (&sums)[kCount][4], int panel, const Fragment& a, unsigned b) {
  const int first = 8 * panel;
  WGMMA_FOR(T, "{%32, %33, %34, %35}, %36, 1, 1, 1, 1", "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]),
            "l"(tile_descriptor(b)))
}

#undef WGMMA_FOR
#undef WGMMA
#undef SUMS_OF
