// Extensions that are built to be used elsewhere: in a wheel, or from a bundle.
#pragma once

#include <cukiln/extension.hpp>
#include <filesystem>

namespace cukiln {

/// Builds an extension for a wheel. It writes the library to `library`, and the sources of any lazy kernels beside it.
/// However that library is loaded, it finds cukiln and those sources as it first needs a kernel.
CUKILN_API Extension package_extension(ExtensionSpec spec, const std::filesystem::path& library);

/// The extension that `package_extension` wrote to `library`, which this process must have loaded. It has no files if
/// it was built without CUDA.
CUKILN_API Extension packaged_extension(const std::filesystem::path& library);

/// The recording beside a packaged library, which has all its kernels with their sources.
CUKILN_API std::filesystem::path recording_beside(const std::filesystem::path& library);

/// The bundle that a packaged library searches, if there is one.
CUKILN_API std::filesystem::path bundle_beside(const std::filesystem::path& library);

/// Builds an extension, and writes a recording of its library and of all its kernels.
CUKILN_API void record_extension(ExtensionSpec spec, const std::filesystem::path& recording);

}  // namespace cukiln
