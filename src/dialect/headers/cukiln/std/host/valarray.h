// <valarray>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class>
class valarray {
  __CUKILN_MOVABLE(valarray, 16)
};

__CUKILN_END_STD
