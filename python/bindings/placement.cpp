// Which device and stream a call belongs on.
#include <dlpack/dlpack.h>

#include <array>

#include "arrays.hpp"

namespace cukiln::python {
namespace {

bool is_given(PyObject* value) { return value != nullptr && value != Py_None; }

// `torch._C`, if torch is loaded and has started to use CUDA.
py::object torch_in_use() {
  const py::object cuda = loaded_module("torch.cuda");
  return cuda && py::hasattr(cuda, "is_initialized") && cuda.attr("is_initialized")().cast<bool>()
             ? loaded_module("torch._C")
             : py::object();
}

Stream address_of(py::handle number) {
  const unsigned long long address = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return reinterpret_cast<Stream>(address);  // NOLINT(performance-no-int-to-ptr)
  PyErr_Clear();
  throw ArgumentError("`stream` has the handle " + std::string(py::repr(number)) + ", which is no address");
}

Stream to_stream(py::handle value) {
  static const std::array names{interned("cuda_stream"), interned("ptr")};
  if (PyLong_Check(value.ptr()) && !PyBool_Check(value.ptr())) return address_of(value);
  if (py::hasattr(value, names[0])) return address_of(value.attr(names[0]));
  if (py::hasattr(value, "__cuda_stream__")) {
    const py::object protocol = value.attr("__cuda_stream__");
    return address_of(py::tuple(PyCallable_Check(protocol.ptr()) != 0 ? protocol() : protocol)[1]);
  }
  if (py::hasattr(value, names[1]) && py::hasattr(value, "wait_event")) return address_of(value.attr(names[1]));
  throw ArgumentError(
      "`stream` must be a torch or CuPy stream, an object with __cuda_stream__, or an integer, and is of type " +
      type_of(value));
}

[[gnu::noinline]] Stream torch_stream(int device) {
  return address_of(loaded_module("torch._C").attr("_cuda_getCurrentRawStream")(device));
}

Stream current_stream(const Route& route, int device) {
  if (route.exchange == nullptr) return torch_stream(device);
  Stream stream = nullptr;
  if (route.exchange->current_work_stream(kDLCUDA, device, &stream) != 0) throw py::error_already_set();
  return stream;
}

Stream cupy_stream(int device) {
  static PyObject* const getter = py::object(loaded_module("cupy.cuda").attr("get_current_stream")).release().ptr();
  static PyObject* const name = interned("ptr");
  return address_of(own(PyObject_GetAttr(own(PyObject_CallOneArg(getter, py::int_(device).ptr())).ptr(), name)));
}

}  // namespace

[[gnu::noinline]] int to_device(PyObject* value) {
  if (!is_given(value)) return kAnyDevice;
  const py::handle device(value);
  if (PyIndex_Check(value) != 0 && !PyBool_Check(value)) {
    const Py_ssize_t number = PyNumber_AsSsize_t(value, nullptr);
    if (number >= 0 && number <= INT32_MAX) return static_cast<int>(number);
  } else if (PyUnicode_Check(value) || type_of(device) == "torch.device") {
    const std::string name = py::str(device);
    if (name == "cuda") return kAnyDevice;
    if (name.starts_with("cuda:") && name.size() > 5 && name.size() < 10 &&
        name.find_first_not_of("0123456789", 5) == std::string::npos) {
      return std::stoi(name.substr(5));
    }
  } else {
    for (const char* name : {"id", "device_id"}) {
      if (py::hasattr(device, name)) return to_device(py::object(device.attr(name)).ptr());
    }
  }
  throw ArgumentError("`device` must be a GPU or its number, and is " + std::string(py::repr(device)));
}

int default_device(PyObject* device) {
  if (const int number = to_device(device); number != kAnyDevice) return number;
  const py::object torch = torch_in_use();
  return torch ? torch.attr("_cuda_getDevice")().cast<int>() : kAnyDevice;
}

void Arrays::place(Launch& config, PyObject* stream) {
  if (leader_ == nullptr || device_ < 0 || has_cupy_ || named_count_ > 0 || is_given(stream)) [[unlikely]]
    return place_in_general(config, stream);
  if (config.device == kAnyDevice) config.device = device_;
  config.stream = current_stream(*leader_, device_);
}

[[gnu::noinline]] void Arrays::place_in_general(Launch& config, PyObject* stream) {
  if (config.device == kAnyDevice) config.device = device_ >= 0 ? device_ : default_device(nullptr);
  if (has_cupy_) name_stream(cupy_stream(device_));
  std::span<const Stream> others(named_.data(), named_count_);
  if (is_given(stream)) {
    // The caller has taken charge, so only work that an array is still waiting for is waited for.
    config.stream = to_stream(stream);
    config.after = others;
    return;
  }
  if (leader_ != nullptr && device_ >= 0) {
    config.stream = current_stream(*leader_, device_);
  } else if (!others.empty()) {
    config.stream = others.front();
    others = others.subspan(1);
  } else if (torch_in_use() && config.device >= 0) {
    // This refuses a number that is no device's, with a better message than torch has.
    device_info(config.device);
    config.stream = torch_stream(config.device);
  }
  config.after = config.before = others;
}

}  // namespace cukiln::python
