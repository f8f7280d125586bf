// <string>.
#pragma once

#include <cukiln/std/char_traits.h>
#include <cukiln/std/host/allocator.h>
#include <cukiln/std/host/iosfwd.h>

__CUKILN_BEGIN_STD

template <class _Char, class _Traits, class _Allocator>
class basic_string {
  __CUKILN_MOVABLE(basic_string, 32)
  __CUKILN_CONTAINER(basic_string, _Char, _Allocator)
  using traits_type = _Traits;
  static constexpr size_t npos = size_t(-1);
  __host__ basic_string(const _Char*);
  __host__ basic_string(const _Char*, size_t);
  __host__ basic_string(size_t, _Char);
  __host__ const _Char* c_str() const noexcept;
  __host__ size_t length() const noexcept;
};
template <class _Number, __when<is_arithmetic<_Number>::value> = 0>
__host__ string to_string(_Number);
// clang-format off
__CUKILN_HOST_FUNCTION(to_wstring) __CUKILN_HOST_FUNCTION(getline) __CUKILN_HOST_FUNCTION(stoi)
__CUKILN_HOST_FUNCTION(stol) __CUKILN_HOST_FUNCTION(stoll) __CUKILN_HOST_FUNCTION(stoul) __CUKILN_HOST_FUNCTION(stoull)
__CUKILN_HOST_FUNCTION(stof) __CUKILN_HOST_FUNCTION(stod) __CUKILN_HOST_FUNCTION(stold)
// clang-format on

#if __cplusplus >= 201402L
inline namespace literals {
inline namespace string_literals {}
}  // namespace literals
#endif

__CUKILN_END_STD
