#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// How a kernel treats a variable; each level includes the ones before it.
enum class Access : std::uint8_t {
  read,
  /// Its address goes where it cannot be followed, so it is written unless it is const.
  escapes,
  written,
};

/// Which kernels a module has, and which variables each of them reaches. Only the PTX shows this after inlining,
/// templates and dead code are dealt with.
class PtxModule {
 public:
  explicit PtxModule(std::string_view ptx);

  /// The symbols of the kernels.
  [[nodiscard]] const std::vector<std::string>& kernels() const { return kernels_; }

  /// The `__device__` and `__constant__` variables that a kernel reaches, by symbol.
  [[nodiscard]] std::map<std::string, Access> variables_of(const std::string& kernel) const;

 private:
  struct Definition {
    bool is_variable = false;
    bool is_constant_space = false;
    /// A function's body, or a variable's initialiser.
    std::string_view text;
  };

  void add_definition(std::string_view head, std::string_view text);
  [[nodiscard]] std::map<std::string_view, Access> accesses_in(const Definition& definition) const;

  std::map<std::string_view, Definition> definitions_;
  std::vector<std::string> kernels_;
  bool has_variables_ = false;
};

}  // namespace cukiln
