// toml++ does the parsing. This checks the type of each value as it is asked for.
#include "manifest/toml_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "util/text.hpp"

namespace cukiln {

TomlReader::TomlReader(std::string_view text, fs::path path) : path_(std::move(path)) {
  // The parser limits the nesting of values, but recurses without limit on the parts of a dotted key.
  constexpr std::ptrdiff_t kMostKeyParts = 256;
  for (const std::string_view line : split(text, "\n={,\"'#")) {
    if (std::ranges::count(line, '.') > kMostKeyParts)
      throw FormatError(fmt::format("{} has a key of more than {} parts", path_.native(), kMostKeyParts));
  }
  try {
    root_ = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw FormatError(
        fmt::format("{}:{}: not valid TOML: {}", path_.native(), error.source().begin.line, error.description()));
  }
}

std::string TomlReader::place(const toml::node& node) const {
  return fmt::format("{}:{}", path_.native(), std::max(node.source().begin.line, 1U));
}

void TomlReader::fail(const toml::node& node, std::string_view key, std::string_view problem) const {
  throw FormatError(fmt::format("{}: `{}` {}", place(node), key, problem));
}

void TomlReader::check_keys(const toml::table& table, std::initializer_list<std::string_view> known) const {
  for (const auto& [key, node] : table) {
    if (has(known, key.str())) continue;
    std::string hint = suggestion(key.str(), known);
    if (hint.empty()) hint = fmt::format("; the keys here are {}", fmt::join(known.begin(), known.end(), ", "));
    fail(node, key.str(), "is an unknown key" + hint);
  }
}

std::optional<bool> TomlReader::boolean(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  if (node != nullptr && !node->is_boolean()) fail(*node, key, "must be true or false");
  return node == nullptr ? std::nullopt : node->value<bool>();
}

std::string TomlReader::text(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  if (node != nullptr && !node->is_string()) fail(*node, key, "must be text, in quotes");
  return node == nullptr ? "" : node->as_string()->get();
}

std::vector<std::string> TomlReader::texts(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  std::vector<std::string> items;
  if (node == nullptr) return items;
  if (!node->is_array()) fail(*node, key, R"(must be a list of texts: ["a", "b"])");
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_string()) fail(item, key, "must hold only texts, in quotes");
    items.push_back(item.as_string()->get());
  }
  return items;
}

const toml::table& TomlReader::table(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  if (node != nullptr && !node->is_table()) fail(*node, key, "must be a table: { name = value }");
  return node == nullptr ? empty_ : *node->as_table();
}

std::vector<const toml::table*> TomlReader::tables(const toml::table& table, std::string_view key) const {
  const toml::node* node = table.get(key);
  std::vector<const toml::table*> items;
  if (node == nullptr) return items;
  const std::string problem = fmt::format("must be a list of tables: [[{}]], or [{{ name = value }}]", key);
  if (!node->is_array()) fail(*node, key, problem);
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_table()) fail(item, key, problem);
    items.push_back(item.as_table());
  }
  return items;
}

}  // namespace cukiln
