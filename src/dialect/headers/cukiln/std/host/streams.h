// The streams, and the manipulators of <ios>.
#pragma once

#include <cukiln/std/host/string.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKS_CLASS(locale)
template <class _Char, class _Traits>
class basic_streambuf : __lacking<basic_streambuf<_Char, _Traits>> {};
template <class _Char, class _Traits>
class basic_filebuf : __lacking<basic_filebuf<_Char, _Traits>> {};
template <class _Char, class _Traits, class _Allocator>
class basic_stringbuf : __lacking<basic_stringbuf<_Char, _Traits, _Allocator>> {};

// clang-format off
__CUKILN_LACKED_BY(ios_base,
  __CUKILN_LACKS(flags, setf, unsetf, precision, width, imbue, getloc, sync_with_stdio)
  __CUKILN_LACKS(xalloc, iword, pword, register_callback, goodbit, badbit, eofbit, failbit)
  __CUKILN_LACKS(boolalpha, showbase, showpoint, showpos, skipws, unitbuf, uppercase)
  __CUKILN_LACKS(left, right, internal, adjustfield, dec, hex, oct, basefield)
  __CUKILN_LACKS(fixed, scientific, floatfield))
// clang-format on
class ios_base : public __lacked_by_ios_base<> {
  __CUKILN_STORAGE(208)
  __host__ ios_base(const ios_base&) = delete;
  __host__ ios_base& operator=(const ios_base&) = delete;
  virtual ~ios_base();
  enum openmode { app = 1, ate = 2, binary = 4, in = 8, out = 16, trunc = 32 };
  enum fmtflags : int;
  enum iostate : int;
  enum seekdir { beg, cur, end };
  enum event { erase_event, imbue_event, copyfmt_event };
  using event_callback = void (*)(event, ios_base&, int);
  __CUKILN_LACKS_CLASS(failure)
  __CUKILN_LACKS_CLASS(Init)

 protected:
  __host__ ios_base() noexcept;
};
__host__ ios_base::openmode operator|(ios_base::openmode, ios_base::openmode);

template <class _Char, class _Traits>
class basic_ios : public ios_base {
  __CUKILN_STORAGE(48)
  __CUKILN_MAY_LACK(basic_ios)
  using char_type = _Char;
  using traits_type = _Traits;
  using int_type = typename _Traits::int_type;
  using pos_type = typename _Traits::pos_type;
  using off_type = typename _Traits::off_type;
  __host__ explicit basic_ios(basic_streambuf<_Char, _Traits>*);
  __host__ explicit operator bool() const;
  __host__ bool operator!() const;
  __CUKILN_LACKS(good, bad, eof, fail, clear, rdstate, setstate, exceptions)
  __CUKILN_LACKS(copyfmt, fill, narrow, widen, rdbuf, tie)

 protected:
  __host__ basic_ios();
};

template <class _Char, class _Traits>
class basic_ostream : public virtual basic_ios<_Char, _Traits> {
  __CUKILN_MAY_LACK(basic_ostream)
  using sentry = __lacking<basic_ostream, bool>;
  __host__ explicit basic_ostream(basic_streambuf<_Char, _Traits>*);
  __host__ basic_ostream& operator<<(basic_ostream& (*)(basic_ostream&));
  __CUKILN_LACKS(put, write, flush, seekp, tellp)
};
template <class _Char, class _Traits>
class basic_istream : public virtual basic_ios<_Char, _Traits> {
  __CUKILN_STORAGE(8)
  __CUKILN_MAY_LACK(basic_istream)
  using sentry = __lacking<basic_istream, bool>;
  __host__ explicit basic_istream(basic_streambuf<_Char, _Traits>*);
  __CUKILN_LACKS(get, getline, gcount, ignore, peek, putback, unget, read)
  __CUKILN_LACKS(readsome, seekg, tellg, sync)
};
template <class _Char, class _Traits>
class basic_iostream : public basic_istream<_Char, _Traits>, public basic_ostream<_Char, _Traits> {
 public:
  __host__ explicit basic_iostream(basic_streambuf<_Char, _Traits>*);
};

