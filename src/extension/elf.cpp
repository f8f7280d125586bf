// A table that grows is written again at the end of the file, so nothing else moves and no symbol's index changes.
#include "extension/elf.hpp"

#include <elf.h>

#include <cstring>
#include <cukiln/error.hpp>
#include <optional>

namespace cukiln {
namespace {

std::string_view part_of(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset)
    throw FormatError("an object file ends inside one of its parts");
  return file.substr(offset, size);
}

template <class T>
T item_of(std::string_view table, std::uint64_t index) {
  T item{};
  std::memcpy(&item, part_of(table, index * sizeof(T), sizeof(T)).data(), sizeof(T));
  return item;
}

template <class T>
std::string_view bytes_of(const T& item) {
  return {reinterpret_cast<const char*>(&item), sizeof(T)};
}

class ElfFile {
 public:
  explicit ElfFile(std::string_view file) : file_(file) {
    if (!file.starts_with(ELFMAG) || item_of<Elf64_Ehdr>(file, 0).e_ident[EI_CLASS] != ELFCLASS64) return;
    const auto header = item_of<Elf64_Ehdr>(file, 0);
    headers_at_ = header.e_shoff;
    if (headers_at_ == 0) return;
    // A count or an index of sections that needs more than 16 bits is kept elsewhere.
    const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
    for (std::uint64_t i = 0; i < count; ++i) {
      if (section(i).sh_type == SHT_SYMTAB) symbol_table = i;
      if (section(i).sh_type == SHT_DYNSYM) dynamic_symbol_table = i;
      if (section(i).sh_type == SHT_SYMTAB_SHNDX) long_indices = i;
    }
  }

