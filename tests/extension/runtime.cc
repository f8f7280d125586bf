// A stand-in for the CUDA runtime, on top of the stand-in driver. The tests link it into each extension. Like the real
// one, it takes the addresses that nvcc has registered, from 12.8 on the driver's handles, and keeps a last error.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct Dim3 {
  unsigned x, y, z;
};
struct Configuration {
  Dim3 grid, block;
  unsigned long shared;
  void* stream;
};

extern "C" {
void standin_set_device(int);
int cuInit(unsigned);
int cuCtxGetDevice(int*);
int cuLibraryGetKernel(void**, void*, const char*);
int cuKernelSetAttribute(int, int, const void*, int);
int cuLaunchKernel(const void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int*, const void*, int, unsigned long);
}

namespace {

constexpr int kInvalidValue = 1;
constexpr int kInvalidSymbol = 13;
constexpr int kInvalidDirection = 21;
constexpr int kInvalidFunction = 98;

thread_local int last_error = 0;
thread_local Configuration pushed[8];
thread_local int depth = 0;
const void* registered[64];
void* registered_kernels[64];
int registered_count = 0;

int result(int error) { return error == 0 ? 0 : last_error = error; }

int version() { return getenv("STANDIN_RUNTIME") != nullptr ? atoi(getenv("STANDIN_RUNTIME")) : 13000; }

// Null for an address within a library that nvcc has not registered, and before 12.8 for a handle of the driver's.
const void* handle_of(const void* function) {
  for (int i = 0; i < registered_count; ++i) {
    if (registered[i] == function) return registered_kernels[i];
  }
  Dl_info library;
  return dladdr(function, &library) != 0 || version() < 12080 ? nullptr : function;
}

}  // namespace

extern "C" {

int cudaRuntimeGetVersion(int* number) {
  *number = version();
  return 0;
}

int cudaGetLastError() {
  const int error = last_error;
  last_error = 0;
  return error;
}

// `cudaGetLastError` as another library calls it, with no wrapper between.
int standin_take_last_error() { return cudaGetLastError(); }

int cudaGetDevice(int* device) {
  if (device == nullptr) return result(kInvalidValue);
  if (cuCtxGetDevice(device) != 0) standin_set_device(0);
  return result(cuInit(0) + cuCtxGetDevice(device));
}

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, unsigned long shared, void* stream) {
  pushed[depth++] = {grid, block, shared, stream};
  return 0;
}

int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, unsigned long* shared, void** stream) {
  const Configuration& top = pushed[--depth];
  *grid = top.grid;
  *block = top.block;
  *shared = top.shared;
  *stream = top.stream;
  return 0;
}

int cudaLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments, unsigned long shared, void* stream) {
  const void* handle = handle_of(function);
  if (handle == nullptr) return result(kInvalidFunction);
  return result(cuLaunchKernel(handle, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments, nullptr));
}

int cudaLaunchKernel_ptsz(const void* function, Dim3 grid, Dim3 block, void** arguments, unsigned long shared, void* stream) {
  return cudaLaunchKernel(function, grid, block, arguments, shared, stream != nullptr ? stream : (void*)2);
}

int cudaLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 block, void** arguments, unsigned long shared, void* stream) {
  return cudaLaunchKernel(function, grid, block, arguments, shared, stream);
}

int cudaLaunchKernelExC(const Configuration* config, const void* function, void** arguments) {
  return cudaLaunchKernel(function, config->grid, config->block, arguments, config->shared, config->stream);
}

int cudaFuncSetAttribute(const void* function, int attribute, int value) {
  int device = 0;
  cudaGetDevice(&device);
  return result(handle_of(function) ? cuKernelSetAttribute(attribute, value, handle_of(function), device) : kInvalidFunction);
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads, unsigned long shared, unsigned) {
  if (handle_of(function) == nullptr) return result(kInvalidFunction);
  return result(cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared));
}

// The stand-in driver's variables lie in the host's memory.
int cudaMemcpy(void* to, const void* from, unsigned long count, int kind) {
  if (kind < 0 || kind > 4) return result(kInvalidDirection);
  memcpy(to, from, count);
  return 0;
}

int cudaMemcpyToSymbol(const void*, const void*, unsigned long, unsigned long, int) { return result(kInvalidSymbol); }

// What the files that nvcc has built call.
void** __cudaRegisterFatBinary(void* code) { return (void**)code; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar() {}
void __cudaRegisterFunction(void**, const char* function, char* symbol) {
  registered[registered_count] = function;
  cuLibraryGetKernel(&registered_kernels[registered_count++], nullptr, symbol);
}
int __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return 0;
}
int __cudaLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments, unsigned long shared, void* stream) {
  return cudaLaunchKernel(function, grid, block, arguments, shared, stream);
}

}  // extern "C"
