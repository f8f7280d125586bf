// The durations and time points of <chrono>. Only host code can read a clock.
#pragma once

#include <cukiln/std/limits.h>
#include <cukiln/std/ratio.h>
#include <cukiln/std/utility.h>

__CUKILN_BEGIN_STD
namespace chrono {
template <class _Rep, class _Period = ratio<1>>
struct duration;
template <class _Clock, class _Duration = typename _Clock::duration>
struct time_point;
}  // namespace chrono

template <class _Rep1, class _Period1, class _Rep2, class _Period2>
struct common_type<chrono::duration<_Rep1, _Period1>, chrono::duration<_Rep2, _Period2>>
    : __same<chrono::duration<typename common_type<_Rep1, _Rep2>::type,
                              ratio<__common_factor(_Period1::num, _Period2::num),
                                    _Period1::den / __common_factor(_Period1::den, _Period2::den) * _Period2::den>>> {};
template <class _Clock, class _Duration1, class _Duration2>
struct common_type<chrono::time_point<_Clock, _Duration1>, chrono::time_point<_Clock, _Duration2>>
    : __same<chrono::time_point<_Clock, typename common_type<_Duration1, _Duration2>::type>> {};

namespace chrono {

__CUKILN_TRAIT(treat_as_floating_point, is_floating_point<_Tp>::value)

template <class _Rep>
struct duration_values {
  static __CUKILN_CONSTEXPR _Rep zero() noexcept { return _Rep(0); }
  static __CUKILN_CONSTEXPR _Rep min() noexcept { return numeric_limits<_Rep>::lowest(); }
  static __CUKILN_CONSTEXPR _Rep max() noexcept { return numeric_limits<_Rep>::max(); }
};

template <class _Tp, class _Up>
using __common = typename common_type<_Tp, _Up>::type;
template <class _Tp>
struct __only_duration {};
template <class _Rep, class _Period>
struct __only_duration<duration<_Rep, _Period>> : __same<duration<_Rep, _Period>> {};
template <class _Tp>
using __duration = typename __only_duration<_Tp>::type;

template <class _To, class _Rep, class _Period, class _Factor = ratio_divide<_Period, typename _To::period>,
          class _Wide = typename common_type<typename _To::rep, _Rep, long>::type>
__CUKILN_CONSTEXPR __duration<_To> duration_cast(const duration<_Rep, _Period>& __d) {
  return _To(static_cast<typename _To::rep>(_Wide(__d.count()) * _Wide(_Factor::num) / _Wide(_Factor::den)));
}

template <class _Rep, class _Period>
struct duration {
  using rep = _Rep;
  using period = typename _Period::type;

  duration() = default;
  template <class _Count, __when<is_convertible<const _Count&, rep>::value &&
                                 (treat_as_floating_point<rep>::value || !treat_as_floating_point<_Count>::value)> = 0>
  __CUKILN_CONSTEXPR explicit duration(const _Count& __n) : __count(static_cast<rep>(__n)) {}
  template <class _Count, class _Unit,
            __when<treat_as_floating_point<rep>::value ||
                   (ratio_divide<_Unit, period>::den == 1 && !treat_as_floating_point<_Count>::value)> = 0>
  __CUKILN_CONSTEXPR duration(const duration<_Count, _Unit>& __d)
      : __count(chrono::duration_cast<duration>(__d).count()) {}

  __CUKILN_CONSTEXPR rep count() const { return __count; }
  static __CUKILN_CONSTEXPR duration zero() noexcept { return duration(duration_values<rep>::zero()); }
  static __CUKILN_CONSTEXPR duration min() noexcept { return duration(duration_values<rep>::min()); }
  static __CUKILN_CONSTEXPR duration max() noexcept { return duration(duration_values<rep>::max()); }

  __CUKILN_CONSTEXPR duration<rep, period> operator+() const { return duration<rep, period>(__count); }
  __CUKILN_CONSTEXPR duration<rep, period> operator-() const { return duration<rep, period>(-__count); }
  __CUKILN_CONSTEXPR17 duration& operator++() { return ++__count, *this; }
  __CUKILN_CONSTEXPR17 duration& operator--() { return --__count, *this; }
  __CUKILN_CONSTEXPR17 duration operator++(int) { return duration(__count++); }
  __CUKILN_CONSTEXPR17 duration operator--(int) { return duration(__count--); }
  __CUKILN_CONSTEXPR17 duration& operator+=(const duration& __d) { return __count += __d.__count, *this; }
  __CUKILN_CONSTEXPR17 duration& operator-=(const duration& __d) { return __count -= __d.__count, *this; }
  __CUKILN_CONSTEXPR17 duration& operator%=(const duration& __d) { return __count %= __d.__count, *this; }
  __CUKILN_CONSTEXPR17 duration& operator*=(const rep& __n) { return __count *= __n, *this; }
  __CUKILN_CONSTEXPR17 duration& operator/=(const rep& __n) { return __count /= __n, *this; }
  __CUKILN_CONSTEXPR17 duration& operator%=(const rep& __n) { return __count %= __n, *this; }

