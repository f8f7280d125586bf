// All that the runtime calls in torch's libraries, but for operators.
//
// The functions of the C shim keep their meaning in every release. The others are named by their symbols, which spell
// their parameters, and are weak. Where a release has changed one, each form is listed. A test compares this list with
// the oldest release and the newest.
#pragma once

// clang-format off
#include <cukiln/torch.h>
#include <cukiln/light/casters.h>
#include <cukiln/light/cuda_state.h>
// clang-format on

#include <exception>

// A handle of the shim is the address of a tensor. Each function returns 0 if it succeeds.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {
int32_t aoti_torch_assign_tensors(const void* source, void* target);
int32_t aoti_torch_delete_tensor_object(at::Tensor* tensor);
int32_t aoti_torch_get_data_ptr(const at::Tensor* tensor, void** data);
int32_t aoti_torch_get_dim(const at::Tensor* tensor, int64_t* rank);
int32_t aoti_torch_get_numel(const at::Tensor* tensor, int64_t* count);
int32_t aoti_torch_get_sizes(const at::Tensor* tensor, int64_t** sizes);
int32_t aoti_torch_get_strides(const at::Tensor* tensor, int64_t** strides);
int32_t aoti_torch_get_storage_offset(const at::Tensor* tensor, int64_t* offset);
int32_t aoti_torch_get_dtype(const at::Tensor* tensor, int32_t* dtype);
int32_t aoti_torch_get_device_type(const at::Tensor* tensor, int32_t* type);
int32_t aoti_torch_get_device_index(const at::Tensor* tensor, int32_t* index);
int32_t aoti_torch_create_tensor_from_blob_v2(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                                              int64_t offset, int32_t dtype, int32_t device_type, int32_t device_index,
                                              at::Tensor** tensor, int32_t layout, const uint8_t* metadata,
                                              int64_t metadata_bytes);
int32_t aoti_torch_empty_strided(int64_t rank, const int64_t* sizes, const int64_t* strides, int32_t dtype,
                                 int32_t device_type, int32_t device_index, at::Tensor** tensor);
bool aoti_torch_grad_mode_is_enabled();
void aoti_torch_grad_mode_set_enabled(bool is_enabled);
// The oldest releases lack these.
[[gnu::weak]] int32_t aoti_torch_get_layout(const at::Tensor* tensor, int32_t* layout);
[[gnu::weak]] void aoti_torch_warn(const char* function, const char* file, uint32_t line, const char* message);
[[gnu::weak]] int32_t aoti_torch_library_init_impl(const char* space, const char* key, const char* file, uint32_t line,
                                                   void** library);
[[gnu::weak]] int32_t aoti_torch_delete_library_object(void* library);
/// It came with torch 2.10, after the two above.
[[gnu::weak]] int32_t torch_library_impl(void* library, const char* name, void (*kernel)(uint64_t*, uint64_t, uint64_t),
                                         uint64_t version);
}

#define TORCH_SYMBOL(symbol) __asm__(symbol) __attribute__((weak))

