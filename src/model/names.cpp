#include "model/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

namespace cukiln {
namespace {

struct Spelling {
  std::string_view type;
  std::size_t size;
};

// In the order of `DType`.
constexpr auto kSpellings = std::to_array<Spelling>({{"void", 0},
                                                     {"bool", 1},
                                                     {"signed char", 1},
                                                     {"short", 2},
                                                     {"int", 4},
                                                     {"long long", 8},
                                                     {"unsigned char", 1},
                                                     {"unsigned short", 2},
                                                     {"unsigned int", 4},
                                                     {"unsigned long long", 8},
                                                     {"__half", 2},
                                                     {"__nv_bfloat16", 2},
                                                     {"float", 4},
                                                     {"double", 8},
                                                     {"__nv_fp8_e4m3", 1},
                                                     {"__nv_fp8_e5m2", 1},
                                                     {"cuda::std::complex<float>", 8},
                                                     {"cuda::std::complex<double>", 16}});
static_assert(kSpellings.size() == EnumNames<DType>::values.size());

}  // namespace

std::string_view dtype_name(DType dtype) { return enum_name(dtype); }

std::optional<DType> dtype_from_name(std::string_view name) { return enum_from_name<DType>(name); }

std::string_view type_name(DType dtype) {
  if (dtype == DType::other)
    throw ArgumentError("cukiln knows no CUDA C++ type for this dtype; spell the type as text");
  return kSpellings.at(static_cast<std::size_t>(dtype)).type;
}

std::string_view torch_type_name(DType dtype) {
  constexpr auto kOwn =
      std::to_array<std::pair<DType, std::string_view>>({{DType::int64, "long"},
                                                         {DType::uint64, "unsigned long"},
                                                         {DType::float16, "c10::Half"},
                                                         {DType::bfloat16, "c10::BFloat16"},
                                                         {DType::float8_e4m3fn, "c10::Float8_e4m3fn"},
                                                         {DType::float8_e5m2, "c10::Float8_e5m2"},
                                                         {DType::complex64, "c10::complex<float>"},
                                                         {DType::complex128, "c10::complex<double>"}});
  const auto* found = std::ranges::find(kOwn, dtype, &std::pair<DType, std::string_view>::first);
  return found == kOwn.end() ? type_name(dtype) : found->second;
}

std::size_t dtype_size(DType dtype) { return kSpellings.at(static_cast<std::size_t>(dtype)).size; }

std::string_view output_name(Output output) { return enum_name(output); }

Output output_from_name(std::string_view name) {
  if (const auto output = enum_from_name<Output>(name)) return *output;
  throw ArgumentError(fmt::format("`{}` is no output kind; use cubin, ptx or ltoir", name));
}

std::string_view origin_name(Origin origin) { return enum_name(origin); }

}  // namespace cukiln
