// A preprocessor that gives the tokens that g++'s would, since nvcc uses that one.
//
// It leaves `_Pragma` in its output, and expands the macros in a pragma `unroll`, as NVRTC does. It does not know
// `#elifdef`, or a backslash with blanks after it; dialect/directive_edits.hpp respells those.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::pp {

struct File {
  /// Equal for all the paths of one file; empty if there is no file.
  std::string identity;
  std::string text;
};

/// Says which macros are not spelled as they would be under g++, so that a string that `#` makes of them is not either.
struct Imitations {
  /// The word that is written after each such string. If it is empty, the functions are not needed.
  std::string_view mark = {};
  /// Whether the definition of `macro` in the file at `path` is such a one.
  std::function<bool(std::string_view path, std::string_view macro)> is_imitated = {};
  /// Whether g++ may have a macro of this name, which is not defined here.
  std::function<bool(std::string_view name)> may_lack = {};
};

struct Input {
  std::string path;
  std::string source;
  /// The `#define`s of the compiler and of the options.
  std::string definitions = {};
  /// The path of a file that is included ahead of the source, if any.
  std::string prelude = {};
  /// A text that is read after the source, even if that includes itself.
  std::string epilogue = {};
  /// Where headers are looked for.
  std::vector<std::string> folders = {};
  /// Whether g++'s extensions are off, as they are under `-std`.
  bool is_strict = false;
  /// It is called at most once for a path.
  std::function<File(const std::string& path)> fetch;
  /// The operators such as `__has_builtin` that the compiler has.
  std::vector<std::string> feature_tests = {};
  /// Gives the number for a question such as `__has_builtin(x)`, which the file at `path` asks.
  std::function<std::string(const std::string& question, std::string_view path)> answer = {};
  Imitations imitations = {};
  /// It is called now and then, and may throw to stop the run.
  std::function<void()> check_in = {};
};

/// An `#if` that calls `macro`, which pastes together `name`, which is not defined.
struct PastedTest {
  std::string path;
  std::string macro;
  std::string name;
};

struct Result {
  /// With `#line` markers. It is incomplete after an error.
  std::string text;
  /// The warnings and the first error, in the form of NVRTC's.
  std::string log;
  std::vector<PastedTest> pasted_tests;
  /// The names of the macros at the end, sorted.
  std::vector<std::string> macros;
};

Result preprocess(const Input& input);

}  // namespace cukiln::pp
