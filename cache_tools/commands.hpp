// The subcommands. Each returns the exit status, and throws a `cukiln::Error` for work that failed.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace cukiln::tool {

/// The command line asks for something that makes no sense. The exit status is 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Every option of every subcommand.
struct Arguments {
  std::vector<std::string> files;
  std::vector<std::string> kernels;
  std::vector<std::string> archs;
  std::vector<std::string> include_dirs;
  std::vector<std::string> defines;
  /// What follows `--`.
  std::vector<std::string> flags;
  /// What `run` runs.
  std::vector<std::string> command;
  std::string output = "cubin";
  std::string compiler = "nvrtc";
  std::string out;
  unsigned jobs = 0;
  /// "2/8".
  std::optional<std::string> shard;
  /// Older bundles to take modules from.
  std::vector<std::string> reuse;
  std::string private_key;
  bool json = false;
  bool force = false;
  /// A cache entry's name, or enough of its digest.
  std::string key;
  std::string max_size;
  std::optional<std::uint64_t> max_entries;
};

int compile(const Arguments& arguments);
int explain(const Arguments& arguments);
int warm(const Arguments& arguments);
int bundle_create(const Arguments& arguments);
int bundle_merge(const Arguments& arguments);
int bundle_sign(const Arguments& arguments);
int bundle_diff(const Arguments& arguments);
int bundle_extract(const Arguments& arguments);
int bundle_list(const Arguments& arguments);
int bundle_verify(const Arguments& arguments);
int import_manifest(const Arguments& arguments);
int run_command(const Arguments& arguments);
int cache_stats(const Arguments& arguments);
int cache_list(const Arguments& arguments);
int cache_show(const Arguments& arguments);
int cache_verify(const Arguments& arguments);
int cache_prune(const Arguments& arguments);
int cache_clear(const Arguments& arguments);
int doctor(const Arguments& arguments);

}  // namespace cukiln::tool
