// Stands between the compiler's messages about a device view and the user, who wrote other text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/compiler_run.hpp"
#include "dialect/device_view.hpp"

namespace cukiln {

/// The symbols of the functions that PTX only declares, if it is the output. Otherwise the assembler has checked them.
std::set<std::string> unchecked_external_functions(const BuildResult& result);

class ViewErrors {
 public:
  /// `view` must outlive this. `path_of` gives the path that the compiler is shown for a virtual one.
  ViewErrors(DeviceView& view, ShownPath path_of, Linkage linkage);

  /// The view's text for the compiler.
  [[nodiscard]] std::string render();

  /// Uses of host code show as warnings of deprecation, so the compiler must neither hide those nor make them errors.
  /// This takes the options that would, and does their work itself.
  void take_over_warnings(std::vector<std::string>& options);

  /// NVRTC takes the host's declarations for the device's. This fails a run in which device code uses one, or a
  /// function that has lost its body, with an error on the line of the use.
  void add_uses_of_host_code(CompilerRun& run) const;

  /// Has the view leave out what it can of the declarations that have errors. Returns whether there was any.
  bool recover(const Log& log);

  /// The messages without the quotes of preprocessed text, and without the warnings that the user did not cause. An
  /// error about a name that was left out comes after the error that explains why.
  [[nodiscard]] std::vector<Diagnostic> restated(const Log& log) const;

 private:
  [[nodiscard]] Position position_of(const std::string& shown_path, std::size_t line) const;
  [[nodiscard]] Diagnostic error_at(const Position& position, std::string_view message) const;
  [[nodiscard]] Fault fault_of(const Diagnostic& error) const;
  [[nodiscard]] std::vector<Diagnostic> errors_for_missing(const std::string& function, const Log& log) const;
  [[nodiscard]] std::set<std::size_t> causes_of(const Diagnostic& error) const;
  [[nodiscard]] Diagnostic reworded(const Diagnostic& diagnostic) const;
  [[nodiscard]] bool is_warning_of_our_making(const Diagnostic& diagnostic) const;

  /// An error of an earlier run, with the ids of those that led to it. An id is an index of `earlier_`.
  struct EarlierError {
    Diagnostic error;
    std::set<std::size_t> causes;
  };

  DeviceView& view_;
  ShownPath path_of_;
  Linkage linkage_;
  bool hides_warnings_ = false;
  bool refuses_deprecated_ = false;
  /// By the path that the compiler was shown.
  std::map<std::string, std::string> virtual_paths_;
  std::vector<EarlierError> earlier_;
};

}  // namespace cukiln
