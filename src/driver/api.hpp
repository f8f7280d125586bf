// The CUDA driver, as a table of functions. The library is opened at first use and never linked, so cukiln loads and
// compiles on a machine that has no driver. To call another function, add it to the list and to tests/standin.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

// CUDA 13's header renames this to a version that drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

/// Every function of the driver that cukiln calls. A driver for CUDA 12.0 has them all.
#define CUKILN_DRIVER_FUNCTIONS(X)               \
  X(cuInit)                                      \
  X(cuDriverGetVersion)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetAttribute)                        \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetId)                                  \
  X(cuCtxGetDevice)                              \
  X(cuCtxPushCurrent)                            \
  X(cuCtxPopCurrent)                             \
  X(cuPointerGetAttributes)                      \
  X(cuThreadExchangeStreamCaptureMode)           \
  X(cuLibraryLoadData)                           \
  X(cuLibraryGetKernel)                          \
  X(cuLibraryGetGlobal)                          \
  X(cuKernelGetFunction)                         \
  X(cuKernelGetAttribute)                        \
  X(cuKernelSetAttribute)                        \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuOccupancyMaxActiveClusters)                \
  X(cuLaunchKernel)                              \
  X(cuLaunchKernelEx)                            \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamSynchronize)                         \
  X(cuStreamIsCapturing)                         \
  X(cuStreamWaitEvent)                           \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventRecord)                               \
  X(cuEventQuery)                                \
  X(cuEventSynchronize)                          \
  X(cuEventElapsedTime)                          \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemcpyHtoDAsync)                           \
  X(cuMemcpyDtoHAsync)                           \
  X(cuMemcpyDtoDAsync)                           \
  X(cuMemcpy2DAsync)                             \
  X(cuTensorMapEncodeTiled)

namespace cukiln {

struct Driver {
#define CUKILN_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  CUKILN_DRIVER_FUNCTIONS(CUKILN_DECLARE)
#undef CUKILN_DECLARE
};

/// The driver, which the first call opens and initialises. A missing driver or GPU is a `LaunchError`.
const Driver& driver();

/// Whether anything in this process has initialised CUDA. Asking does not.
bool is_cuda_initialised();

/// "CUDA_ERROR_INVALID_VALUE (invalid argument)".
std::string error_text(CUresult result);

/// Throws a `LaunchError`, "cannot `doing`: ...", unless `result` is success.
void check(CUresult result, std::string_view doing);

}  // namespace cukiln
