// Puts NVRTC and the heap of its precompiled headers at the same addresses in every worker.
//
// A precompiled header is a dump of that heap, with pointers into the heap and into the library. NVRTC therefore takes
// one only from the process that made it. Workers with the same layout look alike to it, so they can share them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "worker/program/pch_image.hpp"

namespace cukiln {

/// Calls `load`, which loads NVRTC and returns an address in it. Returns whether the library and the heap have their
/// fixed places, which a limit on address space or an unusual kernel can prevent. No other thread may be running.
bool load_at_fixed_address(const std::function<const void*()>& load);

/// The size to give NVRTC for the heap. Only the part that is used takes memory or address space.
inline constexpr std::size_t kPchHeapBytes = std::size_t{4} << 30;

/// While it lives, NVRTC's requests to map its heap are answered with memory at the fixed address. The pages stay from
/// one compile to the next, since faulting them in would take as long as the rest of a compile.
class PchHeap {
 public:
  /// `image` is the precompiled header that NVRTC maps parts of, if it uses one.
  explicit PchHeap(PchImage& image);
  ~PchHeap();
  PchHeap(const PchHeap&) = delete;
  PchHeap& operator=(const PchHeap&) = delete;

  /// How much of the heap this compile has used so far.
  [[nodiscard]] std::size_t used_bytes() const { return used_bytes_; }

  /// Fills a block of the heap, with zeros or with a part of the image. Returns false if it cannot.
  bool map_zeros(std::size_t start, std::size_t size);
  bool map_image(std::size_t start, std::size_t size, std::size_t image_offset);

 private:
  bool grow_to(std::size_t end);

  PchImage& image_;
  /// How much further into the image than into the heap a block lies, if the heap holds such blocks already.
  std::optional<std::size_t> shift_of_copy_;
  bool has_copied_ = false;
  std::size_t used_bytes_ = 0;
};

}  // namespace cukiln
