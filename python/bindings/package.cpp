// Extensions in wheels and in manifests. What depends on torch is left to `cukiln.extension`, which this calls.
#include <pybind11/stl.h>

#include <cukiln/package.hpp>

#include "extension.hpp"

namespace cukiln::python {
namespace {

py::list from_paths(const std::vector<std::filesystem::path>& paths) {
  py::list list;
  for (const std::filesystem::path& path : paths) list.append(from_path(path));
  return list;
}

py::dict to_dict(const DeclaredExtension& declared) {
  using namespace py::literals;
  return py::dict(
      "name"_a = declared.name, "sources"_a = from_paths(declared.sources), "source_flags"_a = declared.source_flags,
      "extra_include_paths"_a = from_paths(declared.extra_include_paths), "extra_cflags"_a = declared.extra_cflags,
      "extra_cuda_cflags"_a = declared.extra_cuda_cflags, "extra_ldflags"_a = declared.extra_ldflags,
      "with_cuda"_a = declared.with_cuda, "is_python_module"_a = declared.is_python_module,
      "working_dir"_a = from_path(declared.working_dir), "bundles"_a = from_paths(declared.bundles));
}

py::object manifest_function(const char* name) { return py::module_::import("cukiln.extension._manifest").attr(name); }

}  // namespace

py::object load_declared(const DeclaredExtension& declared) {
  return manifest_function("load_declared")(to_dict(declared));
}

std::vector<Kernel> build_declared(const DeclaredExtension& declared, const std::vector<std::string>& archs) {
  const Locked locked;
  return manifest_function("build_declared")(to_dict(declared), archs).cast<Extension>().kernels();
}

std::optional<std::vector<Kernel>> kernels_of_extension(py::handle loaded) {
  const bool is_library = is_one_text(loaded) && to_path(loaded).extension() == ".so";
  if (!is_library && PyModule_Check(loaded.ptr()) == 0) return std::nullopt;
  return py::module_::import("cukiln.extension._import").attr("extension_of")(loaded).cast<Extension>().kernels();
}

void bind_packages(py::module_& module) {
  module.def("package_extension", [](py::handle library, const py::kwargs& fields) {
    ExtensionSpec spec = to_extension_spec(fields);
    // A setup.py lists torch's libraries itself, and one for the limited API leaves out torch_python.
    spec.platform.libraries.clear();
    const std::filesystem::path path = to_path(library);
    return unlocked([&] { return package_extension(spec, path); });
  });
  module.def("packaged_extension", [](py::handle library) {
    const std::filesystem::path path = to_path(library);
    return unlocked([&] { return packaged_extension(path); });
  });
  module.def("files_beside", [](py::handle library) {
    return from_paths({recording_beside(to_path(library)), bundle_beside(to_path(library))});
  });
  module.def("record_extension", [](py::handle recording, const py::kwargs& fields) {
    const ExtensionSpec spec = to_extension_spec(fields);
    const std::filesystem::path path = to_path(recording);
    unlocked([&] { record_extension(spec, path); });
  });
  module.def("declared_extension", [](py::handle manifest, const std::string& name) {
    return to_dict(Manifest(to_path(manifest)).extension(name));
  });
}

}  // namespace cukiln::python