  [[nodiscard]] std::uint64_t header_offset(std::uint64_t index) const {
    return headers_at_ + (index * sizeof(Elf64_Shdr));
  }
  [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const {
    return item_of<Elf64_Shdr>(part_of(file_, header_offset(index), sizeof(Elf64_Shdr)), 0);
  }
  [[nodiscard]] std::string_view contents(std::uint64_t index) const {
    const Elf64_Shdr header = section(index);
    return header.sh_type == SHT_NOBITS ? std::string_view() : part_of(file_, header.sh_offset, header.sh_size);
  }

  std::optional<std::uint64_t> symbol_table;
  std::optional<std::uint64_t> dynamic_symbol_table;
  std::optional<std::uint64_t> long_indices;

 private:
  std::string_view file_;
  std::uint64_t headers_at_ = 0;
};

std::string_view name_at(std::string_view names, std::uint32_t offset) {
  const std::string_view rest = names.substr(std::min<std::size_t>(offset, names.size()));
  return rest.substr(0, rest.find('\0'));
}

void replace_section(std::string& object, std::uint64_t header_offset, std::string_view contents) {
  auto header = item_of<Elf64_Shdr>(std::string_view(object).substr(header_offset), 0);
  object.resize((object.size() + 7) / 8 * 8);
  header.sh_offset = object.size();
  header.sh_size = contents.size();
  object.append(contents).replace(header_offset, sizeof header, bytes_of(header));
}

}  // namespace

std::vector<ElfSymbol> read_symbols(std::string_view file, SymbolTable which) {
  const ElfFile elf(file);
  const std::optional<std::uint64_t> index = which == SymbolTable::all ? elf.symbol_table : elf.dynamic_symbol_table;
  if (!index) return {};
  const std::string_view table = elf.contents(*index);
  const std::string_view names = elf.contents(elf.section(*index).sh_link);
  std::vector<ElfSymbol> symbols;
  for (std::uint64_t i = 0; i < table.size() / sizeof(Elf64_Sym); ++i) {
    const auto entry = item_of<Elf64_Sym>(table, i);
    const unsigned binding = ELF64_ST_BIND(entry.st_info);
    const unsigned type = ELF64_ST_TYPE(entry.st_info);
    ElfSymbol& symbol = symbols.emplace_back(ElfSymbol{.name = name_at(names, entry.st_name),
                                                       .is_defined = entry.st_shndx != SHN_UNDEF,
                                                       .is_local = binding == STB_LOCAL,
                                                       .is_weak = binding == STB_WEAK || binding == STB_GNU_UNIQUE,
                                                       .is_variable = type == STT_OBJECT,
                                                       .address = entry.st_value,
                                                       .size = entry.st_size,
                                                       .bytes = {}});
    const bool has_long_index = entry.st_shndx == SHN_XINDEX && elf.long_indices;
    if (!symbol.is_variable || !symbol.is_defined || (entry.st_shndx >= SHN_LORESERVE && !has_long_index)) continue;
    const std::uint64_t section =
        has_long_index ? item_of<Elf64_Word>(elf.contents(*elf.long_indices), i) : entry.st_shndx;
    const std::string_view contents = elf.contents(section);
    const std::uint64_t offset = entry.st_value - elf.section(section).sh_addr;
    if (offset <= contents.size()) symbol.bytes = contents.substr(offset, entry.st_size);
  }
  return symbols;
}

std::string edit_symbols(std::string object, const std::map<std::string, SymbolEdit, std::less<>>& edits) {
  const ElfFile elf(object);
  if (!elf.symbol_table) return object;
  const std::uint64_t name_table = elf.section(*elf.symbol_table).sh_link;
  const std::string_view old_table = elf.contents(*elf.symbol_table);
  const std::string_view old_names = elf.contents(name_table);
  std::string names(old_names);
  std::string long_indices(elf.long_indices ? elf.contents(*elf.long_indices) : "");
  const auto add_name = [&](const std::string& name) {
    const auto offset = static_cast<Elf64_Word>(names.size());
    names.append(name).push_back('\0');
    return offset;
  };

  std::string table;
  std::string aliases;
  for (std::uint64_t i = 0; i < old_table.size() / sizeof(Elf64_Sym); ++i) {
    auto entry = item_of<Elf64_Sym>(old_table, i);
    const auto edit = entry.st_shndx == SHN_UNDEF ? edits.end() : edits.find(name_at(old_names, entry.st_name));
    if (edit != edits.end()) {
      const unsigned type = ELF64_ST_TYPE(entry.st_info);
      entry.st_other = static_cast<unsigned char>((entry.st_other & ~3U) | STV_HIDDEN);
      if (ELF64_ST_BIND(entry.st_info) == STB_GNU_UNIQUE) entry.st_info = ELF64_ST_INFO(STB_WEAK, type);
      if (!edit->second.name.empty()) entry.st_name = add_name(edit->second.name);
      if (!edit->second.alias.empty()) {
        Elf64_Sym alias = entry;
        alias.st_name = add_name(edit->second.alias);
        alias.st_info = ELF64_ST_INFO(STB_GLOBAL, type);
        aliases += bytes_of(alias);
        if (elf.long_indices) long_indices += bytes_of(item_of<Elf64_Word>(long_indices, i));
      }
    }
    table += bytes_of(entry);
  }
  replace_section(object, elf.header_offset(*elf.symbol_table), table + aliases);
  replace_section(object, elf.header_offset(name_table), names);
  if (elf.long_indices) replace_section(object, elf.header_offset(*elf.long_indices), long_indices);
  return object;
}

std::string with_own_unique_symbols(std::string library, const std::function<bool(std::string_view)>& is_chosen) {
  const ElfFile elf(library);
  if (!elf.dynamic_symbol_table) return library;
  const Elf64_Shdr header = elf.section(*elf.dynamic_symbol_table);
  const std::string_view table = elf.contents(*elf.dynamic_symbol_table);
  for (std::uint64_t i = 0; i < table.size() / sizeof(Elf64_Sym); ++i) {
    auto entry = item_of<Elf64_Sym>(table, i);
    if (ELF64_ST_BIND(entry.st_info) != STB_GNU_UNIQUE ||
        !is_chosen(name_at(elf.contents(header.sh_link), entry.st_name)))
      continue;
    entry.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(entry.st_info));
    std::memcpy(&library[header.sh_offset + (i * sizeof entry)], &entry, sizeof entry);
  }
  return library;
}

}  // namespace cukiln
