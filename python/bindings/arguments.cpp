// One converter for each kind of Python value, and the two wrappers that users put around an array: `cukiln.pointer`
// and `cukiln.tensor_map`. routes.cpp says which converter a type gets.
#include "arguments.hpp"

#include <pybind11/stl.h>

#include <forward_list>
#include <vector>

#include "records.hpp"

namespace cukiln::python {

struct Converter::Structs {
  std::forward_list<Tensor> views;
  std::forward_list<std::vector<Field>> fields;
  std::forward_list<std::vector<Argument>> elements;
  std::forward_list<Record> records;
  std::forward_list<ComplexNumber> complex_numbers;
  std::forward_list<WideInteger> wide_integers;
  /// How many lists and dicts the value that is being converted is inside.
  int depth = 0;
};

namespace {

/// `cukiln.pointer`.
struct Pointer {
  py::object value;
  PointerOptions options;
  /// What the array must be of; `other` for anything.
  DType dtype;
};

/// `cukiln.tensor_map`. It keeps its tensor alive.
struct MappedTensor {
  TensorMap map;
  py::object tensor;
  const void* address;
};

MappedTensor map_tensor(py::object tensor, const std::vector<std::int64_t>& box, int swizzle, int l2_promotion,
                        bool fill_nan) {
  Arrays arrays;
  Tensor view;
  if (const char* problem = arrays.read(tensor.ptr(), route_of(Py_TYPE(tensor.ptr())), view)) {
    throw ArgumentError(std::string("tensor_map takes a tensor, and got ") + problem);
  }
  const TensorMapOptions options{.swizzle = swizzle, .l2_promotion = l2_promotion, .fill_nan = fill_nan};
  return {.map = tensor_map(view, box, options), .tensor = std::move(tensor), .address = view.data};
}

Argument unsupported(const char* description) { return detail::sequence(Argument::Kind::unsupported, description, 0); }

// An integer beyond 128 bits can still fill a floating-point parameter.
[[gnu::cold, gnu::noinline]] Argument from_large_integer(Converter& converter, PyObject* value) {
  const unsigned long long large = PyLong_AsUnsignedLongLong(value);
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  const py::object magnitude = own(PyNumber_Absolute(value));
  if (magnitude.attr("bit_length")().cast<std::size_t>() <= 128) {
    const WideInteger number{.is_negative = py::handle(value) < py::int_(0),
                             .high = (magnitude >> py::int_(64)).cast<std::uint64_t>(),
                             .low = PyLong_AsUnsignedLongLongMask(magnitude.ptr())};
    return wide_integer(converter.structs().wide_integers.emplace_front(number));
  }
  Argument real = PyLong_AsDouble(value);
  real.dtype = DType::int64;
  if (PyErr_Occurred() == nullptr) return real;
  PyErr_Clear();
  return unsupported("an integer too large for any type");
}

Argument from_integer(Converter& converter, PyObject* value) {
  int overflow = 0;
  const long long number = to_integer(value, overflow);
  if (overflow == 0) [[likely]]
    return number;
  return from_large_integer(converter, value);
}

Argument from_pointer(Argument inner, PointerOptions options) {
  using Kind = Argument::Kind;
  const bool is_negative = inner.kind == Kind::signed_integer && static_cast<std::int64_t>(inner.bits) < 0;
  const bool is_integer = inner.kind == Kind::signed_integer || inner.kind == Kind::unsigned_integer;
  if (is_integer && !is_negative) return pointer(inner.bits);
  const bool is_pointer = inner.kind == Kind::tensor || inner.kind == Kind::null || inner.kind == Kind::address;
  if (is_pointer || inner.kind == Kind::unsupported || inner.device == kHost) return pointer(inner, options);
  return unsupported("a cukiln.pointer of something that is neither an array nor an address");
}

// The bytes are copied, since other threads run during the launch and may change the buffer.
Argument from_buffer(Converter& converter, py::handle value) {
  PyObject* copy = converter.keep(own(PyBytes_FromObject(value.ptr()))).ptr();
  return bytes(std::as_bytes(std::span(PyBytes_AS_STRING(copy), static_cast<std::size_t>(PyBytes_GET_SIZE(copy)))));
}

// `type` is a NumPy dtype or a ctypes type.
Argument from_record(Converter& converter, py::handle type, py::handle buffer) {
  const RecordLayout& layout = layout_of(type, converter);
  if (!layout.problem.empty()) return unsupported(layout.problem.c_str());
  const Argument raw = from_buffer(converter, buffer);
  // ctypes can make a value larger than its type.
  if (raw.size != layout.fields.size) return unsupported("a record that has another size than its type");
  return by_record(converter.structs().records.emplace_front(Record{.layout = &layout.fields, .data = raw.data}));
}

// An item of a list or a dict.
Argument from_item(Converter& converter, PyObject* item) {
  Converter::Structs& structs = converter.structs();
  ++structs.depth;
  const Argument argument = converter.convert(item, structs.views.emplace_front());
  --structs.depth;
  return argument;
}

// `items` is a new list of a container's items: reading an array may run code that changes the container itself.
py::handle keep_items(Converter& converter, PyObject* items) {
  constexpr int kDeepest = 16;
  const py::handle kept = converter.keep(own(items));
  // This also ends a list that contains itself.
  if (converter.structs().depth == kDeepest)
    throw ArgumentError("an argument has lists or dicts nested more than 16 deep");
  return kept;
}

std::string_view field_name(PyObject* key) {
  Py_ssize_t length = 0;
  const char* name = PyUnicode_Check(key) ? PyUnicode_AsUTF8AndSize(key, &length) : nullptr;
  if (name == nullptr) throw ArgumentError("the keys of a dict for a struct must be the names of its fields");
  return {name, static_cast<std::size_t>(length)};
}

bool is_number(py::handle value) {
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) || PyComplex_Check(value.ptr());
}

// The GPU reaches pinned memory by the host's address. torch reuses that memory as soon as its tensor is gone.
[[gnu::cold, gnu::noinline]] Argument from_host_tensor(Converter& converter, py::handle tensor, Tensor& view) {
  if (!is_a(tensor, "torch", "Tensor") || !tensor.attr("is_pinned")().cast<bool>()) return view;
  const auto elements = tensor.attr("storage_offset")().cast<std::int64_t>() + view.reach();
  const auto storage_bytes = tensor.attr("untyped_storage")().attr("nbytes")().cast<std::int64_t>();
  if (elements * tensor.attr("element_size")().cast<std::int64_t>() > storage_bytes)
    return unsupported("a pinned tensor whose storage is too small for its elements");
  view.device = kAnyDevice;
  converter.keep_for_kernel(tensor);
  return view;
}

// A kernel's parameters have fewer bytes than this.
constexpr Py_ssize_t kMostElementsByValue = 1 << 15;

}  // namespace

