// One table gives each setting its name and its parser. To add a setting, add a field to `Settings` and a row here.
//
// A program may change its environment at any time, so `current_settings` reads the text of every setting at each call.
// It parses them again only if one has changed.
#include "resolve/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cukiln/error.hpp>
#include <cukiln/settings.hpp>

#include "bundle/trust.hpp"
#include "util/environment.hpp"
#include "util/guarded.hpp"
#include "util/home.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

template <class Value>
struct Choice {
  std::string_view word;
  Value value;
};

// The value of the word that `text` is, in any case.
template <class Value>
Value parse_choice(std::string_view text, std::initializer_list<Choice<Value>> choices) {
  std::vector<std::string_view> words;
  for (const auto& [word, value] : choices) {
    if (upper(word) == upper(text)) return value;
    words.push_back(word);
  }
  throw ArgumentError(fmt::format("`{}` is none of {}", text, fmt::join(words, ", ")));
}

bool means_off(std::string_view text) { return has(std::array{"0", "FALSE", "OFF", "NO", "NONE"}, upper(text)); }

bool means_on(std::string_view text) { return has(std::array{"1", "TRUE", "ON", "YES"}, upper(text)); }

bool parse_switch(std::string_view text) {
  if (!means_on(text) && !means_off(text))
    throw ArgumentError(fmt::format("`{}` is none of 0, 1, false, true, off, on, no, yes", text));
  return means_on(text);
}

std::uint32_t parse_count(std::string_view text) {
  const std::uint64_t count = parse_unsigned(text).value_or(0);
  if (count == 0 || count > UINT32_MAX)
    throw ArgumentError(fmt::format("`{}` is not a whole number from 1 to {}", text, UINT32_MAX));
  return static_cast<std::uint32_t>(count);
}

// Expands a leading `~` or `~user`. A value from a Dockerfile's ENV has passed through no shell that would do so.
fs::path expand_home(std::string_view text) {
  const std::size_t end = std::min(text.find('/'), text.size());
  const std::string user(text.substr(1, end - 1));
  const std::optional<fs::path> home = user.empty() ? home_dir() : home_dir_of(user);
  if (home) return home->native() + std::string(text.substr(end));
  const std::string cause = user.empty() ? "HOME is not set, and this user has no home folder"
                                         : fmt::format("there is no user `{}` with a home folder", user);
  throw ArgumentError(
      fmt::format("`{0}` cannot be expanded, since {1}; write ./{0} for a path of that name", text, cause));
}

fs::path parse_path(std::string_view text) {
  if (means_on(text) || means_off(text))
    throw ArgumentError(
        fmt::format("it takes a path, and `{0}` reads as a switch; write ./{0} for a path of that name", text));
  if (text.starts_with('$'))
    throw ArgumentError(
        fmt::format("`{0}` has a variable that no shell has expanded; write ./{0} for a path of that name", text));
  return fs::absolute(text.starts_with('~') ? expand_home(text) : fs::path(text));
}

std::vector<fs::path> parse_paths(std::string_view text) {
  std::vector<fs::path> paths;
  for (const std::string_view piece : split(text, ":")) {
    const std::string_view item = trim(piece);
    if (!item.empty() && !means_off(item)) paths.push_back(parse_path(item));
  }
  return paths;
}

void set_cache_dir(Settings& settings, std::string_view text) {
  if (means_off(text)) {
    settings.uses_disk = false;
  } else {
    settings.cache_dir = parse_path(text);
  }
}

void set_cache(Settings& settings, std::string_view text) {
  const bool allows_disk = parse_choice<bool>(text, {{"disk", true}, {"memory", false}});
  if (!allows_disk) settings.uses_disk = false;
}

void set_remote(Settings& settings, std::string_view text) {
  if (!means_off(text)) settings.remote = RemoteSettings{.address = RemoteAddress::parse(text)};
}

void set_remote_mode(Settings& settings, std::string_view text) {
  const auto mode =
      parse_choice<StoreMode>(text, {{"read-write", StoreMode::read_write}, {"read-only", StoreMode::read_only}});
  if (settings.remote) settings.remote->mode = mode;
}

void set_remote_timeout(Settings& settings, std::string_view text) {
  const std::chrono::milliseconds timeout(parse_count(text));
  if (settings.remote) settings.remote->timeout = timeout;
}

void set_compile(Settings& settings, std::string_view text) {
  settings.on_miss =
      parse_choice<OnMiss>(text, {{"allow", OnMiss::allow}, {"warn", OnMiss::warn}, {"never", OnMiss::never}});
}

void set_record(Settings& settings, std::string_view text) {
  if (!means_off(text)) settings.record = parse_path(text);
}

void set_nvrtc(Settings& settings, std::string_view text) {
  settings.toolchain.nvrtc = means_off(text) ? fs::path("none") : parse_path(text);
}

// It comes after the settings of the stores that it turns off. Nothing in those is signed.
void set_trust(Settings& settings, std::string_view text) {
  if (means_off(text)) return;
  const std::vector<fs::path> key_files = parse_paths(text);
  if (key_files.empty()) throw ArgumentError(fmt::format("`{}` names no file", text));
  trust_only(key_files);
  if (settings.remote) log_once("trust", "not using CUKILN_REMOTE, since CUKILN_TRUST is set");
  settings.uses_disk = false;
  settings.remote.reset();
}

enum class Holds : std::uint8_t { value, path, paths };

struct Setting {
  std::string_view name;
  void (*apply)(Settings&, std::string_view);
  Holds holds = Holds::value;

  [[nodiscard]] std::string variable() const { return "CUKILN_" + upper(name); }
};

using Text = std::string_view;

