// <iosfwd>, and the names of the string types.
#pragma once

#include <cukiln/std/lacking.h>

__CUKILN_BEGIN_STD

template <class>
class allocator;
template <class>
struct char_traits;
template <class _Char, class _Traits = char_traits<_Char>, class _Allocator = allocator<_Char>>
class basic_string;
using string = basic_string<char>;
using wstring = basic_string<wchar_t>;
using u16string = basic_string<char16_t>;
using u32string = basic_string<char32_t>;

class ios_base;
template <class _State>
class fpos : __lacking<fpos<_State>> {};
using streamoff = long;
using streamsize = ptrdiff_t;
using streampos = __lacking<streamoff>;

#define __CUKILN_STREAM(_Name, ...)                                      \
  template <class _Char, class _Traits = char_traits<_Char> __VA_ARGS__> \
  class basic_##_Name;                                                   \
  using _Name = basic_##_Name<char>;                                     \
  using w##_Name = basic_##_Name<wchar_t>;
// clang-format off
__CUKILN_STREAM(ios) __CUKILN_STREAM(istream) __CUKILN_STREAM(ostream) __CUKILN_STREAM(iostream)
__CUKILN_STREAM(streambuf) __CUKILN_STREAM(filebuf)
__CUKILN_STREAM(ifstream) __CUKILN_STREAM(ofstream) __CUKILN_STREAM(fstream)
__CUKILN_STREAM(stringbuf, , class = allocator<_Char>) __CUKILN_STREAM(istringstream, , class = allocator<_Char>)
__CUKILN_STREAM(ostringstream, , class = allocator<_Char>) __CUKILN_STREAM(stringstream, , class = allocator<_Char>)
// clang-format on

__CUKILN_END_STD
