// The traits by which structured bindings take a type apart. libcu++ declares them too; see library_edits.cpp.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

template <class>
struct tuple_size;
template <size_t, class>
struct tuple_element;

// A qualified type has a size only if the plain one has, or a binding would not fall back on its members.
template <class _Tp, size_t = tuple_size<_Tp>::value>
using __sized = _Tp;

#define __CUKILN_QUALIFIED_TRAITS(_Qualifiers)                          \
  template <class _Tp>                                                  \
  struct tuple_size<_Qualifiers __sized<_Tp>> : tuple_size<_Tp> {};     \
  template <size_t _Index, class _Tp>                                   \
  struct tuple_element<_Index, _Qualifiers _Tp> {                       \
    using type = _Qualifiers typename tuple_element<_Index, _Tp>::type; \
  };
__CUKILN_QUALIFIED_TRAITS(const)
__CUKILN_QUALIFIED_TRAITS(volatile)
__CUKILN_QUALIFIED_TRAITS(const volatile)

__CUKILN_END_STD
