#include "torch_views.hpp"

namespace cukiln::python {

void prepare_torch_views() {}

bool is_lazy_view(PyObject* tensor, DType dtype) {
  static PyObject* const is_neg = interned("is_neg");
  static PyObject* const is_conj = interned("is_conj");
  const auto asks = [&](PyObject* method) { return own(PyObject_CallMethodNoArgs(tensor, method)).ptr() == Py_True; };
  return asks(is_neg) || ((dtype >= DType::complex64 || dtype == DType::other) && asks(is_conj));
}

}  // namespace cukiln::python
