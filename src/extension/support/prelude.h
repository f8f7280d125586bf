// Stands ahead of each host view, and defines what dialect/host_view.hpp puts in it. It is C++11 with only reserved
// names. The lines before it define `__CUKILN_LINE_COUNT`, `__CUKILN_LINE_TAG` and `__CUKILN_PER_THREAD_STREAM`. Those
// after it apply `__CUKILN_MEMBER` to each name that a member may have, and define `_Members`.
extern "C" __attribute__((visibility("hidden"))) void __cukiln_launch(void*, void**, int);
extern "C" __attribute__((visibility("hidden"))) const char* __cukiln_join(const char*, int, const char*);

// nvcc's front end has these built in.
#define __nv_is_extended_device_lambda_closure_type(...) ::__cukiln::_Never<__VA_ARGS__>::_Is
#define __nv_is_extended_host_device_lambda_closure_type(...) ::__cukiln::_Never<__VA_ARGS__>::_Is
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) ::__cukiln::_Never<__VA_ARGS__>::_Is
#ifndef __clang__
#define __builtin_assume(...) ((void)0)
#endif

namespace __cukiln {

// It depends on its argument, so an assertion on it fails only in a template that is used.
template <class _Tp>
struct _Never {
  static const bool _Is = false;
};

// The values of `__LINE__`. They are written into the linked library, where the tag shows their place.
static volatile struct {
  char _tag[36];
  int _values[__CUKILN_LINE_COUNT + 1];
} __cukiln_lines = {__CUKILN_LINE_TAG, {}};

static inline int _line(int _entry) { return __cukiln_lines._values[_entry]; }

template <int _Entry>
static const char* _with_line(const char* _before, const char* _after) {
  static const char* const _text = __cukiln_join(_before, _line(_Entry), _after);
  return _text;
}

typedef unsigned long long _U64;
template <class... _Ts>
struct _List {};
template <class... _Lists>
struct _Join {
  typedef _List<> _Type;
};
template <class... _As>
struct _Join<_List<_As...>> {
  typedef _List<_As...> _Type;
};
template <class... _As, class... _Bs, class... _Rest>
struct _Join<_List<_As...>, _List<_Bs...>, _Rest...> : _Join<_List<_As..., _Bs...>, _Rest...> {};
template <class _Tp>
struct _Void {
  typedef void _Type;
};

// A type without its qualifiers and array bounds.
template <class _Tp>
struct _Plain {
  typedef _Tp _Type;
};
template <class _Tp>
struct _Plain<const _Tp> : _Plain<_Tp> {};
template <class _Tp>
struct _Plain<volatile _Tp> : _Plain<_Tp> {};
template <class _Tp>
struct _Plain<const volatile _Tp> : _Plain<_Tp> {};
template <class _Tp>
struct _Plain<_Tp* __restrict__> : _Plain<_Tp*> {};
template <class _Tp>
struct _Element : _Plain<_Tp> {};
template <class _Tp, __SIZE_TYPE__ _Length>
struct _Element<_Tp[_Length]> : _Element<_Tp> {};

// Zero for `void`, functions and incomplete types.
template <class _Tp, class = void>
struct _SizeOf {
  static const _U64 _Is = 0;
};
template <class _Tp>
struct _SizeOf<_Tp, typename _Void<char[sizeof(_Tp[1])]>::_Type> {
  static const _U64 _Is = sizeof(_Tp);
};

// The classes of values. extension/layout.cpp has the same list.
template <_U64 _Class, _U64 _Pointee = 0>
struct _KindIs {
  static const _U64 _Code = _Class, _PointeeSize = _Pointee;
};
template <class _Tp>
struct _Kind : _KindIs<__is_class(_Tp) || __is_union(_Tp) ? 0 : 1> {};
template <>
struct _Kind<float> : _KindIs<2> {};
template <>
struct _Kind<double> : _KindIs<2> {};
template <class _Tp>
struct _Kind<_Tp*> : _KindIs<3, _SizeOf<typename _Element<_Tp>::_Type>::_Is> {};

// One parameter or field, as extension/layout.hpp describes it.
template <_U64 _Level, _U64 _Which, _U64 _At, class _Tp>
struct _Row : _Kind<typename _Element<_Tp>::_Type> {
  static const _U64 _Depth = _Level, _Name = _Which, _Offset = _At, _Size = sizeof(_Tp), _Align = alignof(_Tp);
  typedef typename _Element<_Tp>::_Type _Bare;
};

template <_U64 _Level, bool _Follows, class _Tp>
struct _Members;
template <_U64 _Level, bool _Follows, class _Tp,
          bool = (__is_class(_Tp) || __is_union(_Tp)) && _SizeOf<_Tp>::_Is != 0 && (_Level <= 6)>
struct _MembersIfAny {
  typedef _List<> _Type;
};
template <_U64 _Level, bool _Follows, class _Tp>
struct _MembersIfAny<_Level, _Follows, _Tp, true> : _Members<_Level, _Follows, _Tp> {};

// Below a row lie the members of a struct, or those of the struct that a pointer leads to. One pointer is followed.
template <_U64 _Level, bool _Follows, class _Tp>
struct _Below : _MembersIfAny<_Level, _Follows, _Tp> {};
template <_U64 _Level, class _Tp>
struct _Below<_Level, true, _Tp*> : _MembersIfAny<_Level, false, typename _Element<_Tp>::_Type> {};
template <_U64 _Level, bool _Follows, _U64 _Which, _U64 _At, class _Tp>
struct _Tree : _Join<_List<_Row<_Level, _Which, _At, _Tp>>,
                     typename _Below<_Level + 1, _Follows, typename _Element<_Tp>::_Type>::_Type> {};

template <class _Member, class _Class>
typename _Void<char[sizeof(_Member[1])]>::_Type _data_member(_Member _Class::*);
#define __CUKILN_MEMBER(_Which, _Member)                                                \
  template <_U64 _Level, bool _Follows, class _Tp, class = void>                        \
  struct _Member_##_Which {                                                             \
    typedef _List<> _Type;                                                              \
  };                                                                                    \
  template <_U64 _Level, bool _Follows, class _Tp>                                      \
  struct _Member_##_Which<_Level, _Follows, _Tp, decltype(_data_member(&_Tp::_Member))> \
      : _Tree<_Level, _Follows, _Which, __builtin_offsetof(_Tp, _Member), decltype(_Tp::_Member)> {};

