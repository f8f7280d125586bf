// <span>.
#pragma once

#include <cukiln/std/array.h>
#include <cukiln/std/byte.h>
#include <cukiln/std/pointer_traits.h>

__CUKILN_BEGIN_STD

inline constexpr size_t dynamic_extent = size_t(-1);

// A class and not a pointer, as in libstdc++, since overloads can tell.
template <class _It>
class __span_iterator {
  _It __current;

 public:
  using iterator_category = random_access_iterator_tag;
  using iterator_concept = contiguous_iterator_tag;
  using pointer = _It;
  using reference = decltype(*__current);
  __CUKILN_ITERATOR_MEMBERS(__span_iterator, +, -)
  __CUKILN_CONSTEXPR reference operator*() const noexcept { return *__current; }
  __CUKILN_CONSTEXPR pointer operator->() const noexcept { return __current; }
};
__CUKILN_ITERATOR_OPERATORS(__span_iterator, __a, __b)

template <size_t _Extent>
struct __span_size {
  __CUKILN_CONSTEXPR __span_size(size_t) noexcept {}
  __CUKILN_CONSTEXPR operator size_t() const noexcept { return _Extent; }
};

template <class _Tp, size_t _Extent = dynamic_extent>
class span;

template <class>
inline constexpr bool __has_own_span_constructor = false;
template <class _Tp, size_t _Size>
inline constexpr bool __has_own_span_constructor<array<_Tp, _Size>> = true;
template <class _Tp, size_t _Size>
inline constexpr bool __has_own_span_constructor<span<_Tp, _Size>> = true;

template <class _It>
concept __contiguous = is_pointer_v<_It> || is_same_v<typename _It::iterator_concept, contiguous_iterator_tag>;
template <class _It>
using __element_of = __referent<decltype(*std::declval<_It&>())>;
template <class _Range>
using __iterator_of = decltype(std::declval<_Range&>().begin());

template <class _Tp, size_t _Extent>
class span {
  static constexpr bool __is_fixed = _Extent != dynamic_extent;
  template <class _Up, size_t _Size = _Extent>
  static constexpr bool __can_view = is_convertible_v<_Up (*)[], _Tp (*)[]> && (!__is_fixed || _Size == _Extent);

  _Tp* __data;
  [[no_unique_address]] __choose<__is_fixed, __span_size<_Extent>, size_t> __size;

 public:
  using element_type = _Tp;
  using value_type = remove_cv_t<_Tp>;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = _Tp*;
  using const_pointer = const _Tp*;
  using reference = _Tp&;
  using const_reference = const _Tp&;
  using iterator = __span_iterator<_Tp*>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  static constexpr size_t extent = _Extent;

  __CUKILN_CONSTEXPR span() noexcept
    requires(!__is_fixed || _Extent == 0)
      : __data(nullptr), __size(0) {}
  template <__contiguous _It>
    requires __can_view<__element_of<_It>>
  __CUKILN_CONSTEXPR explicit(__is_fixed) span(_It __first, size_t __count) noexcept
      : __data(std::to_address(__first)), __size(__count) {}
  template <__contiguous _It, class _End>
    requires(__can_view<__element_of<_It>> && !is_convertible_v<_End, size_t>)
  __CUKILN_CONSTEXPR explicit(__is_fixed) span(_It __first, _End __last) : span(__first, size_t(__last - __first)) {}
  template <size_t _Size>
    requires __can_view<_Tp, _Size>
  __CUKILN_CONSTEXPR span(type_identity_t<_Tp> (&__elements)[_Size]) noexcept : __data(__elements), __size(_Size) {}
  template <class _Up, size_t _Size>
    requires __can_view<_Up, _Size>
  __CUKILN_CONSTEXPR span(array<_Up, _Size>& __a) noexcept : __data(__a.data()), __size(_Size) {}
  template <class _Up, size_t _Size>
    requires __can_view<const _Up, _Size>
  __CUKILN_CONSTEXPR span(const array<_Up, _Size>& __a) noexcept : __data(__a.data()), __size(_Size) {}
  template <class _Up, size_t _Size>
    requires __can_view<_Up, _Size == dynamic_extent ? _Extent : _Size>
  __CUKILN_CONSTEXPR explicit(__is_fixed && _Size == dynamic_extent) span(const span<_Up, _Size>& __other) noexcept
      : __data(__other.data()), __size(__other.size()) {}
  template <class _Range>
    requires(!__has_own_span_constructor<__bare<_Range>> && __contiguous<__iterator_of<_Range>> &&
             __can_view<__element_of<__iterator_of<_Range>>> && (is_lvalue_reference_v<_Range> || is_const_v<_Tp>))
  __CUKILN_CONSTEXPR explicit(__is_fixed) span(_Range&& __range) : span(__range.begin(), __range.end()) {}

