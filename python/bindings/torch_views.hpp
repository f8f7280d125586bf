// torch's negative and conjugate views hold the values before the sign is applied, and nothing that it exports says so.
#pragma once

#include <dlpack/dlpack.h>

#include "bindings.hpp"

namespace cukiln::python {

/// To be called once torch is loaded, before `is_lazy_view`.
void prepare_torch_views();

/// Whether a torch tensor is such a view.
bool is_lazy_view(PyObject* tensor, DType dtype);

/// Fills `description` as torch's exchange table would, in a third of the time; false if it cannot.
bool describe_directly(PyObject* tensor, DLTensor& description);

}  // namespace cukiln::python
