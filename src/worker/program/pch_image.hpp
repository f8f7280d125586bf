// A precompiled header in a worker's memory: as NVRTC wrote it, or packed as it is stored.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// The bytes of the file that NVRTC writes and reads. Packing, unpacking and long reads use several threads.
class PchImage {
 public:
  PchImage() = default;
  ~PchImage() { clear(); }
  PchImage(const PchImage&) = delete;
  PchImage& operator=(const PchImage&) = delete;

  /// 0 if there is no image.
  [[nodiscard]] std::size_t size() const { return size_; }

  void clear();

  /// Makes room for `size` unpacked bytes. Returns false if there is no memory for them.
  bool reserve(std::size_t size);

  /// Writes at `offset`, as to a file. Returns false if there is no memory for it.
  bool write(std::size_t offset, std::string_view part);

  /// Fills `part` from `offset` on, all of which must be within the image. Returns false if that is damaged.
  bool read(std::size_t offset, std::span<char> part);

  /// What has been written, compressed to about a tenth; empty if that fails.
  [[nodiscard]] std::string pack() const;

  /// Replaces the image by the one in `packed`, or by none if that is not sound.
  void set_packed(std::string packed);

  /// Unpacks a packed image if there is memory for it. Reads are then several times as fast.
  void unpack();

 private:
  [[nodiscard]] bool unpack_piece(std::size_t index, char* to) const;
  bool read_part_of_piece(std::size_t offset, std::span<char> part);

  std::size_t size_ = 0;
  /// The unpacked bytes. They take huge pages, and are not cleared as they grow.
  char* data_ = nullptr;
  std::size_t capacity_ = 0;
  /// Both are empty unless the image is packed.
  std::string packed_;
  std::vector<std::string_view> frames_;
  /// The last piece of a packed image that was read in part.
  std::optional<std::size_t> piece_index_;
  std::string piece_;
};

}  // namespace cukiln
