// The callers have relaxed the thread's capture mode, so that another stream's capture does not forbid these calls.
#include "driver/memory.hpp"

#include <cukiln/error.hpp>

#include "driver/device.hpp"

namespace cukiln {

// The driver has taken pageable memory over by the time that it returns. The caller's might be pinned, and so be read
// later.
void copy_to_device(CUdeviceptr address, std::string_view bytes, CUstream stream) {
  const std::string pageable(bytes);
  check(driver().cuMemcpyHtoDAsync(address, pageable.data(), pageable.size(), stream), "write a variable");
}

void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::size_t count, CUstream stream) {
  check(driver().cuMemcpyDtoDAsync(to, from, count, stream), "write a variable");
}

std::string copy_from_device(CUdeviceptr address, std::size_t count, CUstream stream) {
  if (is_capturing(stream))
    throw LaunchError("the host cannot read a variable while its stream is captured into a graph");
  std::string bytes(count, '\0');
  check(driver().cuMemcpyDtoHAsync(bytes.data(), address, count, stream), "read a variable");
  check(driver().cuStreamSynchronize(stream), "read a variable");
  return bytes;
}

CUdeviceptr lasting_copy_on_device(std::string_view bytes) {
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, bytes.size()), "keep a variable's value for a graph");
  const SideStream stream;
  copy_to_device(address, bytes, stream.get());
  stream.finish();
  return address;
}

SideStream::SideStream() { check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream"); }

SideStream::~SideStream() { driver().cuStreamDestroy(stream_); }

void SideStream::finish() const { check(driver().cuStreamSynchronize(stream_), "write a variable"); }

}  // namespace cukiln
