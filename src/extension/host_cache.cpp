// Each value is one file of the cache folder, with a checksum, and counts towards the caps as an entry does.
#include "extension/host_cache.hpp"

#include <fmt/format.h>

#include "cache/entry_format.hpp"
#include "util/counters.hpp"
#include "util/file_lock.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

void log_fault(const DiskStore& disk, const std::exception& error) {
  ++counters().store_errors;
  log_once("host cache", fmt::format("host code may be built again, since the cache {} has a fault: {}",
                                     disk.dir().native(), error.what()));
}

}  // namespace

std::optional<std::string> HostCache::read(const std::string& key) const {
  if (configuration_->disk() == nullptr) return std::nullopt;
  DiskStore disk = *configuration_->disk();
  const std::string name = host_code_name(key);
  try {
    const std::optional<std::string> bytes = disk.get(name);
    if (!bytes) return std::nullopt;
    disk.touch(name);
    return read_host_code(*bytes, name);
  } catch (const CancelledError&) {
    throw;
  } catch (const std::exception& error) {
    log_fault(disk, error);
    return std::nullopt;
  }
}

void HostCache::write(const std::string& key, const std::string& bytes) const {
  if (configuration_->disk() == nullptr) return;
  DiskStore disk = *configuration_->disk();
  try {
    disk.put(host_code_name(key), {}, write_host_code(key, bytes));
  } catch (const CancelledError&) {
    throw;
  } catch (const std::exception& error) {
    log_fault(disk, error);
  }
}

void HostCache::find_or_build(const std::string& key, const std::string& subject, const std::function<bool()>& find,
                              const std::function<void()>& build) const {
  if (find()) return;
  if (settings().on_miss == OnMiss::never)
    throw NotCachedError(fmt::format("the cache does not have {}, and CUKILN_COMPILE forbids building it", subject));
  const KeyedLock among_threads(key);
  std::optional<FileLock> among_processes;
  if (const DiskStore* disk = configuration_->disk()) among_processes.emplace(disk->dir(), disk->lock_path(key));
  for (bool is_ours = false; !is_ours;) {
    is_ours = !among_processes || among_processes->acquire_or_wait(subject);
    if (find()) return;
  }
  if (settings().on_miss == OnMiss::warn) log_line(fmt::format("building {}, which the cache does not have", subject));
  build();
}

}  // namespace cukiln
