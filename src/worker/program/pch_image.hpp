// A precompiled header in a worker's memory, and the packed form in which it is stored.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln {

/// The bytes of the file that NVRTC writes and reads. They take huge pages, and are not cleared as they grow.
class PchImage {
 public:
  PchImage() = default;
  ~PchImage() { clear(); }
  PchImage(const PchImage&) = delete;
  PchImage& operator=(const PchImage&) = delete;

  [[nodiscard]] std::string_view bytes() const { return {data_, size_}; }

  void clear();

  /// Makes room for `size` bytes. Returns false if there is no memory for them.
  bool reserve(std::size_t size);

  /// Writes at `offset`, as to a file. Returns false if there is no memory for it.
  bool write(std::size_t offset, std::string_view part);

  /// The image compressed, to about a tenth; empty if that fails. It uses several threads, as `unpack` does.
  [[nodiscard]] std::string pack() const;

  /// Replaces the image by the one in `packed`. If that is not sound, the image is left empty.
  void unpack(std::string_view packed);

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace cukiln
