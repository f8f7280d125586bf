// Python's `Program`, the other ways to get one (`Manifest` and `Bundle`), and `precompile`.
#include <pybind11/stl.h>

#include <algorithm>
#include <filesystem>

#include "arrays.hpp"
#include "extension.hpp"
#include "launch_keywords.hpp"

namespace cukiln::python {
namespace {

using Path = std::filesystem::path;

struct ProgramObject {
  Program program;
  /// Kernels, by the values that they were asked for with.
  py::dict memo = {};
};

// A lone text counts as a list of one, and None as an empty one.
template <class T = std::string>
std::vector<T> to_texts(py::handle value, const std::string& what) {
  if (value.is_none()) return {};
  if (is_one_text(value)) return {to_text(value, what)};
  if (!py::isinstance<py::iterable>(value) || PyDict_Check(value.ptr()))
    throw ArgumentError(what + " must be a list, and is of type " + type_of(value));
  std::vector<T> texts;
  for (const py::handle item : value) texts.emplace_back(to_text(item, "each of " + what));
  return texts;
}

template <class Convert>
std::map<std::string, std::string> to_table(py::handle value, const std::string& what, const Convert& convert) {
  std::map<std::string, std::string> table;
  if (value.is_none()) return table;
  if (!py::hasattr(value, "items")) throw ArgumentError(what + " must be a dict, and is of type " + type_of(value));
  for (const py::handle item : value.attr("items")()) {
    const std::string key = to_text(item[py::int_(0)], "each key of " + what);
    table[key] = convert(item[py::int_(1)], what + "[\"" + key + "\"]");
  }
  return table;
}

std::map<std::string, std::string> to_defines(py::handle value) {
  return to_table(value, "defines", [](py::handle text, const std::string& what) {
    return text.is_none() ? "1" : to_macro_text(text, what);
  });
}

std::vector<Program> to_programs(py::handle value) {
  if (py::isinstance<ProgramObject>(value)) return {value.cast<const ProgramObject&>().program};
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    throw ArgumentError("link must be a list of Programs, and has a value of type " + type_of(value));
  std::vector<Program> programs;
  for (const py::handle item : value) std::ranges::move(to_programs(item), std::back_inserter(programs));
  return programs;
}

ProgramOptions to_options(const py::kwargs& given) {
  ProgramOptions options;
  for (const auto& [key, value] : given) {
    const std::string name = py::str(key);
    if (name == "name") {
      options.name = value.is_none() ? "" : to_text(value, name);
    } else if (name == "include_dirs") {
      options.include_dirs = to_texts<Path>(value, name);
    } else if (name == "defines") {
      options.defines = to_defines(value);
    } else if (name == "options") {
      options.options = to_texts(value, name);
    } else if (name == "headers") {
      options.headers = to_table(value, name, to_text);
    } else if (name == "kernels") {
      options.kernels = to_texts(value, name);
    } else if (name == "bundles") {
      options.bundles = to_texts<Path>(value, name);
    } else if (name == "archs") {
      options.archs = to_texts(value, name);
    } else if (name == "compiler") {
      options.compiler = compiler_from_name(to_text(value, name));
    } else if (name == "link") {
      options.link = to_programs(value);
    } else if (name == "torch_types") {
      options.torch_types = py::bool_(py::reinterpret_borrow<py::object>(value));
    } else {
      throw ArgumentError("Program has no keyword `" + name +
                          "`; it takes name, include_dirs, defines, options, headers, kernels, bundles, archs, "
                          "compiler, link and torch_types");
    }
  }
  return options;
}

// 0.0 and -0.0 are equal and yet are different template arguments, so no float is part of a key.
bool can_be_in_key(PyObject* value) {
  const bool may_be_real = !PyLong_Check(value) && !PyType_Check(value) && PyNumber_Check(value) != 0;
  return !may_be_real && Py_TYPE(value)->tp_hash != PyObject_HashNotImplemented;
}

// The key that a kernel is remembered by; null if the values cannot be one. Each value comes with its type, since equal
// values of two types, such as True and 1, are different template arguments.
py::object memo_key(std::span<PyObject* const> values, PyObject* constants) {
  if (constants != Py_None && !PyDict_CheckExact(constants)) return {};
  if (!std::ranges::all_of(values, can_be_in_key)) return {};
  py::tuple key((2 * values.size()) + 1);
  Py_ssize_t filled = 0;
  const auto append = [&](py::handle item) { PyTuple_SET_ITEM(key.ptr(), filled++, item.inc_ref().ptr()); };
  for (PyObject* value : values) {
    append(py::type::handle_of(value));
    append(value);
  }
  append(constants == Py_None ? py::object(py::none()) : own(PyObject_Repr(constants)));
  return key;
}

bool is_only_constants(PyObject* keyword_names) {
  return PyTuple_GET_SIZE(keyword_names) == 1 &&
         PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keyword_names, 0), "constants") == 0;
}

