// torch's checks and warnings, and the text of their messages.
#pragma once

namespace cukiln::light {

void print(std::ostream& stream, std::string_view text);
void print(std::ostream& stream, char character);
void print(std::ostream& stream, long long number);
void print(std::ostream& stream, unsigned long long number);
void print(std::ostream& stream, double number);

/// A value in a message, which it refers to. A list of these takes the place of a function template with many
/// parameters, of which each check would make a new instance.
class Piece {
 public:
  Piece(const char* text) : value_(text), print_(print_text) {}
  template <class T, class = std::enable_if_t<!std::is_convertible_v<const T&, const char*>>>
  Piece(const T& value) : value_(std::addressof(value)), print_(print_value<T>) {}

  void print_to(std::ostream& stream) const { print_(stream, value_); }

 private:
  static void print_text(std::ostream& stream, const void* text);

  // Only a class needs the definition of `std::ostream`, which is slow to compile.
  template <class T>
  static void print_value(std::ostream& stream, const void* address) {
    const T& value = *static_cast<const T*>(address);
    if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      print(stream, std::string_view(value));
    } else if constexpr (std::is_integral_v<T> && sizeof(T) == 1 && !std::is_same_v<T, bool>) {
      print(stream, static_cast<char>(value));
    } else if constexpr (std::is_integral_v<T>) {
      print(stream, static_cast<std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      print(stream, static_cast<double>(value));
    } else {
      stream << value;
    }
  }

  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

using Pieces = std::initializer_list<Piece>;

/// The text of `pieces`, until this thread's next call.
std::string_view joined(Pieces pieces);

/// The exceptions of Python that a check can raise.
enum class ErrorKind : std::uint8_t { runtime, index, value, type, not_implemented, key, attribute, stop_iteration };

class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string_view message);
  Error(const Error& other);
  Error& operator=(const Error&) = delete;
  ~Error() override;

  const char* what() const noexcept override;
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
  char* message_;
};

[[noreturn]] void fail(ErrorKind kind, Pieces message);
/// With no `message`, the error quotes the condition.
[[noreturn]] void fail_check(ErrorKind kind, const char* condition, Pieces message);
[[noreturn]] void fail_assertion(const char* condition, const char* file, int line, Pieces message);
void warn(const char* function, const char* file, int line, Pieces message);

}  // namespace cukiln::light

namespace c10 {

template <class... Values>
std::string str(const Values&... values) {
  return std::string(::cukiln::light::joined({values...}));
}

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;

}  // namespace c10

// As torch's are, these are statements that need no semicolon.
#define __CUKILN_CHECK(kind, condition, ...)                                                  \
  if (C10_UNLIKELY(!(condition))) {                                                           \
    ::cukiln::light::fail_check(::cukiln::light::ErrorKind::kind, #condition, {__VA_ARGS__}); \
  }
#define TORCH_CHECK(condition, ...) __CUKILN_CHECK(runtime, condition, __VA_ARGS__)
#define TORCH_CHECK_INDEX(condition, ...) __CUKILN_CHECK(index, condition, __VA_ARGS__)
#define TORCH_CHECK_VALUE(condition, ...) __CUKILN_CHECK(value, condition, __VA_ARGS__)
#define TORCH_CHECK_TYPE(condition, ...) __CUKILN_CHECK(type, condition, __VA_ARGS__)
#define TORCH_CHECK_NOT_IMPLEMENTED(condition, ...) __CUKILN_CHECK(not_implemented, condition, __VA_ARGS__)
#define TORCH_INTERNAL_ASSERT(condition, ...)                                       \
  if (C10_UNLIKELY(!(condition))) {                                                 \
    ::cukiln::light::fail_assertion(#condition, __FILE__, __LINE__, {__VA_ARGS__}); \
  }
#ifdef NDEBUG
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) \
  while (false) TORCH_INTERNAL_ASSERT(__VA_ARGS__)
#else
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) TORCH_INTERNAL_ASSERT(__VA_ARGS__)
#endif

#define AT_ASSERT(...)                 \
  do {                                 \
    TORCH_INTERNAL_ASSERT(__VA_ARGS__) \
  } while (false)
#define AT_ASSERTM(...) AT_ASSERT(__VA_ARGS__)
#define AT_ERROR(...)                                                          \
  do {                                                                         \
    ::cukiln::light::fail(::cukiln::light::ErrorKind::runtime, {__VA_ARGS__}); \
  } while (false)

#define TORCH_WARN(...) ::cukiln::light::warn(__func__, __FILE__, __LINE__, {__VA_ARGS__});
#define TORCH_WARN_ONCE(...)                                       \
  {                                                                \
    [[maybe_unused]] static const bool __cukiln_has_warned = [&] { \
      TORCH_WARN(__VA_ARGS__)                                      \
      return true;                                                 \
    }();                                                           \
  }
