// Whether one entry answers a request, and if not, why.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache/store_policy.hpp"

namespace cukiln {

/// A request, with the state of the world that an entry's inputs are compared with.
struct Query {
  const ProgramKey& program;
  SymbolSet symbol_set;
  Destination destination;
  /// The compiler that a miss would use. Its `build_id` is empty if there is none.
  CompilerRecord compiler;
  /// Where a miss would be compiled, only the best target for a device will do. Otherwise, any that runs on it will.
  bool can_compile = true;
  /// Even a bundle's entry is a hit only if a compile would now give the same.
  bool must_equal_new_build = false;
  /// Gives the digest of the file at a virtual path: empty if there is no file, and nothing if that input is not
  /// checked. Several threads may call it at once.
  std::function<std::optional<std::string>(const std::string&)> digest_at;
  /// Says whether an input of a bundle's entry goes unchecked, although it differs.
  std::function<bool(const Input&)> may_differ_in_bundle;
  /// Says why the program's own rules reject an entry; empty if they do not.
  std::function<std::string(const Entry&)> reason_to_reject;
  /// Says whether a bundle's entry may serve although its headers are absent.
  std::function<bool(const Entry&)> are_headers_undeployed;
};

/// How well an entry's target suits a destination: more is better, and 0 does not suit. It needs only the entry's name,
/// so that an entry for another GPU is never read.
std::uint32_t target_rank(const std::string& entry_name, const Destination& destination);

/// Whether an entry of `store` is a hit. It reads no input of an entry that differs otherwise.
bool is_hit(const Entry& entry, const Query& query, const SearchedStore& store);

/// All that keeps an entry of `store` from being a hit, as sentences with virtual paths.
std::vector<std::string> differences(const Entry& entry, const Query& query, const SearchedStore& store);

}  // namespace cukiln
