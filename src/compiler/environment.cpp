// NVRTC looks for a header in these folders, in order:
//
//   1. The user's. Headers of torch, Python, CUDA and the C library that lie there are passed over.
//   2. The stand-ins, which take the place of what NVRTC lacks or cannot compile.
//   3. A CCCL in one of the user's folders, and then the toolchain's folders.
//   4. `CPATH`, and the system's folders.
//
// The prelude, cukiln/nvcc.h, is included ahead of the source, and gives it what nvcc gives unasked. To keep that
// cheap, most of it lies behind gates, which the words of the source open. A closed gate hides only names that the
// source does not have, so it never changes a meaning.
#include "compiler/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "compiler/nvrtc_job.hpp"
#include "compiler/route_choice.hpp"
#include "dialect/c_library_edits.hpp"
#include "dialect/conditionals.hpp"
#include "dialect/directive_edits.hpp"
#include "dialect/host_libraries.hpp"
#include "dialect/host_macros.hpp"
#include "dialect/include_guards.hpp"
#include "dialect/layout_edits.hpp"
#include "dialect/library_edits.hpp"
#include "dialect/literal_edits.hpp"
#include "dialect/macro_calls.hpp"
#include "dialect/predefined_macros.hpp"
#include "dialect/preprocessed.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "source/host_flags.hpp"
#include "source/options.hpp"
#include "source/renamed_math.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// These call NVRTC's own functions only with the exact types of their parameters. So the prelude's overloads of
// <cmath>, which would add a tenth to a small compile, could not change them.
constexpr std::string_view kSelfSufficientHeaders = "cuda_fp16.h cuda_fp16.hpp cuda_bf16.h cuda_bf16.hpp";

// The headers with an extension that come with g++, or with every C library. The rest of g++'s have none.
constexpr std::string_view kCompilersHeaders =
    "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h setjmp.h signal.h "
    "stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h wchar.h bits/stdc++.h "
    "bits/c++config.h cxxabi.h omp.h "
#ifdef __aarch64__
    "arm_neon.h";
#else
    "cpuid.h emmintrin.h immintrin.h x86intrin.h xmmintrin.h";
#endif

// As a directive, or through `_Pragma`.
bool has_pragma_once(std::string_view text) {
  bool is_found = contains(text, "\"once\"");
  for_each_directive(text, [&](const Token& directive) {
    const std::vector<Token> words = lex_directive(directive);
    is_found = is_found || (words.size() > 1 && words[0].is("pragma") && words[1].is("once"));
  });
  return is_found;
}

bool is_integer_name(std::string_view name) {
  const bool is_sized = matches_any("int* uint* u_int*", name) && name.ends_with("_t");
  return is_sized || matches_any("uint ushort ulong u_char ssize_t", name);
}

// Such a flag is applied after the prelude, since NVRTC's own header must not see `__GNUC__` and its like.
bool overrides_predefined_macro(const std::string& flag) { return is_predefined_for_nvcc(macro_of(flag)); }

// `M_PI`, but not `pow`.
bool is_spelled_as_macro(std::string_view word) {
  return std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
}

// The C library's macros that are not spelled so.
constexpr std::string_view kMacrosWithSmallLetters =
    "PRI* SCN* M_* L_* P_tmpdir math_errhandling issubnormal isascii* toascii* htobe* htole* be16toh be32toh be64toh "
    "le16toh le32toh le64toh strdupa strndupa";

bool may_be_macro(std::string_view word) {
  const bool takes_locale = word.starts_with("is") && word.ends_with("_l");
  return is_spelled_as_macro(word) || takes_locale || matches_any(kMacrosWithSmallLetters, word);
}

}  // namespace

std::string edited_header(const std::string& path, const SourceFile& header) {
  if (!is_user_path(path) && cuda_host_library_of(split_root(path).second) != nullptr)
    return without_functions(header.text);
  std::optional<std::string> text = with_c_library(path, header.text);
  if (!text) text = edited_library_header(path, header.text);
  return std::move(text).value_or(header.text);
}

