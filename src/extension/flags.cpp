// source/options.hpp says what a flag does to device code. This file says what it does to host code.
#include "extension/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <set>

#include "model/target.hpp"
#include "source/flag_table.hpp"
#include "source/host_flags.hpp"
#include "source/options.hpp"
#include "toolchain/nvcc.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// One of nvcc's flags, by the name that it was written under.
struct Flag {
  std::string name;
  std::string value;
  Words written;
  /// Whether nvcc would pass it to the host compiler as it is.
  bool is_forwarded = false;

  [[nodiscard]] bool is(std::string_view spellings) const { return has(split(spellings, " "), name); }
};

std::vector<Flag> read_flags(const Words& words) {
  std::vector<Flag> flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view body = word.substr(std::min(word.find_first_not_of('-'), word.size()));
    Flag& flag = flags.emplace_back(Flag{.name = std::string(body), .value = "", .written = {words[i]}});
    const std::optional<FlagMatch> match = word.starts_with('-') ? match_flag(body) : std::nullopt;
    flag.is_forwarded = !match && sets_host_macro(word);
    if (match && match->value) {
      flag.value = *match->value;
      flag.name = split(body.substr(0, body.size() - flag.value.size()), "= ").front();
    } else if (match && match->flag->takes_value() && i + 1 < words.size()) {
      flag.value = flag.written.emplace_back(words[++i]);
    }
  }
  return flags;
}

struct FlagMacro {
  std::string_view spellings;
  std::string_view macro;
};

constexpr auto kFlagMacros = std::to_array<FlagMacro>({
    {"expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"},
    {"expt-extended-lambda extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"},
    {"device-debug G", "__CUDACC_DEBUG__"},
});

// nvcc lets the shell split the value of `-Xcompiler`, and splits it at commas too.
Words host_words(std::string_view value) {
  const std::string spaced = replace_all(replace_all(value, "\\,", "\x01"), ",", " ");
  return shell_words(replace_all(spaced, "\x01", ","));
}

void add_host_flag(const Flag& flag, CudaFlags& flags) {
  for (const auto& [spellings, macro] : kFlagMacros) {
    if (flag.is(spellings)) flags.preprocessor.push_back(fmt::format("-D{}", macro));
  }
  if (flag.is("default-stream") && flag.value == "per-thread")
    flags.preprocessor.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  if (flag.is("compiler-options Xcompiler")) append(flags.host, host_words(flag.value));
  if (flag.is("compiler-bindir ccbin")) flags.host_compiler = flag.value;
  if (flag.is("std")) flags.host.push_back("-std=" + flag.value);
  if (flag.is("optimize O")) flags.host.push_back("-O" + flag.value);
  if (flag.is("debug g")) flags.host.emplace_back("-g");
  if (flag.is("fvisibility ftemplate-depth")) flags.host.push_back(fmt::format("-{}={}", flag.name, flag.value));
  if (flag.is_forwarded) flags.host.push_back(flag.written.front());
}

// Both sides take their macros and folders from one reading of the flags.
void add_preprocessor_flags(const Options& options, Words& flags) {
  std::ranges::copy_if(options.flags, std::back_inserter(flags),
                       [](const std::string& flag) { return !macro_of(flag).empty(); });
  for (const std::string& header : pre_includes(options.flags)) append(flags, {"-include", header});
  for (const fs::path& dir : options.include_dirs) append(flags, {"-I", dir});
  for (const fs::path& dir : options.system_dirs) append(flags, {"-isystem", dir});
}

bool is_chosen_for_nvcc(const fs::path& source) {
  const std::string chosen = environment("CUKILN_NVCC_FILES");
  return std::ranges::any_of(split(chosen, ":"), [&](std::string_view pattern) {
    return ::fnmatch(std::string(pattern).c_str(), source.filename().c_str(), 0) == 0;
  });
}

Words for_device(const Flag& flag, const fs::path& working_dir) {
  std::error_code error;
  const bool is_file_here = flag.is("pre-include include") && fs::exists(working_dir / flag.value, error);
  if (!flag.is("include-path I system-include isystem") && !is_file_here) return flag.written;
  return {"-" + flag.name, working_dir / flag.value};
}

std::string arch_list_of(const Options& options) {
  std::set<std::uint32_t> numbers;
  for (const Target& target : parse_targets(options.built_archs())) numbers.insert(target.sm * 10);
  return fmt::format("{}", fmt::join(numbers, ","));
}

constexpr auto kArchFamilies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Maxwell", "5.0 5.2+PTX"},
    {"Pascal", "6.0 6.1+PTX"},
    {"Volta", "7.0+PTX"},
    {"Volta+Tegra", "7.2"},
    {"Turing", "7.5+PTX"},
    {"Ampere", "8.0 8.6+PTX"},
    {"Ampere+Tegra", "8.7"},
    {"Ada", "8.9+PTX"},
    {"Hopper", "9.0+PTX"},
    {"Blackwell", "10.0 10.3 12.0 12.1+PTX"},
    {"Blackwell+Tegra", "11.0"},
});

