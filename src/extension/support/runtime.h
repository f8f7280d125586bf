// The code that is linked into each library with lazy kernels. It comes after abi.h, and before the library's table.
//
// The CUDA runtime knows a kernel or a variable by the address that nvcc registered for it. So the linker's `--wrap`
// sends the library's own calls here, where a lazy kernel is exchanged for the driver's handle, which the runtime takes
// as well. The runtime still makes each call, so its errors reach `cudaGetLastError`. Other addresses pass through.
//
// It includes no header, since <stdexcept> alone would triple the time of its compile, which every link waits for.
namespace std {
[[noreturn]] __attribute__((visibility("default"))) void __throw_runtime_error(const char*);
}

namespace {

// The runtime's types, as far as their values pass through here.
struct Dim3 {
  unsigned x, y, z;
};
using Error = int;
using Stream = void*;
using Size = unsigned long;
constexpr Error kSuccess = 0;
constexpr int kHostToHost = 0;
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;

}  // namespace

extern "C" {

extern __attribute__((visibility("default"))) cukiln_extension_table cukiln_extension;

void* dlopen(const char*, int);
void* dlsym(void*, const char*);
int asprintf(char**, const char*, ...);

Error cudaGetDevice(int*);
Error __cudaPopCallConfiguration(Dim3*, Dim3*, Size*, Stream*);
Error cudaMemcpy(void*, const void*, Size, int);
Error cudaMemcpy_ptds(void*, const void*, Size, int);
Error cudaMemcpyAsync(void*, const void*, Size, int, Stream);
Error cudaMemcpyAsync_ptsz(void*, const void*, Size, int, Stream);

// A static constructor has asked for a kernel, while cukiln is still loading the library. A wheel has its own.
__attribute__((weak)) void cukiln_extension_bootstrap(cukiln_extension_table* table) {
  constexpr int kOnlyIfLoaded = 5;  // RTLD_LAZY | RTLD_NOLOAD
  void* const library = dlopen("libcukiln.so", kOnlyIfLoaded);
  void* const connect = library == nullptr ? nullptr : dlsym(library, "cukiln_connect_loading");
  if (connect != nullptr) reinterpret_cast<void (*)(cukiln_extension_table*)>(connect)(table);
}

}  // extern "C"

namespace {

cukiln_found find(const void* address, cukiln_use use) {
  if (__atomic_load_n(&cukiln_extension.find, __ATOMIC_ACQUIRE) == nullptr)
    cukiln_extension_bootstrap(&cukiln_extension);
  if (cukiln_extension.find == nullptr)
    std::__throw_runtime_error("this library's kernels are compiled by cukiln, so load it with cukiln.extension.load");
  const cukiln_found found = cukiln_extension.find(cukiln_extension.context, address, use);
  if (found.error != nullptr) std::__throw_runtime_error(found.error);
  return found;
}

const void* exchange(const void* address, cukiln_use use) {
  const void* const handle = find(address, use).handle;
  return handle != nullptr ? handle : address;
}

const void* kernel(const void* address) { return exchange(address, cukiln_use_kernel); }
const void* function(const void* address) { return exchange(address, cukiln_use_function); }

// These two fail in the runtime, which is the one way to set its last error.
Error invalid_value() { return cudaGetDevice(nullptr); }
Error invalid_direction() {
  char byte = 0;
  return cudaMemcpy(&byte, &byte, 1, -1);
}

// Calls `copy` with the address of a part of a variable, after the checks that the runtime would make.
template <class Copy>
Error copy_part(const cukiln_found& variable, Size count, Size offset, bool is_backwards, Copy copy) {
  if (count == 0) return kSuccess;
  if (offset > variable.bytes || count > variable.bytes - offset) return invalid_value();
  return is_backwards ? invalid_direction() : copy(static_cast<char*>(variable.handle) + offset);
}

template <class T>
Error give(T* place, T value) {
  if (place == nullptr) return invalid_value();
  *place = value;
  return kSuccess;
}

}  // namespace

// The linker is told to wrap each name that follows `WRAP(`. Not every release of the runtime has them all.
#define WRAP(name, ...)                                                                     \
  extern "C" __attribute__((weak, visibility("default"))) Error __real_##name(__VA_ARGS__); \
  extern "C" Error __wrap_##name(__VA_ARGS__)

