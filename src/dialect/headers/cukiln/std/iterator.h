// The operations and adaptors of iterators.
#pragma once

#include <cukiln/std/iterator_traits.h>

__CUKILN_BEGIN_STD

template <class _It>
using __value_of = typename iterator_traits<_It>::value_type;
template <class _It>
using __difference_of = typename iterator_traits<_It>::difference_type;
template <class _It>
using __category_of = typename iterator_traits<_It>::iterator_category;

template <class _It>
__CUKILN_CONSTEXPR14 __difference_of<_It> __distance(_It __first, _It __last, input_iterator_tag) {
  __difference_of<_It> __count = 0;
  for (; __first != __last; ++__first) ++__count;
  return __count;
}
template <class _It>
__CUKILN_CONSTEXPR14 __difference_of<_It> __distance(_It __first, _It __last, random_access_iterator_tag) {
  return __last - __first;
}
template <class _It>
__CUKILN_CONSTEXPR17 __difference_of<_It> distance(_It __first, _It __last) {
  return std::__distance(__first, __last, __category_of<_It>());
}

template <class _It>
__CUKILN_CONSTEXPR14 void __advance(_It& __i, __difference_of<_It> __count, input_iterator_tag) {
  for (; __count > 0; --__count) ++__i;
}
template <class _It>
__CUKILN_CONSTEXPR14 void __advance(_It& __i, __difference_of<_It> __count, bidirectional_iterator_tag) {
  for (; __count > 0; --__count) ++__i;
  for (; __count < 0; ++__count) --__i;
}
template <class _It>
__CUKILN_CONSTEXPR14 void __advance(_It& __i, __difference_of<_It> __count, random_access_iterator_tag) {
  __i += __count;
}
template <class _It, class _Distance>
__CUKILN_CONSTEXPR17 void advance(_It& __i, _Distance __count) {
  std::__advance(__i, __count, __category_of<_It>());
}
template <class _It>
__CUKILN_CONSTEXPR17 _It next(_It __i, __difference_of<_It> __count = 1) {
  std::advance(__i, __count);
  return __i;
}
template <class _It>
__CUKILN_CONSTEXPR17 _It prev(_It __i, __difference_of<_It> __count = 1) {
  std::advance(__i, -__count);
  return __i;
}

