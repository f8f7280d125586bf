// Reads the arrays of other libraries as `Tensor` views.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "placement.hpp"
#include "routes.hpp"

namespace cukiln::python {

/// The arrays of one call. It keeps alive what their views point to, and works out which stream the call belongs on.
/// For torch's tensors and CuPy's contiguous arrays, it allocates nothing.
class Arrays {
 public:
  /// `route.read`, with a Python exception turned into a description of the value.
  const char* read(PyObject* value, const Route& route, Tensor& view);

  /// Sets the device, the stream and the streams to stay in order with. `stream` is the caller's choice, or null.
  void place(Launch& config, PyObject* stream) { placement_.place(config, stream); }

  /// To be called after the launch. It keeps what `keep_for_kernel` was given until the kernel has ended.
  void finish(const Launch& config) {
    if (kept_) [[unlikely]]
      hand_over_owners(config);
  }

  // The rest is for the functions of a `Route`.

  Placement& placement() { return placement_; }

  /// These keep a value, or a copy of it, for as long as this object lives.
  py::handle keep(py::object value);
  const char* keep(const std::string& text) { return PyBytes_AsString(keep(py::bytes(text)).ptr()); }
  std::span<std::int64_t> keep_extents(py::handle numbers);
  std::span<std::int64_t> keep_extents(std::span<const std::int64_t> numbers);

  /// For the owner of memory that its library might reuse while the kernel still runs.
  void keep_for_kernel(py::handle owner);

 private:
  struct Kept;
  struct DeleteKept {
    void operator()(Kept* kept) const;
  };

  Kept& kept();
  std::span<std::int64_t> allocate_extents(std::size_t count);
  void hand_over_owners(const Launch& config);

  /// Null until something must be kept.
  std::unique_ptr<Kept, DeleteKept> kept_;
  Placement placement_;
  /// Room for the first shapes and strides.
  std::size_t extents_used_ = 0;
  std::array<std::int64_t, 32> extents_;
};

/// In torch_tensors.cpp, cupy_arrays.cpp, numba_arrays.cpp and protocols.cpp. The last takes the arrays of any library.
Read read_torch;
Read read_cupy;
Read read_numba;
Read read_by_protocol;

/// To be called for each new type of CuPy array, before `read_cupy`.
void prepare_to_read_cupy();

/// In owners.cpp. Keeps a Python object until the work so far on the launch's stream has ended.
void keep_until_kernel_ends(py::object owner, const Launch& config);

}  // namespace cukiln::python
