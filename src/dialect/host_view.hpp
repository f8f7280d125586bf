// The host view of a file that was written for nvcc: the file without its device code, as a host compiler can build it.
//
// It does what nvcc's own front end does. Each kernel's body becomes a stub, each launch becomes a call of that stub,
// and device functions lose their bodies. So the host compiler picks each template instance, and the symbols of the
// object list them all. The names that the view uses are defined by extension/support/prelude.h.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dialect/host_lines.hpp"
#include "dialect/host_skeleton.hpp"
#include "dialect/host_text.hpp"

namespace cukiln {

/// The static variable in the stub of a kernel of the user's, and of one from a header of CUDA's or torch's.
inline constexpr std::string_view kStubRecord = "__cukiln_stub";
inline constexpr std::string_view kLibraryStubRecord = "__cukiln_library_stub";

/// What the text says of a file, by which the symbols of its host object are understood.
struct HostFacts {
  using Names = std::set<std::string, std::less<>>;

  /// Set if the text already shows that only nvcc can build the file.
  std::string nvcc_reason;
  /// With their namespaces: the device variables, and those of them that host code may name.
  Names device_variables;
  Names variables_of_host_code;
  /// The namespace that each of the user's kernels is defined in, which the symbol of an `extern "C"` one lacks.
  std::map<std::string, std::string, std::less<>> kernel_scopes;
  /// What is declared for the device alone, such as `__syncthreads` and `threadIdx`.
  Names device_only;
  /// With their namespaces, the kernels that share their names with other functions.
  Names overloaded_kernels;
  /// Those of libraries, whose names hold versions and architectures.
  Names inline_namespaces;
  /// The names that the members of the user's structs may have.
  std::vector<std::string> member_names;
};

class HostView {
 public:
  /// `text` must outlive the view.
  explicit HostView(const HostText& text);

  [[nodiscard]] const HostFacts& facts() const { return facts_; }

  /// Whether a file is the user's, and not part of a copy of CUB, Thrust or CUTLASS.
  [[nodiscard]] bool is_own_file(std::uint32_t file) const { return is_own_file_[file]; }

  /// By the index of each of the user's files.
  [[nodiscard]] std::map<std::uint32_t, DroppedBodies> dropped_bodies() const;

  /// Has the view read its values of `__LINE__` from a table.
  LineUses use_line_table(const HostText& with_placeholder);

  [[nodiscard]] std::string render() const { return text_.render(edits_); }
  [[nodiscard]] std::string digest_without_lines() const { return text_.digest_without_lines(edits_); }

 private:
  struct Head;

  void read_attribute(std::size_t attribute);
  void read_kernel(const Head& head);
  void read_function(const Head& head);
  void read_variable(const Head& head);
  void drop_body(const Head& head, std::string replacement);
  void read_brace(std::size_t i);
  [[nodiscard]] std::string scope() const;
  /// The name at a token, with the namespaces around it and before it.
  [[nodiscard]] std::string qualified(std::size_t token) const;
  void read_user_token(std::size_t i);
  void read_kept_code();
  void require_nvcc(std::size_t token, std::string_view cause);

  const HostText& text_;
  HostEdits edits_;
  HostFacts facts_;
  std::vector<bool> is_own_file_;
  /// For each brace that is open, the namespaces that it opens, as "outer::inner::"; nothing for a class or a body.
  std::vector<std::optional<std::string>> scopes_;
  /// The end of each body that is dropped, by its start.
  std::map<std::size_t, std::size_t> dropped_;
  /// The tokens that are kept of the user's files, in order.
  std::vector<std::size_t> kept_;
  /// Attributes before this token belong to a declaration that has been read.
  std::size_t read_until_ = 0;
  /// Tokens before this one belong to the declaration of a device variable.
  std::size_t variable_until_ = 0;
  /// The words of the user's host code.
  std::set<std::string_view> host_words_;
  /// The user's kernels, and for each name the count of its definitions as a kernel and of its other declarations.
  std::set<std::string> kernels_;
  std::map<std::string, int> functions_;
  /// The token that names the kernel whose declaration was read last.
  std::optional<std::size_t> kernel_name_;
  /// The functions that are declared `__host__`, and those of them whose declarations the user wrote with no body.
  std::set<std::string_view> host_functions_;
  std::set<std::string_view> declared_for_host_;
};

}  // namespace cukiln
