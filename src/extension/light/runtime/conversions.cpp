// The conversions of numbers, text, sequences and torch's values, by the rules of pybind11 and of torch's casters.
#include "python_api.hpp"

namespace cukiln::light {
namespace {

bool is_a(Object object, Object type) { return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type)) != 0; }

/// Clears Python's error, and says whether there was one.
bool has_failed() {
  if (PyErr_Occurred() == nullptr) return false;
  PyErr_Clear();
  return true;
}

// A float is never an integer. With a conversion, anything else that has `__int__` is.
Reference as_integer(Object object, Conversion conversion) {
  if (PyFloat_Check(object)) return Reference();
  Reference integer(PyNumber_Index(object));
  if (has_failed() && conversion != Conversion::exact && PyNumber_Check(object) != 0)
    integer = Reference(PyNumber_Long(object));
  return has_failed() ? Reference() : integer;
}

std::string type_name_of(Object object) {
  const auto type = reinterpret_cast<Object>(Py_TYPE(object));
  return text_of(attribute(type, "__module__").get()) + "." + text_of(attribute(type, "__name__").get());
}

// From torch 2.14 on, the pybind11 in torch's headers passes an int as a float with no conversion.
bool takes_int_as_float() {
  const std::string version = text_of(from_torch("__version__").get());
  const std::pair release(std::stoi(version), std::stoi(version.substr(version.find('.') + 1)));
  return release >= std::pair(2, 14);
}

// The objects of torch's that the conversions need. They are kept for the life of the process.
struct TorchObjects {
  static constexpr size_t kMostDtypes = 64;

  Object tensor = from_torch("Tensor").release();
  Object generator = from_torch("Generator").release();
  Object device = from_torch("device").release();
  std::array<Object, 4> formats{from_torch("contiguous_format").release(), from_torch("preserve_format").release(),
                                from_torch("channels_last").release(), from_torch("channels_last_3d").release()};
  /// By their numbers, with null for one that this torch or the light headers lack.
  std::array<Object, kMostDtypes> dtypes{};
  /// Where a Python tensor holds the address of its `TensorImpl`, in words; 0 until one has been seen.
  size_t state_word = 0;
  bool is_int_a_float = takes_int_as_float();
};

// A static initialiser would hold a lock while importing releases the GIL.
TorchObjects& torch_objects() {
  static TorchObjects* objects = nullptr;
  if (objects != nullptr) return *objects;
  auto made = std::make_unique<TorchObjects>();
  const Reference torch = owned(PyImport_ImportModule("torch"));
  for (size_t number = 0; number < made->dtypes.size(); ++number) {
    const char* name = python_name(static_cast<c10::ScalarType>(number));
    if (name != nullptr) made->dtypes[number] = PyObject_GetAttrString(torch.get(), name);
    PyErr_Clear();
  }
  return *(objects = made.release());
}

// The place differs between releases, so it is found by experiment.
size_t find_state_word(Object tensor) {
  constexpr size_t kHeadWords = 2;
  constexpr size_t kMostWords = 5;
  const void* const state = PyLong_AsVoidPtr(attribute(tensor, "_cdata").get());
  for (size_t word = kHeadWords; word < kMostWords; ++word) {
    if (reinterpret_cast<void**>(tensor)[word] == state) return word;
  }
  fail_for_missing_symbol();
}

// The dispatcher gives a default of an enumeration as its number.
template <class Enumeration, size_t kCount>
bool load_among(const std::array<Object, kCount>& objects, Object object, Conversion conversion, Enumeration& value) {
  auto number = std::ranges::find(objects, object) - objects.begin();
  if (conversion == Conversion::from_dispatcher && PyLong_Check(object)) number = PyLong_AsLong(object);
  value = static_cast<Enumeration>(number);
  return std::cmp_less(number, kCount);
}

