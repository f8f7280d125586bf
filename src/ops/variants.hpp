// How an operator gets from the shape of a call to the kernel that serves it.
#pragma once

#include <cstdint>
#include <cukiln/cukiln.hpp>
#include <map>
#include <string>
#include <string_view>

#include "util/sync.hpp"

namespace cukiln::ops {

/// The program of a file in `kernels/`, with the headers there that it includes. It lives as long as the process.
const Program& shipped_program(const std::string& file);

/// The kernel of a variant, remembered so that a call need not spell out its name. A variant is a small ordered value
/// with a `kernel()` that names it.
template <class Variant>
const Kernel& kernel_of(const Variant& variant) {
  struct Known : std::map<Variant, Kernel> {};
  const auto lock = lock_state();
  auto& known = immortal<Known>();
  const auto found = known.find(variant);
  return found != known.end() ? found->second : known.emplace(variant, variant.kernel()).first->second;
}

/// The tensor as an argument that the kernel reads with its strides; a null pointer if it is absent.
inline Argument strided(const Optional& tensor) { return tensor ? pointer(*tensor, {.strided = true}) : Argument(); }
inline Argument strided(const Tensor& tensor) { return pointer(tensor, {.strided = true}); }

inline bool is_aligned(const Tensor& tensor, std::size_t bytes = 16) {
  return reinterpret_cast<std::uintptr_t>(tensor.data) % bytes == 0;
}
inline bool is_aligned(const Optional& tensor, std::size_t bytes = 16) { return !tensor || is_aligned(*tensor, bytes); }

/// The elements of `dtype` in 16 bytes.
inline int pack_size(DType dtype) { return static_cast<int>(16 / dtype_size(dtype)); }

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t step) { return (count + step - 1) / step; }

/// The type of an index into `count` elements. 32 bits leave room for the threads past the end.
inline bool needs_wide_index(std::int64_t count) { return count > INT32_MAX; }
inline const char* index_type(bool is_wide) { return is_wide ? "unsigned long long" : "unsigned"; }

}  // namespace cukiln::ops
