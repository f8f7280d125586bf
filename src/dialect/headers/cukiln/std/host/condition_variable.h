// <condition_variable>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

// clang-format off
__CUKILN_LACKED_BY(condition_variable,
  __CUKILN_LACKS(native_handle, notify_one, notify_all)
  __CUKILN_LACKS_TEMPLATES(wait, wait_for, wait_until))
// clang-format on
class condition_variable : public __lacked_by_condition_variable<> {
  __CUKILN_IMMOVABLE(condition_variable, 48)
  using native_handle_type = __lacking<condition_variable>*;
  __host__ ~condition_variable();
};

__CUKILN_END_STD
