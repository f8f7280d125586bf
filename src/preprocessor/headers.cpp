// A name in quotes is looked for beside the file that includes it, and then, like any other, in each folder in turn.
#include "preprocessor/headers.hpp"

#include <fmt/format.h>

namespace cukiln::pp {

Headers::Headers(const Input& input) : input_(input) {
  headers_.try_emplace(input.path, input.path, File{.identity = "source", .text = input.source});
}

Header* Headers::at(const std::string& path) {
  auto found = headers_.find(path);
  if (found == headers_.end()) found = headers_.try_emplace(path, path, input_.fetch(path)).first;
  return found->second.identity.empty() ? nullptr : &found->second;
}

std::optional<FoundHeader> Headers::find(std::string_view operand, const FoundHeader& includer, Search search) {
  const std::string_view name = operand.substr(1, operand.size() - 2);
  if (name.starts_with('/')) {
    Header* const header = at(std::string(name));
    return header == nullptr ? std::nullopt : std::optional(FoundHeader{header});
  }
  if (operand.starts_with('"') && search == Search::from_start) {
    const std::string& path = includer.header->path;
    if (Header* const header = at(path.substr(0, path.rfind('/') + 1).append(name))) return FoundHeader{header};
  }
  for (std::size_t i = search == Search::from_start ? 0 : includer.next_folder; i < input_.folders.size(); ++i) {
    if (Header* const header = at(fmt::format("{}/{}", input_.folders[i], name))) return FoundHeader{header, i + 1};
  }
  return std::nullopt;
}

}  // namespace cukiln::pp
