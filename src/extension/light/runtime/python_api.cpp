// References, the GIL, and errors on their way between C++ and Python.
#include "python_api.hpp"

#include <cxxabi.h>

pybind11::gil_scoped_acquire::gil_scoped_acquire() : state_(PyGILState_Ensure()) {}
pybind11::gil_scoped_acquire::~gil_scoped_acquire() { PyGILState_Release(static_cast<PyGILState_STATE>(state_)); }

namespace cukiln::light {

// The destructor of `std::exception_ptr` as every libstdc++ exports it. The inline one calls a function that those
// before g++ 11 lack, and this file is linked by the user's compiler.
[[gnu::visibility("default")]] void destroy_in_libstdcxx(std::exception_ptr* pointer) noexcept
    __asm__("_ZNSt15__exception_ptr13exception_ptrD1Ev");

namespace {

union CurrentException {
  CurrentException() : pointer(std::current_exception()) {}
  ~CurrentException() { destroy_in_libstdcxx(&pointer); }
  std::exception_ptr pointer;
};

Object python_class_of(ErrorKind kind) {
  const std::array classes{PyExc_RuntimeError,        PyExc_IndexError, PyExc_ValueError,     PyExc_TypeError,
                           PyExc_NotImplementedError, PyExc_KeyError,   PyExc_AttributeError, PyExc_StopIteration};
  return classes.at(static_cast<size_t>(kind));
}

template <class... Classes>
bool is_any(const std::exception& error) {
  return ((dynamic_cast<const Classes*>(&error) != nullptr) || ...);
}

// Null for an exception that is left to torch, which knows its own and makes a `RuntimeError` of the rest.
Object python_class_of(const std::exception& error, bool is_torchs) {
  if (const auto* own = dynamic_cast<const Error*>(&error))
    return own->kind() == ErrorKind::runtime ? nullptr : python_class_of(own->kind());
  if (const auto* binding = dynamic_cast<const BindingError*>(&error)) return python_class_of(binding->kind);
  if (is_torchs) return nullptr;
  if (is_any<std::bad_alloc>(error)) return PyExc_MemoryError;
  if (is_any<std::out_of_range>(error)) return PyExc_IndexError;
  if (is_any<std::overflow_error>(error)) return PyExc_OverflowError;
  const bool is_about_value =
      is_any<std::domain_error, std::invalid_argument, std::length_error, std::range_error>(error);
  return is_about_value ? PyExc_ValueError : nullptr;
}

}  // namespace

Reference::Reference(const Reference& other) : object_(Py_XNewRef(other.object_)) {}
Reference::~Reference() { Py_DecRef(object_); }

ReleasedGil::ReleasedGil() : thread_(PyEval_SaveThread()) {}
// NOLINTNEXTLINE(bugprone-unsafe-to-allow-exceptions): the header says why.
ReleasedGil::~ReleasedGil() noexcept(false) { PyEval_RestoreThread(static_cast<PyThreadState*>(thread_)); }

PythonError::PythonError() {
  Object type = nullptr;
  Object value = nullptr;
  Object traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_DecRef(type);
  Py_DecRef(traceback);
  value_.reset(new Reference(value), [](Reference* reference) {
    const pybind11::gil_scoped_acquire gil;
    delete reference;
  });
  const Reference text(PyObject_Str(value));
  const char* bytes = text.get() == nullptr ? nullptr : PyUnicode_AsUTF8AndSize(text.get(), nullptr);
  message_ = bytes == nullptr ? "an error of Python's" : bytes;
  PyErr_Clear();
}

void PythonError::restore() const {
  const Object value = value_->get();
  PyErr_Restore(PyObject_Type(value), Py_NewRef(value), PyException_GetTraceback(value));
}

Object checked(Object object) {
  if (object == nullptr) throw PythonError();
  return object;
}

Reference attribute(Object object, const char* name) { return owned(PyObject_GetAttrString(object, name)); }
Reference from_torch(const char* name) { return attribute(owned(PyImport_ImportModule("torch")).get(), name); }

std::string text_of(Object object) {
  const Reference text = owned(PyObject_Str(object));
  const char* bytes = PyUnicode_AsUTF8AndSize(text.get(), nullptr);
  if (bytes == nullptr) throw PythonError();
  return bytes;
}

void raise_in_python(bool is_torchs) {
  try {
    throw;
  } catch (const PythonError& error) {
    error.restore();
  } catch (const std::exception& error) {
    // torch also rewrites the names of tensors' types in a message.
    const Object specific = python_class_of(error, is_torchs);
    if (specific == nullptr && libtorch::raise_in_python != nullptr) {
      libtorch::raise_in_python(CurrentException().pointer);
    } else {
      PyErr_SetString(specific == nullptr ? PyExc_RuntimeError : specific, error.what());
    }
  } catch (const abi::__forced_unwind&) {
    // Python ends a daemon thread like this as it exits.
    throw;
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, "Caught an unknown exception!");
  }
}

}  // namespace cukiln::light
