// Gives `optional` and `variant` the special members that their contents call for: trivial, written out or deleted.
// That decides how they are passed, and before C++20 it takes a base class for each.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

enum class __member_kind { __trivial, __written, __deleted };
__CUKILN_CONSTEXPR __member_kind __kind_of(bool __is_possible, bool __is_plain) {
  if (!__is_possible) return __member_kind::__deleted;
  return __is_plain ? __member_kind::__trivial : __member_kind::__written;
}

// A class in which the member `_Signature` is its base's, has `_Body`, or is deleted. `_Members` are the other three.
#define __CUKILN_LAYER(_Layer, _Members, _Signature, _Body) \
  template <class _Base, __member_kind>                     \
  struct _Layer : _Base {                                   \
    using _Base::_Base;                                     \
  };                                                        \
  template <class _Base>                                    \
  struct _Layer<_Base, __member_kind::__written> : _Base {  \
    using _Base::_Base;                                     \
    _Layer() = default;                                     \
    _Members __CUKILN_CONSTEXPR20 _Signature _Body          \
  };                                                        \
  template <class _Base>                                    \
  struct _Layer<_Base, __member_kind::__deleted> : _Base {  \
    using _Base::_Base;                                     \
    _Layer() = default;                                     \
    _Members __host__ _Signature = delete;                  \
  };
#define __CUKILN_COPY(_Class) _Class(const _Class&) = default;
#define __CUKILN_MOVE(_Class) _Class(_Class&&) = default;
#define __CUKILN_COPY_ASSIGN(_Class) _Class& operator=(const _Class&) = default;
#define __CUKILN_MOVE_ASSIGN(_Class) _Class& operator=(_Class&&) = default;

// clang-format off
__CUKILN_LAYER(__copying, __CUKILN_MOVE(__copying) __CUKILN_COPY_ASSIGN(__copying) __CUKILN_MOVE_ASSIGN(__copying),
               __copying(const __copying& __other), : _Base() { this->__construct_from(__other); })
__CUKILN_LAYER(__moving, __CUKILN_COPY(__moving) __CUKILN_COPY_ASSIGN(__moving) __CUKILN_MOVE_ASSIGN(__moving),
               __moving(__moving&& __other) noexcept(_Base::__moves_safely),
               : _Base() { this->__construct_from(std::move(__other)); })
__CUKILN_LAYER(__copy_assigning,
               __CUKILN_COPY(__copy_assigning) __CUKILN_MOVE(__copy_assigning) __CUKILN_MOVE_ASSIGN(__copy_assigning),
               __copy_assigning& operator=(const __copy_assigning& __other),
               { this->__assign_from(__other); return *this; })
__CUKILN_LAYER(__move_assigning,
               __CUKILN_COPY(__move_assigning) __CUKILN_MOVE(__move_assigning) __CUKILN_COPY_ASSIGN(__move_assigning),
               __move_assigning& operator=(__move_assigning&& __other) noexcept(_Base::__move_assigns_safely),
               { this->__assign_from(std::move(__other)); return *this; })
// clang-format on

template <class _Base, bool _IsTrivial>
struct __destroying : _Base {
  using _Base::_Base;
};
template <class _Base>
struct __destroying<_Base, false> : _Base {
  using _Base::_Base;
  __destroying() = default;
  __destroying(const __destroying&) = default;
  __destroying(__destroying&&) = default;
  __destroying& operator=(const __destroying&) = default;
  __destroying& operator=(__destroying&&) = default;
  __CUKILN_CONSTEXPR20 ~__destroying() { this->__reset(); }
};

// `_Storage` starts empty, and has `__reset`, `__construct_from` and `__assign_from`.
template <class _Storage, class... _Types>
struct __special_members {
  template <template <class> class _Trait>
  static constexpr bool __all = (_Trait<_Types>::value && ...);

  struct __safety : _Storage {
    using _Storage::_Storage;
    enum : bool {
      __moves_safely = __all<is_nothrow_move_constructible>,
      __move_assigns_safely = __moves_safely && __all<is_nothrow_move_assignable>
    };
  };
  static constexpr bool __ends_trivially = __all<is_trivially_destructible>;
  using __ending = __destroying<__safety, __ends_trivially>;
  using __copied = __copying<__ending, __kind_of(__all<is_copy_constructible>, __all<is_trivially_copy_constructible>)>;
  using __moved = __moving<__copied, __kind_of(__all<is_move_constructible>, __all<is_trivially_move_constructible>)>;
  using __copy_assigned =
      __copy_assigning<__moved, __kind_of(__all<is_copy_constructible>&& __all<is_copy_assignable>,
                                          __ends_trivially&& __all<is_trivially_copy_constructible>&&
                                              __all<is_trivially_copy_assignable>)>;
  using type = __move_assigning<__copy_assigned, __kind_of(__all<is_move_constructible>&& __all<is_move_assignable>,
                                                           __ends_trivially&& __all<is_trivially_move_constructible>&&
                                                               __all<is_trivially_move_assignable>)>;
};

__CUKILN_END_STD
