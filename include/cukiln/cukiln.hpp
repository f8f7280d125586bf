// The public API of cukiln, except the adapters for other libraries' arrays (torch.hpp and dlpack.hpp) and the builder
// of extensions (extension.hpp and package.hpp).
#pragma once

#include <cukiln/argument.hpp>
#include <cukiln/autotune.hpp>
#include <cukiln/autotuner.hpp>
#include <cukiln/binary.hpp>
#include <cukiln/bundle.hpp>
#include <cukiln/cancel.hpp>
#include <cukiln/device.hpp>
#include <cukiln/dtype.hpp>
#include <cukiln/error.hpp>
#include <cukiln/events.hpp>
#include <cukiln/future.hpp>
#include <cukiln/interface.hpp>
#include <cukiln/kernel.hpp>
#include <cukiln/launch.hpp>
#include <cukiln/manifest.hpp>
#include <cukiln/ops.hpp>
#include <cukiln/parameter.hpp>
#include <cukiln/precompile.hpp>
#include <cukiln/program.hpp>
#include <cukiln/settings.hpp>
#include <cukiln/store.hpp>
#include <cukiln/tensor.hpp>
#include <cukiln/tensor_map.hpp>
