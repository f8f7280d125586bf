// <string>.
#pragma once

#include <cukiln/std/char_traits.h>
#include <cukiln/std/host/container.h>
#include <cukiln/std/host/iosfwd.h>
#if __cplusplus >= 201703L
#include <cukiln/std/string_view.h>
#endif

__CUKILN_BEGIN_STD

template <class _Char, class _Traits, class _Allocator>
class basic_string {
  __CUKILN_MOVABLE(basic_string, 32)
  __CUKILN_ELEMENTS(_Char)
  __CUKILN_CONTAINER(basic_string, _Allocator)
  __CUKILN_ITERATORS(basic_string, _Char)
  __CUKILN_BEGIN_AND_END
  __CUKILN_REVERSIBLE
  using traits_type = _Traits;
  static constexpr size_t npos = size_t(-1);

  __host__ explicit basic_string(const _Allocator&) noexcept;
  __host__ basic_string(basic_string&&, const _Allocator&) noexcept;
  __host__ basic_string(const _Char*, const _Allocator& = _Allocator());
  __host__ basic_string(const _Char*, size_t, const _Allocator& = _Allocator());
  __host__ basic_string(size_t, _Char, const _Allocator& = _Allocator());
  __host__ basic_string(const basic_string&, size_t, const _Allocator& = _Allocator());
  __host__ basic_string(const basic_string&, size_t, size_t, const _Allocator& = _Allocator());
  __host__ basic_string(initializer_list<_Char>, const _Allocator& = _Allocator());
  template <class _It, __if_iterator<_It> = 0>
  __host__ basic_string(_It, _It, const _Allocator& = _Allocator());
  __host__ basic_string& operator=(const _Char*);
  __host__ basic_string& operator=(_Char);
  __host__ basic_string& operator+=(const basic_string&);
  __host__ basic_string& operator+=(const _Char*);
  __host__ basic_string& operator+=(_Char);
  __host__ basic_string& operator+=(initializer_list<_Char>);
  __host__ _Char& operator[](size_t);
  __host__ const _Char& operator[](size_t) const noexcept;
#if __cplusplus >= 201703L
  using __view = basic_string_view<_Char, _Traits>;
  template <class _Text>
  using __if_view =
      __when<__every<is_convertible<const _Text&, __view>, negation<is_convertible<const _Text*, const basic_string*>>,
                     negation<is_convertible<const _Text&, const _Char*>>>::value>;
  template <class _Text, __if_view<_Text> = 0>
  __host__ explicit basic_string(const _Text&, const _Allocator& = _Allocator());
  template <class _Text, __when<is_convertible<const _Text&, __view>::value> = 0>
  __host__ basic_string(const _Text&, size_t, size_t, const _Allocator& = _Allocator());
  template <class _Text, __if_view<_Text> = 0>
  __host__ basic_string& operator=(const _Text&);
  template <class _Text, __if_view<_Text> = 0>
  __host__ basic_string& operator+=(const _Text&);
  __host__ operator __view() const noexcept;
#endif

  __host__ const _Char* c_str() const noexcept;
  __host__ void push_back(_Char);
  __host__ size_t length() const noexcept;
  __CUKILN_LACKS(at, front, back, data, pop_back, copy, substr)
  __CUKILN_LACKS(capacity, reserve, resize, shrink_to_fit)
  __CUKILN_LACKS_TEMPLATES(append, assign, replace, compare, find, rfind)
  __CUKILN_LACKS_TEMPLATES(find_first_of, find_last_of, find_first_not_of, find_last_not_of)
  __CUKILN_SINCE20(__CUKILN_LACKS(starts_with, ends_with))
};

#define __CUKILN_STRING const basic_string<_Char, _Traits, _Allocator>&
#define __CUKILN_OF_STRINGS template <class _Char, class _Traits, class _Allocator>
#define __CUKILN_JOINS(_Left, _Right) \
  __CUKILN_OF_STRINGS __host__ basic_string<_Char, _Traits, _Allocator> operator+(_Left, _Right);
__CUKILN_HOST_EQUALITY(__CUKILN_STRING, __CUKILN_STRING, noexcept, __CUKILN_OF_STRINGS)
__CUKILN_HOST_RANKING(__CUKILN_STRING, __CUKILN_STRING, noexcept, strong_ordering, __CUKILN_OF_STRINGS)
__CUKILN_HOST_EQUALITY(__CUKILN_STRING, const _Char*, , __CUKILN_OF_STRINGS)
__CUKILN_HOST_RANKING(__CUKILN_STRING, const _Char*, __CUKILN_SINCE20(noexcept), strong_ordering, __CUKILN_OF_STRINGS)
#if __cplusplus < 202002L
__CUKILN_HOST_EQUALITY(const _Char*, __CUKILN_STRING, , __CUKILN_OF_STRINGS)
__CUKILN_HOST_RANKING(const _Char*, __CUKILN_STRING, , strong_ordering, __CUKILN_OF_STRINGS)
#endif
__CUKILN_JOINS(__CUKILN_STRING, __CUKILN_STRING)
__CUKILN_JOINS(__CUKILN_STRING, const _Char*)
__CUKILN_JOINS(const _Char*, __CUKILN_STRING)
__CUKILN_JOINS(__CUKILN_STRING, _Char)
__CUKILN_JOINS(_Char, __CUKILN_STRING)
__CUKILN_LACKS_REMOVAL(erase, basic_string)
__CUKILN_LACKS_REMOVAL(erase_if, basic_string)

template <class _Char>
struct hash<basic_string<_Char>> {
  __CUKILN_HASHES(basic_string<_Char>)
};

#define __CUKILN_CONVERTS(_Number, _Parser, ...)        \
  __host__ string to_string(_Number);                   \
  __host__ wstring to_wstring(_Number);                 \
  __host__ _Number _Parser(const string&, __VA_ARGS__); \
  __host__ _Number _Parser(const wstring&, __VA_ARGS__);
__CUKILN_CONVERTS(int, stoi, size_t* = nullptr, int = 10)
__CUKILN_CONVERTS(long, stol, size_t* = nullptr, int = 10)
__CUKILN_CONVERTS(long long, stoll, size_t* = nullptr, int = 10)
__CUKILN_CONVERTS(unsigned long, stoul, size_t* = nullptr, int = 10)
__CUKILN_CONVERTS(unsigned long long, stoull, size_t* = nullptr, int = 10)
__CUKILN_CONVERTS(float, stof, size_t* = nullptr)
__CUKILN_CONVERTS(double, stod, size_t* = nullptr)
__CUKILN_CONVERTS(long double, stold, size_t* = nullptr)
__host__ string to_string(unsigned);
__host__ wstring to_wstring(unsigned);
template <class _Char, class _Traits, class _Allocator>
__host__ basic_istream<_Char, _Traits>& getline(basic_istream<_Char, _Traits>&,
                                                basic_string<_Char, _Traits, _Allocator>&, _Char = _Char());

#if __cplusplus >= 201402L
inline namespace literals {
inline namespace string_literals {}
}  // namespace literals
#endif

__CUKILN_END_STD
