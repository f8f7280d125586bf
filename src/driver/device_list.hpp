// Looks at the GPUs without initialising CUDA in this process, which would keep a `fork` child from using them.
#pragma once

#include "driver/device.hpp"

namespace cukiln {

/// `ask_driver_for_devices`, by way of a helper process unless CUDA is initialised already.
DeviceList list_devices();

/// `device_info`, by way of `list_devices`.
Device describe_device(int device);

/// The device that a launch with no tensor would use. With no GPU it is a `LaunchError` that advises naming a target.
Device describe_current_device();

}  // namespace cukiln
