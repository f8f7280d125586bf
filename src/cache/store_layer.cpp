// Every call to the store goes through `attempt`, so that no fault of a store can fail a launch.
#include "cache/store_layer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cache/entry_format.hpp"
#include "util/counters.hpp"
#include "util/log.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {

// Returns what `action` does, or an empty value if the store fails.
template <class Action>
auto StoreLayer::attempt(std::string_view doing, const Action& action) {
  try {
    return action();
  } catch (const CancelledError&) {
    throw;
  } catch (const HungError&) {
    // The watchdog has logged it.
    ++counters().store_errors;
    return decltype(action())();
  } catch (const std::exception& error) {
    ++counters().store_errors;
    log_once(label_, fmt::format("cannot {} {}, and going on without it: {}", doing, label_, error.what()));
    return decltype(action())();
  }
}

// Returns false if the store failed.
template <class Action>
bool StoreLayer::write(const Action& action) {
  if (mode_ == StoreMode::read_only) return true;
  return attempt("write to", [&] {
    action();
    return true;
  });
}

std::vector<std::string> StoreLayer::list(const ProgramKey& program, std::string_view kernel) {
  return attempt("read", [&] { return store_->list(request_id(program, kernel)); });
}

std::vector<std::string> StoreLayer::list_namesakes(const std::string& program_name) {
  return attempt("read", [&] { return store_->list(namesake_id(program_name)); });
}

// Returns what `reader` makes of the stored bytes, or an empty value if they are absent or damaged.
template <class Reader>
auto StoreLayer::read(const std::string& name, const Reader& reader) {
  const auto bytes = attempt("read", [&] { return store_->get(name); });
  try {
    if (bytes) return reader(*bytes);
  } catch (const FormatError& error) {
    ++counters().store_errors;
    log_once(label_ + name, fmt::format("not using the damaged entry {} in {}: {}", name, label_, error.what()));
    discard(name);
  }
  return decltype(reader(*bytes))();
}

EntryPtr StoreLayer::load(const std::string& name) {
  return read(name, [&](const std::string& bytes) { return read_entry(bytes, name); });
}

std::optional<std::string> StoreLayer::tuning(const std::string& key) {
  const std::string name = tuning_name(key);
  auto choice = read(name, [&](const std::string& bytes) { return read_tuning(bytes, name); });
  if (choice) touch(name);
  return choice;
}

void StoreLayer::publish_tuning(const std::string& key, const std::string& choice) {
  write([&] { store_->put(tuning_name(key), {}, write_tuning(key, choice)); });
}

bool StoreLayer::publish(const EntryPtr& entry) {
  return write([&] { store_->put(entry->name, ids_of(*entry), write_entry(*entry)); });
}

bool StoreLayer::publish_if_absent(const EntryPtr& entry) {
  if (mode_ == StoreMode::read_only) return true;
  // A server evicts an entry and the lists that name it independently, so each is looked for. The list of namesakes
  // only explains misses.
  std::vector<std::string> ids = ids_of(*entry);
  std::erase(ids, namesake_id(entry->program.name));
  const auto is_filed_under = [&](const std::string& id) {
    return has(attempt("read", [&] { return store_->list(id); }), entry->name);
  };
  if (std::ranges::all_of(ids, is_filed_under) && load(entry->name)) return true;
  return publish(entry);
}

void StoreLayer::discard(const std::string& name) {
  write([&] { store_->discard(name); });
}

void StoreLayer::touch(const std::string& name) {
  write([&] { store_->touch(name); });
}

}  // namespace cukiln
