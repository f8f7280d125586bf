// `rel_ops`, which only host code can call.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

namespace rel_ops {
template <class _Tp>
__host__ bool operator!=(const _Tp&, const _Tp&);
template <class _Tp>
__host__ bool operator>(const _Tp&, const _Tp&);
template <class _Tp>
__host__ bool operator<=(const _Tp&, const _Tp&);
template <class _Tp>
__host__ bool operator>=(const _Tp&, const _Tp&);
}  // namespace rel_ops

__CUKILN_END_STD
