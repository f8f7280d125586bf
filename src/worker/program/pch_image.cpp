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
  const std::size_t threads = count < 2 ? count : std::min({count, kMostThreads, usable_cores()});
  while (helpers.size() + 1 < threads)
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
  frames_.clear();
  packed_ = std::string();
  piece_index_.reset();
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
    const std::string_view piece = std::string_view(data_, size_).substr(i * kPieceBytes, kPieceBytes);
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

void PchImage::set_packed(std::string packed) {
  clear();
  packed_ = std::move(packed);
  frames_ = frames_in(packed_);
  if (frames_.empty()) return;
  const std::size_t last_size = ::ZSTD_getFrameContentSize(frames_.back().data(), frames_.back().size());
  if (last_size <= kPieceBytes) size_ = ((frames_.size() - 1) * kPieceBytes) + last_size;
}

void PchImage::unpack() {
  if (frames_.empty() || !reserve(size_)) return;
  if (!read(0, {data_, size_})) return clear();
  frames_.clear();
  packed_ = std::string();
}

bool PchImage::unpack_piece(std::size_t index, char* to) const {
  const std::size_t size = std::min(kPieceBytes, size_ - (index * kPieceBytes));
  return ::ZSTD_decompress(to, size, frames_[index].data(), frames_[index].size()) == size;
}

bool PchImage::read_part_of_piece(std::size_t offset, std::span<char> part) {
  if (part.empty()) return true;
  const std::size_t index = offset / kPieceBytes;
  if (piece_index_ != index) {
    piece_index_.reset();
    piece_.resize(kPieceBytes);
    if (!unpack_piece(index, piece_.data())) return false;
    piece_index_ = index;
  }
  piece_.copy(part.data(), part.size(), offset % kPieceBytes);
  return true;
}

bool PchImage::read(std::size_t offset, std::span<char> part) {
  if (frames_.empty()) {
    return all_in_parallel(pieces_in(part.size()), [&](std::size_t i) {
      const std::size_t start = i * kPieceBytes;
      std::copy_n(data_ + offset + start, std::min(kPieceBytes, part.size() - start), &part[start]);
      return true;
    });
  }
  // Whole pieces are unpacked straight to where they are wanted.
  const std::size_t first_piece = pieces_in(offset);
  const std::size_t before = std::min((first_piece * kPieceBytes) - offset, part.size());
  const std::size_t whole_pieces = (part.size() - before) / kPieceBytes;
  const std::size_t after = before + (whole_pieces * kPieceBytes);
  const auto unpack_whole = [&](std::size_t i) {
    return unpack_piece(first_piece + i, &part[before + (i * kPieceBytes)]);
  };
  return read_part_of_piece(offset, part.first(before)) && all_in_parallel(whole_pieces, unpack_whole) &&
         read_part_of_piece(offset + after, part.subspan(after));
}

}  // namespace cukiln
