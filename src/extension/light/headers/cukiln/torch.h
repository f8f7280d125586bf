// What host code gets from any of torch's headers, in place of those. The device's stand-ins include it by this name
// too.
//
// The classes that cross to torch have torch's names and layouts, so that a call of an operator is a call of torch's
// own symbol. All that is not a template is defined in ../../runtime, which is linked into the extension.
//
// The headers under light/ count on this one having been included.
//
// What these headers lack must be a compile error, which sends the extension to torch's own. So a function is given
// all the overloads that a call could prefer, or none.
#pragma once

#include <stdlib.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iosfwd>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// The gates that the source opens, the further headers that it needs, and macros with the operators that it names.
#include <cukiln/generated.h>

#ifdef __CUDACC__
#include <cuda.h>
#define __CUKILN_SHARED __host__ __device__
#else
#define __CUKILN_SHARED
#endif
#define __CUKILN_MATH ::std::

// clang-format off
#include <cukiln/torch/shared.h>
#include "light/checks.h"
#include "light/array_ref.h"
#include "light/dtypes.h"
#include "light/options.h"
#include "light/scalar.h"
#include "light/generator.h"
#include "light/tensor.h"
#include "light/operators.h"
#include "light/factories.h"
#include "light/dispatch.h"
#include "light/context.h"
// clang-format on

#ifdef __cukiln_uses_indexing
#include "light/indexing.h"
#endif
#if defined(__cukiln_uses_parallel_) || defined(__cukiln_uses_get_thread_num) || defined(__cukiln_uses_get_num_threads)
#include "light/parallel.h"
#endif
#if defined(__cukiln_uses_TORCH_LIBRARY) || defined(__cukiln_uses_RegisterOperators)
#include "light/library.h"
#endif
#ifdef __cukiln_uses_TORCH_VERSION
#include "/<flags>/torch/version"
#endif
