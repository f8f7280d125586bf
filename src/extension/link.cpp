// A library with lazy files also gets support/runtime.h, which cukiln's build has compiled, and a table of the
// addresses of all stubs and shadows. Most of those are local symbols, so each is given a global alias in its object.
//
// Under nvcc, each file has its own device variables and its own instances of kernel templates. So shadows are renamed,
// as is a stub that an earlier object defines too, and the linker does not merge them.
#include "extension/link.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "extension/elf.hpp"
#include "extension/light/light_link.hpp"
#include "extension/view_source.hpp"
#include "util/child.hpp"
#include "util/digest.hpp"
#include "util/embedded.hpp"
#include "util/scratch_dir.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct StoredLibrary {
  std::string bytes;
  /// The libraries and the objects that the link has read besides the extension's own.
  std::vector<FolderState> inputs;
};

void fields(Is<StoredLibrary> auto& self, auto&& visit) {
  visit("bytes", self.bytes);
  visit("inputs", self.inputs);
}

bool is_lazy(const FileObject& file) { return file.record.description.route == Route::lazy; }

std::string_view support_text(const std::string& name) {
  return embedded_file("src/extension/support/" + name).value_or("");
}

// All that comes after the objects.
Words link_flags(const Tools& tools) {
  const ExtensionSpec& spec = tools.spec();
  Words flags;
  if (spec.output != ExtensionOutput::executable) flags.emplace_back("-shared");
  append(flags, split_flags(spec.ldflags));
  for (const auto* dirs : {&spec.platform.library_dirs, &tools.cuda().library_dirs}) {
    for (const fs::path& dir : *dirs) {
      flags.push_back("-L" + dir.native());
      if (spec.output != ExtensionOutput::portable_library) append(flags, {"-Xlinker", "-rpath", "-Xlinker", dir});
    }
  }
  // That one needs all of torch's others, which would take the linker three times as long to read.
  for (const std::string& library : tools.headers().are_light ? Words{"torch_python"} : spec.platform.libraries)
    flags.push_back("-l" + library);
  if (spec.with_cuda) flags.emplace_back("-lcudart");
  return flags;
}

Words wrap_flags() {
  constexpr std::string_view kStart = "WRAP(";
  Words flags;
  for (const std::string_view line : split(support_text("runtime.h"), "\n")) {
    if (line.starts_with(kStart))
      flags.push_back(fmt::format("-Wl,--wrap={}", line.substr(kStart.size(), line.find(',') - kStart.size())));
  }
  return flags;
}

std::string string_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (const unsigned char byte : bytes) {
    const bool is_plain = byte < 0x80 && (std::isalnum(byte) != 0 || byte == '_');
    if (is_plain) {
      literal += static_cast<char>(byte);
    } else {
      fmt::format_to(std::back_inserter(literal), "\\{:03o}", byte);
    }
  }
  return literal + '"';
}

class Link {
 public:
  Link(const Tools& tools, const std::vector<FileObject>& files) : tools_(tools), files_(files) {}

  StoredLibrary run() {
    for (const FileObject& file : files_) {
      if (!is_lazy(file)) note_definitions(object_of(file).bytes);
    }
    Words objects;
    for (const FileObject& file : files_) {
      const std::string name =
          fmt::format("{}.{}.o", objects.size(), fs::path(file.record.description.path).stem().native());
      const HostObject& object = object_of(file);
      write_file(dir() / name, is_lazy(file) ? with_aliases(object, objects.size()) : object.bytes, dir());
      objects.push_back(dir() / name);
    }
    if (const auto& flags = tools_.spec().dlink_flags)
      objects.push_back(link_device_code(objects, split_flags(*flags)));

    Words command = tools_.compiler();
    append(command, objects);
    // The table is also how a packaged library tells the routes of its files.
    const bool is_portable = tools_.spec().output == ExtensionOutput::portable_library;
    if (std::ranges::any_of(files_, is_lazy) || (is_portable && tools_.spec().with_cuda)) {
      append(command, {compile_table(), helper_path("lazy_runtime.a"), "-ldl"});
      append(command, wrap_flags());
    }
    if (tools_.headers().are_light) append(command, light_link_flags(dir()));
    fs::create_directory(dir() / "lib");
    link_unversioned_names(tools_.cuda(), dir() / "lib");
    append(command, link_flags(tools_));
    append(command, {"-L" + (dir() / "lib").native(), "-Wl,--trace", "-o", dir() / "out"});
    return link(command);
  }

