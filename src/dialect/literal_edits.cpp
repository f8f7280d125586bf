// NVRTC takes g++'s `\e` for the letter e. It also reads a file as Latin-1, so in a literal with an encoding, such as
// `u8"é"` or `L'é'`, each byte of UTF-8 would be a character of its own. A plain literal keeps its bytes, but
// gets only one for `\u20ac`.
#include "dialect/literal_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <vector>

#include "dialect/splicer.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

// The number of bytes of the UTF-8 character that starts `text`; 0 if it is ASCII or malformed.
std::size_t length_of_character(std::string_view text) {
  const auto leading_ones = [](char byte) { return std::countl_one(static_cast<unsigned char>(byte)); };
  const auto length = static_cast<std::size_t>(leading_ones(text.front()));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  return std::ranges::all_of(text.substr(1, length - 1), [&](char byte) { return leading_ones(byte) == 1; }) ? length
                                                                                                             : 0;
}

std::string universal_name(std::string_view character) {
  std::uint32_t code = static_cast<unsigned char>(character.front()) & (0x7fU >> character.size());
  for (const char byte : character.substr(1)) code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  return fmt::format("\\U{:08x}", code);
}

// The length of the escape or the byte that starts `text`.
std::size_t length_of_piece(std::string_view text) {
  std::size_t length = text.starts_with('\\') ? 2 : 1;
  if (text.starts_with("\\u")) length = 6;
  if (text.starts_with("\\U")) length = 10;
  return std::min(length, text.size());
}

// The UTF-8 bytes of `\u20ac`, as octal escapes.
std::string as_bytes(std::string_view name) {
  std::uint32_t code = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + 2, end, code, 16).ptr != end || code < 0x80) return std::string(name);
  std::string bytes;
  std::uint32_t room_in_first_byte = 0x3f;
  for (; code > room_in_first_byte; code >>= 6U, room_in_first_byte >>= 1U)
    bytes.insert(0, fmt::format("\\{:o}", 0x80U | (code & 0x3fU)));
  return fmt::format("\\{:o}{}", ((~room_in_first_byte << 1U) | code) & 0xffU, bytes);
}

std::string respelled(std::string_view literal) {
  const std::size_t quote = literal.find_first_of("\"'");
  if (quote == std::string_view::npos) return std::string(literal);
  const bool is_raw = literal.substr(0, quote).ends_with('R');
  const std::string_view encoding = literal.substr(0, is_raw ? quote - 1 : quote);
  const std::string_view delimiter = literal.substr(quote + 1, literal.find('(') - quote - 1);

  std::string result;
  while (!literal.empty()) {
    const std::size_t length = encoding.empty() ? 0 : length_of_character(literal);
    const std::string_view piece = literal.substr(0, std::max(length, is_raw ? 1 : length_of_piece(literal)));
    if (length > 0 && is_raw) {
      // A raw string has no escapes, so it is closed for one and opened again.
      result += fmt::format(R"x(){0}" {1}"{2}" {1}R"{0}()x", delimiter, encoding, universal_name(piece));
    } else if (length > 0) {
      result += universal_name(piece);
    } else if (piece.size() > 2 && encoding.empty()) {
      result += as_bytes(piece);
    } else {
      result += piece == "\\e" || piece == "\\E" ? "\\033" : piece;
    }
    literal.remove_prefix(piece.size());
  }
  return result;
}

bool may_need_respelling(std::string_view text) {
  for (std::size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 1)) {
    if (at + 1 < text.size() && contains("eEuU", text.substr(at + 1, 1))) return true;
  }
  return !std::ranges::all_of(text, is_ascii);
}

}  // namespace

std::optional<std::string> with_portable_literals(std::string_view text) {
  if (!may_need_respelling(text)) return std::nullopt;
  Splicer splicer(text);
  const auto respell = [&](const Token& token) {
    if (token.kind == Token::Kind::literal && may_need_respelling(token.text))
      splicer.replace(token.text, respelled(token.text));
  };
  for_each_token(text, [&](const Token& token) {
    if (token.kind != Token::Kind::directive) return respell(token);
    // In other directives, a string is a path or a message.
    const std::vector<Token> words = lex_directive(token);
    if (!words.empty() && words.front().is("define")) std::ranges::for_each(words, respell);
  });
  return splicer.finish();
}

}  // namespace cukiln
