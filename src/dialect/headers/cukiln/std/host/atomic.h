// <atomic>. Device code has `cuda::atomic`.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

#if __cplusplus >= 202002L
enum class memory_order : int { relaxed, consume, acquire, release, acq_rel, seq_cst };
inline constexpr memory_order memory_order_relaxed{0}, memory_order_consume{1}, memory_order_acquire{2},
    memory_order_release{3}, memory_order_acq_rel{4}, memory_order_seq_cst{5};
#else
enum memory_order {
  memory_order_relaxed,
  memory_order_consume,
  memory_order_acquire,
  memory_order_release,
  memory_order_acq_rel,
  memory_order_seq_cst
};
#endif

template <class _Tp>
struct atomic {
  using value_type = _Tp;
#if __cplusplus >= 202002L
  __CUKILN_CONSTEXPR atomic() noexcept : __value() {}
#else
  atomic() = default;
#endif
  __CUKILN_CONSTEXPR atomic(_Tp __initial) noexcept : __value(__initial) {}
  __host__ atomic(const atomic&) = delete;
  __host__ atomic& operator=(const atomic&) = delete;
  __host__ _Tp load(memory_order = memory_order_seq_cst) const noexcept;

 private:
  // A value that one instruction can load is aligned to its size.
  alignas(sizeof(_Tp) <= 16 && (sizeof(_Tp) & (sizeof(_Tp) - 1)) == 0 ? sizeof(_Tp) : alignof(_Tp)) _Tp __value;
};
using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_int32_t = atomic<int>;
using atomic_uint32_t = atomic<unsigned>;
using atomic_int64_t = atomic<long>;
using atomic_uint64_t = atomic<unsigned long>;
using atomic_size_t = atomic<size_t>;
struct atomic_flag;

__CUKILN_END_STD
