// Finds where a source opens the namespace of a library of which no stand-in has any part, as `using namespace fmt`
// does. Under nvcc, any call after that may reach a function of the library.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dialect/outline.hpp"

namespace cukiln {

/// In a device view, such a directive names this namespace instead. It has the names that the code may test for.
inline constexpr std::string_view kLackedNamespace = "__cukiln_lacked";

/// Each range ends after its semicolon.
std::vector<TokenRange> find_directives_for_lacked_namespaces(const Outline& outline);

class LackedNamespaces {
 public:
  /// `headers` are those for which the source has got stand-ins.
  LackedNamespaces(const Outline& outline, std::span<const std::string> headers);

  [[nodiscard]] bool empty() const { return openings_.empty(); }

  /// The namespaces of the view that stand for those which are opened before one of the outline's tokens.
  [[nodiscard]] std::vector<std::string_view> opened_before(const Token& token) const;

 private:
  /// By namespace, where in the preprocessed text it is first opened.
  std::map<std::string_view, const char*> openings_;
};

}  // namespace cukiln
