// Views of the arrays of other libraries.
#pragma once

#include <array>
#include <forward_list>
#include <optional>
#include <vector>

#include "bindings.hpp"

struct DLPackExchangeAPI;

namespace cukiln::python {

/// How the values of one Python type are read. It is worked out once for each type.
struct Route {
  enum class Kind : std::uint8_t {
    integer,
    real,
    /// DLPack's C exchange table, which torch has from 2.10.
    exchange,
    /// Older torch, by its attributes.
    torch,
    cupy,
    /// `cukiln.pointer`.
    marked,
    /// `cukiln.tensor_map`.
    tensor_map,
    mapping,
    sequence,
    /// Anything else, by its protocols.
    other,
  };

  Kind kind = Kind::other;
  const DLPackExchangeAPI* exchange = nullptr;
  bool is_torch = false;
};

const Route& route_of(PyTypeObject* type);

/// The arrays of one call. It keeps alive what their views point to, and works out which stream the call belongs on.
class Arrays {
 public:
  /// Fills `view` and returns null; or returns what to call a value that is no usable array.
  const char* read(PyObject* value, const Route& route, Tensor& view);

  /// Sets the device, the stream and the streams to stay in order with. `stream` is the caller's choice, or null.
  void place(Launch& config, PyObject* stream);

  /// Keeps a value for as long as this lives.
  py::handle keep(py::object value) { return *objects_.emplace_after(objects_.before_begin(), std::move(value)); }
  const char* keep(const std::string& text) { return PyBytes_AsString(keep(py::bytes(text)).ptr()); }

 private:
  void place_in_general(Launch& config, PyObject* stream);
  const char* read_exchange(PyObject* value, const Route& route, Tensor& view);
  const char* read_torch(py::handle value, Tensor& view);
  const char* read_cupy(py::handle value, Tensor& view);
  const char* read_protocols(py::handle value, Tensor& view);
  const char* read_interface(const py::dict& interface, Tensor& view);
  const char* read_dlpack(py::handle value, Tensor& view);
  std::span<std::int64_t> keep_extents(py::handle numbers);
  void name_stream(Stream stream);
  void note_device(const Tensor& view) {
    if (device_ < 0 && view.device >= 0) device_ = view.device;
  }

  std::forward_list<py::object> objects_;
  std::forward_list<std::vector<std::int64_t>> extents_;
  int device_ = kAnyDevice;
  /// The route of the first array whose library has a current stream that it can be asked for.
  const Route* leader_ = nullptr;
  bool has_cupy_ = false;
  /// The streams that arrays have named.
  std::array<Stream, 8> named_;
  std::size_t named_count_ = 0;
};

/// A device number from an int, a torch or CuPy device, or "cuda:1"; `kAnyDevice` for None.
int to_device(PyObject* value);

/// The device that a call with no array means: `device`, or else torch's current one.
int default_device(PyObject* device);

/// The `Launch` that a call with no array would get.
inline Launch default_place(PyObject* stream, PyObject* device) {
  Launch config{.device = to_device(device)};
  Arrays().place(config, stream);
  return config;
}

}  // namespace cukiln::python
