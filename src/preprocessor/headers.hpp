// Finds the file that an `#include` names, and keeps each file that has been read.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "preprocessor/preprocess.hpp"
#include "preprocessor/scanner.hpp"

namespace cukiln::pp {

struct Header {
  Header(std::string_view its_path, File file)
      : path(its_path), identity(std::move(file.identity)), content(std::move(file.text)) {}

  std::string path;
  /// Empty if there is no such file.
  std::string identity;
  JoinedText content;
  /// By the offset at which a branch of an `#if` starts, the start of the directive that ends it. So a header that is
  /// included again is passed over in one step.
  std::unordered_map<std::size_t, Scanner> branch_ends;
};

/// A header, and the first of the folders that an `#include_next` in it searches.
struct FoundHeader {
  Header* header = nullptr;
  std::size_t next_folder = 0;
};

enum class Search : std::uint8_t { from_start, after_includer };

class Headers {
 public:
  explicit Headers(const Input& input);

  /// Null if there is none.
  Header* at(const std::string& path);

  /// `operand` is a name with its quotes or angle brackets.
  std::optional<FoundHeader> find(std::string_view operand, const FoundHeader& includer, Search search);

 private:
  const Input& input_;
  std::unordered_map<std::string, Header> headers_;
};

}  // namespace cukiln::pp
