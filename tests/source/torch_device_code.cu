// Stores what torch's device code gives for ten floats. The tests build it with torch's headers and with the stand-ins.
#include <ATen/AccumulateType.h>
#include <ATen/core/Array.h>
#include <c10/util/Load.h>
#include <c10/util/TypeCast.h>
#include <c10/util/bit_cast.h>
#include <c10/util/complex.h>
#include <c10/util/irange.h>
#include <torch/version.h>

#include <ATen/cuda/detail/OffsetCalculator.cuh>
#include <ATen/cuda/detail/PhiloxCudaStateRaw.cuh>
#include <ATen/native/cuda/KernelUtils.cuh>

#define RELEASE (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR)

struct Output {
  double* next;

  template <class... Values>
  __device__ void operator()(Values... values) {
    (put(values), ...);
  }
  template <class T>
  __device__ void put(T value) {
    *next++ = static_cast<double>(value);
  }
  template <class T>
  __device__ void put(c10::complex<T> value) {
    put(value.real());
    put(value.imag());
  }
};

template <class T>
__device__ void limits(Output& out) {
  using L = std::numeric_limits<T>;
  out(L::min().x, L::max().x, L::lowest().x, L::epsilon().x, L::round_error().x, L::digits, L::digits10,
      L::max_digits10, L::min_exponent, L::min_exponent10, L::max_exponent, L::max_exponent10, L::is_signed,
      L::is_iec559, L::has_infinity, L::has_quiet_NaN, L::has_signaling_NaN, int(L::has_denorm), L::has_denorm_loss);
}

template <class T>
__device__ void narrow(Output& out, const float* x) {
  limits<T>(out);
  for (int i = 0; i < 10; ++i) out(T(x[i]).x, float(T(x[i] / 1024)));
  // Each lies just above a tie of one of the formats, where rounding twice differs from rounding once.
  for (const double tie : {0x1p-11, 0x1p-8, 0x1p-4, 0x1p-3, 0x1p-1}) out(c10::convert<T>(1 + tie + x[0] * 0x1p-40).x);
}

__device__ void offsets(Output& out, unsigned flat) {
  using Calculator = OffsetCalculator<2, uint32_t, true>;
  out(sizeof(Calculator), sizeof(OffsetCalculator<0, uint64_t>), sizeof(Calculator::offset_type));
  // The host makes these. Its divisors here are 7 and 3.
  struct {
    int dims = 2;
    unsigned dividers[MAX_DIMS][3] = {{7, 613566757, 3}, {3, 1431655766, 2}};
    int strides[MAX_DIMS][2] = {{1, -5}, {100, 2}};
  } bytes;
  alignas(8) char storage[sizeof(Calculator)];
  memcpy(storage, &bytes, sizeof(storage));
  const Calculator& calculator = *reinterpret_cast<const Calculator*>(storage);
  const auto found = calculator.get(flat);
  out(found[0], found[1], calculator.sizes_[0].div(flat), calculator.sizes_[1].mod(flat));
  out(TrivialOffsetCalculator<2>().get(flat)[1]);
}

extern "C" __global__ void k(double* o, const float* x) {
  Output out{o};
  out(RELEASE, at::ScalarType::Undefined, sizeof(at::PhiloxCudaState));
  narrow<c10::Half>(out, x);
  narrow<c10::BFloat16>(out, x);
  narrow<c10::Float8_e4m3fn>(out, x);
  narrow<c10::Float8_e5m2>(out, x);
  narrow<c10::Float8_e4m3fnuz>(out, x);
  narrow<c10::Float8_e5m2fnuz>(out, x);
#if RELEASE >= 207
  narrow<c10::Float8_e8m0fnu>(out, x);
  out(c10::Float8_e8m0fnu(__uint_as_float(0x400000 + unsigned(x[7]))).x);
#endif
  out(std::numeric_limits<c10::BFloat16>::signaling_NaN().x);

  const c10::complex<float> a(x[0], x[1]), b(x[2], x[6]);
  const c10::complex<double> wide = a;
  out(a + b, a - 2, 3 * a, a * b, a / b, b / a, wide / c10::complex<double>(b), a == x[0], a != b);
  out(c10::convert<uint8_t>(x[2]), c10::convert<bool>(c10::complex<float>(0, x[0])), c10::convert<int>(b),
      c10::convert<c10::complex<float>>(x[2]), c10::convert<c10::complex<c10::Half>>(wide));
  out(c10::load<bool>(x), c10::load(x + 1), c10::is_complex<decltype(+a)>::value);
  out(__ldg(reinterpret_cast<const c10::BFloat16*>(x) + 1), __ldg(reinterpret_cast<const c10::Half*>(x) + 1));
#if RELEASE >= 211
  out(c10::bit_cast<int>(x[0]));
  for (const auto i : c10::irange(1, static_cast<int>(x[1]) + 1)) out(i);
#endif
  out(at::detail::Array<float, 3>(x[1])[2],
      at::native::idx_cl(size_t(1), size_t(2), size_t(3), size_t(4), size_t(5), size_t(6), size_t(7)));
  offsets(out, static_cast<unsigned>(x[7]));
}

// These need a GPU.
extern "C" __global__ void functions(double* o, const float* x) {
  Output out{o};
  const c10::complex<float> a(x[0], x[1]), b(x[2], x[6]);
  const c10::complex<double> wide = b;
  out(std::exp(a), std::log(a), std::log2(a), std::log10(a), std::log1p(a), std::log1p(a / 64), std::expm1(a), sqrt(b));
  out(std::sin(a), std::cos(a), std::tan(a), std::sinh(a), std::cosh(a), std::tanh(a), std::abs(a), std::arg(a));
  out(std::asin(a), std::acos(a), std::atan(a), std::asinh(a), std::acosh(a), std::atanh(a), c10::polar(x[0], x[1]));
  out(std::pow(a, b), std::pow(a, x[1]), std::pow(x[1], a), std::pow(a, 2), std::pow(a, wide), std::exp(wide));

  auto* bfloats = reinterpret_cast<c10::BFloat16*>(o + 1000);
  auto* halves = reinterpret_cast<c10::Half*>(o + 1001);
  for (int i = 0; i < 4; ++i) bfloats[i] = -0.f, halves[i] = -0.f;
  at::native::fastAtomicAdd(bfloats, 1, 4, c10::BFloat16(x[0]), true);
  at::native::fastAtomicAdd(halves, 2, 4, c10::Half(x[1]), true);
  out(gpuAtomicMul(bfloats + 1, c10::BFloat16(x[1])), gpuAtomicMax(halves + 2, c10::Half(x[2])));
}
