// <iomanip>.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

// clang-format off
__CUKILN_HOST_FUNCTION(setw) __CUKILN_HOST_FUNCTION(setfill) __CUKILN_HOST_FUNCTION(setprecision)
__CUKILN_HOST_FUNCTION(setbase) __CUKILN_HOST_FUNCTION(setiosflags) __CUKILN_HOST_FUNCTION(resetiosflags)
__CUKILN_HOST_FUNCTION(put_time)
// clang-format on

__CUKILN_END_STD
