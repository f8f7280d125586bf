// The functions that nvcc's host headers declare and that no stand-in does. host_lists/ has their names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

namespace cukiln {

struct HostFunction {
  enum class Scope : std::uint8_t { global, in_std };

  std::string_view name;
  Scope scope = Scope::global;
  /// Nothing if the count is not known, or varies.
  std::optional<std::size_t> parameter_count = std::nullopt;
};

/// Those of the C and C++ libraries, of CUDA's runtime and of its driver, sorted by name.
std::span<const HostFunction> listed_host_functions();

/// The names of torch's functions that can be called with no tensor, each with its namespace.
const std::multimap<std::string_view, std::string_view>& torch_functions();

/// How the names of the other libraries' functions start, such as `cublas`.
std::span<const std::string_view> starts_of_unlisted_host_functions();

/// Whether a name starts in such a way, and is not spelled as a type.
bool is_spelled_as_host_function(std::string_view name);

/// Nothing if a name is neither listed nor spelled so.
std::optional<HostFunction> find_host_function(std::string_view name);

}  // namespace cukiln
