// Each library that has a part in a call has a stream: torch's current one, CuPy's, and those that other arrays name.
// The kernel runs on one of them, and is ordered after the earlier work and before the later work of all the others.
//
// The one is the caller's `stream=` if there is one; else a stream that is being captured; else torch's, if an array is
// torch's; else that of the first array.
#include "placement.hpp"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <optional>

#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

bool is_given(PyObject* value) { return value != nullptr && value != Py_None; }

// `torch._C`, if torch is loaded and has started to use CUDA; otherwise null.
py::handle torch_in_use() {
  static py::handle started;
  if (started) return started;
  const py::object cuda = loaded_module("torch.cuda");
  if (cuda && py::hasattr(cuda, "is_initialized") && cuda.attr("is_initialized")().cast<bool>())
    started = loaded_module("torch._C").release();
  return started;
}

Stream address_of(py::handle number) {
  const unsigned long long address = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return reinterpret_cast<Stream>(address);  // NOLINT(performance-no-int-to-ptr)
  PyErr_Clear();
  throw ArgumentError("`stream` has the handle " + std::string(py::repr(number)) + ", which is not an address");
}

Stream to_stream(py::handle value) {
  static PyObject* const torch_handle = interned("cuda_stream");
  static PyObject* const cupy_handle = interned("ptr");
  if (PyLong_Check(value.ptr()) && !PyBool_Check(value.ptr())) return address_of(value);
  if (py::hasattr(value, torch_handle)) return address_of(value.attr(torch_handle));
  if (py::hasattr(value, "__cuda_stream__")) {
    // It is a method in the protocol, and was an attribute in its first draft.
    const py::object protocol = value.attr("__cuda_stream__");
    const py::tuple version_and_handle = PyCallable_Check(protocol.ptr()) != 0 ? protocol() : protocol;
    return address_of(version_and_handle[1]);
  }
  if (py::hasattr(value, cupy_handle) && py::hasattr(value, "wait_event")) return address_of(value.attr(cupy_handle));
  throw ArgumentError(
      "`stream` must be a torch or CuPy stream, an object with __cuda_stream__, or an integer, and is of type " +
      type_of(value));
}

[[gnu::noinline]] Stream torch_stream_through_python(int device) {
  static PyObject* const getter =
      py::object(loaded_module("torch._C").attr("_cuda_getCurrentRawStream")).release().ptr();
  return address_of(own(PyObject_CallOneArg(getter, py::int_(device).ptr())));
}

// `exchange` is torch's table, or null.
Stream torch_stream(const DLPackExchangeAPI* exchange, int device) {
  if (exchange == nullptr) [[unlikely]]
    return torch_stream_through_python(device);
  Stream stream = nullptr;
  if (exchange->current_work_stream(kDLCUDA, device, &stream) != 0) [[unlikely]]
    throw_python_error();
  return stream;
}

// For a call with none of torch's tensors. torch must be in use.
Stream torch_stream(int device) {
  static const DLPackExchangeAPI* const exchange = [] {
    const py::object torch = loaded_module("torch");
    return torch ? exchange_table(torch.attr("Tensor")) : nullptr;
  }();
  return torch_stream(exchange, device);
}

Stream cupy_stream(int device) {
  static PyObject* const getter = py::object(loaded_module("cupy.cuda").attr("get_current_stream")).release().ptr();
  static PyObject* const name = interned("ptr");
  // To CuPy, -1 is its current device.
  const py::object stream = own(PyObject_CallOneArg(getter, py::int_(std::max(device, -1)).ptr()));
  return address_of(attribute(stream, name));
}

// The stream that is being captured, if one is. On any other, the kernel would run at once and be missing from the
// graph.
Stream captured_or(Stream usual, std::span<const Stream> streams, int device) {
  if (is_capturing(usual, device)) return usual;
  const auto found = std::ranges::find_if(streams, [&](Stream stream) { return is_capturing(stream, device); });
  return found == streams.end() ? usual : *found;
}

