// DeepGEMM's kernel for bfloat16 on Hopper, as the file that its own JIT writes would name it.
#include <deep_gemm/impls/sm90_bf16_gemm.cuh>

using namespace deep_gemm;
