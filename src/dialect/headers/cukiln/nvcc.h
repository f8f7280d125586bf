// The prelude: what nvcc gives every file unasked. That is the compilers' macros and builtins, and parts of the C and
// C++ libraries.
//
// The headers in this folder stand in for those that NVRTC lacks. src/dialect/stand_ins.cpp says which name leads to
// which. To keep them light, a part that is costly lies behind a gate. That is a macro `__cukiln_uses_<start>`, which
// is defined only if the user's code has a word that starts so. A gate may hide only what cannot be reached without
// such a word, so that it never changes a meaning.
#pragma once

#include <cukiln/predefined.h>

// Where words cannot tell whether a part is needed, a template asks for it. It fails an assertion whose message is this
// and then a word. The source is then compiled again as if it had that word.
#define __CUKILN_NEEDS_WORD "a stand-in needs the word "

// Before C++20, an empty element of a tuple must be a base. The trials of src/compiler/trials.cpp also ask for either.
#if (__cplusplus < 202002L && !defined(__cukiln_try_members)) || defined(__cukiln_try_bases)
#define __cukiln_tuple_has_bases
#endif

#define __cukiln_cuda_version (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#ifndef CUDART_VERSION
#define CUDART_VERSION __cukiln_cuda_version
#endif

// Another trial skips the part of NVRTC's own header that has these.
#ifdef __cukiln_try_noexcept
typedef char* va_list;
#define va_start(__list, __last) __cu_va_start(&(__list), __last)
#define va_arg(__list, _Tp) (*(_Tp*)__cu_va_arg(&(__list), (_Tp*)0))
#define va_copy(__to, __from) __cu_va_copy(&(__to), &(__from))
#define va_end(__list) __cu_va_end(&(__list))
#endif

#include "builtins.h"
#include "c_library.h"

// A source that was written for NVRTC may have a `std` of its own.
#ifndef __cukiln_own_std
#include <cukiln/std.h>
#endif