GnuExtensions gnu_extensions_of(const Unit& unit) {
  const auto is_standard = [](const std::string& flag) { return flag.starts_with("--std="); };
  return std::ranges::any_of(unit.key.options, is_standard) ? GnuExtensions::off : GnuExtensions::on;
}

std::string final_macro_lines() {
  return math_renaming_lines().append(embedded_file("src/dialect/headers/cukiln/late_macros.h").value_or(""));
}

std::set<std::string_view> flag_macros_among(const SourceWords::Words& words, const Unit& unit) {
  std::set<std::string_view> macros;
  std::ranges::copy_if(words, std::inserter(macros, macros.end()), is_flag_macro);
  for (const std::string& flag : unit.key.options) macros.erase(macro_of(flag));
  return macros;
}

std::string read_flag_file(Compilation& compilation, const Unit& unit, std::string_view macro) {
  return compilation.read(unit, fmt::format("{}/{}", kFlagsRoot, macro)).file->text;
}

Environment::Environment(Compilation& compilation, Unit unit, const std::vector<std::string>& expressions,
                         std::set<std::string> needed_words)
    : compilation_(compilation), unit_(std::move(unit)), needed_words_(std::move(needed_words)) {
  source_files_[unit_.snapshot.main_path()] = unit_.snapshot.tree().source;
  scan_named_files();
  // The options' macros and the name expressions are the user's text too.
  std::string more = macro_directives(unit_.key.options) + pre_include_lines(unit_.key.options);
  for (const std::string& expression : expressions) more += expression + "\n";
  other_text_ = make_source(std::move(more), unit_.key.name);
  words_.add(other_text_);
  line_macros_ = find_line_macros(words_);
  for (const std::string_view name : words_.included_headers()) {
    if (!scanned_file_names_.contains(fs::path(name).filename())) note_library_header(name);
  }
}

void Environment::note_library_header(std::string_view name) {
  reads_libraries_ = true;
  libraries_need_prelude_ = libraries_need_prelude_ || !matches_any(kSelfSufficientHeaders, name);
}

// The gates must be known before the compiler reads the prelude, and so before it has read any of the user's files.
void Environment::scan_named_files() {
  Snapshot& snapshot = unit_.snapshot;
  words_.add(snapshot.tree().source);
  const auto is_there = [&](const std::string& path) { return snapshot.read(path).file != nullptr; };
  for (const std::string& path : snapshot.named_paths()) {
    if (path.starts_with("/<link") || cukiln::is_header_of(kCcclLibraries, path, is_there)) continue;
    // The files of these two folders are added if they turn out to be read, as few of them are.
    const std::string_view root = split_root(path).first;
    const auto is_beside = [&](std::string_view header) { return is_there(fmt::format("{}/{}", root, header)); };
    if (root.starts_with("/<include") && (is_beside(kCudaMainHeader) || is_beside(kLibcMainHeader))) continue;
    if (const SourcePtr file = snapshot.read(path).file) {
      words_.add(file);
      scanned_file_names_.insert(fs::path(path).filename());
    }
  }
}

void Environment::start(Route route) {
  route_ = route;
  gate_words_ = {needed_words_.begin(), needed_words_.end()};
  uses_in_view_ = {};
  seen_word_count_ = 0;
  stand_ins_.clear();
}

