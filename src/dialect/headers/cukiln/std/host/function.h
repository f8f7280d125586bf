// `function`.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class>
class function;
template <class _Result, class... _Args>
class function<_Result(_Args...)> {
  __CUKILN_MOVABLE(function, 24)
  __CUKILN_MIXED_ACCESS
  using result_type = _Result;
  __host__ function(nullptr_t) noexcept;
  template <class _Fn, __when<__invocation<void, _Fn&, _Args...>::template __gives<_Result>::value> = 0>
  __host__ function(_Fn);
  __host__ _Result operator()(_Args...) const;
};
class bad_function_call;

__CUKILN_END_STD