// They are applied in this order, so `remote` must come before the settings that adjust it.
constexpr auto kSettings = std::to_array<Setting>({
    {"cache_dir", set_cache_dir, Holds::path},
    {"cache", set_cache},
    {"max_size", [](Settings& s, Text text) { s.cap.bytes = parse_size(text); }},
    {"max_entries", [](Settings& s, Text text) { s.cap.entries = parse_count(text); }},
    {"bundles", [](Settings& s, Text text) { s.bundles = parse_paths(text); }, Holds::paths},
    {"remote", set_remote},
    {"remote_mode", set_remote_mode},
    {"remote_timeout", set_remote_timeout},
    {"trust", set_trust},
    {"compile", set_compile},
    {"compile_timeout", [](Settings& s, Text text) { s.limits.time = std::chrono::seconds(parse_count(text)); }},
    {"worker_memory", [](Settings& s, Text text) { s.limits.memory = parse_size(text); }},
    {"record", set_record, Holds::path},
    {"nvrtc", set_nvrtc, Holds::path},
    {"package_dirs", [](Settings& s, Text text) { s.toolchain.package_dirs = parse_paths(text); }, Holds::paths},
    {"reuse", [](Settings& s, Text text) { s.reuse = parse_switch(text); }},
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

const Setting& setting_named(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Setting& setting : kSettings) {
    if (setting.name == name) return setting;
    names.push_back(setting.name);
  }
  throw ArgumentError(fmt::format("`{}` is not a setting{}", name, suggestion(name, names)));
}

// The texts that `configure` was given, by the name of their setting.
struct Configured : std::map<std::string, std::string, std::less<>> {};

struct LastParsed {
  std::vector<std::string> texts;
  std::shared_ptr<const Settings> settings;
};

// The first CUKILN_TRUST that the process has had, so that no library can turn it off by changing the environment.
std::string lasting_trust() {
  struct First : std::string {};
  const std::string now = environment("CUKILN_TRUST");
  const auto first = lock_process_wide<First>();
  if (trim(*first).empty() || means_off(trim(*first))) first->assign(now);
  return *first;
}

[[gnu::constructor]] void note_trust_at_load() { lasting_trust(); }

// The text of each setting, in the order of `kSettings`. `configure` wins over the environment, except that a program
// cannot undo a deployment's CUKILN_COMPILE=never.
std::vector<std::string> current_texts() {
  const auto configured = lock_process_wide<Configured>();
  std::vector<std::string> texts;
  for (const Setting& setting : kSettings) {
    std::string text = setting.name == "trust" ? lasting_trust() : environment(setting.variable());
    const bool is_enforced = setting.name == "compile" && upper(trim(text)) == "NEVER";
    if (const auto given = configured->find(setting.name); given != configured->end() && !is_enforced)
      text = given->second;
    texts.push_back(std::move(text));
  }
  return texts;
}

// The power of 1024 that a unit stands for: 0 for "" or "B", and 2 for "M", "MB", "MI" or "MIB".
std::optional<int> power_of_unit(std::string_view unit) {
  if (unit.empty() || unit == "B") return 0;
  const std::size_t prefix = std::string_view("KMGT").find(unit.front());
  if (prefix == std::string_view::npos || !has(std::array{"", "B", "I", "IB"}, unit.substr(1))) return std::nullopt;
  return static_cast<int>(prefix) + 1;
}

// `configure` stores absolute paths, so that a later change of the working directory does not move them.
std::string with_absolute_paths(const Setting& setting, std::string_view text) {
  if (setting.holds == Holds::value || text.empty() || means_off(text)) return std::string(text);
  if (setting.holds == Holds::path) return parse_path(text);
  std::string joined;
  for (const fs::path& path : parse_paths(text)) joined.append(path.native()).append(":");
  return joined;
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string unit = upper(trim(text.substr(static_cast<std::size_t>(end - text.data()))));
  const std::optional<int> power = power_of_unit(unit);
  const double bytes = std::ldexp(number, 10 * power.value_or(0));
  const bool is_in_range = bytes >= 0 && bytes < 0x1p63;
  if (error != std::errc() || !power || !is_in_range)
    throw ArgumentError(fmt::format("`{}` is not a size such as 500M or 2G", text));
  return static_cast<std::uint64_t>(bytes);
}

std::shared_ptr<const Settings> current_settings() {
  std::vector<std::string> texts = current_texts();
  if (const auto last = lock_process_wide<LastParsed>(); last->texts == texts) return last->settings;

  // Parsing holds no lock, since it may ask the user database for a home folder.
  const auto parsed = std::make_shared<Settings>();
  for (std::size_t i = 0; i < texts.size(); ++i) apply(kSettings.at(i), *parsed, texts[i]);

  // Another thread may have parsed the same texts meanwhile, and both must get the same object.
  const auto last = lock_process_wide<LastParsed>();
  if (last->texts != texts) *last = {.texts = std::move(texts), .settings = parsed};
  return last->settings;
}

void configure(const std::map<std::string, std::optional<std::string>>& settings) {
  // Every value is checked before any is stored, so that a call which fails changes nothing.
  std::map<std::string, std::string> given;
  for (const auto& [name, text] : settings) {
    const Setting& setting = setting_named(name);
    if (name == "trust") throw ArgumentError("only the variable CUKILN_TRUST sets `trust`, so that no library can");
    Settings trial;
    apply(setting, trial, text.value_or(""));
    if (text) given[name] = with_absolute_paths(setting, trim(*text));
  }
  const auto configured = lock_process_wide<Configured>();
  for (const auto& setting : settings) configured->erase(setting.first);
  configured->insert(given.begin(), given.end());
}

const char* version() { return CUKILN_VERSION; }

}  // namespace cukiln