// For a device view, the words of host code must not open costly gates, and which code is the host's is not known yet.
// Macros cost little, and must be defined from the first run on, since an `#if` or a `#` leaves no word behind.
void Environment::update_gate_words() {
  // This word opens the gates of what a library's header may use without the source naming it.
  // A macro that pastes can name those too, and only a device view shows which it does name.
  const bool may_paste_names = route_ == Route::as_written && !words_.macros_with(SourceWords::kPaste).empty();
  if (libraries_need_prelude_ || may_paste_names) gate_words_.emplace("include");
  if (route_ == Route::as_written) find_function_uses();
  if (route_ == Route::device_view) gate_words_.emplace("__cukiln_view");
  // This word opens the gate of the declarations that give those functions their types.
  if (function_uses().sees_type_of_math_function) gate_words_.emplace("noexcept");
  const std::size_t count = words_.all().size() + words_.in_directives().size();
  if (std::exchange(seen_word_count_, count) == count) return;
  for (const std::string_view word : words_.all()) {
    if (route_ == Route::as_written || may_be_macro(word) || words_.in_directives().contains(word))
      gate_words_.emplace(word);
  }
  const SourceWords::Words pasted = words_.pasted_in_conditions();
  pasted_words_.assign(pasted.begin(), pasted.end());
}

void Environment::find_function_uses() {
  // The macros of a new file may change what the others mean.
  const std::size_t count = words_.by_file().size();
  if (std::exchange(count_of_files_with_known_uses_, count) != count) uses_as_written_.add_files(words_);
}

void Environment::add_words(const std::set<std::string_view>& words) {
  for (const std::string_view word : words) gate_words_.emplace(word);
}

NvrtcInput Environment::input() {
  update_gate_words();
  answers_.clear();
  std::vector<std::string> roots = unit_.snapshot.roots();
  roots.emplace_back(kStandInRoot);
  for (std::size_t i = 0; i < unit_.snapshot.tree().include_dirs.size(); ++i)
    roots.push_back(fmt::format("{}{}", kBorrowedRootStart, include_root(i).substr(2)));
  for (std::size_t i = 0; i < compilation_.request().toolchain.include_dirs.size(); ++i)
    roots.push_back(toolchain_root(i));
  roots.emplace_back(kCpathRoot);
  roots.emplace_back(kSystemRoot);
  NvrtcInput input = nvrtc_input(compilation_, unit_, std::move(roots));
  std::erase_if(input.options, overrides_predefined_macro);
  input.source = adapted(unit_.snapshot.tree().source->text);
  return input;
}

FileReply Environment::fetch(const std::string& path) {
  const bool is_prelude = path == kPreludePath;
  if (is_prelude || path.starts_with(kStandInRoot)) {
    FileReply reply = is_prelude ? serve_prelude() : serve_stand_in(path);
    answers_[path] = reply.text;
    return reply;
  }
  return is_toolchain_path(path) ? serve_nvidia_header(path) : serve_source_file(path);
}

bool Environment::has_outdated_answers() {
  update_gate_words();
  const std::map<std::string, std::string> before = std::exchange(answers_, {});
  return std::ranges::any_of(before, [&](const auto& answer) { return fetch(answer.first).text != answer.second; });
}

FileReply Environment::serve_prelude() {
  std::string text;
#ifdef __aarch64__
  text += "#define __cukiln_host_is_arm\n";
#endif
  if (gnu_extensions_of(unit_) == GnuExtensions::off && !is_set_by_option("__STRICT_ANSI__"))
    text += "#define __STRICT_ANSI__ 1\n";
  // It is a keyword to both compilers, and to NVRTC a macro as well.
  if (words_.in_tests().contains("__noinline__")) text += "#undef __noinline__\n";
  text += adapted(flag_macro_lines());
  if (route_ == Route::as_written) text += final_macro_lines();

  for (const std::string& name : own_names_)
    text += fmt::format("#undef {0}\n#define __cukiln_own_{0}\n#define {0} __cukiln_hidden_{0}\n", name);
  text += fmt::format("#include \"{}/cukiln/nvcc.h\"\n", kStandInRoot);
  if (!own_names_.contains("std")) text += function_uses().declarations();
  for (const std::string& name : own_names_) text += fmt::format("#undef {}\n", name);
  // An option may define one of the source's own names, and that macro must outlast the prelude.
  for (const std::string& flag : unit_.key.options) {
    if (overrides_predefined_macro(flag) || own_names_.contains(std::string(macro_of(flag))))
      text += fmt::format("#undef {}\n", macro_of(flag)) + macro_directives({flag});
  }
  return {.identity = std::string(kPreludePath), .text = text + pre_include_lines(unit_.key.options)};
}

