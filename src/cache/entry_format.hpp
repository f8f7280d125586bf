// The bytes of a cache entry, which docs/formats.md describes too:
//
//   "cukiln-entry\n"   the magic
//   version            a number, in the encoding of util/codec.hpp
//   body               the fields of `Entry`, in that encoding
//   checksum           the digest of all the bytes before it, as 32 hex digits
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/entry.hpp"

namespace cukiln {

/// It goes up with each change to the entry's bytes or to the ids.
inline constexpr std::uint32_t kCacheVersion = 2;

std::string write_entry(const Entry& entry);

/// The entry that is stored as `name`; null for a sound one of another version. Damage is a `FormatError`.
EntryPtr read_entry(std::string_view bytes, const std::string& name);

/// The name that a choice of autotuning is stored under. Its bytes are an entry's, with the key and the choice as the
/// body.
std::string tuning_name(const std::string& key);
std::string write_tuning(const std::string& key, const std::string& choice);
std::optional<std::string> read_tuning(std::string_view bytes, const std::string& name);

/// The same for a piece of an extension's host code, or of what is known of it.
std::string host_code_name(const std::string& key);
bool is_host_code_name(std::string_view name);
std::string write_host_code(const std::string& key, const std::string& value);
std::optional<std::string> read_host_code(std::string_view bytes, const std::string& name);

/// Whether `name` is that of an entry, of a choice or of host code.
bool is_stored_name(std::string_view name);

/// The id of the entries that may hold a kernel. The kernels with plain names share one, which "" asks for too.
std::string request_id(const ProgramKey& program, std::string_view kernel);

/// The id of the entries of all programs with this name, among which the explanation of a miss looks for the nearest.
std::string namesake_id(std::string_view program_name);

/// The ids that an entry is filed under.
std::vector<std::string> ids_of(const Entry& entry);

/// An estimate of the memory that an entry takes.
std::uint64_t footprint(const Entry& entry);

}  // namespace cukiln
