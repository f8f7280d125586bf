// A file for the host compiler, which declares a kernel as a plain function.
#include <cuda_runtime_api.h>

#include "call.h"

extern "C" void c_name(int value);

CALL(launch_from_host_file) { int value = 7; void* all[] = {&value}; return cudaLaunchKernel((void*)c_name, 1, 1, all, 0, 0); }
