// Uses the CUDA runtime in each way that takes a kernel or a variable, and prints what comes of it. A lazy build must
// print what one by nvcc does.
#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>

#define SHOW(call)                                                                                        \
  do {                                                                                                    \
    const cudaError_t returned = (call);                                                                  \
    printf("%s: %s, last %s\n", #call, cudaGetErrorName(returned), cudaGetErrorName(cudaGetLastError())); \
  } while (0)

__constant__ float scales[4] = {1, 2, 3, 4};
namespace {
__device__ int total = 5;
}
__device__ float halve(float x) { return x / 2; }
__device__ float (*chosen)(float) = halve;

template <int N>
__global__ void add() {
  atomicAdd(&total, N);
}
template <class T>
__global__ void fill(T* out, T value) {
  out[threadIdx.x] = value + threadIdx.x;
}
template <class T>
__global__ void scale(T* out) {
  out[threadIdx.x] *= scales[threadIdx.x];
}
__global__ void apply(float* out, float (*function)(float)) { out[threadIdx.x] = function(out[threadIdx.x]); }
__global__ void fetch(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, 3 - threadIdx.x);
}
static __global__ void staged(float* out, int count) {
  extern __shared__ float stage[];
  stage[count - 1 - threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = stage[count - 4 + threadIdx.x];
}
__global__ void together(float* out) {
  if (blockIdx.x == 1) out[0] = 9;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) out[1] = out[0] + 1;
}
template <int N>
__global__ void captured(float* out) {
  out[threadIdx.x] += N;
}
__global__ void empty(float*, float*, float*, int) {}

static float* data;

static void show(const char* label) {
  float values[4];
  const cudaError_t error = cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  printf("%s: %g %g %g %g, %s, last %s\n", label, values[0], values[1], values[2], values[3], cudaGetErrorName(error),
         cudaGetErrorName(cudaGetLastError()));
}

static void launches() {
  fill<<<1, 4>>>(data, 10.f);
  show("launch");
  fill<<<1, 2048>>>(data, 0.f);
  show("too many threads");
  fill<<<0, 4>>>(data, 0.f);
  show("no blocks");
  float value = 20;
  void* arguments[] = {&data, &value};
  SHOW(cudaLaunchKernel((void*)fill<float>, 1, 4, arguments, 0, 0));
  show("by address");
  cudaLaunchConfig_t config{dim3(1), dim3(4)};
  SHOW(cudaLaunchKernelEx(&config, fill<float>, data, 30.f));
  show("with a configuration");
  SHOW(cudaLaunchCooperativeKernel(together, 2, 1, arguments));
  show("cooperative");
  SHOW(cudaLaunchCooperativeKernel(together, 1 << 20, 1024, arguments));
}

static void attributes() {
  staged<<<1, 4, 60000>>>(data, 15000);
  show("too much shared memory");
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30));
  SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  SHOW(cudaFuncSetCacheConfig(staged, cudaFuncCachePreferShared));
  staged<<<1, 4, 60000>>>(data, 15000);
  show("allowed shared memory");
  cudaFuncAttributes found{};
  SHOW(cudaFuncGetAttributes(&found, staged));
  int blocks = 0, grid = 0, threads = 0;
  size_t shared = 0;
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, 128, 60000));
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, fill<float>));
  SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&shared, staged, 4, 128));
  printf("%d %d %d; %d %d %d %zu\n", found.maxDynamicSharedSizeBytes, found.maxThreadsPerBlock, found.binaryVersion,
         blocks, grid, threads, shared);
  cudaFunction_t function = nullptr;
  SHOW(cudaGetFuncBySymbol(&function, (void*)staged));
}

static void variables() {
  int value = 0;
  SHOW(cudaMemcpyFromSymbol(&value, total, sizeof value));
  add<10><<<1, 2>>>();
  add<100><<<1, 3>>>();
  int later = 0;
  SHOW(cudaMemcpyFromSymbol(&later, total, sizeof later));
  const float two[] = {20, 30};
  SHOW(cudaMemcpyToSymbolAsync(scales, two, sizeof two, sizeof(float), cudaMemcpyHostToDevice, 0));
  SHOW(cudaMemcpyToSymbol(scales, two, sizeof two, 3 * sizeof(float)));
  SHOW(cudaMemcpyToSymbol(scales, two, sizeof two, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(scales, two, 0));
  fill<<<1, 4>>>(data, 1.f);
  scale<<<1, 4>>>(data);
  show("constants");
  size_t bytes = 0;
  void* address = nullptr;
  SHOW(cudaGetSymbolSize(&bytes, scales));
  SHOW(cudaGetSymbolAddress(&address, total));
  int by_address = 0;
  cudaMemcpy(&by_address, address, sizeof by_address, cudaMemcpyDeviceToHost);
  printf("%d %d %d %zu\n", value, later, by_address, bytes);
  float (*function)(float) = nullptr;
  SHOW(cudaMemcpyFromSymbol(&function, chosen, sizeof function));
  apply<<<1, 4>>>(data, function);
  show("function pointer");
}

static void libraries_and_graphs() {
  fill<<<1, 8>>>(data, 0.f);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear.devPtr = data + 256;
  resource.res.linear.desc = cudaCreateChannelDesc<float>();
  resource.res.linear.sizeInBytes = 4 * sizeof(float);
  cudaTextureDesc description{};
  cudaTextureObject_t texture = 0;
  SHOW(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  fill<<<1, 4>>>(data + 256, 50.f);
  fetch<<<1, 4>>>(data, texture);
  show("texture");

  cublasHandle_t handle;
  const float factor = 2;
  cublasCreate(&handle);
  cublasSscal(handle, 4, &factor, data, 1);
  show("cuBLAS");

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  captured<1000><<<1, 4, 0, stream>>>(data);
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaGraphInstantiate(&runnable, graph, 0));
  cudaGraphLaunch(runnable, stream);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  show("first used in a capture");
}

extern "C" void report() {
  cudaMalloc(&data, 4096);
  launches();
  attributes();
  variables();
  libraries_and_graphs();
  fflush(stdout);
}

// The time of one launch, for a benchmark.
extern "C" double launch_seconds() {
  constexpr int kLaunches = 500;
  empty<<<1, 1>>>(data, data, data, 0);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) empty<<<1, 1>>>(data, data, data, i);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kLaunches;
}
