// What is set up once for each type of torch tensor, so that `read_torch` takes nanoseconds.
#pragma once

#include "routes.hpp"
#include "torch_layout.hpp"

namespace cukiln::python {

/// To be called for each new type of tensor, before `read_torch`. What fails under a fake mode may work later.
void prepare_to_read_torch();

/// Null unless `prepare_to_read_torch` has found it.
const TorchLayout* torch_layout();

/// torch must be loaded.
bool is_torch_tensor(py::handle value);

/// The table of C functions that a type of array exports for DLPack; null if it has none that cukiln can use.
const DLPackExchangeAPI* exchange_table(py::handle type);

}  // namespace cukiln::python
