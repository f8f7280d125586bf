// Zip files, by way of libzip.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "util/file.hpp"

struct zip;

namespace cukiln {

/// The bytes of a zip of these members. They depend on nothing else: the order is by name, and the times are fixed.
std::string write_zip(const std::map<std::string, std::string>& members);

/// What the directory of a zip says of a member.
struct ZipMember {
  std::string name;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
};

/// The directory of a zip, by which any thread may read it, in a `fork` child too. It holds no descriptor: each call is
/// given the open file. What is wrong with the zip is a `FormatError`.
class ZipReader {
 public:
  ZipReader(const Fd& file, std::uint64_t size);
  ~ZipReader();
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;

  /// A member of at most `limit` bytes, in memory.
  std::string read(const Fd& file, const std::string& member, std::uint64_t limit) const;

  /// Without the entries that some tools add for folders.
  [[nodiscard]] std::vector<ZipMember> members() const;

 private:
  struct Source;
  std::unique_ptr<Source> source_;
  zip* archive_ = nullptr;
};

}  // namespace cukiln
