// Writes the name expressions that probe.cuh answers, and reads the answers out of their mangled names.
//
// A signature comes as three names. The first holds a table of numbers, column after column, with a row for each
// parameter and for each member below it, depth first. The second lists the class types that only their names identify,
// such as `__half`. The third lists the parameters' types, for messages. The enums here must match probe.cuh.
//
// C++ cannot list a struct's members, so the probe is given the names that a scan of the source found, and tries each.
#include "reflect/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cukiln/error.hpp>

#include "model/parameter.hpp"
#include "reflect/demangle.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The kind of number that a type, or each element of a vector type, is made of.
enum class Lane : std::uint8_t { other, boolean, signed_integer, unsigned_integer, real, raw, named, complex, address };

enum Column : std::uint8_t {
  kDepth,
  kName,
  kOffset,
  kCount,
  kSize,
  kAlign,
  kFlags,
  kLane,
  kWidth,
  kPointeeSize,
  kPointeeAlign,
  kColumns
};

enum Flag : std::uint8_t {
  kIsAddress = 1,
  kToConst = 2,
  kIsReference = 4,
  kIsEnum = 8,
  kIsConstructed = 16,
  kHidesMembers = 32,
  kStartsAtZero = 64
};

[[noreturn]] void throw_unreadable(const std::string& lowered) {
  throw ToolchainError(fmt::format("the compiler described a kernel in a form that cukiln cannot read: {}", lowered));
}

// The numbers among the template arguments of a symbol. Each is mangled as "Ly", its digits, and "E".
std::vector<std::uint64_t> numbers_in(const std::string& lowered) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t at = lowered.find("Ly"); at != std::string::npos; at = lowered.find("Ly", at + 2)) {
    std::string_view digits = std::string_view(lowered).substr(at + 2, lowered.find('E', at) - at - 2);
    const bool is_negative = digits.starts_with('n');
    const auto number = parse_unsigned(digits.substr(is_negative ? 1 : 0));
    if (!number) throw_unreadable(lowered);
    numbers.push_back(is_negative ? -*number : *number);
  }
  return numbers;
}

// The types in the `_List` of a symbol; none if it is too long for the demangler.
std::vector<std::string> types_in(const std::string& lowered) {
  constexpr std::string_view kOpening = "_List<";
  const std::string text = demangle(lowered);
  const std::size_t start = text.find(kOpening);
  if (start == std::string::npos) return {};
  const std::size_t end = text.rfind('>', text.rfind('>') - 1);
  return split_types(std::string_view(text).substr(start + kOpening.size(), end - start - kOpening.size()));
}

DType dtype_of_lane(Lane lane, std::uint64_t width, std::string_view class_name) {
  const auto by_width = [&](DType narrowest) {
    return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(width));
  };
  switch (lane) {
    case Lane::boolean:
      return DType::boolean;
    case Lane::signed_integer:
      return by_width(DType::int8);
    case Lane::unsigned_integer:
      return by_width(DType::uint8);
    case Lane::raw:
      return width == 0 ? DType::other
                        : dtype_of<std::conditional_t<std::is_signed_v<char>, signed char, unsigned char>>();
    case Lane::real:
      return width == 4 ? DType::float32 : DType::float64;
    case Lane::complex:
      if (width == 8) return DType::complex64;
      return width == 16 ? DType::complex128 : DType::other;
    case Lane::named:
      return dtype_of_class(class_name);
    default:
      return DType::other;
  }
}

// The demangler writes "float const*" for what people write as "const float*".
std::string readable(std::string type) {
  type = replace_all(replace_all(type, " restrict", ""), " >", ">");
  const std::size_t tail = type.rfind('>') + 1;
  const std::size_t qualifier = type.find(" const", tail);
  if (qualifier < type.find_first_of("*&(", tail)) type = "const " + type.erase(qualifier, 6);
  return type;
}

// A type's name without its `const`, `*` or `[N]`. `size` is that of the value, or of what a pointer points to.
std::string base_type_from_dtype(const Parameter& parameter, std::uint64_t size) {
  if (parameter.dtype != DType::other) {
    const std::string name(type_name(parameter.dtype));
    const std::uint64_t lanes = size / dtype_size(parameter.dtype);
    return lanes > 1 ? fmt::format("{} x{}", name, lanes) : name;
  }
  if (parameter.kind == Parameter::Kind::address_pointer) return "void*";
  if (size == 0) return "void";
  return fmt::format("struct of {} bytes", size);
}

