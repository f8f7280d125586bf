// The files that a run of the compiler was given, by which a later run can tell that it would be given the same.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "worker/jobs.hpp"

namespace cukiln {

/// A path that the compiler looked at, with a digest of the reply, which may have been that there is no file.
struct Lookup {
  std::string path;
  std::string reply;

  bool operator==(const Lookup&) const = default;
};

void fields(Is<Lookup> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("reply", self.reply);
}

/// Answers as `fetch` does, and adds each lookup to `trace`. Both must outlive the result.
FetchFile traced(const FetchFile& fetch, std::vector<Lookup>& trace);

/// Repeats the lookups in order, and returns whether each has the same reply. It stops at the first that has not. So
/// it looks only where the compiler would, and `fetch` records the same inputs as if the compiler had run.
bool replay(std::span<const Lookup> trace, const FetchFile& fetch);

}  // namespace cukiln