[[gnu::noinline]] void Converter::DeleteStructs::operator()(Structs* structs) const { delete structs; }

Converter::Structs& Converter::structs() {
  if (!structs_) structs_.reset(new Structs());
  return *structs_;
}

// The usual values are handled here and not through a route's pointers, so that they can be inlined into the launch.
Argument Converter::convert(PyObject* value, Tensor& view) {
  PyTypeObject* type = Py_TYPE(value);
  if (type == &PyLong_Type) return from_integer(*this, value);
  if (type == &PyFloat_Type) return PyFloat_AS_DOUBLE(value);
  if (type == &PyBool_Type) return value == Py_True;
  if (value == Py_None) return nullptr;
  const Route& route = route_of(type);
  if (route.exchange != nullptr) [[likely]]
    return convert_array(*this, value, route, view);
  return route.convert(*this, value, route, view);
}

Argument convert_integer(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  return from_integer(converter, value.ptr());
}

Argument convert_complex(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  const ComplexNumber number{.real = PyComplex_RealAsDouble(value.ptr()),
                             .imaginary = PyComplex_ImagAsDouble(value.ptr())};
  return complex_number(converter.structs().complex_numbers.emplace_front(number));
}

Argument convert_real(Converter& /*converter*/, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  return PyFloat_AS_DOUBLE(value.ptr());
}

Argument convert_dict(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  std::vector<Field>& fields = converter.structs().fields.emplace_front();
  for (const py::handle pair : keep_items(converter, PyDict_Items(value.ptr()))) {
    fields.push_back({.name = field_name(PyTuple_GET_ITEM(pair.ptr(), 0)),
                      .value = from_item(converter, PyTuple_GET_ITEM(pair.ptr(), 1))});
  }
  return by_field(fields);
}

Argument convert_sequence(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  std::vector<Argument>& items = converter.structs().elements.emplace_front();
  for (const py::handle item : keep_items(converter, PySequence_List(value.ptr())))
    items.push_back(from_item(converter, item.ptr()));
  return elements(items);
}

Argument convert_pointer(Converter& converter, py::handle value, const Route& /*route*/, Tensor& view) {
  const auto& wrapper = value.cast<const Pointer&>();
  const Argument inner = converter.convert(wrapper.value.ptr(), view);
  if (wrapper.dtype != DType::other && inner.kind == Argument::Kind::tensor && inner.dtype != wrapper.dtype) {
    return unsupported(converter.keep("a cukiln.pointer that asks for " + std::string(dtype_name(wrapper.dtype)) +
                                      " and holds " + std::string(dtype_name(inner.dtype))));
  }
  return from_pointer(inner, wrapper.options);
}

