// The values that a launch takes. An `Argument` records what the caller passed and owns nothing; the launch checks it
// against the kernel's parameter, and converts it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cukiln/dtype.hpp>
#include <cukiln/tensor.hpp>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace cukiln {

/// The checks that `pointer` waives.
struct PointerOptions {
  /// The kernel knows the tensor's strides, so it need not be contiguous.
  bool strided = false;
  /// The kernel may see the bytes as another type.
  bool reinterpret = false;
};

/// One value for a launch. It converts from numbers, enums, pointers, tensors and plain structs; a launch checks it
/// against the parameter that the kernel declares.
struct Argument {
  /// What the caller passed.
  enum class Kind : std::uint8_t {
    null,
    boolean,
    signed_integer,
    unsigned_integer,
    real,
    address,
    tensor,
    bytes,
    fields,
    elements,
    /// A value that no parameter takes. `data` is a C string that describes it, for the error message.
    unsupported,
    record,
    /// `data` points to a `ComplexNumber`.
    complex,
    /// `data` points to a `WideInteger`.
    wide_integer,
  };

  Kind kind = Kind::null;
  /// The element type of a tensor or an address; an address of `other` fits any pointer. It is `int64` for a
  /// `real` that stands for an integer of more than 128 bits.
  DType dtype = DType::other;
  bool contiguous = true;
  bool read_only = false;
  bool reinterpret = false;
  int device = kAnyDevice;
  union {
    std::uint64_t bits = 0;
    double real;
    const void* data;
  };
  /// The length of `bytes`, `fields` or `elements`.
  std::size_t size = 0;
  /// The tensor that this was made from, for a parameter that takes its shape too.
  const Tensor* tensor = nullptr;

  // NOLINTBEGIN(google-explicit-constructor): the conversions are what lets a launch read like a call.
  Argument() = default;
  Argument(std::nullptr_t) {}
  template <std::integral T>
  Argument(T value) : kind(kind_of_integer<T>()), bits(static_cast<std::uint64_t>(+value)) {
    static_assert(sizeof(T) <= sizeof(bits), "pass a wider integer through cukiln::bytes");
  }
  template <std::floating_point T>
  Argument(T value) : kind(Kind::real), real(static_cast<double>(value)) {}
  template <class T>
    requires std::is_enum_v<T>
  Argument(T value) : Argument(static_cast<std::underlying_type_t<T>>(value)) {}
  template <class T>
  Argument(T* address) : kind(Kind::address), dtype(dtype_of<T>()), read_only(std::is_const_v<T>), data(address) {}
  /// A tensor. The view must outlive the call that launches.
  Argument(const Tensor& view)
      : kind(Kind::tensor),
        dtype(view.dtype),
        contiguous(view.is_contiguous()),
        read_only(view.read_only),
        device(view.device),
        data(view.data),
        tensor(&view) {}
  /// A tensor, or a null pointer.
  Argument(const std::optional<Tensor>& view) : Argument(view ? Argument(*view) : Argument()) {}
  /// A struct by value. It must outlive the call that launches.
  template <class T>
    requires(std::is_class_v<T> && std::is_trivially_copyable_v<T>)
  Argument(const T& value) : kind(Kind::bytes), dtype(dtype_of<T>()), data(&value), size(sizeof(T)) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  template <std::integral T>
  static constexpr Kind kind_of_integer() {
    if (std::same_as<T, bool>) return Kind::boolean;
    return std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
  }
};

/// A tensor or typed pointer with some of its checks waived.
inline Argument pointer(Argument value, PointerOptions options) {
  value.contiguous = value.contiguous || options.strided;
  value.reinterpret = value.reinterpret || options.reinterpret;
  return value;
}

/// A raw device address, for any pointer parameter. Only its alignment is checked.
inline Argument pointer(std::uint64_t address) {
  Argument result;
  result.kind = Argument::Kind::address;
  result.bits = address;
  return result;
}

/// One named member of a struct parameter.
struct Field {
  std::string_view name;
  Argument value;
};

namespace detail {

inline Argument sequence(Argument::Kind kind, const void* data, std::size_t size) {
  Argument result;
  result.kind = kind;
  result.data = data;
  result.size = size;
  return result;
}

}  // namespace detail

/// The bytes of a struct by value. They must outlive the call that launches.
inline Argument bytes(std::span<const std::byte> value) {
  return detail::sequence(Argument::Kind::bytes, value.data(), value.size());
}

struct ComplexNumber {
  double real = 0;
  double imaginary = 0;
};

/// For a complex type of any width, or for a `float2` or a `double2`. It must outlive the call that launches.
inline Argument complex_number(const ComplexNumber& value) {
  return detail::sequence(Argument::Kind::complex, &value, 1);
}

/// An integer by its sign and the two halves of its magnitude.
struct WideInteger {
  bool is_negative = false;
  std::uint64_t high = 0;
  std::uint64_t low = 0;
};

/// For an `__int128`, signed or unsigned, or for a floating-point type. It must outlive the call that launches.
inline Argument wide_integer(const WideInteger& value) {
  return detail::sequence(Argument::Kind::wide_integer, &value, 1);
}

/// The bytes of a struct with a description of them, such as NumPy has of its records.
struct Record {
  /// Its `size`, and the `name`, `offset`, `size`, `count`, `kind`, `dtype` and `fields` of each field. A struct with
  /// no fields stands for raw bytes.
  const Parameter* layout;
  const void* data;
};

/// A struct whose layout is checked against the parameter's, field by field. It must outlive the call that launches.
inline Argument by_record(const Record& record) { return detail::sequence(Argument::Kind::record, &record, 1); }

/// A struct by its members, each checked like an argument. Members that are left out are zero, and it is an error to
/// leave out one whose default may not be zero. They must outlive the call that launches.
inline Argument by_field(std::span<const Field> members) {
  return detail::sequence(Argument::Kind::fields, members.data(), members.size());
}

/// `by_field({{"x", x}, {"rows", n}})`, written inside the call that launches.
inline Argument by_field(std::initializer_list<Field> members) { return by_field(std::span(members)); }

/// The first elements of an array member, all the members of a struct such as `int3`, or all the elements of one
/// such as `std::array`, in order.
inline Argument elements(std::span<const Argument> values) {
  return detail::sequence(Argument::Kind::elements, values.data(), values.size());
}

/// `elements({1, 2, 3})`, written inside the call that launches.
inline Argument elements(std::initializer_list<Argument> values) { return elements(std::span(values)); }

/// The device of the first tensor on a GPU among `arguments`, inside structs too; `kAnyDevice` if there is none.
CUKILN_API int device_of_tensors(std::span<const Argument> arguments);

}  // namespace cukiln