WRAP(cudaLaunchKernel, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return __real_cudaLaunchKernel(kernel(f), grid, block, arguments, shared, stream);
}
WRAP(cudaLaunchKernel_ptsz, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return __real_cudaLaunchKernel_ptsz(kernel(f), grid, block, arguments, shared, stream);
}
WRAP(cudaLaunchCooperativeKernel, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return __real_cudaLaunchCooperativeKernel(function(f), grid, block, arguments, shared, stream);
}
WRAP(cudaLaunchCooperativeKernel_ptsz, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared,
     Stream stream) {
  return __real_cudaLaunchCooperativeKernel_ptsz(function(f), grid, block, arguments, shared, stream);
}
WRAP(cudaLaunchKernelExC, const void* config, const void* f, void** arguments) {
  return __real_cudaLaunchKernelExC(config, kernel(f), arguments);
}
WRAP(cudaLaunchKernelExC_ptsz, const void* config, const void* f, void** arguments) {
  return __real_cudaLaunchKernelExC_ptsz(config, kernel(f), arguments);
}

WRAP(cudaFuncSetAttribute, const void* f, int which, int value) {
  return __real_cudaFuncSetAttribute(function(f), which, value);
}
WRAP(cudaFuncGetAttributes, void* attributes, const void* f) {
  return __real_cudaFuncGetAttributes(attributes, function(f));
}
WRAP(cudaFuncSetCacheConfig, const void* f, int config) { return __real_cudaFuncSetCacheConfig(function(f), config); }
WRAP(cudaFuncSetSharedMemConfig, const void* f, int config) {
  return __real_cudaFuncSetSharedMemConfig(function(f), config);
}
WRAP(cudaFuncGetName, const char** name, const void* f) { return __real_cudaFuncGetName(name, function(f)); }
WRAP(cudaFuncGetParamInfo, const void* f, Size index, Size* offset, Size* size) {
  return __real_cudaFuncGetParamInfo(function(f), index, offset, size);
}
WRAP(cudaGetFuncBySymbol, void** result, const void* f) {
  void* const handle = find(f, cukiln_use_function).handle;
  return handle != nullptr ? give(result, handle) : __real_cudaGetFuncBySymbol(result, f);
}
WRAP(cudaGetKernel, void** result, const void* f) {
  void* const handle = find(f, cukiln_use_kernel).handle;
  return handle != nullptr ? give(result, handle) : __real_cudaGetKernel(result, f);
}

WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int* blocks, const void* f, int threads, Size shared) {
  return __real_cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function(f), threads, shared);
}
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int* blocks, const void* f, int threads, Size shared,
     unsigned flags) {
  return __real_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function(f), threads, shared, flags);
}
WRAP(cudaOccupancyAvailableDynamicSMemPerBlock, Size* shared, const void* f, int blocks, int threads) {
  return __real_cudaOccupancyAvailableDynamicSMemPerBlock(shared, function(f), blocks, threads);
}
WRAP(cudaOccupancyMaxPotentialClusterSize, int* size, const void* f, const void* config) {
  return __real_cudaOccupancyMaxPotentialClusterSize(size, function(f), config);
}
WRAP(cudaOccupancyMaxActiveClusters, int* clusters, const void* f, const void* config) {
  return __real_cudaOccupancyMaxActiveClusters(clusters, function(f), config);
}

WRAP(cudaGetSymbolAddress, void** address, const void* symbol) {
  const cukiln_found variable = find(symbol, cukiln_use_variable);
  return variable.handle != nullptr ? give(address, variable.handle) : __real_cudaGetSymbolAddress(address, symbol);
}
WRAP(cudaGetSymbolSize, Size* size, const void* symbol) {
  const cukiln_found variable = find(symbol, cukiln_use_variable);
  return variable.handle != nullptr ? give(size, variable.bytes) : __real_cudaGetSymbolSize(size, symbol);
}

