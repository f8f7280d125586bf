// <system_error>.
#pragma once

#include <cukiln/std/host/stdexcept.h>

__CUKILN_BEGIN_STD

class error_category;
class error_code {
  int __value;
  const error_category* __category;

 public:
  __host__ error_code() noexcept;
};
class error_condition;
class system_error : public runtime_error {
  error_code __code;

 public:
  __host__ system_error(error_code = error_code());
};
enum class errc;
template <class>
struct is_error_code_enum : false_type {};

__CUKILN_END_STD
