// torch's `Tensor` and `ArrayRef` for a trial; src/dialect/complete_tensors.cpp defines the two lists of names.
//
// The classes have the size, the constructors and the member types of torch's. To use any other member, an operator or
// a function on one is an error, even in a test. So if code compiles to the same with these classes as with incomplete
// ones, it does not depend on them. Nothing here is ever run.

namespace at {
class Tensor;
}
namespace torch::stable {
class Tensor;
}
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
                "device code uses or tests a member or a function of torch's Tensor or ArrayRef");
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
#define __CUKILN_FRIEND_OPERATOR(_Name)                                 \
  template <class _Left, class _Right, bool = _Unknown<_Left>::__value> \
  friend void _Name(_Left&&, _Right&&) {}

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
  __CUKILN_EACH_OPERATOR(__CUKILN_FRIEND_OPERATOR)
};

// A `using namespace at` also finds torch's functions for a class that converts to a tensor, or that holds tensors.
template <class _Tp>
_Tp&& __some();
void __take_tensor(const at::Tensor&);
template <template <class...> class _Container, class... _Rest>
void __take_tensor(const _Container<at::Tensor, _Rest...>&);
template <class _Tp, class = decltype(__cukiln_tensors::__take_tensor(__some<_Tp>()))>
constexpr bool __gives_tensor(int) {
  return true;
}
template <class _Tp>
constexpr bool __gives_tensor(...) {
  return false;
}
template <bool _HasTensor, class... _Args>
struct _UnknownIf {};
template <class... _Args>
struct _UnknownIf<true, _Args...> : _Unknown<_Args...> {};
template <class... _Args>
using _NeverChosen = typename _UnknownIf<(__gives_tensor<_Args>(0) || ...), _Args...>::__missing;

#define __CUKILN_FUNCTION(_Name)                            \
  template <class... _Args, class = _NeverChosen<_Args...>> \
  void _Name(_Args&&...);
#define __CUKILN_OPERATOR(_Name)                                            \
  template <class _Left, class _Right, class = _NeverChosen<_Left, _Right>> \
  void _Name(_Left&&, _Right&&);

namespace __functions {
__CUKILN_EACH_FUNCTION(__CUKILN_FUNCTION)
__CUKILN_EACH_OPERATOR(__CUKILN_OPERATOR)
}  // namespace __functions

}  // namespace __cukiln_tensors

using namespace __cukiln_tensors::__functions;

class at::Tensor : public __cukiln_tensors::_TensorMembers<at::Tensor>, __cukiln_tensors::_Functions {
 public:
  struct TensorBase;

  Tensor() noexcept;
  explicit Tensor(decltype(nullptr));
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&) & noexcept;
  Tensor& operator=(const Tensor&) &&;
  // This one fills a view with a number.
  Tensor& operator=(__cukiln::_Anything) &&;
  ~Tensor();

 private:
  void* __impl;
};

class torch::stable::Tensor : public __cukiln_tensors::_TensorMembers<torch::stable::Tensor>,
                              __cukiln_tensors::_Functions {
 public:
  Tensor();
  explicit Tensor(decltype(nullptr));
  Tensor(const Tensor&) noexcept;
  Tensor& operator=(const Tensor&) noexcept;
  ~Tensor();

 private:
  void* __shared_handle[2];
};

template <class _Tp>
class c10::ArrayRef : public __cukiln_tensors::_Members<c10::ArrayRef<_Tp>>, __cukiln_tensors::_Functions {
 public:
  using value_type = _Tp;
  using size_type = __cukiln_tensors::_Size;
  using iterator = const _Tp*;
  using const_iterator = const _Tp*;
  struct reverse_iterator;

  constexpr ArrayRef() {}
  constexpr ArrayRef(const _Tp&) {}
  constexpr ArrayRef(const _Tp*, size_type) {}
  constexpr ArrayRef(const _Tp*, const _Tp*) {}
  constexpr ArrayRef(const std::initializer_list<_Tp>&) {}
  template <size_type _Count>
  constexpr ArrayRef(const _Tp (&)[_Count]) {}
  template <class _Container, class = decltype(static_cast<const _Tp*>(__cukiln_tensors::__some<_Container>().data()))>
  ArrayRef(const _Container&);

 private:
  const _Tp* __start = nullptr;
  size_type __length = 0;
};

// The signature of a kernel describes what its pointers lead to, which must be the same as for an incomplete class.
namespace __cukiln {
template <>
struct _Extent<at::Tensor> : _Extent<void> {};
template <>
struct _Extent<torch::stable::Tensor> : _Extent<void> {};
template <class _Tp>
struct _Extent<c10::ArrayRef<_Tp>, typename _Void<char[sizeof(c10::ArrayRef<_Tp>)]>::_Type> : _Extent<void> {};
}  // namespace __cukiln
