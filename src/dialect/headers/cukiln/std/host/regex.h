// <regex>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

class regex {
  __CUKILN_CHEAP_TO_COPY(regex, 32)
};
class smatch;
// clang-format off
__CUKILN_HOST_FUNCTION(regex_match) __CUKILN_HOST_FUNCTION(regex_search) __CUKILN_HOST_FUNCTION(regex_replace)
// clang-format on

__CUKILN_END_STD
