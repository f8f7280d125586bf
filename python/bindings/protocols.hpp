// The parts of `read_by_protocol` that the reader of one library may fall back on. They return what a `Read` does.
#pragma once

#include "arrays.hpp"

namespace cukiln::python {

/// Reads an array through `__cuda_array_interface__` or DLPack. It does not keep the array until the kernel ends.
const char* read_exported(Arrays& arrays, py::handle value, Tensor& view);

/// Sets the strides of a view that has its shape, from a sequence of strides in bytes.
const char* read_byte_strides(Arrays& arrays, py::handle numbers, std::int64_t element_bytes, Tensor& view);

/// Refuses a view that has elements on a GPU, and no address for them.
inline const char* check_has_memory(const Tensor& view) {
  const bool lacks_memory = view.data == nullptr && view.device != kHost && view.numel() > 0;
  return lacks_memory ? "an array that has no memory" : nullptr;
}

}  // namespace cukiln::python
