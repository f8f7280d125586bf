// The fixed limits of cukiln. docs/reference.md states each of them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cukiln::limits {

/// One source file or header.
inline constexpr std::uint64_t kSourceBytes = std::uint64_t{64} << 20;

/// The files that one program reads.
inline constexpr std::size_t kFiles = 20000;

/// A chain of includes.
inline constexpr std::size_t kIncludeDepth = 200;

/// Calls of macros inside each other's arguments.
inline constexpr std::size_t kMacroDepth = 500;

/// Brackets inside each other in an `#if`.
inline constexpr std::size_t kConditionDepth = 256;

/// The tokens that the expansion of one call of a macro holds at a time.
inline constexpr std::size_t kMacroTokens = std::size_t{1} << 24;

/// The tokens that preprocessing a source reads and makes, and the size of the result.
inline constexpr std::size_t kPreprocessorTokens = std::size_t{1} << 30;
inline constexpr std::size_t kPreprocessedBytes = std::size_t{512} << 20;

/// A name expression or the expression of a constant.
inline constexpr std::size_t kExpressionBytes = std::size_t{64} << 10;

/// All the parameters of a kernel; the limit is CUDA's.
inline constexpr std::uint64_t kParameterBytes = 32764;

/// One cache entry, bundle member or recording.
inline constexpr std::uint64_t kEntryBytes = std::uint64_t{1} << 30;

/// A manifest, or one shard of a bundle's index.
inline constexpr std::uint64_t kIndexBytes = std::uint64_t{64} << 20;

/// The kernels that one program of a manifest expands to.
inline constexpr std::size_t kManifestKernels = 100000;

/// The GPUs of one process.
inline constexpr int kDevices = 64;

}  // namespace cukiln::limits
