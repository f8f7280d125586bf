// Looking things up in an entry, and checking and naming one before it is shared.
#include "model/entry.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "model/fingerprint.hpp"
#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "util/digest.hpp"

namespace cukiln {

namespace {

// A launch writes where the signature says, so each field must lie within what holds it.
bool is_sound(const Parameter& parameter, std::uint64_t room) {
  if (parameter.size == 0 || end_of(parameter) > room) return false;
  const std::size_t natural = parameter.kind == Parameter::Kind::scalar ? dtype_size(parameter.dtype) : sizeof(void*);
  if (parameter.kind != Parameter::Kind::structure && parameter.size != natural) return false;
  return std::ranges::all_of(parameter.fields, [&](const Parameter& field) { return is_sound(field, parameter.size); });
}

void check_signature(const KernelRecord& kernel) {
  std::uint64_t room = limits::kParameterBytes;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.offset != 0 || parameter.count != 0 || !is_sound(parameter, room)) {
      throw FormatError("the parameters of " + kernel.name + " do not fit a kernel");
    }
    room -= parameter.size;
  }
}

}  // namespace

Constant ConstantRecord::value() const {
  if (dtype == DType::boolean) return bits != 0;
  if (dtype == DType::float64) return std::bit_cast<double>(bits);
  const auto as_signed = static_cast<std::int64_t>(bits);
  return dtype == DType::uint64 && as_signed < 0 ? Constant(bits) : Constant(as_signed);
}

const KernelRecord* Entry::kernel(std::string_view expression) const {
  const auto found = std::ranges::lower_bound(kernels, expression, {}, &KernelRecord::name);
  return found == kernels.end() || found->name != expression ? nullptr : &*found;
}

const ConstantRecord* Entry::constant(std::string_view expression) const {
  const auto found = std::ranges::find(constants, expression, &ConstantRecord::expression);
  return found == constants.end() ? nullptr : &*found;
}

bool Entry::holds(const SymbolSet& symbol_set) const {
  return std::ranges::all_of(symbol_set.kernels, [&](const auto& wanted) { return kernel(wanted) != nullptr; }) &&
         std::ranges::all_of(symbol_set.constants, [&](const auto& wanted) { return constant(wanted) != nullptr; });
}

std::vector<std::string> Entry::non_templates() const {
  std::vector<std::string> names;
  std::set<std::string> symbols;
  for (const KernelRecord& record : kernels) {
    // An overload is named by a cast, `static_cast<...>(&k)`. That of a template instance ends in `<...>)`.
    const bool is_overload = record.name.starts_with("static_cast<") && !record.name.ends_with(">)");
    if ((is_plain_name(record.name) || is_overload) && symbols.insert(record.symbol).second)
      names.push_back(record.name);
  }
  return names;
}

bool Entry::has_state() const { return std::ranges::any_of(kernels, &KernelRecord::has_state); }

FoldedInputs fold_inputs(std::vector<Input> inputs) {
  std::erase_if(inputs, [](const Input& input) { return is_user_path(input.path); });
  FoldedInputs folded{.digest = digest(encode(inputs))};
  for (Input& input : inputs) folded.paths.push_back(std::move(input.path));
  return folded;
}

EntryPtr seal(Entry entry) {
  std::ranges::for_each(entry.kernels, check_signature);
  std::ranges::sort(entry.kernels, {}, &KernelRecord::name);
  const std::string whole =
      digest(encode(entry.program, entry.target, entry.compiler, entry.revision, entry.requested, entry.inputs));
  entry.name = target_name(entry.target) + "-" + with_fingerprint(whole, entry.inputs);
  return std::make_shared<const Entry>(std::move(entry));
}

std::optional<Target> target_of_entry(std::string_view name) {
  const std::size_t dash = name.find('-');
  if (dash == std::string_view::npos || !is_digest(name.substr(dash + 1))) return std::nullopt;
  return target_from_name(name.substr(0, dash));
}

}  // namespace cukiln
