// The underlying type that g++ gives an enumeration. It is unsigned if there is no stated type and no negative value,
// where NVRTC's is signed.
#pragma once

namespace __cukiln {

// Only an enumeration with a stated type can be made from a number in braces. That needs C++17, before which only a
// scoped one is known to have such a type.
#if __cplusplus >= 201703L
template <class _Enum, class = void>
struct _HasStatedType {
  static constexpr bool __value = false;
};
template <class _Enum>
struct _HasStatedType<_Enum, decltype(void(_Enum{false}))> {
  static constexpr bool __value = true;
};
#else
template <class _Enum>
struct _HasStatedType {
  static constexpr bool __value = !__is_convertible_to(_Enum, long);
};
#endif

// A bit-field of an enumeration can be negative only if one of its values is.
#pragma nv_diag_suppress 229
template <class _Enum>
struct _EnumField {
  _Enum __value : 8 * sizeof(_Enum) - 1;
};
template <class _Enum, bool = _HasStatedType<_Enum>::__value>
struct _IsMadeUnsigned {
  static constexpr bool __value = long(_EnumField<_Enum>{_Enum(-1)}.__value) >= 0;
};
template <class _Enum>
struct _IsMadeUnsigned<_Enum, true> {
  static constexpr bool __value = false;
};

template <class _Enum, class _Unsigned>
struct _MadeUnsigned {
  static_assert(__cplusplus >= 201703L || sizeof(_Enum) == 0,
                "the underlying type of this enumeration cannot be known before C++17; pass -std=c++17, or use "
                "compiler=\"nvcc\"");
  typedef _Unsigned __type;
};

template <class _Enum, class _Nvrtcs = __underlying_type(_Enum), bool = _IsMadeUnsigned<_Enum>::__value>
struct _GnuUnderlying {
  typedef _Nvrtcs __type;
};
template <class _Enum>
struct _GnuUnderlying<_Enum, char, true> : _MadeUnsigned<_Enum, unsigned char> {};
template <class _Enum>
struct _GnuUnderlying<_Enum, signed char, true> : _MadeUnsigned<_Enum, unsigned char> {};
template <class _Enum>
struct _GnuUnderlying<_Enum, short, true> : _MadeUnsigned<_Enum, unsigned short> {};
template <class _Enum>
struct _GnuUnderlying<_Enum, int, true> : _MadeUnsigned<_Enum, unsigned> {};
template <class _Enum>
struct _GnuUnderlying<_Enum, long, true> : _MadeUnsigned<_Enum, unsigned long> {};

template <class _Enum>
using _Underlying = typename _GnuUnderlying<_Enum>::__type;

}  // namespace __cukiln
