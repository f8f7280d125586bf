// Leaves out of a device view what turns out not to compile, where that hides no error of the user's and changes the
// meaning of nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dialect/reachability.hpp"

namespace cukiln {

/// One error of the compiler's.
struct Fault {
  enum class Kind : std::uint8_t {
    other,
    /// Nothing is declared by the name `word`.
    undefined_name,
    /// A namespace or a type of a library has no such member.
    lacking_in_library,
    /// A library's types have no such overload, or `std` has no such member. The stand-ins lack only those of the
    /// host's.
    lacking_for_host,
    /// A library's type is incomplete. With no `word`, some type is, which may be a library's.
    incomplete_type,
    /// Device code reads the host's variable `word`.
    host_variable,
    /// A placeholder or a failing body was used.
    left_out_function,
    /// It is wrong whatever is left out, as a failed assertion is.
    certain,
  };

  Kind kind = Kind::other;
  /// Its line; for an error in an instance of a template, the line that asked for the instance.
  Position position;
  /// The word of that line which it is about; empty if that is not known.
  std::string_view word = {};
  /// The caller's number for it.
  std::size_t id = 0;
};

class Recovery {
 public:
  /// The first two must outlive this. `source_path` is that of the file that is compiled.
  Recovery(const Outline& outline, const Reachability& reachability, std::string source_path);

  /// What is to be compiled next.
  [[nodiscard]] const Selection& selection() const { return selection_; }

  /// Takes all the errors of a compile of `selection`. Returns whether it has left anything out.
  bool recover(std::span<const Fault> faults);

  /// The tokens of a line that are in `selection`.
  [[nodiscard]] std::vector<std::size_t> kept_tokens_on(const Position& line) const;

  /// The id of the fault for which a declaration of this name was left out, and that for which one lost its body.
  [[nodiscard]] std::optional<std::size_t> why_left_out(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> why_without_body(std::string_view name) const;

  /// Whether `token` starts the qualified name of something that a stand-in lacks.
  [[nodiscard]] bool starts_lacking_name(std::size_t token) const;

 private:
  /// Why a declaration does not compile. Of two reasons, the later counts.
  enum class Reason : std::uint8_t {
    mistake,
    /// It uses a host function or a host variable, which nvcc allows as long as it builds no device code from it.
    host_code,
    /// It uses what a stand-in lacks.
    lacking,
  };

  struct Failure {
    Reason reason = Reason::mistake;
    std::optional<std::size_t> fault_id = {};
    bool is_in_head = false;
  };

  /// What one compile has shown.
  struct Verdict {
    std::map<std::size_t, Failure> failures;
    /// The declarations in which a fault may lie, and those that have a certain one or are around one that has.
    std::set<std::size_t> suspects;
    std::set<std::size_t> certain;
    /// The host functions whose assertions do not compile.
    std::set<std::size_t> failed_assertions;
    bool has_fault_elsewhere = false;
  };

  /// The declaration that a kept token is in.
  [[nodiscard]] std::size_t owner_of(std::size_t token) const { return outline_.declaration_at(token).value_or(0); }

  [[nodiscard]] Verdict judge(std::span<const Fault> faults) const;
  void blame(const Fault& fault, std::span<const std::size_t> tokens, Verdict& verdict) const;
  [[nodiscard]] std::vector<std::size_t> culprits_of(const Fault& fault) const;
  [[nodiscard]] std::vector<std::size_t> likeliest_of(std::vector<std::size_t> tokens) const;
  [[nodiscard]] Reason reason_for(const Fault& fault, std::size_t token) const;
  [[nodiscard]] Reason reason_in_device_code(const Fault& fault, std::size_t token) const;
  [[nodiscard]] bool may_be_lacking(std::size_t token) const;
  [[nodiscard]] bool is_declared(std::string_view name) const;
  [[nodiscard]] bool is_unknown_std_name_in_assertion(std::size_t token) const;
  [[nodiscard]] bool is_judged_strictly(std::size_t token) const;
  [[nodiscard]] bool is_in_host_assertions(std::size_t token) const;
  [[nodiscard]] bool is_excused(std::size_t index, Reason reason) const;
  [[nodiscard]] bool is_host_code(std::size_t index) const;
  [[nodiscard]] bool is_used(std::size_t index) const;
  [[nodiscard]] bool is_gone(std::size_t index) const;
  [[nodiscard]] bool is_about_left_out_class(const Declaration& declaration) const;
  [[nodiscard]] bool can_have_placeholder(std::size_t function) const;

  bool give_up(std::size_t index, const Failure& failure, const Verdict& verdict);
  std::optional<Treatment> lesser_treatment(std::size_t index, const Failure& failure) const;
  std::optional<Treatment> lesser_treatment_of_function(std::size_t index, const Failure& failure) const;
  bool give_up_layout(std::size_t type, std::size_t field, const Failure& failure, const Verdict& verdict);
  void apply(std::size_t index, Treatment treatment, const Failure& failure);
  void drop_parts_of_left_out_types();
  void drop_checked_code();

  const Outline& outline_;
  const Reachability& reachability_;
  std::string source_path_;
  Selection selection_;
  /// The runs of tokens on each line. A header that is included twice has two.
  std::multimap<Position, TokenRange> lines_;
  std::vector<bool> is_given_up_;
  /// The declarations that an error has ever pointed at.
  std::vector<bool> was_suspected_;
  bool has_compiled_ = false;
  bool has_left_out_mistake_ = false;
  /// The namespaces of libraries that a `using namespace` names.
  std::set<std::string_view> used_namespaces_;
  std::unordered_map<std::string_view, Failure> left_out_;
  std::unordered_map<std::string_view, Failure> without_body_;
  /// The types, aliases and variables that were left out, with their scopes.
  std::set<std::string, std::less<>> left_out_paths_;
};

}  // namespace cukiln
