#pragma once

#include <array>

#include "bindings.hpp"

namespace cukiln::python {

/// The keywords of a launch.
class LaunchKeywords {
 public:
  /// Takes a borrowed value. A name that is no keyword's is an `ArgumentError`.
  void set(PyObject* name, PyObject* value);

  /// All but the stream, which depends on the arrays too.
  [[nodiscard]] Launch config(const Kernel& kernel) const;

  /// Null if none was given.
  [[nodiscard]] PyObject* stream() const { return given_[kStream]; }

 private:
  enum Keyword : std::uint8_t {
    kGrid,
    kBlock,
    kSharedBytes,
    kStream,
    kDevice,
    kCluster,
    kCooperative,
    kPdl,
    kKeywords
  };
  std::array<PyObject*, kKeywords> given_{};
};

/// A whole number; anything else is an `ArgumentError` about `what`.
std::int64_t to_count(PyObject* value, const char* what);

/// One whole number, or a tuple or list of up to three.
Dim3 to_extents(PyObject* value, const char* what);

}  // namespace cukiln::python
