// Lets an application watch each compile and each load, for its metrics or its traces.
#pragma once

#include <cstdint>
#include <cukiln/binary.hpp>
#include <cukiln/export.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cukiln {

struct Event {
  enum class Kind : std::uint8_t {
    /// The compiler has run.
    compile,
    /// A kernel has asked for its code, at its first launch on a device or for `Kernel::compile`.
    load,
  };

  Kind kind = Kind::load;
  std::string program;
  std::vector<std::string> kernels;
  std::string arch;
  /// Where the code came from; nothing after a failure.
  std::optional<Origin> origin;
  /// The time of a load includes that of any compile which it waited for.
  double seconds = 0;
  /// Empty unless it failed.
  std::string error;
};

/// Has `listener` called at the end of each event, by the thread that did the work. It should be quick, and must not
/// compile or launch. What it throws is logged. Returns the number by which to remove it.
CUKILN_API std::uint64_t add_listener(std::function<void(const Event&)> listener);

/// A call that is under way in another thread may still be running when this returns.
CUKILN_API void remove_listener(std::uint64_t number);

}  // namespace cukiln