// The tensor decides the device and the stream, as it would if it were passed itself.
Argument convert_tensor_map(Converter& converter, py::handle value, const Route& /*route*/, Tensor& view) {
  const auto& mapped = value.cast<const MappedTensor&>();
  const Argument tensor = converter.convert(mapped.tensor.ptr(), view);
  if (tensor.kind == Argument::Kind::unsupported) return tensor;
  if (tensor.data != mapped.address) return unsupported("a tensor_map whose tensor has moved since it was made");
  return with_tensor(mapped.map, view);
}

Argument convert_array(Converter& converter, py::handle value, const Route& route, Tensor& view) {
  if (const char* problem = converter.read(value.ptr(), route, view)) [[unlikely]]
    return unsupported(problem);
  if (view.device == kHost) [[unlikely]]
    return from_host_tensor(converter, value, view);
  return view;
}

Argument convert_numpy_record(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  return from_record(converter, value.attr("dtype"), value.attr("tobytes")());
}

Argument convert_numpy_scalar(Converter& converter, py::handle value, const Route& /*route*/, Tensor& view) {
  const py::object number = value.attr("item")();
  if (is_number(number)) return converter.convert(number.ptr(), view);
  return unsupported(converter.keep("a value of type " + type_of(value)));
}

// An array of one record is a struct by value, and a small array of numbers is a list of them.
Argument convert_numpy_array(Converter& converter, py::handle value, const Route& route, Tensor& view) {
  const bool has_fields = !value.attr("dtype").attr("names").is_none();
  const auto size = value.attr("size").cast<Py_ssize_t>();
  if (has_fields && size == 1) return convert_numpy_record(converter, value, route, view);
  const bool is_of_numbers =
      std::string_view("biufc").find(value.attr("dtype").attr("kind").cast<char>()) != std::string_view::npos;
  if (!is_of_numbers || size > kMostElementsByValue || is_a(value, "numpy.ma", "MaskedArray"))
    return convert_array(converter, value, route, view);
  Argument list = convert_sequence(converter, value.attr("flatten")().attr("tolist")(), route, view);
  // Where a pointer was wanted, the error must say that the array is on the CPU.
  list.device = kHost;
  return list;
}

Argument convert_ctypes_record(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  return from_record(converter, py::type::handle_of(value), value);
}

Argument convert_ctypes_address(Converter& converter, py::handle value, const Route& /*route*/, Tensor& view) {
  const py::object address_or_none = value.attr("value");
  return from_pointer(converter.convert(address_or_none.ptr(), view), {});
}

// An enum, or a simple type of ctypes.
Argument convert_wrapped_number(Converter& converter, py::handle value, const Route& route, Tensor& view) {
  const py::object inner = value.attr("value");
  if (is_number(inner)) return converter.convert(inner.ptr(), view);
  return convert_array(converter, value, route, view);
}

// A buffer, such as `bytes`, is a struct by value, unless it also exports itself as an array.
Argument convert_buffer_or_array(Converter& converter, py::handle value, const Route& route, Tensor& view) {
  const auto is_array = [&] {
    return py::hasattr(value, "__dlpack__") || py::hasattr(value, "__cuda_array_interface__");
  };
  if (PyObject_CheckBuffer(value.ptr()) != 0 && !is_array()) return from_buffer(converter, value);
  return convert_array(converter, value, route, view);
}

void bind_arguments(py::module_& module) {
  py::class_<Pointer> type(module, "pointer", py::is_final(),
                           "An array with some checks waived or its dtype checked, or an integer as a raw device "
                           "address, for a pointer parameter.");
  type.attr("__module__") = "cukiln";
  type.def(py::init([](py::object value, bool strided, bool reinterpret, py::handle dtype) {
             const DType wanted = dtype.is_none() ? DType::other : to_dtype(dtype);
             if (!dtype.is_none() && wanted == DType::other)
               throw ArgumentError("cukiln has no name for the dtype " + std::string(py::repr(dtype)));
             return Pointer{std::move(value), {.strided = strided, .reinterpret = reinterpret}, wanted};
           }),
           py::arg("value"), py::kw_only(), py::arg("strided") = false, py::arg("reinterpret") = false,
           py::arg("dtype") = py::none())
      .def_readonly("value", &Pointer::value, "The array or address that it wraps.");
  py::class_<MappedTensor>(module, "tensor_map", py::is_final(),
                           "A TMA descriptor of a tensor in tiles of the shape `box`, for a CUtensorMap parameter.")
      .def(py::init(&map_tensor), py::arg("tensor"), py::arg("box"), py::kw_only(), py::arg("swizzle") = 0,
           py::arg("l2_promotion") = 128, py::arg("fill_nan") = false)
      .def(
          "__bytes__",
          [](const MappedTensor& self) { return py::bytes(reinterpret_cast<const char*>(&self.map), sizeof self.map); })
      .def_readonly("tensor", &MappedTensor::tensor, "The tensor that it describes.")
      .attr("__module__") = "cukiln";
}

}  // namespace cukiln::python
