// Each stub has a static variable, its record. The record's symbol holds that of the kernel, even where the compiler
// has inlined the stub, and its bytes hold the id of the layout of the parameters, which is another variable.
#include "extension/host_object.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <cukiln/error.hpp>
#include <map>

#include "extension/elf.hpp"
#include "extension/instance_names.hpp"
#include "extension/layout.hpp"
#include "reflect/demangle.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The symbol of a function's static variable is `_ZZ`, the function's encoding, and this.
std::string local_suffix(std::string_view variable) { return fmt::format("E{}{}", variable.size(), variable); }

// The symbol of the function that holds the static `variable`; empty if `symbol` is not that of such a variable.
std::string function_holding(std::string_view symbol, std::string_view variable) {
  if (!symbol.starts_with("_ZZ") || !symbol.ends_with(variable)) return {};
  const std::string suffix = local_suffix(variable);
  if (!symbol.ends_with(suffix)) return {};
  const std::string_view encoding = symbol.substr(3, symbol.size() - 3 - suffix.size());
  // The encoding of an `extern "C"` function is only a length and a name.
  const std::size_t name_start = std::min(encoding.find_first_not_of("0123456789"), encoding.size());
  if (parse_unsigned(encoding.substr(0, name_start)) == encoding.size() - name_start)
    return std::string(encoding.substr(name_start));
  return fmt::format("_Z{}", encoding);
}

using Numbers = std::vector<std::uint64_t>;

Numbers numbers_in(std::string_view bytes) {
  Numbers numbers(bytes.size() / sizeof(std::uint64_t));
  if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(std::uint64_t));
  return numbers;
}

// By their ids. Each has its id, the count of its numbers, and then those.
std::map<std::uint64_t, Numbers> layouts_among(const std::vector<ElfSymbol>& symbols) {
  std::map<std::uint64_t, Numbers> layouts;
  for (const ElfSymbol& symbol : symbols) {
    const Numbers all = symbol.name.starts_with("_ZN8__cukiln7_Layout") ? numbers_in(symbol.bytes) : Numbers();
    if (all.size() >= 2 && all[1] <= all.size() - 2)
      layouts[all[0]].assign(all.begin() + 2, all.begin() + 2 + static_cast<std::ptrdiff_t>(all[1]));
  }
  return layouts;
}

std::string shortened(std::string_view name) {
  constexpr std::size_t kLongest = 120;
  return name.size() > kLongest ? fmt::format("{}...", name.substr(0, kLongest)) : std::string(name);
}

class ObjectReader {
 public:
  ObjectReader(HostObject& object, const HostFacts& facts, std::map<std::uint64_t, Numbers> layouts)
      : object_(object), facts_(facts), layouts_(std::move(layouts)) {}

  // Each of these returns why the file needs nvcc, or nothing.
  std::string read(const ElfSymbol& symbol) {
    const bool is_seen_by_other_files = !symbol.is_local && !symbol.is_weak;
    if (is_seen_by_other_files && contains(symbol.name, fmt::format("_SM_{}_", kStandInArchList)))
      return "it shares a function with other files whose symbol names the GPU's architecture, as Thrust's types do";
    if (!symbol.is_defined) return read_undefined(std::string(symbol.name));
    if (!symbol.is_variable) return {};
    if (const std::string kernel = function_holding(symbol.name, kLibraryStubRecord); !kernel.empty())
      return library_reason(instance_name(kernel).name);
    if (const std::string kernel = function_holding(symbol.name, kStubRecord); !kernel.empty())
      return read_stub(kernel, symbol.bytes);
    const std::string name = replace_all(demangle(std::string(symbol.name)), "[abi:cxx11]", "");
    constexpr std::string_view kSeen = "__cukiln::_Seen<";
    if (name.starts_with(kSeen))
      return read_class(trim(std::string_view(name).substr(kSeen.size(), name.rfind('>') - kSeen.size())));
    read_variable(symbol, name);
    return {};
  }

 private:
  static std::string library_reason(std::string_view kernel) {
    return fmt::format("it launches {}, a kernel of a library", kernel.substr(0, kernel.find('<')));
  }

  [[nodiscard]] std::string read_undefined(const std::string& symbol) const {
    const std::string declaration = demangle(symbol);
    const std::string name = declaration.substr(0, declaration.find('('));
    if (facts_.device_only.contains(name)) return fmt::format("its host code uses {}, which only the device has", name);
    if (facts_.device_variables.contains(declaration))
      return fmt::format("it uses the variable {} of another file", name);
    return {};
  }

