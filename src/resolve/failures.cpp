// Only the latest failures are kept, since each has its log and its list of inputs.
#include "resolve/failures.hpp"

#include <algorithm>
#include <deque>

#include "util/digest.hpp"
#include "util/guarded.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kMostFailures = 256;

struct Failure {
  std::string key;
  std::shared_ptr<const RefusedSourceError> error;
};

// The newest comes first.
struct Failures : std::deque<Failure> {};

// A message shows files by their paths on this machine, so those are a part of the key.
std::string key_of(const StoreSearch& search, const SymbolSet& symbol_set) {
  const Recipe& recipe = search.recipe();
  const Snapshot& snapshot = *recipe.snapshot;
  std::vector<std::string> places{search.display(snapshot.main_path())};
  for (const std::string& root : snapshot.roots()) places.push_back(search.display(root + "/"));
  const Destination& destination = search.destination();
  return digest(encode(recipe.key, snapshot.named_digest(), places, symbol_set, destination.target,
                       destination.driver_version, search.toolchain()->build_id));
}

}  // namespace

void remember_failure(const StoreSearch& search, const SymbolSet& symbol_set, const RefusedSourceError& error) {
  Failure failure{.key = key_of(search, symbol_set), .error = std::make_shared<const RefusedSourceError>(error)};
  const auto failures = lock_process_wide<Failures>();
  failures->push_front(std::move(failure));
  if (failures->size() > kMostFailures) failures->pop_back();
}

void throw_if_known_to_fail(const StoreSearch& search, const SymbolSet& symbol_set) {
  const std::string key = key_of(search, symbol_set);
  std::shared_ptr<const RefusedSourceError> error;
  {
    const auto failures = lock_process_wide<Failures>();
    const auto found = std::ranges::find(*failures, key, &Failure::key);
    if (found == failures->end()) return;
    error = found->error;
  }
  const auto holds = [&](const Input& input) { return search.digest_at(input.path) == input.digest; };
  if (std::ranges::all_of(error->inputs, holds)) throw CompileError(*error);
}

}  // namespace cukiln