// What an adaptor of the iterator `__current` has besides `*` and `->`. It steps by `_Forward`, and back by `_Back`.
#define __CUKILN_ITERATOR_MEMBERS(_Adaptor, _Forward, _Back)                                                      \
  using iterator_type = _It;                                                                                      \
  using value_type = __value_of<_It>;                                                                             \
  using difference_type = __difference_of<_It>;                                                                   \
  __CUKILN_CONSTEXPR17 _Adaptor() : __current() {}                                                                \
  __CUKILN_CONSTEXPR17 explicit _Adaptor(_It __i) : __current(__i) {}                                             \
  template <class _Other, __when<is_convertible<const _Other&, _It>::value> = 0>                                  \
  __CUKILN_CONSTEXPR17 _Adaptor(const _Adaptor<_Other>& __other) : __current(__other.base()) {}                   \
  __CUKILN_CONSTEXPR17 _It base() const { return __current; }                                                     \
  __CUKILN_CONSTEXPR17 _Adaptor& operator++() { return _Forward##_Forward __current, *this; }                     \
  __CUKILN_CONSTEXPR17 _Adaptor& operator--() { return _Back##_Back __current, *this; }                           \
  __CUKILN_CONSTEXPR17 _Adaptor operator++(int) { return _Adaptor(__current _Forward##_Forward); }                \
  __CUKILN_CONSTEXPR17 _Adaptor operator--(int) { return _Adaptor(__current _Back##_Back); }                      \
  __CUKILN_CONSTEXPR17 _Adaptor& operator+=(difference_type __n) { return __current _Forward## = __n, *this; }    \
  __CUKILN_CONSTEXPR17 _Adaptor& operator-=(difference_type __n) { return __current _Back## = __n, *this; }       \
  __CUKILN_CONSTEXPR17 _Adaptor operator+(difference_type __n) const { return _Adaptor(__current _Forward __n); } \
  __CUKILN_CONSTEXPR17 _Adaptor operator-(difference_type __n) const { return _Adaptor(__current _Back __n); }    \
  __CUKILN_CONSTEXPR17 reference operator[](difference_type __n) const { return *(*this + __n); }
// `_Left` and `_Right` are `__a` and `__b`, in the order in which their bases are compared.
#define __CUKILN_ITERATOR_OPERATOR(_Adaptor, _Operator, _Left, _Right)                               \
  template <class _It1, class _It2>                                                                  \
  __CUKILN_CONSTEXPR17 auto operator _Operator(const _Adaptor<_It1>& __a, const _Adaptor<_It2>& __b) \
      ->decltype(_Left.base() _Operator _Right.base()) {                                             \
    return _Left.base() _Operator _Right.base();                                                     \
  }
#if __cplusplus >= 202002L
#define __CUKILN_ITERATOR_ORDER(_Adaptor, _Left, _Right) __CUKILN_ITERATOR_OPERATOR(_Adaptor, <=>, _Left, _Right)
#else
#define __CUKILN_ITERATOR_ORDER(_Adaptor, _Left, _Right)
#endif
#define __CUKILN_ITERATOR_OPERATORS(_Adaptor, _Left, _Right)                                         \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, ==, _Left, _Right)                                            \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, !=, _Left, _Right)                                            \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, <, _Left, _Right)                                             \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, >, _Left, _Right)                                             \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, <=, _Left, _Right)                                            \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, >=, _Left, _Right)                                            \
  __CUKILN_ITERATOR_ORDER(_Adaptor, _Left, _Right)                                                   \
  __CUKILN_ITERATOR_OPERATOR(_Adaptor, -, _Left, _Right)                                             \
  template <class _It>                                                                               \
  __CUKILN_CONSTEXPR17 _Adaptor<_It> operator+(__difference_of<_It> __n, const _Adaptor<_It>& __i) { \
    return __i + __n;                                                                                \
  }

template <class _It>
class reverse_iterator {
  _It __current;

 public:
  using iterator_category = __category_of<_It>;
  using pointer = typename iterator_traits<_It>::pointer;
  using reference = typename iterator_traits<_It>::reference;
  __CUKILN_ITERATOR_MEMBERS(reverse_iterator, -, +)
  // libstdc++ writes this out, so that the iterator is not trivially copyable.
  __CUKILN_CONSTEXPR17 reverse_iterator(const reverse_iterator& __other) noexcept(
      is_nothrow_copy_constructible<_It>::value)
      : __current(__other.__current) {}
  reverse_iterator& operator=(const reverse_iterator&) = default;
  __CUKILN_CONSTEXPR17 reference operator*() const {
    _It __before = __current;
    return *--__before;
  }
  __CUKILN_CONSTEXPR17 pointer operator->() const { return __builtin_addressof(**this); }
};
__CUKILN_ITERATOR_OPERATORS(reverse_iterator, __b, __a)

template <class _It>
class move_iterator {
  using __base_reference = typename iterator_traits<_It>::reference;
  _It __current;

 public:
  using iterator_category = __category_of<_It>;
  using pointer = _It;
  using reference = __choose<is_reference<__base_reference>::value, __referent<__base_reference>&&, __base_reference>;
  __CUKILN_ITERATOR_MEMBERS(move_iterator, +, -)
  __CUKILN_CONSTEXPR17 reference operator*() const { return static_cast<reference>(*__current); }
  __CUKILN_CONSTEXPR17 pointer operator->() const { return __current; }
};
__CUKILN_ITERATOR_OPERATORS(move_iterator, __a, __b)

template <class _It>
__CUKILN_CONSTEXPR17 move_iterator<_It> make_move_iterator(_It __i) {
  return move_iterator<_It>(__i);
}
#if __cplusplus >= 201402L
template <class _It>
__CUKILN_CONSTEXPR17 reverse_iterator<_It> make_reverse_iterator(_It __i) {
  return reverse_iterator<_It>(__i);
}
#endif

#define __CUKILN_INSERTER(_Class, _Function, _Insert)                                                \
  template <class _Container>                                                                        \
  class _Class : public iterator<output_iterator_tag, void, void, void, void> {                      \
    _Container* __container;                                                                         \
                                                                                                     \
   public:                                                                                           \
    using container_type = _Container;                                                               \
    __CUKILN_CONSTEXPR20 explicit _Class(_Container& __c) : __container(__builtin_addressof(__c)) {} \
    __CUKILN_CONSTEXPR20 _Class& operator=(const typename _Container::value_type& __x) {             \
      return __container->_Insert(__x), *this;                                                       \
    }                                                                                                \
    __CUKILN_CONSTEXPR20 _Class& operator=(typename _Container::value_type&& __x) {                  \
      return __container->_Insert(std::move(__x)), *this;                                            \
    }                                                                                                \
    __CUKILN_CONSTEXPR20 _Class& operator*() { return *this; }                                       \
    __CUKILN_CONSTEXPR20 _Class& operator++() { return *this; }                                      \
    __CUKILN_CONSTEXPR20 _Class operator++(int) { return *this; }                                    \
  };                                                                                                 \
  template <class _Container>                                                                        \
  __CUKILN_CONSTEXPR20 _Class<_Container> _Function(_Container& __c) {                               \
    return _Class<_Container>(__c);                                                                  \
  }
__CUKILN_INSERTER(back_insert_iterator, back_inserter, push_back)
__CUKILN_INSERTER(front_insert_iterator, front_inserter, push_front)

template <class _Container>
class insert_iterator;
template <class _Container>
__host__ insert_iterator<_Container> inserter(_Container&, typename _Container::iterator);

__CUKILN_END_STD
