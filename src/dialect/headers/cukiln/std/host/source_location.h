// <source_location>, whose builtin NVRTC lacks.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

class source_location {
  const void* __place = nullptr;

 public:
  __host__ static source_location current() noexcept;
};

__CUKILN_END_STD
