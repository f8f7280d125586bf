// What can be read from a file without preprocessing it. All of it is a hint, which the compiler confirms or corrects.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "source/lexer.hpp"
#include "source/source_file.hpp"

namespace cukiln {

/// The definition of a `__global__` function.
struct KernelDeclaration {
  /// With its named namespaces.
  std::string name;
  bool is_template = false;
  /// One for each parameter, empty for one with no name; none at all where the preprocessor shapes the list.
  std::vector<std::string> parameter_names;
  std::vector<std::string> template_parameters = {};
  /// It lies under an `#if` that is no include guard.
  bool is_conditional = false;
};

std::vector<KernelDeclaration> scan_kernels(Tokens tokens);

/// The definition of a variable with static storage and an initialiser.
struct VariableDeclaration {
  std::string name;
  bool is_const = false;
  /// It is `__device__` or `__constant__`, and outside all braces.
  bool is_global_device_variable = false;
};

std::vector<VariableDeclaration> scan_variables(Tokens tokens);

/// The names that may be those of variables that are declared `__device__` or `__managed__`.
std::vector<std::string> scan_device_variables(Tokens tokens);

/// The names that may be those of non-static data members of the structs and classes defined in `tokens`.
std::vector<std::string> scan_members(Tokens tokens);

/// The members whose initialisers may depend on the rest of their object, as that of `stride` does in
/// `int columns, stride = columns;`. They name another member or `this`, or call a function that may be a member.
std::vector<std::string> scan_computed_members(Tokens tokens);

/// What all the scans find in one file.
struct FileDeclarations {
  std::vector<KernelDeclaration> kernels;
  std::vector<VariableDeclaration> variables;
  std::vector<std::string> device_variables;
  std::vector<std::string> members;
  std::vector<std::string> computed_members;
  /// The names that it defines as macros, in any `#if` branch.
  std::vector<std::string> macros;
};

/// Scans a file at the first call. The result lasts as long as the file.
const FileDeclarations& declarations_of(const SourceFile& file);

}  // namespace cukiln
