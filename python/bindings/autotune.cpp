#include <pybind11/stl.h>

#include "arguments.hpp"
#include "launch_keywords.hpp"

namespace cukiln::python {
namespace {

// Each candidate is its label, its kernel and the keywords of its launch.
std::pair<std::size_t, bool> choose(const std::vector<std::tuple<std::string, py::object, py::dict>>& given,
                                    std::size_t fallback, const std::string& key, const py::tuple& values) {
  Converter converter;
  std::vector<Tensor> views(values.size());
  std::vector<Argument> arguments;
  for (const py::handle value : values) arguments.push_back(converter.convert(value.ptr(), views[arguments.size()]));
  std::vector<Candidate> candidates;
  for (const auto& [label, kernel, config] : given) {
    LaunchKeywords keywords;
    for (const auto& [name, value] : config) keywords.set(name.ptr(), value.ptr());
    candidates.push_back({label, unwrap_kernel(kernel), keywords.config(unwrap_kernel(kernel))});
    converter.place(candidates.back().launch, keywords.stream());
  }
  const Choice choice = unlocked([&] { return autotune(candidates, fallback, key, arguments); });
  return {choice.index, choice.is_final};
}

// Where the arrays among `values` are, which a winner is remembered by.
int device_of_values(const py::tuple& values, py::handle device) {
  Converter converter;
  for (const py::handle value : values) {
    Tensor view;
    const Argument argument = converter.convert(value.ptr(), view);
    if (const int found = device_of_tensors({&argument, 1}); found != kAnyDevice) return found;
  }
  const int number = default_device(device.ptr());
  return number == kAnyDevice ? current_device() : number;
}

}  // namespace

void bind_autotune(py::module_& module) {
  module.def("choose", choose);
  module.def("device_of_values", device_of_values);
}

}  // namespace cukiln::python
