// Each way to declare, name and launch a kernel.
#include <cuda_fp16.h>

#include <type_traits>

#include "call.h"
#define FILE_NUMBER 1
#include "shared.cuh"

#define DEVICE __device__ __forceinline__
#define DEFINE_KERNEL(name) __global__ void name(int value) {}

enum class Mode : char { off, on };
struct Inner { short a; double b; };
struct Params { int n; Inner inner; float weights[3]; Inner* more; };
template <class T> struct Box {};
struct ChangesMeaning { using Box = Box<int>; };
struct Lane {
  int index;
  __device__ Lane() : index{(int)threadIdx.x} { __syncthreads(); }
  __device__ int operator()(int i) const { return __shfl_sync(~0u, index, i); }
  __host__ __device__ static int both(int i);
};
__device__ int Lane::both(int i) { return i + 1; }

__device__ int lane_id() { int id; asm("mov.u32 %0, %%laneid;" : "=r"(id)); return id; }
constexpr __host__ __device__ int threads() { return 64; }
template <class T> DEVICE T twice(T x) { return x + x; }
DEVICE float thrice(float x) { return 3 * x; }

__global__ void plain(int value, double real) { if (Lane()(0) == value + lane_id()) __trap(); }
static __global__ void internal(int) {}
extern "C" __global__ void c_name(int value) {}
DEFINE_KERNEL(by_macro)
__global__ void none(void) {}
__global__ void overloaded(int value) {}
__global__ void overloaded(float value) {}
__global__ void takes_struct(const __grid_constant__ Params params) {}
__global__ void __launch_bounds__(256, 1) odd_parameters(const float* __restrict__, unsigned, Inner, float (*)(float), int values[], int last = 7) {}
namespace { template <class T> __global__ void unnamed(T value) {} }
namespace outer { namespace inner {
template <class T, int N, bool B, Mode M> __global__ void arguments(T value) {}
extern "C" __global__ void c_in_namespace(int value) {}
} }
template <class... Ts> __global__ void pack(Ts... values) {}
template <class T, T (*F)(T)> __global__ void with_function(T* p) { *p = F(*p); }
template <class T> __global__ typename std::enable_if<sizeof(T) < 8>::type small(T value) {}
template <class T> __global__ void special(T value) {}
template <> __global__ void special<char>(char value) {}
template <class T> __global__ void twin(T value) {}
template <class T> void twin(T value, int) { twin<T><<<1, 1>>>(value); }
template <class T> __global__ void instantiated(T value) {}
template __global__ void instantiated<int>(int);
namespace { __global__ void namesake(int value) {} }
int namesake(int value, int) { return value; }
template <class T> __global__ void never_launched(T value) {}

CALL(launch_plain) { plain<<<dim3(2, 3), threads(), 16, (cudaStream_t)5>>>(7, 1); return cudaGetLastError(); }
CALL(launch_internal) { if (true) internal << <1, 1 >> >(7); else return 1; return 0; }
CALL(launch_c_name) { ::c_name<<<1, 1>>>(7); return 0; }
CALL(launch_by_macro) { [] { by_macro<<<1, 64 >> 1>>>(7); }(); return 0; }
CALL(launch_none) { none<<<1, 1>>>(); return 0; }
CALL(launch_overloaded) { overloaded<<<1, 1>>>(1.5f); return 0; }
CALL(launch_struct) { takes_struct<<<1, 1>>>({1, {2, 3}, {4, 5, 6}, nullptr}); return 0; }
CALL(launch_odd_parameters) { odd_parameters<<<1, 1>>>(0, 1, {}, nullptr, nullptr); return 0; }
CALL(launch_unnamed) { unnamed<<<1, 1>>>(__float2half(1)); return 0; }
CALL(launch_arguments) { outer::inner::arguments<long, -1, (2 > 1), Mode::on><<<1, 1>>>(7); return 0; }
CALL(launch_c_in_namespace) { outer::inner::c_in_namespace<<<1, 1>>>(7); return 0; }
CALL(launch_pack) { pack<<<1, 1>>>(7, 'a'); return 0; }
CALL(launch_with_template_function) { with_function<int, twice<int>><<<1, 1>>>(nullptr); return 0; }
CALL(launch_with_function) { with_function<float, thrice><<<1, 1>>>(nullptr); return 0; }
CALL(launch_small) { small<<<1, 1>>>(7); return 0; }
CALL(launch_special) { special<<<1, 1>>>('a'); return 0; }
CALL(launch_twin) { twin(7, 0); return 0; }
CALL(launch_namesake) { namesake<<<1, 1>>>(namesake(7, 0)); return 0; }
CALL(host_functions) { return Lane::both(1) + max(3, 4) + (int)rsqrtf(0.01f); }

