// Reads the words one by one, finds each in flag_table.hpp, and does what its row says. The architectures are left to
// arch_flags.hpp.
#include "source/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <optional>

#include "source/arch_flags.hpp"
#include "source/flag_table.hpp"
#include "source/host_flags.hpp"
#include "source/host_folders.hpp"
#include "source/lexer.hpp"
#include "source/torch_release.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Action = KnownFlag::Action;

// Host compiler flags that nvcc lets change the types of device code.
constexpr auto kLayoutFlags = std::to_array<std::string_view>(
    {"-funsigned-char", "-fsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct", "-m32", "-include"});

[[noreturn]] void refuse_macro_name(std::string_view name) {
  throw ArgumentError(fmt::format("`{}` is not a name for a macro", name));
}

std::string define_flag(std::string_view definition) {
  const std::string_view name = definition.substr(0, definition.find_first_of("=("));
  if (!is_identifier(name)) refuse_macro_name(name);
  if (definition.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos) {
    throw ArgumentError(fmt::format("the macro {} has a line break or a NUL in its text", name));
  }
  return fmt::format("-D{}{}", definition, contains(definition, "=") ? "" : "=1");
}

// The items of a list, as nvcc reads it: commas part them, except in double quotes or after a backslash.
std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const char letter = list[i];
    const std::string_view next = list.substr(i + 1, 1);
    if (letter == '\\' && (next == "," || next == "\"")) {
      items.back() += next == "," ? "," : "\\\"";
      ++i;
    } else if (letter == ',' && !is_quoted) {
      items.emplace_back();
    } else {
      is_quoted = is_quoted != (letter == '"');
      items.back() += letter;
    }
  }
  if (items.size() > 1) std::erase(items, "");
  return items;
}

// nvcc would make nonsense of `-DPAIR=pair<int,float>` or `-DADD(a,b)=a+b`, and NVRTC takes each as one macro.
std::vector<std::string> definitions_in(std::string_view list) {
  std::vector<std::string> items = list_items(list);
  const auto is_definition = [](std::string_view item) {
    const auto is_balanced = [&](char open, char close) {
      return std::ranges::count(item, open) == std::ranges::count(item, close);
    };
    const bool has_name = is_identifier(item.substr(0, item.find_first_of("=(")));
    return has_name && is_balanced('(', ')') && is_balanced('{', '}');
  };
  if (items.size() == 1 || std::ranges::all_of(items, is_definition)) return items;
  return {std::string(list)};
}

// What each kind of `-Werror` makes an error, by the front end's names. Any other kind is about host code.
constexpr auto kErrorKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"reorder", "out_of_order_ctor_init"},
    {"deprecated-declarations", "deprecated_entity,deprecated_entity_with_custom_message"},
});

class Parser {
 public:
  Parser(Options& options, std::vector<std::string>* unknown) : options_(options), unknown_(unknown), archs_(options) {}

