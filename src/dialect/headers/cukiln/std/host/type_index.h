// <typeindex>.
#pragma once

#include <cukiln/std/host/exception.h>

__CUKILN_BEGIN_STD

class type_index {
  const type_info* __type;
};

__CUKILN_END_STD
