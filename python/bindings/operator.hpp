// Makes a C++ operator callable from Python, from its signature alone.
#pragma once

#include <pybind11/stl.h>

#include <tuple>
#include <utility>

#include "arrays.hpp"

namespace cukiln::python {

/// One call of an operator: its arguments by position, and the names that errors call them by.
class OperatorCall : public Arrays {
 public:
  OperatorCall(const char* name, std::span<const std::string> parameters, std::span<PyObject* const> values);

  void read_next(Tensor& tensor);
  void read_next(ops::Optional& tensor);
  void read_next(bool& flag);
  void read_next(double& number);
  void read_next(std::int64_t& number);
  void read_next(std::uint64_t& number);
  void read_next(float& number);
  void read_next(int& number);
  /// From a Python function that returns an address.
  void read_next(ops::Allocate& allocate);
  /// The stream is always last, and comes from the tensors.
  void read_next(Stream& stream);
  /// A struct of arguments, in the order of its `members`.
  template <class Group>
    requires requires(Group& group) { members(group); }
  void read_next(Group& group) {
    std::apply([this](auto&... member) { (this->read_next(member), ...); }, members(group));
  }

 private:
  PyObject* next();
  [[noreturn]] void refuse(const std::string& wanted, const std::string& got) const;

  const char* name_;
  std::span<const std::string> parameters_;
  std::span<PyObject* const> values_;
  std::size_t taken_ = 0;
};

template <class Result, class... Parameters>
PyObject* call_operator(Result (*function)(Parameters...), OperatorCall& call) {
  std::tuple<std::decay_t<Parameters>...> arguments;
  std::apply([&](auto&... argument) { (call.read_next(argument), ...); }, arguments);
  if constexpr (std::is_void_v<Result>) {
    unlocked([&] { std::apply(function, arguments); });
    return py::none().release().ptr();
  } else {
    return py::cast(unlocked([&] { return std::apply(function, arguments); })).release().ptr();
  }
}

std::vector<std::string> split_names(std::string_view names);

/// Adds `kFunction` to `module`, with spaces between the names of its `parameters`. It takes its arguments by position,
/// and skips pybind11's dispatch as a launch does.
template <auto kFunction>
void add_operator(py::module_& module, const char* name, std::string_view parameters) {
  static const auto& names = *new std::vector(split_names(parameters));
  static PyMethodDef definition{name, nullptr, METH_FASTCALL, nullptr};
  const auto body = +[](PyObject* /*module*/, PyObject* const* values, Py_ssize_t count) {
    return guarded([&] {
      OperatorCall call(definition.ml_name, names, {values, static_cast<std::size_t>(count)});
      return call_operator(kFunction, call);
    });
  };
  definition.ml_meth = reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(body));
  module.attr(name) = own(PyCFunction_NewEx(&definition, module.ptr(), nullptr));
}

}  // namespace cukiln::python