  void parse(const std::vector<std::string>& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      try {
        if (!trim(words[i]).empty()) parse_one(words, i);
      } catch (const ArgumentError&) {
        if (unknown_ == nullptr) throw;
        unknown_->push_back(words[std::min(i, words.size() - 1)]);
      }
    }
  }

  void finish() {
    archs_.finish();
    // It decides `__cplusplus`, and so the library, whatever nvcc's own flag says.
    if (!host_standard_.empty()) parse({host_standard_});
    if (host_standard_.starts_with("-std=gnu++")) parse({"-U__STRICT_ANSI__"});
  }

 private:
  // Leaves `i` at the last word that it takes.
  void parse_one(const std::vector<std::string>& words, std::size_t& i) {
    const std::string_view word = trim(words[i]);
    if (!word.starts_with('-')) throw ArgumentError(fmt::format("the option `{}` does not start with a dash", word));
    const std::string_view body = word.substr(word.starts_with("--") ? 2 : 1);
    const std::optional<FlagMatch> match = match_flag(body);
    // Build systems have nvcc forward to the host compiler what it does not know.
    const bool is_hosts_werror = word == "-Werror" && (i + 1 == words.size() || trim(words[i + 1]).starts_with('-'));
    const bool is_for_host = body.starts_with('W') || sets_host_macro(word);
    if (is_hosts_werror || (!match && is_for_host)) return add_host_flags(word);
    if (!match) return add_unlisted(word);
    if (match->flag->action == Action::refuse || (match->value && !match->flag->takes_value()))
      refuse_unknown_option(word);

    const bool value_is_next_word = match->flag->takes_value() && !match->value;
    if (!value_is_next_word) return apply(*match->flag, match->value.value_or(""), std::string(word));
    if (++i == words.size()) throw ArgumentError(fmt::format("the option `{}` needs a value", word));
    apply(*match->flag, words[i], fmt::format("{} {}", word, words[i]));
  }

  // `written` is the flag with its value, as the user wrote them.
  void apply(const KnownFlag& flag, std::string_view value, const std::string& written) {
    const std::string name = fmt::format("--{}", flag.long_name());
    switch (flag.action) {
      case Action::keep:
        if (name == "--relocatable-device-code" && value == "false") return options_.dropped.push_back(written);
        return options_.flags.push_back(flag.takes_value() ? fmt::format("{}={}", name, value) : name);
      case Action::drop:
      case Action::refuse:
        return options_.dropped.push_back(written);
      case Action::host_macro:
        if (name == "--optimize") return add_host_flag(fmt::format("-O{}", value), written);
        return add_host_flag(flag.takes_value() ? fmt::format("{}={}", name, value) : name, written);
      case Action::torch_release:
        return options_.host_flags.push_back(torch_release_flag(value));
      case Action::define:
        for (const std::string& item : definitions_in(value)) options_.flags.push_back(define_flag(item));
        return;
      case Action::undefine:
      case Action::include:
      case Action::system_include:
      case Action::pre_include:
      case Action::warnings_as_errors:
        for (const std::string& item : list_items(value)) add_item(flag.action, item);
        return;
      case Action::register_limit:
        // The last one wins, and nvcc takes 0 for no limit.
        std::erase_if(options_.flags, [&](const std::string& other) { return other.starts_with(name + "="); });
        if (value != "0") options_.flags.push_back(fmt::format("{}={}", name, value));
        return;
      case Action::front_end_flags:
        return add_front_end_flags(value, written);
      case Action::arch:
        return archs_.read_arch(value);
      case Action::code:
        return archs_.read_code(value);
      case Action::gencode:
        return archs_.read_gencode(value);
      case Action::host_flags:
        return add_host_flags(value);
      case Action::assembler_flags:
        for (const std::string_view part : split(value, ", "))
          options_.flags.push_back(fmt::format("{}={}", name, part));
        return;
      case Action::standard:
        // The last one wins, where NVRTC would warn of each.
        std::erase_if(options_.flags, [](const std::string& other) { return other.starts_with("--std="); });
        return options_.flags.push_back("--std=" + replace_all(value, "gnu++", "c++"));
    }
  }

  // One item of a flag whose value is a list.
  void add_item(Action action, const std::string& item) {
    if (action == Action::include) options_.include_dirs.emplace_back(item);
    if (action == Action::system_include) options_.system_dirs.emplace_back(item);
    if (action == Action::pre_include) options_.flags.push_back(std::string(kPreInclude) + item);
    if (action == Action::warnings_as_errors) add_error_kind(item);
    if (action == Action::undefine) {
      if (!is_identifier(item)) refuse_macro_name(item);
      options_.flags.push_back("-U" + item);
    }
  }

  void add_error_kind(const std::string& kind) {
    const auto* known = std::ranges::find(kErrorKinds, kind, [](const auto& row) { return row.first; });
    if (kind == "all-warnings") {
      options_.host_flags.emplace_back(kAllWarningsAreErrors);
    } else if (known != kErrorKinds.end()) {
      options_.host_flags.push_back(fmt::format("-Xcudafe=--diag_error={}", known->second));
    } else {
      options_.dropped.push_back("-Werror " + kind);
    }
  }

  void add_front_end_flags(std::string_view value, const std::string& written) {
    for (const std::string_view part : split(value, " '\"")) {
      const std::string flag = fmt::format("-Xcudafe={}", part);
      if (is_warning_flag_for_nvrtc(flag)) {
        options_.host_flags.push_back(flag);
      } else if (!has(options_.dropped, written)) {
        options_.dropped.push_back(written);
      }
    }
  }

  void add_host_flag(const std::string& flag, const std::string& written) {
    if (sets_host_macro(flag)) return options_.host_flags.push_back(flag);
    options_.dropped.push_back(written);
  }

  // Only NVRTC can say whether it knows such a flag.
  void add_unlisted(std::string_view word) {
    if (unknown_ != nullptr || contains(word, " ")) refuse_unknown_option(word);
    options_.flags.emplace_back(word);
    options_.unlisted.emplace_back(word);
  }

  // nvcc preprocesses device code with the host compiler, so the preprocessor flags among these count.
  void add_host_flags(std::string_view value) {
    const std::vector<std::string_view> parts = split(value, ", '\"");
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::string_view part = parts[i];
      if (has(kLayoutFlags, part.substr(0, part.find('=')))) {
        throw ArgumentError(
            fmt::format("the host option `{}` would change device code, and cukiln cannot apply it", part));
      }
      // The parts after `-Wp` are the preprocessor's flags.
      if (part == "-Wp" || part == "-Wp\\") continue;
      if (matches_any("-D* -U* -I* -isystem*", part)) {
        std::string flag(part);
        const bool value_is_next_part = (part.size() == 2 || part == "-isystem") && i + 1 < parts.size();
        if (value_is_next_part) flag += parts[++i];
        parse({flag});
      } else if (matches_any("-std=c++* -std=gnu++*", part)) {
        host_standard_ = part;
      } else {
        add_host_flag(std::string(part), fmt::format("-Xcompiler {}", part));
      }
    }
  }

  Options& options_;
  std::vector<std::string>* unknown_;
  ArchFlags archs_;
  std::string host_standard_;
};

