// What device code gets from any of torch's headers. The parts that only one header brings, and that a file may
// therefore define for itself, are in that header's own stand-in.
#pragma once

#include <assert.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

// It is never defined. Where the release is not known, it takes the place of the answer, and code that needs it fails.
extern "C" __device__ __attribute__((const)) bool __cukiln_unknown_torch_release();

// Device code meets these in constexpr functions, which a failed check makes no constant.
#define TORCH_CHECK(__condition, ...) ((__condition) ? void() : __trap())
#define STD_TORCH_CHECK TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK

#define __CUKILN_SHARED __device__
#define __CUKILN_MATH ::
#define __CUKILN_HAS_CUDAS_FLOATS
#include "torch/shared.h"
