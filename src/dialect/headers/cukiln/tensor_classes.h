// torch's `Tensor` and `ArrayRef`; src/dialect/tensor_classes.cpp defines the lists of names.
//
// The classes have the size, the constructors and the member types of torch's, and `ArrayRef` has the members that read
// it. To use any other member, an operator or a function on one is an error, even in a test. A tensor's constructors
// are never defined, so a kernel cannot run one.

namespace std {
template <class _Iterator>
class reverse_iterator;
}
namespace at {
class Tensor;
}
namespace torch {
namespace stable {
class Tensor;
}
}  // namespace torch
namespace c10 {
template <class _Tp>
class ArrayRef;
}

namespace __cukiln_tensors {

using _Size = decltype(sizeof(0));

// src/compiler/diagnostics.cpp knows the start of this message.
template <class... _Parts>
struct _Unknown {
  static_assert(sizeof...(_Parts) == 0,
                "device code uses or tests a member or a function of torch's Tensor or ArrayRef, which NVRTC does not "
                "get; compiler='nvcc' gets them");
  static constexpr bool __value = false;
};

// Any use of such a member needs the type of its result, and so its body.
#define __CUKILN_MEMBER(_Name) \
  static auto _Name(...) { return _Unknown<_Tag>::__value; }
#define __CUKILN_MEMBER_OPERATOR(_Name) \
  auto _Name(__cukiln::_Anything) const volatile { return _Unknown<_Tag>::__value; }
// The last overload is for an address that is taken for a known type.
#define __CUKILN_TEMPLATE(_Name, ...)                                                  \
  __CUKILN_MEMBER(_Name)                                                               \
  template <__VA_ARGS__>                                                               \
  __CUKILN_MEMBER(_Name)                                                               \
  template <class..., class _Gives, class... _Takes, bool = _Unknown<_Gives>::__value> \
  _Gives _Name(_Takes...) const;
#define __CUKILN_ACCESSOR(_Name) __CUKILN_TEMPLATE(_Name, class, _Size, template <class> class...)

// Such a function is an error as soon as the compiler considers it.
#define __CUKILN_FRIEND(_Name)                                        \
  template <class... _Args, bool = _Unknown<void, _Args...>::__value> \
  friend void _Name(_Args&&...) {}

// clang-format off
#define __CUKILN_EACH_OPERATOR(_Do)                                                                                  \
  _Do(operator+) _Do(operator-) _Do(operator*) _Do(operator/) _Do(operator%) _Do(operator&) _Do(operator|)           \
  _Do(operator^) _Do(operator<<) _Do(operator<) _Do(operator<=) _Do(operator>) _Do(operator>=) _Do(operator==)       \
  _Do(operator!=)
#define __CUKILN_EACH_MEMBER_OPERATOR(_Do)                                                                           \
  _Do(operator[]) _Do(operator+=) _Do(operator-=) _Do(operator*=) _Do(operator/=) _Do(operator&=) _Do(operator|=)    \
  _Do(operator^=)
// clang-format on

template <class _Tag>
struct _Members {
  __CUKILN_EACH_MEMBER(__CUKILN_MEMBER)
  __CUKILN_EACH_MEMBER_OPERATOR(__CUKILN_MEMBER_OPERATOR)
  auto operator-() const volatile { return _Unknown<_Tag>::__value; }
  auto operator~() const volatile { return _Unknown<_Tag>::__value; }
};

template <class _Tag>
struct _TensorMembers : _Members<_Tag> {
  __CUKILN_TEMPLATE(data, class)
  __CUKILN_TEMPLATE(data_ptr, class)
  __CUKILN_TEMPLATE(const_data_ptr, class)
  __CUKILN_TEMPLATE(mutable_data_ptr, class)
  __CUKILN_TEMPLATE(item, class)
  __CUKILN_TEMPLATE(register_hook, class)
  __CUKILN_ACCESSOR(accessor)
  __CUKILN_ACCESSOR(packed_accessor32)
  __CUKILN_ACCESSOR(packed_accessor64)
  __CUKILN_TEMPLATE(generic_packed_accessor, class, _Size, template <class> class = _Members, class = void)
};

// The functions that an argument leads the compiler to.
struct _Functions {
  __CUKILN_EACH_FUNCTION(__CUKILN_FRIEND)
};

// A tensor's `data` is a template, which no call without arguments can use.
template <class _Tp>
struct _UnlessTensor {
  using _Type = _Tp;
};
template <>
struct _UnlessTensor<at::Tensor> {};
template <>
struct _UnlessTensor<torch::stable::Tensor> {};

template <class _Pointer, class _Tp>
struct _PointsTo {};
template <class _Tp>
struct _PointsTo<_Tp*, _Tp> : __cukiln::_Void<_Tp> {};
template <class _Tp>
struct _PointsTo<const _Tp*, _Tp> : __cukiln::_Void<_Tp> {};

// A `using namespace at` also finds torch's functions for a class that converts to a tensor, or that holds tensors.
template <class _Tp>
_Tp&& __some();
void __take_tensor(const at::Tensor&);
template <template <class...> class _Container, class... _Rest>
void __take_tensor(const _Container<at::Tensor, _Rest...>&);
template <class _Tp, class = void>
struct _UnknownIfTensor {};
template <class _Tp>
struct _UnknownIfTensor<_Tp, decltype(__cukiln_tensors::__take_tensor(__some<_Tp>()))> : _Unknown<_Tp> {};
// It looks at each argument, and then takes the function out of the running.
template <class... _Args>
using _NeverChosen = typename __cukiln::_Numbers<sizeof(_UnknownIfTensor<_Args>)...>::__missing;

#define __CUKILN_FUNCTION(_Name)                            \
  template <class... _Args, class = _NeverChosen<_Args...>> \
  void _Name(_Args&&...);
namespace __functions {
__CUKILN_EACH_GLOBAL_FUNCTION(__CUKILN_FUNCTION)
}

void __refuse_tensor(...);
void __refuse_tensor(const at::Tensor&) = delete;

// An operator's other operand, such as a number or a stream.
struct _NoTensor {
  template <class _Tp, class = decltype(__cukiln_tensors::__refuse_tensor(__some<_Tp>()))>
  _NoTensor(const _Tp&);
};

// An operator takes one of the classes on either side, and is an error only if it is chosen.
#define __CUKILN_OPERATOR_OF(_Name, _Left, _Right) \
  template <class _Tp = void>                      \
  auto _Name(const _Left&, const _Right&) {        \
    return _Unknown<_Tp>::__value;                 \
  }
#define __CUKILN_OPERATORS_OF(_Name, _Class)     \
  __CUKILN_OPERATOR_OF(_Name, _Class, _Class)    \
  __CUKILN_OPERATOR_OF(_Name, _Class, _NoTensor) \
  __CUKILN_OPERATOR_OF(_Name, _NoTensor, _Class)
#define __CUKILN_TENSOR_OPERATORS(_Name) __CUKILN_OPERATORS_OF(_Name, at::Tensor)

inline namespace __operators {
__CUKILN_EACH_OPERATOR(__CUKILN_TENSOR_OPERATORS)
__CUKILN_OPERATORS_OF(operator==, c10::ArrayRef<_Tp>)
__CUKILN_OPERATORS_OF(operator!=, c10::ArrayRef<_Tp>)
__CUKILN_OPERATORS_OF(operator<<, c10::ArrayRef<_Tp>)
}  // namespace __operators

// What a tensor is made from.
struct _Handle {
  _Handle();
  _Handle(decltype(nullptr));
};

// As in torch, the fields lie in bases. That decides some traits, and makes `Tensor({})` ambiguous.
class TensorBase : public _TensorMembers<TensorBase>, _Functions {
 public:
  TensorBase() noexcept;
  TensorBase(const TensorBase&);
  TensorBase(TensorBase&&) noexcept;
  ~TensorBase();

