// The store that `CUKILN_REMOTE` names, and those that the application adds, as layers.
#pragma once

#include <chrono>
#include <memory>

#include "cache/remote/schemes.hpp"
#include "cache/store_layer.hpp"

namespace cukiln {

struct RemoteSettings {
  RemoteAddress address;
  StoreMode mode = StoreMode::read_write;
  /// The bound on each request.
  std::chrono::milliseconds timeout = address.default_timeout();

  bool operator==(const RemoteSettings&) const = default;
};

/// `direct`, with its writes in the background. Its `publish` and `publish_tuning` only queue the write, so a `true`
/// from `publish` does NOT mean that the store has the entry. To learn that, call `publish_if_absent`, which waits, and
/// does not repeat a write that is queued.
std::shared_ptr<Layer> with_background_writes(std::shared_ptr<StoreLayer> direct);

/// Such a layer for these settings. Equal settings give the same one, so a server that is down keeps its pause when
/// some other setting changes.
std::shared_ptr<Layer> open_remote_store(const RemoteSettings& settings);

}  // namespace cukiln
