// What the device view puts in place of code that NVRTC cannot compile. src/dialect/rendering.cpp and nvrtc_edits.cpp
// write the uses.
#pragma once

// A function that has lost its body may be static. Only a call that a kernel reaches is an error.
#pragma nv_diag_warning 114

// See src/dialect/lacked_namespaces.hpp.
namespace __cukiln_lacked {}

namespace __cukiln {

// Any instance is an error, also where a failure of substitution would not be.
template <class _Tp>
struct _LeftOut {
  static_assert(sizeof(_Tp) == 0, "this needs a function that does not compile here");
  static constexpr int __value = 0;
};

// The type of a parameter whose own type is unknown.
struct _Anything {
  _Anything() = default;
  template <class _Tp>
  __device__ _Anything(const _Tp&);
};

// The same, for a function that a test names. There, a list in braces must not simply fail to fit.
struct _AnythingOrList {
  template <class... _Ts>
  __device__ _AnythingOrList(const _Ts&...);
};

// A `throw` may be one side of `?:`, whose type and value category are then those of the other.
struct _Thrown {
  template <class _Tp>
  __device__ operator _Tp&() const&& {
    __trap();
  }
  template <class _Tp>
  __device__ operator _Tp&&() const& {
    __trap();
  }
};

__device__ inline _Thrown __throw() {
  __trap();
  return {};
}

template <class _Tp>
struct _Referent {
  typedef _Tp __type;
};
template <class _Tp>
struct _Referent<_Tp&> : _Referent<_Tp> {};
template <class _Tp>
struct _Referent<_Tp&&> : _Referent<_Tp> {};
template <class _Tp>
using _TypeOf = typename _Referent<_Tp>::__type;

// What src/dialect/layout_edits.cpp asks of the type of a field.
template <class _Tp>
struct _Field {
  static constexpr bool __is_record = __is_class(_Tp) || __is_union(_Tp);
  static constexpr bool __may_overlap = __is_record && (__is_empty(_Tp) || !__is_pod(_Tp));
  static constexpr bool __can_be_packed = !__is_record || alignof(_Tp) == 1 || (__is_pod(_Tp) && __is_aggregate(_Tp));
};
template <class _Tp, decltype(sizeof(0)) _Count>
struct _Field<_Tp[_Count]> : _Field<_Tp> {};

}  // namespace __cukiln
