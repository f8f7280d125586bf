// Division by a number that is fixed for a launch. src/ops/divisor.hpp makes one.
#pragma once

/// An index of 32 bits is below 2^31, and is divided by a multiplication.
template <class Index>
struct Divisor {
  Index value;
  unsigned multiplier, shift;

  __device__ __forceinline__ Index quotient(Index i) const {
    if constexpr (sizeof(Index) == 4) return (__umulhi(i, multiplier) + i) >> shift;
    return i / value;
  }
  __device__ __forceinline__ Index remainder(Index i) const { return i - quotient(i) * value; }
};
