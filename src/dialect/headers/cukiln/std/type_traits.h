// <type_traits>, with `swap` and `addressof`. Users specialise some traits, such as `is_floating_point<__half>`, so
// each is built on the same others as in libstdc++.
#pragma once

#include <cukiln/std/config.h>
#include <cukiln/underlying_type.h>

#if __cplusplus >= 201703L
#define __CUKILN_V(_Name) \
  template <class _Tp>    \
  inline constexpr bool _Name##_v = _Name<_Tp>::value;
#define __CUKILN_V2(_Name)        \
  template <class _Tp, class _Up> \
  inline constexpr bool _Name##_v = _Name<_Tp, _Up>::value;
#define __CUKILN_VN(_Name)             \
  template <class _Tp, class... _Args> \
  inline constexpr bool _Name##_v = _Name<_Tp, _Args...>::value;
#else
#define __CUKILN_V(_Name)
#define __CUKILN_V2(_Name)
#define __CUKILN_VN(_Name)
#endif
#if __cplusplus >= 201402L
#define __CUKILN_T(_Name) \
  template <class _Tp>    \
  using _Name##_t = typename _Name<_Tp>::type;
#else
#define __CUKILN_T(_Name)
#endif

// A trait of `_Tp`, of `_Tp` and `_Up`, or of `_Tp` and `_Args...`, from its condition.
#define __CUKILN_TRAIT(_Name, ...)                  \
  template <class _Tp>                              \
  struct _Name : __bool_constant<(__VA_ARGS__)> {}; \
  __CUKILN_V(_Name)
#define __CUKILN_TRAIT2(_Name, ...)                 \
  template <class _Tp, class _Up>                   \
  struct _Name : __bool_constant<(__VA_ARGS__)> {}; \
  __CUKILN_V2(_Name)
#define __CUKILN_TRAITN(_Name, ...)                 \
  template <class _Tp, class... _Args>              \
  struct _Name : __bool_constant<(__VA_ARGS__)> {}; \
  __CUKILN_VN(_Name)
// A trait that holds for the types of one pattern.
#define __CUKILN_MATCH(_Name, _Pattern)  \
  template <class>                       \
  struct _Name : false_type {};          \
  template <class _Tp>                   \
  struct _Name<_Pattern> : true_type {}; \
  __CUKILN_V(_Name)
// A transformation of `_Tp`, and its result for the types of one pattern.
#define __CUKILN_TRANSFORM(_Name, ...) \
  template <class _Tp>                 \
  struct _Name {                       \
    using type = __VA_ARGS__;          \
  };                                   \
  __CUKILN_T(_Name)
#define __CUKILN_CASE(_Name, _Pattern, ...) \
  template <class _Tp>                      \
  struct _Name<_Pattern> {                  \
    using type = __VA_ARGS__;               \
  };

__CUKILN_BEGIN_STD

template <class _Tp, _Tp _Value>
struct integral_constant {
  static constexpr _Tp value = _Value;
  using value_type = _Tp;
  using type = integral_constant;
  __CUKILN_CONSTEXPR operator value_type() const noexcept { return _Value; }
#if __cplusplus >= 201402L
  __CUKILN_CONSTEXPR value_type operator()() const noexcept { return _Value; }
#endif
};
#if __cplusplus < 201703L
template <class _Tp, _Tp _Value>
constexpr _Tp integral_constant<_Tp, _Value>::value;
#endif
template <bool _Value>
using __bool_constant = integral_constant<bool, _Value>;
using true_type = __bool_constant<true>;
using false_type = __bool_constant<false>;

template <bool, class _Tp = void>
struct enable_if {};
template <class _Tp>
struct enable_if<true, _Tp> {
  using type = _Tp;
};
template <bool, class _Then, class _Else>
struct conditional {
  using type = _Then;
};
template <class _Then, class _Else>
struct conditional<false, _Then, _Else> {
  using type = _Else;
};
template <bool _Condition, class _Tp = int>
using __when = typename enable_if<_Condition, _Tp>::type;
template <bool _Condition, class _Then, class _Else>
using __choose = typename conditional<_Condition, _Then, _Else>::type;
template <class...>
using __void = void;
template <class _Tp>
struct __same {
  using type = _Tp;
};