std::string Environment::flag_macro_lines() {
  std::string lines;
  SourceWords::Words pasted;
  for (const std::string_view piece : pasted_words_) {
    for (const std::string_view macro : flag_macros_that_start_with(piece)) pasted.insert(macro);
  }
  std::set<std::string_view> macros = flag_macros_among(words_.all(), unit_);
  macros.merge(flag_macros_among(pasted, unit_));
  for (const std::string_view macro : macros) {
    const std::string text = read_flag_file(compilation_, unit_, macro);
    if (text == kUndecidedMacro) undecided_macros_.emplace(macro);
    lines += text;
  }
  return lines;
}

FileReply Environment::serve_stand_in(const std::string& path) {
  const std::string name = path.substr(std::min(kStandInRoot.size() + 1, path.size()));
  const Pinned pinned = compilation_.read(unit_, path);
  // A stand-in must not make `__has_include` true of a library that is not installed.
  if (!pinned.file || (words_.may_test_for(name) && !would_nvcc_find(name))) return {};
  stand_ins_[path] = pinned.file;
  if (!name.starts_with("cukiln/")) note_library_header(name);
  if (route_ == Route::as_written && is_header_of_host_code(name))
    return {.identity = pinned.identity, .text = "#error this header is for host code\n"};

  std::string gates;
  for (const std::string_view gate : open_gates(pinned.file->text, gate_words_, pasted_words_))
    gates += fmt::format("#define {}\n", gate);
  if (!gates.empty()) gates += "#line 1\n";
  const std::string lacked = name == "cukiln/torch.h" ? function_uses().torch_declarations() : "";
  return {.identity = pinned.identity, .text = gates + pinned.file->text + lacked};
}

FileReply Environment::serve_nvidia_header(const std::string& path) {
  const bool is_borrowed = path.starts_with(kBorrowedRootStart);
  const std::string real_path = is_borrowed ? unborrowed_path(path) : path;
  const bool is_host_librarys = cuda_host_library_of(split_root(path).second) != nullptr;
  if (is_borrowed && !is_host_librarys && !is_header_of(kCcclLibraries, real_path)) return {};
  const Pinned pinned = compilation_.read(unit_, real_path);
  if (!pinned.file) return {};
  note_library_header(split_root(path).second);
  if (is_host_librarys) real_headers_.emplace(split_root(path).second);
  return {.identity = pinned.identity, .text = without_nvcc_macros(edited_header(path, *pinned.file))};
}

FileReply Environment::serve_source_file(const std::string& path) {
  if (is_header_of(kReplacedLibraries, path) || is_header_of(kCcclLibraries, path)) return {};
  // The system may have the header from another release of CUDA, which must not be mixed with this one.
  const bool is_missing_from_toolchain =
      path.starts_with(kSystemRoot) && !compilation_.request().toolchain.advice_for(split_root(path).second).empty();
  if (is_missing_from_toolchain) return {};
  const bool is_main = path == unit_.snapshot.main_path();
  const Pinned pinned = is_main ? unit_.snapshot.read(path) : compilation_.read(unit_, path);
  if (!pinned.file && is_last_try_of_stand_in(path)) return {.identity = path, .text = "\n"};
  if (!pinned.file || is_copy_of_system_header(path)) return {};
  source_files_[path] = pinned.file;
  if (const std::string_view name = split_root(path).second; may_use_real_header(name)) real_headers_.emplace(name);
  words_.add(pinned.file);
  std::string text = adapted(edited_header(path, *pinned.file));
  // In relocatable code, a call of a host function would show only at the link.
  if (route_ == Route::as_written && !unit_.is_relocatable) text = with_host_functions_allowed(path, std::move(text));
  return {.identity = identity_of(pinned), .text = std::move(text)};
}