  [[nodiscard]] std::string without_inline_namespaces(std::string name) const {
    for (const std::string& inner : facts_.inline_namespaces) name = replace_all(name, "::" + inner + "::", "::");
    return name;
  }

  std::string read_stub(const std::string& symbol, std::string_view record) {
    InstanceName instance = instance_name(symbol);
    const std::string base(base_name(instance.name));
    for (const char* library : {"cub::", "thrust::", "cutlass::"}) {
      if (instance.name.starts_with(library)) return library_reason(without_inline_namespaces(instance.name));
    }
    if (instance.parameters.empty() && facts_.kernel_scopes.contains(base))
      instance.name = facts_.kernel_scopes.at(base) + base;
    const std::string expression = facts_.overloaded_kernels.contains(instance.name.substr(0, instance.name.find('<')))
                                       ? overload_expression(instance)
                                       : instance.name;
    if (!can_be_spelled(expression))
      return fmt::format("NVRTC cannot be given the name of {}", shortened(instance.name));

    std::string name = normalise_kernel_name(without_inline_namespaces(expression));
    if (!names_.insert(name).second) return fmt::format("it has two kernels that are both called {}", shortened(name));
    // The record has a pointer, and then the id.
    const Numbers numbers = numbers_in(record);
    const auto layout = numbers.size() < 2 ? layouts_.end() : layouts_.find(numbers[1]);
    if (layout == layouts_.end())
      return fmt::format("its object lacks the layout of the parameters of {}", shortened(name));
    object_.description.stubs.push_back({.name = std::move(name), .symbol = symbol, .layout = layout->second});
    return {};
  }

  [[nodiscard]] std::string read_class(std::string_view name) const {
    if (!may_differ_on_device(name)) return {};
    return fmt::format("a kernel gets a {}, whose layout under NVRTC cannot be checked",
                       shortened(without_inline_namespaces(std::string(name))));
  }

  void read_variable(const ElfSymbol& symbol, const std::string& name) {
    const std::string without_arguments = name.ends_with('>') ? name.substr(0, name.find('<')) : name;
    if (!facts_.device_variables.contains(without_arguments)) return;
    object_.shadow_symbols.emplace_back(symbol.name);
    if (facts_.variables_of_host_code.contains(without_arguments) && can_be_spelled(name))
      object_.description.shadows.push_back({.name = name, .symbol = std::string(symbol.name), .bytes = symbol.size});
  }

  HostObject& object_;
  const HostFacts& facts_;
  std::map<std::uint64_t, Numbers> layouts_;
  std::set<std::string> names_;
};

}  // namespace

HostObject read_host_view_object(std::string bytes, const std::string& path, const HostFacts& facts) {
  HostObject object{.bytes = std::move(bytes), .description = {.path = path, .route = Route::lazy}};
  const std::vector<ElfSymbol> symbols = read_symbols(object.bytes);
  ObjectReader reader(object, facts, layouts_among(symbols));
  for (const ElfSymbol& symbol : symbols) {
    std::string reason = reader.read(symbol);
    if (!reason.empty())
      return {.bytes = "", .description = {.path = path, .route = Route::nvcc, .reason = std::move(reason)}};
  }
  std::ranges::sort(object.description.stubs, {}, &StubDescription::name);
  object.description.member_names = facts.member_names;
  return object;
}

std::string record_symbol(const StubDescription& stub) {
  const std::string& symbol = stub.symbol;
  const std::string encoding = symbol.starts_with("_Z") ? symbol.substr(2) : fmt::format("{}{}", symbol.size(), symbol);
  return fmt::format("_ZZ{}{}", encoding, local_suffix(kStubRecord));
}

std::string unwrapped_call_in(std::string_view object) {
  const auto takes_kernel_or_variable = [](std::string_view name) {
    const bool has_node_parameters = name.ends_with("KernelNode") || name.ends_with("KernelNodeSetParams") ||
                                     name.ends_with("KernelNodeGetParams") || name == "cudaGraphNodeGetParams" ||
                                     name.starts_with("cudaGraphAddNode") || name == "cudaGraphNodeSetParams" ||
                                     name == "cudaGraphExecNodeSetParams";
    if (name.starts_with("cudaGraph")) return has_node_parameters || name.ends_with("Symbol");
    return name == "cudaLaunchCooperativeKernelMultiDevice";
  };
  for (const ElfSymbol& symbol : read_symbols(object)) {
    if (!symbol.is_defined && takes_kernel_or_variable(symbol.name)) return std::string(symbol.name);
  }
  return {};
}

}  // namespace cukiln
