// The macros and the types of torch that device code and host code share. NVRTC gets them through cukiln/torch.h, and
// an extension's host compiler through its light headers. Each of those first defines `__CUKILN_SHARED`, which marks a
// function of both sides, and `__CUKILN_MATH`, which is the scope of the math functions for float. They define
// `__CUKILN_HAS_CUDAS_FLOATS` if they have included `__half` and `__nv_bfloat16`.
//
// Where torch's releases differ, a file under /<flags>/torch says how this one behaves; see
// src/source/torch_release.hpp.
#pragma once

#ifdef __CUDACC__
#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_NOINLINE __noinline__
#else
#define C10_HOST_DEVICE
#define C10_DEVICE
#define C10_HOST
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_NOINLINE __attribute__((noinline))
#endif
#define C10_RESTRICT __restrict__
#define C10_UNUSED __attribute__((unused))
#define C10_LIKELY(__condition) __builtin_expect(static_cast<bool>(__condition), 1)
#define C10_UNLIKELY(__condition) __builtin_expect(static_cast<bool>(__condition), 0)
#define C10_STRINGIZE_IMPL(__x) #__x
#define C10_STRINGIZE(__x) C10_STRINGIZE_IMPL(__x)
#define C10_CONCATENATE_IMPL(__a, __b) __a##__b
#define C10_CONCATENATE(__a, __b) C10_CONCATENATE_IMPL(__a, __b)
#define C10_NODISCARD [[nodiscard]]
#define C10_ALWAYS_INLINE_ATTRIBUTE __attribute__((always_inline))
#define C10_WARP_SIZE 32
#define C10_API
#define C10_EXPORT
#define TORCH_API
#define TORCH_CUDA_CPP_API
#define TORCH_CUDA_CU_API
#define C10_DIAGNOSTIC_PUSH_AND_IGNORED_IF_DEFINED(__warning)
#define C10_DIAGNOSTIC_POP()
#define C10_CLANG_DIAGNOSTIC_PUSH()
#define C10_CLANG_DIAGNOSTIC_POP()
#define C10_CLANG_DIAGNOSTIC_IGNORE(__warning)
#define C10_CLANG_HAS_WARNING(__warning) 0
#define __ubsan_ignore_undefined__
#define __ubsan_ignore_float_divide_by_zero__
#define __ubsan_ignore_signed_int_overflow__

#ifdef __CUDACC__
#include "kernel_macros.h"
#endif

namespace c10 {

enum class ScalarType : int8_t {
  // clang-format off
  Byte, Char, Short, Int, Long, Half, Float, Double, ComplexHalf, ComplexFloat, ComplexDouble, Bool, QInt8, QUInt8, QInt32,
  BFloat16, QUInt4x2, QUInt2x4, Bits1x8, Bits2x4, Bits4x2, Bits8, Bits16, Float8_e5m2, Float8_e4m3fn, Float8_e5m2fnuz,
  Float8_e4m3fnuz, UInt16, UInt32, UInt64, Float8_e8m0fnu = 44, Float4_e2m1fn_x2,
// clang-format on
#if defined(__cukiln_uses_Undefined) || defined(__cukiln_uses_NumOptions)
#include "/<flags>/torch/dtype_count"
  Undefined = __cukiln_torch_dtype_count,
  NumOptions,
#endif
};
constexpr ScalarType kByte = ScalarType::Byte, kChar = ScalarType::Char, kShort = ScalarType::Short,
                     kInt = ScalarType::Int, kLong = ScalarType::Long, kHalf = ScalarType::Half,
                     kFloat = ScalarType::Float, kDouble = ScalarType::Double, kBool = ScalarType::Bool,
                     kBFloat16 = ScalarType::BFloat16, kFloat8_e5m2 = ScalarType::Float8_e5m2,
                     kFloat8_e4m3fn = ScalarType::Float8_e4m3fn, kFloat8_e5m2fnuz = ScalarType::Float8_e5m2fnuz,
                     kFloat8_e4m3fnuz = ScalarType::Float8_e4m3fnuz, kComplexHalf = ScalarType::ComplexHalf,
                     kComplexFloat = ScalarType::ComplexFloat, kComplexDouble = ScalarType::ComplexDouble,
                     kUInt16 = ScalarType::UInt16, kUInt32 = ScalarType::UInt32, kUInt64 = ScalarType::UInt64;
enum class DeviceType : int8_t { CPU, CUDA, HIP = 6, XLA = 9, XPU = 12, MPS, Meta, PrivateUse1 = 20 };
typedef int8_t DeviceIndex;

struct Half;
struct BFloat16;
struct Float8_e4m3fn;
struct Float8_e5m2;
struct Float8_e4m3fnuz;
struct Float8_e5m2fnuz;
struct Float8_e8m0fnu;
template <class _Tp>
struct complex;

namespace cuda {}
namespace detail {}

}  // namespace c10

namespace at {

using namespace c10;
namespace native {}
namespace detail {}
namespace cuda {
using namespace c10::cuda;
namespace detail {}
}  // namespace cuda

}  // namespace at

namespace torch {

using namespace at;
namespace headeronly {
using namespace at;
}
namespace stable {}

}  // namespace torch

// A source that names these must go to NVRTC through a device view; see src/dialect/tensor_classes.hpp.
#if !defined(__CUDACC_RTC__) || defined(__cukiln_uses___cukiln_view)
namespace c10 {
template <class _Tp>
class ArrayRef;
using IntArrayRef = ArrayRef<int64_t>;
}  // namespace c10
namespace at {
class Tensor;
using TensorList = ArrayRef<Tensor>;
}  // namespace at
namespace torch {
namespace stable {
class Tensor;
}
}  // namespace torch
#endif

#include "floats.h"
#ifdef __cukiln_uses_Float8_
#include "float8.h"
#endif
#if defined(__cukiln_uses_numeric_limits) || defined(__cukiln_uses_BlockReduceMax)
#include "limits.h"
#endif
#if defined(__cukiln_uses_complex) || defined(__cukiln_uses_kComplex) || defined(__cukiln_uses_Complex) || \
    defined(__cukiln_uses_polar)
#include "complex.h"
#endif
#if defined(__cukiln_uses_TensorAccessor) || defined(__cukiln_uses_PackedTensorAccessor) ||    \
    defined(__cukiln_uses_GenericPackedTensorAccessor) || defined(__cukiln_uses_HeaderOnly) || \
    defined(__cukiln_uses_RestrictPtrTraits) || defined(__cukiln_uses_DefaultPtrTraits)
#include "accessors.h"
#endif
#include "traits.h"
#if defined(__cukiln_uses_convert) || defined(__cukiln_uses_static_cast_with)
#include "convert.h"
#endif
#include "utilities.h"
#if defined(__cukiln_uses_Philox) || defined(__cukiln_uses_philox)
#include "philox.h"
#endif