 private:
  void* __impl;
};

template <class _Tp>
class _Span : public _Members<_Span<_Tp>>, _Functions {
 public:
  constexpr _Size size() const { return __length; }
  constexpr bool empty() const { return __length == 0; }
  constexpr const _Tp* data() const { return __start; }
  constexpr const _Tp* begin() const { return __start; }
  constexpr const _Tp* end() const { return __start + __length; }
  constexpr const _Tp& operator[](_Size __index) const { return __start[__index]; }

 protected:
  constexpr _Span(const _Tp* __first, _Size __count) : __start(__first), __length(__count) {}

  const _Tp* __start;
  _Size __length;
};

}  // namespace __cukiln_tensors

using namespace __cukiln_tensors::__functions;
#ifdef __cukiln_opens_torch
using namespace __cukiln_tensors::__operators;
#endif

class at::Tensor : public __cukiln_tensors::TensorBase {
 public:
  Tensor() noexcept;
  explicit Tensor(__cukiln_tensors::_Handle);
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  explicit Tensor(const TensorBase&);
  Tensor(TensorBase&&);
  Tensor& operator=(const TensorBase&) & noexcept;
  Tensor& operator=(TensorBase&&) & noexcept;
  Tensor& operator=(const Tensor&) & noexcept;
  Tensor& operator=(const Tensor&) &&;
  Tensor& operator=(Tensor&&) & noexcept;
  Tensor& operator=(Tensor&&) &&;
  // It stands for the one that fills a view with a number.
  template <class _Other = void>
  auto operator=(__cukiln::_Anything) && {
    return __cukiln_tensors::_Unknown<_Other>::__value;
  }
};

