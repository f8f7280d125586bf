// <thread>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

class thread {
  __CUKILN_MOVE_ONLY(thread, 8)
  class id;
};
namespace this_thread {
// clang-format off
__CUKILN_HOST_FUNCTION(sleep_for) __CUKILN_HOST_FUNCTION(yield) __CUKILN_HOST_FUNCTION(get_id)
// clang-format on
}  // namespace this_thread

__CUKILN_END_STD
