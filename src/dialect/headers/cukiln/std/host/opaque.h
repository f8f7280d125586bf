// The files of this folder have the types that only host code can use. A struct that has such a member may still be
// passed to a kernel, or hold its constants, so each type has libstdc++'s size. Device code may also ask what a type
// can do. So its constructors, operators, member types and commonest functions are declared, and lacking.h refuses the
// use of any other member.
#pragma once

#include <cukiln/std/lacking.h>
#include <cukiln/std/type_traits.h>
#if __cplusplus >= 202002L
#include <cukiln/std/compare.h>
#endif

#define __CUKILN_STORAGE(_Bytes) \
 private:                        \
  void* __words[(_Bytes) / 8];   \
                                 \
 public:

// Each of these adds the special members of one kind of class, so that traits give libstdc++'s answers.
#define __CUKILN_OPAQUE(_Class, _Bytes)      \
  __CUKILN_STORAGE(_Bytes)                   \
  __host__ _Class();                         \
  __host__ _Class(const _Class&);            \
  __host__ _Class& operator=(const _Class&); \
  __host__ ~_Class();
#define __CUKILN_MOVE_ONLY(_Class, _Bytes)       \
  __CUKILN_STORAGE(_Bytes)                       \
  __host__ _Class() noexcept;                    \
  __host__ _Class(_Class&&) noexcept;            \
  __host__ _Class& operator=(_Class&&) noexcept; \
  __host__ ~_Class();
#define __CUKILN_MOVABLE(_Class, _Bytes) \
  __CUKILN_MOVE_ONLY(_Class, _Bytes)     \
  __host__ _Class(const _Class&);        \
  __host__ _Class& operator=(const _Class&);
#define __CUKILN_CHEAP_TO_COPY(_Class, _Bytes) \
  __CUKILN_MOVE_ONLY(_Class, _Bytes)           \
  __host__ _Class(const _Class&) noexcept;     \
  __host__ _Class& operator=(const _Class&) noexcept;
#define __CUKILN_IMMOVABLE(_Class, _Bytes) \
  __CUKILN_STORAGE(_Bytes)                 \
  __host__ _Class() noexcept;              \
  __host__ _Class(const _Class&) = delete; \
  __host__ _Class& operator=(const _Class&) = delete;

// This adds the last 8 bytes of a class that has no standard layout.
#define __CUKILN_MIXED_ACCESS \
 private:                     \
  __mixed_word __last_word;   \
                              \
 public:

// The comparisons of two types, in the template whose head is the last argument. C++20 derives the rest from `==` and
// `<=>`. `_Nothrow` is `noexcept` or nothing.
#define __CUKILN_HOST_EQUALITY(_Left, _Right, _Nothrow, ...)    \
  __VA_ARGS__ __host__ bool operator==(_Left, _Right) _Nothrow; \
  __CUKILN_BEFORE20(__VA_ARGS__ __host__ bool operator!=(_Left, _Right) _Nothrow;)
#define __CUKILN_HOST_ORDER(_Left, _Right, _Nothrow, _Order, ...) \
  __CUKILN_HOST_EQUALITY(_Left, _Right, _Nothrow, __VA_ARGS__)    \
  __CUKILN_HOST_RANKING(_Left, _Right, _Nothrow, _Order, __VA_ARGS__)
#if __cplusplus >= 202002L
#define __CUKILN_HOST_RANKING(_Left, _Right, _Nothrow, _Order, ...) \
  __VA_ARGS__ __host__ _Order operator<=>(_Left, _Right) _Nothrow;
#else
#define __CUKILN_HOST_RANKING(_Left, _Right, _Nothrow, _Order, ...) \
  __VA_ARGS__ __host__ bool operator<(_Left, _Right) _Nothrow;      \
  __VA_ARGS__ __host__ bool operator>(_Left, _Right) _Nothrow;      \
  __VA_ARGS__ __host__ bool operator<=(_Left, _Right) _Nothrow;     \
  __VA_ARGS__ __host__ bool operator>=(_Left, _Right) _Nothrow;
#endif

// The members of a `hash` that works.
#define __CUKILN_HASHES(...)                                                        \
  __CUKILN_BEFORE20(using argument_type = __VA_ARGS__; using result_type = size_t;) \
  __host__ size_t operator()(const __VA_ARGS__&) const noexcept;

__CUKILN_BEGIN_STD

class __mixed_word {
  alignas(void*) int __low;

 public:
  int __high;
};

template <class>
struct hash;

__CUKILN_END_STD