// Each stops at the first trait that decides the result.
template <class...>
struct __every : true_type {};
template <class _Last>
struct __every<_Last> : _Last {};
template <class _First, class... _Rest>
struct __every<_First, _Rest...> : __choose<bool(_First::value), __every<_Rest...>, _First> {};
template <class...>
struct __some : false_type {};
template <class _Last>
struct __some<_Last> : _Last {};
template <class _First, class... _Rest>
struct __some<_First, _Rest...> : __choose<bool(_First::value), _First, __some<_Rest...>> {};
template <class _Trait>
struct __not : __bool_constant<!bool(_Trait::value)> {};

template <class, class>
struct is_same : false_type {};
template <class _Tp>
struct is_same<_Tp, _Tp> : true_type {};

// Qualifiers, references, pointers and arrays.

// clang-format off
__CUKILN_TRANSFORM(remove_const, _Tp)
__CUKILN_CASE(remove_const, const _Tp, _Tp)
__CUKILN_TRANSFORM(remove_volatile, _Tp)
__CUKILN_CASE(remove_volatile, volatile _Tp, _Tp)
__CUKILN_TRANSFORM(remove_cv, _Tp)
__CUKILN_CASE(remove_cv, const _Tp, _Tp)
__CUKILN_CASE(remove_cv, volatile _Tp, _Tp)
__CUKILN_CASE(remove_cv, const volatile _Tp, _Tp)
__CUKILN_TRANSFORM(remove_reference, _Tp)
__CUKILN_CASE(remove_reference, _Tp&, _Tp)
__CUKILN_CASE(remove_reference, _Tp&&, _Tp)
__CUKILN_TRANSFORM(remove_pointer, _Tp)
__CUKILN_CASE(remove_pointer, _Tp*, _Tp)
__CUKILN_CASE(remove_pointer, _Tp* const, _Tp)
__CUKILN_CASE(remove_pointer, _Tp* volatile, _Tp)
__CUKILN_CASE(remove_pointer, _Tp* const volatile, _Tp)
__CUKILN_TRANSFORM(remove_extent, _Tp)
__CUKILN_CASE(remove_extent, _Tp[], _Tp)
__CUKILN_TRANSFORM(remove_all_extents, _Tp)
__CUKILN_CASE(remove_all_extents, _Tp[], typename remove_all_extents<_Tp>::type)
__CUKILN_TRANSFORM(add_const, const _Tp)
__CUKILN_TRANSFORM(add_volatile, volatile _Tp)
__CUKILN_TRANSFORM(add_cv, const volatile _Tp)
__CUKILN_MATCH(is_const, const _Tp)
__CUKILN_MATCH(is_volatile, volatile _Tp)
__CUKILN_MATCH(is_lvalue_reference, _Tp&)
__CUKILN_MATCH(is_rvalue_reference, _Tp&&)
__CUKILN_MATCH(is_array, _Tp[])
// clang-format on

template <class _Tp, size_t _Size>
struct remove_extent<_Tp[_Size]> : __same<_Tp> {};
template <class _Tp, size_t _Size>
struct remove_all_extents<_Tp[_Size]> : remove_all_extents<_Tp> {};
template <class _Tp, size_t _Size>
struct is_array<_Tp[_Size]> : true_type {};

template <class _Tp>
using __unqualified = typename remove_cv<_Tp>::type;
template <class _Tp>
using __referent = typename remove_reference<_Tp>::type;
template <class _Tp>
using __bare = __unqualified<__referent<_Tp>>;

// `void`, and a function type such as `int() const`, stay as they are.
template <class _Tp, class = void>
struct __referring {
  using __lvalue = _Tp;
  using __rvalue = _Tp;
};
template <class _Tp>
struct __referring<_Tp, __void<_Tp&>> {
  using __lvalue = _Tp&;
  using __rvalue = _Tp&&;
};
template <class _Tp, class = void>
struct __pointing : __same<_Tp> {};
template <class _Tp>
struct __pointing<_Tp, __void<_Tp*>> : __same<_Tp*> {};
template <class _Tp>
using __lvalue = typename __referring<_Tp>::__lvalue;
template <class _Tp>
using __rvalue = typename __referring<_Tp>::__rvalue;

template <class _Tp>
__device__ __rvalue<_Tp> declval() noexcept;

