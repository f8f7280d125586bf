// Device code gets the real CUB and Thrust, so that a sort's order and a random engine's stream are their own. The
// stand-ins only decide which of the real headers are read: those that device code uses, and none that launch kernels.
//
// The real headers include each other by the same names as the user does, and must then get what they ask for. So
// `__cukiln_inside_cccl` is defined while one is being read, and each stand-in then leads straight to its real header.
#include "dialect/cccl_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "source/host_folders.hpp"

namespace cukiln {
namespace {

/// What the user's `#include` gives.
enum class Reading {
  real_header,
  /// The real header if device code uses any of CCCL, and otherwise only the macros and types that come with it.
  real_header_if_used,
  /// The parts of the library that device code names, whichever header has them.
  used_parts,
  /// cukiln/thrust_back_end.h, which the real headers get too.
  back_end,
};

struct Row {
  std::string_view headers;
  Reading reading;
};

// The first row that matches counts.
constexpr auto kRows = std::to_array<Row>({
    {"cub/cub.cuh cub/device/device_* cub/device/dispatch/dispatch_* cub/util_allocator.cuh", Reading::used_parts},
    {"cub/block/* cub/warp/* cub/thread/* cub/iterator/* cub/grid/* cub/util_*", Reading::real_header_if_used},
    {"cub/*", Reading::real_header},
    {"thrust/system/cuda/detail/util.h thrust/system/cuda/detail/core/*", Reading::real_header},
    {"thrust/system/cuda/detail/*", Reading::back_end},
    {"thrust/version.h thrust/detail/* thrust/system/detail/*", Reading::real_header},
    {"thrust/addressof.h thrust/advance.h thrust/complex.h thrust/distance.h thrust/functional.h thrust/iterator/* "
     "thrust/limits.h thrust/optional.h thrust/pair.h thrust/random* thrust/tuple.h thrust/type_traits/* "
     "thrust/zip_function.h",
     Reading::real_header_if_used},
    {"thrust/*", Reading::used_parts},
});

std::string inside_cccl(const std::string& text) {
  return fmt::format("#include <cukiln/cccl_begin.h>\n{}#include <cukiln/cccl_end.h>\n", text);
}

std::string if_cccl_is_used(const std::string& text) {
  return fmt::format("#include <cukiln/cccl.h>\n#ifdef __cukiln_needs_cccl\n{}#endif\n", text);
}

}  // namespace

std::optional<std::string> cccl_stand_in(std::string_view name) {
  const auto* row = std::ranges::find_if(kRows, [&](const Row& other) { return matches_any(other.headers, name); });
  if (row == kRows.end()) return std::nullopt;

  const std::string real = row->reading == Reading::back_end ? "#include <cukiln/thrust_back_end.h>\n"
                                                             : fmt::format("#include_next <{}>\n", name);
  std::string for_user = inside_cccl(real);
  if (row->reading == Reading::real_header_if_used) {
    const std::string_view extras = name.starts_with("cub/") ? "#include <cukiln/cub_macros.h>\n" : "";
    for_user = fmt::format("{}{}", extras, if_cccl_is_used(for_user));
  } else if (row->reading == Reading::used_parts) {
    for_user = "#include <cukiln/cub.h>\n#include <cukiln/thrust.h>\n";
  }
  return fmt::format("#ifdef __cukiln_inside_cccl\n{}#else\n{}#endif\n", real, for_user);
}

}  // namespace cukiln
