#include "ops/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>

#include "util/text.hpp"

namespace cukiln::ops {
namespace {

struct Operator {
  std::string_view name;
  std::vector<Kernel> (*kernels)(Description&);
};

constexpr auto kOperators = std::to_array<Operator>({
    {"fused_bias_act", bias_act_kernels},
});

const Operator& find_operator(const std::string& name) {
  const auto* found = std::ranges::find(kOperators, name, &Operator::name);
  if (found == kOperators.end())
    throw ArgumentError(
        fmt::format("there is no operator `{}`; there are {}", name, list_text(names(), kOperators.size())));
  return *found;
}

}  // namespace

const std::string* Description::find(const std::string& key, bool is_required) {
  read_.insert(key);
  const auto found = settings_.find(key);
  if (found == settings_.end() && is_required) throw ArgumentError(fmt::format("`{}` is missing", key));
  return found == settings_.end() ? nullptr : &found->second;
}

DType Description::dtype(const std::string& key, DTypes allowed, std::optional<DType> fallback) {
  const std::string* text = find(key, !fallback);
  if (text == nullptr) return fallback.value_or(DType::other);
  const DType dtype = dtype_from_name(*text).value_or(DType::other);
  if (has(allowed, dtype)) return dtype;
  std::vector<std::string> choices;
  for (const DType choice : allowed) choices.emplace_back(dtype_name(choice));
  throw ArgumentError(fmt::format("`{}` is {}, and must be one of {}", key, *text, list_text(choices)));
}

std::int64_t Description::count(const std::string& key, std::optional<std::int64_t> fallback) {
  const std::string* text = find(key, !fallback);
  if (text == nullptr) return fallback.value_or(0);
  const std::uint64_t value = parse_unsigned(*text).value_or(0);
  if (value == 0 || value > INT32_MAX)
    throw ArgumentError(fmt::format("`{}` is {}, and must be a whole number above 0", key, *text));
  return static_cast<std::int64_t>(value);
}

bool Description::flag(const std::string& key, bool fallback) {
  const std::string* text = find(key, false);
  if (text != nullptr && *text != "true" && *text != "false")
    throw ArgumentError(fmt::format("`{}` is {}, and must be true or false", key, *text));
  return text == nullptr ? fallback : *text == "true";
}

void Description::check_all_read() const {
  for (const auto& setting : settings_) {
    if (read_.contains(setting.first)) continue;
    const std::string hint = suggestion(setting.first, std::vector<std::string_view>(read_.begin(), read_.end()));
    throw ArgumentError(fmt::format("`{}` is an unknown key{}", setting.first,
                                    hint.empty() ? "; the keys are " + list_text({read_.begin(), read_.end()}) : hint));
  }
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const Operator& item : kOperators) all.emplace_back(item.name);
  return all;
}

std::vector<Kernel> kernels(const std::string& name, const std::map<std::string, std::string>& settings) {
  const Operator& found = find_operator(name);
  try {
    Description description(settings);
    std::vector<Kernel> result = found.kernels(description);
    description.check_all_read();
    return result;
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("operator {}: {}", name, error.what()));
  }
}

}  // namespace cukiln::ops
