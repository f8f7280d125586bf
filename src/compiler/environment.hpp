// What a source finds around it when NVRTC reads it: the predefined macros, the prelude and the headers.
//
// Every route through NVRTC gets its options and its files here. That is why a source means the same whether it is
// compiled as it is written or has its host code left out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/compilation.hpp"
#include "compiler/doubt.hpp"
#include "dialect/directive_edits.hpp"
#include "dialect/function_uses.hpp"
#include "source/source_words.hpp"

namespace cukiln {

using FilesByVirtualPath = std::map<std::string, SourcePtr>;

/// How a source reaches NVRTC.
enum class Route : std::uint8_t {
  as_written,
  /// It is preprocessed, and only its device code is compiled.
  device_view,
};

class Environment {
 public:
  /// `expressions` are the name expressions that will be asked for. The gates of `needed_words` are always open.
  Environment(Compilation& compilation, Unit unit, const std::vector<std::string>& expressions,
              std::set<std::string> needed_words = {});

  /// Begins a route, with all other gates closed.
  void start(Route route);

  /// From now on the prelude leaves out these names, which the source declares for itself.
  void leave_out(std::set<std::string> own_names) { own_names_ = std::move(own_names); }

  /// The input for a run, with its options and its source.
  [[nodiscard]] NvrtcInput input();

  /// Answers a lookup of NVRTC's. Whatever the answer depends on becomes an input of the compile.
  FileReply fetch(const std::string& path);

  /// The user's text as NVRTC is to see it.
  [[nodiscard]] std::string adapted(const std::string& written) const;

  /// Opens the gates of the stand-ins that these words need.
  void add_words(const std::set<std::string_view>& words);

  /// Adapts the prelude to the ways in which preprocessed code uses the functions of the C and C++ libraries.
  void add_function_uses(Tokens code, const NameQuestions& names) { uses_in_view_.add_preprocessed(code, names); }

  /// Whether the source as it is written would need a trial for a name that may be only a variable's, such as `free`.
  [[nodiscard]] bool has_doubtful_names();

  /// Whether a run must be repeated, because an answer that it got would now be another. That happens when it has
  /// read a file that no scan foresaw, and after `add_words`.
  [[nodiscard]] bool has_outdated_answers();

  /// Those that the runs so far have raised.
  [[nodiscard]] std::vector<Doubt> doubts() const;

  /// Whether nvcc may have this macro from a header of which there is only a stand-in.
  [[nodiscard]] bool may_lack_macro(std::string_view name) const;

  /// The standard names of types that the source declares for itself, as sources for NVRTC do.
  [[nodiscard]] std::set<std::string> own_integer_names() const;

  /// The include guards of the C and C++ libraries that the source defines for itself.
  [[nodiscard]] std::set<std::string> own_include_guards() const;

  /// Whether one of the stand-ins that have been read defines this macro.
  [[nodiscard]] bool defines_macro(std::string_view name) const;

  /// Patterns for the functions that the replaced headers may declare and that no list has.
  [[nodiscard]] std::string unlisted_functions() const;

  [[nodiscard]] bool includes_torch() const;
  [[nodiscard]] bool reads_libraries() const { return reads_libraries_; }

  /// Whether the source includes no header of the user's, and of NVIDIA's at most those of `__half` and bfloat16.
  [[nodiscard]] bool are_headers_cheap() const {
    return !libraries_need_prelude_ && unit_.snapshot.named_files().size() <= 1;
  }

  /// Whether the source names a 64-bit integer that it may have from one of NVIDIA's headers alone.
  [[nodiscard]] bool may_need_nvrtcs_integers() const;

  [[nodiscard]] const Unit& unit() const { return unit_; }
  [[nodiscard]] const SourceWords& words() const { return words_; }

  /// The options' macros and the name expressions.
  [[nodiscard]] const SourcePtr& other_text() const { return other_text_; }

  /// The macros that were known from the start to lead to `__LINE__`.
  [[nodiscard]] const SourceWords::Words& line_macros() const { return line_macros_; }