 private:
  [[nodiscard]] const fs::path& dir() const { return scratch_.path(); }

  static const HostObject& object_of(const FileObject& file) {
    return file.object.value();  // NOLINT(bugprone-unchecked-optional-access): `read_objects` has set it.
  }

  void note_definitions(std::string_view object) {
    for (const ElfSymbol& symbol : read_symbols(object)) {
      if (symbol.is_defined && !symbol.is_local) defined_.insert(symbol.name);
    }
  }

  std::string with_aliases(const HostObject& object, std::size_t number) {
    std::set<std::string_view> present;
    for (const ElfSymbol& symbol : read_symbols(object.bytes)) {
      if (symbol.is_defined) present.insert(symbol.name);
    }
    std::map<std::string, SymbolEdit, std::less<>> edits;
    const auto own_name = [&](const std::string& symbol) { return fmt::format("{}.file{}", symbol, number); };
    const auto add_to_table = [&](const std::string& symbol) {
      if (!present.contains(symbol)) return addresses_.emplace_back("nullptr");
      const std::string alias = fmt::format("__cukiln_address_{}", addresses_.size());
      edits[symbol] = {.name = defined_.contains(symbol) ? own_name(symbol) : "", .alias = alias};
      declarations_ += fmt::format("extern \"C\" __attribute__((visibility(\"hidden\"))) char {}[];\n", alias);
      return addresses_.emplace_back(alias);
    };
    for (const StubDescription& stub : object.description.stubs) {
      add_to_table(record_symbol(stub));
      add_to_table(stub.symbol);
    }
    for (const ShadowDescription& shadow : object.description.shadows) add_to_table(shadow.symbol);
    for (const std::string& symbol : object.shadow_symbols) edits[symbol].name = own_name(symbol);
    note_definitions(object.bytes);
    return edit_symbols(object.bytes, edits);
  }

  [[nodiscard]] std::string compile_table() const {
    std::vector<FileDescription> descriptions;
    for (const FileObject& file : files_) descriptions.push_back(file.record.description);
    const std::string encoded = encode(descriptions);
    Words addresses = addresses_;
    addresses.emplace_back("nullptr");
    // The description can be megabytes long, so the assembler copies it from a file.
    write_file(dir() / "description", encoded, dir());
    const std::string assembly = fmt::format(".pushsection .rodata\n__cukiln_description: .incbin {}\n.popsection\n",
                                             string_literal((dir() / "description").native()));
    const std::string source = fmt::format(
        "{}{}__asm__({});\nextern \"C\" __attribute__((visibility(\"hidden\"))) const char __cukiln_description[];\n"
        "extern \"C\" int cudaGetDevice(int*);\nstatic void* const addresses[] = {{{}}};\n"
        "cukiln_extension_table cukiln_extension = {{cukiln_abi_version, __cukiln_description, {}, addresses, "
        "cudaGetDevice}};\n",
        support_text("abi.h"), declarations_, string_literal(assembly), fmt::join(addresses, ", "), encoded.size());
    write_file(dir() / "table.cpp", source, dir());
    Words command = tools_.compiler();
    append(command, {"-std=c++14", "-w", "-fPIC", "-pipe", "-c", dir() / "table.cpp", "-o", dir() / "table.o"});
    tools_.run_checked(command, "its table of kernels", dir());
    return dir() / "table.o";
  }

