#include "compiler/ptx.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,()[]{}+-=!|<>";

// The instructions that only read through an address, and those that make one address from another.
constexpr auto kReaders =
    std::to_array<std::string_view>({"ld", "ldu", "prefetch", "prefetchu", "setp", "isspacep", "tex"});
constexpr auto kMovers = std::to_array<std::string_view>(
    {"mov", "cvta", "cvt", "add", "sub", "mad", "selp", "and", "or", "xor", "shl", "shr", "min", "max", "neg", "not"});
constexpr auto kWriters = std::to_array<std::string_view>({"st", "atom", "red"});

// The index just past the comment or the string at `at`, or `at` if there is neither.
std::size_t skip_text(std::string_view ptx, std::size_t at) {
  const std::string_view rest = ptx.substr(at, 2);
  const std::string_view end = rest == "//" ? "\n" : rest == "/*" ? "*/" : rest.starts_with('"') ? "\"" : "";
  return end.empty() ? at : std::min(ptx.find(end, at + end.size()), ptx.size() - end.size()) + end.size();
}

// The words of each statement, without comments, labels, predicates and the directives that end with their line.
std::vector<std::vector<std::string_view>> statements_of(std::string_view text) {
  std::vector<std::vector<std::string_view>> statements(1);
  for (std::size_t at = 0; at < text.size();) {
    if (const std::size_t next = skip_text(text, at); next != at) {
      at = next;
    } else if (text[at] == ';' || contains(kSeparators, text.substr(at, 1))) {
      if (text[at++] == ';') statements.emplace_back();
    } else {
      std::size_t end = at + 1;
      while (end < text.size() && text[end] != ';' && !contains(kSeparators, text.substr(end, 1))) ++end;
      const std::string_view word = text.substr(at, end - at);
      const bool ends_with_line = word == ".loc" || word == ".file";
      if (!ends_with_line && !word.ends_with(':') && !word.starts_with('@')) statements.back().push_back(word);
      at = ends_with_line ? std::min(text.find('\n', end), text.size()) : end;
    }
  }
  return statements;
}

}  // namespace

PtxModule::PtxModule(std::string_view ptx) {
  std::size_t start = 0;
  std::size_t body = 0;
  int depth = 0;
  for (std::size_t at = 0; at < ptx.size(); ++at) {
    if (const std::size_t next = skip_text(ptx, at); next != at) {
      at = next - 1;
    } else if (depth == 0 && ptx[at] == ';') {
      const std::string_view statement = ptx.substr(start, at - start);
      const std::size_t equals = std::min(statement.find('='), statement.size());
      add_definition(statement.substr(0, equals), statement.substr(equals));
      start = at + 1;
    } else if (ptx[at] == '{') {
      if (depth++ == 0) body = at;
    } else if (ptx[at] == '}' && --depth == 0 && !trim(ptx.substr(start, body - start)).ends_with('=')) {
      add_definition(ptx.substr(start, body - start), ptx.substr(body, at - body));
      start = at + 1;
    }
  }
}

void PtxModule::add_definition(std::string_view head, std::string_view text) {
  const std::vector<std::string_view> words = statements_of(head).front();
  const auto kind = std::ranges::find_first_of(words, std::array{".entry", ".func", ".global", ".const"});
  if (kind == words.end()) return;
  const bool is_variable = *kind == ".global" || *kind == ".const";
  if (!is_variable && text.empty()) return;
  // A function's result comes before its name.
  const auto name = std::find_if(kind, words.end(), [](std::string_view word) {
    return !contains(".0123456789", word.substr(0, 1)) && !word.starts_with("func_retval");
  });
  if (name == words.end()) return;
  if (has(words, ".extern") && definitions_.contains(*name)) return;
  definitions_[*name] = {is_variable, *kind == ".const", text};
  has_variables_ = has_variables_ || is_variable;
  if (*kind == ".entry") kernels_.emplace_back(*name);
}

// Follows addresses through registers, with no regard to order. Functions that are named get `read`.
std::map<std::string_view, Access> PtxModule::accesses_in(const Definition& definition) const {
  std::map<std::string_view, Access> accesses;
  std::map<std::string_view, std::set<std::string_view>> points_to;
  const auto statements = statements_of(definition.text);
  for (const auto& words : statements) {
    for (const std::string_view word : words) {
      const auto found = definitions_.find(word);
      if (found == definitions_.end()) continue;
      accesses[word] = definition.is_variable ? Access::escapes : Access::read;
      if (found->second.is_variable) points_to[word] = {word};
    }
  }
  for (bool changed = !definition.is_variable && !points_to.empty(); std::exchange(changed, false);) {
    for (const auto& words : statements) {
      if (words.size() < 2 || words[0].starts_with('.')) continue;
      const std::string_view operation = words[0].substr(0, words[0].find('.'));
      if (has(kReaders, operation)) continue;
      const bool moves = has(kMovers, operation);
      const std::size_t address = operation == "atom" ? 2 : 1;
      for (std::size_t i = moves ? 2 : 1; i < words.size(); ++i) {
        const auto source = points_to.find(words[i]);
        if (source == points_to.end()) continue;
        // A move that unpacks an address into its halves has more than one result, and is not followed.
        const bool is_followed = moves && (operation != "mov" || words.size() == 3 || parse_unsigned(words.back()));
        for (const std::string_view variable : source->second) {
          if (is_followed) {
            changed = points_to[words[1]].insert(variable).second || changed;
          } else {
            const bool is_write = i == address && has(kWriters, operation);
            accesses[variable] = std::max(accesses[variable], is_write ? Access::written : Access::escapes);
          }
        }
      }
    }
  }
  return accesses;
}

std::map<std::string, Access> PtxModule::variables_of(const std::string& kernel) const {
  std::map<std::string, Access> variables;
  if (!has_variables_ || !definitions_.contains(kernel)) return variables;
  std::set<std::string_view> seen{kernel};
  for (std::vector<std::string_view> pending{kernel}; !pending.empty();) {
    const Definition& definition = definitions_.at(pending.back());
    pending.pop_back();
    for (const auto& [name, access] : accesses_in(definition)) {
      if (seen.insert(name).second) pending.push_back(name);
      const Definition& target = definitions_.at(name);
      if (!target.is_variable) continue;
      Access& known = variables[std::string(name)];
      if (!target.is_constant_space) known = std::max(known, access);
    }
  }
  return variables;
}

}  // namespace cukiln
