// The device view of a file that was written for nvcc: the file without its host code, as NVRTC can compile it.
//
// It is made in four steps. outline.hpp describes the declarations of the file, reachability.hpp decides which of them
// device code needs, recovery.hpp leaves out more after an error, and rendering.hpp turns those decisions into text.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dialect/outline.hpp"
#include "dialect/preprocessed.hpp"
#include "dialect/reachability.hpp"
#include "dialect/recovery.hpp"

namespace cukiln {

struct ViewOptions {
  /// The virtual path of the file that is compiled.
  std::string source_path = {};
  DefaultSpace default_space = DefaultSpace::host;
  Linkage linkage = Linkage::whole_program;
};

class DeviceView {
 public:
  /// `unit` must outlive the view.
  DeviceView(const Preprocessed& unit, ViewOptions options);
  DeviceView(const DeviceView&) = delete;
  DeviceView& operator=(const DeviceView&) = delete;

  /// The whole translation unit, with each line marked with `path_of` its file. It needs `view_prelude` before it.
  [[nodiscard]] std::string render(const ShownPath& path_of) const;

  /// The user's code that a kernel may use, with the attributes spelled as in source. It has no line numbers.
  [[nodiscard]] std::string user_code() const;

  /// The tokens of that code, as the preprocessor gave them, and then those of the name expressions.
  [[nodiscard]] std::vector<Token> used_tokens() const;

  [[nodiscard]] const Outline& outline() const { return outline_; }

  /// The words of the name expressions and of the code that is kept before any error, but for CUB's and Thrust's.
  [[nodiscard]] const std::set<std::string_view>& words() const { return words_; }

  /// Takes all the errors of a compile of this view. Returns whether the view has changed, and so may now compile.
  bool recover(std::span<const Fault> faults) { return recovery_.recover(faults); }

  /// The ids of the faults for which the names on a line were left out.
  [[nodiscard]] std::vector<std::size_t> faults_behind(const Position& line) const;

  /// The id of the fault for which a function of this name lost its body.
  [[nodiscard]] std::optional<std::size_t> fault_of_body(std::string_view name) const {
    return recovery_.why_without_body(name);
  }

  /// That, or else the id of the fault for which anything of this name was left out.
  [[nodiscard]] std::optional<std::size_t> fault_of_name(std::string_view name) const;

  [[nodiscard]] bool is_library_word(std::string_view word) const { return outline_.unit().library_has(word); }

  /// A name on a line that is that of a host variable for which a placeholder stands.
  [[nodiscard]] std::optional<std::string_view> hidden_host_variable(const Position& line) const;

  /// The namespace of a library that the line takes something from which its stand-in lacks.
  [[nodiscard]] std::optional<std::string_view> library_that_lacks(const Position& line) const;

  /// Where a host function or a host variable of this name is declared, if one is.
  [[nodiscard]] std::optional<Position> host_declaration(std::string_view name) const;

  /// Whether a line surely calls the host function `name` from a function that nvcc would build for the device.
  [[nodiscard]] bool calls_host_function(const Position& line, std::string_view name) const;

  /// Whether a device function on a line reads or writes the variable `name`, and does not only ask for its type.
  [[nodiscard]] bool evaluates(const Position& line, std::string_view name) const;

  /// Whether a line has a part of a function that a kernel may run.
  [[nodiscard]] bool is_in_used_function(const Position& line) const;

  /// Whether all that is kept on a line declares host functions, or variables that are not on the device.
  [[nodiscard]] bool is_host_declaration(const Position& line) const;

 private:
  [[nodiscard]] std::vector<Token> tokens_left_by(const TokenEdits& edits) const;
  [[nodiscard]] const Declaration& declaration_at(std::size_t token) const {
    return outline_[outline_.declaration_at(token).value_or(0)];
  }

  Outline outline_;
  Reachability reachability_;
  Recovery recovery_;
  std::set<std::string_view> words_;
};

/// The declarations that a rendered view uses.
std::string_view view_prelude();

}  // namespace cukiln
