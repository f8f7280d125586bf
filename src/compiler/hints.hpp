#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "source/declarations.hpp"
#include "source/source_file.hpp"

namespace cukiln {

/// What the text of the user's files suggests, for the few things that the compiler does not tell.
class Hints {
 public:
  explicit Hints(std::span<const SourcePtr> files);

  /// The names of the kernels that look like neither templates nor overloads.
  [[nodiscard]] std::vector<std::string> plain_kernels() const;

  /// The names of all the kernels, with "<...>" after a template's.
  [[nodiscard]] std::vector<std::string> all_kernels() const;

  /// The names of the `count` parameters of a kernel; none unless the source leaves no doubt.
  [[nodiscard]] std::vector<std::string> parameter_names(std::string_view expression, std::size_t count) const;

  /// Whether each definition of a variable with this identifier is const.
  [[nodiscard]] bool is_const(std::string_view identifier) const;

  /// The names that the members of a struct parameter may have, nearest to the source first.
  [[nodiscard]] const std::vector<std::string>& member_names() const { return member_names_; }

 private:
  std::vector<KernelDeclaration> kernels_;
  std::map<std::string, bool, std::less<>> variables_;
  std::vector<std::string> member_names_;
};

}  // namespace cukiln