// Which types a stream can read and write is not known here.
template <class _Char, class _Traits, class _Tp, bool = __lacking<basic_ostream<_Char, _Traits>, _Tp>::__value>
__host__ basic_ostream<_Char, _Traits>& operator<<(const basic_ostream<_Char, _Traits>&, _Tp&&);
template <class _Char, class _Traits, class _Tp, bool = __lacking<basic_istream<_Char, _Traits>, _Tp>::__value>
__host__ basic_istream<_Char, _Traits>& operator>>(const basic_istream<_Char, _Traits>&, _Tp&&);

// These streams have a buffer of their own, and can be moved.
#define __CUKILN_OWNS_BUFFER(_Class, _Bytes) \
  __CUKILN_STORAGE(_Bytes)                   \
  __CUKILN_MAY_LACK(_Class)                  \
  __host__ _Class();                         \
  __host__ _Class(_Class&&);                 \
  __host__ _Class& operator=(_Class&&);      \
  __CUKILN_LACKS(swap)
#define __CUKILN_FILE_STREAM(_Class, _Base)                                             \
  template <class _Char, class _Traits>                                                 \
  class _Class : public _Base<_Char, _Traits> {                                         \
    __CUKILN_OWNS_BUFFER(_Class, 240)                                                   \
    __host__ explicit _Class(const char*, ios_base::openmode = ios_base::openmode());   \
    __host__ explicit _Class(const string&, ios_base::openmode = ios_base::openmode()); \
    template <class _Path, class = typename _Path::__is_path>                           \
    __host__ _Class(const _Path&, ios_base::openmode = ios_base::openmode());           \
    __CUKILN_LACKS(is_open, close)                                                      \
    __CUKILN_LACKS_TEMPLATES(open)                                                      \
  };
#define __CUKILN_TAKES_ALLOCATORS(_Class)                                          \
  __host__ _Class(ios_base::openmode, const _Allocator&);                          \
  template <class _Other>                                                          \
  __host__ _Class(const basic_string<_Char, _Traits, _Other>&, const _Allocator&); \
  template <class _Other>                                                          \
  __host__ _Class(const basic_string<_Char, _Traits, _Other>&, ios_base::openmode, const _Allocator&);
#define __CUKILN_STRING_STREAM(_Class, _Base)                                 \
  template <class _Char, class _Traits, class _Allocator>                     \
  class _Class : public _Base<_Char, _Traits> {                               \
    __CUKILN_OWNS_BUFFER(_Class, 104)                                         \
    using allocator_type = _Allocator;                                        \
    __host__ explicit _Class(ios_base::openmode);                             \
    __host__ explicit _Class(const basic_string<_Char, _Traits, _Allocator>&, \
                             ios_base::openmode = ios_base::openmode());      \
    __CUKILN_SINCE20(__CUKILN_TAKES_ALLOCATORS(_Class))                       \
    __CUKILN_LACKS_TEMPLATES(str)                                             \
    __CUKILN_SINCE20(__CUKILN_LACKS(view))                                    \
  };
__CUKILN_FILE_STREAM(basic_ofstream, basic_ostream)
__CUKILN_FILE_STREAM(basic_ifstream, basic_istream)
__CUKILN_FILE_STREAM(basic_fstream, basic_iostream)
__CUKILN_STRING_STREAM(basic_ostringstream, basic_ostream)
__CUKILN_STRING_STREAM(basic_istringstream, basic_istream)
__CUKILN_STRING_STREAM(basic_stringstream, basic_iostream)

#define __CUKILN_MANIPULATOR(_Name) __host__ ios_base& _Name(ios_base&);
__CUKILN_EACH(__CUKILN_MANIPULATOR, boolalpha, noboolalpha, showbase, showpoint, showpos, skipws, noskipws, uppercase)
__CUKILN_EACH(__CUKILN_MANIPULATOR, internal, left, right, dec, hex, oct)
__CUKILN_EACH(__CUKILN_MANIPULATOR, fixed, scientific, hexfloat, defaultfloat)

__CUKILN_END_STD
