// The text of messages, and the errors and warnings that carry them.
#include <sstream>

#include "torch_api.hpp"

namespace cukiln::light {

void print(std::ostream& stream, std::string_view text) { stream << text; }
void print(std::ostream& stream, char character) { stream << character; }
void print(std::ostream& stream, long long number) { stream << number; }
void print(std::ostream& stream, unsigned long long number) { stream << number; }
void print(std::ostream& stream, double number) { stream << number; }

void Piece::print_text(std::ostream& stream, const void* text) { stream << static_cast<const char*>(text); }

std::string_view joined(Pieces pieces) {
  std::ostringstream stream;
  for (const Piece& piece : pieces) piece.print_to(stream);
  thread_local std::string text;
  text = std::move(stream).str();
  return text;
}

Error::Error(ErrorKind kind, std::string_view message) : kind_(kind), message_(new char[message.size() + 1]()) {
  message.copy(message_, message.size());
}
Error::Error(const Error& other) : Error(other.kind_, other.message_) {}
Error::~Error() { delete[] message_; }
const char* Error::what() const noexcept { return message_; }

void fail(ErrorKind kind, Pieces message) { throw Error(kind, joined(message)); }

void fail_check(ErrorKind kind, const char* condition, Pieces message) {
  if (message.size() != 0) fail(kind, message);
  fail(kind, {"Expected ", condition, " to be true, but got false."});
}

void fail_assertion(const char* condition, const char* file, int line, Pieces message) {
  const std::string detail(joined(message));
  fail(ErrorKind::runtime, {condition, " INTERNAL ASSERT FAILED at \"", file, "\":", line, ", ", detail});
}

void fail_dispatch(const char* name, c10::ScalarType type) {
  fail(ErrorKind::not_implemented, {'"', name, "\" not implemented for '", type, "'"});
}

void fail_for_missing_symbol() {
  fail(ErrorKind::runtime, {"this torch lacks a function that cukiln's light headers call; upgrade cukiln, or build "
                            "the extension with CUKILN_HOST_HEADERS=real"});
}

void warn(const char* function, const char* file, int line, Pieces message) {
  const std::string text(joined(message));
  if (aoti_torch_warn == nullptr) return warn_through_python(text.c_str());
  aoti_torch_warn(function, file, line, text.c_str());
}

}  // namespace cukiln::light
