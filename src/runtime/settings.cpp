#include "runtime/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cukiln/error.hpp>
#include <cukiln/settings.hpp>

#include "util/environment.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return result;
}

std::size_t parse_choice(std::string_view text, std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find(choices, upper(text), upper);
  if (found == choices.end())
    throw ArgumentError(fmt::format("`{}` is none of {}", text, fmt::join(choices.begin(), choices.end(), ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

bool parse_switch(std::string_view text) {
  return parse_choice(text, {"0", "1", "false", "true", "off", "on", "no", "yes"}) % 2 == 1;
}

std::uint32_t parse_count(std::string_view text) {
  const std::uint64_t count = parse_unsigned(text).value_or(0);
  if (count == 0 || count > UINT32_MAX)
    throw ArgumentError(fmt::format("`{}` is not a whole number from 1 to {}", text, UINT32_MAX));
  return static_cast<std::uint32_t>(count);
}

// A `~` that no shell has expanded, as from a Dockerfile's ENV.
fs::path parse_path(std::string_view text) {
  const std::string home = environment("HOME");
  return fs::absolute(text.starts_with("~/") && !home.empty() ? home + std::string(text.substr(1)) : std::string(text));
}

std::vector<fs::path> parse_paths(std::string_view text) {
  std::vector<fs::path> paths;
  std::ranges::transform(split(text, ":"), std::back_inserter(paths), parse_path);
  return paths;
}

struct Setting {
  std::string_view name;
  void (*apply)(Settings&, std::string_view);

  [[nodiscard]] std::string variable() const { return "CUKILN_" + upper(name); }
};

using Text = std::string_view;

constexpr auto kSettings = std::to_array<Setting>({
    {"cache_dir", [](Settings& s, Text text) { s.cache_dir = parse_path(text); }},
    {"cache", [](Settings& s, Text text) { s.uses_disk = parse_choice(text, {"disk", "memory"}) == 0; }},
    {"max_size", [](Settings& s, Text text) { s.cap.bytes = parse_size(text); }},
    {"max_entries", [](Settings& s, Text text) { s.cap.entries = parse_count(text); }},
    {"bundles", [](Settings& s, Text text) { s.bundles = parse_paths(text); }},
    {"remote", [](Settings& s, Text text) { s.remote = RedisAddress::parse(text); }},
    {"remote_mode",
     [](Settings& s, Text text) { s.is_remote_read_only = parse_choice(text, {"read-write", "read-only"}) == 1; }},
    {"remote_timeout", [](Settings& s, Text text) { s.remote_timeout = std::chrono::milliseconds(parse_count(text)); }},
    {"compile",
     [](Settings& s, Text text) { s.on_miss = static_cast<OnMiss>(parse_choice(text, {"allow", "warn", "never"})); }},
    {"compile_timeout", [](Settings& s, Text text) { s.limits.time = std::chrono::seconds(parse_count(text)); }},
    {"worker_memory", [](Settings& s, Text text) { s.limits.memory = parse_size(text); }},
    {"record", [](Settings& s, Text text) { s.record = parse_path(text); }},
    {"nvrtc", [](Settings& s, Text text) { s.toolchain.nvrtc = text == "none" ? fs::path(text) : parse_path(text); }},
    {"package_dirs", [](Settings& s, Text text) { s.toolchain.package_dirs = parse_paths(text); }},
    {"debug", [](Settings& s, Text text) { s.debug = parse_switch(text); }},
    {"log", [](Settings& s, Text text) { s.log = parse_switch(text); }},
});

void apply(const Setting& setting, Settings& settings, std::string_view text) {
  try {
    if (!trim(text).empty()) setting.apply(settings, trim(text));
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("{} is wrong: {}", setting.variable(), error.what()));
  }
}

struct State {
  std::map<std::string, std::string, std::less<>> configured;
  std::vector<std::string> texts;
  std::shared_ptr<const Settings> parsed;
};

// So that a later change of the working directory does not move them.
std::string with_absolute_paths(std::string_view name, const std::string& text) {
  if (text.empty() || text == "none") return text;
  if (has(std::array{"cache_dir", "record", "nvrtc"}, name)) return parse_path(text);
  if (name != "bundles" && name != "package_dirs") return text;
  std::string joined;
  for (const fs::path& path : parse_paths(text)) joined.append(path.native()).append(":");
  return joined;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string unit = upper(trim(text.substr(static_cast<std::size_t>(end - text.data()))));
  const std::size_t power = unit.empty() ? 0 : std::string_view("BKMGT").find(unit.front());
  const bool is_unit = power != std::string_view::npos &&
                       (unit.size() < 2 || (power > 0 && has(std::array{"B", "I", "IB"}, unit.substr(1))));
  const double bytes = is_unit ? std::ldexp(number, static_cast<int>(10 * power)) : -1;
  if (error != std::errc() || !(bytes >= 0 && bytes < 0x1p63))
    throw ArgumentError(fmt::format("`{}` is not a size such as 500M or 2G", text));
  return static_cast<std::uint64_t>(bytes);
}

std::shared_ptr<const Settings> current_settings() {
  const auto lock = lock_state();
  auto& state = immortal<State>();
  std::vector<std::string> texts;
  for (const Setting& setting : kSettings) {
    std::string text = environment(setting.variable());
    const bool site_forbids = setting.name == "compile" && upper(trim(text)) == "NEVER";
    const auto configured = state.configured.find(setting.name);
    texts.push_back(configured == state.configured.end() || site_forbids ? std::move(text) : configured->second);
  }
  if (state.parsed && texts == state.texts) return state.parsed;
  Settings settings;
  for (std::size_t i = 0; i < texts.size(); ++i) apply(kSettings.at(i), settings, texts[i]);
  state.texts = std::move(texts);
  return state.parsed = std::make_shared<const Settings>(std::move(settings));
}

void configure(const std::map<std::string, std::optional<std::string>>& settings) {
  for (const auto& [name, text] : settings) {
    const auto* setting = std::ranges::find(kSettings, name, &Setting::name);
    if (setting == kSettings.end()) {
      std::vector<std::string_view> names;
      std::ranges::transform(kSettings, std::back_inserter(names), &Setting::name);
      throw ArgumentError(fmt::format("`{}` is not a setting{}", name, suggestion(name, names)));
    }
    Settings trial;
    apply(*setting, trial, text.value_or(""));
  }
  const auto lock = lock_state();
  for (const auto& [name, text] : settings) {
    immortal<State>().configured.erase(name);
    if (text) immortal<State>().configured[name] = with_absolute_paths(name, *text);
  }
}

const char* version() { return CUKILN_VERSION; }

}  // namespace cukiln
