// The streams, and the manipulators of <ios>.
#pragma once

#include <cukiln/std/host/string.h>

__CUKILN_BEGIN_STD

class ios_base {
  __CUKILN_STORAGE(208)
  __host__ ios_base(const ios_base&) = delete;
  __host__ ios_base& operator=(const ios_base&) = delete;
  virtual ~ios_base();
  enum openmode { app = 1, ate = 2, binary = 4, in = 8, out = 16, trunc = 32 };
  enum fmtflags : int;
  enum iostate : int;
  enum seekdir { beg, cur, end };
};
__host__ ios_base::openmode operator|(ios_base::openmode, ios_base::openmode);

template <class _Char, class _Traits>
class basic_ios : public ios_base {
  __CUKILN_STORAGE(48)
  __host__ explicit basic_ios(basic_streambuf<_Char, _Traits>*);
};

// A stream either is given a buffer, or has one of its own and can be moved.
#define __CUKILN_BORROWS_BUFFER(_Class) __host__ explicit _Class(basic_streambuf<_Char, _Traits>*);
#define __CUKILN_OWNS_BUFFER(_Class) \
  __host__ _Class();                 \
  __host__ _Class(_Class&&);         \
  __host__ _Class& operator=(_Class&&);
#define __CUKILN_DEFINE_STREAM(_Class, _Bytes, _Buffer, ...) \
  template <class _Char, class _Traits __VA_ARGS__>          \
  class _Class : public basic_ios<_Char, _Traits> {          \
    __CUKILN_STORAGE(_Bytes - 264)                           \
    _Buffer(_Class)                                          \
  };
// clang-format off
__CUKILN_DEFINE_STREAM(basic_ostream, 272, __CUKILN_BORROWS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_istream, 280, __CUKILN_BORROWS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_iostream, 288, __CUKILN_BORROWS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_ofstream, 512, __CUKILN_OWNS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_ifstream, 520, __CUKILN_OWNS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_fstream, 528, __CUKILN_OWNS_BUFFER)
__CUKILN_DEFINE_STREAM(basic_ostringstream, 376, __CUKILN_OWNS_BUFFER, , class)
__CUKILN_DEFINE_STREAM(basic_istringstream, 384, __CUKILN_OWNS_BUFFER, , class)
__CUKILN_DEFINE_STREAM(basic_stringstream, 392, __CUKILN_OWNS_BUFFER, , class)
// clang-format on

class locale;
// clang-format off
__CUKILN_HOST_FUNCTION(boolalpha) __CUKILN_HOST_FUNCTION(noboolalpha) __CUKILN_HOST_FUNCTION(showbase)
__CUKILN_HOST_FUNCTION(showpoint) __CUKILN_HOST_FUNCTION(showpos) __CUKILN_HOST_FUNCTION(skipws)
__CUKILN_HOST_FUNCTION(noskipws) __CUKILN_HOST_FUNCTION(uppercase) __CUKILN_HOST_FUNCTION(internal)
__CUKILN_HOST_FUNCTION(left) __CUKILN_HOST_FUNCTION(right) __CUKILN_HOST_FUNCTION(dec) __CUKILN_HOST_FUNCTION(hex)
__CUKILN_HOST_FUNCTION(oct) __CUKILN_HOST_FUNCTION(fixed) __CUKILN_HOST_FUNCTION(scientific)
__CUKILN_HOST_FUNCTION(hexfloat) __CUKILN_HOST_FUNCTION(defaultfloat)
// clang-format on

__CUKILN_END_STD
