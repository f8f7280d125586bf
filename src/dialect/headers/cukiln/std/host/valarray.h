// <valarray>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class>
class valarray {
  __CUKILN_OPAQUE(valarray, 16)
};

__CUKILN_END_STD
