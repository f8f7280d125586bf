// Reads and edits the symbols of a 64-bit ELF file: a host object, or a cubin.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

struct ElfSymbol {
  std::string_view name;
  bool is_defined = false;
  bool is_local = false;
  /// Other objects may define it too, as they may a template's instance.
  bool is_weak = false;
  bool is_variable = false;
  /// In a library, it is counted from where that is loaded.
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  /// A variable's bytes, if the file holds them.
  std::string_view bytes;
};

/// A stripped library has only the dynamic symbols, which are those that it shares with others.
enum class SymbolTable : std::uint8_t { all, dynamic };

/// The symbols of a file, which must outlive them; none if it is not ELF. Damage is a `FormatError`.
std::vector<ElfSymbol> read_symbols(std::string_view file, SymbolTable which = SymbolTable::all);

/// What to do with a symbol that an object defines. It is also hidden from other libraries.
struct SymbolEdit {
  /// Its new name; empty to keep the old one.
  std::string name = {};
  /// A further name, by which other objects of the link can reach it even if it is local; empty for none.
  std::string alias = {};
};

/// The object with `edits` made, which are by the symbols' names.
std::string edit_symbols(std::string object, const std::map<std::string, SymbolEdit, std::less<>>& edits);

/// g++ makes the static variables of inline functions and templates unique, so that all the libraries of a process
/// share the first copy that was loaded. The library that this returns uses its own copy of each that `is_chosen`.
std::string with_own_unique_symbols(std::string library, const std::function<bool(std::string_view)>& is_chosen);

}  // namespace cukiln
