// Where CuPy's objects keep the facts about an array that a launch needs.
#pragma once

#include <optional>

#include "bindings.hpp"

namespace cukiln::python {

/// Each place is counted in words from the start of its Python object.
struct CupyLayout {
  /// In an `ndarray`. The shape is a `std::vector`, and the flag is an `int`, which may be either half of a word.
  std::size_t dtype = 0;
  std::size_t shape = 0;
  std::size_t contiguous_flag = 0;
  Word contiguous_mask = 0;
  std::size_t memory = 0;
  /// In its `MemoryPointer`. The device is an `int` at the start of its word.
  std::size_t address = 0;
  std::size_t device = 0;
};

/// The layout of the CuPy that is loaded; nothing unless all of it is found. It may raise a Python error.
std::optional<CupyLayout> find_cupy_layout();

}  // namespace cukiln::python
