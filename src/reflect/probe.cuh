// Makes the compiler describe a kernel's parameters, and the values of constants, in the same compile as the kernel.
//
// It is included ahead of every source. `_note<T>` is a kernel that is declared and never defined, so naming it emits
// no code, while its mangled name spells out `T`: lists of numbers and of types. src/reflect/probe.cpp writes the
// expressions and reads the names. Only reserved identifiers appear here, since the macros of the command line are in
// effect, and only C++11. Constants are enumerators, since NVRTC would emit a variable for each static member.
namespace __cukiln {

typedef unsigned long long _U64;
template <_U64... _Vs>
struct _Numbers {};
template <class... _Ts>
struct _List {};
#ifdef __CUDACC_RTC__
// With a type from an anonymous namespace, having no definition would be an error.
#pragma nv_diag_suppress 114
template <class _Subject>
__global__ void _note();
#pragma nv_diag_default 114
#else
// nvcc must find it defined, and a variable is the easier to take out of the PTX again.
template <class _Subject>
__device__ char _note;
#endif

template <class _Tp>
__device__ _Tp& _value();
template <class _Tp>
struct _Void {
  typedef void _Type;
};
template <bool _Cond, class _Then, class _Else>
struct _If {
  typedef _Then _Type;
};
template <class _Then, class _Else>
struct _If<false, _Then, _Else> {
  typedef _Else _Type;
};
template <class _Lhs, class _Rhs>
struct _Same {
  enum : bool { _Is = false };
};
template <class _Tp>
struct _Same<_Tp, _Tp> {
  enum : bool { _Is = true };
};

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
template <class... _As, class... _Bs, class... _Cs, class... _Ds, class... _Es, class... _Rest>
struct _Join<_List<_As...>, _List<_Bs...>, _List<_Cs...>, _List<_Ds...>, _List<_Es...>, _Rest...>
    : _Join<_List<_As..., _Bs..., _Cs..., _Ds..., _Es...>, _Rest...> {};

// A type without its qualifiers and array bounds.
template <class _Tp>
struct _Plain {
  typedef _Tp _Type;
  enum : bool { _Const = false };
};
template <class _Tp>
struct _Plain<const _Tp> : _Plain<_Tp> {
  enum : bool { _Const = true };
};
template <class _Tp>
struct _Plain<volatile _Tp> : _Plain<_Tp> {};
template <class _Tp>
struct _Plain<const volatile _Tp> : _Plain<const _Tp> {};
template <class _Tp>
struct _Plain<_Tp* __restrict__> : _Plain<_Tp*> {};
template <class _Tp>
struct _Element : _Plain<_Tp> {
  enum : _U64 { _Count = 0 };
};
template <class _Tp, _U64 _Length>
struct _Element<_Tp[_Length]> : _Element<_Tp> {
  enum : _U64 { _Count = _Length * (_Element<_Tp>::_Count + !_Element<_Tp>::_Count) };
};

// Zero for `void`, functions and incomplete types.
template <class _Tp, class = void>
struct _Extent {
  enum : _U64 { _Size = 0, _Align = 0 };
};
template <class _Tp>
struct _Extent<_Tp, typename _Void<char[sizeof(_Tp)]>::_Type> {
  enum : _U64 { _Size = sizeof(_Tp), _Align = alignof(_Tp) };
};
template <>
struct _Extent<void> {
  enum : _U64 { _Size = 0, _Align = 0 };
};

// The lane of a type is what its elements are made of. src/reflect/probe.cpp has the same list.
enum { _OfOther, _OfBool, _OfSigned, _OfUnsigned, _OfFloat, _OfRaw, _OfNamed, _OfComplex, _OfAddress };
template <_U64 _Which, _U64 _Bytes, class _Class = _List<>>
struct _LaneIs {
  enum : _U64 { _Code = _Which, _Width = _Bytes };
  typedef _Class _Names;
};
template <class _Tp>
struct _Lane;

// `__half` and its like are told by name, which costs the user's code no declaration of them.
template <class _Tp, class = void>
struct _ClassLane : _If<sizeof(_Tp) <= 4 && !__is_empty(_Tp), _LaneIs<_OfNamed, sizeof(_Tp), _List<_Tp>>,
                        _LaneIs<_OfOther, 0>>::_Type {};
template <class _Tp>
struct _ClassLane<_Tp, typename _Void<decltype(_value<_Tp>().imag())>::_Type>
    : _If<sizeof(_Tp) == 2 * sizeof(_value<_Tp>().imag()) && (sizeof(_Tp) > 4), _LaneIs<_OfComplex, sizeof(_Tp)>,
          _ClassLane<_Tp, int>>::_Type {};

// A vector is a struct of nothing but x, y, z and w of one type.
template <class _Tp, class _Part, class = void>
struct _HasZ {
  enum : _U64 { _Is = 0 };
};
template <class _Tp, class _Part>
struct _HasZ<_Tp, _Part, typename _Void<decltype(_Tp::z)>::_Type> : _Same<_Part, decltype(_Tp::z)> {};
template <class _Tp, class _Part, class = void>
struct _HasW {
  enum : _U64 { _Is = 0 };
};
template <class _Tp, class _Part>
struct _HasW<_Tp, _Part, typename _Void<decltype(_Tp::w)>::_Type> : _Same<_Part, decltype(_Tp::w)> {};
template <class _Tp, class = void>
struct _VectorLane : _ClassLane<_Tp> {};
template <class _Tp>
struct _VectorLane<_Tp, typename _Void<char[sizeof(decltype(_Tp::x)) + sizeof(decltype(_Tp::y))]>::_Type>
    : _If<_Same<decltype(_Tp::x), decltype(_Tp::y)>::_Is &&
              sizeof(_Tp) ==
                  sizeof(_Tp::x) * (2 + _HasZ<_Tp, decltype(_Tp::x)>::_Is + _HasW<_Tp, decltype(_Tp::x)>::_Is),
          _Lane<typename _Element<decltype(_Tp::x)>::_Type>, _LaneIs<_OfOther, 0>>::_Type {};

template <class _Tp, bool _IsEnum, bool _IsClass>
struct _LaneOf : _LaneIs<_OfOther, 0> {};
template <class _Tp>
struct _LaneOf<_Tp, true, false> : _If<__is_enum(_Tp) && sizeof(_Tp) == 1 && _Same<__underlying_type(_Tp), char>::_Is,
                                       _LaneIs<_OfSigned, 1>, _Lane<__underlying_type(_Tp)>>::_Type {};
template <class _Tp>
struct _LaneOf<_Tp, false, true> : _VectorLane<_Tp> {};
template <class _Tp>
struct _Lane : _LaneOf<_Tp, __is_enum(_Tp), __is_class(_Tp) && _Extent<_Tp>::_Size != 0> {};
template <class _Tp>
struct _Lane<_Tp*> : _LaneIs<_OfAddress, 8> {};
template <>
struct _Lane<void> : _LaneIs<_OfRaw, 0> {};
#define __CUKILN_LANE(_Tp, _Which) \
  template <>                      \
  struct _Lane<_Tp> : _LaneIs<_Which, sizeof(_Tp)> {};
__CUKILN_LANE(bool, _OfBool)
__CUKILN_LANE(char, _OfRaw)
__CUKILN_LANE(float, _OfFloat)
__CUKILN_LANE(double, _OfFloat)
__CUKILN_LANE(signed char, _OfSigned)
__CUKILN_LANE(short, _OfSigned)
__CUKILN_LANE(int, _OfSigned)
__CUKILN_LANE(long, _OfSigned)
__CUKILN_LANE(long long, _OfSigned)
__CUKILN_LANE(unsigned char, _OfUnsigned)
__CUKILN_LANE(unsigned short, _OfUnsigned)
__CUKILN_LANE(unsigned, _OfUnsigned)
__CUKILN_LANE(unsigned long, _OfUnsigned)
__CUKILN_LANE(unsigned long long, _OfUnsigned)
#undef __CUKILN_LANE

// The flags of a leaf. src/reflect/probe.cpp has the same list.
enum {
  _IsAddress = 1,
  _ToConst = 2,
  _IsReference = 4,
  _IsEnumerated = 8,
  _IsConstructed = 16,
  _HidesMembers = 32,
  _StartsAtZero = 64
};

// A plain type has no constructor or member initialiser to run, so all of `_Tp{}` is zero.
template <class _Tp, class = void>
struct _IsPlain {
  enum : bool { _Is = __is_empty(_Tp) || __is_trivially_constructible(_Tp) };
};
// A const member takes the default constructor away, and leaves the struct as plain as it was.
template <class _Tp>
struct _IsPlain<_Tp, typename _If<__has_trivial_constructor(_Tp) && sizeof(_Tp{}) != 0, void, int>::_Type> {
  enum : bool { _Is = true };
};

// C++ cannot list a struct's members, so each name that the user's files declare in a struct is tried. There may be
// thousands, so src/reflect/member_names.cpp writes them in groups, and one test passes over a whole group. A group is:
//
//   template <> struct _Group<7> {
//     _Byte a, b;
//     static _Absent _find(...);
//     template <class T> static constexpr _Found<decltype(&T::a)> _find(T*, _Numbers<0>*);
//     template <class T> static constexpr _Found<decltype(&T::b)> _find(T*, _Numbers<1>*);
//     template <class T> static _List<decltype(&T::a), decltype(&T::b)> _find_all(T*);
//   };
template <_U64 _Which>
struct _Group;
typedef char _Byte;
struct _Absent {};
template <class _Pointer>
struct _Found {
  _Pointer _Address;
  _U64 _Offset;
};
enum : _U64 { _GroupSize = 16 };
typedef _Numbers<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15> _Slots;

// The groups, in nested lists. The text that follows the user's source specialises this for `_Tp*`.
template <class _Tp>
struct _Groups {
  typedef _List<> _Type;
};

// Joins the lists that `_Visitor` gives for each group.
template <class _Visitor, class _Node>
struct _ForEachGroup;
template <class _Visitor, _U64 _Which>
struct _ForEachGroup<_Visitor, _Group<_Which>> : _Visitor::template _In<_Which> {};
template <class _Visitor, class... _Nodes>
struct _ForEachGroup<_Visitor, _List<_Nodes...>> : _Join<typename _ForEachGroup<_Visitor, _Nodes>::_Type...> {};

// Whether no member of `_Tp` by the name in a slot can be reached. With no slot, it tests all the group's names.
template <_U64 _Which, class _Tp, class _Slot = decltype(nullptr)>
__device__ char _lacks(decltype(_Group<_Which>::_find((_Tp*)0, _Slot()))*);
template <_U64 _Which, class _Tp, class _Slot = decltype(nullptr)>
__device__ int _lacks(...);
#define __CUKILN_LACKS(...) (sizeof(_lacks<__VA_ARGS__>((_Absent*)0)) == 1)

// Lookup ignores access. So in a class that derives both from a struct and from a group, a name is ambiguous exactly if
// the struct has it. If it cannot be reached from outside, it is private or a bit field.
template <class _Tp, _U64 _Which>
struct _WithGroup : _Tp, _Group<_Which> {};
template <class _Tp, _U64 _Which, class _AllSlots>
struct _HiddenInGroup;
template <class _Tp, _U64 _Which, _U64... _Ss>
struct _HiddenInGroup<_Tp, _Which, _Numbers<_Ss...>>
    : _Join<typename _If<!__CUKILN_LACKS(_Which, _Group<_Which>, _Numbers<_Ss>*) &&
                             __CUKILN_LACKS(_Which, _WithGroup<_Tp, _Which>, _Numbers<_Ss>*) &&
                             __CUKILN_LACKS(_Which, _Tp, _Numbers<_Ss>*),
                         _List<_Tp>, _List<>>::_Type...> {};
template <class _Tp>
struct _HiddenNames {
  template <_U64 _Which, class = void>
  struct _In : _HiddenInGroup<_Tp, _Which, _Slots> {};
  template <_U64 _Which>
  struct _In<_Which, typename _Void<decltype(_Group<_Which>::_find_all((_WithGroup<_Tp, _Which>*)0))>::_Type> {
    typedef _List<> _Type;
  };
};
template <class _Tp, bool _CanDerive = __is_class(_Tp) && !__is_final(_Tp)>
struct _Hides {
  enum : bool { _Is = !__is_standard_layout(_Tp) };
};
template <class _Tp>
struct _Hides<_Tp, true> {
  typedef typename _ForEachGroup<_HiddenNames<_Tp>, typename _Groups<_Tp*>::_Type>::_Type _Hidden;
  enum : bool { _Is = !_Same<_Hidden, _List<>>::_Is };
};
template <class _Tp, bool = _IsPlain<_Tp>::_Is>
struct _Construction {
  enum : _U64 { _Flags = 0 };
};
template <class _Tp>
struct _Construction<_Tp, false> {
  enum : _U64 { _Flags = _IsConstructed + _HidesMembers * _Hides<_Tp>::_Is };
};

template <class _Tp>
struct _Target : _Lane<_Tp> {
  typedef void _Pointee;
  enum : _U64 { _Flags = _IsEnumerated * __is_enum(_Tp) + _Construction<_Tp>::_Flags };
  enum : _U64 { _PointeeSize = 0, _PointeeAlign = 0 };
};
template <class _Tp>
struct _Target<_Tp*> : _Lane<typename _Element<_Tp>::_Type> {
  typedef typename _Element<_Tp>::_Type _Pointee;
  enum : _U64 { _Flags = _IsAddress + _ToConst * _Element<_Tp>::_Const };
  enum : _U64 { _PointeeSize = _Extent<_Pointee>::_Size, _PointeeAlign = _Extent<_Pointee>::_Align };
};

// Dividing by it is the one way to see the sign of a zero that every NVRTC allows in a constant expression.
__device__ constexpr bool _is_negative(double _real) { return _real < 0 || (_real == 0 && 1 / _real < 0); }

// A check tells whether the part of a value that a leaf stands for is zero.
struct _EqualsZero {
  template <class _Tp>
  __device__ static constexpr bool _holds(const _Tp& _given) {
    return !static_cast<bool>(_given);
  }
  __device__ static constexpr bool _holds(double _given) { return _given == 0 && !_is_negative(_given); }
  __device__ static constexpr bool _holds(float _given) { return _holds(static_cast<double>(_given)); }
};
struct _CannotTell {
  template <class _Tp>
  __device__ static constexpr bool _holds(const _Tp&) {
    return false;
  }
};
template <class _Check>
struct _ForEachElement {
  template <class _Tp>
  __device__ static constexpr bool _holds(const _Tp& _given) {
    return _Check::_holds(_given);
  }
  // It halves the range, to stay within the compiler's limit on recursion.
  template <class _Tp, _U64 _Length>
  __device__ static constexpr bool _holds(const _Tp (&_given)[_Length], _U64 _first = 0, _U64 _count = _Length) {
    return _count == 1 ? _holds(_given[_first])
                       : _holds(_given, _first, _count / 2) && _holds(_given, _first + _count / 2, _count - _count / 2);
  }
};
template <class _Name, class _Check>
struct _InMember {
  template <class _Tp>
  __device__ static constexpr bool _holds(const _Tp& _given) {
    return _ForEachElement<_Check>::_holds(((const typename _Name::_Owner&)_given).*_Name::_found()._Address);
  }
};

// One parameter or field. `_Which` counts through the member names that were offered.
template <_U64 _Level, _U64 _Which, _U64 _At, class _Tp, class _Bare = typename _Element<_Tp>::_Type>
struct _Leaf : _Target<_Bare> {
  enum : _U64 { _Depth = _Level, _Name = _Which, _Offset = _At, _Count = _Element<_Tp>::_Count };
  enum : _U64 { _Size = sizeof(_Bare), _Align = alignof(_Tp) };
  enum : bool { _IsEmpty = __is_empty(_Bare) };
  typedef typename _If<__is_class(_Bare) || __is_union(_Bare), _CannotTell, _EqualsZero>::_Type _Check;
};

// A leaf as the struct that holds it sees it, and as a pointer to that struct does.
template <class _Holder, class _Inner>
struct _Within : _Inner {
  typedef _InMember<_Holder, typename _Inner::_Check> _Check;
};
template <class _Inner>
struct _Within<void, _Inner> : _Inner {
  typedef _CannotTell _Check;
};
template <class _Holder, class _Leaves>
struct _AllWithin;
template <class _Holder, class... _Ls>
struct _AllWithin<_Holder, _List<_Ls...>> {
  typedef _List<_Within<_Holder, _Ls>...> _Type;
};

// The leaves of a struct's members.
template <_U64 _Level, bool _Follows, class _Tp>
struct _Members;
template <_U64 _Level, bool _Follows, class _Tp,
          bool _Opens = (__is_class(_Tp) || __is_union(_Tp)) && !__is_empty(_Tp) && (_Level <= 6)>
struct _MembersIfAny {
  typedef _List<> _Type;
};
template <_U64 _Level, bool _Follows, class _Tp>
struct _MembersIfAny<_Level, _Follows, _Tp, true>
    : _ForEachGroup<_Members<_Level, _Follows, _Tp>, typename _Groups<_Tp*>::_Type> {};

// What lies below a leaf: a struct's members, or those of the struct that a pointer leads to. Only one pointer is
// followed, and none to `__half` and its like.
template <_U64 _Level, class _Tp, bool = (_Extent<_Tp>::_Size > 2)>
struct _Pointed {
  typedef _List<> _Type;
};
template <_U64 _Level, class _Tp>
struct _Pointed<_Level, _Tp, true>
    : _AllWithin<void, typename _MembersIfAny<_Level, false,
                                              typename _If<__is_trivially_copyable(_Tp), _Tp, int>::_Type>::_Type> {};
template <_U64 _Level, bool _Follows, class _Tp>
struct _Below : _MembersIfAny<_Level, _Follows, _Tp> {};
template <_U64 _Level, class _Tp>
struct _Below<_Level, true, _Tp*> : _Pointed<_Level, typename _Element<_Tp>::_Type> {};
template <_U64 _Level, bool _Follows, _U64 _Which, _U64 _At, class _Tp>
struct _Tree : _Join<_List<_Leaf<_Level, _Which, _At, _Tp>>,
                     typename _Below<_Level + 1, _Follows, typename _Element<_Tp>::_Type>::_Type> {};

template <class _Tp, _U64 _Which, _U64 _Slot, class _Member, class _Class>
struct _MemberName {
  typedef _Class _Owner;
  __device__ static constexpr _Found<_Member _Class::*> _found() {
    return _Group<_Which>::_find((_Tp*)0, (_Numbers<_Slot>*)0);
  }
};

// The leaves of the member in one slot of a group, if the struct has it and it holds data.
template <_U64 _Level, bool _Follows, class _Tp, _U64 _Which, _U64 _Slot,
          class = decltype(_Group<_Which>::_find((_Tp*)0, (_Numbers<_Slot>*)0)), class = void>
struct _MemberInSlot {
  typedef _List<> _Type;
};
template <_U64 _Level, bool _Follows, class _Tp, _U64 _Which, _U64 _Slot, class _Member, class _Class>
struct _MemberInSlot<_Level, _Follows, _Tp, _Which, _Slot, _Found<_Member _Class::*>,
                     typename _Void<char[sizeof(_Member)]>::_Type> {
  typedef _MemberName<_Tp, _Which, _Slot, _Member, _Class> _Name;
  typedef _Tree<_Level, _Follows, _Which * _GroupSize + _Slot, _Name::_found()._Offset, _Member> _Leaves;
  typedef typename _AllWithin<_Name, typename _Leaves::_Type>::_Type _Type;
};
template <_U64 _Level, bool _Follows, class _Tp>
struct _Members {
  template <_U64 _Which, bool = __CUKILN_LACKS(_Which, _Tp), class = _Slots>
  struct _In {
    typedef _List<> _Type;
  };
  template <_U64 _Which, _U64... _Ss>
  struct _In<_Which, false, _Numbers<_Ss...>>
      : _Join<typename _MemberInSlot<_Level, _Follows, _Tp, _Which, _Ss>::_Type...> {};
};
#undef __CUKILN_LACKS

// Written out in a partial specialisation, `_Tp{}` would skip the member initialisers of an aggregate.
template <class _Tp>
__device__ constexpr auto _by_default() -> decltype(_Tp{}) {
  return _Tp{};
}

// Whether a leaf is zero in `_Root{}`. It is not known to be where that is no constant expression.
template <class _Root, class _Check, class = void>
struct _Evaluated {
  enum : bool { _Is = false };
};
template <class _Root, class _Check>
struct _Evaluated<_Root, _Check, typename _If<_Check::_holds(_by_default<_Root>()), void, int>::_Type> {
  enum : bool { _Is = true };
};
template <class _Root, class _Inner, bool = _IsPlain<_Root>::_Is || _Inner::_IsEmpty>
struct _WithDefault : _Inner {
  enum : _U64 { _Flags = _Inner::_Flags + _StartsAtZero };
};
template <class _Root, class _Inner>
struct _WithDefault<_Root, _Inner, false> : _Inner {
  enum : _U64 { _Flags = _Inner::_Flags + _StartsAtZero * _Evaluated<_Root, typename _Inner::_Check>::_Is };
};
template <class _Inner>
struct _AsReference : _Inner {
  enum : _U64 { _Flags = _Inner::_Flags + _IsReference };
};

// The leaves of one parameter. A reference is passed as an address.
template <class _Tp, class _Leaves = typename _Tree<0, true, 0, 0, _Tp>::_Type>
struct _ByValue;
template <class _Tp, class... _Ls>
struct _ByValue<_Tp, _List<_Ls...>> {
  typedef _List<_WithDefault<_Tp, _Ls>...> _Type;
};
template <class _Leaves>
struct _ByReference;
template <class _First, class... _Ls>
struct _ByReference<_List<_First, _Ls...>> {
  typedef _List<_AsReference<_First>, _Ls...> _Type;
};
template <class _Tp>
struct _Parameter : _ByValue<_Tp> {};
template <class _Tp>
struct _Parameter<_Tp&> : _ByReference<typename _ByValue<_Tp*>::_Type> {};
template <class _Tp>
struct _Parameter<_Tp&&> : _Parameter<_Tp&> {};

template <class _Leaves>
struct _Table;
template <class... _Ls>
struct _Table<_List<_Ls...>> {
  typedef _Numbers<_Ls::_Depth..., _Ls::_Name..., _Ls::_Offset..., _Ls::_Count..., _Ls::_Size..., _Ls::_Align...,
                   _Ls::_Flags..., _Ls::_Code..., _Ls::_Width..., _Ls::_PointeeSize..., _Ls::_PointeeAlign...>
      _Columns;
  typedef typename _Join<typename _Ls::_Names...>::_Type _Names;
};
template <class... _Ps>
struct _Signature : _Table<typename _Join<typename _Parameter<_Ps>::_Type...>::_Type> {
  typedef _List<_Ps...> _Types;
};
template <class... _Ps>
__device__ _Signature<_Ps...> _signature(void (*)(_Ps...));

// A constant is a lane's code and its bits. A real is a code, a mantissa and an exponent, since not every NVRTC can
// take the bits of one in a constant expression.
template <class _Tp, bool = __is_enum(_Tp)>
struct _Promoted {
  typedef decltype(+_value<_Tp>()) _Type;
};
template <class _Tp>
struct _Promoted<_Tp, true> {
  typedef decltype(+_value<__underlying_type(_Tp)>()) _Type;
};
template <>
struct _Promoted<bool, false> {
  typedef bool _Type;
};
template <class _Tp>
__device__ constexpr typename _Promoted<_Tp>::_Type _promote(_Tp _given) {
  return static_cast<typename _Promoted<_Tp>::_Type>(_given);
}
__device__ constexpr double _two_to(int _power) {
  return _power < 64 ? 1ULL << _power : _two_to(_power - 32) * _two_to(32);
}
__device__ constexpr bool _is_ordinary(double _real) { return _real > 0 && _real <= 1.7976931348623157e308; }
__device__ constexpr _U64 _split(double _real, _U64 _power, bool _wants_power) {
  return _real >= _two_to(85)   ? _split(_real / _two_to(32), _power + 32, _wants_power)
         : _real >= _two_to(53) ? _split(_real / 2, _power + 1, _wants_power)
         : _real < _two_to(20)  ? _split(_real * _two_to(32), _power - 32, _wants_power)
         : _real < _two_to(52)  ? _split(_real * 2, _power - 1, _wants_power)
         : _wants_power         ? _power
                                : static_cast<_U64>(_real);
}
// The exponent is biased by 2000; 4000 stands for infinity, and with a mantissa of 0 for NaN.
__device__ constexpr _U64 _part(double _real, bool _wants_power) {
  return _is_negative(_real)   ? _part(-_real, _wants_power) + (_wants_power ? 0 : 1ULL << 63)
         : _is_ordinary(_real) ? _split(_real, 2000, _wants_power)
         : _wants_power        ? (_real == 0 ? 2000 : 4000)
                               : _real > 0;
}
__device__ constexpr _U64 _part(float _real, bool _wants_power) {
  return _part(static_cast<double>(_real), _wants_power);
}
template <class _Tp>
__device__ constexpr _U64 _part(_Tp _integer, bool _wants_power) {
  return _wants_power ? 0 : static_cast<_U64>(_integer);
}

}  // namespace __cukiln
