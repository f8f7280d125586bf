// <stdexcept>.
#pragma once

#include <cukiln/std/host/string.h>
#include <cukiln/std/new.h>

__CUKILN_BEGIN_STD

#define __CUKILN_ERROR(_Class, _Base, _Members)             \
  class _Class : public _Base {                             \
   _Members public : __host__ explicit _Class(const char*); \
    __host__ explicit _Class(const string&);                \
  };
// clang-format off
__CUKILN_ERROR(logic_error, exception, const char* __message;)
__CUKILN_ERROR(runtime_error, exception, const char* __message;)
__CUKILN_ERROR(invalid_argument, logic_error, ) __CUKILN_ERROR(domain_error, logic_error, )
__CUKILN_ERROR(length_error, logic_error, ) __CUKILN_ERROR(out_of_range, logic_error, )
__CUKILN_ERROR(range_error, runtime_error, ) __CUKILN_ERROR(overflow_error, runtime_error, )
__CUKILN_ERROR(underflow_error, runtime_error, )
// clang-format on

__CUKILN_END_STD
