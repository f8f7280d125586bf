// Lets a subclass of Python's `cukiln.Store` serve as a C++ `Store`. Each call takes the GIL, from whichever thread.
#include <pybind11/stl.h>

#include <map>
#include <memory>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

class PythonStore final : public Store {
 public:
  explicit PythonStore(py::object store) : store_(std::move(store)) {}
  ~PythonStore() override { release_at_any_time(store_); }

  std::vector<std::string> list(const std::string& id) override {
    return call_python("a store", [&] { return py::list(store_.attr("list")(id)).cast<std::vector<std::string>>(); });
  }

  std::optional<std::string> get(const std::string& name) override {
    return call_python("a store", [&]() -> std::optional<std::string> {
      const py::object entry = store_.attr("get")(name);
      if (entry.is_none()) return std::nullopt;
      return py::bytes(own(PyBytes_FromObject(entry.ptr())));
    });
  }

  void put(const std::string& name, const std::vector<std::string>& ids, const std::string& entry) override {
    call_python("a store", [&] { call_at_any_time(store_.attr("put"), py::make_tuple(name, ids, py::bytes(entry))); });
  }

  void touch(const std::string& name) override {
    call_python("a store", [&] { store_.attr("touch")(name); });
  }

  void discard(const std::string& name) override {
    call_python("a store", [&] { store_.attr("discard")(name); });
  }

 private:
  py::object store_;
};

// The GIL guards it.
auto& added = *new std::map<PyObject*, std::shared_ptr<PythonStore>>();

void flush_python_stores() {
  // Another thread may change the table while this one waits.
  const auto stores = added;
  for (const auto& entry : stores) unlocked([&] { flush_store(*entry.second); });
}

}  // namespace

void bind_store(py::module_& module) {
  module.def(
      "add_store",
      [](const py::object& store) {
        if (!py::isinstance(store, py::module_::import("cukiln").attr("Store")))
          throw ArgumentError("add_store takes a cukiln.Store, and got a value of type " + type_of(store));
        py::module_::import("cukiln._store").attr("flush_at_exit_and_fork")();
        if (!added.contains(store.ptr())) add_store(added[store.ptr()] = std::make_shared<PythonStore>(store));
      },
      py::arg("store"),
      "Adds a store behind the disk cache. Its hits have the origin \"remote\", and compiles are put in it.");
  module.def(
      "remove_store",
      [](const py::object& store) {
        if (const auto node = added.extract(store.ptr())) unlocked([&] { remove_store(*node.mapped()); });
      },
      py::arg("store"), "Takes away a store that `add_store` added, after waiting up to 30 s for the writes to it.");
  module.def(
      "flush_stores", [] { return unlocked(flush_stores); },
      "Waits up to 30 s for the background writes to remote and added stores. Returns whether they have all ended.");
  module.def("flush_python_stores", flush_python_stores);
  module.def("stop_background_writes", [] { unlocked(stop_background_writes); });
}

}  // namespace cukiln::python
