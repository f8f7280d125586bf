// `__is_base_of`, as it would be if no tuple derived from its elements. Before C++20, an empty element of our tuple can
// take no room only as a private base. In libstdc++ it is a member.
#pragma once

namespace __cukiln {

// NVRTC's own answer.
template <class _Base, class _Derived>
struct _Derives {
  static constexpr bool __value = __is_base_of(_Base, _Derived);
};

template <class _Tp>
struct _Unqualified {
  typedef _Tp __type;
};
template <class _Tp>
struct _Unqualified<const _Tp> : _Unqualified<_Tp> {};
template <class _Tp>
struct _Unqualified<volatile _Tp> : _Unqualified<_Tp> {};
template <class _Tp>
struct _Unqualified<const volatile _Tp> : _Unqualified<_Tp> {};

// std/tuple.h specialises this.
template <class>
struct _IsTuple {
  static constexpr bool __value = false;
};

// The holder of each empty element has an overload of this as a friend, which takes the bases that it brings.
__device__ void __brings_as_element(...);
template <class _Base, class _Derived>
__device__ auto __find_element(_Base* __base, _Derived* __derived) -> decltype(__brings_as_element(__base, __derived));
template <class _Base, class _Derived, class = void>
struct _ComesWithElement {
  static constexpr bool __value = true;
};
template <class _Base, class _Derived>
struct _ComesWithElement<_Base, _Derived, decltype(__cukiln::__find_element<_Base, _Derived>(nullptr, nullptr))> {
  static constexpr bool __value = false;
};

// A cast reaches a private base too, unless the class has two of that type.
template <class _Base, class _Derived, class = void>
struct _OccursOnce {
  static constexpr bool __value = false;
};
template <class _Base, class _Derived>
struct _OccursOnce<_Base, _Derived, decltype(void((_Base*)static_cast<_Derived*>(nullptr)))> {
  static constexpr bool __value = true;
};

template <class _Base, class _Derived>
struct _IsPrivateBaseOf {
  static constexpr bool __value = !_ComesWithElement<_Base, _Derived>::__value;
  static_assert(__value || _IsTuple<_Derived>::__value || _OccursOnce<_Base, _Derived>::__value,
                "a base of this class cannot be told from an element of its std::tuple before C++20; pass -std=c++20, "
                "or use compiler=\"nvcc\"");
};

template <class _Base, class _Derived, bool _IsPublic = __is_convertible_to(_Derived*, _Base*)>
struct _IsRealBaseOf : _Derives<_Base, _Derived> {};
template <class _Base, class _Derived>
struct _IsRealBaseOf<_Base, _Derived, false> : _IsPrivateBaseOf<_Base, _Derived> {};

template <class _Base, class _Derived, bool = __is_base_of(_Base, _Derived)>
struct _IsBaseOf : _Derives<_Base, _Derived> {};
template <class _Base, class _Derived>
struct _IsBaseOf<_Base, _Derived, true>
    : _IsRealBaseOf<typename _Unqualified<_Base>::__type, typename _Unqualified<_Derived>::__type> {};

}  // namespace __cukiln
