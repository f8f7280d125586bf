// The parts of a remote store's URL, which are the same for every scheme.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// `scheme://[[user]:password@]host[:port][/path]`.
struct Url {
  std::string scheme;
  /// These two are percent-decoded.
  std::string user;
  std::string password;
  /// An IPv6 address is without its brackets.
  std::string host;
  std::optional<int> port;
  /// Without the slash that begins it.
  std::string path;
  /// The `@` that was taken for the end of the credentials might then have been meant as a part of the path.
  bool has_slash_before_at = false;

  /// Any other text is an `ArgumentError` such as "has no host name". It never quotes `text`, which may hold a
  /// password.
  static Url parse(std::string_view text);

  /// The text before "://"; empty if there is none.
  static std::string_view scheme_of(std::string_view text);

  /// "host", "host:port" or "[::1]:port".
  [[nodiscard]] std::string address() const;

  bool operator==(const Url&) const = default;
};

/// Whether `text` has only ASCII, with no blank and no control character, and so can go into a header or a URL.
bool is_visible_ascii(std::string_view text);

}  // namespace cukiln
