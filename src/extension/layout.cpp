// Each side finds a struct's members by trying names, so a field is compared wherever both have found it.
#include "extension/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "extension/instance_names.hpp"
#include "model/parameter.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// support/prelude.h has the same list.
enum class ValueClass : std::uint8_t { structure, integer, real, pointer };

struct Row {
  std::uint64_t depth;
  std::uint64_t name;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t alignment;
  ValueClass value_class;
  std::uint64_t pointee_size;
};

std::vector<Row> rows_of(const std::vector<std::uint64_t>& columns) {
  constexpr std::size_t kColumns = 7;
  const std::size_t count = columns.size() / kColumns;
  std::vector<Row> rows;
  for (std::size_t i = 0; i < count; ++i) {
    const auto cell = [&](std::size_t column) { return columns[(column * count) + i]; };
    rows.push_back({cell(0), cell(1), cell(2), cell(3), cell(4), static_cast<ValueClass>(cell(5)), cell(6)});
  }
  return rows;
}

// The device's side takes a class such as `__half` for a number, and `long double` for a struct.
bool classes_agree(const Row& host, const Parameter& device) {
  if (is_pointer(device) != (host.value_class == ValueClass::pointer)) return false;
  if (host.value_class == ValueClass::structure || device.kind != Parameter::Kind::scalar) return true;
  const bool is_real = device.dtype == DType::float32 || device.dtype == DType::float64;
  const bool is_half = device.dtype == DType::float16 || device.dtype == DType::bfloat16;
  return is_half || is_real == (host.value_class == ValueClass::real);
}

std::string own_difference(const Row& host, const Parameter& device) {
  const auto differ = [](std::string_view what, std::uint64_t ours, std::uint64_t theirs) {
    return fmt::format("{} {} on the host and {} on the device", what, ours, theirs);
  };
  const std::uint64_t size = end_of(device) - device.offset;
  if (host.size != size) return differ("has a size of", host.size, size);
  if (host.offset != device.offset) return differ("has the offset", host.offset, device.offset);
  if (host.depth == 0 && host.alignment != device.alignment)
    return differ("has an alignment of", host.alignment, device.alignment);
  if (!classes_agree(host, device)) return "is of another type on the device than on the host";
  if (host.pointee_size != 0 && device.pointee_size != 0 && host.pointee_size != device.pointee_size)
    return differ("points to a size of", host.pointee_size, device.pointee_size);
  return {};
}

// `rows` start with that of `device`.
std::string difference_of(std::span<const Row> rows, const Parameter& device, const std::string& label,
                          const std::vector<std::string>& member_names) {
  if (const std::string own = own_difference(rows.front(), device); !own.empty())
    return fmt::format("`{}` {}", label, own);
  const std::vector<Parameter>& members = is_pointer(device) ? device.pointee_fields : device.fields;
  for (std::size_t i = 1; i < rows.size() && rows[i].depth > rows.front().depth; ++i) {
    if (rows[i].depth != rows.front().depth + 1) continue;
    const auto field = std::ranges::find(members, member_names.at(rows[i].name), &Parameter::name);
    if (field == members.end()) continue;
    std::string difference = difference_of(rows.subspan(i), *field, label + "." + field->name, member_names);
    if (!difference.empty()) return difference;
  }
  return {};
}

// Under NVRTC these are stand-ins, whose classes may be aliases or lie in other namespaces.
bool names_library(std::string_view declaration) {
  constexpr std::array<std::string_view, 6> kLibraries{"std::", "at::", "c10::", "torch::", "thrust::", "cub::"};
  return std::ranges::any_of(kLibraries, [&](std::string_view library) { return contains(declaration, library); });
}

std::string without_spaces(std::string_view text) { return replace_all(replace_all(text, " restrict", ""), " ", ""); }

}  // namespace

std::string layout_difference(const FileDescription& file, const StubDescription& stub, const KernelRecord& kernel) {
  const std::vector<Row> rows = rows_of(stub.layout);
  const auto count = static_cast<std::size_t>(std::ranges::count(rows, 0, &Row::depth));
  if (count != kernel.parameters.size()) {
    return fmt::format("{} has {} parameters on the host and {} on the device", stub.name, count,
                       kernel.parameters.size());
  }
  for (std::size_t i = 0, position = 0; i < rows.size(); ++i) {
    if (rows[i].depth != 0) continue;
    const Parameter& parameter = kernel.parameters[position++];
    const std::string label = parameter.name.empty() ? fmt::format("#{}", position) : parameter.name;
    const std::string difference = difference_of(std::span(rows).subspan(i), parameter, label, file.member_names);
    if (!difference.empty()) return fmt::format("in the parameters of {}, {}", stub.name, difference);
  }
  return {};
}

std::string symbol_difference(const StubDescription& stub, const KernelRecord& kernel) {
  const InstanceName host = instance_name(stub.symbol);
  const InstanceName device = instance_name(kernel.symbol);
  const auto agree = [](const std::string& ours, const std::string& theirs) {
    return names_library(ours) || without_spaces(ours) == without_spaces(theirs);
  };
  // The two compilers spell an expression in a template's parameters differently.
  const bool may_hold_expression =
      host.name.ends_with('>') && host.parameters.find_first_of("(<[:", 1) != std::string::npos;
  const bool has_no_types = host.parameters.empty() || device.parameters.empty();
  const bool is_same = has_no_types || (agree(host.name, device.name) &&
                                        (may_hold_expression || agree(host.parameters, device.parameters)));
  if (is_same && base_name(host.name) == base_name(device.name)) return {};
  return fmt::format("the host's {}{} is {}{} on the device", host.name, host.parameters, device.name,
                     device.parameters);
}

bool may_differ_on_device(std::string_view class_name) {
  const std::string_view name = class_name.substr(0, class_name.find('<'));
  // The standard fixes the layouts of these.
  if (name.starts_with("std::")) return !has(std::array{"std::array", "std::pair", "std::complex"}, name);
  return name == "at::Tensor" || name == "at::TensorBase" || name == "c10::Scalar";
}

}  // namespace cukiln
