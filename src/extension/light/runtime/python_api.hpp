// The runtime's use of Python, which keeps to the limited API.
#pragma once

// clang-format off
#include <Python.h>
#include "torch_api.hpp"
#include <cukiln/light/python.h>
// clang-format on

namespace cukiln::light {

/// An exception of Python's on its way through C++ code, which may release the GIL meanwhile.
class PythonError : public std::exception {
 public:
  /// Takes over this thread's error.
  PythonError();

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  void restore() const;

 private:
  std::shared_ptr<Reference> value_;
  std::string message_;
};

/// Returns a new reference, or throws the error that a null one stands for.
Object checked(Object object);
inline Reference owned(Object object) { return Reference(checked(object)); }
inline Reference borrowed(Object object) { return Reference(Py_NewRef(object)); }

Reference attribute(Object object, const char* name);
/// An attribute of the module torch.
Reference from_torch(const char* name);
/// The `str` of an object.
std::string text_of(Object object);

/// Makes the exception that is being handled Python's error. `is_torchs` translates as torch's own functions do, where
/// the exceptions of the C++ library all become a `RuntimeError`.
void raise_in_python(bool is_torchs = false);

/// Calls `body`, which returns a new reference, and turns its exception into null and Python's error.
template <class Body>
Object guarded_for_python(const Body& body) {
  try {
    return body();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

struct Parameter {
  std::string name;
  Reference default_value;
  bool converts = true;
};

struct Overload {
  void* function;
  Object (*invoke)(Call&);
  /// Those of the parameters, and then that of the result.
  std::vector<const TypeName*> types;
  /// The first few, or all. The rest can be given only by position.
  std::vector<Parameter> parameters = {};
  size_t positional_count = 0;
  std::string documentation = {};
  Policy policy = Policy::automatic;
  bool has_torch_errors = false;
  /// For a kernel, its operator, until its parameters have been read from the schema: "space::name.overload".
  std::string unread_operator = {};
  Conversion conversion = Conversion::implicit;

  [[nodiscard]] size_t count() const { return types.size() - 1; }
};

/// A new Python function with one overload.
Reference new_function(const char* name, Overload& overload, Object module_name);

/// Gives a kernel the names and the defaults of its operator's arguments, since torch leaves out those with a default.
void read_schema(Overload& kernel);

std::string python_name(const TypeName& type);
/// `pattern`, with its `%` replaced by the names that `name_of` gives for the type's parts.
std::string with_parts(std::string_view pattern, const TypeName& type, std::string (*name_of)(const TypeName&));

}  // namespace cukiln::light
