// The bindings of extensions.
#pragma once

#include <cukiln/extension.hpp>
#include <cukiln/manifest.hpp>

#include "bindings.hpp"

namespace cukiln::python {

void bind_extension(py::module_& module);
void bind_packages(py::module_& module);

/// Whether it is a `str`, a `bytes` or a path.
inline bool is_one_text(py::handle value) {
  return PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr()) || py::hasattr(value, "__fspath__");
}

std::filesystem::path to_path(py::handle value);
py::object from_path(const std::filesystem::path& path);

/// What `Manifest.extension` returns.
py::object load_declared(const DeclaredExtension& declared);

/// The kernels of a loaded extension; nothing if `loaded` is not what `load` returns, or a packaged module or its path.
std::optional<std::vector<Kernel>> kernels_of_extension(py::handle loaded);

/// Builds the host code of a manifest's extension, and returns its kernels.
std::vector<Kernel> build_declared(const DeclaredExtension& declared, const std::vector<std::string>& archs);

/// A spec from its fields by name, of which one that is None keeps its default. With `torch_defaults` among them,
/// torch's flags are added.
ExtensionSpec to_extension_spec(const py::dict& fields);

}  // namespace cukiln::python
