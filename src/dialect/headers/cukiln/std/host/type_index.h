// <typeindex>.
#pragma once

#include <cukiln/std/host/exception.h>

__CUKILN_BEGIN_STD

class type_index {
  const type_info* __type;

 public:
  __host__ type_index(const type_info&) noexcept;
};

__CUKILN_END_STD