  [[nodiscard]] std::string link_device_code(const Words& objects, const Words& flags) const {
    Words command = nvcc_command(tools_, flags, tools_.spec().name, "its device code is linked");
    append(command, objects);
    if (!has(flags, "-dlink") && !has(flags, "--device-link")) command.emplace_back("-dlink");
    append(command, {"-o", dir() / "dlink.o"});
    tools_.run_checked(command, "its linked device code", dir());
    return dir() / "dlink.o";
  }

  // With `--trace`, the linker prints each file that it reads among its messages.
  [[nodiscard]] StoredLibrary link(const Words& command) const {
    const fs::path& working_dir = tools_.spec().working_dir;
    const CommandResult result = tools_.run(command, "its library", dir(), {"LC_ALL=C"});
    std::set<std::string> inputs;
    std::string messages;
    for (const std::string_view line : split(result.log, "\n")) {
      std::error_code error;
      const std::string_view path = line.ends_with(')') ? line.substr(0, line.rfind('(')) : line;
      const fs::path real = fs::canonical(working_dir / path, error);
      if (error) {
        messages.append(line).append("\n");
      } else if (!path.starts_with(dir().native())) {
        inputs.emplace(path);
      } else if (fs::is_symlink(path)) {
        inputs.insert(real);
      }
    }
    if (!result.error.empty() && tools_.headers().are_light) require_own_link_error(messages);
    if (!result.error.empty())
      throw CompileError(fmt::format("Error building extension '{}': cannot link it", tools_.spec().name),
                         std::string(trim(messages)));
    StoredLibrary library{.bytes = read_output(dir() / "out"), .inputs = stamps_of(inputs, working_dir)};
    if (tools_.headers().are_light) require_light_throughout(library.bytes, inputs, working_dir);
    return library;
  }

  const Tools& tools_;
  const std::vector<FileObject>& files_;
  ScratchDir scratch_;
  /// The symbols that earlier objects give the others.
  std::set<std::string_view> defined_;
  Words addresses_;
  std::string declarations_;
};

std::string link_key(const Tools& tools, const std::vector<FileObject>& files) {
  Words command = tools.compiler();
  append(command, link_flags(tools));
  Words objects;
  for (const FileObject& file : files) objects.push_back(file.record.object_key);
  objects.push_back(tools.headers().reason);
  const auto& dlink_flags = tools.spec().dlink_flags;
  return digest(encode(tools.key_of(command), objects, dlink_flags.has_value(), dlink_flags.value_or(Words())));
}

// The compiler leaves out a table that no code reads.
void write_lines(const FileObject& file, std::string& library) {
  if (file.lines.empty()) return;
  const std::string tag = file.record.object_key + '\0';
  const std::size_t bytes = file.lines.size() * sizeof(file.lines.front());
  for (std::size_t at = library.find(tag); at != std::string::npos; at = library.find(tag, at + tag.size()))
    library.replace(at + kLineTagBytes, bytes, reinterpret_cast<const char*>(file.lines.data()), bytes);
}

}  // namespace

std::string find_or_link(const Tools& tools, const std::vector<FileObject>& files,
                         const std::function<void()>& read_objects) {
  const std::string key = link_key(tools, files);
  std::optional<StoredLibrary> library;
  const auto find = [&] {
    library = tools.cache().get<StoredLibrary>(key);
    return library && still_hold(library->inputs, tools.spec().working_dir);
  };
  const auto link = [&] {
    library = Link(tools, files).run();
    tools.cache().put(link_key(tools, files), *library);
  };
  // The objects come first, so that no process waits for the lock of a file while it holds that of the library.
  if (!find()) {
    read_objects();
    tools.cache().find_or_build(key, fmt::format("the library of {}", tools.spec().name), find, link);
  }
  std::string bytes =
      std::move(library->bytes);  // NOLINT(bugprone-unchecked-optional-access): one of the two has set it.
  for (const FileObject& file : files) write_lines(file, bytes);
  return bytes;
}

}  // namespace cukiln
