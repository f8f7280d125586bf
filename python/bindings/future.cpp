// The C++ side of `cukiln._future.CompileFuture`, which is the `concurrent.futures.Future` that users see.
#include <pybind11/stl.h>

#include <atomic>
#include <memory>
#include <optional>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

// Once Python has begun to exit, a thread of the library's can no longer take the GIL.
std::atomic<bool> is_exiting = false;

// The function is called once, and released in the same step, since any thread may destroy what is returned.
std::function<void()> from_any_thread(py::function callback) {
  return [function = callback.release()] {
    if (is_exiting) return;
    const Locked locked;
    const auto owned = py::reinterpret_steal<py::function>(function);
    // This thread may be on its way out of a wait that Ctrl-C has ended.
    const py::error_scope pending_error;
    try {
      owned();
    } catch (py::error_already_set& error) {
      error.discard_as_unraisable(owned);
    }
  };
}

bool wait(const CompileFuture& future, std::optional<double> seconds) {
  return unlocked([&] {
    if (seconds) return future.wait_for(std::chrono::duration<double>(*seconds));
    future.wait();
    return true;
  });
}

}  // namespace

py::object wrap_future(CompileFuture future) {
  return py::module_::import("cukiln._future").attr("CompileFuture")(std::move(future));
}

void bind_future(py::module_& module) {
  py::class_<CompileFuture>(module, "BackgroundCompile", py::module_local())
      .def("get", [](const CompileFuture& future) { return unlocked([&] { return future.get(); }); })
      .def("wait", wait)
      .def("is_running", &CompileFuture::is_running)
      .def("is_cancelled", &CompileFuture::is_cancelled)
      .def("cancel", [](const CompileFuture& future) { return unlocked([&] { return future.cancel(); }); })
      .def("on_done", [](const CompileFuture& future, py::function callback) {
        future.on_done(from_any_thread(std::move(callback)));
      });
  module.def("stop_background_compiles", [] {
    unlocked(cancel_background_compiles);
    is_exiting = true;
  });
}

}  // namespace cukiln::python
