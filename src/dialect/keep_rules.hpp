// The rules by which one declaration stays in the device view or leaves it. reachability.hpp applies them to a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_set>

#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// Whether other programs can call the device functions of this one.
enum class Linkage : std::uint8_t { whole_program, relocatable };

/// The words in the code that has been kept so far.
struct Mentions {
  std::unordered_set<std::string_view> all;
  /// Those inside `decltype`, `sizeof` and their like, where device code may name what only the host has.
  std::unordered_set<std::string_view> unevaluated;
  /// The `f` of `&T::f`.
  std::unordered_set<std::string_view> addressed;
};

/// Each answer goes by the mentions as they are at the time of the call.
class KeepRules {
 public:
  KeepRules(const Outline& outline, const Mentions& mentions) : outline_(outline), mentions_(mentions) {}

  /// Whether a declaration may take effect even if nothing mentions it.
  [[nodiscard]] bool is_root(const Declaration& declaration, Linkage linkage) const;

  /// Whether an error in a declaration must be reported even if nothing uses it.
  [[nodiscard]] bool must_be_checked(const Declaration& declaration) const;

  /// How much of a declaration the code that has been kept may need. For a member, its class must have been kept.
  [[nodiscard]] Treatment treatment_of(const Declaration& declaration) const;

  /// Whether C++ or a library may call a function although the user's code does not name it.
  [[nodiscard]] bool may_be_called_unnamed(const Declaration& function) const;

  [[nodiscard]] bool is_mentioned_unevaluated(const Declaration& declaration) const;

  /// Whether a function or a specialisation can be chosen only for a class whose name `is_absent`.
  [[nodiscard]] bool is_about_class(const Declaration& declaration,
                                    const std::function<bool(std::string_view)>& is_absent) const;

  /// Whether a declaration is in the user's files, and not in those of the system or of NVIDIA.
  [[nodiscard]] bool is_users(const Declaration& declaration) const;

 private:
  [[nodiscard]] bool is_mentioned(const Declaration& declaration) const;
  [[nodiscard]] bool is_named_by_library(const Declaration& declaration) const;
  [[nodiscard]] bool waits_for_instance(const Declaration& assertion) const;
  [[nodiscard]] bool is_out_of_reach(const Declaration& declaration) const;
  [[nodiscard]] bool is_needed_using_directive(const Declaration& directive) const;
  [[nodiscard]] bool is_needed(const Declaration& declaration) const;
  [[nodiscard]] bool is_needed_member(const Declaration& member) const;
  [[nodiscard]] bool is_needed_free_function(const Declaration& function) const;
  [[nodiscard]] bool is_needed_using_declaration(const Declaration& declaration) const;
  [[nodiscard]] Treatment treatment_of_host_function(const Declaration& function) const;
  [[nodiscard]] Treatment treatment_of_host_variable(const Declaration& variable) const;
  [[nodiscard]] bool is_harmful_to_declare(const Declaration& function) const;
  [[nodiscard]] bool may_be_chosen(const Declaration& specialisation) const;
  [[nodiscard]] bool takes_mentioned_type(const Declaration& function) const;
  [[nodiscard]] bool is_about_unmentioned_class(const Declaration& declaration) const;
  [[nodiscard]] bool instantiates_device_code(const Declaration& instantiation) const;

  const Outline& outline_;
  const Mentions& mentions_;
};

/// `Params() {}` or `~Params() {}`, which nvcc lets a `__constant__` or a `__shared__` variable have on the host alone.
bool is_empty_special_member(const Declaration& function);

}  // namespace cukiln
