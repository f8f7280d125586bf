// <regex>.
#pragma once

#include <cukiln/std/host/streams.h>

__CUKILN_BEGIN_STD

// clang-format off
__CUKILN_LACKED_BY(regex,
  __CUKILN_LACKS(flags, mark_count, getloc, imbue, swap, icase, nosubs, optimize)
  __CUKILN_LACKS(collate, ECMAScript, basic, extended, awk, grep, egrep)
  __CUKILN_SINCE17(__CUKILN_LACKS(multiline))
  __CUKILN_LACKS_TEMPLATES(assign))
// clang-format on
class regex : public __lacked_by_regex<> {
  __CUKILN_CHEAP_TO_COPY(regex, 32)
  using value_type = char;
  using string_type = string;
  using traits_type = __lacking<regex, char>;
  using locale_type = locale;
  enum flag_type : unsigned {};
  __host__ explicit regex(const char*, flag_type = flag_type());
  __host__ regex(const char*, size_t, flag_type = flag_type());
  template <class... _Rest>
  __host__ explicit regex(const basic_string<char, _Rest...>&, flag_type = flag_type());
  template <class _It>
  __host__ regex(_It, _It, flag_type = flag_type());
  __host__ regex(initializer_list<char>, flag_type = flag_type());
  __host__ regex& operator=(const char*);
  template <class... _Rest>
  __host__ regex& operator=(const basic_string<char, _Rest...>&);
};
__CUKILN_LACKS_CLASS(smatch)
__CUKILN_LACKS_FUNCTION(regex_match)
__CUKILN_LACKS_FUNCTION(regex_search)
__CUKILN_LACKS_FUNCTION(regex_replace)

__CUKILN_END_STD
