#include "arrays.hpp"

#include <dlpack/dlpack.h>

#include <bit>
#include <unordered_map>

#include "torch_views.hpp"

namespace cukiln::python {
namespace {

constexpr std::uintptr_t kLegacyStream = 1;

// By DLPack's code, and by the size from 1 to 16 bytes in powers of two.
constexpr auto kDlpackTypes = [] {
  using enum DType;
  std::array<std::array<DType, 5>, kDLFloat8_e5m2 + 1> types{};
  for (auto& sizes : types) sizes.fill(other);
  types[kDLInt] = {int8, int16, int32, int64, other};
  types[kDLUInt] = {uint8, uint16, uint32, uint64, other};
  types[kDLFloat] = {other, float16, float32, float64, other};
  types[kDLComplex] = {other, other, other, complex64, complex128};
  types[kDLBfloat][1] = bfloat16;
  types[kDLBool][0] = boolean;
  types[kDLFloat8_e4m3fn][0] = float8_e4m3fn;
  types[kDLFloat8_e5m2][0] = float8_e5m2;
  return types;
}();

DType from_dlpack(DLDataType type) {
  if (type.lanes != 1 || type.code >= kDlpackTypes.size() || type.bits < 8 || (type.bits & (type.bits - 1)) != 0)
    return DType::other;
  return kDlpackTypes[type.code][std::countr_zero(type.bits) - 3];
}

bool is_on_gpu(int device_type) { return device_type == kDLCUDA || device_type == kDLCUDAManaged; }

void fill(Tensor& view, const DLTensor& source) {
  const auto rank = static_cast<std::size_t>(source.ndim);
  view = {static_cast<char*>(source.data) + source.byte_offset,
          from_dlpack(source.dtype),
          is_on_gpu(source.device.device_type) ? source.device.device_id : kHost,
          {source.shape, rank},
          {source.strides, source.strides == nullptr ? 0 : rank}};
}

bool is_instance_of(PyTypeObject* type, const char* module_name, const char* class_name) {
  const py::object module = loaded_module(module_name);
  const py::object base = module ? py::getattr(module, class_name, py::none()) : py::none();
  return PyType_Check(base.ptr()) && PyType_IsSubtype(type, reinterpret_cast<PyTypeObject*>(base.ptr())) != 0;
}

const DLPackExchangeAPI* exchange_table(PyTypeObject* type) {
  const py::object capsule = py::getattr(reinterpret_cast<PyObject*>(type), "__dlpack_c_exchange_api__", py::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* header =
      static_cast<const DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) header = header->prev_api;
  const auto* table = reinterpret_cast<const DLPackExchangeAPI*>(header);
  return table != nullptr && table->dltensor_from_py_object_no_sync != nullptr ? table : nullptr;
}

Route choose_route(PyTypeObject* type) {
  using Kind = Route::Kind;
  if (PyType_IsSubtype(type, &PyLong_Type) != 0) return {Kind::integer};
  if (PyType_IsSubtype(type, &PyFloat_Type) != 0) return {Kind::real};
  if (PyType_IsSubtype(type, &PyDict_Type) != 0) return {Kind::mapping};
  if (PyType_IsSubtype(type, &PyTuple_Type) != 0 || PyType_IsSubtype(type, &PyList_Type) != 0) return {Kind::sequence};
  if (is_instance_of(type, "cukiln._core", "pointer")) return {Kind::marked};
  if (is_instance_of(type, "cukiln._core", "tensor_map")) return {Kind::tensor_map};
  if (is_instance_of(type, "cupy", "ndarray")) return {Kind::cupy};
  // The table cannot say that an array is read-only, so it is used only for torch, where none is.
  if (!is_instance_of(type, "torch", "Tensor")) return {Kind::other};
  prepare_torch_views();
  const DLPackExchangeAPI* table = exchange_table(type);
  return {table != nullptr ? Kind::exchange : Kind::torch, table, true};
}

// There are few dtype objects, and each is asked for its name once.
DType remembered_dtype(py::handle dtype) {
  constexpr std::size_t kMost = 256;
  static auto& known = *new std::unordered_map<PyObject*, DType>();
  if (const auto found = known.find(dtype.ptr()); found != known.end()) return found->second;
  const DType result = to_dtype(dtype);
  if (known.size() < kMost) known[dtype.inc_ref().ptr()] = result;
  return result;
}

void* to_address(py::handle number) {
  void* address = PyLong_AsVoidPtr(number.ptr());
  if (address == nullptr && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return address;
}

py::object attribute(py::handle value, PyObject* name) { return own(PyObject_GetAttr(value.ptr(), name)); }

py::object call_method(py::handle value, PyObject* name) { return own(PyObject_CallMethodNoArgs(value.ptr(), name)); }

// "<f4".
DType from_typestr(const std::string& text, std::int64_t bytes) {
  constexpr std::array<std::pair<char, const char*>, 4> kKinds{
      {{'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}}};
  if (text[1] == 'b') return DType::boolean;
  for (const auto& [letter, name] : kKinds) {
    if (text[1] == letter) return dtype_from_name(name + std::to_string(8 * bytes)).value_or(DType::other);
  }
  return DType::other;
}

// The first line of a Python error, which is cleared. One that is no `Exception`, such as Ctrl-C, goes on its way.
[[gnu::noinline]] std::string first_line(const py::error_already_set& error) {
  if (!error.matches(PyExc_Exception)) throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
  const std::string text = py::str(error.value());
  return text.substr(0, text.find('\n'));
}

[[gnu::noinline]] const Route& remembered_route(PyTypeObject* type) {
  static auto& routes = *new std::unordered_map<PyTypeObject*, Route>();
  if (const auto found = routes.find(type); found != routes.end()) return found->second;
  // The reference keeps another type from getting this address.
  Py_INCREF(type);
  const Route route = choose_route(type);
  return routes.emplace(type, route).first->second;
}

}  // namespace

const Route& route_of(PyTypeObject* type) {
  static PyTypeObject* last_type = nullptr;
  static const Route* last_route = nullptr;
  if (type != last_type) [[unlikely]] {
    last_route = &remembered_route(type);
    last_type = type;
  }
  return *last_route;
}

const char* Arrays::read(PyObject* value, const Route& route, Tensor& view) {
  const char* problem = nullptr;
  try {
    if (route.kind == Route::Kind::exchange) [[likely]] {
      problem = read_exchange(value, route, view);
    } else {
      problem = route.kind == Route::Kind::torch  ? read_torch(value, view)
                : route.kind == Route::Kind::cupy ? read_cupy(value, view)
                                                  : read_protocols(value, view);
    }
  } catch (const py::error_already_set& error) {
    return keep("a " + type_of(value) + " whose memory cannot be had (" + first_line(error) + ")");
  }
  if (problem != nullptr) return problem;
  if (view.data == nullptr && view.device != kHost && view.numel() > 0) [[unlikely]]
    return "a tensor that has no memory, such as a fake one";
  if (route.is_torch) {
    if (is_lazy_view(value, view.dtype)) [[unlikely]]
      return "a negative or conjugate view; call resolve_neg() or resolve_conj() on it";
    leader_ = &route;
  }
  note_device(view);
  return nullptr;
}

const char* Arrays::read_exchange(PyObject* value, const Route& route, Tensor& view) {
  DLTensor source;
  if (!describe_directly(value, source) && route.exchange->dltensor_from_py_object_no_sync(value, &source) != 0)
      [[unlikely]] {
    // A dtype that DLPack lacks can still be passed as bytes.
    PyErr_Clear();
    return read_torch(value, view);
  }
  fill(view, source);
  return nullptr;
}

[[gnu::noinline]] const char* Arrays::read_torch(py::handle value, Tensor& view) {
  static const std::array names{interned("data_ptr"),   interned("dtype"), interned("is_cuda"),
                                interned("get_device"), interned("shape"), interned("stride")};
  const bool is_cuda = attribute(value, names[2]).is(py::handle(Py_True));
  view = {to_address(call_method(value, names[0])), remembered_dtype(attribute(value, names[1])),
          is_cuda ? call_method(value, names[3]).cast<int>() : kHost, keep_extents(attribute(value, names[4])),
          keep_extents(call_method(value, names[5]))};
  return nullptr;
}

// Building CuPy's interface dict takes longer than a launch.
[[gnu::noinline]] const char* Arrays::read_cupy(py::handle value, Tensor& view) {
  static const std::array names{interned("data"),      interned("ptr"),   interned("dtype"),
                                interned("device_id"), interned("shape"), interned("_c_contiguous")};
  if (!attribute(value, names[5]).is(py::handle(Py_True))) return read_protocols(value, view);
  const py::object memory = attribute(value, names[0]);
  view = {to_address(attribute(memory, names[1])), remembered_dtype(attribute(value, names[2])),
          static_cast<int>(PyLong_AsLong(attribute(memory, names[3]).ptr())), keep_extents(attribute(value, names[4]))};
  has_cupy_ = true;
  return nullptr;
}

[[gnu::noinline]] const char* Arrays::read_protocols(py::handle value, Tensor& view) {
  const bool has_dlpack = py::hasattr(value, "__dlpack__");
  py::object interface;
  try {
    interface = value.attr("__cuda_array_interface__");
  } catch (const py::error_already_set& error) {
    // JAX has none for bfloat16, for one.
    if (!error.matches(has_dlpack ? PyExc_Exception : PyExc_AttributeError)) throw;
  }
  if (!interface) return has_dlpack ? read_dlpack(value, view) : keep("a value of type " + type_of(value));
  const char* problem = read_interface(interface, view);
  // The interface has no name for bfloat16 and the 8-bit floats, and calls them raw bytes.
  if (problem == nullptr && view.dtype == DType::other && py::hasattr(value, "dtype"))
    view.dtype = to_dtype(value.attr("dtype"));
  return problem;
}

const char* Arrays::read_interface(const py::dict& interface, Tensor& view) {
  const auto optional = [&](const char* key) {
    return interface.contains(key) ? py::object(interface[key]) : py::none();
  };
  const std::string typestr = py::str(interface["typestr"]);
  const std::int64_t bytes = typestr.size() < 3 ? 0 : std::strtoll(typestr.c_str() + 2, nullptr, 10);
  if (bytes <= 0 || (typestr[0] == '>' && bytes > 1))
    return keep("an array of the type " + typestr + ", which the GPU cannot read");
  if (!optional("mask").is_none()) return "a masked array";
  const py::tuple data = interface["data"];
  view = {to_address(data[0]),
          from_typestr(typestr, bytes),
          kAnyDevice,
          keep_extents(interface["shape"]),
          {},
          PyObject_IsTrue(data[1].ptr()) == 1};
  if (const py::object given = optional("strides"); !given.is_none()) {
    const std::span<std::int64_t> strides = keep_extents(given);
    if (strides.size() != view.shape.size()) return "an array whose strides do not match its shape";
    for (std::size_t i = 0; i < strides.size(); ++i) {
      if (strides[i] % bytes != 0 && view.shape[i] > 1) return "an array whose strides are not whole elements";
      strides[i] /= bytes;
    }
    view.strides = strides;
  }
  if (view.data != nullptr) view.device = device_of(view.data);
  if (const py::object stream = optional("stream"); !stream.is_none()) name_stream(to_address(stream));
  return nullptr;
}

// The producer is asked to order its work before the default stream, which the array then counts as naming.
const char* Arrays::read_dlpack(py::handle value, Tensor& view) {
  using py::literals::operator""_a;
  if (!is_on_gpu(py::int_(py::tuple(value.attr("__dlpack_device__")())[0]))) {
    view = {.device = kHost};
    return nullptr;
  }
  py::object capsule;
  try {
    capsule = value.attr("__dlpack__")("stream"_a = kLegacyStream,
                                       "max_version"_a = py::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION));
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = value.attr("__dlpack__")("stream"_a = kLegacyStream);
  }
  // The capsule is only borrowed from, so its own destructor releases the tensor.
  keep(capsule);
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
    const auto* managed =
        static_cast<const DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    if (managed->version.major != DLPACK_MAJOR_VERSION) return "an array of a newer DLPack than cukiln reads";
    fill(view, managed->dl_tensor);
    // What the kernel wrote to a copy would be lost.
    view.read_only = (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
  } else if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    fill(view, static_cast<const DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"))->dl_tensor);
  } else {
    return keep("a " + type_of(value) + " whose __dlpack__ gives no tensor");
  }
  // JAX's arrays never change, and the older DLPack that it speaks cannot say so.
  view.read_only =
      view.read_only || std::string(py::str(py::type::handle_of(value).attr("__module__"))).starts_with("jax");
  name_stream(nullptr);
  return nullptr;
}

std::span<std::int64_t> Arrays::keep_extents(py::handle numbers) {
  const py::object items = own(PySequence_Fast(numbers.ptr(), "a shape is not a sequence"));
  std::vector<std::int64_t>& extents = extents_.emplace_front(PySequence_Fast_GET_SIZE(items.ptr()));
  for (std::size_t i = 0; i < extents.size(); ++i)
    extents[i] = PyLong_AsLongLong(PySequence_Fast_GET_ITEM(items.ptr(), i));
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return extents;
}

void Arrays::name_stream(Stream stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) == kLegacyStream) stream = nullptr;
  for (std::size_t i = 0; i < named_count_; ++i) {
    if (named_.at(i) == stream) return;
  }
  if (named_count_ == named_.size()) throw ArgumentError("the arrays of one launch name more than 8 streams");
  named_.at(named_count_++) = stream;
}

}  // namespace cukiln::python
