// Calls of the driver, in place of those of a CUDA runtime that does not take the driver's handles. It comes between
// abi.h and runtime.h.
//
// None of the three includes a header, so one archive serves every release of CUDA and either ABI of the C++ library.
namespace {

// The runtime's types, as far as their values pass through here.
struct Dim3 {
  unsigned x, y, z;
};
using Error = int;
using Stream = void*;
using Size = unsigned long;

// It is a `cudaLaunchConfig_t`, and has the layout of a `CUlaunchConfig` too.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  Size shared;
  Stream stream;
  void* attributes;
  unsigned attribute_count;
};

// The start of a `cudaFuncAttributes`.
struct FunctionAttributes {
  Size sizes[3];
  int numbers[13];
};

// The runtime and the driver give an error the same number.
constexpr Error kSuccess = 0;
constexpr Error kInvalidValue = 1;
constexpr Error kInvalidConfiguration = 9;
constexpr Error kNotSupported = 801;

}  // namespace

extern "C" {
void* dlopen(const char*, int);
void* dlsym(void*, const char*);
Error cudaGetDevice(int*);
Error cudaSetDevice(int);
}

namespace {

// The error that the runtime's `kInvalidValue` stands for in this thread, if it stands for one of the driver's.
thread_local Error error_of_driver = kSuccess;

// Only a call that fails in the runtime can set its last error.
Error invalid_value() {
  error_of_driver = kSuccess;
  return cudaGetDevice(nullptr);
}

Error as_last_error(Error error) {
  if (error == kSuccess) return error;
  invalid_value();
  return error_of_driver = error;
}

void* driver_function(const char* name) {
  constexpr int kLazily = 1;  // RTLD_LAZY
  static void* const library = dlopen("libcuda.so.1", kLazily);
  return dlsym(library, name);
}

template <class... Arguments>
Error call(void* function, Arguments... arguments) {
  return function == nullptr ? kNotSupported : reinterpret_cast<Error (*)(Arguments...)>(function)(arguments...);
}

// The runtime gives a thread its context at the first call that needs one.
void require_context() {
  static void* const get_current = driver_function("cuCtxGetCurrent");
  void* context = nullptr;
  int device = 0;
  if (call(get_current, &context) == kSuccess && context == nullptr && cudaGetDevice(&device) == kSuccess)
    cudaSetDevice(device);
}

template <class... Arguments>
Error call_driver(const char* name, Arguments... arguments) {
  require_context();
  return as_last_error(call(driver_function(name), arguments...));
}

// The limits are the same on every GPU.
bool is_valid_shape(Dim3 grid, Dim3 block) {
  const auto fits = [](Size extent, Size limit) { return extent >= 1 && extent <= limit; };
  if (!fits(grid.x, 0x7fffffff) || !fits(grid.y, 65535) || !fits(grid.z, 65535)) return false;
  return fits(block.z, 64) && fits(Size{block.x} * block.y, 1024 / block.z);
}

Error launch_by_driver(const LaunchConfig& config, const void* kernel, void** arguments) {
  static void* const launch = driver_function("cuLaunchKernelEx");
  require_context();
  const Error error = call(launch, &config, kernel, arguments, static_cast<void**>(nullptr));
  if (error != kInvalidValue) return as_last_error(error);
  return as_last_error(is_valid_shape(config.grid, config.block) ? error : kInvalidConfiguration);
}

Error attributes_by_driver(FunctionAttributes* attributes, const void* function) {
  // The `CUfunction_attribute` of each field.
  constexpr int kSizes[] = {1, 2, 3};
  constexpr int kNumbers[] = {0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14};
  if (attributes == nullptr) return invalid_value();
  const auto value_of = [&](int which) {
    int value = 0;
    call(driver_function("cuFuncGetAttribute"), &value, which, function);
    return value;
  };
  require_context();
  for (int i = 0; i < 3; ++i) attributes->sizes[i] = value_of(kSizes[i]);
  for (int i = 0; i < 13; ++i) attributes->numbers[i] = value_of(kNumbers[i]);
  return kSuccess;
}

}  // namespace
