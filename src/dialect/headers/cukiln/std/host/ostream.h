// The manipulators of <ostream>.
#pragma once

#include <cukiln/std/host/streams.h>

__CUKILN_BEGIN_STD

// clang-format off
__CUKILN_HOST_FUNCTION(endl) __CUKILN_HOST_FUNCTION(ends) __CUKILN_HOST_FUNCTION(flush)
// clang-format on

__CUKILN_END_STD
