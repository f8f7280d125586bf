// `begin`, `end`, `size` and their like.
#pragma once

#include <cukiln/std/initializer_list.h>
#include <cukiln/std/iterator.h>

__CUKILN_BEGIN_STD

#define __CUKILN_FORWARD_TO_MEMBER(_Name, _Const)                                    \
  template <class _Container>                                                        \
  __CUKILN_CONSTEXPR17 auto _Name(_Const _Container& __c) -> decltype(__c._Name()) { \
    return __c._Name();                                                              \
  }
#define __CUKILN_FORWARD_AS_CONST(_Name, _Target)                                       \
  template <class _Container>                                                           \
  __CUKILN_CONSTEXPR auto _Name(const _Container& __c) -> decltype(std::_Target(__c)) { \
    return std::_Target(__c);                                                           \
  }

__CUKILN_FORWARD_TO_MEMBER(begin, )
__CUKILN_FORWARD_TO_MEMBER(begin, const)
__CUKILN_FORWARD_TO_MEMBER(end, )
__CUKILN_FORWARD_TO_MEMBER(end, const)
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR _Tp* begin(_Tp (&__elements)[_Size]) noexcept {
  return __elements;
}
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR _Tp* end(_Tp (&__elements)[_Size]) noexcept {
  return __elements + _Size;
}

#if __cplusplus >= 201402L
#define __CUKILN_REVERSE_ACCESS(_Name, _Opposite)                                                  \
  __CUKILN_FORWARD_TO_MEMBER(_Name, )                                                              \
  __CUKILN_FORWARD_TO_MEMBER(_Name, const)                                                         \
  template <class _Tp, size_t _Size>                                                               \
  __CUKILN_CONSTEXPR17 reverse_iterator<_Tp*> _Name(_Tp(&__elements)[_Size]) noexcept {            \
    return reverse_iterator<_Tp*>(std::_Opposite(__elements));                                     \
  }                                                                                                \
  template <class _Tp>                                                                             \
  __CUKILN_CONSTEXPR17 reverse_iterator<const _Tp*> _Name(initializer_list<_Tp> __list) noexcept { \
    return reverse_iterator<const _Tp*>(__list._Opposite());                                       \
  }
__CUKILN_REVERSE_ACCESS(rbegin, end)
__CUKILN_REVERSE_ACCESS(rend, begin)
__CUKILN_FORWARD_AS_CONST(cbegin, begin)
__CUKILN_FORWARD_AS_CONST(cend, end)
__CUKILN_FORWARD_AS_CONST(crbegin, rbegin)
__CUKILN_FORWARD_AS_CONST(crend, rend)
#endif

#if __cplusplus >= 201703L
__CUKILN_FORWARD_TO_MEMBER(size, const)
__CUKILN_FORWARD_TO_MEMBER(empty, const)
__CUKILN_FORWARD_TO_MEMBER(data, )
__CUKILN_FORWARD_TO_MEMBER(data, const)
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR size_t size(const _Tp (&)[_Size]) noexcept {
  return _Size;
}
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR bool empty(const _Tp (&)[_Size]) noexcept {
  return false;
}
template <class _Tp>
__CUKILN_CONSTEXPR bool empty(initializer_list<_Tp> __list) noexcept {
  return __list.size() == 0;
}
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR _Tp* data(_Tp (&__elements)[_Size]) noexcept {
  return __elements;
}
template <class _Tp>
__CUKILN_CONSTEXPR const _Tp* data(initializer_list<_Tp> __list) noexcept {
  return __list.begin();
}
#endif

#if __cplusplus >= 202002L
template <class _Container>
__CUKILN_CONSTEXPR auto ssize(const _Container& __c) -> common_type_t<ptrdiff_t, make_signed_t<decltype(__c.size())>> {
  return __c.size();
}
template <class _Tp, ptrdiff_t _Size>
__CUKILN_CONSTEXPR ptrdiff_t ssize(const _Tp (&)[_Size]) noexcept {
  return _Size;
}
#endif

__CUKILN_END_STD
