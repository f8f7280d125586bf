// The algorithms of <memory> for raw storage.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

// clang-format off
template <class _In, class _Out> __host__ _Out uninitialized_copy(_In, _In, _Out);
template <class _In, class _Size, class _Out> __host__ _Out uninitialized_copy_n(_In, _Size, _Out);
template <class _Out, class _Tp> __host__ void uninitialized_fill(_Out, _Out, const _Tp&);
template <class _Out, class _Size, class _Tp> __host__ _Out uninitialized_fill_n(_Out, _Size, const _Tp&);
#if __cplusplus >= 201703L
template <class _In, class _Out> __host__ _Out uninitialized_move(_In, _In, _Out);
template <class _Out> __host__ void uninitialized_default_construct(_Out, _Out);
template <class _Out> __host__ void uninitialized_value_construct(_Out, _Out);
#endif
// clang-format on

__CUKILN_END_STD
