#include "driver.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "driver/api.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr,readability-inconsistent-declaration-parameter-name): handles are numbers here.
namespace {

constexpr int kDefaultShared = 48 << 10;
constexpr int kMostShared = 227 << 10;

struct Kernel {
  std::string symbol;
  std::uintptr_t library;
  int static_shared;
  int max_threads;
  std::map<int, int> dynamic_shared;
};

struct State {
  std::mutex mutex;
  std::vector<int> devices;
  pid_t initialised_in = 0;
  std::string events;
  std::vector<unsigned> sizes;
  bool records_launches = true;
  std::atomic<bool> is_busy = false;
  int static_shared = 0;
  int max_threads = 1024;
  int loads_to_reject = 0;
  std::uintptr_t handles = 0x100;
  std::list<Kernel> kernels;
  std::map<std::string, int> variables;
  std::map<CUevent, CUstream> recorded_on;
};

State& state = *new State();
thread_local std::vector<int> contexts;
thread_local CUstream captured = nullptr;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

std::uintptr_t number(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

template <class Handle>
CUresult make_handle(Handle* handle) {
  const std::lock_guard lock(state.mutex);
  *handle = reinterpret_cast<Handle>(++state.handles);
  return CUDA_SUCCESS;
}

template <class... Parts>
CUresult record(const Parts&... parts) {
  std::ostringstream line;
  (line << ... << parts) << '\n';
  const std::lock_guard lock(state.mutex);
  state.events += line.str();
  return CUDA_SUCCESS;
}

bool is_ready() { return state.initialised_in == ::getpid(); }
bool is_unsafe_now() { return captured != nullptr && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED; }
Kernel& kernel_of(const void* handle) { return *static_cast<Kernel*>(const_cast<void*>(handle)); }

int dynamic_shared(const Kernel& kernel, int device) {
  const std::lock_guard lock(state.mutex);
  return kernel.dynamic_shared.contains(device) ? kernel.dynamic_shared.at(device)
                                                : kDefaultShared - kernel.static_shared;
}

// Only variables have real memory.
bool is_variable(CUdeviceptr address) {
  const std::lock_guard lock(state.mutex);
  return std::ranges::any_of(state.variables,
                             [&](const auto& item) { return address - number(&item.second) < sizeof(int); });
}

template <class T>
CUresult give(T* place, T value) {
  *place = value;
  return CUDA_SUCCESS;
}

std::string list_of(unsigned x, unsigned y, unsigned z) {
  return "[" + std::to_string(x) + "," + std::to_string(y) + "," + std::to_string(z) + "]";
}

}  // namespace

const char* standin_take_events() {
  static std::string& taken = *new std::string();
  const std::lock_guard lock(state.mutex);
  taken = std::exchange(state.events, {});
  return taken.c_str();
}

void standin_expect_parameters(const unsigned* sizes, int count) {
  state.records_launches = count >= 0;
  state.sizes.assign(sizes, sizes + std::max(count, 0));
}

void standin_set_kernel(int static_shared_bytes, int max_threads) {
  state.static_shared = static_shared_bytes;
  state.max_threads = max_threads;
}

void standin_reject_loads(int count) { state.loads_to_reject = count; }

void standin_capture(void* stream) { captured = static_cast<CUstream>(stream); }

void standin_set_busy(int is_busy) { state.is_busy = is_busy != 0; }

void standin_set_device(int device) { contexts.assign(device < 0 ? 0 : 1, device); }

CUresult cuInit(unsigned /*flags*/) {
  const std::lock_guard lock(state.mutex);
  // As with the real one, the child of a process that has initialised it cannot use it.
  if (state.initialised_in != 0) return is_ready() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
  const char* list = std::getenv("STANDIN_DEVICES");
  std::istringstream words(list != nullptr ? list : "90,80");
  for (std::string word; std::getline(words, word, ',');) state.devices.push_back(std::stoi(word));
  if (state.devices.empty()) return CUDA_ERROR_NO_DEVICE;
  state.initialised_in = ::getpid();
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* text = std::getenv("STANDIN_VERSION");
  return give(version, text != nullptr ? std::stoi(text) : 13000);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give(name, error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR");
}
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return give(text, "the stand-in refused"); }
CUresult cuDeviceGetCount(int* count) {
  return is_ready() ? give(count, static_cast<int>(state.devices.size())) : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::strncpy(name, ("Stand-in " + std::to_string(state.devices.at(device))).c_str(), length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, state.devices.at(device) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, state.devices.at(device) % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 100},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kMostShared},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535}};
  return values.contains(attribute) ? give(value, values.at(attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return give(context, reinterpret_cast<CUcontext>(std::uintptr_t{1} + device));
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  CUdevice device = 0;
  *context = nullptr;
  return cuCtxGetDevice(&device) == CUDA_SUCCESS ? cuDevicePrimaryCtxRetain(context, device) : CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return contexts.empty() ? CUDA_ERROR_INVALID_CONTEXT : give(device, contexts.back());
}

CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) {
  return contexts.empty() ? CUDA_ERROR_INVALID_CONTEXT : give(id, 1ULL + contexts.back());
}

