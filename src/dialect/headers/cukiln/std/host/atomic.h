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

// The operators of the types that can be counted up and down, and those of integers.
#define __CUKILN_ATOMIC_OPERATOR(_Signature) \
  __host__ _Tp operator _Signature noexcept; \
  __host__ _Tp operator _Signature volatile noexcept;
template <class _Tp, class _Step>
class __atomic_sum {
  __CUKILN_MAY_LACK(__atomic_sum)
  using difference_type = _Step;
  __CUKILN_ATOMIC_OPERATOR(+= (_Step))
  __CUKILN_ATOMIC_OPERATOR(-= (_Step))
  __CUKILN_LACKS(fetch_add, fetch_sub)
};
template <class _Tp, class _Step>
struct __atomic_counter : __atomic_sum<_Tp, _Step> {
  __CUKILN_ATOMIC_OPERATOR(++())
  __CUKILN_ATOMIC_OPERATOR(--())
  __CUKILN_ATOMIC_OPERATOR(++(int))
  __CUKILN_ATOMIC_OPERATOR(--(int))
};
template <class _Tp>
class __atomic_integer : public __atomic_counter<_Tp, _Tp> {
  __CUKILN_MAY_LACK(__atomic_integer)
  __CUKILN_ATOMIC_OPERATOR(&= (_Tp))
  __CUKILN_ATOMIC_OPERATOR(|= (_Tp))
  __CUKILN_ATOMIC_OPERATOR(^= (_Tp))
  __CUKILN_LACKS(fetch_and, fetch_or, fetch_xor)
};
template <class>
struct __atomic_plain {};
template <class _Tp>
using __atomic_operators = __choose<is_integral<_Tp>::value && !is_same<_Tp, bool>::value, __atomic_integer<_Tp>,
                                    __choose<is_pointer<_Tp>::value, __atomic_counter<_Tp, ptrdiff_t>,
                                             __choose<is_floating_point<_Tp>::value && __cplusplus >= 202002L,
                                                      __atomic_sum<_Tp, _Tp>, __atomic_plain<_Tp>>>>;

template <class _Tp>
struct atomic : __atomic_operators<_Tp> {
  __CUKILN_MAY_LACK(atomic)
  using value_type = _Tp;
#if __cplusplus >= 202002L
  __CUKILN_CONSTEXPR atomic() noexcept : __value() {}
#else
  atomic() = default;
#endif
  __CUKILN_CONSTEXPR atomic(_Tp __initial) noexcept : __value(__initial) {}
  __host__ atomic(const atomic&) = delete;
  __host__ atomic& operator=(const atomic&) = delete;
  __host__ atomic& operator=(const atomic&) volatile = delete;
  __CUKILN_ATOMIC_OPERATOR(= (_Tp))
  __host__ operator _Tp() const noexcept;
  __host__ operator _Tp() const volatile noexcept;
  __host__ _Tp load(memory_order = memory_order_seq_cst) const noexcept;
  __host__ _Tp load(memory_order = memory_order_seq_cst) const volatile noexcept;
  __CUKILN_LACKS(store, exchange, compare_exchange_weak, compare_exchange_strong, is_lock_free)
  __CUKILN_SINCE17(__CUKILN_LACKS(is_always_lock_free))
  __CUKILN_SINCE20(__CUKILN_LACKS(wait, notify_one, notify_all))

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
__CUKILN_LACKS_CLASS(atomic_flag)

template <class>
struct __is_atomic_pointer : false_type {};
template <class _Tp>
struct __is_atomic_pointer<atomic<_Tp>*> : true_type {};
template <class _Tp>
struct __is_atomic_pointer<const atomic<_Tp>*> : true_type {};
template <class _Tp>
struct __is_atomic_pointer<volatile atomic<_Tp>*> : true_type {};
template <class _Tp>
struct __is_atomic_pointer<const volatile atomic<_Tp>*> : true_type {};
#define __CUKILN_LACKS_FOR_ATOMIC_POINTER(_Name) __CUKILN_LACKS_FUNCTION_OF(__is_atomic_pointer, _Name)
// clang-format off
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_init, atomic_is_lock_free, atomic_load, atomic_load_explicit)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_store, atomic_store_explicit, atomic_exchange)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_exchange_explicit, atomic_compare_exchange_weak)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_compare_exchange_weak_explicit, atomic_compare_exchange_strong)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_compare_exchange_strong_explicit, atomic_fetch_add)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_fetch_add_explicit, atomic_fetch_sub)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_fetch_sub_explicit, atomic_fetch_and)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_fetch_and_explicit, atomic_fetch_or, atomic_fetch_or_explicit)
__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_fetch_xor, atomic_fetch_xor_explicit)
__CUKILN_SINCE20(__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_wait, atomic_wait_explicit))
__CUKILN_SINCE20(__CUKILN_EACH(__CUKILN_LACKS_FOR_ATOMIC_POINTER, atomic_notify_one, atomic_notify_all))
// clang-format on

__CUKILN_END_STD
