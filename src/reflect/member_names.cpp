// Writes the groups of member names that probe.cuh describes.
//
// They follow the user's source, so that programs with different structs still start with the same text, and can share
// parsed headers. The user's macros are in effect there, and NVRTC cannot set a macro aside and restore it. So the text
// uses no keyword that a kernel's name could depend on, and the few names that are also macros go ahead of the source.
#include "reflect/member_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "model/virtual_path.hpp"
#include "source/renamed_math.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// `_GroupSize` in probe.cuh.
constexpr std::size_t kGroupSize = 16;

// The keywords that the groups are written with. None changes what a name expression means.
constexpr std::array kKeywords{"class",  "constexpr", "decltype", "namespace", "return",
                               "static", "struct",    "template", "typedef"};

enum class Position : std::uint8_t { ahead_of_source, after_source };

// The names in one position, with empty ones to fill the last group.
std::vector<std::string> names_in(Position position, std::span<const MemberName> names) {
  std::vector<std::string> chosen;
  for (const MemberName& name : names) {
    if (name.is_macro == (position == Position::ahead_of_source)) chosen.push_back(name.text);
  }
  chosen.resize((chosen.size() + kGroupSize - 1) / kGroupSize * kGroupSize);
  return chosen;
}

// A name that the command line or one of CUDA's headers has made a macro is passed over. The macros of renamed math
// have renamed the member too.
std::string test_for(const std::string& name) { return has(kRenamedMath, name) ? "#if 1" : "#ifndef " + name; }

std::string group_text(std::size_t number, std::span<const std::string> names) {
  std::string finders;
  std::string addresses;
  for (std::size_t slot = 0; slot < names.size() && !names[slot].empty(); ++slot) {
    finders += fmt::format(
        "{2}\n"
        "_Byte {0};\n"
        "template <class _Tp> __device__ static constexpr _Found<decltype(&_Tp::{0})> _find(_Tp*, _Numbers<{1}>*) {{\n"
        "return {{&_Tp::{0}, (_U64)__INTADDR__(&((_Tp*)0)->{0})}}; }}\n"
        "#endif\n",
        names[slot], slot, test_for(names[slot]));
    addresses += fmt::format("{}\n, decltype(&_Tp::{})\n#endif\n", test_for(names[slot]), names[slot]);
  }
  return fmt::format(
      "template <> struct _Group<{}> {{\n"
      "__device__ static _Absent _find(...);\n"
      "{}"
      "template <class _Tp> __device__ static _List<_Tp\n{}> _find_all(_Tp*);\n"
      "}};\n",
      number, finders, addresses);
}

std::string groups_text(std::size_t first_number, std::span<const std::string> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size() / kGroupSize; ++i)
    text += group_text(first_number + i, names.subspan(i * kGroupSize, kGroupSize));
  return text;
}

// The lists are nested so that the compiler's limit on recursion puts no limit on the names.
std::string nested_list_of_groups(std::size_t count) {
  std::vector<std::string> nodes;
  nodes.reserve(count);
  for (std::size_t i = 0; i < count; ++i) nodes.push_back(fmt::format("_Group<{}>", i));
  while (nodes.size() > 1) {
    std::vector<std::string> lists;
    for (std::size_t i = 0; i < nodes.size(); i += kGroupSize) {
      const auto children = std::span(nodes).subspan(i, std::min(kGroupSize, nodes.size() - i));
      lists.push_back(fmt::format("_List<{}>\n", fmt::join(children, ", ")));
    }
    nodes = std::move(lists);
  }
  return nodes.front();
}

}  // namespace

std::string probe_text(std::span<const MemberName> names) {
  return fmt::format("{}namespace __cukiln {{\n{}}}\n", embedded_file("src/reflect/probe.cuh").value_or(""),
                     groups_text(0, names_in(Position::ahead_of_source, names)));
}

std::string probe_tail(std::span<const MemberName> names) {
  if (names.empty()) return {};
  const std::size_t groups_ahead = names_in(Position::ahead_of_source, names).size() / kGroupSize;
  const std::vector<std::string> after = names_in(Position::after_source, names);
  // The empty line ends a source whose last line ends in a backslash.
  return fmt::format(
      "\n\n#line 1 \"{}.members\"\n#undef {}\nnamespace __cukiln {{\n{}"
      "template <class _Tp> struct _Groups<_Tp*> {{ typedef {} _Type; }};\n}}\n",
      kProbePath, fmt::join(kKeywords, "\n#undef "), groups_text(groups_ahead, after),
      nested_list_of_groups(groups_ahead + (after.size() / kGroupSize)));
}

std::vector<std::string> by_probe_number(std::span<const MemberName> names) {
  std::vector<std::string> all = names_in(Position::ahead_of_source, names);
  std::ranges::move(names_in(Position::after_source, names), std::back_inserter(all));
  return all;
}

}  // namespace cukiln
