#include "operator.hpp"

#include <iterator>
#include <sstream>

namespace cukiln::python {

std::vector<std::string> split_names(std::string_view names) {
  std::istringstream words{std::string(names)};
  return {std::istream_iterator<std::string>(words), {}};
}

OperatorCall::OperatorCall(const char* name, std::span<const std::string> parameters, std::span<PyObject* const> values)
    : name_(name), parameters_(parameters), values_(values) {
  if (values.size() != parameters.size()) {
    throw ArgumentError(std::string(name) + " takes " + std::to_string(parameters.size()) + " arguments, and got " +
                        std::to_string(values.size()));
  }
}

PyObject* OperatorCall::next() { return values_[taken_++]; }

void OperatorCall::refuse(const std::string& wanted, const std::string& got) const {
  PyErr_Clear();
  throw ArgumentError(std::string(name_) + ": `" + parameters_[taken_ - 1] + "` must be " + wanted + ", and is " + got);
}

void OperatorCall::read_next(Tensor& tensor) {
  PyObject* value = next();
  if (const char* problem = read(value, route_of(Py_TYPE(value)), tensor)) refuse("a tensor", problem);
}

void OperatorCall::read_next(ops::Optional& tensor) {
  if (values_[taken_] != Py_None) return read_next(tensor.emplace());
  next();
}

void OperatorCall::read_next(bool& flag) {
  const int truth = PyObject_IsTrue(next());
  if (truth < 0) refuse("a bool", "of type " + type_of(values_[taken_ - 1]));
  flag = truth == 1;
}

void OperatorCall::read_next(double& number) {
  number = PyFloat_AsDouble(next());
  if (number == -1 && PyErr_Occurred() != nullptr) refuse("a number", "of type " + type_of(values_[taken_ - 1]));
}

void OperatorCall::read_next(std::int64_t& number) {
  number = PyLong_AsLongLong(next());
  if (number == -1 && PyErr_Occurred() != nullptr)
    refuse("an integer of up to 64 bits", "of type " + type_of(values_[taken_ - 1]));
}

void OperatorCall::read_next(std::uint64_t& number) {
  number = PyLong_AsUnsignedLongLongMask(next());
  if (PyErr_Occurred() != nullptr) refuse("an integer", "of type " + type_of(values_[taken_ - 1]));
}

void OperatorCall::read_next(ops::Allocate& allocate) {
  allocate = [function = py::handle(next())](std::size_t bytes) {
    const Locked locked;
    return PyLong_AsVoidPtr(function(bytes).ptr());
  };
}

void OperatorCall::read_next(float& number) {
  double wide = 0;
  read_next(wide);
  number = static_cast<float>(wide);
}

void OperatorCall::read_next(int& number) {
  std::int64_t wide = 0;
  read_next(wide);
  number = static_cast<int>(wide);
  if (number != wide) refuse("an integer of up to 32 bits", std::to_string(wide));
}

void OperatorCall::read_next(Stream& stream) {
  Launch config;
  place(config, nullptr);
  stream = config.stream;
}

}  // namespace cukiln::python