// The object has a symbol `_Seen<T>::_mark` for each class that kernels get, or get a pointer to.
template <class _Tp>
struct _Seen {
  static char _mark;
};
template <class _Tp>
char _Seen<_Tp>::_mark;
template <class _Tp, bool = __is_class(_Tp) && (_SizeOf<_Tp>::_Is > 1)>
struct _Sighting : _Seen<void> {};
template <class _Tp>
struct _Sighting<_Tp, true> : _Seen<_Tp> {};
template <class _Tp>
struct _Sighting<_Tp*, false> : _Sighting<typename _Element<_Tp>::_Type> {};

constexpr _U64 _mixed(_U64 _bits) { return (_bits ^ (_bits >> 29)) * 0xbf58476d1ce4e5b9 + 1; }
constexpr _U64 _hash(const _U64* _values, _U64 _count) {
  return _count == 1 ? _mixed(*_values)
                     : _mixed(_mixed(_hash(_values, _count / 2)) + _hash(_values + _count / 2, _count - _count / 2));
}

template <_U64... _Values>
struct _Numbers {
  static constexpr _U64 _All[] = {_Values...};
  static constexpr _U64 _Id = _hash(_All, sizeof...(_Values));
  _U64 _id = _Id;
  _U64 _values[sizeof...(_Values)] = {_Values...};
};

// The stubs with the same parameters share one layout. It is read from the object file, and never by the program.
template <class... _Rs>
struct __attribute__((visibility("hidden"))) _Layout {
  typedef _Numbers<7 * sizeof...(_Rs), _Rs::_Depth..., _Rs::_Name..., _Rs::_Offset..., _Rs::_Size..., _Rs::_Align...,
                   _Rs::_Code..., _Rs::_PointeeSize...>
      _Columns;
  _Columns _columns;
  const char* _seen[sizeof...(_Rs) + 1] = {&_Sighting<typename _Rs::_Bare>::_mark..., nullptr};
  static _Layout _only;
};
template <class... _Rs>
_Layout<_Rs...> _Layout<_Rs...>::_only;

// It starts as `cukiln_stub` does. It is a constant until a launch, so the id can be read from the object file.
template <class _Rows>
struct _RecordOf;
template <class... _Rs>
struct _RecordOf<_List<_Rs...>> {
  void* _kernel = nullptr;
  _U64 _layout_id = _Layout<_Rs...>::_Columns::_Id;
  const void* _layout = &_Layout<_Rs...>::_only;
};

// Where the driver finds a parameter's bytes. A reference is passed as an address.
template <class _Tp>
struct _Argument {
  typedef _Tp _Passed;
  __attribute__((always_inline)) _Argument(const volatile _Tp& _value)
      : _address((const volatile void*)__builtin_addressof(_value)) {}
  __attribute__((always_inline)) const volatile void* _bytes() const { return _address; }
  const volatile void* _address;
};
template <class _Tp>
struct _Argument<_Tp&> {
  typedef _Tp* _Passed;
  _Argument(_Tp& _value) : _address(__builtin_addressof(_value)) {}
  const volatile void* _bytes() const { return &_address; }
  _Tp* _address;
};

// The qualifiers of a parameter are no part of its kernel's type.
template <class... _Ps>
struct _Stub {
  typedef _RecordOf<typename _Join<
      typename _Tree<0, true, 0, 0, typename _Argument<typename _Plain<_Ps>::_Type>::_Passed>::_Type...>::_Type>
      _Record;
  __attribute__((always_inline)) static void _launch(_Record* _record, _Argument<_Ps>... _arguments) {
    const volatile void* _addresses[] = {_arguments._bytes()..., nullptr};
    __cukiln_launch(_record, const_cast<void**>(_addresses), __CUKILN_PER_THREAD_STREAM);
  }
};

}  // namespace __cukiln
