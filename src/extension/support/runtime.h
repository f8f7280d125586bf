// The code that is linked into each library with lazy kernels. It comes after driver.h.
//
// The CUDA runtime knows a kernel or a variable by the address that nvcc registered for it. So the linker's `--wrap`
// sends the library's own calls here, where a lazy kernel is exchanged for the driver's handle. From 12.8 on the
// runtime takes that as well, and still makes the call. With an older one, driver.h does. Other addresses pass through.
namespace std {
[[noreturn]] __attribute__((visibility("default"))) void __throw_runtime_error(const char*);
}

extern "C" {

extern __attribute__((visibility("default"))) cukiln_extension_table cukiln_extension;

int asprintf(char**, const char*, ...);

Error cudaRuntimeGetVersion(int*);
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

constexpr int kHostToHost = 0;
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;

bool runtime_takes_handles() {
  static const bool takes_them = [] {
    int version = 0;
    return cudaRuntimeGetVersion(&version) == kSuccess && version >= 12080;
  }();
  return takes_them;
}

// Calls `runtime` with what that knows a kernel by, or else `driver` with the kernel's `CUfunction`.
template <class Runtime, class Driver>
Error with_kernel(const void* address, Runtime runtime, Driver driver) {
  const void* const kernel = find(address, cukiln_use_kernel).handle;
  if (kernel == nullptr) return runtime(address);
  return runtime_takes_handles() ? runtime(kernel) : driver(find(address, cukiln_use_function).handle);
}

// For the driver's function `name` that has the runtime's parameters, of which the first or the second is the kernel.
template <class Real, class... Rest>
Error with_kernel_first(Real real, const char* name, const void* address, Rest... rest) {
  return with_kernel(
      address, [&](const void* kernel) { return real(kernel, rest...); },
      [&](const void* function) { return call_driver(name, function, rest...); });
}

template <class Real, class Result, class... Rest>
Error with_kernel_second(Real real, const char* name, Result* result, const void* address, Rest... rest) {
  return with_kernel(
      address, [&](const void* kernel) { return real(result, kernel, rest...); },
      [&](const void* function) { return call_driver(name, result, function, rest...); });
}

// The null stream means the legacy one or the thread's own, by which of the runtime's two functions is called.
enum class NullStream { legacy, per_thread };

Stream for_driver(Stream stream, NullStream meaning) {
  return stream == nullptr && meaning == NullStream::per_thread ? reinterpret_cast<Stream>(2) : stream;
}

// `kernel` is the driver's handle, or null if `address` is not that of a lazy kernel.
template <class Real>
Error launch(Real real, NullStream meaning, const void* address, const void* kernel, Dim3 grid, Dim3 block,
             void** arguments, Size shared, Stream stream) {
  if (kernel == nullptr || runtime_takes_handles())
    return real(kernel != nullptr ? kernel : address, grid, block, arguments, shared, stream);
  return launch_by_driver({grid, block, shared, for_driver(stream, meaning), nullptr, 0}, kernel, arguments);
}

template <class Real>
Error launch_with_config(Real real, NullStream meaning, const LaunchConfig* config, const void* address,
                         void** arguments) {
  return with_kernel(
      address, [&](const void* kernel) { return real(config, kernel, arguments); },
      [&](const void* function) {
        if (config == nullptr) return invalid_value();
        LaunchConfig copy = *config;
        copy.stream = for_driver(copy.stream, meaning);
        return launch_by_driver(copy, function, arguments);
      });
}

template <class Real>
Error launch_together(Real real, NullStream meaning, const void* address, Dim3 grid, Dim3 block, void** arguments,
                      Size shared, Stream stream) {
  return with_kernel(
      address, [&](const void* kernel) { return real(kernel, grid, block, arguments, shared, stream); },
      [&](const void* function) {
        return call_driver("cuLaunchCooperativeKernel", function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                           static_cast<unsigned>(shared), for_driver(stream, meaning), arguments);
      });
}

Error exact_error(Error error) {
  return error == kInvalidValue && error_of_driver != kSuccess ? error_of_driver : error;
}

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
  return launch(__real_cudaLaunchKernel, NullStream::legacy, f, find(f, cukiln_use_kernel).handle, grid, block,
                arguments, shared, stream);
}
WRAP(cudaLaunchKernel_ptsz, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return launch(__real_cudaLaunchKernel_ptsz, NullStream::per_thread, f, find(f, cukiln_use_kernel).handle, grid, block,
                arguments, shared, stream);
}
WRAP(cudaLaunchCooperativeKernel, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared, Stream stream) {
  return launch_together(__real_cudaLaunchCooperativeKernel, NullStream::legacy, f, grid, block, arguments, shared,
                         stream);
}
WRAP(cudaLaunchCooperativeKernel_ptsz, const void* f, Dim3 grid, Dim3 block, void** arguments, Size shared,
     Stream stream) {
  return launch_together(__real_cudaLaunchCooperativeKernel_ptsz, NullStream::per_thread, f, grid, block, arguments,
                         shared, stream);
}
WRAP(cudaLaunchKernelExC, const LaunchConfig* config, const void* f, void** arguments) {
  return launch_with_config(__real_cudaLaunchKernelExC, NullStream::legacy, config, f, arguments);
}
WRAP(cudaLaunchKernelExC_ptsz, const LaunchConfig* config, const void* f, void** arguments) {
  return launch_with_config(__real_cudaLaunchKernelExC_ptsz, NullStream::per_thread, config, f, arguments);
}

