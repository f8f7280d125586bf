// torch's negative and conjugate views hold the values before the sign is applied, and nothing that it exports says so.
#pragma once

#include "bindings.hpp"

namespace cukiln::python {

/// To be called once torch is loaded, before `is_lazy_view`.
void prepare_torch_views();

/// Whether a torch tensor is such a view.
bool is_lazy_view(PyObject* tensor, DType dtype);

}  // namespace cukiln::python