bool is_iterable_for_list(Object object) {
  if (PyAnySet_Check(object)) return true;
  constexpr std::array<std::string_view, 6> kNames{"builtins.generator",  "builtins.dict_keys", "builtins.dict_values",
                                                   "builtins.dict_items", "builtins.map",       "builtins.zip"};
  return std::ranges::find(kNames, type_name_of(object)) != kNames.end();
}

}  // namespace

bool is_none(Object object) { return object == Py_None; }

bool load(Object object, Conversion conversion, long long& value, long long least, long long most) {
  const Reference integer = as_integer(object, conversion);
  if (integer.get() == nullptr) return false;
  value = PyLong_AsLongLong(integer.get());
  return !has_failed() && value >= least && value <= most;
}

bool load(Object object, Conversion conversion, unsigned long long& value, unsigned long long most) {
  const Reference integer = as_integer(object, conversion);
  if (integer.get() == nullptr) return false;
  value = PyLong_AsUnsignedLongLong(integer.get());
  return !has_failed() && value <= most;
}

bool load(Object object, Conversion conversion, double& value) {
  const bool is_float = PyFloat_Check(object) || (PyLong_Check(object) && torch_objects().is_int_a_float);
  if (conversion == Conversion::exact && !is_float) return false;
  value = PyFloat_AsDouble(object);
  return !has_failed();
}

bool load(Object object, Conversion conversion, bool& value) {
  value = object == Py_True;
  if (value || object == Py_False) return true;
  if (conversion == Conversion::exact && !type_name_of(object).starts_with("numpy.bool")) return false;
  if (is_none(object)) return true;
  const auto truth_of = reinterpret_cast<inquiry>(PyType_GetSlot(Py_TYPE(object), Py_nb_bool));
  value = truth_of != nullptr && truth_of(object) == 1;
  return !has_failed() && truth_of != nullptr;
}

bool load(Object object, Conversion /*conversion*/, std::string_view& value) {
  Py_ssize_t size = 0;
  const char* bytes = nullptr;
  if (PyUnicode_Check(object)) {
    bytes = PyUnicode_AsUTF8AndSize(object, &size);
  } else if (PyBytes_Check(object)) {
    bytes = PyBytes_AsString(object);
    size = PyBytes_Size(object);
  } else if (PyByteArray_Check(object)) {
    bytes = PyByteArray_AsString(object);
    size = PyByteArray_Size(object);
  }
  if (has_failed() || bytes == nullptr) return false;
  value = {bytes, static_cast<size_t>(size)};
  return true;
}

bool load(Object object, Conversion conversion, at::Tensor& value) {
  TorchObjects& torch = torch_objects();
  if (!is_a(object, torch.tensor)) return conversion == Conversion::from_dispatcher && is_none(object);
  if (torch.state_word == 0) torch.state_word = find_state_word(object);
  value = tensor_with_state(reinterpret_cast<void**>(object)[torch.state_word]);
  return true;
}

bool load(Object object, Conversion /*conversion*/, at::Generator& value) {
  if (!is_a(object, torch_objects().generator)) return false;
  value = required(libtorch::unwrap_generator)(object);
  return true;
}

