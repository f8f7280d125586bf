#include "util/json_codec.hpp"

#include <algorithm>

namespace cukiln {
namespace {

bool is_utf8(const Json& text) {
  try {
    return !text.dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

}  // namespace

Json string_to_json(std::string_view text) {
  Json plain = text;
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) || is_utf8(plain)) return plain;
  std::string widened;
  for (const unsigned char byte : text) {
    if (byte >= 0x80) widened += static_cast<char>(0xc0 | byte >> 6);
    widened += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return {{"latin1", widened}};
}

std::string string_from_json(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (!json.is_object() || !json.contains("latin1") || !json["latin1"].is_string()) throw FormatError("is not text");
  std::string text;
  unsigned high = 0;
  for (const unsigned char byte : json["latin1"].get_ref<const std::string&>()) {
    if (byte > 0xc3) throw FormatError("is not Latin-1 text");
    if (byte < 0xc0) text += static_cast<char>(byte | high);
    high = byte == 0xc3 ? 0x40 : 0;
  }
  return text;
}

}  // namespace cukiln
