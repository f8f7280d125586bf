// Reads go straight to the server. Writes go through the queue, so that a first launch does not wait for the network.
#include "cache/remote/remote_store.hpp"

#include <utility>
#include <vector>

#include "cache/entry_format.hpp"
#include "cache/remote/write_queue.hpp"
#include "util/guarded.hpp"

namespace cukiln {
namespace {

// A `StoreLayer` whose writes happen in the background.
class QueuedLayer final : public Layer {
 public:
  explicit QueuedLayer(std::shared_ptr<StoreLayer> direct) : direct_(std::move(direct)) {}

  [[nodiscard]] Origin origin() const override { return direct_->origin(); }

  std::vector<std::string> list(const ProgramKey& program, std::string_view kernel) override {
    return direct_->list(program, kernel);
  }

  std::vector<std::string> list_namesakes(const std::string& program_name) override {
    return direct_->list_namesakes(program_name);
  }

  EntryPtr load(const std::string& name) override { return direct_->load(name); }
  void discard(const std::string& name) override { direct_->discard(name); }
  void touch(const std::string& name) override { direct_->touch(name); }
  std::optional<std::string> tuning(const std::string& key) override { return direct_->tuning(key); }

  bool publish(const EntryPtr& entry) override {
    queue_write({.id = id_of(entry->name), .bytes = footprint(*entry), .perform = [direct = direct_, entry] {
                   return direct->publish(entry);
                 }});
    return true;
  }

  bool publish_if_absent(const EntryPtr& entry) override {
    if (const std::optional<bool> is_written = finish_write(id_of(entry->name))) return *is_written;
    return direct_->publish_if_absent(entry);
  }

  void publish_tuning(const std::string& key, const std::string& choice) override {
    const auto perform = [direct = direct_, key, choice] {
      direct->publish_tuning(key, choice);
      return true;
    };
    queue_write({.id = id_of(tuning_name(key)), .bytes = key.size() + choice.size(), .perform = perform});
  }

 private:
  [[nodiscard]] WriteId id_of(const std::string& name) const { return {.store = &direct_->store(), .name = name}; }

  std::shared_ptr<StoreLayer> direct_;
};

std::shared_ptr<Layer> make_layer(const RemoteSettings& settings) {
  auto direct = std::make_shared<StoreLayer>(settings.address.open(settings.timeout), Origin::remote,
                                             "the remote cache " + settings.address.label(), settings.mode);
  if (settings.mode == StoreMode::read_only) return direct;
  return with_background_writes(std::move(direct));
}

struct OpenStores : std::vector<std::pair<RemoteSettings, std::shared_ptr<Layer>>> {};

}  // namespace

std::shared_ptr<Layer> with_background_writes(std::shared_ptr<StoreLayer> direct) {
  return std::make_shared<QueuedLayer>(std::move(direct));
}

std::shared_ptr<Layer> open_remote_store(const RemoteSettings& settings) {
  // It is made outside the lock, since a kind of store may read files as it starts.
  std::shared_ptr<Layer> fresh = make_layer(settings);
  const auto stores = lock_process_wide<OpenStores>();
  for (const auto& [known, layer] : *stores) {
    if (known == settings) return layer;
  }
  stores->emplace_back(settings, fresh);
  return fresh;
}

}  // namespace cukiln