std::string Environment::identity_of(const Pinned& header) {
  const std::string& first_of_its_text =
      identities_by_digest_.try_emplace(header.file->digest, header.identity).first->second;
  if (first_of_its_text == header.identity || !has_pragma_once(header.file->text)) return header.identity;
  has_twin_headers_ = true;
  return is_set_by_option(kTwinsAreOneMacro) ? first_of_its_text : header.identity;
}

// A stand-in that leads to a real header gets an empty one if that is not installed. It cannot ask first, since newer
// releases of NVRTC have no `__has_include_next`.
bool Environment::is_last_try_of_stand_in(const std::string& path) const {
  const auto [root, name] = split_root(path);
  return root == kSystemRoot && may_use_real_header(name) &&
         stand_ins_.contains(fmt::format("{}/{}", kStandInRoot, name));
}

std::string Environment::adapted(const std::string& written) const {
  std::string text = route_ == Route::as_written ? with_alignas(written).value_or(written) : written;
  if (auto portable = with_portable_lines(text, gnu_extensions_of(unit_))) text = std::move(*portable);
  if (auto portable = with_portable_literals(text)) text = std::move(*portable);
  if (route_ == Route::as_written) {
    if (auto moved = with_calls_on_one_line(text, line_macros_)) text = std::move(*moved);
  }
  if (!may_name_fixed_macro(text)) return text;
  const auto is_renamed = [&](std::string_view word) { return is_fixed_by_nvrtc(word) && !is_set_by_option(word); };
  return with_words_renamed(text, is_renamed);
}

bool Environment::is_set_by_option(std::string_view macro) const {
  return std::ranges::any_of(unit_.key.options, [&](const std::string& flag) { return macro_of(flag) == macro; });
}

bool Environment::exists(const std::string& path) { return compilation_.read(unit_, path).file != nullptr; }

bool Environment::is_header_of(std::span<const HostLibrary> libraries, const std::string& path) {
  return cukiln::is_header_of(libraries, path, [&](const std::string& other) { return exists(other); });
}

bool Environment::is_in_toolchain(std::string_view name) {
  for (std::size_t i = 0; i < compilation_.request().toolchain.include_dirs.size(); ++i) {
    if (exists(fmt::format("{}/{}", toolchain_root(i), name))) return true;
  }
  return false;
}

// Builds often name CUDA's folder or /usr/include. A header there gives way to the stand-in of its name, and to the one
// that came with this NVRTC.
bool Environment::is_copy_of_system_header(const std::string& path) {
  const auto parts = split_root(path);
  if (!parts.first.starts_with("/<include")) return false;
  const auto is_beside = [&](std::string_view header) {
    const std::string other = fmt::format("{}/{}", parts.first, header);
    return unit_.snapshot.read(other).file != nullptr;
  };
  const bool has_stand_in = stand_in(parts.second).has_value();
  if (!has_stand_in && !is_beside(kCudaMainHeader)) return false;
  const bool is_cudas = exists(fmt::format("{}/{}", parts.first, kCudaMainHeader));
  if (!has_stand_in) return is_cudas && is_in_toolchain(parts.second);
  return is_cudas || exists(fmt::format("{}/{}", parts.first, kLibcMainHeader));
}

bool Environment::would_nvcc_find(std::string_view name) {
  const bool is_standard = !contains(name, ".") || matches_any(kCompilersHeaders, name);
  if (is_standard || is_in_toolchain(name)) return true;
  std::vector<std::string> roots = unit_.snapshot.roots();
  roots.insert(roots.end(), {std::string(kCpathRoot), std::string(kSystemRoot)});
  return std::ranges::any_of(roots, [&](const std::string& root) { return exists(fmt::format("{}/{}", root, name)); });
}