namespace cukiln::light::libtorch {

using Indices = c10::ArrayRef<at::indexing::TensorIndex>;

/// Room for any release's `PhiloxCudaState`.
using PhiloxBytes = std::array<uint64_t, 8>;

extern char undefined_tensor TORCH_SYMBOL("_ZN3c1019UndefinedTensorImpl10_singletonE");
bool has_storage(const void* tensor_state) TORCH_SYMBOL("_ZNK3c1010TensorImpl11has_storageEv");
bool requires_grad(const void* tensor_state) TORCH_SYMBOL("_ZNK3c1010TensorImpl13requires_gradEv");
void set_requires_grad(void* tensor_state, bool value) TORCH_SYMBOL("_ZN3c1010TensorImpl17set_requires_gradEb");
c10::ScalarType default_dtype() TORCH_SYMBOL("_ZN3c1031get_default_dtype_as_scalartypeEv");
void print_device_type(std::ostream& stream, c10::DeviceType type) TORCH_SYMBOL("_ZN3c10lsERSoNS_10DeviceTypeE");
void print_tensor(std::ostream& stream, const at::Tensor& tensor, int64_t width)
    TORCH_SYMBOL("_ZN2at5printERSoRKNS_6TensorEl");
bool has_small_offsets(const at::Tensor& tensor, int64_t limit)
    TORCH_SYMBOL("_ZN2at6native20canUse32BitIndexMathERKNS_10TensorBaseEl");

at::Tensor index(const at::Tensor* tensor, Indices indices)
    TORCH_SYMBOL("_ZNK2at6Tensor5indexEN3c108ArrayRefINS_8indexing11TensorIndexEEE");
void put_tensor(at::Tensor* tensor, Indices indices, const at::Tensor& value)
    TORCH_SYMBOL("_ZN2at6Tensor10index_put_EN3c108ArrayRefINS_8indexing11TensorIndexEEERKS0_");
void put_scalar(at::Tensor* tensor, Indices indices, const c10::Scalar& value)
    TORCH_SYMBOL("_ZN2at6Tensor10index_put_EN3c108ArrayRefINS_8indexing11TensorIndexEEERKNS1_6ScalarE");

void* context() TORCH_SYMBOL("_ZN2at13globalContextEv");
bool wants_determinism(void* context) TORCH_SYMBOL("_ZNK2at7Context23deterministicAlgorithmsEv");

void alert(const std::string_view& caller)
    TORCH_SYMBOL("_ZN2at7Context21alertNotDeterministicERKSt17basic_string_viewIcSt11char_traitsIcEE");
/// Its view has the address first, and the standard one has the length first.
void old_alert(const std::pair<const char*, size_t>& caller)
    TORCH_SYMBOL("_ZN2at7Context21alertNotDeterministicERKN3c1017basic_string_viewIcEE");

int thread_count() TORCH_SYMBOL("_ZN2at15get_num_threadsEv");
int thread_number() TORCH_SYMBOL("_ZN2at14get_thread_numEv");
void set_thread_number(int number) TORCH_SYMBOL("_ZN2at8internal14set_thread_numEi");
bool is_in_parallel_loop() TORCH_SYMBOL("_ZN2at18in_parallel_regionEv");

StreamId current_stream(c10::DeviceIndex device) TORCH_SYMBOL("_ZN3c104cuda20getCurrentCUDAStreamEa");
StreamId default_stream(c10::DeviceIndex device) TORCH_SYMBOL("_ZN3c104cuda20getDefaultCUDAStreamEa");
StreamId pooled_stream(bool is_urgent, c10::DeviceIndex device) TORCH_SYMBOL("_ZN3c104cuda17getStreamFromPoolEba");
void set_current_stream(StreamId stream) TORCH_SYMBOL("_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE");
void* stream_handle(const StreamId* stream) TORCH_SYMBOL("_ZNK3c104cuda10CUDAStream6streamEv");
c10::DeviceIndex current_gpu() TORCH_SYMBOL("_ZN3c104cuda14current_deviceEv");
c10::DeviceIndex gpu_count() TORCH_SYMBOL("_ZN3c104cuda12device_countEv");
c10::DeviceIndex exchange_gpu(c10::DeviceIndex device) TORCH_SYMBOL("_ZN3c104cuda14ExchangeDeviceEa");
int restore_gpu(c10::DeviceIndex device) TORCH_SYMBOL("_ZN3c104cuda14MaybeSetDeviceEa");
void* gpu_properties(c10::DeviceIndex device) TORCH_SYMBOL("_ZN2at4cuda19getDevicePropertiesEa");
void* blas_handle(bool sets_up) TORCH_SYMBOL("_ZN2at4cuda24getCurrentCUDABlasHandleEb");
void* old_blas_handle() TORCH_SYMBOL("_ZN2at4cuda24getCurrentCUDABlasHandleEv");
const at::Generator& default_generator(c10::DeviceIndex device)
    TORCH_SYMBOL("_ZN2at4cuda6detail23getDefaultCUDAGeneratorEa");
PhiloxBytes reserve_philox(void* generator_state, uint64_t increment)
    TORCH_SYMBOL("_ZN2at17CUDAGeneratorImpl17philox_cuda_stateEm");

void check_cuda(int status, const char* file, const char* function, unsigned line, bool lists_assertions, void* log)
    TORCH_SYMBOL("_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jbPNS0_19CUDAErrorLogCaptureE");
void old_check_cuda(int status, const char* file, const char* function, unsigned line, bool lists_assertions)
    TORCH_SYMBOL("_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jb");
void oldest_check_cuda(int status, const char* file, const char* function, int line, bool lists_assertions)
    TORCH_SYMBOL("_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_ib");

Object wrap_tensor(const at::Tensor& tensor) TORCH_SYMBOL("_Z16THPVariable_WrapRKN2at10TensorBaseE");
Object old_wrap_tensor(at::Tensor tensor) TORCH_SYMBOL("_Z16THPVariable_WrapN2at10TensorBaseE");
Object wrap_generator(const at::Generator& generator) TORCH_SYMBOL("_Z17THPGenerator_WrapRKN2at9GeneratorE");
Object old_wrap_generator(at::Generator generator) TORCH_SYMBOL("_Z17THPGenerator_WrapN2at9GeneratorE");
at::Generator unwrap_generator(Object object) TORCH_SYMBOL("_Z19THPGenerator_UnwrapP7_object");
void raise_in_python(const std::exception_ptr& error)
    TORCH_SYMBOL("_ZN5torch29translate_exception_to_pythonERKNSt15__exception_ptr13exception_ptrE");
void start_catching_warnings(void* handler) TORCH_SYMBOL("_ZN5torch16PyWarningHandlerC1Ev");
void issue_caught_warnings(void* handler) TORCH_SYMBOL("_ZN5torch16PyWarningHandlerD1Ev");

}  // namespace cukiln::light::libtorch
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)

namespace cukiln::light {

[[noreturn]] void fail_for_missing_symbol();

/// Returns one of the weak functions, or throws if this torch lacks it.
template <class Function>
Function* required(Function* function) {
  if (function == nullptr) fail_for_missing_symbol();
  return function;
}

/// For a torch whose shim cannot tell.
c10::Layout layout_through_python(const at::Tensor& tensor);
void warn_through_python(const char* message);

/// A counted reference to the `TensorImpl` at `state`.
at::Tensor tensor_with_state(void* state);

/// Each dtype's name in torch's module; null if the light headers do not know it.
const char* python_name(c10::ScalarType type);

}  // namespace cukiln::light
