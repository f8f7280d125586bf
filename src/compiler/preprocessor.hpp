// Preprocesses a source that was written for nvcc, for view_frontend.cpp.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "compiler/compilation.hpp"
#include "compiler/unknown_macros.hpp"
#include "dialect/conditionals.hpp"
#include "dialect/device_view.hpp"
#include "preprocessor/preprocess.hpp"

namespace cukiln {

/// Preprocesses a source that was written for nvcc, against the stand-in headers, and takes the device's view
/// of the result.
class Preprocessor {
 public:
  struct Result {
    std::string log;
    std::vector<pp::PastedTest> pasted_tests = {};
    /// Both are null if the preprocessor failed.
    std::unique_ptr<Preprocessed> unit;
    std::unique_ptr<DeviceView> view;
  };

  /// The macros in `expressions` are expanded too.
  Preprocessor(Compilation& compilation, Environment& environment, std::vector<std::string> expressions,
               std::vector<std::string> more_flags);

  /// Device code that depends on a macro of a header which was left out is a `CompileError`. `reason` is what the
  /// log gives for the first run.
  Result run(const std::string& reason);

 private:
  /// Forces each `#if` that tests an unknown macro to be false, except the one at this place, if any.
  struct ForcedTests {
    IsUnknown is_unknown;
    std::string true_path = {};
    std::size_t true_line = 0;
  };
  /// Starts `__COUNTER__` at 1.
  struct ShiftedCounter {};
  using Variation = std::variant<ForcedTests, ShiftedCounter>;

  /// `variation` is null for a run that leaves the user's tests as they are.
  Result run_once(const Variation* variation, const std::string& reason);
  [[nodiscard]] std::string with_variation_applied(const std::string& path, std::string text,
                                                   const Variation* variation) const;
  void open_gates_for(const Result& run);
  void add_function_uses(const DeviceView& view);
  FileReply fetch(const std::string& path, const Variation* variation);
  void check_uses_of_counter(const DeviceView& view);
  void check_tests_of_unknown_macros(const Result& run);

  Compilation& compilation_;
  Environment& environment_;
  const Unit& unit_;
  std::vector<std::string> expressions_;
  std::vector<std::string> more_flags_;
  /// Whether the run gets CCCL's headers empty, as only the first may.
  bool skips_cccl_ = false;
  bool has_asked_for_cccl_ = false;
};

}  // namespace cukiln
