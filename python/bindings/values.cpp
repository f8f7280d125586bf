// Converts plain values in both directions: text, dtypes and template arguments from Python, and the read-only classes
// that report results to it. The settings are bound here too.
#include <pybind11/stl.h>

#include <unordered_map>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

bool is_bool(py::handle value) { return PyBool_Check(value.ptr()) || is_a(value, "numpy", "bool_"); }

// The text that the setting's environment variable would have. A list is of paths.
std::optional<std::string> setting_text(py::handle value, const std::string& name) {
  if (value.is_none()) return std::nullopt;
  if (PyLong_Check(value.ptr())) return to_macro_text(value, name);
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return to_text(value, name);
  std::string joined;
  for (const py::handle item : value) {
    const std::string path = to_text(item, name);
    if (path.find(':') != std::string::npos)
      throw ArgumentError(name + " cannot hold a path with a colon in it: " + path);
    joined += path + ":";
  }
  return joined;
}

// A read-only class that prints its fields.
template <class T>
py::class_<T> record(py::module_& module, const char* name, const char* doc, std::vector<const char*> shown) {
  py::class_<T> type(module, name, doc);
  type.attr("__module__") = "cukiln";
  type.def("__repr__", [name, shown = std::move(shown)](const py::object& self) {
    py::list parts;
    for (const char* field : shown) parts.append(py::str("{}={!r}").format(field, self.attr(field)));
    return py::str("{}({})").format(name, py::str(", ").attr("join")(parts));
  });
  return type;
}

template <class T>
auto text_field(std::string T::* field) {
  return [field](const T& self) { return to_str(self.*field); };
}

void bind_binary(py::module_& module) {
  record<Parameter>(module, "Parameter", "One parameter of a kernel, or one field of a struct parameter.",
                    {"type", "name", "size"})
      .def_property_readonly("type", text_field(&Parameter::type), "With typedefs resolved: `const float*`.")
      .def_property_readonly("name", text_field(&Parameter::name), "Empty where the source does not show it.")
      .def_property_readonly(
          "dtype",
          [](const Parameter& self) {
            return self.dtype == DType::other ? std::nullopt : std::optional(dtype_name(self.dtype));
          },
          "Of the value, or of what it points to.")
      .def_property_readonly(
          "is_pointer",
          [](const Parameter& self) {
            return self.kind != Parameter::Kind::scalar && self.kind != Parameter::Kind::structure;
          },
          "Whether it takes an array.")
      .def_property_readonly(
          "is_struct", [](const Parameter& self) { return self.kind == Parameter::Kind::structure; },
          "Whether it is a struct by value.")
      .def_readonly("is_const", &Parameter::pointee_const, "Whether it points to const.")
      .def_readonly("is_written", &Parameter::is_written, "Whether the compiled code may store through it.")
      .def_readonly("size", &Parameter::size, "In bytes.")
      .def_readonly("alignment", &Parameter::alignment, "In bytes.")
      .def_readonly("offset", &Parameter::offset, "Of a field: its place in the struct that holds it.")
      .def_readonly("count", &Parameter::count, "Of a field that is an array: its length. Otherwise 0.")
      .def_readonly("fields", &Parameter::fields, "Of a struct: its public fields, by offset.");
  record<Resources>(module, "Resources", "What the assembler reports of a kernel.",
                    {"registers", "static_shared_bytes", "stack_bytes", "spill_store_bytes", "spill_load_bytes"})
      .def_readonly("registers", &Resources::registers, "For each thread.")
      .def_readonly("spill_store_bytes", &Resources::spill_store_bytes, "Stored to local memory for want of registers.")
      .def_readonly("spill_load_bytes", &Resources::spill_load_bytes, "Loaded back from local memory.")
      .def_readonly("stack_bytes", &Resources::stack_bytes, "For each thread.")
      .def_readonly("static_shared_bytes", &Resources::static_shared_bytes, "For each block.");
  record<Binary>(module, "Binary", "A compiled kernel.", {"kernel", "arch", "output", "origin"})
      .def_property_readonly("kernel", text_field(&Binary::kernel), "The name expression, with its spacing normalised.")
      .def_property_readonly(
          "data", [](const Binary& self) { return py::bytes(self.data.view()); },
          "The whole module that holds the kernel.")
      .def_property_readonly("symbol", text_field(&Binary::symbol), "The kernel's name in `data`.")
      .def_readonly("arch", &Binary::arch, "Such as `sm_90a`.")
      .def_property_readonly(
          "output", [](const Binary& self) { return output_name(self.output); }, "`cubin`, `ptx` or `ltoir`.")
      .def_property_readonly(
          "log", [](const Binary& self) { return to_str(self.log); }, "The compiler's warnings, on a hit too.")
      .def_property_readonly(
          "origin", [](const Binary& self) { return origin_name(self.origin); },
          "`compiled`, `memory`, `disk`, `bundle` or `remote`.")
      .def_readonly("key", &Binary::key, "The name of the cache entry.")
      .def_readonly("parameters", &Binary::parameters, "The kernel's signature.")
      .def_readonly("resources", &Binary::resources, "All zero unless the output is a cubin.")
      .def_property_readonly(
          "constants", [](const Binary& self) { return constants_dict(self.constants); },
          "The values of the kernel's constants, by name.");
}

