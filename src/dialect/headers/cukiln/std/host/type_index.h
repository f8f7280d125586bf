// <typeindex>.
#pragma once

#include <cukiln/std/host/exception.h>

__CUKILN_BEGIN_STD

class type_index {
  const type_info* __type;

 public:
  __host__ type_index(const type_info&) noexcept;
  __host__ size_t hash_code() const noexcept;
  __host__ const char* name() const noexcept;
};
__CUKILN_HOST_ORDER(const type_index&, const type_index&, noexcept, strong_ordering, )
template <>
struct hash<type_index> {
  __CUKILN_HASHES(type_index)
};

__CUKILN_END_STD
