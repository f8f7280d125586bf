// torch's tensor accessors. The fields of a packed one are named as a launch looks for them, so that it can fill one
// from a tensor.
#pragma once

#ifdef __CUDACC_RTC__
#include <cukiln/std/lacking.h>

namespace __cukiln {
template <unsigned long long _Which>
struct _Group;
}

__CUKILN_BEGIN_HOST
#endif

namespace at {

template <class _Tp>
struct DefaultPtrTraits {
  typedef _Tp* PtrType;
};
template <class _Tp>
struct RestrictPtrTraits {
  typedef _Tp* __restrict__ PtrType;
};

template <class _Tp, size_t _Size, template <class> class _Traits = DefaultPtrTraits, class _Index = int64_t>
class TensorAccessor;

namespace detail {

template <size_t _Size, class _Index>
struct IndexBoundsCheck;

// What indexing gives where `N` dimensions are left: a view of them, or with none the element.
template <class _Tp, size_t _Size, template <class> class _Traits, class _Index>
struct _Indexed {
  typedef TensorAccessor<_Tp, _Size, _Traits, _Index> _Mutable;
  typedef const _Mutable _Constant;
  __CUKILN_SHARED static _Mutable __at(typename _Traits<_Tp>::PtrType __data, const _Index* __sizes,
                                       const _Index* __strides, _Index __i) {
    return _Mutable(__data + __strides[0] * __i, __sizes + 1, __strides + 1);
  }
};
template <class _Tp, template <class> class _Traits, class _Index>
struct _Indexed<_Tp, 0, _Traits, _Index> {
  typedef _Tp& _Mutable;
  typedef const _Tp& _Constant;
  __CUKILN_SHARED static _Tp& __at(typename _Traits<_Tp>::PtrType __data, const _Index*, const _Index* __strides,
                                   _Index __i) {
    return __data[__strides[0] * __i];
  }
};

}  // namespace detail

#define __CUKILN_ACCESSOR_MEMBERS                                           \
  typedef typename _Traits<_Tp>::PtrType PtrType;                           \
  typedef detail::_Indexed<_Tp, _Size - 1, _Traits, _Index> _Next;          \
  __CUKILN_SHARED _Index size(_Index __i) const { return sizes_[__i]; }     \
  __CUKILN_SHARED _Index stride(_Index __i) const { return strides_[__i]; } \
  __CUKILN_SHARED _Tp* data() const { return data_; }                       \
  __CUKILN_SHARED typename _Next::_Mutable operator[](_Index __i) {         \
    return _Next::__at(data_, sizes_, strides_, __i);                       \
  }                                                                         \
  __CUKILN_SHARED typename _Next::_Constant operator[](_Index __i) const {  \
    return _Next::__at(data_, sizes_, strides_, __i);                       \
  }

template <class _Tp, size_t _Size, template <class> class _Traits, class _Index>
class TensorAccessor {
 public:
  __CUKILN_ACCESSOR_MEMBERS
  __CUKILN_SHARED TensorAccessor(PtrType __data, const _Index* __sizes, const _Index* __strides)
      : data_(__data), sizes_(__sizes), strides_(__strides) {}
#ifdef __CUDACC_RTC__
  typedef ::std::__lacking<_Index> _Numbers;
  __host__ _Numbers sizes() const;
  __host__ _Numbers strides() const;
#else
  c10::ArrayRef<_Index> sizes() const { return {sizes_, _Size}; }
  c10::ArrayRef<_Index> strides() const { return {strides_, _Size}; }
#endif

 private:
  PtrType data_;
  const _Index* sizes_;
  const _Index* strides_;
};

template <class _Tp, size_t _Size, template <class> class _Traits = DefaultPtrTraits, class _Index = int64_t>
struct GenericPackedTensorAccessor {
  __CUKILN_ACCESSOR_MEMBERS
  template <class _Given>
  __CUKILN_SHARED GenericPackedTensorAccessor(PtrType __data, const _Given* __sizes, const _Given* __strides)
      : data_(__data) {
    for (size_t __i = 0; __i < _Size; ++__i) {
      sizes_[__i] = __sizes[__i];
      strides_[__i] = __strides[__i];
    }
  }
#ifdef __CUDACC_RTC__
  __host__ GenericPackedTensorAccessor transpose(_Index, _Index) const;

 protected:
  // src/reflect/probe.cuh finds the fields through this class.
  template <unsigned long long _Which>
  friend struct ::__cukiln::_Group;
#endif

  PtrType data_;
  _Index sizes_[_Size];
  _Index strides_[_Size];
};

template <class _Tp, size_t _Size, template <class> class _Traits = DefaultPtrTraits, class _Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<_Tp, _Size, _Traits, _Index>;
template <class _Tp, size_t _Size, template <class> class _Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<_Tp, _Size, _Traits, int32_t>;
template <class _Tp, size_t _Size, template <class> class _Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<_Tp, _Size, _Traits, int64_t>;

}  // namespace at

#ifdef __CUDACC_RTC__
__CUKILN_END_HOST
#endif

// Later releases have them here, with parameters that only the host needs. A kernel's name may be spelled so.
namespace torch::headeronly {

template <class _Tp, size_t _Size, template <class> class _Traits = at::DefaultPtrTraits, class _Index = int64_t>
using HeaderOnlyTensorAccessor = at::TensorAccessor<_Tp, _Size, _Traits, _Index>;
template <class _Tp, size_t _Size, template <class> class _Traits = at::DefaultPtrTraits, class _Index = int64_t>
using HeaderOnlyGenericPackedTensorAccessor = at::GenericPackedTensorAccessor<_Tp, _Size, _Traits, _Index>;

namespace detail {
template <class _Sizes, class _Tp, size_t _Size, template <class> class _Traits, class _Index>
using TensorAccessor = at::TensorAccessor<_Tp, _Size, _Traits, _Index>;
template <class _Item, class _Check, class _Tp, size_t _Size, template <class> class _Traits, class _Index>
using GenericPackedTensorAccessor = at::GenericPackedTensorAccessor<_Tp, _Size, _Traits, _Index>;
}  // namespace detail

}  // namespace torch::headeronly
