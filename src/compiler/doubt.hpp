// The few ways in which a source's environment cannot be made nvcc's. trials.hpp finds out whether one matters.
#pragma once

#include <cstdint>
#include <string_view>

namespace cukiln {

enum class Doubt : std::uint8_t {
  /// Before C++20, the source has a tuple with an empty element, which our tuple must hold as a base.
  empty_element,
  /// Under C++11, the source has `decltype` and a host type, whose lacked functions are then declared as objects.
  lacked_members,
  /// The source may see the type of a function that nvcc declares `noexcept` and NVRTC does not.
  function_types,
  /// Two files with `#pragma once` have the same text. g++ reads only one if their times of change agree too.
  twin_headers,
};

/// The words by which the stand-ins raise the first two.
inline constexpr std::string_view kEmptyElementWord = "__cukiln_empty_element";
inline constexpr std::string_view kLackedMembersWord = "__cukiln_lacked_members";

/// If an option defines this macro, files with the same text count as one file.
inline constexpr std::string_view kTwinsAreOneMacro = "__cukiln_twins_are_one";

}  // namespace cukiln
