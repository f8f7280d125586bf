// The file is a list of flat tables, with each schema on one line, so it is read by lines.
#include "extension/light/schemas.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>

#include "util/text.hpp"

namespace cukiln {
namespace {

// Splits at the commas that are outside all brackets and quotes.
std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  int depth = 0;
  char quote = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      i += c == '\\' ? 1 : 0;
      quote = c == quote ? '\0' : quote;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == ',' && depth == 0) {
      items.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    }
  }
  if (const std::string_view last = trim(text.substr(start)); !last.empty()) items.push_back(last);
  return items;
}

// "Tensor(a!) self", "int[2] stride=1", or a result's type alone.
SchemaValue read_value(std::string_view text) {
  SchemaValue value;
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    value.default_value = text.substr(equals + 1);
    text = text.substr(0, equals);
  }
  if (const std::size_t open = text.find('('), close = text.find(')');
      open < close && close != std::string_view::npos) {
    const std::string_view annotation = text.substr(open + 1, close - open - 1);
    if (contains(annotation, "!")) value.written_alias = annotation.substr(0, annotation.find('!'));
    value.type = text.substr(0, open);
    text.remove_prefix(close + 1);
  }
  const std::size_t space = std::min(text.find(' '), text.size());
  value.type += text.substr(0, space);
  value.name = trim(text.substr(space));
  const std::size_t open = value.type.find('[');
  const std::size_t close = value.type.find(']');
  if (open < close && !value.type.starts_with("bool")) value.type.erase(open + 1, close - open - 1);
  return value;
}

OperatorSchema read_schema(std::string_view text) {
  constexpr std::string_view kArrow = ") -> ";
  const std::size_t open = text.find('(');
  const std::size_t arrow = text.rfind(kArrow);
  if (arrow == std::string_view::npos || open > arrow) throw FormatError(fmt::format("`{}` is not a schema", text));
  const std::string_view full_name = text.substr(0, open);
  const std::size_t dot = std::min(full_name.find('.'), open);
  OperatorSchema schema{.name = full_name.substr(0, dot), .overload = full_name.substr(std::min(dot + 1, open))};

  bool is_keyword_only = false;
  for (const std::string_view item : split_list(text.substr(open + 1, arrow - open - 1))) {
    is_keyword_only = is_keyword_only || item == "*";
    if (item != "*") schema.arguments.emplace_back(read_value(item)).is_keyword_only = is_keyword_only;
  }
  std::string_view results = trim(text.substr(arrow + kArrow.size()));
  if (results.starts_with('(') && results.size() >= 2) results = results.substr(1, results.size() - 2);
  for (const std::string_view item : split_list(results)) schema.results.push_back(read_value(item));
  return schema;
}

void read_field(std::string_view key, std::string_view value, OperatorSchema& schema) {
  const std::vector<std::string_view> words = split(value, " ,[]'\"");
  const bool is_set = value == "True" || value == "true";
  if (key == "variants") {
    schema.is_function = has(words, "function");
    schema.is_method = has(words, "method");
  } else if (key == "manual_cpp_binding") {
    schema.is_manual = is_set;
  } else if (key == "use_const_ref_for_mutable_tensors") {
    schema.writes_through_const = is_set;
  } else if (key == "structured_delegate" || (key == "structured" && is_set)) {
    schema.is_structured = true;
  } else if (key == "cpp_no_default_args") {
    for (SchemaValue& argument : schema.arguments) {
      if (has(words, argument.name)) argument.default_value = {};
    }
  }
}

}  // namespace

std::vector<OperatorSchema> read_schemas(std::string_view yaml,
                                         const std::function<bool(std::string_view)>& is_wanted) {
  constexpr std::string_view kStart = "- func:";
  std::vector<OperatorSchema> schemas;
  bool is_in_wanted = false;
  for (const std::string_view whole_line : split(yaml, "\n")) {
    if (!is_in_wanted && !whole_line.starts_with(kStart)) continue;
    const std::string_view line = trim(whole_line.substr(0, whole_line.find('#')));
    if (line.starts_with(kStart)) {
      const std::string_view text = trim(line.substr(kStart.size()));
      is_in_wanted = is_wanted(text.substr(0, text.find_first_of(".(")));
      if (is_in_wanted) schemas.push_back(read_schema(text));
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      read_field(line.substr(0, colon), trim(line.substr(colon + 1)), schemas.back());
    }
  }
  return schemas;
}

}  // namespace cukiln
