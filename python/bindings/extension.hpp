// The bindings of extensions.
#pragma once

#include <cukiln/extension.hpp>

#include "bindings.hpp"

namespace cukiln::python {

void bind_extension(py::module_& module);

/// A spec from its fields by name, of which one that is None keeps its default. With `torch_defaults` among them,
/// torch's flags are added.
ExtensionSpec to_extension_spec(const py::dict& fields);

}  // namespace cukiln::python
