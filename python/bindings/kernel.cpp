// Python's `Kernel`, and the launch that calling one makes.
//
// A launch must cost little more than the driver's own call. So `Kernel` is a plain CPython type that is called by
// vectorcall, since pybind11's dispatch would add a fifth to a launch. And all that a launch with torch tensors and
// numbers needs is inlined into `call_kernel`, from the other files too: the driver's call pushes this code out of the
// processor's caches each time, so every jump to another place costs. `[[gnu::noinline]]` keeps the rest out of it.
#include <alloca.h>
#include <pybind11/stl.h>
#include <structmember.h>

#include <array>
#include <memory>

#include "arguments.hpp"
#include "launch_keywords.hpp"

namespace cukiln::python {
namespace {

struct KernelObject {
  PyObject base;
  vectorcallfunc call;
  PyObject* weak_references;
  /// Where it was last launched, and so is known to be loaded.
  int last_device;
  alignas(Kernel) std::array<std::byte, sizeof(Kernel)> storage;

  Kernel* kernel() { return reinterpret_cast<Kernel*>(storage.data()); }
};

PyTypeObject* kernel_type = nullptr;

// This bounds the stack that the arguments take.
constexpr std::size_t kMostArguments = 1024;

[[gnu::cold, gnu::noinline, noreturn]] void refuse_too_many_arguments(const Kernel& kernel) {
  throw ArgumentError(kernel.name() + " got more than 1024 arguments; pass a struct");
}

// For a launch that may have to compile, which Ctrl-C must be able to cancel.
[[gnu::cold, gnu::noinline]] void launch_cancellably(KernelObject& object, const Launch& config,
                                                     std::span<const Argument> arguments) {
  unlocked([&] { object.kernel()->launch(config, arguments); });
  object.last_device = config.device;
}

[[gnu::always_inline]] inline void launch(KernelObject& object, std::span<PyObject* const> values,
                                          const LaunchKeywords& keywords) {
  const Kernel& kernel = *object.kernel();
  Launch config = keywords.config(kernel);
  const std::size_t count = values.size();
  if (count > kMostArguments) refuse_too_many_arguments(kernel);
  auto* const arguments = static_cast<Argument*>(alloca((count + 1) * sizeof(Argument)));
  // A view is written whole before it is read, and only for an array.
  auto* const views = static_cast<Tensor*>(alloca((count + 1) * sizeof(Tensor)));
  Converter converter;
  for (std::size_t i = 0; i < count; ++i) new (arguments + i) Argument(converter.convert(values[i], views[i]));
  converter.place(config, keywords.stream());

  const bool is_loaded = config.device >= 0 && config.device == object.last_device;
  if (is_loaded) [[likely]] {
    // A full queue blocks the launch, and a callback in that queue may need the GIL.
    const Released released;
    kernel.launch(config, {arguments, count});
  } else {
    launch_cancellably(object, config, {arguments, count});
  }
  converter.finish(config);
}

// The values of the keywords follow those of the arguments, and `names` is a tuple of their names, or null.
[[gnu::hot, gnu::flatten]] PyObject* call_kernel(PyObject* self, PyObject* const* values, std::size_t flags,
                                                 PyObject* names) {
  // This is `guarded`, written out: a lambda that uses `alloca` would not be inlined.
  try {
    const auto count = static_cast<std::size_t>(PyVectorcall_NARGS(flags));
    const Py_ssize_t keyword_count = names == nullptr ? 0 : PyTuple_GET_SIZE(names);
    LaunchKeywords keywords;
    for (Py_ssize_t i = 0; i < keyword_count; ++i) keywords.set(PyTuple_GET_ITEM(names, i), values[count + i]);
    launch(*reinterpret_cast<KernelObject*>(self), {values, count}, keywords);
    return py::none().release().ptr();
  } catch (const std::exception&) {
    set_python_error();
    return nullptr;
  }
}

void destroy(PyObject* self) {
  auto* object = reinterpret_cast<KernelObject*>(self);
  if (object->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  std::destroy_at(object->kernel());
  kernel_type->tp_free(self);
  Py_DECREF(kernel_type);
}

py::object make_type() {
  static std::array members{
      PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(KernelObject, call), READONLY, nullptr},
      PyMemberDef{"__weaklistoffset__", T_PYSSIZET, offsetof(KernelObject, weak_references), READONLY, nullptr},
      PyMemberDef{}};
  static std::array slots{
      PyType_Slot{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, PyType_Slot{Py_tp_members, members.data()},
      PyType_Slot{
          Py_tp_doc,
          const_cast<char*>("One kernel of a Program. Call it with its arguments, `grid=` and `block=` to launch it.")},
      PyType_Slot{}};
  static PyType_Spec spec{"cukiln.Kernel", sizeof(KernelObject), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                          slots.data()};
  return own(PyType_FromSpec(&spec));
}

// Calls a member of `Kernel` that takes a device.
template <class Member>
decltype(auto) on_device(py::handle self, Member member, py::handle device) {
  const Kernel& kernel = unwrap_kernel(self);
  const int number = default_device(device.ptr());
  return unlocked([&]() -> decltype(auto) { return (kernel.*member)(number); });
}

template <class Result>
auto for_target(Result (Kernel::*member)(std::string_view, Output) const) {
  return [member](py::handle self, py::handle arch, py::handle output) {
    return call_for_target(unwrap_kernel(self), member, arch, output);
  };
}

}  // namespace

py::object wrap_kernel(Kernel kernel) {
  py::object result = own(kernel_type->tp_alloc(kernel_type, 0));
  auto* object = reinterpret_cast<KernelObject*>(result.ptr());
  object->call = call_kernel;
  object->last_device = kAnyDevice;
  std::construct_at(object->kernel(), std::move(kernel));
  return result;
}

const Kernel& unwrap_kernel(py::handle object) {
  if (Py_TYPE(object.ptr()) != kernel_type)
    throw ArgumentError("a cukiln.Kernel is needed here, and the value is of type " + type_of(object));
  return *reinterpret_cast<KernelObject*>(object.ptr())->kernel();
}

[[gnu::hot, gnu::flatten, gnu::noinline]] void launch_kernel(py::handle kernel, std::span<PyObject* const> values,
                                                             const LaunchKeywords& keywords) {
  launch(*reinterpret_cast<KernelObject*>(kernel.ptr()), values, keywords);
}

void bind_kernel(py::module_& module) {
  LaunchKeywords::intern_names();
  const py::handle type = make_type().release();
  kernel_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.attr("Kernel") = type;
  const auto method = [&](const char* name, auto function, const auto&... extra) {
    type.attr(name) = py::cpp_function(std::move(function), py::name(name), py::is_method(type), extra...);
  };
  const auto property = [&](const char* name, auto function, const char* doc) {
    type.attr(name) = py::handle(reinterpret_cast<PyObject*>(&PyProperty_Type))(py::cpp_function(std::move(function)),
                                                                                py::none(), py::none(), doc);
  };
  const py::arg_v device = py::arg("device") = py::none();

  method("compile", for_target(&Kernel::compile), py::arg("arch") = py::none(), py::arg("output") = "cubin",
         "Compiles the kernel or finds it in a store. With `arch` it needs no GPU.");
  method(
      "compile_async",
      [](py::handle self, py::handle arch, py::handle output) {
        return wrap_future(call_for_target(unwrap_kernel(self), &Kernel::compile_async, arch, output));
      },
      py::arg("arch") = py::none(), py::arg("output") = "cubin",
      "Starts `compile` in the background, and returns a `concurrent.futures.Future` of its binary.");
  method(
      "is_ready", [](py::handle self, py::handle where) { return on_device(self, &Kernel::is_ready, where); }, device,
      "Whether a launch now would find the kernel compiled.");
  method("explain", for_target(&Kernel::explain), py::arg("arch") = py::none(), py::arg("output") = "cubin",
         "What `compile` would find, without compiling.");
  method(
      "load", [](py::handle self, py::handle where) { on_device(self, &Kernel::load, where); }, device,
      "Does all that the first launch would do, except launch.");
  method(
      "attributes", [](py::handle self, py::handle where) { return on_device(self, &Kernel::attributes, where); },
      device, "What the driver reports of the kernel.");
  method(
      "occupancy",
      [](py::handle self, py::handle block, py::handle shared_bytes, py::handle where) {
        const Dim3 extents = to_extents(block.ptr(), "block");
        const std::int64_t bytes = to_count(shared_bytes.ptr(), "shared_bytes");
        const int number = default_device(where.ptr());
        const Kernel& kernel = unwrap_kernel(self);
        return unlocked([&] { return kernel.occupancy(extents, bytes, number); });
      },
      py::arg("block"), py::arg("shared_bytes") = 0, device,
      "How many blocks of this shape one multiprocessor runs at once.");
  method(
      "cluster_occupancy",
      [](py::handle self, py::handle block, py::handle cluster, py::handle shared_bytes, py::handle where) {
        const Dim3 extents = to_extents(block.ptr(), "block");
        const auto shape = cluster.is_none() ? std::nullopt : std::optional(to_extents(cluster.ptr(), "cluster"));
        const std::int64_t bytes = to_count(shared_bytes.ptr(), "shared_bytes");
        const int number = default_device(where.ptr());
        const Kernel& kernel = unwrap_kernel(self);
        return unlocked([&] { return kernel.cluster_occupancy(extents, shape, bytes, number); });
      },
      py::arg("block"), py::arg("cluster") = py::none(), py::arg("shared_bytes") = 0, device,
      "How many clusters of this shape the whole device runs at once.");
  method(
      "set_shared_carveout",
      [](py::handle self, std::optional<int> percent, py::handle where) {
        const int number = default_device(where.ptr());
        const Kernel& kernel = unwrap_kernel(self);
        unlocked([&] { kernel.set_shared_carveout(percent, number); });
      },
      py::arg("percent"), device, "Prefers this percentage of the largest shared memory; None lets the driver choose.");
  method("__repr__", [](py::handle self) {
    return to_str("<cukiln.Kernel " + unwrap_kernel(self).name() + " of " + unwrap_kernel(self).program().name() + ">");
  });
  method("__reduce__", [](py::handle self) {
    const Kernel& kernel = unwrap_kernel(self);
    return py::make_tuple(py::module_::import("cukiln").attr("_restore_kernel"),
                          py::make_tuple(wrap_program(kernel.program()), kernel.name(), kernel.constant_expressions()));
  });
  property(
      "name", [](py::handle self) { return to_str(unwrap_kernel(self).name()); },
      "The name expression, with its spacing normalised.");
  property(
      "program", [](py::handle self) { return wrap_program(unwrap_kernel(self).program()); },
      "The program that it belongs to.");
  property(
      "constants", [](py::handle self) { return constants_dict(on_device(self, &Kernel::constants, py::none())); },
      "The values of its constants, as compiled for the current device.");
  property(
      "parameters", [](py::handle self) { return std::vector(on_device(self, &Kernel::parameters, py::none())); },
      "Its parameters, as compiled for the current device.");
}

}  // namespace cukiln::python
