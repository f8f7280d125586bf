// Typed access to a TOML file, for manifests and for kernel-builder's build.toml.
#pragma once

#include <toml++/toml.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

/// A TOML file, whose faults are `FormatError`s that give the file, the line and the key.
class TomlReader {
 public:
  TomlReader(std::string_view text, fs::path path);

  [[nodiscard]] const toml::table& root() const { return root_; }

  /// "cukiln.toml:12".
  [[nodiscard]] std::string place(const toml::node& node) const;

  [[noreturn]] void fail(const toml::node& node, std::string_view key, std::string_view problem) const;

  /// Refuses any key of `table` that is not `known`, with the nearest that is.
  void check_keys(const toml::table& table, std::initializer_list<std::string_view> known) const;

  /// Each of these gives an empty value for a key that is absent.
  [[nodiscard]] std::optional<bool> boolean(const toml::table& table, std::string_view key) const;
  [[nodiscard]] std::string text(const toml::table& table, std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts(const toml::table& table, std::string_view key) const;
  [[nodiscard]] const toml::table& table(const toml::table& table, std::string_view key) const;
  [[nodiscard]] std::vector<const toml::table*> tables(const toml::table& table, std::string_view key) const;

 private:
  fs::path path_;
  toml::table root_;
  toml::table empty_;
};

}  // namespace cukiln
