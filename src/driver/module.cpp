#include "driver/module.hpp"

#include <fmt/format.h>

namespace cukiln {

Module::Module(EntryPtr entry) : entry_(std::move(entry)) {
  check(driver().cuLibraryLoadData(&library_, entry_->data.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        fmt::format("load {}, built as {} with CUDA {}", entry_->program.name, target_name(entry_->target),
                    version_text(entry_->compiler.version)));
}

CUkernel Module::kernel(const std::string& symbol) const {
  CUkernel kernel = nullptr;
  check(driver().cuLibraryGetKernel(&kernel, library_, symbol.c_str()),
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
