// NVRTC writes its precompiled header when it has parsed the headers, and only then is it known whether they were
// costly enough to keep. If not, the writes go nowhere, which takes no measurable time.
#include "worker/program/pch_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace cukiln {
namespace {

// Parsing takes about 4 ms for each MiB of heap that it fills. NVRTC's own declarations, the prelude and those of fp16
// and bf16 together fill about 14 MiB.
constexpr std::size_t kLeastHeapWorthKeeping = std::size_t{16} << 20;

// The file holds the heap, and some tables.
constexpr std::size_t kRoomForTables = std::size_t{4} << 20;

}  // namespace

PchFiles::PchFiles(const PchRequest& request, PchImage& image) : request_(request), image_(image), heap_(image) {}

int PchFiles::open_scratch_file() { return ::open("/dev/null", O_RDWR); }

std::optional<std::FILE*> PchFiles::open(const std::string& path, const char* mode, std::size_t lookups) {
  if (path != request_.path && std::strchr(mode, '+') != nullptr) return ::fdopen(open_scratch_file(), mode);
  if (path != request_.path) return std::nullopt;
  if (request_.action == PchAction::use) return open_for_reading();
  if (*mode != 'w') return nullptr;
  lookups_in_headers_ = lookups;
  return open_for_writing();
}

bool PchFiles::is_pch(const std::string& path) const {
  return path == request_.path && (request_.action == PchAction::use || lookups_in_headers_);
}

int PchFiles::seek_to(void* cookie, off64_t* offset, int origin) {
  PchFiles& self = *static_cast<PchFiles*>(cookie);
  if (origin == SEEK_CUR) *offset += static_cast<off64_t>(self.offset_);
  if (origin == SEEK_END) *offset += static_cast<off64_t>(self.image_.size());
  self.offset_ = static_cast<std::size_t>(*offset);
  return 0;
}

std::FILE* PchFiles::open_for_reading() {
  offset_ = 0;
  const auto read = [](void* cookie, char* bytes, std::size_t most) -> ssize_t {
    PchFiles& self = *static_cast<PchFiles*>(cookie);
    if (self.offset_ >= self.image_.size()) return 0;
    const std::size_t size = std::min(most, self.image_.size() - self.offset_);
    if (!self.image_.read(self.offset_, {bytes, size})) return -1;
    self.offset_ += size;
    return static_cast<ssize_t>(size);
  };
  return ::fopencookie(this, "r", {.read = read, .write = nullptr, .seek = seek_to, .close = nullptr});
}

std::FILE* PchFiles::open_for_writing() {
  keeps_writes_ = request_.expects_more || heap_.used_bytes() >= kLeastHeapWorthKeeping;
  if (keeps_writes_) {
    has_replaced_image_ = true;
    image_.clear();
    keeps_writes_ = image_.reserve(heap_.used_bytes() + kRoomForTables);
  }
  const auto write = [](void* cookie, const char* bytes, std::size_t size) {
    PchFiles& self = *static_cast<PchFiles*>(cookie);
    self.keeps_writes_ = self.keeps_writes_ && self.image_.write(self.offset_, {bytes, size});
    self.offset_ += size;
    return static_cast<ssize_t>(size);
  };
  const auto close = [](void* cookie) {
    PchFiles& self = *static_cast<PchFiles*>(cookie);
    if (self.keeps_writes_)
      self.packed_ = std::async(std::launch::async | std::launch::deferred, &PchImage::pack, &self.image_);
    return 0;
  };
  return ::fopencookie(this, "w", {.read = nullptr, .write = write, .seek = seek_to, .close = close});
}

PchResult PchFiles::finish() {
  PchResult result{.lookups_in_headers = lookups_in_headers_.value_or(0)};
  try {
    if (packed_.valid()) result.packed = packed_.get();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the compile itself is sound.
  }
  // The library learns of a new image only from the result, and would take this one for the last.
  if (has_replaced_image_ && result.packed.empty()) image_.clear();
  return result;
}

}  // namespace cukiln