py::object make_kernel(const Program& program, std::span<PyObject* const> values, py::handle constants) {
  std::vector<TemplateArgument> arguments;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const DType dtype = PyUnicode_Check(values[i]) ? DType::other : to_dtype(values[i]);
    arguments.push_back(dtype != DType::other ? TemplateArgument(dtype)
                                              : to_code(values[i], "template argument " + std::to_string(i)));
  }
  return wrap_kernel(
      program.kernel(to_text(values[0], "a kernel's name"), arguments, to_table(constants, "constants", to_text)));
}

// Called for every launch by code that picks its kernel by dtype, so it skips pybind11's dispatch as a launch does.
PyObject* kernel(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
  return guarded([&] {
    const std::span values(given, static_cast<std::size_t>(count));
    const bool has_keyword = names != nullptr && PyTuple_GET_SIZE(names) > 0;
    if (values.empty() || (has_keyword && !is_only_constants(names))) {
      throw ArgumentError("Program.kernel takes a name, then template arguments, and the keyword `constants`");
    }
    PyObject* constants = has_keyword ? given[count] : Py_None;
    auto& object = py::handle(self).cast<ProgramObject&>();
    const py::object key = memo_key(values, constants);
    if (PyObject* known = key ? PyDict_GetItem(object.memo.ptr(), key.ptr()) : nullptr) return Py_NewRef(known);
    py::object result = make_kernel(object.program, values, constants);
    // Two spellings of one kernel give one object.
    const py::int_ identity(reinterpret_cast<std::uintptr_t>(&unwrap_kernel(result).state()));
    result = object.memo.attr("setdefault")(identity, result);
    if (key) object.memo[key] = result;
    return result.release().ptr();
  });
}

template <class Result>
auto for_target(Result (Program::*member)(std::string_view, Output) const) {
  return [member](const ProgramObject& self, py::handle arch, py::handle output) {
    return call_for_target(self.program, member, arch, output);
  };
}

void write_variable(const ProgramObject& self, const std::string& name, py::handle value, py::handle offset,
                    py::handle stream, py::handle device) {
  std::optional<std::size_t> start;
  if (!offset.is_none()) {
    const std::int64_t count = to_count(offset.ptr(), "offset");
    if (count < 0) throw ArgumentError("`offset` counts bytes from the start, and so cannot be negative");
    start = count;
  }
  // Some libraries' arrays claim to be buffers wherever they are.
  const bool is_array = py::hasattr(value, "__dlpack__") || py::hasattr(value, "__cuda_array_interface__");
  if (PyObject_CheckBuffer(value.ptr()) != 0 && (!is_array || is_a(value, "numpy", "ndarray"))) {
    const std::string data = py::bytes(own(PyBytes_FromObject(value.ptr())));
    const Launch place = default_place(stream.ptr(), device.ptr());
    return unlocked(
        [&] { self.program.write_variable(name, std::as_bytes(std::span(data)), place.stream, place.device, start); });
  }
  Arrays arrays;
  Tensor view;
  if (const char* problem = arrays.read(value.ptr(), route_of(Py_TYPE(value.ptr())), view))
    throw ArgumentError(
        std::string("a variable takes bytes, a NumPy or ctypes value, or an array on the GPU, and got ") + problem);
  Launch place{.device = to_device(device.ptr())};
  arrays.place(place, stream.ptr());
  unlocked([&] { self.program.write_variable(name, view, place, start); });
  arrays.finish(place);
}

