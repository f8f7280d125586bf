// A tensor's reference count and its metadata, which is read from torch's tensor at each use.
#include <numeric>
#include <ranges>

#include "torch_api.hpp"

using cukiln::light::required;
namespace libtorch = cukiln::light::libtorch;

namespace {

// The shim prints the cause of a failure.
template <class Value>
Value read(int32_t (*getter)(const at::Tensor*, Value*), const at::Tensor& tensor, const char* what) {
  Value value{};
  TORCH_CHECK(getter(&tensor, &value) == 0, "Cannot access the ", what, " of this tensor")
  return value;
}

size_t wrapped(int64_t dimension, int64_t rank) {
  TORCH_CHECK_INDEX(rank > 0, "Dimension specified as ", dimension, " but tensor has no dimensions")
  TORCH_CHECK_INDEX(dimension >= -rank && dimension < rank, "Dimension out of range (expected to be in range of [",
                    -rank, ", ", rank - 1, "], but got ", dimension, ")")
  return dimension < 0 ? dimension + rank : dimension;
}

/// The dimensions of a format with the channels last, from the innermost.
c10::IntArrayRef channels_last_order(size_t rank) {
  static constexpr std::array<int64_t, 4> kImages{1, 3, 2, 0};
  static constexpr std::array<int64_t, 5> kVolumes{1, 4, 3, 2, 0};
  return rank == kImages.size() ? c10::IntArrayRef(kImages) : c10::IntArrayRef(kVolumes);
}

// The stride of a dimension with one element does not matter.
template <class Order>
bool is_packed(c10::IntArrayRef sizes, c10::IntArrayRef strides, const Order& innermost_first) {
  int64_t expected = 1;
  for (const auto dimension : innermost_first) {
    if (sizes[dimension] == 1) continue;
    if (strides[dimension] != expected) return false;
    expected *= sizes[dimension];
  }
  return true;
}

// Whether the strides grow in the order of the channels last. Where they fit the usual order as well, that one counts.
bool has_channels_innermost(c10::IntArrayRef sizes, c10::IntArrayRef strides) {
  if (strides[1] == 0) return false;
  int64_t reach = 0;
  for (const int64_t dimension : channels_last_order(sizes.size())) {
    const bool is_ambiguous = dimension == 0 && reach == strides[1];
    if (sizes[dimension] == 0 || strides[dimension] < reach || is_ambiguous) return false;
    reach = strides[dimension] * sizes[dimension];
  }
  return true;
}

}  // namespace

at::Tensor cukiln::light::tensor_with_state(void* state) {
  at::Tensor tensor;
  aoti_torch_assign_tensors(static_cast<const void*>(&state), &tensor);
  return tensor;
}

