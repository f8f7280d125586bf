// libzip writes to a buffer in memory, and reads through a source of our own that uses `pread`. Its reader is not safe
// in several threads at once, so each call takes a `KeyedLock`.
#include "bundle/archive.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include <cerrno>
#include <cukiln/error.hpp>

#include "util/sync.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

struct ZipError : zip_error_t {
  ZipError() : zip_error_t{} { ::zip_error_init(this); }
  ~ZipError() { ::zip_error_fini(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
};

// 1980-01-01, the first day that the format has.
constexpr zip_uint16_t kFixedDate = (1 << 5) | 1;

constexpr zip_uint32_t kCompressionLevel = 6;

// A regular file with mode 0644. Unix keeps its mode in the upper half of a member's attributes.
constexpr zip_uint32_t kFixedAttributes = (S_IFREG | 0644U) << 16;

// Returns false on a failure, which `archive` then describes. `bytes` must last until the archive is closed.
bool add_member(zip_t* archive, const std::string& name, const std::string& bytes) {
  zip_source_t* source = ::zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
  if (source == nullptr) return false;
  const zip_int64_t index = ::zip_file_add(archive, name.c_str(), source, 0);
  if (index < 0) {
    ::zip_source_free(source);
    return false;
  }
  const bool is_compressed = name.ends_with(".zst");
  return ::zip_file_set_dostime(archive, index, 0, kFixedDate, 0) == 0 &&
         ::zip_set_file_compression(archive, index, is_compressed ? ZIP_CM_STORE : ZIP_CM_DEFLATE,
                                    is_compressed ? 0 : kCompressionLevel) == 0 &&
         ::zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX, kFixedAttributes) == 0;
}

std::string bytes_of(zip_source_t* buffer) {
  zip_stat_t status{};
  ::zip_source_stat(buffer, &status);
  std::string bytes(status.size, '\0');
  if (::zip_source_open(buffer) != 0 || ::zip_source_read(buffer, bytes.data(), bytes.size()) < 0)
    throw Error("cannot make a zip: its bytes could not be read back from memory");
  ::zip_source_close(buffer);
  return bytes;
}

}  // namespace

std::string write_zip(const std::map<std::string, std::string>& members) {
  ZipError error;
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> buffer(::zip_source_buffer_create(nullptr, 0, 0, &error),
                                                                      ::zip_source_free);
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      buffer ? ::zip_open_from_source(buffer.get(), ZIP_TRUNCATE, &error) : nullptr, ::zip_discard);
  if (!archive) throw Error(fmt::format("cannot make a zip: {}", ::zip_error_strerror(&error)));
  // Closing the archive would otherwise free the buffer.
  ::zip_source_keep(buffer.get());
  const auto require = [&](bool holds) {
    if (!holds) throw Error(fmt::format("cannot make a zip: {}", ::zip_strerror(archive.get())));
  };
  for (const auto& [name, bytes] : members) require(add_member(archive.get(), name, bytes));
  require(::zip_close(archive.get()) == 0);
  static_cast<void>(archive.release());  // NOLINT(bugprone-unused-return-value): closing has freed it.
  return bytes_of(buffer.get());
}

// libzip's own file source keeps its offset in the descriptor, which a `fork` child would share with its parent.
struct ZipReader::Source {
  /// The descriptor that the current call was given.
  int descriptor = -1;
  zip_uint64_t size = 0;
  zip_uint64_t offset = 0;
  ZipError error;

  static zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    Source& self = *static_cast<Source*>(state);
    switch (command) {
      case ZIP_SOURCE_READ: {
        const ssize_t count = ::pread(self.descriptor, data, length, static_cast<off_t>(self.offset));
        if (count < 0) ::zip_error_set(&self.error, ZIP_ER_READ, errno);
        if (count > 0) self.offset += static_cast<zip_uint64_t>(count);
        note_progress();
        return count;
      }
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t offset = ::zip_source_seek_compute_offset(self.offset, self.size, data, length, &self.error);
        if (offset >= 0) self.offset = static_cast<zip_uint64_t>(offset);
        return offset < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(self.offset);
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = self.size;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return ::zip_error_to_data(&self.error, data, length);
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      default:
        return 0;
    }
  }
};

ZipReader::ZipReader(const Fd& file, std::uint64_t size) : source_(std::make_unique<Source>()) {
  if (size == 0) throw FormatError("it is empty");
  source_->descriptor = file.get();
  source_->size = size;
  ZipError error;
  zip_source_t* source = ::zip_source_function_create(Source::serve, source_.get(), &error);
  archive_ = source == nullptr ? nullptr : ::zip_open_from_source(source, ZIP_RDONLY, &error);
  if (archive_ != nullptr) return;
  ::zip_source_free(source);
  throw FormatError(fmt::format("it is cut short, or holds no zip archive ({})", ::zip_error_strerror(&error)));
}

ZipReader::~ZipReader() { ::zip_discard(archive_); }

std::string ZipReader::read(const Fd& file, const std::string& member, std::uint64_t limit) const {
  const KeyedLock keyed_lock(fmt::format("zip {}", fmt::ptr(this)));
  source_->descriptor = file.get();
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(::zip_fopen(archive_, member.c_str(), 0),
                                                                 ::zip_fclose);
  if (!stream) throw FormatError(fmt::format("its member {} cannot be read ({})", member, ::zip_strerror(archive_)));
  // Memory grows with the bytes that come, whatever size the member claims.
  constexpr std::size_t kStep = 1 << 16;
  for (std::string bytes;;) {
    const std::size_t filled = bytes.size();
    if (filled > limit)
      throw FormatError(fmt::format("its member {} is over the limit of {}", member, size_text(limit)));
    bytes.resize(filled + kStep);
    const zip_int64_t count = ::zip_fread(stream.get(), &bytes[filled], kStep);
    if (count < 0)
      throw FormatError(fmt::format("its member {} is damaged ({})", member, ::zip_file_strerror(stream.get())));
    bytes.resize(filled + static_cast<std::size_t>(count));
    if (count == 0) return bytes;
  }
}

std::vector<ZipMember> ZipReader::members() const {
  const KeyedLock keyed_lock(fmt::format("zip {}", fmt::ptr(this)));
  std::vector<ZipMember> members;
  for (zip_int64_t i = 0; i < ::zip_get_num_entries(archive_, 0); ++i) {
    zip_stat_t status{};
    if (::zip_stat_index(archive_, i, 0, &status) != 0)
      throw FormatError(fmt::format("its directory is damaged ({})", ::zip_strerror(archive_)));
    const bool is_folder = std::string_view(status.name).ends_with('/') && status.size == 0;
    if (!is_folder) members.push_back({.name = status.name, .size = status.size, .crc = status.crc});
  }
  return members;
}

}  // namespace cukiln