void bind_program_type(py::module_& module) {
  py::class_<ProgramObject> type(module, "Program",
                                 "CUDA source with its options, as it was when the program was made.");
  type.attr("__module__") = "cukiln";
  type.def(py::init([](py::handle source, const py::kwargs& given) {
             if (py::hasattr(source, "__fspath__"))
               throw ArgumentError("Program takes source text; for a path, use Program.from_file");
             std::string text = to_text(source, "the source");
             const ProgramOptions options = to_options(given);
             return ProgramObject{unlocked([&] { return Program(std::move(text), options); })};
           }),
           py::arg("source"))
      .def_static(
          "from_file",
          [](py::handle path, const py::kwargs& given) {
            const Path file = to_text(path, "the path");
            const ProgramOptions options = to_options(given);
            return ProgramObject{unlocked([&] { return Program::from_file(file, options); })};
          },
          py::arg("path"), "A program from a file, which is read at once with the headers that it names.")
      .def("compile", for_target(&Program::compile), py::arg("arch") = py::none(), py::arg("output") = "cubin",
           "Compiles each kernel that is not a template.")
      .def("explain", for_target(&Program::explain), py::arg("arch") = py::none(), py::arg("output") = "cubin",
           "What `compile` would find, without compiling.")
      .def(
          "read_variable",
          [](const ProgramObject& self, const std::string& name, py::handle stream, py::handle device) {
            const Launch place = default_place(stream.ptr(), device.ptr());
            return py::bytes(unlocked([&] { return self.program.read_variable(name, place.stream, place.device); }));
          },
          py::arg("name"), py::kw_only(), py::arg("stream") = py::none(), py::arg("device") = py::none(),
          "The bytes of a __device__ or __constant__ variable.")
      .def("write_variable", write_variable, py::arg("name"), py::arg("value"), py::kw_only(),
           py::arg("offset") = py::none(), py::arg("stream") = py::none(), py::arg("device") = py::none(),
           "Writes a __device__ or __constant__ variable for all of the program's kernels, in the order of the stream.")
      .def(
          "kernels",
          [](const py::object& self, py::handle arch) {
            const Program& program = self.cast<const ProgramObject&>().program;
            const std::string target = arch.is_none() ? "" : to_text(arch, "`arch`");
            py::list kernels;
            for (const std::string& name : unlocked([&] { return program.kernel_names(target); }))
              kernels.append(self.attr("kernel")(to_str(name)));
            return kernels;
          },
          py::arg("arch") = py::none(), "Its kernels that are not templates, and the instances that it was made with.")
      .def_property_readonly(
          "name", [](const ProgramObject& self) { return to_str(self.program.name()); },
          "What logs and bundles call it.")
      .def(
          "type_name",
          [](const ProgramObject& self, py::handle dtype) { return self.program.type_name(to_dtype(dtype)); },
          py::arg("dtype"), "The type that a dtype stands for among this program's template arguments.")
      .def("__repr__", [](const ProgramObject& self) { return to_str("<cukiln.Program " + self.program.name() + ">"); })
      .def(py::pickle([](const ProgramObject& self) { return py::bytes(self.program.save()); },
                      [](const py::bytes& saved) { return ProgramObject{Program::restore(std::string_view(saved))}; }));
  static PyMethodDef method{"kernel", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(kernel)),
                            METH_FASTCALL | METH_KEYWORDS,
                            "kernel($self, name, /, *template_arguments, constants=None)\n--\n\nThe kernel "
                            "name<template_arguments...>. Nothing is compiled yet."};
  type.attr("kernel") = own(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &method));
}

