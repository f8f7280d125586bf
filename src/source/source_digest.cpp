// Fresh memory for a text costs more than reading and hashing it, so a file that needs no cleaning passes through one
// small buffer. Any other file, and any fault, is left to `read_source`.
#include "source/source_digest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>

#include "model/limits.hpp"
#include "source/source_file.hpp"
#include "util/digest_stream.hpp"

namespace cukiln {
namespace {

// Every byte order mark starts outside ASCII.
bool may_be_byte_order_mark(char first) { return static_cast<unsigned char>(first) >= 0x80; }

std::optional<std::string> digest_if_clean(const Fd& file) {
  std::array<char, std::size_t{32} << 10> buffer;  // NOLINT(*-member-init): it is read into.
  std::uint64_t total = 0;
  bool is_clean = true;
  std::string found = digest_of_stream([&] {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    const std::string_view piece(buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count));
    const bool has_mark = total == 0 && !piece.empty() && may_be_byte_order_mark(piece.front());
    const bool has_odd_byte = piece.find('\r') != std::string_view::npos || piece.find('\0') != std::string_view::npos;
    total += piece.size();
    is_clean = count >= 0 && !has_mark && !has_odd_byte && total <= limits::kSourceBytes;
    return is_clean ? piece : std::string_view();
  });
  // What reads as empty may be a FIFO, and so no file.
  if (!is_clean || total == 0) return std::nullopt;
  return found;
}

}  // namespace

std::string digest_of_source(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && errno == ENOENT) return {};
  if (auto found = file ? digest_if_clean(file) : std::nullopt) return std::move(*found);
  const SourcePtr source = read_source(path);
  return source ? source->digest : "";
}

}  // namespace cukiln