template <class>
struct rank : integral_constant<size_t, 0> {};
template <class _Tp>
struct rank<_Tp[]> : integral_constant<size_t, 1 + rank<_Tp>::value> {};
template <class _Tp, size_t _Size>
struct rank<_Tp[_Size]> : integral_constant<size_t, 1 + rank<_Tp>::value> {};
template <class, unsigned = 0>
struct extent : integral_constant<size_t, 0> {};
template <class _Tp, unsigned _Axis>
struct extent<_Tp[], _Axis> : integral_constant<size_t, _Axis == 0 ? 0 : extent<_Tp, _Axis - 1>::value> {};
template <class _Tp, size_t _Size, unsigned _Axis>
struct extent<_Tp[_Size], _Axis> : integral_constant<size_t, _Axis == 0 ? _Size : extent<_Tp, _Axis - 1>::value> {};
template <class _Tp>
struct alignment_of : integral_constant<size_t, alignof(_Tp)> {};

// Categories of types.

template <class>
struct __integer : false_type {};
#define __CUKILN_INTEGER_TYPE(_Type, _Signed) \
  template <>                                 \
  struct __integer<_Type> : true_type {       \
    using __as_signed = signed _Signed;       \
    using __as_unsigned = unsigned _Signed;   \
  };
template <>
struct __integer<bool> : true_type {};
// clang-format off
__CUKILN_INTEGER_TYPE(char, char) __CUKILN_INTEGER_TYPE(signed char, char) __CUKILN_INTEGER_TYPE(unsigned char, char)
__CUKILN_INTEGER_TYPE(short, short) __CUKILN_INTEGER_TYPE(unsigned short, short) __CUKILN_INTEGER_TYPE(char16_t, short)
__CUKILN_INTEGER_TYPE(int, int) __CUKILN_INTEGER_TYPE(unsigned, int)
__CUKILN_INTEGER_TYPE(wchar_t, int) __CUKILN_INTEGER_TYPE(char32_t, int)
__CUKILN_INTEGER_TYPE(long, long) __CUKILN_INTEGER_TYPE(unsigned long, long)
__CUKILN_INTEGER_TYPE(long long, long long) __CUKILN_INTEGER_TYPE(unsigned long long, long long)
#ifdef __cpp_char8_t
__CUKILN_INTEGER_TYPE(char8_t, char)
#endif
// nvcc passes `-std=c++17` on to g++, which then does not count these.
#if defined(__CUDACC_RTC_INT128__) && !defined(__STRICT_ANSI__)
__CUKILN_INTEGER_TYPE(__int128, __int128) __CUKILN_INTEGER_TYPE(unsigned __int128, __int128)
#endif

template <class> struct __floating : false_type {};
template <> struct __floating<float> : true_type {};
template <> struct __floating<double> : true_type {};
template <> struct __floating<long double> : true_type {};
template <class> struct __pointer : false_type {};
template <class _Tp> struct __pointer<_Tp*> : true_type {};
template <class> struct __member : false_type { using __function = false_type; };
template <class _Tp, class _Class>
struct __member<_Tp _Class::*> : true_type { using __function = __bool_constant<__is_function(_Tp)>; };

__CUKILN_TRANSFORM(add_lvalue_reference, __lvalue<_Tp>)
__CUKILN_TRANSFORM(add_rvalue_reference, __rvalue<_Tp>)
__CUKILN_TRANSFORM(add_pointer, typename __pointing<__referent<_Tp>>::type)
__CUKILN_TRAIT(is_void, is_same<__unqualified<_Tp>, void>::value)
__CUKILN_TRAIT(is_null_pointer, is_same<__unqualified<_Tp>, nullptr_t>::value)
__CUKILN_TRAIT(is_integral, __integer<__unqualified<_Tp>>::value)
__CUKILN_TRAIT(is_floating_point, __floating<__unqualified<_Tp>>::value)
__CUKILN_TRAIT(is_pointer, __pointer<__unqualified<_Tp>>::value)
__CUKILN_TRAIT(is_enum, __is_enum(_Tp))
__CUKILN_TRAIT(is_union, __is_union(_Tp))
__CUKILN_TRAIT(is_class, __is_class(_Tp))
__CUKILN_TRAIT(is_function, __is_function(_Tp))
__CUKILN_TRAIT(is_member_pointer, __member<__unqualified<_Tp>>::value)
__CUKILN_TRAIT(is_member_function_pointer, __member<__unqualified<_Tp>>::__function::value)
__CUKILN_TRAIT(is_member_object_pointer, is_member_pointer<_Tp>::value && !is_member_function_pointer<_Tp>::value)
__CUKILN_TRAIT(is_reference, !is_same<_Tp, __referent<_Tp>>::value)
__CUKILN_TRAIT(is_arithmetic, is_integral<_Tp>::value || is_floating_point<_Tp>::value)
__CUKILN_TRAIT(is_fundamental, is_arithmetic<_Tp>::value || is_void<_Tp>::value || is_null_pointer<_Tp>::value)
__CUKILN_TRAIT(is_compound, !is_fundamental<_Tp>::value)
__CUKILN_TRAIT(is_object, !__is_function(_Tp) && !is_reference<_Tp>::value && !is_void<_Tp>::value)
__CUKILN_TRAIT(is_scalar, is_arithmetic<_Tp>::value || __is_enum(_Tp) || is_pointer<_Tp>::value ||
                          is_member_pointer<_Tp>::value || is_null_pointer<_Tp>::value)