CUresult cuCtxPushCurrent(CUcontext context) {
  contexts.push_back(static_cast<int>(number(context)) - 1);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  contexts.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned /*count*/, CUpointer_attribute* /*attributes*/, void** values,
                                CUdeviceptr address) {
  const auto device = static_cast<int>(address >> 40) - 0x70;
  *static_cast<unsigned*>(values[0]) =
      device >= 0 && device < static_cast<int>(state.devices.size()) ? CU_MEMORYTYPE_DEVICE : 0;
  return give(static_cast<int*>(values[1]), device);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return give(mode, std::exchange(capture_mode, *mode));
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* /*options*/, void** /*values*/,
                           unsigned /*count*/, CUlibraryOption* /*library_options*/, void** /*library_values*/,
                           unsigned /*library_count*/) {
  if (!is_ready()) return CUDA_ERROR_NOT_INITIALIZED;
  if (is_unsafe_now()) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (state.loads_to_reject > 0) {
    --state.loads_to_reject;
    return CUDA_ERROR_INVALID_IMAGE;
  }
  const bool is_cubin = std::memcmp(code, "\177ELF", 4) == 0;
  if (!is_cubin && std::strstr(static_cast<const char*>(code), ".target") == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  make_handle(library);
  return record(R"({"event":"load","library":)", number(*library), R"(,"output":")", is_cubin ? "cubin" : "ptx", "\"}");
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* symbol) {
  const std::lock_guard lock(state.mutex);
  return give(kernel, reinterpret_cast<CUkernel>(&state.kernels.emplace_back(
                          Kernel{symbol, number(library), state.static_shared, state.max_threads, {}})));
}

