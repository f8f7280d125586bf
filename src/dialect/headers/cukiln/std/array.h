// <array>.
#pragma once

#include <cukiln/std/algorithm_base.h>
#include <cukiln/std/iterator.h>

__CUKILN_BEGIN_STD

template <class _Tp, size_t _Size>
struct __array_storage {
  using type = _Tp[_Size];
  static __CUKILN_CONSTEXPR _Tp* __data(const type& __elements) noexcept { return const_cast<_Tp*>(__elements); }
  static __CUKILN_CONSTEXPR _Tp& __at(const type& __elements, size_t __i) noexcept {
    return const_cast<_Tp&>(__elements[__i]);
  }
};
// An array with no elements takes one byte, whatever their type.
template <class _Tp>
struct __array_storage<_Tp, 0> {
  struct type {};
  static __CUKILN_CONSTEXPR _Tp* __data(const type&) noexcept { return nullptr; }
  static __CUKILN_CONSTEXPR _Tp& __at(const type& __elements, size_t) noexcept { return *__data(__elements); }
};

template <class _Tp, size_t _Size>
struct array {
  using value_type = _Tp;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using __storage = __array_storage<_Tp, _Size>;
  using reference = _Tp&;
  using const_reference = const _Tp&;
  using pointer = _Tp*;
  using const_pointer = const _Tp*;
  using iterator = _Tp*;
  using const_iterator = const _Tp*;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  typename __storage::type __elements;

  __CUKILN_CONSTEXPR size_t size() const noexcept { return _Size; }
  __CUKILN_CONSTEXPR size_t max_size() const noexcept { return _Size; }
  __CUKILN_CONSTEXPR bool empty() const noexcept { return _Size == 0; }

#define __CUKILN_ARRAY_ACCESS(_Specifiers, _Const)                                                            \
  _Specifiers _Const _Tp* data() _Const noexcept { return __storage::__data(__elements); }                    \
  _Specifiers _Const _Tp* begin() _Const noexcept { return data(); }                                          \
  _Specifiers _Const _Tp* end() _Const noexcept { return data() + _Size; }                                    \
  _Specifiers std::reverse_iterator<_Const _Tp*> rbegin() _Const noexcept {                                   \
    return std::reverse_iterator<_Const _Tp*>(end());                                                         \
  }                                                                                                           \
  _Specifiers std::reverse_iterator<_Const _Tp*> rend() _Const noexcept {                                     \
    return std::reverse_iterator<_Const _Tp*>(begin());                                                       \
  }                                                                                                           \
  _Specifiers _Const _Tp& operator[](size_t __i) _Const noexcept { return __storage::__at(__elements, __i); } \
  _Specifiers _Const _Tp& at(size_t __i) _Const { return (*this)[__i < _Size ? __i : (__trap(), __i)]; }      \
  _Specifiers _Const _Tp& front() _Const noexcept { return (*this)[0]; }                                      \
  _Specifiers _Const _Tp& back() _Const noexcept { return (*this)[_Size - 1]; }
  __CUKILN_ARRAY_ACCESS(__CUKILN_CONSTEXPR17, )
  __CUKILN_ARRAY_ACCESS(__CUKILN_CONSTEXPR, const)

  __CUKILN_CONSTEXPR const_iterator cbegin() const noexcept { return begin(); }
  __CUKILN_CONSTEXPR const_iterator cend() const noexcept { return end(); }
  __CUKILN_CONSTEXPR const_reverse_iterator crbegin() const noexcept { return rbegin(); }
  __CUKILN_CONSTEXPR const_reverse_iterator crend() const noexcept { return rend(); }

  __CUKILN_CONSTEXPR20 void fill(const _Tp& __value) { std::fill(begin(), end(), __value); }
  __CUKILN_CONSTEXPR20 void swap(array& __other) noexcept(_Size == 0 || __swapping<_Tp&>::__nothrow::value) {
    std::swap_ranges(begin(), end(), __other.begin());
  }
};
#if __cplusplus >= 201703L
template <class _Tp, class... _Rest>
array(_Tp, _Rest...) -> array<enable_if_t<(is_same_v<_Tp, _Rest> && ...), _Tp>, 1 + sizeof...(_Rest)>;
#endif

template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR20 __when<_Size == 0 || __swapping<_Tp&>::value, void> swap(
    array<_Tp, _Size>& __a, array<_Tp, _Size>& __b) noexcept(noexcept(__a.swap(__b))) {
  __a.swap(__b);
}

template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR20 bool operator==(const array<_Tp, _Size>& __a, const array<_Tp, _Size>& __b) {
  return std::equal(__a.begin(), __a.end(), __b.begin());
}
#if __cplusplus >= 202002L
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR __order_of<_Tp> operator<=>(const array<_Tp, _Size>& __a, const array<_Tp, _Size>& __b) {
  for (size_t __i = 0; __i != _Size; ++__i) {
    if (const auto __here = std::__order(__a[__i], __b[__i]); __here != 0) return __here;
  }
  return strong_ordering::equal;
}

template <class _Tp, class _Array, size_t... _Is>
__CUKILN_CONSTEXPR array<remove_cv_t<_Tp>, sizeof...(_Is)> __to_array(_Array& __elements, __indices<_Is...>) {
  return {{static_cast<_Tp&&>(__elements[_Is])...}};
}
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR array<remove_cv_t<_Tp>, _Size> to_array(_Tp (&__elements)[_Size]) {
  return std::__to_array<const _Tp>(__elements, __indices_below<_Size>());
}
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR array<remove_cv_t<_Tp>, _Size> to_array(_Tp (&&__elements)[_Size]) {
  return std::__to_array<_Tp>(__elements, __indices_below<_Size>());
}
#else
template <class _Tp, size_t _Size>
__CUKILN_CONSTEXPR20 bool operator<(const array<_Tp, _Size>& __a, const array<_Tp, _Size>& __b) {
  return std::lexicographical_compare(__a.begin(), __a.end(), __b.begin(), __b.end());
}
__CUKILN_DERIVED_COMPARISONS(__CUKILN_TYPE(array<_Tp, _Size>), __CUKILN_TYPE(array<_Tp, _Size>),
                             template <class _Tp, size_t _Size>)
#endif

template <class _Tp, size_t _Size>
struct tuple_size<array<_Tp, _Size>> : integral_constant<size_t, _Size> {};
template <size_t _Index, class _Tp, size_t _Size>
struct tuple_element<_Index, array<_Tp, _Size>> : __same<_Tp> {
  static_assert(_Index < _Size, "the array has no element with this index");
};

#define __CUKILN_ARRAY_GET(_Const, _Reference)                                                     \
  template <size_t _Index, class _Tp, size_t _Size>                                                \
  __CUKILN_CONSTEXPR _Const _Tp _Reference get(_Const array<_Tp, _Size> _Reference __a) noexcept { \
    static_assert(_Index < _Size, "the array has no element with this index");                     \
    return static_cast<_Const _Tp _Reference>(__a.__elements[_Index]);                             \
  }
__CUKILN_FOR_EACH_REFERENCE(__CUKILN_ARRAY_GET)

__CUKILN_END_STD