void bind_manifest_and_bundle(py::module_& module) {
  py::class_<Manifest>(module, "Manifest", "A cukiln.toml: programs declared once, for the code and for its bundle.")
      .def(py::init([](py::handle path, py::handle bundles) {
             return Manifest(to_text(path, "the path"), to_texts<Path>(bundles, "bundles"));
           }),
           py::arg("path"), py::kw_only(), py::arg("bundles") = py::none())
      .def(
          "program",
          [](const Manifest& self, const std::string& name, py::handle bundles) {
            return ProgramObject{self.program(name, to_texts<Path>(bundles, "bundles"))};
          },
          py::arg("name"), py::kw_only(), py::arg("bundles") = py::none(),
          "The program of this name, with its sources as they are now.")
      .def("programs", &Manifest::programs, "The names of its programs.")
      .def(
          "extension",
          [](const Manifest& self, const std::string& name, py::handle bundles) {
            return load_declared(self.extension(name, to_texts<Path>(bundles, "bundles")));
          },
          py::arg("name"), py::kw_only(), py::arg("bundles") = py::none(),
          "Loads the extension of this name, as `cukiln.extension.load` does.")
      .def("extensions", &Manifest::extensions, "The names of its extensions.")
      .attr("__module__") = "cukiln";
  py::class_<Bundle>(module, "Bundle", "A file of compiled kernels, used by name where there are no sources.")
      .def(py::init([](py::handle path) { return Bundle(to_text(path, "the path")); }), py::arg("path"))
      .def(
          "program",
          [](const Bundle& self, const std::string& name, py::handle defines, bool torch_types, py::handle variant) {
            const std::string id = variant.is_none() ? "" : to_text(variant, "`variant`");
            return ProgramObject{self.program(name, to_defines(defines), torch_types, id)};
          },
          py::arg("name"), py::kw_only(), py::arg("defines") = py::none(), py::arg("torch_types") = false,
          py::arg("variant") = py::none(), "The program of this name; `defines` or `variant` picks among several.")
      .def("programs", &Bundle::programs, "The names of its programs.")
      .attr("__module__") = "cukiln";
}

PrecompileReport precompile_any(py::handle what, py::handle archs, std::optional<int> jobs, std::optional<bool> load) {
  if (jobs && *jobs < 1) throw ArgumentError("`jobs` must be 1 or more");
  const PrecompileOptions options{
      .archs = to_texts(archs, "archs"), .jobs = static_cast<unsigned>(jobs.value_or(0)), .load = load};
  if (const auto kernels = kernels_of_extension(what)) return unlocked([&] { return precompile(*kernels, options); });
  if (is_one_text(what)) {
    const Path plan = to_text(what, "the path");
    return unlocked([&] { return precompile(plan, options, build_declared); });
  }
  std::vector<Kernel> kernels;
  if (py::isinstance<py::iterable>(what)) {
    for (const py::handle item : what) kernels.push_back(unwrap_kernel(item));
  } else {
    kernels.push_back(unwrap_kernel(what));
  }
  return unlocked([&] { return precompile(kernels, options); });
}

}  // namespace

py::object wrap_program(Program program) { return py::cast(ProgramObject{std::move(program)}); }

void bind_program(py::module_& module) {
  bind_program_type(module);
  bind_manifest_and_bundle(module);
  module.def("precompile", precompile_any, py::arg("kernels"), py::arg("archs") = py::none(),
             py::arg("jobs") = py::none(), py::kw_only(), py::arg("load") = py::none(),
             "Compiles kernels, or those of an extension, a manifest or a recording, side by side; where CUDA is "
             "initialised, loads "
             "them too.");
}

}  // namespace cukiln::python