struct Table { void (*kernels[2])(int); };
static const Table table{{c_name, internal}};
CALL(launch_from_table) { const Table* t = &table; t->kernels[1]<<<1, 1>>>(7); return 0; }
CALL(launch_by_pointer) { auto kernel = &unnamed<int>; if (kernel) (*kernel)<<<1, 1>>>(7); return 0; }
CALL(launch_by_runtime) { int value = 7; void* all[] = {&value}; return cudaLaunchKernel((void*)internal, 1, 1, all, 0, 0); }
CALL(launch_cooperative) { int value = 7; void* all[] = {&value}; return cudaLaunchCooperativeKernel((void*)c_name, 1, 1, all); }
CALL(launch_ex) { cudaLaunchConfig_t config{dim3(1), dim3(1)}; return cudaLaunchKernelEx(&config, unnamed<int>, 7); }
CALL(launch_too_large) { c_name<<<1, 2048>>>(7); return cudaGetLastError(); }
CALL(launch_too_deep) { c_name<<<1, dim3(1, 1, 65)>>>(7); return cudaGetLastError(); }
CALL(launch_too_wide) { c_name<<<1u << 31, 1>>>(7); return cudaGetLastError(); }
extern "C" cudaError_t standin_take_last_error();
CALL(fail_after_another_library_took_an_error) {
  c_name<<<1, 2048>>>(7);
  standin_take_last_error();
  cudaGetFuncBySymbol(nullptr, (void*)c_name);
  return cudaGetLastError();
}
CALL(launch_much_shared) { c_name<<<1, 1, 100000>>>(7); return cudaGetLastError(); }
CALL(allow_much_shared) { return cudaFuncSetAttribute(c_name, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000); }
CALL(most_shared) { cudaFuncAttributes all{}; cudaFuncGetAttributes(&all, c_name); return all.maxDynamicSharedSizeBytes; }
CALL(occupancy) { int blocks = 0; cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, internal, 256, 0); return blocks; }
CALL(not_a_kernel) { cudaFuncSetAttribute((void*)lane_id, cudaFuncAttributeMaxDynamicSharedMemorySize, 1); return cudaGetLastError(); }

namespace { __device__ int counter = 3; }
template <class T> __global__ void write_counter(T value) { counter = value; }
template <class T> __global__ void read_counter(T* out) { *out = counter; }
CALL(launch_writer) { write_counter<<<1, 1>>>(1.0f); return 0; }
CALL(launch_reader) { read_counter<<<1, 1>>>((double*)nullptr); return 0; }
CALL(counter_round_trip) {
  int in = 41, out = 0;
  cudaMemcpyToSymbol(counter, &in, sizeof in);
  cudaMemcpyFromSymbol(&out, counter, sizeof out);
  return out;
}
CALL(copy_past_the_end) { long in = 0; cudaMemcpyToSymbol(counter, &in, sizeof in); return cudaGetLastError(); }
CALL(copy_to_no_symbol) { static int in; cudaMemcpyToSymbol(in, &in, sizeof in); return cudaGetLastError(); }
CALL(launch_of_first_file) { number_of_file<<<1, 1>>>((int*)nullptr); return 0; }
CALL(set_in_first_file) { int in = 11; return cudaMemcpyToSymbol(per_file, &in, sizeof in); }
CALL(get_in_first_file) { int out = 0; cudaMemcpyFromSymbol(&out, per_file, sizeof out); return out; }
