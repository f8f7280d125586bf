// <source_location>, whose builtin NVRTC lacks.
#pragma once

#include <cukiln/std/lacking.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKED_BY(source_location, __CUKILN_LACKS(line, column, file_name, function_name))
class source_location : public __lacked_by_source_location<> {
  const void* __place = nullptr;

 public:
  __host__ static source_location current() noexcept;
};

__CUKILN_END_STD