  /// The files that runs have read: those that are neither NVIDIA's nor cukiln's, and the stand-ins.
  [[nodiscard]] const FilesByVirtualPath& source_files() const { return source_files_; }
  [[nodiscard]] const FilesByVirtualPath& stand_ins() const { return stand_ins_; }

  /// The names of the headers that runs have read only as stand-ins.
  [[nodiscard]] std::vector<std::string> replaced_headers() const;

  /// The macros that the source names, and whose values only the host compiler could give.
  [[nodiscard]] const std::set<std::string, std::less<>>& undecided_macros() const { return undecided_macros_; }

 private:
  FileReply serve_prelude();
  FileReply serve_stand_in(const std::string& path);
  FileReply serve_nvidia_header(const std::string& path);
  FileReply serve_source_file(const std::string& path);
  [[nodiscard]] bool exists(const std::string& path);
  [[nodiscard]] bool is_header_of(std::span<const HostLibrary> libraries, const std::string& path);
  [[nodiscard]] bool is_copy_of_system_header(const std::string& path);
  [[nodiscard]] bool is_in_toolchain(std::string_view name);
  [[nodiscard]] bool would_nvcc_find(std::string_view name);
  [[nodiscard]] std::string flag_macro_lines();
  [[nodiscard]] bool is_set_by_option(std::string_view macro) const;
  [[nodiscard]] std::string identity_of(const Pinned& header);
  [[nodiscard]] bool is_last_try_of_stand_in(const std::string& path) const;
  void scan_named_files();
  void note_library_header(std::string_view name);
  void update_gate_words();
  void find_function_uses();
  [[nodiscard]] bool may_see_wrong_type(const FunctionUses& uses) const;
  [[nodiscard]] const FunctionUses& function_uses() const {
    return route_ == Route::as_written ? uses_as_written_ : uses_in_view_;
  }

  Compilation& compilation_;
  Unit unit_;
  std::set<std::string> needed_words_;
  Route route_ = Route::as_written;
  std::set<std::string> own_names_;
  SourceWords words_;
  SourcePtr other_text_;
  SourceWords::Words line_macros_;
  /// The last parts of the paths of the headers whose words were known from the start.
  std::set<std::string> scanned_file_names_;
  /// Whether the source includes a header of NVIDIA's or a stand-in, or looks as if it will.
  bool reads_libraries_ = false;
  /// Whether one of those may use parts of the prelude that the source does not name.
  bool libraries_need_prelude_ = false;
  /// The words from which `##` may make a name in an `#if`. Unlike a name in code, that one is in no run's output.
  std::vector<std::string_view> pasted_words_;
  /// The words that open gates, and how many of `words_` had been seen when they were last brought up to date.
  std::set<std::string, std::less<>> gate_words_;
  std::size_t seen_word_count_ = 0;
  std::set<std::string, std::less<>> undecided_macros_;
  FilesByVirtualPath source_files_;
  FilesByVirtualPath stand_ins_;
  /// The names of the real headers that stand-ins have led to.
  std::set<std::string, std::less<>> real_headers_;
  /// The texts that the current run got for the prelude and for the stand-ins, by path.
  std::map<std::string, std::string> answers_;
  FunctionUses uses_as_written_;
  FunctionUses uses_in_view_;
  std::size_t count_of_files_with_known_uses_ = 0;
  /// The identity of the first source file that has had each text.
  std::map<std::string, std::string> identities_by_digest_;
  bool has_twin_headers_ = false;
};

/// The text of a header, with the changes that make it fit NVRTC on every route.
std::string edited_header(const std::string& path, const SourceFile& header);

GnuExtensions gnu_extensions_of(const Unit& unit);

/// Defines the macros that only NVRTC may expand, since cukiln's preprocessor must not see them.
std::string final_macro_lines();

/// Those of `words` that are macros which the host compiler's flags decide, and which no option of `unit` sets.
std::set<std::string_view> flag_macros_among(const SourceWords::Words& words, const Unit& unit);

/// The text of the flag file of such a macro, which becomes an input.
std::string read_flag_file(Compilation& compilation, const Unit& unit, std::string_view macro);

}  // namespace cukiln
