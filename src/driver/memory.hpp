// Copies between the host and the current context's device.
#pragma once

#include <string>
#include <string_view>

#include "driver/api.hpp"

namespace cukiln {

/// In the order of `stream`, which must not be capturing. It returns once the copy is done.
void copy_to_device(CUdeviceptr address, std::string_view bytes, CUstream stream);

/// On a stream of its own, so that it waits for no other work and disturbs no capture.
void copy_to_device_now(CUdeviceptr address, std::string_view bytes);

/// Once the work on `stream` so far is done; it must not be capturing.
std::string copy_from_device(CUdeviceptr address, std::size_t count, CUstream stream);

}  // namespace cukiln
