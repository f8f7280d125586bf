// <any>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

class any {
  __CUKILN_MOVABLE(any, 16)
};
// clang-format off
__CUKILN_HOST_FUNCTION(any_cast)
// clang-format on

__CUKILN_END_STD
