// What <new> has besides the operators, which are built into NVRTC.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

class exception {
 public:
  __host__ exception() noexcept;
  // These have no execution space, so that they get the same one as a function that overrides them.
  virtual ~exception() noexcept;
  virtual const char* what() const noexcept;
};
class bad_alloc : public exception {};
class bad_array_new_length : public bad_alloc {};

struct nothrow_t {
  explicit nothrow_t() = default;
};
__CUKILN_CONSTANT nothrow_t nothrow = nothrow_t();

#if __cplusplus >= 201703L
template <class _Tp>
__CUKILN_CONSTEXPR _Tp* launder(_Tp* __p) noexcept {
  return __p;
}
#ifdef __aarch64__
inline constexpr size_t hardware_destructive_interference_size = 256;
#else
inline constexpr size_t hardware_destructive_interference_size = 64;
#endif
inline constexpr size_t hardware_constructive_interference_size = 64;
#endif

__CUKILN_END_STD
