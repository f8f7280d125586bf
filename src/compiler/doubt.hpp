// The few ways in which a source's environment cannot be made nvcc's. trials.hpp finds out whether one matters.
#pragma once

#include <cstdint>
#include <string_view>

namespace cukiln {

enum class Doubt : std::uint8_t {
  /// The source has an instance of a template of `std` whose stand-in is exact only from C++20 on.
  older_standard,
  /// The source may see the type of a function that nvcc declares `noexcept` and NVRTC does not.
  function_types,
  /// Two files with `#pragma once` have the same text. g++ reads only one if their times of change agree too.
  twin_headers,
};

/// The word by which a stand-in raises `Doubt::older_standard`.
inline constexpr std::string_view kOlderStandardWord = "__cukiln_cxx20_trial";

/// If an option defines this macro, files with the same text count as one file.
inline constexpr std::string_view kTwinsAreOneMacro = "__cukiln_twins_are_one";

}  // namespace cukiln
