// The part of the signature probe that differs from program to program: the names that struct members may have.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace cukiln {

/// A name that the probe tries on each struct.
struct MemberName {
  std::string text;
  /// The user's files also define a macro of this name, so it cannot be written after them.
  bool is_macro = false;

  bool operator==(const MemberName&) const = default;
};

/// What is included ahead of the source. It is the same for every program in which no member's name is a macro.
std::string probe_text(std::span<const MemberName> names);

/// What is appended to the source; empty if there are no names.
std::string probe_tail(std::span<const MemberName> names);

/// The names by the numbers that the probe reports for them. A number that is not in use has an empty name.
std::vector<std::string> by_probe_number(std::span<const MemberName> names);

}  // namespace cukiln
