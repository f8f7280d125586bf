// <condition_variable>.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

class condition_variable {
  __CUKILN_IMMOVABLE(condition_variable, 48)
  __host__ ~condition_variable();
};

__CUKILN_END_STD
