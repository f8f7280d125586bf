// Flags that are meant for the host compiler, but which a source can see.
//
// nvcc preprocesses device code with the host compiler, so `-O3` defines `__OPTIMIZE__` there, and `-mavx2` defines
// `__AVX2__`. Few sources test such macros. So these flags are no part of a program's key. Each macro is instead a
// small file under `kFlagsRoot`, which becomes an input only of a compile whose source names the macro.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// The text of the file of a macro whose value only the host compiler knows, as under `-march=native`.
inline constexpr std::string_view kUndecidedMacro = "// undecided\n";

/// The file that holds the flags on warnings. It is an input of a compile that has any such flag, or any warning. It is
/// not among the user's files, since those flags change no code, and so a bundle ignores them.
inline constexpr std::string_view kWarningFlagsPath = "/<cukiln>/warnings";

/// The flag that makes every warning an error. The other flags in that file are spelled as NVRTC takes them.
inline constexpr std::string_view kAllWarningsAreErrors = "--Werror=all-warnings";

/// Whether `flag` tells NVRTC's front end to suppress one kind of warning, or to make it a warning or an error.
bool is_warning_flag_for_nvrtc(std::string_view flag);

/// Whether `flag` is one of g++'s that sets a macro.
bool sets_host_macro(std::string_view flag);

/// Whether the value of `macro` depends on such flags.
bool is_flag_macro(std::string_view macro);

/// Such macros that a known flag sets.
std::vector<std::string_view> flag_macros_that_start_with(std::string_view start);

/// The text of the file `name` under `kFlagsRoot`, given `Options::host_flags`. It is never empty.
std::string flag_file(std::span<const std::string> host_flags, std::string_view name);

/// The text of the file at `kWarningFlagsPath`: those of `host_flags` that are about warnings, one to a line.
std::string warning_flags_file(std::span<const std::string> host_flags);

}  // namespace cukiln