WRAP(cudaPeekAtLastError, void) { return exact_error(__real_cudaPeekAtLastError()); }
WRAP(cudaGetLastError, void) {
  const Error exact = exact_error(__real_cudaGetLastError());
  error_of_driver = kSuccess;
  return exact;
}

WRAP(cudaFuncSetAttribute, const void* f, int which, int value) {
  return with_kernel_first(__real_cudaFuncSetAttribute, "cuFuncSetAttribute", f, which, value);
}
WRAP(cudaFuncGetAttributes, FunctionAttributes* attributes, const void* f) {
  return with_kernel(
      f, [&](const void* kernel) { return __real_cudaFuncGetAttributes(attributes, kernel); },
      [&](const void* function) { return attributes_by_driver(attributes, function); });
}
// Even 12.8 takes no handle for the first of these five, so the driver gets them all.
WRAP(cudaFuncSetCacheConfig, const void* f, int config) {
  const void* const function = find(f, cukiln_use_function).handle;
  return function == nullptr ? __real_cudaFuncSetCacheConfig(f, config)
                             : call_driver("cuFuncSetCacheConfig", function, config);
}
WRAP(cudaFuncSetSharedMemConfig, const void* f, int config) {
  const void* const function = find(f, cukiln_use_function).handle;
  return function == nullptr ? __real_cudaFuncSetSharedMemConfig(f, config)
                             : call_driver("cuFuncSetSharedMemConfig", function, config);
}
WRAP(cudaFuncGetName, const char** name, const void* f) {
  const void* const function = find(f, cukiln_use_function).handle;
  return function == nullptr ? __real_cudaFuncGetName(name, f) : call_driver("cuFuncGetName", name, function);
}
WRAP(cudaFuncGetParamInfo, const void* f, Size index, Size* offset, Size* size) {
  const void* const function = find(f, cukiln_use_function).handle;
  return function == nullptr ? __real_cudaFuncGetParamInfo(f, index, offset, size)
                             : call_driver("cuFuncGetParamInfo", function, index, offset, size);
}
WRAP(cudaFuncGetParamCount, const void* f, Size* count) {
  const void* const function = find(f, cukiln_use_function).handle;
  return function == nullptr ? __real_cudaFuncGetParamCount(f, count)
                             : call_driver("cuFuncGetParamCount", function, count);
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
  return with_kernel_second(__real_cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                            "cuOccupancyMaxActiveBlocksPerMultiprocessor", blocks, f, threads, shared);
}
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int* blocks, const void* f, int threads, Size shared,
     unsigned flags) {
  return with_kernel_second(__real_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                            "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", blocks, f, threads, shared, flags);
}
WRAP(cudaOccupancyAvailableDynamicSMemPerBlock, Size* shared, const void* f, int blocks, int threads) {
  return with_kernel_second(__real_cudaOccupancyAvailableDynamicSMemPerBlock, "cuOccupancyAvailableDynamicSMemPerBlock",
                            shared, f, blocks, threads);
}
WRAP(cudaOccupancyMaxPotentialClusterSize, int* size, const void* f, const LaunchConfig* config) {
  return with_kernel_second(__real_cudaOccupancyMaxPotentialClusterSize, "cuOccupancyMaxPotentialClusterSize", size, f,
                            config);
}
WRAP(cudaOccupancyMaxActiveClusters, int* clusters, const void* f, const LaunchConfig* config) {
  return with_kernel_second(__real_cudaOccupancyMaxActiveClusters, "cuOccupancyMaxActiveClusters", clusters, f, config);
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
  const void* kernel = __atomic_load_n(&static_cast<cukiln_stub*>(record)->kernel, __ATOMIC_ACQUIRE);
  if (kernel == nullptr) kernel = find(record, cukiln_use_kernel).handle;
  if (has_stream_per_thread != 0) {
    launch(__real_cudaLaunchKernel_ptsz, NullStream::per_thread, record, kernel, grid, block, arguments, shared,
           stream);
  } else {
    launch(__real_cudaLaunchKernel, NullStream::legacy, record, kernel, grid, block, arguments, shared, stream);
  }
}

// A text with a line's number in it, which lasts as long as the process.
extern "C" const char* __cukiln_join(const char* before, int line, const char* after) {
  char* text = nullptr;
  return asprintf(&text, "%s%d%s", before, line, after) < 0 ? before : text;
}
