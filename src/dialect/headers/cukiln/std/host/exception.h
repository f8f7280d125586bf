// <exception> and <typeinfo>.
#pragma once

#include <cukiln/std/host/opaque.h>
#include <cukiln/std/new.h>

__CUKILN_BEGIN_STD

#pragma define_type_info
class type_info;
class bad_cast : public exception {};
class bad_exception : public exception {};
__CUKILN_LACKED_BY(exception_ptr, __CUKILN_LACKS(swap))
class exception_ptr : public __lacked_by_exception_ptr<> {
  __CUKILN_CHEAP_TO_COPY(exception_ptr, 8)
  __host__ exception_ptr(nullptr_t) noexcept;
  __host__ explicit operator bool() const noexcept;
  friend __host__ void swap(exception_ptr&, exception_ptr&);
};
__CUKILN_HOST_EQUALITY(const exception_ptr&, const exception_ptr&, noexcept, )
__host__ void terminate() noexcept;
__host__ exception_ptr current_exception() noexcept;
__host__ void rethrow_exception(exception_ptr);

__CUKILN_END_STD
