#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cukiln/error.hpp>

#include "ops/catalogue.hpp"
#include "ops/ragged.hpp"

namespace cukiln::ops {
namespace {

// The frequencies travel among the kernel's parameters.
constexpr int kMostRotated = 1024;

struct Layout {
  DType dtype;
  int pack;
  int query_heads;
  int kv_heads;
  int head_size;
  int half;

  auto operator<=>(const Layout&) const = default;

  // As in kernels/kv_write.cu.
  [[nodiscard]] std::int64_t threads() const {
    return (half / pack * ceil_div(query_heads + kv_heads, 4)) +
           ceil_div(std::int64_t{kv_heads} * 2 * (head_size - half) / pack, 4);
  }
};

Kernel kv_write_kernel(const Layout& layout) {
  return shipped_program("kv_write.cu")
      .kernel("kv_write",
              {layout.dtype, layout.pack, layout.query_heads, layout.kv_heads, layout.head_size, layout.half});
}

// `frequencies` has one for each pair of rotated channels, unless they are `trained`.
void write_kv(Call& call, const KvWrite& write, std::span<const float> frequencies, int half, const Optional& trained,
              const Batch& batch, Stream stream) {
  const auto& [cache, q, k, v] = write;
  call.tensor("cache", cache).dtype(kSingles).shape({kAny, kAny, 2, kAny, kAny}).contiguous();
  const std::int64_t kv_heads = cache.shape[3];
  const std::int64_t head_size = cache.shape[4];
  call.require(cache.shape[1] > 0 && kv_heads * head_size > 0 && kv_heads * head_size < (1 << 24), "cache",
               "must have blocks with rows of 1 to 2^24 elements");
  const Expect queries = call.tensor("q", q).dtype(cache.dtype).shape({kAny, kAny}).contiguous_rows();
  if (q.shape[1] % head_size != 0)
    queries.fail(fmt::format("has {} columns, and the heads of the cache have {}", q.shape[1], head_size));
  call.tensor("k", k).dtype(cache.dtype).shape({q.shape[0], kv_heads * head_size}).contiguous_rows();
  call.tensor("v", v).dtype(cache.dtype).shape(k.shape).contiguous_rows();
  call.require(2 * std::int64_t{half} <= head_size, trained ? "inv_freq" : "rotary_dim",
               "rotates more channels than a head has");
  const auto fields = checked_batch(call, batch, q.shape[0]);
  const Layout layout{
      cache.dtype,
      widest_pack(cache.dtype, {head_size, half, q.stride(0), k.stride(0), v.stride(0)}, {cache, q, k, v}),
      half > 0 ? static_cast<int>(q.shape[1] / head_size) : 0,
      static_cast<int>(kv_heads),
      static_cast<int>(head_size),
      half};
  const std::int64_t pieces = ceil_div(layout.threads(), 128);
  kernel_of<kv_write_kernel>(layout)(
      {.grid = {q.shape[0], pieces}, .block = round_up(ceil_div(layout.threads(), pieces), 32), .stream = stream},
      cache, strided(q), strided(k), strided(v), elements({q.stride(0), k.stride(0), v.stride(0)}), elements(fields),
      cache.shape[0], cache.shape[1], trained, frequencies.empty() ? by_field({}) : bytes(std::as_bytes(frequencies)));
}

}  // namespace

void kv_rotary_embeddings(const KvWrite& write, int rotary_dim, double theta_base, const Batch& batch, Stream stream) {
  Call call("kv_rotary_embeddings");
  call.require(rotary_dim >= 0 && rotary_dim <= kMostRotated && rotary_dim % 2 == 0, "rotary_dim",
               "must be even, and from 0 to 1024");
  call.require(theta_base > 0, "theta_base", "must be above 0");
  const int half = rotary_dim / 2;
  std::array<float, kMostRotated / 2> frequencies;
  for (int j = 0; j < half; ++j)
    frequencies.at(j) = static_cast<float>(std::pow(theta_base, -static_cast<double>(j) / half));
  write_kv(call, write, std::span(frequencies).first(half), half, {}, batch, stream);
}

void kv_trained_rotary_embeddings(const KvWrite& write, const Tensor& inv_freq, const Batch& batch, Stream stream) {
  Call call("kv_trained_rotary_embeddings");
  call.tensor("inv_freq", inv_freq).dtype(DType::float32).shape({kAny}).contiguous();
  call.require(inv_freq.numel() <= kMostRotated / 2, "inv_freq", "must have at most 512 elements");
  write_kv(call, write, {}, static_cast<int>(inv_freq.numel()), inv_freq, batch, stream);
}

void linear_kv_copy(const KvWrite& write, const Batch& batch, Stream stream) {
  Call call("linear_kv_copy");
  write_kv(call, write, {}, 0, {}, batch, stream);
}

std::vector<Kernel> kv_write_kernels(Description& description) {
  const DType dtype = description.dtype("dtype", kSingles);
  const int head_size = description.count("head_size");
  const bool rotates = description.name() != "linear_kv_copy";
  const int half = rotates ? description.count("rotary_dim", head_size, std::min(head_size, kMostRotated)) / 2 : 0;
  const int query_heads = rotates ? description.count("q_heads") : 0;
  return {kv_write_kernel(
      {dtype, widest_pack(dtype, {head_size, half}), query_heads, description.count("kv_heads"), head_size, half})};
}

}  // namespace cukiln::ops
