// <filesystem>.
#pragma once

#include <cukiln/std/host/string.h>

__CUKILN_BEGIN_STD

namespace filesystem {

// clang-format off
__CUKILN_LACKED_BY(path,
  __CUKILN_LACKS(begin, end, empty, clear, swap, compare, c_str, native)
  __CUKILN_LACKS(root_name, root_directory, root_path, relative_path, parent_path, filename, stem, extension)
  __CUKILN_LACKS(has_root_name, has_root_directory, has_root_path, has_relative_path, has_parent_path)
  __CUKILN_LACKS(has_filename, has_stem, has_extension, is_absolute, is_relative, preferred_separator)
  __CUKILN_LACKS(make_preferred, remove_filename, replace_filename, replace_extension)
  __CUKILN_LACKS(lexically_normal, lexically_relative, lexically_proximate)
  __CUKILN_LACKS(wstring, u8string, u16string, u32string)
  __CUKILN_LACKS(generic_wstring, generic_u8string, generic_u16string, generic_u32string)
  __CUKILN_LACKS_TEMPLATES(append, assign, concat, string, generic_string))
// clang-format on

// A path can be made from characters of any kind, in a string or behind an iterator.
template <class _Char>
using __if_character = __when<is_same<_Char, char>::value || is_same<_Char, wchar_t>::value ||
#if __cplusplus >= 202002L
                              is_same<_Char, char8_t>::value ||
#endif
                              is_same<_Char, char16_t>::value || is_same<_Char, char32_t>::value>;
template <class _Char, class... _Rest, __if_character<_Char> = 0>
__host__ int __as_text(const basic_string<_Char, _Rest...>&);
template <class _Char, class _Traits, __if_character<_Char> = 0>
__host__ int __as_text(basic_string_view<_Char, _Traits>);
template <class _It, class = decltype(*std::declval<_It>()),
          __if_character<remove_const_t<typename iterator_traits<_It>::value_type>> = 0>
__host__ int __as_text(_It);
template <class _Text>
using __if_text = decltype(filesystem::__as_text(std::declval<const _Text&>()));

class path : public __lacked_by_path<> {
  __CUKILN_MOVABLE(path, 32)
  __CUKILN_MIXED_ACCESS
  // The streams for files ask for this.
  using __is_path = void;
  using value_type = char;
  using string_type = std::string;
  using iterator = __lacking<path>;
  using const_iterator = iterator;
  enum format : unsigned char { native_format, generic_format, auto_format };
  __host__ path(string_type&&, format = auto_format);
  template <class _Text, __if_text<_Text> = 0>
  __host__ path(const _Text&, format = auto_format);
  template <class _It, __if_character<remove_const_t<typename iterator_traits<_It>::value_type>> = 0>
  __host__ path(_It, _It, format = auto_format);
  template <class _Text, class _Locale, __if_text<_Text> = 0, __when<is_same<_Locale, locale>::value> = 0>
  __host__ path(const _Text&, const _Locale&, format = auto_format);
  template <class _It, class _Locale, __if_text<_It> = 0, __when<is_same<_Locale, locale>::value> = 0>
  __host__ path(_It, _It, const _Locale&, format = auto_format);
  __host__ path& operator=(string_type&&);
  template <class _Text, __if_text<_Text> = 0>
  __host__ path& operator=(const _Text&);
  __host__ path& operator/=(const path&);
  __host__ path& operator+=(const path&);
  __host__ path& operator+=(const string_type&);
  __host__ path& operator+=(const char*);
  __host__ path& operator+=(char);
  template <class _Text, __if_text<_Text> = 0>
  __host__ path& operator+=(const _Text&);
  __host__ operator string_type() const;
  friend __host__ path operator/(const path&, const path&);
  __CUKILN_HOST_ORDER(const path&, const path&, noexcept, strong_ordering, friend)
};

template <class>
struct __is_path : false_type {};
template <>
struct __is_path<path> : true_type {};
#define __CUKILN_LACKS_FOR_PATH(_Name) __CUKILN_LACKS_FUNCTION_OF(__is_path, _Name)
// clang-format off
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, absolute, canonical, copy, copy_file, copy_symlink, create_directories)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, create_directory, create_directory_symlink, create_hard_link, create_symlink)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, current_path, equivalent, exists, file_size, hard_link_count, hash_value)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, is_block_file, is_character_file, is_directory, is_fifo, is_other)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, is_regular_file, is_socket, is_symlink, last_write_time, permissions, proximate)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, read_symlink, relative, remove, remove_all, rename, resize_file, space, status)
__CUKILN_EACH(__CUKILN_LACKS_FOR_PATH, symlink_status, weakly_canonical, is_empty)
// clang-format on

}  // namespace filesystem

template <>
struct hash<filesystem::path> {
  __host__ size_t operator()(const filesystem::path&) const noexcept;
};

__CUKILN_END_STD