template <class _Tp, bool = is_arithmetic<_Tp>::value> struct __has_sign : false_type {};
template <class _Tp> struct __has_sign<_Tp, true> : __bool_constant<(_Tp(-1) < _Tp(0))> {};
__CUKILN_TRAIT(is_signed, __has_sign<_Tp>::value)
__CUKILN_TRAIT(is_unsigned, is_arithmetic<_Tp>::value && !is_signed<_Tp>::value)

// Properties of types, and their operations.

__CUKILN_TRAIT(is_trivial, __is_trivial(_Tp))
__CUKILN_TRAIT(is_trivially_copyable, __is_trivially_copyable(_Tp))
__CUKILN_TRAIT(is_standard_layout, __is_standard_layout(_Tp))
__CUKILN_TRAIT(is_pod, __is_pod(_Tp))
__CUKILN_TRAIT(is_literal_type, __is_literal_type(_Tp))
__CUKILN_TRAIT(is_empty, __is_empty(_Tp))
__CUKILN_TRAIT(is_polymorphic, __is_polymorphic(_Tp))
__CUKILN_TRAIT(is_abstract, __is_abstract(_Tp))
__CUKILN_TRAIT(has_virtual_destructor, __has_virtual_destructor(_Tp))
__CUKILN_TRAIT(is_destructible, __is_destructible(_Tp))
__CUKILN_TRAIT(is_trivially_destructible, __is_trivially_destructible(_Tp))
__CUKILN_TRAIT(is_nothrow_destructible, __is_nothrow_destructible(_Tp))
__CUKILN_TRAIT2(is_base_of, __is_base_of(_Tp, _Up))

