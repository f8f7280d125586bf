// The manipulators of <ostream>.
#pragma once

#include <cukiln/std/host/streams.h>

__CUKILN_BEGIN_STD

template <class _Char, class _Traits>
__host__ basic_ostream<_Char, _Traits>& endl(basic_ostream<_Char, _Traits>&);
template <class _Char, class _Traits>
__host__ basic_ostream<_Char, _Traits>& ends(basic_ostream<_Char, _Traits>&);
template <class _Char, class _Traits>
__host__ basic_ostream<_Char, _Traits>& flush(basic_ostream<_Char, _Traits>&);

__CUKILN_END_STD