bool load(Object object, Conversion /*conversion*/, c10::Scalar& value) {
  if (PyBool_Check(object)) {
    value = object == Py_True;
  } else if (PyComplex_Check(object)) {
    value = c10::Scalar::from_parts(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  } else if (PyIndex_Check(object) != 0) {
    value = PyLong_AsLongLong(object);
    if (has_failed()) value = PyLong_AsUnsignedLong(object);
  } else {
    value = PyFloat_AsDouble(object);
  }
  return !has_failed();
}

bool load(Object object, Conversion conversion, c10::ScalarType& value) {
  return load_among(torch_objects().dtypes, object, conversion, value);
}

bool load(Object object, Conversion conversion, c10::MemoryFormat& value) {
  return load_among(torch_objects().formats, object, conversion, value);
}

bool load(Object object, Conversion /*conversion*/, c10::Device& value) {
  if (!is_a(object, torch_objects().device)) return false;
  value = c10::Device::named(text_of(object));
  return true;
}

bool load(Object object, Conversion conversion, std::vector<int64_t>& value) {
  if (!PyTuple_Check(object) && !PyList_Check(object)) return false;
  const Reference items = owned(PySequence_Tuple(object));
  for (size_t i = 0; i < item_count(items); ++i) {
    const Object item = item_at(items, i);
    at::Tensor tensor;
    if (load(item, Conversion::exact, tensor)) {
      value.push_back(tensor.item<int64_t>());
    } else if (PyLong_Check(item) || conversion == Conversion::from_dispatcher) {
      value.push_back(PyLong_AsLongLong(item));
      TORCH_CHECK_VALUE(!has_failed(), "Overflow when unpacking long long")
    } else {
      return false;
    }
  }
  return true;
}

Reference items_of(Object object, Conversion conversion, bool is_list) {
  const bool is_text = PyUnicode_Check(object) || PyBytes_Check(object);
  if (PySequence_Check(object) != 0) return is_list && is_text ? Reference() : owned(PySequence_Tuple(object));
  const bool converts = is_list && conversion != Conversion::exact && is_iterable_for_list(object);
  return converts ? owned(PySequence_Tuple(object)) : Reference();
}

size_t item_count(const Reference& tuple) { return PyTuple_Size(tuple.get()); }
Object item_at(const Reference& tuple, size_t index) {
  return PyTuple_GetItem(tuple.get(), static_cast<Py_ssize_t>(index));
}

Object new_none() { return Py_NewRef(Py_None); }
Object to_python(long long value) { return checked(PyLong_FromLongLong(value)); }
Object to_python(unsigned long long value) { return checked(PyLong_FromUnsignedLongLong(value)); }
Object to_python(double value) { return checked(PyFloat_FromDouble(value)); }
Object to_python(bool value) { return PyBool_FromLong(static_cast<long>(value)); }

Object to_python(std::string_view value) {
  return checked(PyUnicode_FromStringAndSize(value.data(), static_cast<Py_ssize_t>(value.size())));
}

Object to_python(const at::Tensor& value) {
  // torch must have been imported.
  torch_objects();
  return checked(libtorch::wrap_tensor != nullptr ? libtorch::wrap_tensor(value)
                                                  : required(libtorch::old_wrap_tensor)(value));
}

Object to_python(const at::Generator& value) {
  torch_objects();
  return checked(libtorch::wrap_generator != nullptr ? libtorch::wrap_generator(value)
                                                     : required(libtorch::old_wrap_generator)(value));
}

Object to_python(const c10::Scalar& value) {
  if (value.isComplex()) return checked(PyComplex_FromDoubles(value.real_part(), value.imaginary_part()));
  if (value.isBoolean()) return to_python(value.toBool());
  if (!value.isIntegral(false)) return to_python(value.toDouble());
  return value.real_part() < 0 ? to_python(static_cast<long long>(value.toLong()))
                               : to_python(static_cast<unsigned long long>(value.to<uint64_t>()));
}

Object to_python(c10::ScalarType value) {
  const Object dtype = torch_objects().dtypes.at(static_cast<size_t>(value));
  TORCH_CHECK(dtype != nullptr, "torch has no dtype ", value)
  return Py_NewRef(dtype);
}

Object to_python(const c10::Device& value) {
  return checked(PyObject_CallFunction(torch_objects().device, "s", value.str().c_str()));
}

Object to_python(c10::MemoryFormat value) { return Py_NewRef(torch_objects().formats.at(static_cast<size_t>(value))); }

Object to_python(c10::IntArrayRef value) {
  const Reference list = new_list();
  for (const int64_t number : value) append(list, to_python(static_cast<long long>(number)));
  return tuple_of(list);
}

Reference new_list() { return owned(PyList_New(0)); }

void append(const Reference& list, Object new_item) {
  if (PyList_Append(list.get(), Reference(new_item).get()) != 0) throw PythonError();
}

Object tuple_of(const Reference& list) { return checked(PyList_AsTuple(list.get())); }

}  // namespace cukiln::light