bool Environment::may_see_wrong_type(const FunctionUses& uses) const {
  // From this release on, the prelude can give the functions of mathematics nvcc's types.
  constexpr std::uint32_t kFirstWithMathTypes = 12030;
  const bool are_math_types_right = compilation_.compiler().version >= kFirstWithMathTypes;
  return uses.sees_type_of_c_function || (uses.sees_type_of_math_function && !are_math_types_right);
}

bool Environment::has_doubtful_names() {
  find_function_uses();
  return may_see_wrong_type(uses_as_written_);
}

std::vector<Doubt> Environment::doubts() const {
  std::vector<Doubt> doubts;
  if (has(needed_words_, kEmptyElementWord)) doubts.push_back(Doubt::empty_element);
  if (has(needed_words_, kLackedMembersWord)) doubts.push_back(Doubt::lacked_members);
  if (may_see_wrong_type(function_uses())) doubts.push_back(Doubt::function_types);
  if (has_twin_headers_) doubts.push_back(Doubt::twin_headers);
  return doubts;
}

bool Environment::may_lack_macro(std::string_view name) const {
  // The macros of those headers all have an underscore.
  if (!contains(name, "_")) return false;
  const auto may_define_it = [&](const std::string& header) { return may_define(header, name); };
  return is_host_macro_of_every_source(name) || is_host_macro_of_cxx_library(name) ||
         (is_spelled_as_macro(name) && std::ranges::any_of(replaced_headers(), may_define_it));
}

std::vector<std::string> Environment::replaced_headers() const {
  std::vector<std::string> names;
  for (const auto& [path, file] : stand_ins_) {
    std::string name = path.substr(kStandInRoot.size() + 1);
    if (!real_headers_.contains(name)) names.push_back(std::move(name));
  }
  return names;
}

std::set<std::string> Environment::own_integer_names() const {
  std::set<std::string> names;
  for (const std::string_view name : words_.global_aliases()) {
    if (is_integer_name(name)) names.emplace(name);
  }
  for (const std::string& flag : unit_.key.options) {
    if (flag.starts_with("-D") && is_integer_name(macro_of(flag))) names.emplace(macro_of(flag));
  }
  return names;
}

std::set<std::string> Environment::own_include_guards() const {
  std::set<std::string> guards;
  if (std::ranges::none_of(words_.in_tests(), is_include_guard)) return guards;
  for (const auto& [path, file] : source_files_) {
    for (const auto& define : scan_defines(file->text)) {
      if (is_include_guard(define.first)) guards.emplace(define.first);
    }
  }
  return guards;
}

bool Environment::defines_macro(std::string_view name) const {
  return std::ranges::any_of(stand_ins_, [&](const auto& item) {
    if (!contains(item.second->text, name)) return false;
    const auto defines = scan_defines(item.second->text);
    return std::ranges::any_of(defines, [&](const auto& define) { return define.first == name; });
  });
}

bool Environment::may_need_nvrtcs_integers() const {
  const auto is_used = [&](std::string_view word) { return words_.all().contains(word); };
  const bool names_one = std::ranges::any_of(std::array{"int64_t", "uint64_t", "intptr_t", "uintptr_t"}, is_used);
  const bool has_them = stand_ins_.contains(fmt::format("{}/stdint.h", kStandInRoot));
  return names_one && has_them && !is_used("stdint") && !includes_torch();
}

std::string Environment::unlisted_functions() const {
  std::string patterns;
  for (const std::string& header : replaced_headers()) {
    if (const std::string_view more = unlisted_functions_of(header); !more.empty()) patterns.append(more).append(" ");
  }
  return patterns;
}

bool Environment::includes_torch() const {
  return std::ranges::any_of(stand_ins_, [](const auto& item) {
    return matches_any("ATen/* c10/* torch/* THC/*", item.first.substr(kStandInRoot.size() + 1));
  });
}

}  // namespace cukiln
