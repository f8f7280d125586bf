// The array of fixed size that torch used before `std::array`.
#pragma once

#include <cukiln/torch.h>

namespace at::detail {

template <class _Tp, int _Size>
struct Array {
  _Tp data[_Size];

  Array() = default;
  __CUKILN_SHARED Array(_Tp __value) {
    for (_Tp& __item : data) __item = __value;
  }
  __CUKILN_SHARED _Tp operator[](int __i) const { return data[__i]; }
  __CUKILN_SHARED _Tp& operator[](int __i) { return data[__i]; }
  __CUKILN_SHARED static constexpr int size() { return _Size; }
};

}  // namespace at::detail
