// What a scan of the user's text finds, for the few things that the compiler does not tell.
//
// The scan runs no preprocessor, so it can miss a declaration, or find one that is never compiled. Its names of
// kernels, members and variables therefore only decide what the compiler is asked.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "reflect/member_names.hpp"
#include "source/declarations.hpp"
#include "source/source_file.hpp"

namespace cukiln {

class ScannedDeclarations {
 public:
  explicit ScannedDeclarations(std::span<const SourcePtr> files);

  /// The names of the kernels that look like neither templates nor overloads.
  [[nodiscard]] std::vector<std::string> plain_kernels() const;

  /// The names of all the kernels, with "<...>" after a template's.
  [[nodiscard]] std::vector<std::string> all_kernels() const;

  /// The names of the `count` parameters of a kernel; none unless the source leaves no doubt.
  [[nodiscard]] std::vector<std::string> parameter_names(std::string_view expression, std::size_t count) const;

  /// Whether any definition of a variable with this identifier looks const. That only decides whether the compiler is
  /// asked.
  [[nodiscard]] bool may_be_const(const std::string& identifier) const { return constants_.contains(identifier); }

  /// The names of what look like const device variables in the global namespace, such as lookup tables.
  [[nodiscard]] std::vector<std::string> global_constants() const {
    return {global_constants_.begin(), global_constants_.end()};
  }

  /// The names that the members of a struct parameter may have, sorted.
  [[nodiscard]] const std::vector<MemberName>& member_names() const { return member_names_; }

  /// The identifiers of what look like `__device__` variables, which the host may ask for though no kernel uses them.
  [[nodiscard]] std::vector<std::string> device_variables() const {
    return {device_variables_.begin(), device_variables_.end()};
  }

  /// The names of the members whose defaults may depend on the values of other members.
  [[nodiscard]] const std::set<std::string>& computed_members() const { return computed_members_; }

 private:
  std::vector<KernelDeclaration> kernels_;
  /// Indices into `kernels_`, by the names without their namespaces.
  std::map<std::string, std::vector<std::size_t>, std::less<>> kernels_by_base_name_;
  std::set<std::string> constants_;
  std::set<std::string> global_constants_;
  std::set<std::string> device_variables_;
  std::vector<MemberName> member_names_;
  std::set<std::string> computed_members_;
};

}  // namespace cukiln
