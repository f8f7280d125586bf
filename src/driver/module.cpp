// Uses the driver's library API, whose handles serve every context, so code is loaded once for all devices.
#include "driver/module.hpp"

#include <fmt/format.h>

#include <array>

#include "util/counters.hpp"
#include "util/text.hpp"

namespace cukiln {

void check_load(CUresult result, std::string_view doing) {
  constexpr std::array kRejections{CUDA_ERROR_INVALID_IMAGE,
                                   CUDA_ERROR_NO_BINARY_FOR_GPU,
                                   CUDA_ERROR_INVALID_PTX,
                                   CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                   CUDA_ERROR_INVALID_SOURCE,
                                   CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
                                   CUDA_ERROR_SHARED_OBJECT_INIT_FAILED,
                                   CUDA_ERROR_NOT_FOUND};
  if (has(kRejections, result)) throw RejectedCodeError(fmt::format("cannot {}: {}", doing, error_text(result)));
  check(result, doing);
}

Module::Module(EntryPtr entry) : entry_(std::move(entry)) {
  check_load(driver().cuLibraryLoadData(&library_, entry_->data.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
             fmt::format("load {}, built as {} with CUDA {}", entry_->program.name, target_name(entry_->target),
                         version_text(entry_->compiler.version)));
  ++counters().modules;
}

CUkernel Module::kernel(const std::string& symbol) const {
  CUkernel kernel = nullptr;
  check_load(driver().cuLibraryGetKernel(&kernel, library_, symbol.c_str()),
             fmt::format("find {} in {}", symbol, entry_->program.name));
  return kernel;
}

Module::Storage Module::variable(const std::string& symbol) const {
  Storage storage;
  check(driver().cuLibraryGetGlobal(&storage.address, &storage.bytes, library_, symbol.c_str()),
        fmt::format("find {} in {}", symbol, entry_->program.name));
  return storage;
}

}  // namespace cukiln
