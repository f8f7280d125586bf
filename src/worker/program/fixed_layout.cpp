// The kernel puts a library in the highest free range that is large enough, so reserving everything above an address
// makes it load just below. The heap lies above that address. The worker program defines `mmap` and exports it, so
// NVRTC calls this one, as it does the functions of file_view.cpp.
//
// NVRTC maps its whole heap once, and then maps each block over it: from a scratch file while it parses, and from the
// precompiled header when it loads one. Here a block is plain memory with huge pages, which is cleared or copied to.
#include "worker/program/fixed_layout.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <cukiln/export.hpp>
#include <utility>

namespace cukiln {
namespace {

// Between the program and the libraries, wherever address randomisation puts those.
#ifdef __aarch64__
constexpr std::uintptr_t kHeapAddress = 0xc000'0000'0000;
#else
constexpr std::uintptr_t kHeapAddress = 0x6a00'0000'0000;
#endif

// More than NVRTC and its builtins take together.
constexpr std::size_t kLibraryRoom = std::size_t{1} << 30;

constexpr std::size_t kHugePage = std::size_t{2} << 20;

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

PchHeap* active_heap = nullptr;

// How much of the heap is mapped.
std::size_t mapped_bytes = 0;

char* heap_start() { return reinterpret_cast<char*>(kHeapAddress); }  // NOLINT(performance-no-int-to-ptr)

void* system_mmap(void* address, std::size_t size, int protection, int flags, int file, off_t offset) {
  static const auto real = reinterpret_cast<decltype(&system_mmap)>(::dlsym(RTLD_NEXT, "mmap"));
  return real(address, size, protection, flags, file, offset);
}

// Maps memory at exactly `address`, unless something is there.
bool map_at(char* address, std::size_t size, int protection) {
  void* const mapped = system_mmap(address, size, protection, kAnonymous | MAP_FIXED_NOREPLACE, -1, 0);
  // An old kernel takes the address for a hint.
  if (mapped != MAP_FAILED && mapped != address) ::munmap(mapped, size);
  return mapped == address;
}

// Where the free range ends in which the kernel would put a large library; 0 if there is none.
std::uintptr_t end_of_free_range() {
  void* const trial = system_mmap(nullptr, kLibraryRoom, PROT_NONE, kAnonymous, -1, 0);
  if (trial == MAP_FAILED) return 0;
  ::munmap(trial, kLibraryRoom);
  return reinterpret_cast<std::uintptr_t>(trial) + kLibraryRoom;
}

}  // namespace

bool load_at_fixed_address(const std::function<const void*()>& load) {
  const std::uintptr_t end = end_of_free_range();
  const bool is_reserved = end > kHeapAddress + kPchHeapBytes && map_at(heap_start(), end - kHeapAddress, PROT_NONE);
  const auto library = reinterpret_cast<std::uintptr_t>(load());
  if (!is_reserved) return false;
  ::munmap(heap_start(), end - kHeapAddress);
  return library < kHeapAddress && library > kHeapAddress - kLibraryRoom;
}

PchHeap::PchHeap(PchImage& image) : image_(image) { active_heap = this; }

PchHeap::~PchHeap() { active_heap = nullptr; }

bool PchHeap::grow_to(std::size_t end) {
  if (end > kPchHeapBytes) return false;
  if (end > mapped_bytes) {
    const std::size_t more = (end - mapped_bytes + kHugePage - 1) / kHugePage * kHugePage;
    if (!map_at(heap_start() + mapped_bytes, more, PROT_READ | PROT_WRITE)) return false;
    ::madvise(heap_start() + mapped_bytes, more, MADV_HUGEPAGE);
    mapped_bytes += more;
  }
  used_bytes_ = std::max(used_bytes_, end);
  return true;
}

bool PchHeap::map_zeros(std::size_t start, std::size_t size) {
  if (!grow_to(start + size)) return false;
  std::memset(heap_start() + start, 0, size);
  shift_of_copy_.reset();
  return true;
}

// The blocks lie in the image as they do in the heap, so the first call copies them all, on several threads.
bool PchHeap::map_image(std::size_t start, std::size_t size, std::size_t image_offset) {
  if (image_offset > image_.size() || !grow_to(start + size)) return false;
  const std::size_t rest = image_.size() - image_offset;
  // The last block of the image ends where its data does.
  if (rest < size) std::memset(heap_start() + start + rest, 0, size - rest);
  if (shift_of_copy_ == image_offset - start) return true;
  if (std::exchange(has_copied_, true)) return image_.read(image_offset, {heap_start() + start, std::min(size, rest)});
  shift_of_copy_ = image_offset - start;
  return grow_to(start + rest) && image_.read(image_offset, {heap_start() + start, rest});
}

}  // namespace cukiln

extern "C" CUKILN_API void* heap_mmap(void* address, std::size_t size, int protection, int flags, int file,
                                      off_t offset) __asm__("mmap");

void* heap_mmap(void* address, std::size_t size, int protection, int flags, int file, off_t offset) {
  using namespace cukiln;
  const bool is_whole_heap = size == kPchHeapBytes && (address == nullptr || address == heap_start());
  if (is_whole_heap) return heap_start();
  const std::size_t start = reinterpret_cast<std::uintptr_t>(address) - kHeapAddress;
  if (active_heap == nullptr || start >= kPchHeapBytes)
    return system_mmap(address, size, protection, flags, file, offset);

  // The stream of the image is in memory, and so has no descriptor.
  const bool is_from_image = file < 0 && (flags & MAP_ANONYMOUS) == 0;
  const bool is_mapped = is_from_image ? active_heap->map_image(start, size, static_cast<std::size_t>(offset))
                                       : active_heap->map_zeros(start, size);
  if (is_mapped) return address;
  errno = ENOMEM;
  return MAP_FAILED;
}
