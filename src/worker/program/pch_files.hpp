// The files of a compile that makes or uses a precompiled header. None of them is on disk.
#pragma once

#include <cstdio>
#include <future>
#include <optional>
#include <string>

#include "worker/jobs.hpp"
#include "worker/program/fixed_layout.hpp"
#include "worker/program/pch_image.hpp"

namespace cukiln {

/// Serves the precompiled header, NVRTC's scratch file and its heap for one compile.
class PchFiles {
 public:
  /// `image` is what the compile reads, or is replaced by what it writes.
  PchFiles(const PchRequest& request, PchImage& image);

  /// Answers as `fopen` does; nothing if the file is not one of these. `lookups` is the number of files that the
  /// compile has fetched so far.
  std::optional<std::FILE*> open(const std::string& path, const char* mode, std::size_t lookups);

  /// Whether `path` is that of the precompiled header, and it exists by now.
  [[nodiscard]] bool is_pch(const std::string& path) const;

  /// Once the compile has ended, what it has made.
  [[nodiscard]] PchResult finish();

  /// A descriptor for NVRTC's scratch file, to which it writes a byte for each block of the heap, and which it never
  /// reads.
  static int open_scratch_file();

 private:
  static int seek_to(void* cookie, off64_t* offset, int origin);
  std::FILE* open_for_reading();
  std::FILE* open_for_writing();

  const PchRequest& request_;
  PchImage& image_;
  PchHeap heap_;
  /// Set when NVRTC starts to write.
  std::optional<std::size_t> lookups_in_headers_;
  /// Where the next read or write of the image is.
  std::size_t offset_ = 0;
  /// False if what NVRTC writes is thrown away.
  bool keeps_writes_ = false;
  bool has_replaced_image_ = false;
  /// The image is packed while NVRTC goes on with the rest of the source.
  std::future<std::string> packed_;
};

}  // namespace cukiln
