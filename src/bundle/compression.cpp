// Each call has a context of its own, so any thread may make one.
#include "bundle/compression.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <cukiln/error.hpp>
#include <memory>

#include "util/text.hpp"

namespace cukiln::bundle {
namespace {

// The highest levels save 3% more, and take three times as long.
constexpr int kLevel = 15;

}  // namespace

std::string compress(std::string_view bytes, std::string_view base) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&::ZSTD_freeCCtx)> context(::ZSTD_createCCtx(), ::ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ::ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
  ::ZSTD_CCtx_refPrefix(context.get(), base.data(), base.size());
  std::string frame(::ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size = ::ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (::ZSTD_isError(size) != 0) throw Error(fmt::format("cannot compress a bundle: {}", ::ZSTD_getErrorName(size)));
  return frame.substr(0, size);
}

std::string decompress(const std::string& member, std::string_view frame, std::string_view base, std::uint64_t limit) {
  const auto stated = ::ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (stated == ZSTD_CONTENTSIZE_ERROR || stated == ZSTD_CONTENTSIZE_UNKNOWN)
    throw FormatError(fmt::format("its member {} was altered: it is no zstd frame of a known size", member));
  if (stated > limit) throw FormatError(fmt::format("its member {} is over the limit of {}", member, size_text(limit)));

  const std::unique_ptr<ZSTD_DCtx, decltype(&::ZSTD_freeDCtx)> context(::ZSTD_createDCtx(), ::ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ::ZSTD_DCtx_refPrefix(context.get(), base.data(), base.size());
  std::string bytes(stated, '\0');
  // zstd would pass over further frames that hold nothing, and so let bytes be added unseen.
  const bool is_one_frame = ::ZSTD_findFrameCompressedSize(frame.data(), frame.size()) == frame.size();
  if (!is_one_frame ||
      ::ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), frame.data(), frame.size()) != stated)
    throw FormatError(fmt::format("its member {} was altered: it cannot be decompressed", member));
  return bytes;
}

}  // namespace cukiln::bundle
