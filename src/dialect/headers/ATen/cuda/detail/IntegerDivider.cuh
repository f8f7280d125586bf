// Division by a number that the host has prepared.
#pragma once

#include <cukiln/torch.h>

#include "/<flags>/torch/has_divider_in_c10"

#if __cukiln_torch_has_divider_in_c10
namespace c10 {
#else
namespace at::cuda::detail {
#endif

template <class _Tp>
struct DivMod {
  _Tp div, mod;
  __CUKILN_SHARED DivMod(_Tp __quotient, _Tp __rest) : div(__quotient), mod(__rest) {}
};

template <class _Tp>
struct IntDivider {
  IntDivider() = default;
  __CUKILN_SHARED IntDivider(_Tp __by) : divisor(__by) {}
  __CUKILN_SHARED _Tp div(_Tp __value) const { return __value / divisor; }
  __CUKILN_SHARED _Tp mod(_Tp __value) const { return __value % divisor; }
  __CUKILN_SHARED DivMod<_Tp> divmod(_Tp __value) const { return {div(__value), mod(__value)}; }

  _Tp divisor;
};

// It multiplies by 2^32 + `m1`, which is 2^(32 + `shift`) / `divisor` rounded up. That is exact below 2^31.
template <>
struct IntDivider<unsigned> {
  IntDivider() = default;
  __CUKILN_SHARED IntDivider(unsigned __by) : divisor(__by), shift(0) {
    while (shift < 32 && (1U << shift) < __by) ++shift;
    m1 = (((1UL << shift) - __by) << 32) / __by + 1;
  }
  __CUKILN_SHARED unsigned div(unsigned __value) const {
    const unsigned __high = static_cast<uint64_t>(__value) * m1 >> 32;
    return (__high + __value) >> shift;
  }
  __CUKILN_SHARED unsigned mod(unsigned __value) const { return __value - div(__value) * divisor; }
  __CUKILN_SHARED DivMod<unsigned> divmod(unsigned __value) const { return {div(__value), mod(__value)}; }

  unsigned divisor;
  unsigned m1;
  unsigned shift;
};

}  // namespace

#if __cukiln_torch_has_divider_in_c10
namespace at::cuda::detail {
using c10::DivMod;
using c10::IntDivider;
}  // namespace at::cuda::detail
#endif