// The name of a type whose real name is not known: that of a field, or one that is too long to demangle.
std::string type_from_dtype(const Parameter& parameter) {
  std::string type = parameter.pointee_const ? "const " : "";
  type += base_type_from_dtype(parameter, is_pointer(parameter) ? parameter.pointee_size : parameter.size);
  if (is_pointer(parameter)) type += parameter.is_reference ? "&" : "*";
  if (parameter.count > 0) type += fmt::format("[{}]", parameter.count);
  return type;
}

// The widest run of bytes in a struct that no known field covers.
std::uint64_t widest_gap(const Parameter& parameter) {
  std::uint64_t widest = 0;
  std::uint64_t end = 0;
  for (const Parameter& field : parameter.fields) {
    if (field.offset > end) widest = std::max(widest, field.offset - end);
    end = std::max(end, end_of(field));
  }
  return std::max(widest, parameter.size - end);
}

// Padding is narrower than the struct's alignment. A member could lie in such a gap too, if the struct hides one.
bool has_unseen_members(const Parameter& parameter, std::uint64_t flags) {
  const std::uint64_t gap = widest_gap(parameter);
  return gap >= parameter.alignment || (gap > 0 && (flags & kHidesMembers) != 0);
}

// Only one member of a union can be evaluated. If that is zero, so are the others that it covers.
void make_covered_fields_optional(std::vector<Parameter>& fields) {
  for (Parameter& field : fields) {
    const auto covers_it = [&](const Parameter& other) {
      return !other.is_required && other.offset <= field.offset && end_of(other) >= end_of(field);
    };
    if (field.is_required && std::ranges::any_of(fields, covers_it)) field.is_required = false;
  }
}

// The compiler says which numbers and pointers are zero by default. A struct is zero if all of its members are.
void note_defaults(Parameter& parameter, std::uint64_t flags, const std::set<std::string>& computed_members) {
  parameter.is_required = (flags & kStartsAtZero) == 0;
  if (parameter.kind != Parameter::Kind::structure) return;
  make_covered_fields_optional(parameter.fields);
  for (Parameter& field : parameter.fields) {
    if ((flags & kIsConstructed) != 0 && computed_members.contains(field.name)) field.is_required = true;
  }
  const bool has_unseen = has_unseen_members(parameter, flags);
  parameter.has_hidden_defaults = has_unseen && (flags & kIsConstructed) != 0;
  if (!has_unseen && std::ranges::none_of(parameter.fields, &Parameter::is_required)) parameter.is_required = false;
}

class SignatureReader {
 public:
  SignatureReader(std::span<const std::string, 3> lowered, std::span<const MemberName> member_names,
                  const std::set<std::string>& computed_members)
      : numbers_(numbers_in(lowered[0])),
        classes_(types_in(lowered[1])),
        member_names_(by_probe_number(member_names)),
        computed_members_(computed_members),
        rows_(numbers_.size() / kColumns) {
    if (numbers_.size() % kColumns != 0) throw_unreadable(lowered[0]);
  }

  // Reads the rows of one depth that come next, each with the deeper rows that follow it.
  std::vector<Parameter> read_level(std::uint64_t depth) {
    std::vector<Parameter> level;
    while (row_ < rows_ && cell(kDepth) == depth) {
      Parameter parameter = read_row();
      if (depth > 0) parameter.name = member_names_.at(cell(kName));
      const std::uint64_t flags = cell(kFlags);
      ++row_;
      std::vector<Parameter> below = read_level(depth + 1);
      std::ranges::stable_sort(below, {}, &Parameter::offset);
      if (parameter.kind == Parameter::Kind::structure) {
        parameter.fields = std::move(below);
      } else if (parameter.kind == Parameter::Kind::pointer) {
        parameter.pointee_fields = std::move(below);
      }
      note_defaults(parameter, flags, computed_members_);
      level.push_back(std::move(parameter));
    }
    return level;
  }

 private:
  [[nodiscard]] std::uint64_t cell(Column column) const { return numbers_[(column * rows_) + row_]; }

