// Copies to, from and within the current context's device.
#pragma once

#include <string>
#include <string_view>

#include "driver/api.hpp"

namespace cukiln {

/// In the order of `stream`, which must not be capturing. `bytes` are free again when it returns.
void copy_to_device(CUdeviceptr address, std::string_view bytes, CUstream stream);

void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::size_t count, CUstream stream);

/// Once the work on `stream` so far is done; it must not be capturing.
std::string copy_from_device(CUdeviceptr address, std::size_t count, CUstream stream);

/// A copy of `bytes` on the device. It is never freed, since a graph may read it at any later time.
CUdeviceptr lasting_copy_on_device(std::string_view bytes);

/// A stream that waits for no other work and disturbs no capture.
class SideStream {
 public:
  SideStream();
  ~SideStream();
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;

  [[nodiscard]] CUstream get() const { return stream_; }

  /// Waits for its work.
  void finish() const;

 private:
  CUstream stream_ = nullptr;
};

}  // namespace cukiln