namespace at {

Tensor::Tensor() noexcept : state_(&libtorch::undefined_tensor) {}
Tensor::Tensor(const Tensor& other) noexcept : Tensor() { aoti_torch_assign_tensors(&other, this); }
Tensor::Tensor(Tensor&& other) noexcept : Tensor() { std::swap(state_, other.state_); }

Tensor::~Tensor() {
  const void* const undefined = &libtorch::undefined_tensor;
  if (defined()) aoti_torch_assign_tensors(static_cast<const void*>(&undefined), this);
}

Tensor& Tensor::operator=(const Tensor& other) & noexcept {
  if (this != &other) aoti_torch_assign_tensors(&other, this);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) & noexcept {
  Tensor taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

bool Tensor::defined() const { return state_ != &libtorch::undefined_tensor; }

int64_t Tensor::dim() const { return read(aoti_torch_get_dim, *this, "rank"); }
int64_t Tensor::numel() const { return read(aoti_torch_get_numel, *this, "number of elements"); }
int64_t Tensor::storage_offset() const { return read(aoti_torch_get_storage_offset, *this, "storage offset"); }
IntArrayRef Tensor::sizes() const { return {read(aoti_torch_get_sizes, *this, "sizes"), static_cast<size_t>(dim())}; }

IntArrayRef Tensor::strides() const {
  TORCH_CHECK(defined(), "strides() called on an undefined Tensor")
  return {read(aoti_torch_get_strides, *this, "strides"), static_cast<size_t>(dim())};
}

int64_t Tensor::size(int64_t dimension) const {
  const IntArrayRef all = sizes();
  return all[wrapped(dimension, static_cast<int64_t>(all.size()))];
}

int64_t Tensor::stride(int64_t dimension) const {
  const IntArrayRef all = strides();
  return all[wrapped(dimension, static_cast<int64_t>(all.size()))];
}

size_t Tensor::nbytes() const {
  TORCH_CHECK(!is_sparse(), "nbytes is not defined for sparse tensors")
  return numel() * itemsize();
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (!defined()) return format == MemoryFormat::Contiguous;
  if (is_sparse()) return false;
  const IntArrayRef all_sizes = sizes();
  if (format == MemoryFormat::ChannelsLast || format == MemoryFormat::ChannelsLast3d) {
    const size_t rank = format == MemoryFormat::ChannelsLast ? 4 : 5;
    return all_sizes.size() == rank && is_packed(all_sizes, strides(), channels_last_order(rank));
  }
  return numel() == 0 ||
         is_packed(all_sizes, strides(), std::views::iota(size_t{0}, all_sizes.size()) | std::views::reverse);
}

bool Tensor::is_non_overlapping_and_dense() const {
  if (is_contiguous()) return true;
  const IntArrayRef all_strides = strides();
  std::vector<size_t> order(all_strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t dimension) { return all_strides[dimension]; });
  return is_packed(sizes(), all_strides, order);
}

MemoryFormat Tensor::suggest_memory_format() const {
  const int64_t rank = dim();
  if ((rank != 4 && rank != 5) || layout() != kStrided || !has_channels_innermost(sizes(), strides()))
    return MemoryFormat::Contiguous;
  return rank == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

ScalarType Tensor::scalar_type() const { return static_cast<ScalarType>(read(aoti_torch_get_dtype, *this, "dtype")); }

Device Tensor::device() const {
  TORCH_CHECK(defined(), "tensor does not have a device")
  return {static_cast<DeviceType>(read(aoti_torch_get_device_type, *this, "device")),
          static_cast<DeviceIndex>(read(aoti_torch_get_device_index, *this, "device"))};
}

bool Tensor::is_on(DeviceType type) const {
  return defined() && read(aoti_torch_get_device_type, *this, "device") == static_cast<int32_t>(type);
}

std::optional<Device> device_of(const Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor.device()) : std::nullopt;
}

Layout Tensor::layout() const {
  if (aoti_torch_get_layout != nullptr) return static_cast<Layout>(read(aoti_torch_get_layout, *this, "layout"));
  // A tensor of another layout has no storage, so the usual one needs no GIL.
  if (!defined() || required(libtorch::has_storage)(state_)) return kStrided;
  return cukiln::light::layout_through_python(*this);
}

TensorOptions Tensor::options() const { return TensorOptions(scalar_type()).device(device()).layout(layout()); }
DeprecatedTypeProperties Tensor::type() const { return {device().type(), layout(), scalar_type()}; }

TensorOptions DeprecatedTypeProperties::options() const {
  return TensorOptions(dtype_).device(device_).layout(layout_);
}

std::string_view DeprecatedTypeProperties::name() const {
  std::string device(cukiln::light::joined({device_}));
  std::ranges::transform(device, device.begin(), [](char letter) { return static_cast<char>(std::toupper(letter)); });
  if (device_ == kMeta) device = "Meta";
  if (layout_ == kStrided) return cukiln::light::joined({device, dtype_});
  return cukiln::light::joined({layout_, device, dtype_});
}

bool Tensor::requires_grad() const { return required(libtorch::requires_grad)(state_); }

const Tensor& Tensor::set_requires_grad(bool requires_grad) const {
  required(libtorch::set_requires_grad)(state_, requires_grad);
  return *this;
}

void* Tensor::data_ptr() const {
  TORCH_CHECK(defined(), "Cannot access data pointer of Tensor that doesn't have storage")
  return read(aoti_torch_get_data_ptr, *this, "data pointer");
}

void* Tensor::data_of_type(ScalarType type) const {
  const ScalarType found = scalar_type();
  // A quantised tensor also gives its integers.
  const bool holds_them = (found == ScalarType::QInt8 && type == kChar) ||
                          (found == ScalarType::QUInt8 && type == kByte) ||
                          (found == ScalarType::QInt32 && type == kInt);
  TORCH_CHECK(defined(), "expected scalar type ", type, " but found UNKNOWN_SCALAR")
  TORCH_CHECK(found == type || holds_them, "expected scalar type ", type, " but found ", found)
  // A tensor that has no memory, such as one on the meta device, counts its offset from null.
  void* const data = data_ptr();
  const bool has_no_memory = reinterpret_cast<uintptr_t>(data) == storage_offset() * itemsize();
  TORCH_CHECK(!has_no_memory || numel() == 0,
              "The tensor has a non-zero number of elements, but its data is not allocated yet. "
              "Under torch.compile, a function that reads a tensor's memory must be a custom operator.")
  return data;
}

void Tensor::require_rank(size_t rank) const {
    TORCH_CHECK(std::cmp_equal(dim(), rank), "TensorAccessor expected ", rank, " dims but tensor has ", dim())}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  constexpr int64_t kLineWidth = 80;
  required(libtorch::print_tensor)(stream, tensor, kLineWidth);
  return stream;
}

}  // namespace at