 private:
  rep __count;
};

// `_Result` may name `_Both`, the type that holds either duration.
#define __CUKILN_DURATIONS_OPERATOR(_Operator, _Result)                                   \
  template <class _Rep1, class _Period1, class _Rep2, class _Period2,                     \
            class _Both = __common<duration<_Rep1, _Period1>, duration<_Rep2, _Period2>>> \
  __CUKILN_CONSTEXPR _Result operator _Operator(const duration<_Rep1, _Period1>& __a,     \
                                                const duration<_Rep2, _Period2>& __b) {   \
    return static_cast<_Result>(_Both(__a).count() _Operator _Both(__b).count());         \
  }
#define __CUKILN_SCALING_OPERATOR(_Operator)                                                                      \
  template <class _Rep, class _Period, class _Number, class _Result = duration<__common<_Rep, _Number>, _Period>> \
  __CUKILN_CONSTEXPR _Result operator _Operator(const duration<_Rep, _Period>& __d, const _Number& __n) {         \
    return _Result(_Result(__d).count() _Operator __n);                                                           \
  }
#define __CUKILN_TIME_COMPARISON(_Operator)                                               \
  __CUKILN_DURATIONS_OPERATOR(_Operator, bool)                                            \
  template <class _Clock, class _Duration1, class _Duration2>                             \
  __CUKILN_CONSTEXPR bool operator _Operator(const time_point<_Clock, _Duration1>& __a,   \
                                             const time_point<_Clock, _Duration2>& __b) { \
    return __a.time_since_epoch() _Operator __b.time_since_epoch();                       \
  }
__CUKILN_DURATIONS_OPERATOR(+, _Both)
__CUKILN_DURATIONS_OPERATOR(-, _Both)
__CUKILN_DURATIONS_OPERATOR(%, _Both)
__CUKILN_DURATIONS_OPERATOR(/, typename _Both::rep)
__CUKILN_SCALING_OPERATOR(*)
__CUKILN_SCALING_OPERATOR(/)
__CUKILN_SCALING_OPERATOR(%)
__CUKILN_TIME_COMPARISON(==)
__CUKILN_TIME_COMPARISON(!=)
__CUKILN_TIME_COMPARISON(<)
__CUKILN_TIME_COMPARISON(>)
__CUKILN_TIME_COMPARISON(<=)
__CUKILN_TIME_COMPARISON(>=)
template <class _Number, class _Rep, class _Period>
__CUKILN_CONSTEXPR duration<__common<_Rep, _Number>, _Period> operator*(const _Number& __n,
                                                                        const duration<_Rep, _Period>& __d) {
  return __d * __n;
}

#if __cplusplus >= 201703L
template <class _To, class _Rep, class _Period>
__CUKILN_CONSTEXPR __duration<_To> floor(const duration<_Rep, _Period>& __d) {
  const _To __cut = chrono::duration_cast<_To>(__d);
  return __cut > __d ? _To(__cut.count() - 1) : __cut;
}
template <class _To, class _Rep, class _Period>
__CUKILN_CONSTEXPR __duration<_To> ceil(const duration<_Rep, _Period>& __d) {
  const _To __cut = chrono::duration_cast<_To>(__d);
  return __cut < __d ? _To(__cut.count() + 1) : __cut;
}
template <class _To, class _Rep, class _Period>
__CUKILN_CONSTEXPR __duration<_To> round(const duration<_Rep, _Period>& __d) {
  const _To __below = chrono::floor<_To>(__d);
  const _To __above(__below.count() + 1);
  if (__d - __below == __above - __d) return __below.count() % 2 == 0 ? __below : __above;
  return __d - __below < __above - __d ? __below : __above;
}
template <class _Rep, class _Period, __when<numeric_limits<_Rep>::is_signed> = 0>
__CUKILN_CONSTEXPR duration<_Rep, _Period> abs(duration<_Rep, _Period> __d) {
  return __d >= __d.zero() ? __d : duration<_Rep, _Period>(-__d);
}
#endif

using nanoseconds = duration<long, nano>;
using microseconds = duration<long, micro>;
using milliseconds = duration<long, milli>;
using seconds = duration<long>;
using minutes = duration<long, ratio<60>>;
using hours = duration<long, ratio<3600>>;
#if __cplusplus >= 202002L
using days = duration<long, ratio<86400>>;
using weeks = duration<long, ratio<604800>>;
using months = duration<long, ratio<2629746>>;
using years = duration<long, ratio<31556952>>;
#endif

template <class _Clock, class _Duration>
struct time_point {
  using clock = _Clock;
  using duration = _Duration;
  using rep = typename duration::rep;
  using period = typename duration::period;

