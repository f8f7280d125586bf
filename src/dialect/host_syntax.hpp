// Reads the pieces of CUDA that a host compiler cannot take: declarations with CUDA's attributes, and launches.
//
// It knows no types. Where it reads something wrongly, the host view does not compile, and the file goes to nvcc.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialect/host_text.hpp"

namespace cukiln {

/// Whether token `i` is a word such as `decltype`, the parentheses after which hold no parameters.
bool takes_operand(const HostText& text, std::size_t i);

/// The `(` of the parameters of the operator whose keyword is at `i`.
std::size_t operator_parameters(const HostText& text, std::size_t i);

/// One past the next `;` or `}` from token `i` on that is in no brackets.
std::size_t end_of_statement(const HostText& text, std::size_t i);

/// How token `i` changes the depth of template arguments, if it is no comparison.
int angle_step(const HostText& text, std::size_t i);

/// The name in the `__attribute__((name...))` that starts at token `i`, if it is one of CUDA's; otherwise empty.
std::string_view cuda_attribute_at(const HostText& text, std::size_t i);

/// A declaration that has one of CUDA's attributes. All its numbers are indices of tokens.
struct CudaDeclaration {
  /// The head is all that stands before the body, the initialiser or the semicolon.
  std::size_t head_begin = 0;
  std::size_t head_end = 0;
  /// One past its last token.
  std::size_t end = 0;
  /// The first and the last `(` that may open its parameters. They differ if a constructor has initialisers, or if
  /// the return type has parentheses.
  std::optional<std::size_t> first_parentheses = {};
  std::optional<std::size_t> last_parentheses = {};
  /// Whether it is a function, and its body starts at `head_end`.
  bool has_body = false;
};

/// The declaration whose attribute starts at token `attribute`.
CudaDeclaration read_declaration(const HostText& text, std::size_t attribute);

/// Whether the attribute at token `attribute` follows the captures of a lambda.
bool is_on_lambda(const HostText& text, std::size_t attribute);

/// The token that names the function whose parameters open at token `open`.
std::size_t function_name_before(const HostText& text, std::size_t open);

struct ParameterName {
  std::string name;
  bool is_pack = false;
};

/// The parameters in the parentheses that open at token `open`. One that has no name is given one in `edits`.
std::vector<ParameterName> name_parameters(const HostText& text, std::size_t open, HostEdits& edits);

/// Whether the `<<<` of a launch starts at token `i`.
bool opens_launch(const HostText& text, std::size_t i);

/// Turns the launch whose `<<<` starts at token `open` into a call, as nvcc does: `k<<<c>>>(a)` becomes
/// `(__cudaPushCallConfiguration(c) ? (void)0 : k(a))`. One that cannot be read is left as it is.
void rewrite_launch(const HostText& text, std::size_t open, HostEdits& edits);

}  // namespace cukiln