void bind_reports(py::module_& module) {
  record<Explanation>(module, "Explanation", "Whether a request would be a hit, and why not.",
                      {"hit", "origin", "reasons"})
      .def_readonly("hit", &Explanation::hit, "Whether a store has it.")
      .def_property_readonly(
          "origin",
          [](const Explanation& self) { return self.hit ? std::optional(origin_name(self.origin)) : std::nullopt; },
          "That store, on a hit.")
      .def_readonly("key", &Explanation::key, "The entry that is hit, or else the nearest one.")
      .def_property_readonly(
          "reasons",
          [](const Explanation& self) {
            py::list reasons;
            for (const std::string& reason : self.reasons) reasons.append(to_str(reason));
            return reasons;
          },
          "On a miss: what differs from the nearest entry.");
  record<Attributes>(module, "Attributes", "What the driver reports of a kernel on a device.",
                     {"registers", "static_shared_bytes", "max_dynamic_shared_bytes", "local_bytes", "constant_bytes",
                      "max_threads_per_block"})
      .def_readonly("registers", &Attributes::registers, "For each thread.")
      .def_readonly("static_shared_bytes", &Attributes::static_shared_bytes, "For each block.")
      .def_readonly("max_dynamic_shared_bytes", &Attributes::max_dynamic_shared_bytes,
                    "The most that `shared_bytes` may be.")
      .def_readonly("local_bytes", &Attributes::local_bytes, "For each thread.")
      .def_readonly("constant_bytes", &Attributes::constant_bytes, "Of the constant memory that it uses.")
      .def_readonly("max_threads_per_block", &Attributes::max_threads_per_block,
                    "As its registers and launch bounds allow.");
  record<PrecompileReport>(module, "PrecompileReport", "Counts of kernels, once for each architecture.",
                           {"compiled", "cached", "loaded"})
      .def_readonly("compiled", &PrecompileReport::compiled, "Those that no store had.")
      .def_readonly("cached", &PrecompileReport::cached, "Those that a store had.")
      .def_readonly("loaded", &PrecompileReport::loaded, "Those that were loaded onto the GPU.");
}

}  // namespace

py::object loaded_module(const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return py::reinterpret_borrow<py::object>(module == Py_None ? nullptr : module);
}