// The standard of C++ that torch's builder asks for, which its headers need.
std::string standard_of_torch(const ExtensionPlatform& platform) {
  constexpr std::pair<std::uint64_t, std::uint64_t> kFirstWithCpp20 = {2, 12};
  const auto version = platform.versions.find("torch");
  if (version == platform.versions.end()) return "c++17";
  const auto numbers = split(version->second, ".+");
  const auto number = [&](std::size_t at) { return at < numbers.size() ? parse_unsigned(numbers[at]).value_or(0) : 0; };
  return std::pair(number(0), number(1)) >= kFirstWithCpp20 ? "c++20" : "c++17";
}

}  // namespace

// Flags that were written for torch's builder pass through ninja, where `$$` stands for `$`.
Words split_flags(const Words& flags) {
  return shell_words(replace_all(fmt::format("{}", fmt::join(flags, " ")), "$$", "$"));
}

bool is_cuda_source(const ExtensionSpec& spec, std::size_t index) {
  const fs::path suffix = spec.sources.at(index).extension();
  return spec.with_cuda && (suffix == ".cu" || suffix == ".cuh");
}

Words flags_of_source(const ExtensionSpec& spec, std::size_t index) {
  Words flags = is_cuda_source(spec, index) ? spec.cuda_cflags : spec.cflags;
  if (spec.source_flags.contains(index)) append(flags, spec.source_flags.at(index));
  flags = split_flags(flags);
  // A host compiler takes the last standard that it is given, while nvcc warns of a second one.
  const auto is_standard = [](const Flag& flag) { return flag.is("std"); };
  const bool has_own_standard = is_cuda_source(spec, index) && std::ranges::any_of(read_flags(flags), is_standard);
  if (!has_own_standard && !spec.platform.standard.empty())
    flags.insert(flags.begin(), "-std=" + spec.platform.standard);
  return flags;
}

bool names_architecture(const Words& flags) {
  return std::ranges::any_of(read_flags(flags),
                             [](const Flag& flag) { return flag.is("gpu-architecture arch generate-code gencode"); });
}

Words arch_flags_of_list(std::string_view list) {
  Words flags;
  for (std::string_view item : split(list, "; ")) {
    const auto* family = std::ranges::find(kArchFamilies, item, [](const auto& row) { return row.first; });
    if (family != kArchFamilies.end()) append(flags, arch_flags_of_list(family->second));
    if (family != kArchFamilies.end() || item == "native") continue;
    if (item.starts_with("sm_") || item.starts_with("compute_")) {
      flags.push_back(fmt::format("-gencode=arch=compute_{},code={}", item.substr(item.find('_') + 1), item));
      continue;
    }
    const bool has_ptx = item.ends_with("+PTX");
    const std::string number = replace_all(item.substr(0, item.find("+PTX")), ".", "");
    if (!contains(item, ".") || !target_from_name(fmt::format("sm_{}.cubin", number)))
      throw ArgumentError(
          fmt::format("`{}` in TORCH_CUDA_ARCH_LIST is not an architecture, such as 8.0 or 9.0+PTX", item));
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", number));
    if (has_ptx) flags.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", number));
  }
  return flags;
}

CudaFlags cuda_flags_of(const ExtensionSpec& spec, std::size_t index) {
  Words words = with_nvcc_variables(flags_of_source(spec, index));
  if (!names_architecture(words)) append(words, arch_flags_of_list(spec.arch_list));
  CudaFlags flags;
  for (const Flag& flag : read_flags(words)) {
    add_host_flag(flag, flags);
    append(flags.device, for_device(flag, fs::absolute(spec.working_dir / ".")));
  }
  try {
    Words unknown;
    add_preprocessor_flags(parse_options({}, flags.device, &unknown), flags.preprocessor);
    const Options options = parse_options({}, flags.device);
    if (!options.unlisted.empty())
      flags.nvcc_reason = fmt::format("cukiln does not know the flag `{}`", options.unlisted.front());
    flags.arch_list = arch_list_of(options);
    if (spec.dlink_flags || std::ranges::any_of(options.flags, asks_for_link))
      flags.nvcc_reason = "its device code is linked with that of other files";
  } catch (const ArgumentError& error) {
    flags.nvcc_reason = error.what();
  }
  if (spec.output == ExtensionOutput::executable) flags.nvcc_reason = "a standalone program runs without cukiln";
  if (is_chosen_for_nvcc(spec.sources.at(index))) flags.nvcc_reason = "CUKILN_NVCC_FILES names it";
  return flags;
}

void add_torch_defaults(ExtensionSpec& spec) {
  const bool is_library = spec.output != ExtensionOutput::executable;
  Words common;
  if (is_library) common = {"-DTORCH_EXTENSION_NAME=" + spec.name, "-DTORCH_API_INCLUDE_EXTENSION_H"};

  spec.platform.standard = standard_of_torch(spec.platform);
  Words cflags = common;
  cflags.emplace_back("-fPIC");
  append(cflags, spec.cflags);
  spec.cflags = std::move(cflags);

  Words cuda_cflags = common;
  append(cuda_cflags,
         {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
          "-D__CUDA_NO_HALF2_OPERATORS__", "--expt-relaxed-constexpr", "--compiler-options", "-fPIC"});
  append(cuda_cflags, spec.cuda_cflags);
  spec.cuda_cflags = std::move(cuda_cflags);

  Words& libraries = spec.platform.libraries;
  append(libraries, spec.with_cuda ? Words{"c10", "c10_cuda", "torch_cpu", "torch_cuda"} : Words{"c10", "torch_cpu"});
  libraries.emplace_back("torch");
  if (is_library) libraries.emplace_back("torch_python");
}

}  // namespace cukiln
