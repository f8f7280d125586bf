// Entries and choices of autotuning share one envelope, which `wrap` writes and `unwrap` checks.
#include "cache/entry_format.hpp"

#include <algorithm>

#include "util/digest.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kMagic = "cukiln-entry\n";

constexpr std::string_view kTuningPrefix = "tuning-";
constexpr std::string_view kHostCodePrefix = "host-";

template <class Body>
std::string wrap(const Body& body) {
  std::string bytes = std::string(kMagic) + encode(kCacheVersion, body);
  return bytes += digest(bytes);
}

// Returns nothing for sound bytes of another version.
template <class Body>
std::optional<Body> unwrap(std::string_view bytes) {
  if (bytes.empty()) throw FormatError("it is empty");
  if (!bytes.starts_with(kMagic)) throw FormatError("it does not start as an entry does");
  const std::size_t checksum_start = std::max(bytes.size(), kMagic.size() + kDigestLength) - kDigestLength;
  const std::string_view checked = bytes.substr(0, checksum_start);
  if (digest(checked) != bytes.substr(checksum_start)) throw FormatError("its checksum is wrong");
  const std::string_view versioned_body = checked.substr(kMagic.size());
  const std::string version = encode(kCacheVersion);
  if (!versioned_body.starts_with(version)) return std::nullopt;
  return decode<Body>(versioned_body.substr(version.size()));
}

// The value that is stored with its key, whose name must be `name`.
std::optional<std::string> unwrap_keyed(std::string_view bytes, std::string_view prefix, const std::string& name) {
  auto body = unwrap<std::vector<std::string>>(bytes);
  if (!body) return std::nullopt;
  if (body->size() != 2 || std::string(prefix) + body->front() != name) throw FormatError("it holds another entry");
  return std::move(body->back());
}

bool is_keyed_name(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && is_digest(name.substr(prefix.size()));
}

}  // namespace

std::string write_entry(const Entry& entry) { return wrap(entry); }

EntryPtr read_entry(std::string_view bytes, const std::string& name) {
  auto body = unwrap<Entry>(bytes);
  EntryPtr entry = body ? seal(std::move(*body)) : nullptr;
  if (entry && entry->name != name) throw FormatError("it holds another entry");
  return entry;
}

std::string tuning_name(const std::string& key) { return std::string(kTuningPrefix) + key; }

std::string write_tuning(const std::string& key, const std::string& choice) { return wrap(std::vector{key, choice}); }

std::optional<std::string> read_tuning(std::string_view bytes, const std::string& name) {
  return unwrap_keyed(bytes, kTuningPrefix, name);
}

std::string host_code_name(const std::string& key) { return std::string(kHostCodePrefix) + key; }

bool is_host_code_name(std::string_view name) { return is_keyed_name(name, kHostCodePrefix); }

std::string write_host_code(const std::string& key, const std::string& value) { return wrap(std::vector{key, value}); }

std::optional<std::string> read_host_code(std::string_view bytes, const std::string& name) {
  return unwrap_keyed(bytes, kHostCodePrefix, name);
}

bool is_stored_name(std::string_view name) {
  return target_of_entry(name) || is_keyed_name(name, kTuningPrefix) || is_host_code_name(name);
}

std::string request_id(const ProgramKey& program, std::string_view kernel) {
  return digest(encode(kCacheVersion, program, is_plain_name(kernel) ? "" : kernel));
}

std::string namesake_id(std::string_view program_name) { return digest(encode(kCacheVersion, program_name)); }

std::vector<std::string> ids_of(const Entry& entry) {
  std::vector<std::string> ids{namesake_id(entry.program.name)};
  if (entry.requested.kernels.empty()) ids.push_back(request_id(entry.program, ""));
  for (const KernelRecord& kernel : entry.kernels) ids.push_back(request_id(entry.program, kernel.name));
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::uint64_t footprint(const Entry& entry) {
  // With many headers, the list of inputs outweighs the code.
  constexpr std::uint64_t kPerInput = 200;
  constexpr std::uint64_t kPerKernel = 2000;
  return entry.data.size() + entry.log.size() + (kPerInput * entry.inputs.size()) +
         (kPerKernel * (entry.kernels.size() + 1));
}

}  // namespace cukiln
