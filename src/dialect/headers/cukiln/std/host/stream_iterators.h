// The iterators of streams.
#pragma once

#include <cukiln/std/host/iosfwd.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Char = char, class = char_traits<_Char>, class = ptrdiff_t>
class istream_iterator : __lacking<istream, _Tp> {};
template <class _Tp, class _Char = char, class = char_traits<_Char>>
class ostream_iterator : __lacking<ostream, _Tp> {};

__CUKILN_END_STD
