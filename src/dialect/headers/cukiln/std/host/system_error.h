// <system_error>.
#pragma once

#include <cukiln/std/host/stdexcept.h>

__CUKILN_BEGIN_STD

__CUKILN_LACKS_CLASS(error_category)
__CUKILN_LACKS_CLASS(error_condition)
enum class errc;
template <class>
struct is_error_code_enum : false_type {};

__CUKILN_LACKED_BY(error_code, __CUKILN_LACKS(assign, clear, value, category, message, default_error_condition))
class error_code : public __lacked_by_error_code<> {
  int __value;
  const error_category* __category;

 public:
  __host__ error_code() noexcept;
  template <class _Category, __when<is_same<_Category, error_category>::value> = 0>
  __host__ error_code(int, const _Category&) noexcept;
  template <class _Enum, __when<is_error_code_enum<_Enum>::value> = 0>
  __host__ error_code(_Enum) noexcept;
  __host__ explicit operator bool() const noexcept;
};
__CUKILN_HOST_EQUALITY(const error_code&, const error_code&, noexcept, )
#if __cplusplus >= 202002L
__host__ strong_ordering operator<=>(const error_code&, const error_code&) noexcept;
#else
__host__ bool operator<(const error_code&, const error_code&) noexcept;
#endif
template <>
struct hash<error_code> {
  __CUKILN_HASHES(error_code)
};
template <>
struct hash<error_condition> {
  __CUKILN_HASHES(error_condition)
};

class system_error : public runtime_error {
  error_code __code;

 public:
  __host__ system_error(error_code = error_code());
  __host__ system_error(error_code, const string&);
  template <class _Category, __when<is_same<_Category, error_category>::value> = 0>
  __host__ system_error(int, const _Category&);
  template <class _Category, __when<is_same<_Category, error_category>::value> = 0>
  __host__ system_error(int, const _Category&, const string&);
  __host__ const error_code& code() const noexcept;
};

__CUKILN_END_STD