  Parameter read_row() {
    const auto lane = static_cast<Lane>(cell(kLane));
    const bool has_class = lane == Lane::named && next_class_ < classes_.size();
    Parameter parameter;
    parameter.dtype = dtype_of_lane(lane, cell(kWidth), has_class ? classes_[next_class_++] : "");
    parameter.size = static_cast<std::uint32_t>(cell(kSize));
    parameter.alignment = static_cast<std::uint32_t>(cell(kAlign));
    parameter.pointee_size = cell(kPointeeSize);
    parameter.pointee_alignment = static_cast<std::uint32_t>(cell(kPointeeAlign));
    parameter.pointee_const = (cell(kFlags) & kToConst) != 0;
    parameter.is_reference = (cell(kFlags) & kIsReference) != 0;
    parameter.is_enum = (cell(kFlags) & kIsEnum) != 0;
    parameter.offset = static_cast<std::uint32_t>(cell(kOffset));
    parameter.count = static_cast<std::uint32_t>(cell(kCount));
    if ((cell(kFlags) & kIsAddress) == 0) {
      const bool is_number = parameter.dtype < DType::float8_e4m3fn && dtype_size(parameter.dtype) == parameter.size;
      parameter.kind = is_number ? Parameter::Kind::scalar : Parameter::Kind::structure;
    } else if (lane == Lane::address) {
      parameter.kind = Parameter::Kind::address_pointer;
    } else {
      parameter.kind =
          lane == Lane::raw && parameter.pointee_size <= 1 ? Parameter::Kind::byte_pointer : Parameter::Kind::pointer;
    }
    parameter.type = type_from_dtype(parameter);
    return parameter;
  }

  std::vector<std::uint64_t> numbers_;
  std::vector<std::string> classes_;
  std::vector<std::string> member_names_;
  const std::set<std::string>& computed_members_;
  std::size_t rows_;
  std::size_t row_ = 0;
  std::size_t next_class_ = 0;
};

}  // namespace

SignatureExpressions signature_expressions(const std::string& kernel) {
  const auto note = [&](const char* part) {
    return fmt::format("&__cukiln::_note<decltype(__cukiln::_signature({}))::{}>", kernel, part);
  };
  return {note("_Columns"), note("_Names"), note("_Types")};
}

std::vector<Parameter> read_signature(std::span<const std::string, 3> lowered, std::span<const MemberName> member_names,
                                      const std::set<std::string>& computed_members) {
  std::vector<Parameter> parameters = SignatureReader(lowered, member_names, computed_members).read_level(0);
  const std::vector<std::string> types = types_in(lowered[2]);
  for (std::size_t i = 0; types.size() == parameters.size() && i < types.size(); ++i) {
    Parameter& parameter = parameters[i];
    parameter.type = readable(types[i]);
    if (parameter.type.ends_with("::byte*")) parameter.kind = Parameter::Kind::byte_pointer;
  }
  return parameters;
}

std::string constness_expression(const std::string& variable) {
  return fmt::format(
      "{0}::_Const + ({0}::_Const && (__is_empty({0}::_Type) || !(__is_class({0}::_Type) || __is_union({0}::_Type))))",
      fmt::format("__cukiln::_Element<decltype(::{})>", variable));
}

std::string constant_expression(const std::string& constant) {
  return fmt::format(
      "&__cukiln::_note<__cukiln::_Numbers<__cukiln::_Lane<decltype({0})>::_Code, __cukiln::_part({0}, false), "
      "__cukiln::_part({0}, true)>>",
      fmt::format("__cukiln::_promote(({}))", constant));
}

ConstantRecord read_constant(const std::string& constant, const std::string& lowered) {
  const std::vector<std::uint64_t> numbers = numbers_in(lowered);
  if (numbers.size() != 3) throw_unreadable(lowered);
  const auto lane = static_cast<Lane>(numbers[0]);
  if (lane == Lane::boolean) return {constant, DType::boolean, numbers[1]};
  if (lane == Lane::signed_integer) return {constant, DType::int64, numbers[1]};
  if (lane == Lane::unsigned_integer) return {constant, DType::uint64, numbers[1]};
  if (lane != Lane::real)
    throw CompileError(fmt::format("the constant `{}` is not a bool, an enum or a number of up to 64 bits", constant));
  // A real number comes as a mantissa with its sign in the top bit, and an exponent that has `kBias` added.
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  constexpr int kBias = 2000;
  const auto mantissa = static_cast<double>(numbers[1] & ~kSign);
  const int exponent = static_cast<int>(numbers[2]) - kBias;
  const double value = exponent == kBias && mantissa == 0 ? std::nan("") : std::ldexp(mantissa, exponent);
  return {constant, DType::float64, std::bit_cast<std::uint64_t>(value) | (numbers[1] & kSign)};
}

}  // namespace cukiln
