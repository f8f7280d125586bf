// What `cukiln.extension` is built on. Paths come as `bytes` or `str`.
#include "extension.hpp"

#include <pybind11/stl.h>

namespace cukiln::python {
namespace {

std::vector<std::filesystem::path> to_paths(py::handle values) {
  std::vector<std::filesystem::path> paths;
  for (const py::handle value : values) paths.push_back(to_path(value));
  return paths;
}

std::vector<std::string> to_flags(py::handle values) {
  std::vector<std::string> flags;
  for (const py::handle value : values) flags.push_back(to_path(value));
  return flags;
}

ExtensionOutput to_output(const std::string& name) {
  if (name == "local_library") return ExtensionOutput::local_library;
  if (name == "portable_library") return ExtensionOutput::portable_library;
  if (name == "executable") return ExtensionOutput::executable;
  throw ArgumentError("`" + name + "` is not a kind of output of an extension");
}

ExtensionPlatform to_platform(const py::dict& fields) {
  return {.include_dirs = to_paths(fields["include_dirs"]),
          .library_dirs = to_paths(fields["library_dirs"]),
          .libraries = to_flags(fields["libraries"]),
          .cuda_version = fields["cuda_version"].cast<std::uint32_t>(),
          .versions = fields.attr("get")("versions", py::dict()).cast<std::map<std::string, std::string>>(),
          .cflags = to_flags(fields.attr("get")("cflags", py::list())),
          .operator_schemas = to_path(fields.attr("get")("operator_schemas", ""))};
}

void set_field(ExtensionSpec& spec, const std::string& name, py::handle value) {
  if (name == "name") {
    spec.name = to_text(value, "`name`");
  } else if (name == "sources" || name == "include_dirs") {
    (name == "sources" ? spec.sources : spec.include_dirs) = to_paths(value);
  } else if (name == "cflags" || name == "cuda_cflags") {
    (name == "cflags" ? spec.cflags : spec.cuda_cflags) = to_flags(value);
  } else if (name == "bundles") {
    spec.bundles = to_paths(value);
  } else if (name == "ldflags") {
    spec.ldflags = to_flags(value);
  } else if (name == "source_flags") {
    spec.source_flags = value.cast<decltype(spec.source_flags)>();
  } else if (name == "dlink_flags") {
    spec.dlink_flags = to_flags(value);
  } else if (name == "arch_list" || name == "compiler") {
    (name == "compiler" ? spec.compiler : spec.arch_list) = to_path(value);
  } else if (name == "working_dir") {
    spec.working_dir = to_path(value);
  } else if (name == "platform") {
    spec.platform = to_platform(value.cast<py::dict>());
  } else if (name == "output") {
    spec.output = to_output(to_text(value, "`output`"));
  } else if (name == "with_cuda" || name == "verbose") {
    (name == "verbose" ? spec.verbose : spec.with_cuda) = value.cast<bool>();
  } else if (name == "jobs") {
    spec.jobs = value.cast<unsigned>();
  } else {
    throw ArgumentError("an extension has no field `" + name + "`");
  }
}

// A launch that compiles keeps the GIL, since the extension's code may rely on holding it. The error that it gets on a
// Ctrl-C is not Python's to raise, so the signal is made to arrive again once that code has returned.
bool is_interrupted() {
  if (PyGILState_Check() == 0 || PyErr_Occurred() != nullptr || PyErr_CheckSignals() == 0) return false;
  const bool is_keyboard = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0;
  if (is_keyboard) {
    PyErr_Clear();
    PyErr_SetInterrupt();
  }
  return true;
}

py::list files_of(const Extension& extension) {
  py::list files;
  for (const ExtensionFile& file : extension.files()) {
    files.append(py::make_tuple(from_path(file.path), route_name(file.route), to_str(file.reason), file.kernels,
                                file.was_cached));
  }
  return files;
}

}  // namespace

std::filesystem::path to_path(py::handle value) {
  return py::module_::import("os").attr("fsencode")(value).cast<std::string>();
}

py::object from_path(const std::filesystem::path& path) {
  return py::module_::import("os").attr("fsdecode")(py::bytes(path.native()));
}

ExtensionSpec to_extension_spec(const py::dict& fields) {
  ExtensionSpec spec;
  bool has_torch_defaults = false;
  for (const auto& [key, value] : fields) {
    const auto name = key.cast<std::string>();
    if (name == "torch_defaults") {
      has_torch_defaults = value.cast<bool>();
    } else if (!value.is_none()) {
      set_field(spec, name, value);
    }
  }
  if (has_torch_defaults) add_torch_defaults(spec);
  return spec;
}

void bind_extension(py::module_& module) {
  py::class_<Extension>(module, "Extension", "A built extension, which `cukiln.extension` loads.")
      .def("library", [](const Extension& extension) { return py::bytes(extension.library()); })
      .def("library_for_reload",
           [](const Extension& extension, std::size_t count) { return py::bytes(extension.library_for_reload(count)); })
      .def("fingerprint", &Extension::fingerprint)
      .def("registers_operators", &Extension::registers_operators)
      .def("withdraw_operators", &Extension::withdraw_operators)
      .def("files", files_of)
      .def("host_headers",
           [](const Extension& extension) {
             const HostHeaders headers = extension.host_headers();
             return py::make_tuple(headers.are_light ? "light" : "real", to_str(headers.reason));
           })
      .def("kernels",
           [](const Extension& extension) {
             py::list kernels;
             for (Kernel& kernel : extension.kernels()) kernels.append(wrap_kernel(std::move(kernel)));
             return kernels;
           })
      // The library's static constructors may need the GIL, as they have it in an import.
      .def("load", [](const Extension& extension, py::handle path) { extension.load(to_path(path), is_interrupted); });
  module.def(
      "build_extension",
      [](const py::kwargs& fields) {
        const ExtensionSpec spec = to_extension_spec(fields);
        return unlocked([&] { return Extension::build(spec); });
      },
      "Builds an extension from the fields of a C++ `ExtensionSpec`. With `torch_defaults`, torch's flags are added.");
}

}  // namespace cukiln::python