py::str to_str(std::string_view text) {
  return own(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

std::string to_text(py::handle value, std::string_view what) {
  if (PyBytes_Check(value.ptr())) return py::reinterpret_borrow<py::bytes>(value);
  if (PyUnicode_Check(value.ptr()))
    return to_text(own(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape")), what);
  if (py::hasattr(value, "__fspath__")) return to_text(value.attr("__fspath__")(), what);
  throw ArgumentError(std::string(what) + " must be text, and is of type " + type_of(value));
}

DType to_dtype(py::handle value) {
  std::string name;
  if (PyUnicode_Check(value.ptr()) || type_of(value) == "torch.dtype") {
    name = py::str(value);
  } else if (is_a(value, "numpy", "dtype")) {
    if (value.attr("isnative").cast<bool>()) name = py::str(value.attr("name"));
  } else if (PyType_Check(value.ptr()) && loaded_module("numpy")) {
    const py::object numpy = loaded_module("numpy");
    if (PyObject_IsSubclass(value.ptr(), py::object(numpy.attr("generic")).ptr()) == 1)
      return to_dtype(numpy.attr("dtype")(value));
    // JAX's scalar types.
    if (py::hasattr(value, "dtype") && is_a(value.attr("dtype"), "numpy", "dtype"))
      return to_dtype(value.attr("dtype"));
  }
  // torch's names begin with "torch.".
  return dtype_from_name(name.substr(name.rfind('.') + 1)).value_or(DType::other);
}

// There are few dtype objects, and each is asked for its name once. The GIL guards the table.
DType remembered_dtype(py::handle dtype) {
  constexpr std::size_t kMostRemembered = 256;
  static auto& known = *new std::unordered_map<PyObject*, DType>();
  // The arrays of a launch are mostly of one dtype.
  static std::pair<PyObject*, DType> last;
  if (dtype.ptr() == last.first) return last.second;
  if (const auto found = known.find(dtype.ptr()); found != known.end()) {
    last = *found;
    return last.second;
  }
  const DType result = to_dtype(dtype);
  // The reference keeps another object from getting this address.
  if (known.size() < kMostRemembered) known[dtype.inc_ref().ptr()] = result;
  return result;
}

[[gnu::noinline]] DType dtype_of_array(py::handle array) {
  static PyObject* const name = interned("dtype");
  return remembered_dtype(attribute(array, name));
}

std::string to_macro_text(py::handle value, std::string_view what) {
  if (is_bool(value)) return literal(PyObject_IsTrue(value.ptr()) == 1, {.bools_as_numbers = true});
  return to_code(value, what);
}

std::string to_code(py::handle value, std::string_view what) {
  if (PyUnicode_Check(value.ptr())) return to_text(value, what);
  const LiteralStyle style{.types_extreme_integers = true};
  if (is_bool(value)) return literal(PyObject_IsTrue(value.ptr()) == 1, style);
  if (PyFloat_Check(value.ptr()) || is_a(value, "numpy", "floating"))
    return literal(static_cast<double>(py::float_(py::reinterpret_borrow<py::object>(value))), style);
  if (const DType dtype = to_dtype(value); dtype != DType::other) return std::string(type_name(dtype));
  if (PyIndex_Check(value.ptr()) == 0 || py::hasattr(value, "__len__")) {
    throw ArgumentError(std::string(what) + " must be text, a bool, a number or a dtype that CUDA has, and is " +
                        std::string(py::repr(value)).substr(0, 100));
  }
  // By way of `int`, since an enum prints as its name.
  const py::object number = own(PyNumber_Long(own(PyNumber_Index(value.ptr())).ptr()));
  if (number < py::int_(INT64_MIN) || number > py::int_(UINT64_MAX))
    throw ArgumentError(std::string(what) + " does not fit in 64 bits");
  if (number > py::int_(INT64_MAX)) return literal(number.cast<std::uint64_t>(), style);
  return literal(number.cast<std::int64_t>(), style);
}

py::dict constants_dict(const std::map<std::string, Constant>& constants) { return py::cast(constants); }

void bind_values(py::module_& module) {
  module.attr("__version__") = version();
  bind_binary(module);
  bind_reports(module);
  module.def(
      "type_name",
      [](py::handle dtype) {
        if (to_dtype(dtype) == DType::other)
          throw ArgumentError("cukiln knows no CUDA C++ type for " + std::string(py::repr(dtype)));
        return type_name(to_dtype(dtype));
      },
      py::arg("dtype"), "The CUDA C++ spelling of a torch or NumPy dtype.");
  module.def(
      "configure",
      [](const py::kwargs& given) {
        std::map<std::string, std::optional<std::string>> settings;
        for (const auto& [key, value] : given) settings[py::str(key)] = setting_text(value, py::str(key));
        configure(settings);
      },
      "Changes settings for this process, each by the lower-case name of its variable; None returns one to the "
      "environment's.");
}

}  // namespace cukiln::python
