// What libstdc++ has and these stand-ins lack must not simply be missing, or a template that tests for it would
// silently get another answer than under nvcc. So it is declared in such a way that every use makes an instance of
// `__lacking`, which is an error even where a failure of substitution is not.
#pragma once

#include <cukiln/std/config.h>

// Under C++11, `decltype` can see that what stands for a lacked function is an object. Only a trial can tell if it
// does.
#if __cplusplus < 201402L && (defined(__cukiln_uses_decltype) || defined(__cukiln_uses___decltype)) && \
    !defined(__cukiln_uses___cukiln_lacked_members)
#define __CUKILN_ASK_FOR_TRIAL(_Class) \
  static_assert(sizeof(_Class*) == 0, __CUKILN_NEEDS_WORD "__cukiln_lacked_members");
#else
#define __CUKILN_ASK_FOR_TRIAL(_Class)
#endif

// A class template starts with this if it uses the two macros after it.
#define __CUKILN_MAY_LACK(_Class)             \
 private:                                     \
  using __refusal = ::std::__lacking<_Class>; \
  __CUKILN_ASK_FOR_TRIAL(_Class)              \
                                              \
 public:

// Each takes the names of up to 8 members that are no types. The second is for templates and their overloads.
#define __CUKILN_LACKS(...) __CUKILN_EACH(__CUKILN_LACKS_ONE, __VA_ARGS__)
#define __CUKILN_LACKS_TEMPLATES(...) __CUKILN_EACH(__CUKILN_LACKS_TEMPLATE, __VA_ARGS__)
#if __cplusplus >= 201402L
// Any use needs the type of the result, and so the body.
#define __CUKILN_LACKS_ONE(_Name) \
  __host__ static auto _Name(...) { return __refusal::__value; }
#define __CUKILN_LACKS_TEMPLATE(_Name)                                   \
  __host__ auto _Name(...) const volatile { return __refusal::__value; } \
  template <class...>                                                    \
  __host__ auto _Name(...) const volatile {                              \
    return __refusal::__value;                                           \
  }
#else
// C++11 deduces no results. To call an object, or to take its address, the compiler must look into its class.
#define __CUKILN_LACKS_ONE(_Name) static __refusal _Name;
// An object takes no template arguments, so these are templates whose last one is refused. A call reaches the first.
// An address that is taken for a known type reaches one of the others.
#define __CUKILN_LACKS_TEMPLATE(_Name)                                                                           \
  template <class... _Given, bool = ::std::__lacking<__refusal, _Given...>::__value>                             \
  __host__ void _Name(...) const volatile;                                                                       \
  template <class..., class _Gives = void, class... _Takes, bool = ::std::__lacking<_Gives, _Takes...>::__value> \
  __host__ _Gives _Name(_Takes...);                                                                              \
  template <class..., class _Gives = void, class... _Takes, bool = ::std::__lacking<_Gives, _Takes...>::__value> \
  __host__ _Gives _Name(_Takes...) const;
#endif

// A class that is no template takes the members that it lacks from a base that is one, `__lacked_by_<name><>`.
#define __CUKILN_LACKED_BY(_Class, ...)     \
  template <class = void>                   \
  class __lacked_by_##_Class {              \
    __CUKILN_MAY_LACK(__lacked_by_##_Class) \
    __VA_ARGS__                             \
  };

// Code may name such a class and point to it, but cannot look into it.
#define __CUKILN_LACKS_CLASS(_Name) \
  struct __##_Name##_tag;           \
  using _Name = ::std::__lacking<__##_Name##_tag>;
#define __CUKILN_LACKS_FUNCTION(_Name)                                        \
  template <class... _Args, bool = ::std::__lacking<void, _Args...>::__value> \
  __host__ __device__ void _Name(_Args&&...);
// This function is refused only if `_Trait` holds for its first argument, so a source may have its own for other types.
#define __CUKILN_LACKS_FUNCTION_OF(_Trait, _Name)                                                            \
  template <class..., class _First, class... _Rest, ::std::__when<_Trait<::std::__bare<_First>>::value> = 0, \
            bool = ::std::__lacking<_First, _Rest...>::__value>                                              \
  __host__ void _Name(_First&&, _Rest&&...);

// A function of the C library is refused only for arguments that it could take, so a source may have its own for a
// class, or for another count of them.
#define __CUKILN_LACKS_C_FUNCTION(_Name, _CountFits)                                                \
  template <class... _Args, class = decltype(::std::__all_fit_c(::std::__check_for_c<_Args>()...)), \
            class = typename ::std::__count_for_c<_CountFits>::__fits,                              \
            bool = ::std::__lacking<void, _Args...>::__value>                                       \
  __host__ __device__ void _Name(_Args&&...);

// Nothing is known of this function but its name, so it may be a better match than any overload of the source's.
#define __CUKILN_LACKS_UNKNOWN_FUNCTION(_Name)                                                      \
  struct __call_of_##_Name;                                                                         \
  template <class... _Args, bool = ::std::__unknown_function<__call_of_##_Name, _Args...>::__value> \
  __host__ __device__ void _Name(_Args&&...);

#define __CUKILN_EACH(_Do, ...) __CUKILN_EACH_OF(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, )(_Do, __VA_ARGS__)
#define __CUKILN_EACH_OF(_1, _2, _3, _4, _5, _6, _7, _8, _Count, ...) __CUKILN_EACH_##_Count
#define __CUKILN_EACH_1(_Do, _Name) _Do(_Name)
#define __CUKILN_EACH_2(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_1(_Do, __VA_ARGS__)
#define __CUKILN_EACH_3(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_2(_Do, __VA_ARGS__)
#define __CUKILN_EACH_4(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_3(_Do, __VA_ARGS__)
#define __CUKILN_EACH_5(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_4(_Do, __VA_ARGS__)
#define __CUKILN_EACH_6(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_5(_Do, __VA_ARGS__)
#define __CUKILN_EACH_7(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_6(_Do, __VA_ARGS__)
#define __CUKILN_EACH_8(_Do, _Name, ...) _Do(_Name) __CUKILN_EACH_7(_Do, __VA_ARGS__)

__CUKILN_BEGIN_STD

// src/compiler/diagnostics.cpp knows the start of these messages.
template <class... _Parts>
struct __lacking {
  static_assert(sizeof...(_Parts) == 0,
                "device code uses or tests a part of std that NVRTC does not get, or a host function of another "
                "library; compiler='nvcc' gets all of it");
  static constexpr bool __value = false;
};

template <class... _Parts>
struct __unknown_function {
  static_assert(sizeof...(_Parts) == 0,
                "device code uses or tests a call that may reach a host function of torch or another library, which "
                "NVRTC does not get; the instance below names it. If you mean a function of your own, rename it or "
                "qualify the call. Otherwise use compiler='nvcc'");
  static constexpr bool __value = false;
};

// The functions of the C library take only numbers and pointers.
template <class _Arg, bool = __is_convertible_to(_Arg, double) || __is_convertible_to(_Arg, const volatile void*) ||
                             __is_convertible_to(_Arg, bool)>
struct __check_for_c {};
template <class... _Args>
__device__ void __all_fit_c(__check_for_c<_Args, true>...);
template <bool _Fits>
struct __count_for_c {};
template <>
struct __count_for_c<true> {
  using __fits = void;
};

__CUKILN_END_STD
