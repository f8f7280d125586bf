// Lets a new build of an extension take the place of one that has registered operators with torch.
//
// Each `TORCH_LIBRARY` block is a static object that starts with a `torch::Library`, whose `reset` takes back all that
// was registered through it. The library's symbols say where those objects are.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "extension/elf.hpp"
#include "extension/state.hpp"
#include "reflect/demangle.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kLibraryConstructor = "_ZN5torch7LibraryC";
constexpr const char* kLibraryReset = "_ZN5torch7Library5resetEv";
// torch has no way to take back a custom class, and a block of the stable ABI holds no `torch::Library`.
constexpr std::string_view kClassConstructor = "_ZN5torch6detail10class_baseC";
constexpr std::string_view kStableConstructor = "aoti_torch_library_init_";

bool is_registering_block(const ElfSymbol& symbol) {
  if (!symbol.is_variable || !contains(symbol.name, "TORCH_LIBRARY_")) return false;
  const std::string name = demangle(std::string(symbol.name));
  return contains(name, "_static_init_") && !contains(name, " ");
}

}  // namespace

// A stripped library still has the names of the functions that it calls.
bool Extension::registers_operators() const {
  return contains(state_->library, kLibraryConstructor) || contains(state_->library, kStableConstructor);
}

bool Extension::withdraw_operators() const {
  const std::string& library = state_->library;
  if (state_->handle == nullptr || contains(library, kClassConstructor) || contains(library, kStableConstructor))
    return false;
  std::vector<ElfSymbol> blocks = read_symbols(library);
  std::erase_if(blocks, std::not_fn(is_registering_block));
  const auto reset = reinterpret_cast<void (*)(void*)>(::dlsym(state_->handle, kLibraryReset));
  link_map* loaded = nullptr;
  if (blocks.empty() || reset == nullptr || ::dlinfo(state_->handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0)
    return false;
  for (const ElfSymbol& block : blocks)
    reset(reinterpret_cast<void*>(loaded->l_addr + block.address));  // NOLINT(performance-no-int-to-ptr)
  return true;
}

}  // namespace cukiln
