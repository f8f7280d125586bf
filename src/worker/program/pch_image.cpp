// A packed image is a series of zstd frames, one for each piece of the image, so that threads can share the work.
#include "worker/program/pch_image.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

#include "worker/program/fixed_layout.hpp"

namespace cukiln {
namespace {

// Two huge pages, so that no two threads wait for the same page to be cleared.
constexpr std::size_t kPieceBytes = std::size_t{4} << 20;

constexpr std::size_t kMostThreads = 8;

constexpr int kCompressionLevel = 1;

std::size_t pieces_in(std::size_t size) { return (size + kPieceBytes - 1) / kPieceBytes; }

std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

// Calls `work` with each number below `count`, and returns whether every call succeeded.
bool all_in_parallel(std::size_t count, const std::function<bool(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_failed = false;
  const auto take_turns = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      if (!work(i)) has_failed = true;
    }
  };
  // A helper that gets no thread runs when it is waited for, and finds nothing left to do.
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min({count, kMostThreads, usable_cores()}))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
  return !has_failed;
}

// The frames of `packed`; none unless all of it is frames.
std::vector<std::string_view> frames_in(std::string_view packed) {
  std::vector<std::string_view> frames;
  while (!packed.empty()) {
    const std::size_t size = ::ZSTD_findFrameCompressedSize(packed.data(), packed.size());
    if (::ZSTD_isError(size) != 0) return {};
    frames.push_back(packed.substr(0, size));
    packed.remove_prefix(size);
  }
  return frames;
}

}  // namespace

void PchImage::clear() {
  if (data_ != nullptr) ::munmap(data_, capacity_);
  data_ = nullptr;
  size_ = 0;
  capacity_ = 0;
}

bool PchImage::reserve(std::size_t size) {
  if (size <= capacity_) return true;
  const std::size_t capacity = pieces_in(size) * kPieceBytes;
  void* const data = data_ == nullptr
                         ? ::mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                         : ::mremap(data_, capacity_, capacity, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) return false;
  ::madvise(data, capacity, MADV_HUGEPAGE);
  data_ = static_cast<char*>(data);
  capacity_ = capacity;
  return true;
}

bool PchImage::write(std::size_t offset, std::string_view part) {
  if (!reserve(offset + part.size())) return false;
  std::ranges::copy(part, data_ + offset);
  size_ = std::max(size_, offset + part.size());
  return true;
}

std::string PchImage::pack() const {
  std::vector<std::string> frames(pieces_in(size_));
  const bool is_packed = all_in_parallel(frames.size(), [&](std::size_t i) {
    const std::string_view piece = bytes().substr(i * kPieceBytes, kPieceBytes);
    const std::size_t room = ::ZSTD_compressBound(piece.size());
    const auto buffer = std::make_unique_for_overwrite<char[]>(room);  // NOLINT(modernize-avoid-c-arrays)
    const std::size_t size = ::ZSTD_compress(buffer.get(), room, piece.data(), piece.size(), kCompressionLevel);
    if (::ZSTD_isError(size) != 0) return false;
    frames[i].assign(buffer.get(), size);
    return true;
  });
  if (!is_packed) return {};
  std::string packed;
  for (const std::string& frame : frames) packed += frame;
  return packed;
}

void PchImage::unpack(std::string_view packed) {
  clear();
  const std::vector<std::string_view> frames = frames_in(packed);
  if (frames.empty() || frames.size() >= pieces_in(kPchHeapBytes) || !reserve(frames.size() * kPieceBytes)) return;
  const bool is_sound = all_in_parallel(frames.size(), [&](std::size_t i) {
    const std::size_t start = i * kPieceBytes;
    const std::size_t size = ::ZSTD_decompress(data_ + start, kPieceBytes, frames[i].data(), frames[i].size());
    if (i + 1 < frames.size()) return size == kPieceBytes;
    size_ = start + size;
    return ::ZSTD_isError(size) == 0;
  });
  if (!is_sound) clear();
}

}  // namespace cukiln
