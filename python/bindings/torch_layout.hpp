// Where torch's C++ objects keep the few facts about a tensor that a launch needs and DLPack does not give.
#pragma once

#include <bit>
#include <optional>

#include "bindings.hpp"

namespace cukiln::python {

/// Each place is counted in words from the start of its object.
struct TorchLayout {
  /// In the Python object: the pointer to the `TensorImpl`, which is all that an `at::Tensor` is.
  std::size_t tensor = 0;
  /// In the `TensorImpl`: the pointer to its `StorageImpl`, its dispatch keys, and the key of a negative view.
  std::size_t storage = 0;
  std::size_t keys = 0;
  Word negative_mask = 0;
  /// In the `StorageImpl`.
  std::size_t storage_data = 0;
  std::size_t storage_bytes = 0;
  /// In the `TensorImpl`: the pointer to its version counter, which is null for an inference tensor.
  std::size_t counter = 0;
  /// In that counter, and in steps of 4 bytes: the version.
  std::size_t version = 0;

  /// The address of the `at::Tensor` in a Python tensor.
  [[nodiscard]] const Word* const* cpp_tensor(py::handle python_tensor) const {
    return reinterpret_cast<const Word* const*>(python_tensor.ptr()) + tensor;
  }

  [[nodiscard]] Word dispatch_keys(py::handle python_tensor) const { return (*cpp_tensor(python_tensor))[keys]; }

  /// False for a tensor that is fake, meta, sparse, empty or a wrapper.
  [[nodiscard]] bool has_memory(py::handle python_tensor) const {
    const auto* its_storage = std::bit_cast<const Word*>((*cpp_tensor(python_tensor))[storage]);
    return its_storage != nullptr && its_storage[storage_data] != 0;
  }
};

/// The layout of the torch that is loaded; nothing unless all of it is found. It may raise a Python error.
std::optional<TorchLayout> find_torch_layout();

/// A function or variable of libtorch_cpu or libc10 by its mangled name; null if there is none.
void* torch_symbol(const char* symbol);

}  // namespace cukiln::python
