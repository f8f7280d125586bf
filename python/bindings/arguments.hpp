// Turns the Python values of a launch into `Argument`s. Whether one fits is for the launch to say, which knows the
// parameter. So a value that cannot be converted is not an error here: it becomes an `unsupported` argument.
#pragma once

#include <memory>

#include "arrays.hpp"

namespace cukiln::python {

/// The values of one launch. The `Argument`s point into it.
class Converter : public Arrays {
 public:
  /// `view` is where the view of an array goes.
  Argument convert(PyObject* value, Tensor& view);

  /// What the arguments for structs point to.
  struct Structs;
  Structs& structs();

 private:
  struct DeleteStructs {
    void operator()(Structs* structs) const;
  };

  /// Null until an argument is a struct.
  std::unique_ptr<Structs, DeleteStructs> structs_;
};

/// The converters that the table in routes.cpp chooses from.
Convert convert_integer;
Convert convert_real;
Convert convert_complex;
Convert convert_dict;
Convert convert_sequence;
Convert convert_pointer;
Convert convert_tensor_map;
Convert convert_array;
Convert convert_cupy_handle;
Convert convert_cupy_memory;
Convert convert_xla_placeholder;
Convert convert_numpy_record;
Convert convert_numpy_scalar;
Convert convert_numpy_array;
Convert convert_ctypes_record;
Convert convert_ctypes_address;
Convert convert_wrapped_number;
Convert convert_buffer_or_array;

}  // namespace cukiln::python
