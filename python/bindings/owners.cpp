// Keeps the arrays of other libraries alive until their kernel has ended. Such a library knows nothing of the launch,
// and would give a dropped array's memory to its next one at once.
//
// Each such launch lets go of the arrays whose kernels have ended. There may be no later launch, so a thread
// does the same for as long as any arrays are kept. It is a daemon thread of Python's, so that a kernel that never ends
// does not keep the interpreter from exiting.
#include <chrono>
#include <thread>

#include "arrays.hpp"
#include "bindings.hpp"

namespace cukiln::python {
namespace {

// The GIL guards these.
bool is_watching = false;
bool is_exiting = false;
std::uint64_t launches = 0;

// The last thread that was started. It is never destroyed, since the interpreter has ended by then.
py::object& watcher() {
  static auto* const thread = new py::object;
  return *thread;
}

void watch() {
  constexpr std::chrono::milliseconds kInterval{2};
  struct Stop {
    ~Stop() { is_watching = false; }
  } const stop;
  for (bool has_more = true; has_more && !is_exiting;) {
    unlocked([&] { std::this_thread::sleep_for(kInterval); });
    // An array's destructor may let another thread launch, which sees that this thread is running and starts no other.
    const std::uint64_t seen = launches;
    has_more = release_finished() || launches != seen;
  }
}

void start_watching() {
  using py::literals::operator""_a;
  // Starting a thread lets others run, so the flag is set first.
  is_watching = true;
  try {
    const py::object thread_class = py::module_::import("threading").attr("Thread");
    watcher() = thread_class("target"_a = py::cpp_function(watch), "name"_a = "cukiln-release", "daemon"_a = true);
    watcher().attr("start")();
  } catch (const py::error_already_set& error) {
    // A thread may fail to start, as while the interpreter exits. The launch has succeeded, and the next one tries
    // again.
    is_watching = false;
    if (!error.matches(PyExc_RuntimeError)) throw;
  }
}

// An array's destructor may release the GIL, as JAX's does. If the interpreter were ending when the thread took it
// again, CPython would unwind the thread through that destructor, which aborts the process.
void stop_watching() {
  is_exiting = true;
  if (watcher() && watcher().attr("is_alive")().cast<bool>()) watcher().attr("join")();
}

}  // namespace

void stop_releasing_arrays_at_exit() {
  py::module_::import("atexit").attr("register")(py::cpp_function(stop_watching));
}

void keep_until_kernel_ends(py::object owner, const Launch& config) {
  const auto drop = [](void* object) {
    const Locked locked;
    Py_DECREF(static_cast<PyObject*>(object));
  };
  keep_until_done(config.stream, config.device, {owner.release().ptr(), drop});
  ++launches;
  if (release_finished() && !is_watching) start_watching();
}

}  // namespace cukiln::python