#define __CUKILN_OPERATIONS(_Is)                                                                 \
  __CUKILN_TRAITN(_Is##constructible, __##_Is##constructible(_Tp, _Args...))                     \
  __CUKILN_TRAIT(_Is##default_constructible, __##_Is##constructible(_Tp))                        \
  __CUKILN_TRAIT(_Is##copy_constructible, __##_Is##constructible(_Tp, __lvalue<const _Tp>))      \
  __CUKILN_TRAIT(_Is##move_constructible, __##_Is##constructible(_Tp, __rvalue<_Tp>))            \
  __CUKILN_TRAIT2(_Is##assignable, __##_Is##assignable(_Tp, _Up))                                \
  __CUKILN_TRAIT(_Is##copy_assignable, __##_Is##assignable(__lvalue<_Tp>, __lvalue<const _Tp>))  \
  __CUKILN_TRAIT(_Is##move_assignable, __##_Is##assignable(__lvalue<_Tp>, __rvalue<_Tp>))
__CUKILN_OPERATIONS(is_)
__CUKILN_OPERATIONS(is_trivially_)
__CUKILN_OPERATIONS(is_nothrow_)

template <class _Tp> __device__ void __accept(_Tp) noexcept;
template <class _From, class _To, class = void>
struct __conversion : __bool_constant<is_void<_From>::value && is_void<_To>::value> {};
template <class _From, class _To>
struct __conversion<_From, _To, __void<_To (*)(), decltype(std::__accept<_To>(std::declval<_From>()))>> : true_type {};
template <class _From, class _To, bool = __conversion<_From, _To>::value && !is_void<_To>::value>
struct __nothrow_conversion : __conversion<_From, _To>::type {};
template <class _From, class _To>
struct __nothrow_conversion<_From, _To, true> : __bool_constant<noexcept(std::__accept<_To>(std::declval<_From>()))> {};
__CUKILN_TRAIT2(is_convertible, __conversion<_Tp, _Up>::value)

// Other transformations.

template <class _Tp, bool = __is_function(_Tp)> struct __decayed : remove_cv<_Tp> {};
template <class _Tp> struct __decayed<_Tp, true> : __pointing<_Tp> {};
template <class _Tp> struct __decayed<_Tp[], false> : __same<_Tp*> {};
template <class _Tp, size_t _Size> struct __decayed<_Tp[_Size], false> : __same<_Tp*> {};
__CUKILN_TRANSFORM(decay, typename __decayed<__referent<_Tp>>::type)
template <class _Tp> using __as_value = typename decay<_Tp>::type;

template <class _From, class _To>
using __with_const_of = __choose<is_const<_From>::value, const _To, _To>;
template <class _From, class _To>
using __with_cv_of = __with_const_of<_From, __choose<is_volatile<_From>::value, volatile _To, _To>>;
// An enumeration counts as the first integer of its size.
template <class _Tp>
using __integer_of = __integer<__choose<!__is_enum(_Tp), __unqualified<_Tp>,
    __choose<sizeof(_Tp) == 1, char, __choose<sizeof(_Tp) == 2, short, __choose<sizeof(_Tp) == 4, int, long>>>>>;
__CUKILN_TRANSFORM(make_signed, __with_cv_of<_Tp, typename __integer_of<_Tp>::__as_signed>)
__CUKILN_TRANSFORM(make_unsigned, __with_cv_of<_Tp, typename __integer_of<_Tp>::__as_unsigned>)
// clang-format on

template <class _Enum>
struct __gnu_underlying : __same<::__cukiln::_Underlying<_Enum>> {};
template <class _Tp>
struct underlying_type : __choose<__is_enum(_Tp), __gnu_underlying<_Tp>, enable_if<false>> {};
__CUKILN_T(underlying_type)

template <size_t _Size, size_t _Alignment = 16>
struct aligned_storage {
  union type {
    alignas(_Alignment) unsigned char __bytes[_Size];
  };
};
template <size_t _First, size_t... _Rest>
struct __greatest : integral_constant<size_t, _First> {};
template <size_t _First, size_t _Second, size_t... _Rest>
struct __greatest<_First, _Second, _Rest...> : __greatest<(_First > _Second ? _First : _Second), _Rest...> {};
template <size_t _Size, class... _Types>
struct aligned_union {
  static constexpr size_t alignment_value = __greatest<alignof(_Types)...>::value;
  using type = typename aligned_storage<__greatest<_Size, sizeof(_Types)...>::value, alignment_value>::type;
};

template <class...>
struct common_type {};
template <class _Tp, class _Up>
using __either = decltype(false ? std::declval<_Tp>() : std::declval<_Up>());
template <class _Tp, class _Up, class = void>
struct __common_of_lvalues {};
template <class _Tp, class _Up>
struct __common_of_lvalues<_Tp, _Up, __void<__either<const _Tp&, const _Up&>>>
    : __same<__bare<__either<const _Tp&, const _Up&>>> {};
template <class _Tp, class _Up, class = void>
struct __common_of_decayed
#if __cplusplus >= 202002L
    : __common_of_lvalues<_Tp, _Up>
#endif
{
};
template <class _Tp, class _Up>
struct __common_of_decayed<_Tp, _Up, __void<__either<_Tp, _Up>>> : decay<__either<_Tp, _Up>> {};
template <class _Tp, class _Up>
struct common_type<_Tp, _Up> : __choose<is_same<_Tp, __as_value<_Tp>>::value && is_same<_Up, __as_value<_Up>>::value,
                                        __common_of_decayed<_Tp, _Up>, common_type<__as_value<_Tp>, __as_value<_Up>>> {
};
template <class _Tp>
struct common_type<_Tp> : common_type<_Tp, _Tp> {};
// Applies a trait of two types to many, from the left.
template <template <class...> class _Trait, class _Result, class _Void, class... _Rest>
struct __fold {};
template <template <class...> class _Trait, class _Result, class... _Rest>
struct __fold<_Trait, _Result, __void<typename _Result::type>, _Rest...> : _Trait<typename _Result::type, _Rest...> {};
template <class _Tp, class _Up, class _Vp, class... _Rest>
struct common_type<_Tp, _Up, _Vp, _Rest...> : __fold<common_type, common_type<_Tp, _Up>, void, _Vp, _Rest...> {};

// Calls. `__caller<F>::__call` is the standard's INVOKE.

template <class>
class reference_wrapper;
template <class _Tp>
struct __unwrapped : __same<_Tp> {};
template <class _Tp>
struct __unwrapped<reference_wrapper<_Tp>> : __same<_Tp&> {};

// Ends a function that only returns an expression, and takes a semicolon.
#define __CUKILN_RETURNS(...)                                                    \
  noexcept(noexcept(__VA_ARGS__))->decltype(__VA_ARGS__) { return __VA_ARGS__; } \
  static_assert(true, "")

// The object to which a pointer to a member of `_Class` applies.
template <class _Class, class _Tp, __when<is_same<_Class, __bare<_Tp>>::value || __is_base_of(_Class, __bare<_Tp>)> = 0>
__CUKILN_CONSTEXPR _Tp&& __object(_Tp&& __x, int) noexcept {
  return static_cast<_Tp&&>(__x);
}
template <class _Class, class _Tp>
__CUKILN_CONSTEXPR _Tp& __object(reference_wrapper<_Tp> __x, long) noexcept {
  return __x.get();
}
template <class _Class, class _Tp>
__CUKILN_CONSTEXPR auto __object(_Tp&& __x, long) __CUKILN_RETURNS(*static_cast<_Tp&&>(__x));

template <class _Callable, bool = is_member_function_pointer<_Callable>::value>
struct __caller {
  template <class _Fn, class... _Args>
  static __CUKILN_CONSTEXPR auto __call(_Fn&& __f, _Args&&... __args)
      __CUKILN_RETURNS(static_cast<_Fn&&>(__f)(static_cast<_Args&&>(__args)...));
};
template <class _Member, class _Class>
struct __caller<_Member _Class::*, true> {
  template <class _Tp, class... _Args>
  static __CUKILN_CONSTEXPR auto __call(_Member _Class::* __f, _Tp&& __x, _Args&&... __args)
      __CUKILN_RETURNS((std::__object<_Class>(static_cast<_Tp&&>(__x), 0).*__f)(static_cast<_Args&&>(__args)...));
};
template <class _Member, class _Class>
struct __caller<_Member _Class::*, false> {
  template <class _Tp>
  static __CUKILN_CONSTEXPR auto __call(_Member _Class::* __f, _Tp&& __x)
      __CUKILN_RETURNS(std::__object<_Class>(static_cast<_Tp&&>(__x), 0).*__f);
};
template <class _Fn, class... _Args>
__CUKILN_CONSTEXPR auto __call(_Fn&& __f, _Args&&... __args)
    __CUKILN_RETURNS(__caller<__bare<_Fn>>::__call(static_cast<_Fn&&>(__f), static_cast<_Args&&>(__args)...));
template <class _Fn, class... _Args>
using __result = decltype(__caller<__bare<_Fn>>::__call(std::declval<_Fn>(), std::declval<_Args>()...));

template <class _Void, class _Fn, class... _Args>
struct __invocation {
  template <class>
  using __gives = false_type;
  template <class>
  using __gives_nothrow = false_type;
};
template <class _Fn, class... _Args>
struct __invocation<__void<__result<_Fn, _Args...>>, _Fn, _Args...> {
  using type = __result<_Fn, _Args...>;
  template <class _To>
  using __gives = __bool_constant<is_void<_To>::value || is_same<type, _To>::value || __conversion<type, _To>::value>;
  template <class _To>
  using __gives_nothrow = __bool_constant<noexcept(std::__call(std::declval<_Fn>(), std::declval<_Args>()...)) &&
                                          (is_void<_To>::value || __nothrow_conversion<type, _To>::value)>;
};
template <class>
struct result_of;
template <class _Fn, class... _Args>
struct result_of<_Fn(_Args...)> : __invocation<void, _Fn, _Args...> {};
__CUKILN_T(result_of)

// Swapping.

template <class _Tp>
__CUKILN_CONSTEXPR17 _Tp* addressof(_Tp& __x) noexcept {
  return __builtin_addressof(__x);
}
template <class _Tp>
__device__ const _Tp* addressof(const _Tp&&) = delete;

template <class _Tp>
__CUKILN_CONSTEXPR20 __when<is_move_constructible<_Tp>::value && is_move_assignable<_Tp>::value, void> swap(
    _Tp& __a, _Tp& __b) noexcept(is_nothrow_move_constructible<_Tp>::value && is_nothrow_move_assignable<_Tp>::value) {
  __CUKILN_NEEDS_CXX20(swap);
  _Tp __old = static_cast<_Tp&&>(__a);
  __a = static_cast<_Tp&&>(__b);
  __b = static_cast<_Tp&&>(__old);
}
template <class _Tp, class _Up = _Tp, class = void>
struct __swapping;
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR20 __when<__swapping<_Tp&>::value, void> swap(_Tp (&__a)[_Size], _Tp (&__b)[_Size]) noexcept(
    __swapping<_Tp&>::__nothrow::value) {
  for (size_t __i = 0; __i < _Size; ++__i) swap(__a[__i], __b[__i]);
}
template <class _Tp, class _Up, class>
struct __swapping : false_type {
  using __nothrow = false_type;
};
template <class _Tp, class _Up>
struct __swapping<_Tp, _Up,
                  __void<decltype(swap(std::declval<_Tp>(), std::declval<_Up>())),
                         decltype(swap(std::declval<_Up>(), std::declval<_Tp>()))>> : true_type {
  using __nothrow = __bool_constant<noexcept(swap(std::declval<_Tp>(), std::declval<_Up>())) &&
                                    noexcept(swap(std::declval<_Up>(), std::declval<_Tp>()))>;
};

// clang-format off
#if __cplusplus >= 201402L
__CUKILN_TRAIT(is_final, __is_final(_Tp))
template <bool _Condition, class _Tp = void> using enable_if_t = typename enable_if<_Condition, _Tp>::type;
template <bool _Condition, class _Then, class _Else>
using conditional_t = typename conditional<_Condition, _Then, _Else>::type;
template <class... _Types> using common_type_t = typename common_type<_Types...>::type;
template <size_t _Size, size_t _Alignment = 16>
using aligned_storage_t = typename aligned_storage<_Size, _Alignment>::type;
template <size_t _Size, class... _Types> using aligned_union_t = typename aligned_union<_Size, _Types...>::type;
#endif

#if __cplusplus >= 201703L
template <bool _Value> using bool_constant = integral_constant<bool, _Value>;
template <class...> using void_t = void;
template <class... _Traits> struct conjunction : __every<_Traits...> {};
template <class... _Traits> struct disjunction : __some<_Traits...> {};
template <class... _Traits> inline constexpr bool conjunction_v = conjunction<_Traits...>::value;
template <class... _Traits> inline constexpr bool disjunction_v = disjunction<_Traits...>::value;
__CUKILN_TRAIT(negation, !bool(_Tp::value))

template <class _Tp, class _Up> inline constexpr bool is_same_v = false;
template <class _Tp> inline constexpr bool is_same_v<_Tp, _Tp> = true;
template <class _Tp> inline constexpr size_t alignment_of_v = alignment_of<_Tp>::value;
template <class _Tp> inline constexpr size_t rank_v = rank<_Tp>::value;
template <class _Tp, unsigned _Axis = 0> inline constexpr size_t extent_v = extent<_Tp, _Axis>::value;
__CUKILN_TRAIT(is_aggregate, __is_aggregate(__unqualified<_Tp>))
__CUKILN_TRAIT(has_unique_object_representations,
               __has_unique_object_representations(__unqualified<remove_all_extents_t<_Tp>>))
__CUKILN_TRAIT(is_swappable, __swapping<__lvalue<_Tp>>::value)
__CUKILN_TRAIT(is_nothrow_swappable, __swapping<__lvalue<_Tp>>::__nothrow::value)
__CUKILN_TRAIT2(is_swappable_with, __swapping<_Tp, _Up>::value)
__CUKILN_TRAIT2(is_nothrow_swappable_with, __swapping<_Tp, _Up>::__nothrow::value)

template <class _Fn, class... _Args> struct invoke_result : __invocation<void, _Fn, _Args...> {};
template <class _Fn, class... _Args> using invoke_result_t = typename invoke_result<_Fn, _Args...>::type;
template <class _To, class _Fn, class... _Args>
struct is_invocable_r : __invocation<void, _Fn, _Args...>::template __gives<_To> {};
template <class _To, class _Fn, class... _Args>
struct is_nothrow_invocable_r : __invocation<void, _Fn, _Args...>::template __gives_nothrow<_To> {};
template <class _To, class _Fn, class... _Args>
inline constexpr bool is_invocable_r_v = is_invocable_r<_To, _Fn, _Args...>::value;
template <class _To, class _Fn, class... _Args>
inline constexpr bool is_nothrow_invocable_r_v = is_nothrow_invocable_r<_To, _Fn, _Args...>::value;
__CUKILN_TRAITN(is_invocable, is_invocable_r<void, _Tp, _Args...>::value)
__CUKILN_TRAITN(is_nothrow_invocable, is_nothrow_invocable_r<void, _Tp, _Args...>::value)
#endif

#if __cplusplus >= 202002L
__CUKILN_TRANSFORM(remove_cvref, __bare<_Tp>)
__CUKILN_TRANSFORM(type_identity, _Tp)
__CUKILN_TRANSFORM(unwrap_reference, typename __unwrapped<_Tp>::type)
__CUKILN_TRANSFORM(unwrap_ref_decay, typename __unwrapped<__as_value<_Tp>>::type)
__CUKILN_MATCH(is_unbounded_array, _Tp[])
__CUKILN_TRAIT(is_bounded_array, is_array_v<_Tp> && !is_unbounded_array_v<_Tp>)
__CUKILN_TRAIT2(is_nothrow_convertible, __nothrow_conversion<_Tp, _Up>::value)
// clang-format on

__CUKILN_CONSTEXPR bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }

// NVRTC has no intrinsics for these.
template <class _Class, class _Member>
__device__ bool is_pointer_interconvertible_with_class(_Member _Class::*) = delete;
template <class _Class1, class _Class2, class _Member1, class _Member2>
__device__ bool is_corresponding_member(_Member1 _Class1::*, _Member2 _Class2::*) = delete;

template <class, class, template <class> class, template <class> class>
struct basic_common_reference {};
template <class...>
struct common_reference {};
template <class... _Types>
using common_reference_t = typename common_reference<_Types...>::type;

template <class _Tp, class _Up>
using __either_result = decltype(false ? std::declval<_Tp (&)()>()() : std::declval<_Up (&)()>()());
template <class _Tp, class _Up>
struct __common_of_references {};
template <class _Tp, class _Up>
using __common_lvalue = __either_result<__with_cv_of<_Up, _Tp>&, __with_cv_of<_Tp, _Up>&>;
template <class _Tp, class _Up>
  requires is_reference_v<__common_lvalue<_Tp, _Up>>
struct __common_of_references<_Tp&, _Up&> : __same<__common_lvalue<_Tp, _Up>> {};
template <class _Tp, class _Up>
using __common_rvalue = __referent<typename __common_of_references<_Tp&, _Up&>::type>&&;
template <class _Tp, class _Up>
  requires is_convertible_v<_Tp&&, __common_rvalue<_Tp, _Up>> && is_convertible_v<_Up&&, __common_rvalue<_Tp, _Up>>
struct __common_of_references<_Tp&&, _Up&&> : __same<__common_rvalue<_Tp, _Up>> {};
template <class _Tp, class _Up>
  requires is_convertible_v<_Tp&&, typename __common_of_references<const _Tp&, _Up&>::type>
struct __common_of_references<_Tp&&, _Up&> : __common_of_references<const _Tp&, _Up&> {};
template <class _Tp, class _Up>
struct __common_of_references<_Tp&, _Up&&> : __common_of_references<_Up&&, _Tp&> {};

template <class _From>
struct __qualified_as {
  template <class _Tp>
  using __cv = __with_cv_of<__referent<_From>, _Tp>;
  template <class _Tp>
  using __apply = __choose<is_lvalue_reference_v<_From>, __lvalue<__cv<_Tp>>,
                           __choose<is_rvalue_reference_v<_From>, __rvalue<__cv<_Tp>>, __cv<_Tp>>>;
};
template <class _Tp, class _Up>
using __customised_reference = basic_common_reference<__bare<_Tp>, __bare<_Up>, __qualified_as<_Tp>::template __apply,
                                                      __qualified_as<_Up>::template __apply>;
template <class _Tp, class _Up>
__device__ auto __first_common_reference() {
  if constexpr (requires { typename __common_of_references<_Tp, _Up>::type; })
    return __common_of_references<_Tp, _Up>();
  else if constexpr (requires { typename __customised_reference<_Tp, _Up>::type; })
    return __same<typename __customised_reference<_Tp, _Up>::type>();
  else if constexpr (requires { typename __either_result<_Tp, _Up>; })
    return __same<__either_result<_Tp, _Up>>();
  else
    return common_type<_Tp, _Up>();
}
template <class _Tp>
struct common_reference<_Tp> : __same<_Tp> {};
template <class _Tp, class _Up>
struct common_reference<_Tp, _Up> : decltype(std::__first_common_reference<_Tp, _Up>()) {};
template <class _Tp, class _Up, class _Vp, class... _Rest>
struct common_reference<_Tp, _Up, _Vp, _Rest...>
    : __fold<common_reference, common_reference<_Tp, _Up>, void, _Vp, _Rest...> {};
#endif

__CUKILN_END_STD
