// What comes with every header of CUB or Thrust, even if device code uses neither. src/dialect/cccl_headers.cpp says
// how those headers are read.
#pragma once

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ostream>

#include <thrust/detail/config.h>
#include <thrust/version.h>
// In CCCL 3.0, all of libcu++ includes the headers of the 16-bit and smaller floats.
#if __has_include(<cuda/std/__floating_point/nvfp_types.h>)
#include <cuda/std/__floating_point/nvfp_types.h>
#endif

// They bring much of `cuda::std` along, too.
#if defined(__cukiln_uses_cub) || defined(__cukiln_uses_Cub) || defined(__cukiln_uses_thrust) || \
    defined(__cukiln_uses_cuda)
#define __cukiln_needs_cccl
#endif
