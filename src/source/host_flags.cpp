// The flags are applied in order to the macros that g++ has by default, by the table below. The tests compare the
// result with g++'s own.
#include "source/host_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "source/host_folders.hpp"
#include "source/torch_release.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct HostFlag {
  /// Its spellings, with spaces between them.
  std::string_view names;
  /// What it does, with spaces between: `NAME` defines a macro as 1, `NAME=VALUE` as that, `!NAME` undefines it, and
  /// `-flag` does what that flag does.
  std::string_view effects;
};

constexpr std::string_view kDefaults = "-O0 -fno-fast-math -fexceptions -frtti -fPIE";

constexpr auto kHostFlags = std::to_array<HostFlag>({
    {"--expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"},
    {"--expt-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"},
    {"--default-stream=per-thread", "CUDA_API_PER_THREAD_DEFAULT_STREAM"},
    {"-O0", "__NO_INLINE__ !__OPTIMIZE__ !__OPTIMIZE_SIZE__"},
    {"-O -O1 -O2 -O3 -O4 -Og", "!__NO_INLINE__ __OPTIMIZE__ !__OPTIMIZE_SIZE__"},
    {"-Os -Oz", "-O __OPTIMIZE_SIZE__"},
    {"-Ofast", "-O -ffast-math"},
    {"-ffast-math",
     "__FAST_MATH__ __NO_SIGNED_ZEROS__ __NO_TRAPPING_MATH__ __ASSOCIATIVE_MATH__ __RECIPROCAL_MATH__ "
     "-ffinite-math-only -fno-math-errno"},
    {"-fno-fast-math",
     "!__FAST_MATH__ __FINITE_MATH_ONLY__=0 !__NO_MATH_ERRNO__ !__NO_SIGNED_ZEROS__ "
     "!__NO_TRAPPING_MATH__ !__ASSOCIATIVE_MATH__ !__RECIPROCAL_MATH__"},
    {"-ffinite-math-only", "__FINITE_MATH_ONLY__"},
    {"-fno-finite-math-only", "__FINITE_MATH_ONLY__=0 !__FAST_MATH__"},
    {"-fno-math-errno", "__NO_MATH_ERRNO__"},
    {"-pthread", "_REENTRANT"},
    {"-fopenmp", "_OPENMP=201511 -pthread"},
    {"-fexceptions", "__EXCEPTIONS __cpp_exceptions=199711L"},
    {"-fno-exceptions", "!__EXCEPTIONS !__cpp_exceptions"},
    {"-frtti", "__GXX_RTTI __cpp_rtti=199711L"},
    {"-fno-rtti", "!__GXX_RTTI !__cpp_rtti"},
    {"-fPIE", "__PIC__=2 __pic__=2 __PIE__=2 __pie__=2"},
    {"-fPIC", "__PIC__=2 __pic__=2 !__PIE__ !__pie__"},
    {"-fpic", "__PIC__ __pic__ !__PIE__ !__pie__"},
    {"-fsanitize=address", "__SANITIZE_ADDRESS__"},
    {"-fsanitize=thread", "__SANITIZE_THREAD__"},
    {"-m64 -mmmx -msse -msse2 -mfpmath=sse -march=x86-64", ""},
    {"-msse3", "__SSE3__"},
    {"-mssse3", "__SSSE3__ -msse3"},
    {"-msse4.1", "__SSE4_1__ -mssse3"},
    {"-msse4.2 -msse4", "__SSE4_2__ __CRC32__ -mpopcnt -msse4.1"},
    {"-mavx", "__AVX__ __XSAVE__ -msse4.2"},
    {"-mavx2", "__AVX2__ -mavx"},
    {"-mfma", "__FMA__ __FP_FAST_FMA __FP_FAST_FMAF -mavx"},
    {"-mf16c", "__F16C__ -mavx"},
    {"-mavx512f", "__AVX512F__ __FP_FAST_FMA __FP_FAST_FMAF -mavx2"},
    {"-mavx512bw", "__AVX512BW__ -mavx512f"},
    {"-mavx512cd", "__AVX512CD__ -mavx512f"},
    {"-mavx512dq", "__AVX512DQ__ -mavx512f"},
    {"-mavx512vl", "__AVX512VL__ -mavx512f"},
    {"-mpopcnt", "__POPCNT__"},
    {"-mlzcnt", "__LZCNT__"},
    {"-mbmi", "__BMI__"},
    {"-mbmi2", "__BMI2__"},
    {"-march=x86-64-v2", "-msse4.2"},
    {"-march=x86-64-v3", "-mavx2 -mfma -mf16c -mlzcnt -mbmi -mbmi2 __MOVBE__"},
    {"-march=x86-64-v4", "-march=x86-64-v3 -mavx512bw -mavx512cd -mavx512dq -mavx512vl"},
});

