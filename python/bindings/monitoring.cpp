// `stats`, and the listeners that are told of each compile and load.
#include <pybind11/stl.h>

#include <memory>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

using py::literals::operator""_a;

py::dict stats_dict() {
  const Stats now = stats();
  const py::dict hits("memory"_a = now.memory_hits, "disk"_a = now.disk_hits, "bundle"_a = now.bundle_hits,
                      "remote"_a = now.remote_hits);
  return py::dict("compiles"_a = now.compiles, "hits"_a = hits, "compile_seconds"_a = now.compile_seconds,
                  "load_seconds"_a = now.load_seconds, "failures"_a = now.failures, "store_errors"_a = now.store_errors,
                  "modules"_a = now.modules);
}

py::dict event_dict(const Event& event) {
  py::list kernels;
  for (const std::string& kernel : event.kernels) kernels.append(to_str(kernel));
  return py::dict("kind"_a = event.kind == Event::Kind::compile ? "compile" : "load",
                  "program"_a = to_str(event.program), "kernels"_a = kernels, "arch"_a = event.arch,
                  "origin"_a = event.origin ? py::object(to_str(origin_name(*event.origin))) : py::none(),
                  "seconds"_a = event.seconds,
                  "error"_a = event.error.empty() ? py::none() : py::object(to_str(event.error)));
}

// Any thread may call it, or be the last to hold it.
class PythonListener {
 public:
  explicit PythonListener(py::function function) : function_(std::move(function)) {}
  ~PythonListener() { release_at_any_time(function_); }
  PythonListener(const PythonListener&) = delete;
  PythonListener& operator=(const PythonListener&) = delete;

  void tell(const Event& event) const {
    call_python("a listener", [&] { call_at_any_time(function_, py::make_tuple(event_dict(event))); });
  }

 private:
  py::function function_;
};

// Each function with its number. The GIL guards it.
py::dict& added() {
  static auto& listeners = *new py::dict();
  return listeners;
}

void add_python_listener(const py::function& function) {
  if (added().contains(function)) return;
  const auto listener = std::make_shared<PythonListener>(function);
  added()[function] = add_listener([listener](const Event& event) { listener->tell(event); });
}

void remove_python_listener(const py::function& function) {
  if (added().contains(function)) remove_listener(added().attr("pop")(function).cast<std::uint64_t>());
}

}  // namespace

void bind_monitoring(py::module_& module) {
  module.def("stats", stats_dict, "What this process has compiled, found and loaded, and what has failed.");
  module.def("add_listener", add_python_listener, py::arg("listener"),
             "Has a function called with a dict at the end of each compile and each load.");
  module.def("remove_listener", remove_python_listener, py::arg("listener"),
             "Takes away a function that `add_listener` added.");
}

}  // namespace cukiln::python