// The device of a name such as "cuda:1".
std::optional<int> device_by_name(std::string_view name) {
  constexpr std::string_view kPrefix = "cuda:";
  constexpr std::size_t kMostDigits = 4;
  if (name == "cuda") return kAnyDevice;
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const std::string digits(name.substr(kPrefix.size()));
  const bool is_number = !digits.empty() && digits.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number || digits.size() > kMostDigits) return std::nullopt;
  return std::stoi(digits);
}

}  // namespace

[[gnu::noinline]] int to_device(PyObject* value) {
  if (!is_given(value)) return kAnyDevice;
  const py::handle device(value);
  if (PyIndex_Check(value) != 0 && !PyBool_Check(value)) {
    const Py_ssize_t number = PyNumber_AsSsize_t(value, nullptr);
    if (number >= 0 && number <= INT32_MAX) return static_cast<int>(number);
  } else if (PyUnicode_Check(value) || type_of(device) == "torch.device") {
    if (const auto number = device_by_name(std::string(py::str(device)))) return *number;
  } else {
    for (const char* name : {"id", "device_id"}) {
      if (py::hasattr(device, name)) return to_device(py::object(device.attr(name)).ptr());
    }
  }
  throw ArgumentError("`device` must be a GPU or its number, and is " + std::string(py::repr(device)));
}

int default_device(PyObject* device) {
  if (const int number = to_device(device); number != kAnyDevice) return number;
  const py::handle torch = torch_in_use();
  return torch ? torch.attr("_cuda_getDevice")().cast<int>() : kAnyDevice;
}

Launch default_place(PyObject* stream, PyObject* device) {
  Launch config{.device = to_device(device)};
  Placement placement;
  placement.place(config, stream);
  return {.stream = config.stream, .device = config.device};
}

void Placement::place(Launch& config, PyObject* stream) {
  const bool has_only_torch = torch_route_ != nullptr && !has_cupy_ && stream_count_ == 0;
  if (!has_only_torch || device_ < 0 || is_given(stream)) [[unlikely]]
    return place_in_general(config, stream);
  if (config.device == kAnyDevice) config.device = device_;
  config.stream = torch_stream(torch_route_->exchange, device_);
}

[[gnu::hot, gnu::noinline]] void Placement::place_in_general(Launch& config, PyObject* stream) {
  if (config.device == kAnyDevice) config.device = device_ >= 0 ? device_ : default_device(nullptr);
  if (has_cupy_) add_array_stream(cupy_stream(device_ >= 0 ? device_ : config.device));
  if (is_given(stream)) {
    // The caller orders what follows the kernel. Only the work that produces the arrays is waited for.
    config.stream = to_stream(stream);
    config.after = streams();
    return;
  }
  if (torch_route_ != nullptr && device_ >= 0) {
    config.stream = torch_stream(torch_route_->exchange, device_);
    add_stream(config.stream);
  } else {
    config.stream = stream_without_tensors(config.device);
  }
  if (stream_count_ < 2) return;
  config.after = streams();
  config.before = streams();
  config.stream = captured_or(config.stream, streams(), config.device);
}

// With none of its tensors in the call, torch has a part only inside `torch.cuda.stream` or `torch.cuda.graph`.
Stream Placement::stream_without_tensors(int device) {
  if (device >= 0 && torch_in_use()) {
    // This refuses a number that is not a device's, with a better message than torch has.
    if (device != device_) device_info(device);
    if (const Stream current = torch_stream(device)) add_stream(current);
  }
  return stream_count_ > 0 ? streams_.front() : nullptr;
}

void Placement::add_array_stream(Stream stream) {
  add_stream(stream);
  if (stream_count_ > kMostArrayStreams) throw ArgumentError("the arrays of one launch name more than 8 streams");
}

void Placement::add_stream(Stream stream) {
  if (reinterpret_cast<std::uintptr_t>(stream) == kLegacyStream) stream = nullptr;
  const std::span<const Stream> known = streams();
  if (std::ranges::find(known, stream) == known.end()) streams_.at(stream_count_++) = stream;
}

}  // namespace cukiln::python
