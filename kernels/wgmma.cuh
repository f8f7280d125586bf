// Hopper's asynchronous products, in which the 4 warps of a group add 64 rows by 64 or 128 columns to accumulators laid
// out as in mma.cuh. Operands in shared memory are `Tile`s at multiples of 1024 bytes.
#pragma once

#include "mma.cuh"

/// How the tensor cores find an operand in shared memory.
struct Operand {
  unsigned long long descriptor;

  /// The tile from `row`, a multiple of 8, and the 16 columns of `step`. Both should be constants.
  template <int kRows>
  __device__ __forceinline__ Operand(Tile<kRows> tile, int row, int step) {
    // All in units of 16 bytes. Groups of 8 rows lie 1024 bytes apart.
    constexpr unsigned kPanelStride = Tile<kRows>::kPanelBytes / 16, kGroupStride = 64, kSwizzleOf128 = 1U << 30;
    const unsigned start = (tile.base & 0x3ffff) / 16, offset = step / 4 * kPanelStride + row * 8 + step % 4 * 2;
    descriptor =
        bits_as<unsigned long long>(uint2{start + offset + (kPanelStride << 16), kGroupStride | kSwizzleOf128});
  }
};

/// Keeps the compiler from moving any use of these registers across this point.
template <int kCount>
__device__ __forceinline__ void pin(float (&sums)[kCount][4]) {
#pragma unroll
  for (int i = 0; i < 4 * kCount; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

template <int kCount>
__device__ __forceinline__ void pin(Fragment (&fragments)[kCount]) {
#pragma unroll
  for (int i = 0; i < 4 * kCount; ++i) asm volatile("" : "+r"(fragments[i / 4].r[i % 4])::"memory");
}

/// Starts a batch of products, which use these accumulators and fragments.
template <class... Registers>
__device__ __forceinline__ void begin_products(Registers&... registers) {
  (pin(registers), ...);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the last `kLeft` batches, after which these registers may be used.
template <int kLeft = 0, class... Registers>
__device__ __forceinline__ void await_products(Registers&... registers) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kLeft) : "memory");
  (pin(registers), ...);
}

#define SUMS_8(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define SUMS_32(i) SUMS_8(i), SUMS_8(i + 1), SUMS_8(i + 2), SUMS_8(i + 3)
#define SUMS_64 SUMS_32(0), SUMS_32(4)
#define SUMS_128 SUMS_64, SUMS_32(8), SUMS_32(12)
#define NAMES_64                                                                                                   \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, " \
  "%24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_128                                                                                               \
  NAMES_64                                                                                                      \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, " \
  "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_OF(type, width, operands, ...)                                                                         \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #width "k16.f32." type "." type " {" NAMES_##width "}, " operands \
                                                                                                      ";"            \
               : SUMS_##width                                                                                        \
               : __VA_ARGS__)
#define WGMMA(...)                    \
  if constexpr (is_same<T, __half>) { \
    WGMMA_OF("f16", __VA_ARGS__);     \
  } else {                            \
    WGMMA_OF("bf16", __VA_ARGS__);    \
  }

/// sums (+)= 64 rows of `a` times the transpose of `kWidth` rows of `b`, over 16 columns.
template <class T, int kWidth, bool kAdds>
__device__ __forceinline__ void product_by_rows(float (*sums)[4], Operand a, Operand b) {
  if constexpr (kWidth == 64) {
    WGMMA(64, "%32, %33, %34, 1, 1, 0, 0", "l"(a.descriptor), "l"(b.descriptor), "n"(kAdds ? 1 : 0))
  } else {
    static_assert(kWidth == 128);
    WGMMA(128, "%64, %65, %66, 1, 1, 0, 0", "l"(a.descriptor), "l"(b.descriptor), "n"(kAdds ? 1 : 0))
  }
}

/// sums += `a` times 16 rows and `kWidth` columns of `b`, which starts at a panel.
template <class T, int kWidth>
__device__ __forceinline__ void product_by_columns(float (*sums)[4], const Fragment& a, Operand b) {
  if constexpr (kWidth == 64) {
    WGMMA(64, "{%32, %33, %34, %35}, %36, 1, 1, 1, 1", "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]),
          "l"(b.descriptor))
  } else {
    static_assert(kWidth == 128);
    WGMMA(128, "{%64, %65, %66, %67}, %68, 1, 1, 1, 1", "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]),
          "l"(b.descriptor))
  }
}

/// sums (+)= `a` times the transpose of 64 rows of `b`, over 16 columns.
template <class T, bool kAdds>
__device__ __forceinline__ void product_by_rows(float (*sums)[4], const Fragment& a, Operand b) {
  WGMMA(64, "{%32, %33, %34, %35}, %36, %37, 1, 1, 0", "r"(a.r[0]), "r"(a.r[1]), "r"(a.r[2]), "r"(a.r[3]),
        "l"(b.descriptor), "n"(kAdds ? 1 : 0))
}

#undef WGMMA
#undef WGMMA_OF
#undef NAMES_128
#undef NAMES_64
#undef SUMS_128
#undef SUMS_64
#undef SUMS_32
#undef SUMS_8