  __CUKILN_CONSTEXPR time_point() : __since_epoch(duration::zero()) {}
  __CUKILN_CONSTEXPR explicit time_point(const duration& __d) : __since_epoch(__d) {}
  template <class _Other, __when<is_convertible<_Other, duration>::value> = 0>
  __CUKILN_CONSTEXPR time_point(const time_point<clock, _Other>& __t) : __since_epoch(__t.time_since_epoch()) {}
  __CUKILN_CONSTEXPR duration time_since_epoch() const { return __since_epoch; }
  __CUKILN_CONSTEXPR17 time_point& operator+=(const duration& __d) { return __since_epoch += __d, *this; }
  __CUKILN_CONSTEXPR17 time_point& operator-=(const duration& __d) { return __since_epoch -= __d, *this; }
  static __CUKILN_CONSTEXPR time_point min() noexcept { return time_point(duration::min()); }
  static __CUKILN_CONSTEXPR time_point max() noexcept { return time_point(duration::max()); }

 private:
  duration __since_epoch;
};
template <class _Clock, class _Duration, class _Rep, class _Period,
          class _Result = time_point<_Clock, __common<_Duration, duration<_Rep, _Period>>>>
__CUKILN_CONSTEXPR _Result operator+(const time_point<_Clock, _Duration>& __t, const duration<_Rep, _Period>& __d) {
  return _Result(__t.time_since_epoch() + __d);
}
template <class _Clock, class _Duration1, class _Duration2>
__CUKILN_CONSTEXPR __common<_Duration1, _Duration2> operator-(const time_point<_Clock, _Duration1>& __a,
                                                              const time_point<_Clock, _Duration2>& __b) {
  return __a.time_since_epoch() - __b.time_since_epoch();
}

#define __CUKILN_CLOCK(_Name, _IsSteady, ...)               \
  struct _Name {                                            \
    using duration = nanoseconds;                           \
    using rep = long;                                       \
    using period = nano;                                    \
    using time_point = chrono::time_point<_Name, duration>; \
    static constexpr bool is_steady = _IsSteady;            \
    __host__ static time_point now() noexcept;              \
    __VA_ARGS__                                             \
  };
__CUKILN_CLOCK(system_clock, false, __host__ static long to_time_t(const time_point&) noexcept;
               __host__ static time_point from_time_t(long) noexcept;)
__CUKILN_CLOCK(steady_clock, true, )
using high_resolution_clock = system_clock;

}  // namespace chrono

#if __cplusplus >= 201402L
// A literal with a fraction would be a `long double`, which device code does not have.
#pragma nv_diag_suppress 2506
inline namespace literals {
inline namespace chrono_literals {
__CUKILN_CONSTEXPR chrono::hours operator""h(unsigned long long __n) { return chrono::hours(__n); }
__CUKILN_CONSTEXPR chrono::minutes operator""min(unsigned long long __n) { return chrono::minutes(__n); }
__CUKILN_CONSTEXPR chrono::seconds operator""s(unsigned long long __n) { return chrono::seconds(__n); }
__CUKILN_CONSTEXPR chrono::milliseconds operator""ms(unsigned long long __n) { return chrono::milliseconds(__n); }
__CUKILN_CONSTEXPR chrono::microseconds operator""us(unsigned long long __n) { return chrono::microseconds(__n); }
__CUKILN_CONSTEXPR chrono::nanoseconds operator""ns(unsigned long long __n) { return chrono::nanoseconds(__n); }
}  // namespace chrono_literals
}  // namespace literals
namespace chrono {
using namespace chrono_literals;
}
#endif

__CUKILN_END_STD
