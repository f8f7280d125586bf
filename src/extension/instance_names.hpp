// From the symbol of a kernel's stub to the name expression that makes NVRTC compile that kernel.
#pragma once

#include <string>
#include <string_view>

namespace cukiln {

/// A function as its symbol declares it. The symbol of one that is `extern "C"` has only its name.
struct InstanceName {
  /// With its namespaces and its template arguments.
  std::string name;
  /// With their parentheses.
  std::string parameters;
};

InstanceName instance_name(const std::string& symbol);

/// Whether source code at the end of a file can spell a demangled name. It cannot spell a lambda, a class without a
/// name, or one that is local to a function.
bool can_be_spelled(std::string_view demangled);

/// The expression that picks one of several functions with a name.
std::string overload_expression(const InstanceName& instance);

}  // namespace cukiln