// The macros that say which instructions the host has.
constexpr std::string_view kInstructionSetMacros =
    "__SSE3__ __SSSE3__ __SSE4* __AVX* __AMX_* __FMA* __F16C__ __POPCNT__ __LZCNT__ __BMI* __MOVBE__ __CRC32__ "
    "__XSAVE* "
    "__FP_FAST_FMA* __BIGGEST_ALIGNMENT__ __AES__ __PCLMUL__ __SHA__ __RDRND__ __ADX__ __ARM_FEATURE_*";

const HostFlag* find_host_flag(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kHostFlags, [&](const HostFlag& flag) { return matches_any(flag.names, name); });
  return found == kHostFlags.end() ? nullptr : found;
}

// `-march=native`, or any other choice of instructions that the table lacks.
bool picks_unknown_instructions(std::string_view flag) {
  const bool is_about_instructions =
      matches_any("-march=* -mcpu=* -mno-* -mavx* -mamx* -msse* -maes -msha -mpclmul", flag);
  return is_about_instructions && find_host_flag(flag) == nullptr;
}

using Macros = std::map<std::string_view, std::string_view>;

void apply(std::string_view effects, Macros& macros) {
  for (const std::string_view effect : split(effects, " ")) {
    const std::size_t equals = effect.find('=');
    if (effect.starts_with('-')) {
      if (const HostFlag* flag = find_host_flag(effect)) apply(flag->effects, macros);
    } else if (effect.starts_with('!')) {
      macros.erase(effect.substr(1));
    } else {
      macros[effect.substr(0, equals)] = equals == std::string_view::npos ? "1" : effect.substr(equals + 1);
    }
  }
}

}  // namespace

bool is_warning_flag_for_nvrtc(std::string_view flag) {
  return matches_any("-Xcudafe=--diag_suppress=* -Xcudafe=--diag_warning=* -Xcudafe=--diag_error=*", flag);
}

bool sets_host_macro(std::string_view flag) {
  return find_host_flag(flag) != nullptr || picks_unknown_instructions(flag);
}

bool is_flag_macro(std::string_view macro) {
  if (!macro.starts_with('_') && !macro.starts_with("CUDA_API_")) return false;
  if (matches_any(kInstructionSetMacros, macro)) return true;
  return std::ranges::any_of(kHostFlags, [&](const HostFlag& flag) {
    return contains(flag.effects, macro) && has(split(flag.effects, " =!"), macro);
  });
}

std::vector<std::string_view> flag_macros_that_start_with(std::string_view start) {
  std::vector<std::string_view> macros;
  for (const HostFlag& flag : kHostFlags) {
    for (const std::string_view word : split(flag.effects, " =!")) {
      if (word.starts_with(start) && is_flag_macro(word)) macros.push_back(word);
    }
  }
  return macros;
}

std::string flag_file(std::span<const std::string> host_flags, std::string_view name) {
  if (name.starts_with(kTorchFilePrefix)) return torch_file(host_flags, name);
  if (matches_any(kInstructionSetMacros, name) && std::ranges::any_of(host_flags, picks_unknown_instructions))
    return std::string(kUndecidedMacro);
  Macros macros;
  apply(kDefaults, macros);
  for (const std::string& flag : host_flags) {
    if (const HostFlag* known = find_host_flag(flag)) apply(known->effects, macros);
  }
  // It is the size of the widest vector.
  macros["__BIGGEST_ALIGNMENT__"] = macros.contains("__AVX__") ? "32" : "16";
  if (macros.contains("__AVX512F__")) macros["__BIGGEST_ALIGNMENT__"] = "64";
  const auto found = macros.find(name);
  return found == macros.end() ? "\n" : fmt::format("#define {} {}\n", name, found->second);
}

std::string warning_flags_file(std::span<const std::string> host_flags) {
  std::string text = "\n";
  for (const std::string& flag : host_flags) {
    if (flag == kAllWarningsAreErrors || is_warning_flag_for_nvrtc(flag)) text += flag + "\n";
  }
  return text;
}

}  // namespace cukiln
