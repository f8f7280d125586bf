// Processes change a list of variants with no lock. A race loses a variant, which then only has to be made again.
#include "compiler/stored_work.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "util/guarded.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kMostVariants = 4;

constexpr std::size_t kMostRememberedBytes = std::size_t{64} << 20;
constexpr std::size_t kMostRemembered = 64;

struct ClaimedKeys : std::set<std::string> {
  ClaimedKeys() {
    on_fork_child([] { lock_process_wide<ClaimedKeys>()->clear(); });
  }
};

struct RememberedWork {
  std::string key;
  std::shared_ptr<const void> work;
  std::size_t bytes = 0;
};

// What was used last comes first.
struct Memory : std::list<RememberedWork> {};

}  // namespace

// The newest comes first.
std::vector<HeaderVariant> HeaderVariants::list() const {
  return decode_work<std::vector<HeaderVariant>>(store_.get(key_)).value_or(std::vector<HeaderVariant>());
}

std::optional<HeaderVariant> HeaderVariants::find(const FetchFile& fetch) const {
  for (HeaderVariant& variant : list()) {
    if (replay(variant.lookups, fetch)) return std::move(variant);
  }
  return std::nullopt;
}

std::string HeaderVariants::key_of(const HeaderVariant& variant) const { return digest(encode(key_, variant.lookups)); }

void HeaderVariants::add(HeaderVariant variant, std::string work) const {
  store_.put(key_of(variant), std::move(work));
  std::vector<HeaderVariant> variants = list();
  std::erase_if(variants, [&](const HeaderVariant& other) { return other.lookups == variant.lookups; });
  variants.insert(variants.begin(), std::move(variant));
  if (variants.size() > kMostVariants) {
    store_.discard(key_of(variants.back()));
    variants.pop_back();
  }
  store_.put(key_, encode(variants));
}

WorkClaim::WorkClaim(std::string key)
    : key_(std::move(key)), is_held_(lock_process_wide<ClaimedKeys>()->insert(key_).second) {}

WorkClaim::~WorkClaim() {
  if (is_held_) lock_process_wide<ClaimedKeys>()->erase(key_);
}

void remember_work(std::string key, std::shared_ptr<const void> work, std::size_t bytes) {
  // Freeing these takes a while, so they go after the lock is released.
  std::list<RememberedWork> forgotten;
  const auto memory = lock_process_wide<Memory>();
  memory->push_front({std::move(key), std::move(work), bytes});
  std::size_t total_bytes = 0;
  std::size_t count = 0;
  const auto first_too_many = std::ranges::find_if(*memory, [&](const RememberedWork& item) {
    total_bytes += item.bytes;
    return total_bytes > kMostRememberedBytes || ++count > kMostRemembered;
  });
  forgotten.splice(forgotten.end(), *memory, first_too_many, memory->end());
}

std::vector<std::shared_ptr<const void>> recall_work(const std::string& key) {
  const auto memory = lock_process_wide<Memory>();
  const auto has_key = [&](const RememberedWork& item) { return item.key == key; };
  const auto others = std::ranges::stable_partition(*memory, has_key);
  std::vector<std::shared_ptr<const void>> found;
  std::ranges::transform(memory->begin(), others.begin(), std::back_inserter(found), &RememberedWork::work);
  return found;
}

}  // namespace cukiln
