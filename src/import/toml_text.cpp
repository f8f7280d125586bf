// A JSON string is a TOML string too, once its DEL characters are escaped.
#include "import/toml_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace cukiln {

std::string toml_string(std::string_view text) {
  const Json json = string_to_json(text);
  if (!json.is_string()) throw FormatError(fmt::format("a manifest cannot hold `{}`, which is not UTF-8", text));
  return replace_all(json.dump(), "\x7f", "\\u007f");
}

std::string toml_list(std::vector<std::string> items) {
  std::ranges::transform(items, items.begin(), toml_string);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string list_line(std::string_view key, std::vector<std::string> items) {
  return items.empty() ? "" : fmt::format("{} = {}\n", key, toml_list(std::move(items)));
}

}  // namespace cukiln
