// `function`.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

// A function of one or two arguments names their types.
template <class, class...>
struct __argument_types {};
template <class _Result, class _Arg>
struct __argument_types<_Result, _Arg> {
  using argument_type = _Arg;
};
template <class _Result, class _First, class _Second>
struct __argument_types<_Result, _First, _Second> {
  using first_argument_type = _First;
  using second_argument_type = _Second;
};

template <class>
class function;
template <class _Result, class... _Args>
class function<_Result(_Args...)> : public __argument_types<_Result, _Args...> {
  __CUKILN_MOVABLE(function, 24)
  __CUKILN_MIXED_ACCESS
  __CUKILN_MAY_LACK(function)
  using result_type = _Result;
  template <class _Fn>
  using __if_callable = __when<__invocation<void, _Fn&, _Args...>::template __gives<_Result>::value>;
  // Only an object that is small and simple is kept with no allocation.
  template <class _Fn>
  using __fits = __bool_constant<is_trivially_copyable<_Fn>::value && sizeof(_Fn) <= 16 && alignof(_Fn) <= 8>;

  __host__ function(nullptr_t) noexcept;
  template <class _Fn, __if_callable<_Fn> = 0>
  __host__ function(_Fn) noexcept(__fits<_Fn>::value);
  __host__ function& operator=(nullptr_t) noexcept;
  template <class _Fn, __if_callable<_Fn> = 0>
  __host__ function& operator=(_Fn) noexcept(__fits<_Fn>::value);
  __host__ explicit operator bool() const noexcept;
  __host__ _Result operator()(_Args...) const;
  __CUKILN_LACKS(swap, target_type)
  __CUKILN_LACKS_TEMPLATES(target)
};
__CUKILN_HOST_EQUALITY(const function<_Signature>&, nullptr_t, noexcept, template <class _Signature>)
#if __cplusplus < 202002L
__CUKILN_HOST_EQUALITY(nullptr_t, const function<_Signature>&, noexcept, template <class _Signature>)
#endif
__CUKILN_LACKS_CLASS(bad_function_call)

__CUKILN_END_STD
