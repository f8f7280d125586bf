// Reads the arrays of any library, through one of the two protocols that libraries export them by.
//
// `__cuda_array_interface__` is tried first, and DLPack where an array lacks it. Each also tells which stream the
// array's producer works on, which the launch must stay in order with. The interface names that stream from its version
// 3 on. With DLPack, the producer is asked to order its work before the default stream.
#include "protocols.hpp"

#include <dlpack/dlpack.h>

#include <cukiln/dlpack.hpp>

#include "records.hpp"

namespace cukiln::python {
namespace {

py::object entry(const py::dict& interface, const char* key) {
  return interface.contains(key) ? py::object(interface[key]) : py::none();
}

// The dtype of a type string such as "<f4", which gives the byte order, the kind and the size.
DType from_typestr(const std::string& text, std::int64_t bytes) {
  constexpr std::array<std::pair<char, const char*>, 4> kKinds{
      {{'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}}};
  if (text[1] == 'b') return DType::boolean;
  for (const auto& [letter, name] : kKinds) {
    if (text[1] == letter) return dtype_from_name(name + std::to_string(8 * bytes)).value_or(DType::other);
  }
  return DType::other;
}

// Before version 3, the interface says nothing of streams.
bool knows_streams(const py::dict& interface) {
  const py::object version = entry(interface, "version");
  return interface.contains("stream") || (PyLong_Check(version.ptr()) && version >= py::int_(3));
}

const char* read_interface(Arrays& arrays, const py::dict& interface, Tensor& view) {
  const std::string typestr = py::str(interface["typestr"]);
  const std::int64_t bytes = typestr.size() < 3 ? 0 : std::strtoll(typestr.c_str() + 2, nullptr, 10);
  const bool is_big_endian = bytes > 1 && typestr[0] == '>';
  if (bytes <= 0 || is_big_endian)
    return arrays.keep("an array of the type " + typestr + ", which the GPU cannot read");
  if (!entry(interface, "mask").is_none()) return "a masked array";
  const py::tuple address_and_read_only = interface["data"];
  view = {.data = to_address(address_and_read_only[0]),
          .dtype = from_typestr(typestr, bytes),
          .shape = arrays.keep_extents(interface["shape"]),
          .read_only = PyObject_IsTrue(address_and_read_only[1].ptr()) == 1};
  if (const py::object given = entry(interface, "strides"); !given.is_none()) {
    if (const char* problem = read_byte_strides(arrays, given, bytes, view)) return problem;
  }
  if (view.data != nullptr) view.device = device_of(view.data);
  return nullptr;
}

// The interface calls records, bfloat16 and the 8-bit floats all raw bytes. The array's `dtype` tells them apart.
const char* read_element_type(Arrays& arrays, py::handle value, const py::dict& interface, Tensor& view) {
  if (view.dtype != DType::other) return nullptr;
  py::object dtype = py::getattr(value, "dtype", py::none());
  view.dtype = to_dtype(dtype);
  if (view.dtype != DType::other) return nullptr;
  if (!is_a(dtype, "numpy", "dtype")) {
    // A dtype of the library's own that has no fields is not a record, whatever its size.
    const py::object description = entry(interface, "descr");
    const bool has_fields = has_named_fields(description);
    if (!dtype.is_none() && !has_fields) return nullptr;
    dtype = to_numpy_dtype(has_fields ? description : py::object(interface["typestr"]));
  }
  if (!is_record_dtype(dtype)) return nullptr;
  const RecordLayout& layout = layout_of(dtype, arrays);
  view.record = &layout.fields;
  return layout.problem.empty() ? nullptr : layout.problem.c_str();
}

// The producer is asked to order its work before the default stream, which then counts as the array's stream.
py::handle export_dlpack(Arrays& arrays, py::handle value) {
  using py::literals::operator""_a;
  py::object capsule;
  try {
    capsule = value.attr("__dlpack__")("stream"_a = kLegacyStream,
                                       "max_version"_a = py::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION));
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = value.attr("__dlpack__")("stream"_a = kLegacyStream);
  }
  arrays.placement().add_array_stream(nullptr);
  // The capsule is only borrowed from, so its own destructor releases the tensor.
  arrays.keep_for_kernel(capsule);
  return capsule;
}

// JAX's arrays never change, and the older version of DLPack that JAX exports cannot say so.
bool is_jax_array(py::handle value) {
  const std::string module = py::str(py::type::handle_of(value).attr("__module__"));
  return module.starts_with("jax");
}

// Null if the capsule has another name.
template <class Managed>
const Managed* open_capsule(py::handle capsule, const char* name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  return static_cast<const Managed*>(PyCapsule_GetPointer(capsule.ptr(), name));
}

const char* read_dlpack(Arrays& arrays, py::handle value, Tensor& view) {
  const py::tuple type_and_number = value.attr("__dlpack_device__")();
  if (!dlpack::is_on_gpu(py::int_(type_and_number[0]))) {
    view = {.device = kHost};
    return nullptr;
  }
  const py::handle capsule = export_dlpack(arrays, value);
  if (const auto* versioned = open_capsule<DLManagedTensorVersioned>(capsule, "dltensor_versioned")) {
    if (versioned->version.major != dlpack::kMajorVersion) return "an array of a newer DLPack than cukiln reads";
    view = dlpack::view(*versioned);
  } else if (const auto* unversioned = open_capsule<DLManagedTensor>(capsule, "dltensor")) {
    view = dlpack::view(*unversioned);
  } else {
    return arrays.keep("a " + type_of(value) + " whose __dlpack__ gives no tensor");
  }
  view.read_only = view.read_only || is_jax_array(value);
  return nullptr;
}

bool has_dlpack(py::handle value) { return py::hasattr(value, "__dlpack__"); }

// Null if the array has none.
py::object interface_of(py::handle value) {
  try {
    return value.attr("__cuda_array_interface__");
  } catch (const py::error_already_set& error) {
    // The property may raise anything for an array that it cannot describe, as JAX's does for bfloat16.
    if (!error.matches(has_dlpack(value) ? PyExc_Exception : PyExc_AttributeError)) throw;
    return {};
  }
}

void add_producer_stream(Arrays& arrays, py::handle value, const py::dict& interface) {
  if (const py::object stream = entry(interface, "stream"); !stream.is_none()) {
    arrays.placement().add_array_stream(to_address(stream));
  } else if (!knows_streams(interface) && has_dlpack(value)) {
    export_dlpack(arrays, value);
  } else if (!knows_streams(interface) || py::hasattr(value, "__cuda_ndarray__")) {
    // Numba's arrays, which have that attribute, name no stream when they are on the default one.
    arrays.placement().add_array_stream(nullptr);
  }
}

const char* read_either_protocol(Arrays& arrays, py::handle value, Tensor& view) {
  const py::object interface = interface_of(value);
  if (!interface && has_dlpack(value)) return read_dlpack(arrays, value, view);
  if (!interface) return arrays.keep("a value of type " + type_of(value));
  if (const char* problem = read_interface(arrays, interface, view)) return problem;
  if (const char* problem = read_element_type(arrays, value, interface, view)) return problem;
  if (view.device >= 0) add_producer_stream(arrays, value, interface);
  return nullptr;
}

}  // namespace

const char* read_byte_strides(Arrays& arrays, py::handle numbers, std::int64_t element_bytes, Tensor& view) {
  const std::span<std::int64_t> strides = arrays.keep_extents(numbers);
  if (strides.size() != view.shape.size()) return "an array whose strides do not match its shape";
  for (std::size_t i = 0; i < strides.size(); ++i) {
    if (strides[i] % element_bytes != 0 && view.shape[i] > 1) return "an array whose strides are not whole elements";
    strides[i] /= element_bytes;
  }
  view.strides = strides;
  return nullptr;
}

const char* read_exported(Arrays& arrays, py::handle value, Tensor& view) {
  if (const char* problem = read_either_protocol(arrays, value, view)) return problem;
  return check_has_memory(view);
}

const char* read_by_protocol(Arrays& arrays, py::handle value, const Route& /*route*/, Tensor& view) {
  const char* problem = read_exported(arrays, value, view);
  if (problem == nullptr) arrays.keep_for_kernel(value);
  return problem;
}

}  // namespace cukiln::python