// Each is written into an `#include "..."` line.
void check_pre_includes(const std::vector<std::string>& flags) {
  for (const std::string& name : pre_includes(flags)) {
    if (name.empty() || name.find_first_of("\"\n\r") != std::string::npos)
      throw ArgumentError(fmt::format("`{}` is not a name that a header can be included under", name));
  }
}

// Puts the macros first, in the order of their names, so that `defines` and `-D` give the same key. The flags of one
// macro keep their order.
void sort_macros(std::vector<std::string>& flags) {
  const auto is_macro = [](const std::string& flag) { return !macro_of(flag).empty(); };
  const auto others = std::stable_partition(flags.begin(), flags.end(), is_macro);
  std::ranges::stable_sort(flags.begin(), others, {}, macro_of);
}

}  // namespace

std::vector<std::string> Options::built_archs() const {
  std::vector<std::string> all = archs;
  all.insert(all.end(), implied_archs.begin(), implied_archs.end());
  return all;
}

bool is_for_preprocessor(std::string_view flag) {
  return !macro_of(flag).empty() || flag.starts_with("-I") || flag.starts_with(kPreInclude);
}

bool asks_for_link(std::string_view flag) {
  return has(std::array{"--relocatable-device-code=true", "--device-c", "--dlink-time-opt"}, flag);
}

std::string_view macro_of(std::string_view flag) {
  return flag.starts_with("-D") || flag.starts_with("-U") ? flag.substr(2, flag.find_first_of("=(") - 2) : "";
}

std::string macro_directives(const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (flag.starts_with("-U")) text += fmt::format("#undef {}\n", macro_of(flag));
    // The empty line ends a macro whose text ends in a backslash.
    if (flag.starts_with("-D"))
      text += fmt::format("#define {} {}\n\n", flag.substr(2, equals - 2), flag.substr(equals + 1));
  }
  return text;
}

std::vector<std::string> pre_includes(const std::vector<std::string>& flags) {
  std::vector<std::string> names;
  for (const std::string& flag : flags) {
    if (flag.starts_with(kPreInclude)) names.push_back(flag.substr(kPreInclude.size()));
  }
  return names;
}

std::string pre_include_lines(const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& name : pre_includes(flags)) text += fmt::format("#include \"{}\"\n", name);
  return text;
}

std::vector<std::string> words_for(const Options& options) {
  std::vector<std::string> words;
  for (const std::string& flag : options.flags) {
    const bool is_read_as_list = flag.starts_with("-D") || flag.starts_with(kPreInclude);
    words.push_back(is_read_as_list ? replace_all(flag, ",", "\\,") : flag);
  }
  for (const std::string& flag : options.host_flags) {
    const bool is_nvccs = flag.starts_with("--") || flag.starts_with("-X");
    words.push_back(is_nvccs ? flag : "-Xcompiler=" + flag);
  }
  return words;
}

void refuse_unknown_option(std::string_view word) {
  const std::string_view dashes = word.substr(0, word.find_first_not_of('-'));
  const std::string_view body = word.substr(dashes.size());
  const std::string hint = contains(word, " ") ? "; give each flag as an item of its own"
                                               : flag_suggestion(dashes, body.substr(0, body.find('=')));
  throw ArgumentError(fmt::format("the option `{}` is not one that cukiln can apply to device code{}", word, hint));
}

Options parse_options(const std::map<std::string, std::string>& defines, const std::vector<std::string>& words,
                      std::vector<std::string>* unknown) {
  Options options;
  for (const auto& [name, text] : defines) {
    if (contains(name, "=")) refuse_macro_name(name);
    options.flags.push_back(define_flag(fmt::format("{}={}", name, text)));
  }
  for (const std::string& word : words) {
    if (contains(word, std::string_view("\0", 1))) throw ArgumentError("an option holds a NUL character");
  }
  Parser parser(options, unknown);
  parser.parse(words);
  parser.finish();
  check_pre_includes(options.flags);
  sort_macros(options.flags);
  return options;
}

}  // namespace cukiln