namespace {

// `rest` is the stream of an asynchronous copy.
template <class Real, class Copy, class... Rest>
Error copy_to_symbol(Real real, Copy copy, const void* symbol, const void* from, Size count, Size offset, int kind,
                     Rest... rest) {
  const cukiln_found variable = find(symbol, cukiln_use_variable);
  if (variable.handle == nullptr) return real(symbol, from, count, offset, kind, rest...);
  return copy_part(variable, count, offset, kind == kHostToHost || kind == kDeviceToHost,
                   [&](void* part) { return copy(part, from, count, kind, rest...); });
}

template <class Real, class Copy, class... Rest>
Error copy_from_symbol(Real real, Copy copy, void* to, const void* symbol, Size count, Size offset, int kind,
                       Rest... rest) {
  const cukiln_found variable = find(symbol, cukiln_use_variable);
  if (variable.handle == nullptr) return real(to, symbol, count, offset, kind, rest...);
  return copy_part(variable, count, offset, kind == kHostToHost || kind == kHostToDevice,
                   [&](void* part) { return copy(to, part, count, kind, rest...); });
}

}  // namespace

WRAP(cudaMemcpyToSymbol, const void* symbol, const void* from, Size count, Size offset, int kind) {
  return copy_to_symbol(__real_cudaMemcpyToSymbol, cudaMemcpy, symbol, from, count, offset, kind);
}
WRAP(cudaMemcpyToSymbol_ptds, const void* symbol, const void* from, Size count, Size offset, int kind) {
  return copy_to_symbol(__real_cudaMemcpyToSymbol_ptds, cudaMemcpy_ptds, symbol, from, count, offset, kind);
}
WRAP(cudaMemcpyToSymbolAsync, const void* symbol, const void* from, Size count, Size offset, int kind, Stream stream) {
  return copy_to_symbol(__real_cudaMemcpyToSymbolAsync, cudaMemcpyAsync, symbol, from, count, offset, kind, stream);
}
WRAP(cudaMemcpyToSymbolAsync_ptsz, const void* symbol, const void* from, Size count, Size offset, int kind,
     Stream stream) {
  return copy_to_symbol(__real_cudaMemcpyToSymbolAsync_ptsz, cudaMemcpyAsync_ptsz, symbol, from, count, offset, kind,
                        stream);
}
WRAP(cudaMemcpyFromSymbol, void* to, const void* symbol, Size count, Size offset, int kind) {
  return copy_from_symbol(__real_cudaMemcpyFromSymbol, cudaMemcpy, to, symbol, count, offset, kind);
}
WRAP(cudaMemcpyFromSymbol_ptds, void* to, const void* symbol, Size count, Size offset, int kind) {
  return copy_from_symbol(__real_cudaMemcpyFromSymbol_ptds, cudaMemcpy_ptds, to, symbol, count, offset, kind);
}
WRAP(cudaMemcpyFromSymbolAsync, void* to, const void* symbol, Size count, Size offset, int kind, Stream stream) {
  return copy_from_symbol(__real_cudaMemcpyFromSymbolAsync, cudaMemcpyAsync, to, symbol, count, offset, kind, stream);
}
WRAP(cudaMemcpyFromSymbolAsync_ptsz, void* to, const void* symbol, Size count, Size offset, int kind, Stream stream) {
  return copy_from_symbol(__real_cudaMemcpyFromSymbolAsync_ptsz, cudaMemcpyAsync_ptsz, to, symbol, count, offset, kind,
                          stream);
}

// What every stub calls. The launch before it has pushed its configuration, as one that nvcc has compiled does, so
// either kind of file can launch the kernels of the other.
extern "C" void __cukiln_launch(void* record, void** arguments, int has_stream_per_thread) {
  Dim3 grid;
  Dim3 block;
  Size shared;
  Stream stream;
  if (__cudaPopCallConfiguration(&grid, &block, &shared, &stream) != kSuccess) return;
  const void* handle = __atomic_load_n(&static_cast<cukiln_stub*>(record)->kernel, __ATOMIC_ACQUIRE);
  if (handle == nullptr) handle = kernel(record);
  const auto launch = has_stream_per_thread != 0 ? __real_cudaLaunchKernel_ptsz : __real_cudaLaunchKernel;
  launch(handle, grid, block, arguments, shared, stream);
}

// A text with a line's number in it, which lasts as long as the process.
extern "C" const char* __cukiln_join(const char* before, int line, const char* after) {
  char* text = nullptr;
  return asprintf(&text, "%s%d%s", before, line, after) < 0 ? before : text;
}
