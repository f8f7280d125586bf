// <iomanip>.
#pragma once

#include <cukiln/std/host/streams.h>

__CUKILN_BEGIN_STD

// What a manipulator gives is of use only to a stream.
struct __manipulator {
  int __value;
};
__host__ __manipulator setw(int);
__host__ __manipulator setprecision(int);
__host__ __manipulator setbase(int);
__host__ __manipulator setiosflags(ios_base::fmtflags);
__host__ __manipulator resetiosflags(ios_base::fmtflags);
template <class _Char>
__host__ __manipulator setfill(_Char);
__CUKILN_LACKS_FUNCTION(put_time)

__CUKILN_END_STD
