// The flags of NVRTC and nvcc that cukiln knows, and what it does with each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

struct KnownFlag {
  enum class Value : std::uint8_t { none, required };
  enum class Action : std::uint8_t {
    keep,        ///< NVRTC gets it under its long name
    drop,        ///< it does nothing to device code
    refuse,      ///< NVRTC knows it, but it would write files, or make something that is not a module
    host_macro,  ///< it only defines a macro
    define,
    undefine,
    include,
    system_include,
    pre_include,
    register_limit,
    warnings_as_errors,
    front_end_flags,
    arch,
    code,
    gencode,
    host_flags,
    assembler_flags,
    standard,
    torch_release,
  };

  /// Its spellings without dashes, with spaces between them. The first is the one that NVRTC gets.
  std::string_view names;
  Value value;
  Action action;

  [[nodiscard]] bool takes_value() const { return value == Value::required; }
  [[nodiscard]] std::string_view long_name() const { return names.substr(0, names.find(' ')); }
};

struct FlagMatch {
  const KnownFlag* flag;
  /// The value, if it was in the same word as the flag.
  std::optional<std::string_view> value = {};
};

/// The flag that a word spells, given the word without its leading dashes.
std::optional<FlagMatch> match_flag(std::string_view body);

/// "; did you mean `x`?" for the flag nearest to `name` that shapes device code, or nothing if none is near.
std::string flag_suggestion(std::string_view dashes, std::string_view name);

}  // namespace cukiln
