// What is known of one declaration of a preprocessed file, without its types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialect/syntax.hpp"
#include "util/text.hpp"

namespace cukiln {

/// Where a declaration can be used, by its attributes. Of two attributes, the later in this list counts.
enum class ExecutionSpace : std::uint8_t {
  host,
  any,     ///< a type, an alias, or what is constexpr, const, defaulted, deleted or unknown
  device,  ///< `__device__`, even beside `__host__`, and `__constant__`, `__shared__` and `__managed__`
  kernel,  ///< `__global__`
};

/// A declaration in a namespace or a class.
struct Declaration {
  enum class Kind : std::uint8_t {
    unknown,  ///< text that does not follow the grammar; nothing is known of it but its extent
    function,
    type,  ///< the definition of a class or an enum, with any declarators after it
    variable,
    alias,                ///< a typedef, `using A = B`, a namespace alias or a concept
    forward_declaration,  ///< `struct A;`, and a class that is a friend
    using_declaration,
    using_directive,  ///< `using namespace` and `using enum`
    deduction_guide,
    static_assertion,
    explicit_instantiation,
  };

  Kind kind = Kind::unknown;
  ExecutionSpace space = ExecutionSpace::host;
  /// Token indices: the whole is from `begin` to before `end`. `body` is where the initialisers or the braces of a
  /// function or a type start, and is `end` if there are none. What lies before `body` is the head.
  std::size_t begin = 0;
  std::size_t body = 0;
  std::size_t end = 0;
  /// The first token after the template heads and `extern "C"`.
  std::size_t specifiers = 0;
  /// The token of the first name, and the `(` of a function's parameters.
  std::size_t name_token = 0;
  std::size_t parameters = 0;
  /// What it declares: "operator" for an operator, and "~" for a destructor. A function has exactly one name.
  std::vector<std::string_view> names;
  /// The `A` of `A::f`, and the class of a member.
  std::string_view owner;
  /// The namespaces and classes to which it belongs, with its own qualifiers, each followed by `::`. Inline and
  /// anonymous namespaces are left out, as are template arguments.
  std::string scope;
  /// The index of the class inside whose braces it stands.
  std::optional<std::size_t> parent;
  /// It has template parameters, or is inside a class that has.
  bool is_template = false;
  bool is_specialisation = false;
  bool is_static = false;
  bool is_virtual = false;
  bool is_friend = false;
  bool is_inline = false;
  bool is_const = false;
  bool is_constexpr = false;
  bool is_extern_c = false;
  bool is_in_anonymous_namespace = false;
  /// It has `__host__`.
  bool is_marked_host = false;
  /// It is a function whose body gives the type of its result.
  bool has_deduced_result = false;
  /// It is a type that also declares variables or fields, as `struct {...} a;` and a union with no name do.
  bool declares_objects = false;

  [[nodiscard]] bool declares(std::string_view name) const { return has(names, name); }
  [[nodiscard]] std::string_view outermost_scope() const { return std::string_view(scope).substr(0, scope.find(':')); }
  [[nodiscard]] TokenRange head() const { return {begin, body}; }
  [[nodiscard]] bool has_body() const { return body < end; }
  [[nodiscard]] bool is_member() const { return parent.has_value(); }
  [[nodiscard]] bool is_function() const { return kind == Kind::function; }
  [[nodiscard]] bool is_operator() const { return declares("operator"); }
  [[nodiscard]] bool is_constructor() const { return is_function() && !owner.empty() && declares(owner); }
  [[nodiscard]] bool is_kernel() const { return space == ExecutionSpace::kernel; }
  [[nodiscard]] bool is_device_code() const { return space >= ExecutionSpace::device; }
  [[nodiscard]] bool is_host_function() const { return is_function() && space == ExecutionSpace::host; }
  [[nodiscard]] bool is_field() const {
    return is_member() && !is_static && (kind == Kind::variable || declares_objects);
  }
  [[nodiscard]] bool is_host_variable() const {
    return kind == Kind::variable && space == ExecutionSpace::host && !is_field();
  }
  /// `int Shape::area() { ... }`, which repeats a declaration of a class or a namespace.
  [[nodiscard]] bool is_qualified_definition() const { return !is_member() && !owner.empty() && !is_specialisation; }
  /// It is a function that other translation units can call, which a compiler must build even if nothing here does.
  [[nodiscard]] bool is_exported() const {
    return is_function() && !is_member() && !is_template && !is_static && !is_inline && !is_constexpr &&
           !is_in_anonymous_namespace;
  }
};

}  // namespace cukiln
