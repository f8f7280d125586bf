// The output of a run of NVRTC, stored so that it outlasts edits which leave the code as it was.
#pragma once

#include <optional>
#include <string>

#include "compiler/code_layout.hpp"
#include "compiler/compilation.hpp"
#include "compiler/line_macros.hpp"
#include "compiler/lookup_trace.hpp"

namespace cukiln {

/// The place in the store for the output of one job.
class OutputSlot {
 public:
  /// `layout` is that of the job's source. Both must outlive this, and the request must have a store.
  OutputSlot(const Compilation& compilation, const CompileJob& job, const CodeLayout& layout);

  /// What the job would give, if that is stored.
  [[nodiscard]] std::optional<BuildResult> load(const FetchFile& fetch) const;

  /// Stores what the job has given after `lookups`, unless another run might give something else.
  void store(BuildResult result, std::vector<Lookup> lookups) const;

 private:
  struct Item;

  [[nodiscard]] std::string digest_of_lines() const;
  [[nodiscard]] std::string digest_of_quotes(const Item& item) const;
  [[nodiscard]] bool expands_as_before(const Item& item, const FetchFile& fetch, Movement movement) const;

  ReuseStore& store_;
  const CompileJob& job_;
  const CodeLayout& layout_;
  std::string key_;
};

}  // namespace cukiln
