// Checks each of TMA's rules before it asks the driver for a descriptor, since the driver does not say which was
// broken.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cukiln/error.hpp>
#include <cukiln/tensor_map.hpp>

#include "driver/device.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kMostDimensions = 5;

template <class... Values>
void require(bool holds, fmt::format_string<Values...> text, Values&&... values) {
  if (!holds) throw ArgumentError("tensor_map: " + fmt::format(text, std::forward<Values>(values)...));
}

// The driver's enums count through the choices in this order.
int choice_of(int value, const char* name, std::initializer_list<int> choices) {
  const auto* found = std::ranges::find(choices, value);
  require(found != choices.end(), "`{}` is {}, and must be one of {}", name, value,
          fmt::join(choices.begin(), choices.end(), ", "));
  return static_cast<int>(found - choices.begin());
}

CUtensorMapDataType element_type(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case DType::bfloat16:
      return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case DType::float32:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case DType::float64:
      return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    case DType::int32:
      return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case DType::int64:
      return CU_TENSOR_MAP_DATA_TYPE_INT64;
    default:
      constexpr std::array kBySize{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                   CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
      return kBySize.at(std::countr_zero(dtype_size(dtype)));
  }
}

}  // namespace

TensorMap tensor_map(const Tensor& tensor, std::span<const std::int64_t> box, const TensorMapOptions& options) {
  const std::size_t rank = tensor.shape.size();
  const auto size = static_cast<std::int64_t>(dtype_size(tensor.dtype));
  require(tensor.device != kHost, "the tensor must be on a GPU, and is on the CPU");
  require(size >= 1 && size <= 8, "TMA has no element type for {}", dtype_name(tensor.dtype));
  require(rank >= 1 && rank <= kMostDimensions && box.size() == rank,
          "the tensor and `box` must have the same 1 to 5 dimensions, and have {} and {}", rank, box.size());
  require(reinterpret_cast<std::uintptr_t>(tensor.data) % 16 == 0, "the tensor must be aligned to 16 bytes");
  const auto swizzle = static_cast<CUtensorMapSwizzle>(choice_of(options.swizzle, "swizzle", {0, 32, 64, 128}));
  const auto promotion =
      static_cast<CUtensorMapL2promotion>(choice_of(options.l2_promotion, "l2_promotion", {0, 64, 128, 256}));
  require(!options.fill_nan || (tensor.dtype >= DType::float16 && tensor.dtype <= DType::float64),
          "`fill_nan` needs a floating-point tensor");

  std::array<cuuint64_t, kMostDimensions> shape{};
  std::array<cuuint64_t, kMostDimensions> pitches{};
  std::array<cuuint32_t, kMostDimensions> tile{};
  for (std::size_t inner = 0; inner < rank; ++inner) {
    const std::size_t i = rank - 1 - inner;
    require(tensor.shape[i] <= std::int64_t{1} << 32, "dimension {} has {} elements, and may have at most 2^32", i,
            tensor.shape[i]);
    require(box[i] >= 1 && box[i] <= 256, "`box` is {} in dimension {}, and must be 1 to 256", box[i], i);
    shape.at(inner) = static_cast<cuuint64_t>(tensor.shape[i]);
    tile.at(inner) = static_cast<cuuint32_t>(box[i]);
    // A dimension of one element is never stepped along, whatever stride it was given.
    const std::int64_t any_valid_pitch = inner == 0 ? size : 16;
    const std::int64_t pitch = tensor.shape[i] > 1 && tensor.numel() > 0 ? tensor.stride(i) * size : any_valid_pitch;
    require(inner > 0 || pitch == size, "the tensor must be contiguous in its last dimension");
    require(inner == 0 || (pitch >= 0 && pitch % 16 == 0),
            "dimension {} has a stride of {} bytes, which must be a multiple of 16", i, pitch);
    if (inner > 0) pitches.at(inner - 1) = static_cast<cuuint64_t>(pitch);
  }
  const std::int64_t row = box.back() * size;
  require(row % 16 == 0, "a row of `box` has {} bytes, which must be a multiple of 16", row);
  require(options.swizzle == 0 || row <= options.swizzle,
          "a row of `box` has {} bytes, which is more than the swizzle's {}", row, options.swizzle);
  const int device = checked_device(tensor.device);
  if (device_info(device).sm < 90)
    throw LaunchError(
        fmt::format("TMA needs sm_90 or later, and the {} is sm_{}", device_info(device).name, device_info(device).sm));

  // The driver has no descriptor of nothing.
  if (tensor.numel() == 0) return {};

  constexpr std::array<cuuint32_t, kMostDimensions> kSteps{1, 1, 1, 1, 1};
  const ContextGuard guard(device);
  CUtensorMap map;
  check(driver().cuTensorMapEncodeTiled(
            &map, element_type(tensor.dtype), static_cast<cuuint32_t>(rank), tensor.data, shape.data(), pitches.data(),
            tile.data(), kSteps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
            options.fill_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describe the tensor for TMA");
  return std::bit_cast<TensorMap>(map);
}

}  // namespace cukiln
