// Reads the schemas of torch's operators from its native_functions.yaml.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// An argument or a result. Its texts are parts of the file's.
struct SchemaValue {
  /// Without its alias annotation and a fixed length of integers: "Tensor", "int[]?" or "bool[3]".
  std::string type;
  /// Empty for a result that has none.
  std::string_view name = {};
  std::string_view default_value = {};
  /// The alias set of a tensor that is written: "a" for `Tensor(a!)`. Otherwise empty.
  std::string_view written_alias = {};
  bool is_keyword_only = false;
};

struct OperatorSchema {
  std::string_view name;
  std::string_view overload;
  std::vector<SchemaValue> arguments = {};
  std::vector<SchemaValue> results = {};
  bool is_function = true;
  bool is_method = false;
  /// torch writes its C++ form by hand.
  bool is_manual = false;
  /// It takes a list of tensors as an `IListRef`.
  bool is_structured = false;
  /// It takes the tensors that it writes by a reference to const.
  bool writes_through_const = false;
};

/// The schemas whose names `is_wanted`, without the defaults that torch's C++ functions leave out. A schema that cannot
/// be read is a `FormatError`.
std::vector<OperatorSchema> read_schemas(std::string_view yaml, const std::function<bool(std::string_view)>& is_wanted);

}  // namespace cukiln
