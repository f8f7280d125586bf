// The signature probe, by which the compiler describes a kernel's parameters and the values of constants. This is the
// host's side of it; probe.cuh is the side that is compiled with the user's source.
#pragma once

#include <array>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "reflect/member_names.hpp"

namespace cukiln {

/// The name expressions whose lowered names describe the parameters of `kernel`.
using SignatureExpressions = std::array<std::string, 3>;
SignatureExpressions signature_expressions(const std::string& kernel);

/// The parameters, still without their names, from the lowered `signature_expressions`. The probe sees each default
/// as it is when no member is given, so those of `computed_members` are not taken to be zero.
std::vector<Parameter> read_signature(std::span<const std::string, 3> lowered, std::span<const MemberName> member_names,
                                      const std::set<std::string>& computed_members = {});

/// A constant whose value is the `Constness` of the variable of this name, with its namespaces.
std::string constness_expression(const std::string& variable);

/// The name expression whose lowered name holds the value of `constant`.
std::string constant_expression(const std::string& constant);

ConstantRecord read_constant(const std::string& constant, const std::string& lowered);

}  // namespace cukiln