class torch::stable::Tensor : public __cukiln_tensors::_TensorMembers<torch::stable::Tensor>,
                              __cukiln_tensors::_Functions {
 public:
  Tensor();
  explicit Tensor(decltype(nullptr));
  Tensor(const Tensor&) noexcept;
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&) noexcept;
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

 private:
  void* __shared_handle[2];
};

template <class _Tp>
class c10::ArrayRef : public __cukiln_tensors::_Span<_Tp> {
  using _Base = __cukiln_tensors::_Span<_Tp>;

 public:
  using value_type = _Tp;
  using size_type = __cukiln_tensors::_Size;
  using iterator = const _Tp*;
  using const_iterator = const _Tp*;
  using reverse_iterator = std::reverse_iterator<iterator>;

  constexpr ArrayRef() : _Base(nullptr, 0) {}
  constexpr ArrayRef(const _Tp& __only) : _Base(&__only, 1) {}
  constexpr ArrayRef(const _Tp* __first, size_type __count) : _Base(__first, __count) {}
  constexpr ArrayRef(const _Tp* __first, const _Tp* __end) : _Base(__first, __end - __first) {}
  constexpr ArrayRef(const std::initializer_list<_Tp>& __list)
      : _Base(__list.size() == 0 ? nullptr : __list.begin(), __list.size()) {}
  template <size_type _Count>
  constexpr ArrayRef(const _Tp (&__items)[_Count]) : _Base(__items, _Count) {}
  template <
      class _Container,
      class _Data =
          decltype(__cukiln_tensors::__some<typename __cukiln_tensors::_UnlessTensor<_Container>::_Type>().data()),
      class = typename __cukiln_tensors::_PointsTo<_Data, _Tp>::_Type>
  ArrayRef(const _Container&);

  // What is assigned must outlive the view.
  template <class _Other, class = typename __cukiln_tensors::_PointsTo<const _Other*, _Tp>::_Type>
  ArrayRef& operator=(_Other&&) = delete;
  template <class _Other, class = typename __cukiln_tensors::_PointsTo<const _Other*, _Tp>::_Type>
  ArrayRef& operator=(std::initializer_list<_Other>) = delete;
};

// The signature of a kernel must not look into these classes, and knows no size of one that a pointer leads to.
namespace __cukiln {
template <>
struct _Extent<at::Tensor> : _Extent<void> {};
template <>
struct _Extent<torch::stable::Tensor> : _Extent<void> {};
template <class _Tp>
struct _Extent<c10::ArrayRef<_Tp>, typename _Void<char[sizeof(c10::ArrayRef<_Tp>)]>::_Type> : _Extent<void> {};

struct _HasOnlyPrivateFields {
  typedef _List<> _Type;
  enum : bool { _Is = true };
};
template <>
struct _Hides<at::Tensor, true> : _HasOnlyPrivateFields {};
template <>
struct _Hides<torch::stable::Tensor, true> : _HasOnlyPrivateFields {};
template <class _Tp>
struct _Hides<c10::ArrayRef<_Tp>, true> : _HasOnlyPrivateFields {};
template <_U64 _Level, bool _Follows>
struct _MembersIfAny<_Level, _Follows, at::Tensor, true> : _HasOnlyPrivateFields {};
template <_U64 _Level, bool _Follows>
struct _MembersIfAny<_Level, _Follows, torch::stable::Tensor, true> : _HasOnlyPrivateFields {};
template <_U64 _Level, bool _Follows, class _Tp>
struct _MembersIfAny<_Level, _Follows, c10::ArrayRef<_Tp>, true> : _HasOnlyPrivateFields {};
}  // namespace __cukiln
