// What comes with CUB's headers and with Thrust's algorithms, even if device code uses neither.
#pragma once

#include <cukiln/cccl.h>

#include <cub/config.cuh>
#include <cub/version.cuh>

#if CUB_VERSION < 200400
#include <cuda.h>
#endif
#if __has_include(<cuda/std/__floating_point/cuda_fp_types.h>)
#include <cuda/std/__floating_point/cuda_fp_types.h>
#elif CUB_VERSION < 300000
#include <cuda_fp16.h>
#ifndef CUB_DISABLE_BF16_SUPPORT
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#endif
#endif