  __CUKILN_CONSTEXPR _Tp* data() const noexcept { return __data; }
  __CUKILN_CONSTEXPR size_t size() const noexcept { return __size; }
  __CUKILN_CONSTEXPR size_t size_bytes() const noexcept { return size() * sizeof(_Tp); }
  __CUKILN_CONSTEXPR bool empty() const noexcept { return size() == 0; }
  __CUKILN_CONSTEXPR _Tp& operator[](size_t __i) const noexcept { return __data[__i]; }
  __CUKILN_CONSTEXPR _Tp& front() const noexcept { return __data[0]; }
  __CUKILN_CONSTEXPR _Tp& back() const noexcept { return __data[size() - 1]; }
  __CUKILN_CONSTEXPR iterator begin() const noexcept { return iterator(__data); }
  __CUKILN_CONSTEXPR iterator end() const noexcept { return iterator(__data + size()); }
  __CUKILN_CONSTEXPR reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  __CUKILN_CONSTEXPR reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

  __CUKILN_CONSTEXPR span<_Tp> subspan(size_t __offset, size_t __count = dynamic_extent) const noexcept {
    return {__data + __offset, __count == dynamic_extent ? size() - __offset : __count};
  }
  __CUKILN_CONSTEXPR span<_Tp> first(size_t __count) const noexcept { return subspan(0, __count); }
  __CUKILN_CONSTEXPR span<_Tp> last(size_t __count) const noexcept { return subspan(size() - __count); }
  template <size_t _Offset, size_t _Count = dynamic_extent>
  __CUKILN_CONSTEXPR auto subspan() const noexcept {
    static_assert(_Offset <= _Extent && (_Count == dynamic_extent || _Count <= _Extent - _Offset),
                  "the span is too short");
    return span < _Tp, _Count == dynamic_extent && __is_fixed ? _Extent - _Offset : _Count > (subspan(_Offset, _Count));
  }
  template <size_t _Count>
  __CUKILN_CONSTEXPR span<_Tp, _Count> first() const noexcept {
    return subspan<0, _Count>();
  }
  template <size_t _Count>
  __CUKILN_CONSTEXPR span<_Tp, _Count> last() const noexcept {
    static_assert(_Count <= _Extent, "the span is too short");
    return span<_Tp, _Count>(last(_Count));
  }
};
template <class _Tp, size_t _Size>
span(_Tp (&)[_Size]) -> span<_Tp, _Size>;
template <class _Tp, size_t _Size>
span(array<_Tp, _Size>&) -> span<_Tp, _Size>;
template <class _Tp, size_t _Size>
span(const array<_Tp, _Size>&) -> span<const _Tp, _Size>;
template <__contiguous _It, class _End>
span(_It, _End) -> span<__element_of<_It>>;
template <class _Range>
span(_Range&&) -> span<__element_of<__iterator_of<_Range>>>;

template <class _Byte, class _Tp, size_t _Extent>
using __span_of_bytes = span<_Byte, _Extent == dynamic_extent ? _Extent : _Extent * sizeof(_Tp)>;
template <class _Tp, size_t _Extent>
__host__ __span_of_bytes<const byte, _Tp, _Extent> as_bytes(span<_Tp, _Extent>) noexcept;
template <class _Tp, size_t _Extent>
__host__ __span_of_bytes<byte, _Tp, _Extent> as_writable_bytes(span<_Tp, _Extent>) noexcept;

__CUKILN_END_STD
