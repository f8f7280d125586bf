// Lets a process load a new build of an extension that has registered operators with torch, or classes with pybind11.
//
// Each `TORCH_LIBRARY` block is a static object that starts with a `torch::Library`, whose `reset` takes back all that
// was registered through it. The library's symbols say where those objects are.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <set>

#include "extension/elf.hpp"
#include "extension/state.hpp"
#include "reflect/demangle.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kLibraryConstructor = "_ZN5torch7LibraryC";
constexpr const char* kLibraryReset = "_ZN5torch7Library5resetEv";
// torch has no way to take back a custom class, and a block of the stable ABI holds no `torch::Library`.
constexpr std::string_view kClassConstructor = "_ZN5torch6detail10class_baseC";
constexpr std::string_view kStableConstructor = "aoti_torch_library_init_";

// A library with light headers takes back its own operators.
constexpr const char* kOwnWithdrawal = "cukiln_withdraw_operators";

bool is_registering_block(const ElfSymbol& symbol) {
  if (!symbol.is_variable || !contains(symbol.name, "TORCH_LIBRARY_")) return false;
  const std::string name = demangle(std::string(symbol.name));
  return contains(name, "_static_init_") && !contains(name, " ");
}

// A static variable in one of these headers may have to be one with that in torch's libraries.
bool is_shared_with_torch(std::string_view symbol) {
  const std::string name = replace_all(demangle(std::string(symbol)), "guard variable for ", "");
  constexpr std::array<std::string_view, 6> kLibraries{"std::", "c10::", "at::", "torch::", "caffe2::", "pybind11::"};
  return std::ranges::any_of(kLibraries, [&](std::string_view library) { return name.starts_with(library); });
}

// The class `T` of each `pybind11::class_<T, ...>` that has a function in the library.
std::set<std::string> bound_classes(const std::vector<ElfSymbol>& symbols) {
  constexpr std::string_view kBinder = "pybind11::class_<";
  std::set<std::string> classes;
  for (const ElfSymbol& symbol : symbols) {
    if (!symbol.name.starts_with("_ZN8pybind116class_I") || !contains(symbol.name, "13init_instance")) continue;
    const std::string declaration = demangle(std::string(symbol.name));
    const std::string_view function = std::string_view(declaration).substr(declaration.starts_with("void ") ? 5 : 0);
    const std::size_t end = function.rfind(">::init_instance");
    if (!function.starts_with(kBinder) || end == std::string::npos) continue;
    // The other arguments are its bases, which may be torch's own, and its holder.
    classes.insert(split_types(function.substr(kBinder.size(), end - kBinder.size())).front());
  }
  return classes;
}

}  // namespace

// The name in a class's `type_info` starts with a digit or an `N`, and gets a character that none starts with.
std::string Extension::library_for_reload(std::size_t count) const {
  constexpr std::string_view kMarks = "!#$%&()+,-./:;<=>?@[]^_`{|}~";
  constexpr std::string_view kNameOf = "typeinfo name for ";
  const std::string& original = state_->library;
  std::string library = original;
  if (count == 0) return library;
  const std::vector<ElfSymbol> symbols = read_symbols(original);
  library = with_own_unique_symbols(std::move(library), std::not_fn(is_shared_with_torch));
  const std::set<std::string> classes = bound_classes(symbols);
  for (const ElfSymbol& symbol : symbols) {
    // A name that starts with `*` is compared by its address.
    if (!symbol.name.starts_with("_ZTS") || symbol.bytes.empty() || symbol.bytes.starts_with('*')) continue;
    const std::string name = demangle(std::string(symbol.name));
    if (!name.starts_with(kNameOf) || !classes.contains(name.substr(kNameOf.size()))) continue;
    library[offset_in(original, symbol.bytes)] = kMarks[count % kMarks.size()];
  }
  return library;
}

// A stripped library still has the names of the functions that it calls.
bool Extension::registers_operators() const {
  const std::string& library = state_->library;
  return contains(library, kLibraryConstructor) || contains(library, kStableConstructor) ||
         contains(library, kOwnWithdrawal);
}

bool Extension::withdraw_operators() const {
  const std::string& library = state_->library;
  if (state_->handle == nullptr) return false;
  if (void* const withdraw = ::dlsym(state_->handle, kOwnWithdrawal)) return reinterpret_cast<bool (*)()>(withdraw)();
  if (contains(library, kClassConstructor) || contains(library, kStableConstructor)) return false;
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