// Every variable is an int.
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* symbol) {
  const std::lock_guard lock(state.mutex);
  *bytes = sizeof(int);
  return give<CUdeviceptr>(
      address, number(&state.variables[std::to_string(number(library)) + symbol + std::to_string(contexts.back())]));
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return contexts.empty() ? CUDA_ERROR_INVALID_CONTEXT : give(function, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel handle, CUdevice device) {
  const Kernel& kernel = kernel_of(handle);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return give(value, dynamic_shared(kernel, device));
  if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return give(value, kernel.static_shared);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return give(value, kernel.max_threads);
  return give(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device) {
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
    return record(R"({"event":"carveout","percent":)", value, R"(,"device":)", device, "}");
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
  if (value + kernel_of(handle).static_shared > kMostShared) return CUDA_ERROR_INVALID_VALUE;
  const std::lock_guard lock(state.mutex);
  return give(&kernel_of(handle).dynamic_shared[device], value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*function*/, int threads,
                                                     size_t /*shared*/) {
  return give(blocks, 2048 / threads);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction /*function*/, const CUlaunchConfig* config) {
  const auto& [x, y, z] = config->attrs[0].value.clusterDim;
  return give(clusters, static_cast<int>(100 * (2048 / config->blockDimX) / (x * y * z)));
}

// Only an extension calls these four, where its CUDA runtime is older than 12.8.
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return cuKernelSetAttribute(attribute, value, reinterpret_cast<CUkernel>(function), contexts.back());
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return cuKernelGetAttribute(value, attribute, reinterpret_cast<CUkernel>(function), contexts.back());
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared, unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** parameters) {
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, parameters,
                        nullptr);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** /*extra*/) {
  if (!state.records_launches) return CUDA_SUCCESS;
  if (contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  const Kernel& kernel = kernel_of(function);
  const std::uint64_t threads = std::uint64_t{config->blockDimX} * config->blockDimY * config->blockDimZ;
  if (threads == 0 || std::cmp_greater(threads, kernel.max_threads) || config->blockDimZ > 64 ||
      config->gridDimX > INT32_MAX || std::max(config->gridDimY, config->gridDimZ) > 65535 ||
      std::cmp_greater(config->sharedMemBytes, dynamic_shared(kernel, contexts.back()))) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  std::ostringstream rest;
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const auto& [x, y, z] = config->attrs[i].value.clusterDim;
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      if (state.devices.at(contexts.back()) < 90 || config->gridDimX % x != 0) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
      rest << R"(,"cluster":)" << list_of(x, y, z);
    } else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      if (config->gridDimX > 100 * (2048 / threads)) return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
      rest << R"(,"cooperative":true)";
    } else {
      rest << R"(,"pdl":true)";
    }
  }
  rest << R"(,"parameters":[)" << std::hex;
  for (std::size_t i = 0; i < state.sizes.size(); ++i) {
    rest << (i == 0 ? "\"" : ",\"");
    for (unsigned j = 0; j < state.sizes[i]; ++j)
      rest << (static_cast<unsigned char*>(parameters[i])[j] >> 4)
           << (static_cast<unsigned char*>(parameters[i])[j] & 15);
    rest << '"';
  }
  return record(R"({"event":"launch","symbol":")", kernel.symbol, R"(","library":)", kernel.library, R"(,"device":)",
                contexts.back(), R"(,"stream":)", number(config->hStream), R"(,"grid":)",
                list_of(config->gridDimX, config->gridDimY, config->gridDimZ), R"(,"block":)",
                list_of(config->blockDimX, config->blockDimY, config->blockDimZ), R"(,"shared":)",
                config->sharedMemBytes, rest.str(), "]}");
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                        void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) { return make_handle(stream); }
CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return is_unsafe_now() ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status, stream != nullptr && stream == captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                              : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  std::unique_lock lock(state.mutex);
  const std::uintptr_t earlier = number(state.recorded_on.at(event));
  lock.unlock();
  return record(R"({"event":"wait","stream":)", number(stream), R"(,"for":)", earlier, "}");
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return make_handle(event); }
CUresult cuEventDestroy(CUevent /*event*/) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent /*event*/) { return state.is_busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; }
CUresult cuEventSynchronize(CUevent /*event*/) { return CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float* milliseconds, CUevent /*start*/, CUevent /*end*/) {
  return give(milliseconds, 1.0F);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  const std::lock_guard lock(state.mutex);
  return give(&state.recorded_on[event], stream);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t /*bytes*/) {
  return give<CUdeviceptr>(address, CUdeviceptr{0x70} << 40 | CUdeviceptr{1} << 39);
}
CUresult cuMemFree(CUdeviceptr /*address*/) { return CUDA_SUCCESS; }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  if (is_variable(to) && is_variable(from))
    return cuMemcpyHtoDAsync(to, reinterpret_cast<const void*>(from), bytes, stream);
  return record(R"({"event":"copy","to":)", to, R"(,"from":)", from, R"(,"stream":)", number(stream), R"(,"bytes":)",
                bytes, R"(,"rows":1,"pitch":0})");
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream /*stream*/) {
  if (std::min(copy->srcPitch, copy->dstPitch) < copy->WidthInBytes ||
      std::max(copy->srcPitch, copy->dstPitch) > INT32_MAX)
    return CUDA_ERROR_INVALID_VALUE;
  return record(R"({"event":"copy","to":)", copy->dstDevice, R"(,"bytes":)", copy->WidthInBytes, R"(,"rows":)",
                copy->Height, R"(,"pitch":)", copy->dstPitch, "}");
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream /*stream*/) {
  if (is_variable(to)) std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  int value = 0;
  std::memcpy(&value, from, std::min(bytes, sizeof value));
  return record(R"({"event":"write","value":)", value, "}");
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* /*address*/,
                                const cuuint64_t* shape, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* /*steps*/, CUtensorMapInterleave /*interleave*/,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  std::memset(map, 0, sizeof *map);
  return record(R"({"event":"tensor_map","type":)", type, R"(,"rank":)", rank, R"(,"width":)", shape[0], R"(,"pitch":)",
                rank > 1 ? strides[0] : 0, R"(,"box_width":)", box[0], R"(,"swizzle":)", swizzle, "}");
}
// NOLINTEND(performance-no-int-to-ptr,readability-inconsistent-declaration-parameter-name)
