#include "call.h"
#define FILE_NUMBER 2
#include "shared.cuh"

__global__ void plain(int value, double real);
template <class T> __global__ void instantiated(T value);
static __global__ void internal(int) {}
static const int early = cudaFuncSetAttribute(internal, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);

CALL(launch_from_other_file) { plain<<<1, 1>>>(7, 1); return 0; }
CALL(launch_instantiated) { instantiated<<<1, 1>>>(7); return 0; }
CALL(launch_of_second_file) { number_of_file<<<1, 1>>>((int*)nullptr); return 0; }
CALL(launch_after_static_constructor) { internal<<<1, 1, 100000>>>(7); return early + cudaGetLastError(); }
CALL(set_in_second_file) { int in = 22; return cudaMemcpyToSymbol(per_file, &in, sizeof in); }
