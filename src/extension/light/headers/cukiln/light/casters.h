// Converts between C++ values and Python objects, as pybind11 and torch do.
//
// A `Caster<T>` has `load`, which says whether an object converts, `as<Parameter>`, which then gives the argument,
// `cast`, which makes a new reference from a value, and the type's `name`. The work is in the runtime wherever the
// type allows. Python's own headers are not needed, so a library serves every version of Python.
#pragma once

struct _object;

namespace pybind11 {
enum class return_value_policy : uint8_t {
  automatic,
  automatic_reference,
  take_ownership,
  copy,
  move,
  reference,
  reference_internal
};
}  // namespace pybind11

namespace cukiln::light {

using Object = ::_object*;
using Policy = pybind11::return_value_policy;

/// How freely an object is converted. An overloaded function first tries each overload with `exact`.
enum class Conversion : uint8_t { exact, implicit, from_dispatcher };

/// What a result may refer to.
struct Owner {
  Policy policy = Policy::automatic;
  Object parent = nullptr;
};

/// One bound class or enumeration.
struct ClassRecord {
  Object type = nullptr;
  /// Makes the holder of a new object, and ends one.
  void* (*hold)(void* value) = nullptr;
  void (*release)(void* holder) = nullptr;
  bool is_shared = false;
};

/// A type's name in Python and in an operator's schema, where each `%` stands for the names of all `parts`.
struct TypeName {
  const char* python;
  const char* schema = nullptr;
  /// It ends with null.
  const TypeName* const* parts = nullptr;
  ClassRecord& (*record)() = nullptr;
};

/// A counted reference, which may be null.
class Reference {
 public:
  /// Takes over a new reference.
  explicit Reference(Object object = nullptr) : object_(object) {}
  Reference(const Reference& other);
  Reference& operator=(Reference other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Reference();

  Object get() const { return object_; }
  Object release() { return std::exchange(object_, nullptr); }

 private:
  Object object_;
};

bool is_none(Object object);
bool load(Object object, Conversion conversion, long long& value, long long least, long long most);
bool load(Object object, Conversion conversion, unsigned long long& value, unsigned long long most);
bool load(Object object, Conversion conversion, double& value);
bool load(Object object, Conversion conversion, bool& value);
bool load(Object object, Conversion conversion, std::string_view& value);
bool load(Object object, Conversion conversion, at::Tensor& value);
bool load(Object object, Conversion conversion, at::Generator& value);
bool load(Object object, Conversion conversion, c10::Scalar& value);
bool load(Object object, Conversion conversion, c10::ScalarType& value);
bool load(Object object, Conversion conversion, c10::Device& value);
bool load(Object object, Conversion conversion, c10::MemoryFormat& value);
/// From a tuple or a list of sizes.
bool load(Object object, Conversion conversion, std::vector<int64_t>& value);

/// The items of a sequence as a tuple; null for any other object. Only a list, in `is_list`, takes further iterables.
Reference items_of(Object object, Conversion conversion, bool is_list);
size_t item_count(const Reference& tuple);
Object item_at(const Reference& tuple, size_t index);

// These throw if Python has an error.
Object new_none();
Object to_python(long long value);
Object to_python(unsigned long long value);
Object to_python(double value);
Object to_python(bool value);
Object to_python(std::string_view value);
Object to_python(const at::Tensor& value);
Object to_python(const at::Generator& value);
Object to_python(const c10::Scalar& value);
Object to_python(c10::ScalarType value);
Object to_python(const c10::Device& value);
Object to_python(c10::MemoryFormat value);
Object to_python(c10::IntArrayRef value);
Reference new_list();
void append(const Reference& list, Object new_item);
Object tuple_of(const Reference& list);

/// The C++ object of an instance of a bound class; null for anything else.
void* value_of(Object object, const ClassRecord& record);
/// Its holder; null if it has none.
void* holder_of(Object object);
/// A new reference to the instance that has this address already, or null.
Object known_instance(const void* value, const ClassRecord& record);
/// With no `holder`, the instance only refers to `value`, and keeps any `parent` alive.
Object new_instance(void* value, void* holder, const ClassRecord& record, Object parent);
bool load_enumerator(Object object, const ClassRecord& record, long long& value);
Object new_enumerator(long long value, const ClassRecord& record);

/// Only `class_` and `enum_` define the record of a type. So a library that uses a type which it does not bind, and
/// which may therefore be another module's or have a caster in pybind11, fails to link.
template <class T>
struct Bound {
  friend ClassRecord& record_of(Bound);
  static ClassRecord& record() { return record_of(Bound()); }
};

template <class T>
using Plain = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
struct Holding {
  template <class Parameter>
  Parameter as() {
    return static_cast<Parameter&&>(value);
  }

  T value{};
};

/// A bound class.
template <class T, class = void>
struct Caster {
  static_assert(std::is_class_v<T>, "cukiln's light headers cannot pass this type to or from Python");
  static constexpr TypeName name{nullptr, nullptr, nullptr, Bound<T>::record};

  bool load(Object object, Conversion) { return (value = static_cast<T*>(value_of(object, Bound<T>::record()))); }
  template <class Parameter>
  Parameter as() {
    return static_cast<std::conditional_t<std::is_reference_v<Parameter>, Parameter, T&>>(*value);
  }

  static Object cast(T&& value, Owner) { return owning(new T(std::move(value))); }
  static Object cast(const T& value, Owner owner) {
    if (owner.policy <= Policy::automatic_reference) owner.policy = Policy::copy;
    return cast_address(const_cast<T*>(&value), owner);
  }
  static Object cast_address(T* address, Owner owner) {
    if (const Object known = known_instance(address, Bound<T>::record())) return known;
    if (owner.policy == Policy::automatic || owner.policy == Policy::take_ownership) return owning(address);
    if (owner.policy != Policy::copy && owner.policy != Policy::move) {
      const Object parent = owner.policy == Policy::reference_internal ? owner.parent : nullptr;
      return new_instance(address, nullptr, Bound<T>::record(), parent);
    }
    if constexpr (std::is_move_constructible_v<T>) {
      if (owner.policy == Policy::move) return owning(new T(std::move(*address)));
    }
    if constexpr (std::is_copy_constructible_v<T>) return owning(new T(*address));
    AT_ERROR("return_value_policy = copy, but the type is non-copyable");
  }
  static Object owning(T* address) {
    const ClassRecord& record = Bound<T>::record();
    return new_instance(address, record.hold(address), record, nullptr);
  }

  T* value = nullptr;
};

template <class T>
struct Caster<T*, std::enable_if_t<std::is_class_v<T>>> : Holding<T*> {
  using Class = Caster<std::remove_const_t<T>>;
  static constexpr TypeName name = Class::name;

  bool load(Object object, Conversion conversion) {
    Class instance;
    if (is_none(object)) return conversion != Conversion::exact;
    return instance.load(object, conversion) && (this->value = instance.value);
  }
  static Object cast(T* address, Owner owner) {
    return address == nullptr ? new_none() : Class::cast_address(const_cast<std::remove_const_t<T>*>(address), owner);
  }
};

template <class T>
struct Caster<T, std::enable_if_t<std::is_enum_v<T>>> : Holding<T> {
  static constexpr TypeName name{nullptr, nullptr, nullptr, Bound<T>::record};

  bool load(Object object, Conversion) {
    long long number = 0;
    if (!load_enumerator(object, Bound<T>::record(), number)) return false;
    this->value = static_cast<T>(number);
    return true;
  }
  static Object cast(T value, Owner) { return new_enumerator(static_cast<long long>(value), Bound<T>::record()); }
};

// pybind11 takes these for text.
template <class T>
constexpr bool kIsCharacter =
    std::is_same_v<T, char> || std::is_same_v<T, wchar_t> || std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>;

template <class T>
struct Caster<T, std::enable_if_t<std::is_integral_v<T> && !kIsCharacter<T> && sizeof(T) <= 8>> : Holding<T> {
  using Wide = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
  static constexpr TypeName name{"int", "int"};

  bool load(Object object, Conversion conversion) {
    Wide number = 0;
    if constexpr (std::is_signed_v<T>) {
      if (!light::load(object, conversion, number, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()))
        return false;
    } else if (!light::load(object, conversion, number, std::numeric_limits<T>::max())) {
      return false;
    }
    this->value = static_cast<T>(number);
    return true;
  }
  static Object cast(T value, Owner) { return to_python(Wide(value)); }
};

/// A type that the runtime converts as a `Carrier`.
template <class T, class Carrier = T>
struct Carried {
  bool load(Object object, Conversion conversion) { return light::load(object, conversion, carrier); }
  template <class Parameter>
  Parameter as() {
    if constexpr (std::is_same_v<T, Carrier>) {
      return static_cast<Parameter&&>(carrier);
    } else {
      return static_cast<Parameter&&>(value = T(carrier));
    }
  }
  static Object cast(const T& value, Owner) {
    if constexpr (std::is_class_v<Carrier> && !std::is_same_v<Carrier, std::string_view>) {
      return to_python(value);
    } else {
      return to_python(Carrier(value));
    }
  }

  static Carrier initial() {
    if constexpr (std::is_same_v<Carrier, c10::Device>) {
      return c10::kCPU;
    } else {
      return Carrier();
    }
  }

  Carrier carrier = initial();
  std::conditional_t<std::is_same_v<T, Carrier>, char, T> value{};
};

// The dummy parameter keeps each from being instantiated where it is not used.
#define __CUKILN_CARRIED(T, Carrier, python, schema)                                    \
  template <class Unused>                                                               \
  struct CarriedAs<T, Unused> : Carried<std::conditional_t<true, T, Unused>, Carrier> { \
    static constexpr TypeName name{python, schema};                                     \
  };                                                                                    \
  template <>                                                                           \
  struct Choice<T> {                                                                    \
    using Type = CarriedAs<T, void>;                                                    \
  };

template <class T, class Unused>
struct CarriedAs;
template <class T>
struct Choice {
  using Type = Caster<T>;
};
/// The caster of a parameter or a result.
template <class T>
using CasterOf = typename Choice<std::decay_t<T>>::Type;

__CUKILN_CARRIED(bool, bool, "bool", "bool")
__CUKILN_CARRIED(float, double, "float", "float")
__CUKILN_CARRIED(double, double, "float", "float")
__CUKILN_CARRIED(std::string, std::string_view, "str", "str")
__CUKILN_CARRIED(std::string_view, std::string_view, "str", "str")
__CUKILN_CARRIED(at::Tensor, at::Tensor, "torch.Tensor", "Tensor")
__CUKILN_CARRIED(at::Generator, at::Generator, "torch.Generator", "Generator")
__CUKILN_CARRIED(c10::Scalar, c10::Scalar, "Union[int, float, bool]", "Scalar")
__CUKILN_CARRIED(c10::ScalarType, c10::ScalarType, "torch.dtype", "ScalarType")
__CUKILN_CARRIED(c10::Device, c10::Device, "torch.device", "Device")
__CUKILN_CARRIED(c10::MemoryFormat, c10::MemoryFormat, "torch.memory_format", "MemoryFormat")
__CUKILN_CARRIED(c10::IntArrayRef, std::vector<int64_t>, "tuple[int, ...]", "int[]")

template <>
struct Caster<const char*> : Holding<const char*> {
  static constexpr TypeName name{"str", "str"};

  bool load(Object object, Conversion conversion) {
    std::string_view text;
    if (is_none(object)) return conversion != Conversion::exact;
    return light::load(object, conversion, text) && (value = text.data());
  }
  static Object cast(const char* text, Owner) {
    return text == nullptr ? new_none() : to_python(std::string_view(text));
  }
};

struct NoneCaster {
  static constexpr TypeName name{"None"};
  template <class T>
  static Object cast(const T&, Owner) {
    return new_none();
  }
};
template <>
struct Caster<void> : NoneCaster {};
template <>
struct Caster<std::nullptr_t> : NoneCaster {};
template <>
struct Caster<std::nullopt_t> : NoneCaster {};

template <class... Parts>
constexpr const TypeName* kNames[] = {&CasterOf<Parts>::name..., nullptr};

/// Converts a part of a container, which may be moved from if the container may.
template <class Container, class Part>
Object cast_part(Part& part, Owner owner) {
  if constexpr (std::is_lvalue_reference_v<Container>) {
    return CasterOf<Part>::cast(part, owner);
  } else {
    return CasterOf<Part>::cast(std::move(part), owner);
  }
}

template <class T>
struct Caster<std::optional<T>> {
  static constexpr TypeName name{"% | None", "%?", kNames<T>};

  bool load(Object object, Conversion conversion) {
    if (is_none(object)) return true;
    if (!part.load(object, conversion)) return false;
    value.emplace(part.template as<T>());
    return true;
  }
  template <class Parameter>
  Parameter as() {
    return static_cast<Parameter&&>(value);
  }
  template <class Optional>
  static Object cast(Optional&& value, Owner owner) {
    return value ? cast_part<Optional>(*value, owner) : new_none();
  }

  CasterOf<T> part;
  std::optional<T> value;
};

template <class T>
struct ListCaster {
  static constexpr TypeName name{"list[%]", "%[]", kNames<T>};

  bool load(Object object, Conversion conversion) {
    objects = items_of(object, conversion, true);
    if (objects.get() == nullptr) return false;
    for (size_t i = 0, count = item_count(objects); i < count; ++i) {
      CasterOf<T> part;
      if (!part.load(item_at(objects, i), conversion)) return false;
      items.push_back(part.template as<T>());
    }
    return true;
  }
  template <class List>
  static Object cast(List&& items, Owner owner) {
    Reference list = new_list();
    for (auto&& item : items) {
      if constexpr (std::is_same_v<T, bool>) {
        append(list, to_python(bool(item)));
      } else {
        append(list, cast_part<List>(item, owner));
      }
    }
    return list.release();
  }

  Reference objects;
  std::vector<T> items;
};

template <class T>
struct Caster<std::vector<T>> : ListCaster<T> {
  template <class Parameter>
  Parameter as() {
    return static_cast<Parameter&&>(this->items);
  }
};

template <class T>
struct Caster<c10::ArrayRef<T>> : ListCaster<T> {
  template <class Parameter>
  Parameter as() {
    return value = c10::ArrayRef<T>(this->items);
  }

  c10::ArrayRef<T> value;
};

template <class T, size_t kCount>
struct Caster<std::array<T, kCount>> : ListCaster<T>, Holding<std::array<T, kCount>> {
  bool load(Object object, Conversion conversion) {
    if (!ListCaster<T>::load(object, conversion) || this->items.size() != kCount) return false;
    std::move(this->items.begin(), this->items.end(), this->value.begin());
    return true;
  }
};

template <class Tuple, class... Parts>
struct TupleCaster {
  using Indices = std::index_sequence_for<Parts...>;
  static constexpr TypeName name{"tuple[%]", "(%)", kNames<Parts...>};

  bool load(Object object, Conversion conversion) {
    objects = items_of(object, conversion, false);
    if (objects.get() == nullptr || item_count(objects) != sizeof...(Parts)) return false;
    return load_parts(conversion, Indices(), CasterOf<Parts>()...);
  }
  template <size_t... kIndex, class... Casters>
  bool load_parts(Conversion conversion, std::index_sequence<kIndex...>, Casters&&... casters) {
    static_assert(!(std::is_same_v<Parts, c10::IntArrayRef> || ...), "it would outlive its numbers");
    if (!(casters.load(item_at(objects, kIndex), conversion) && ...)) return false;
    value.emplace(casters.template as<Parts>()...);
    return true;
  }
  template <class Parameter>
  Parameter as() {
    return static_cast<Parameter&&>(*value);
  }

  template <class Value>
  static Object cast(Value&& value, Owner owner) {
    return cast_parts<Value>(value, owner, Indices());
  }
  template <class Value, size_t... kIndex>
  static Object cast_parts(Value& value, [[maybe_unused]] Owner owner, std::index_sequence<kIndex...>) {
    const Reference list = new_list();
    (append(list,
            cast_part<std::conditional_t<std::is_reference_v<Parts>, Value&, Value>>(std::get<kIndex>(value), owner)),
     ...);
    return tuple_of(list);
  }

  Reference objects;
  std::optional<Tuple> value;
};

template <class... Parts>
struct Caster<std::tuple<Parts...>> : TupleCaster<std::tuple<Parts...>, Parts...> {};
template <class First, class Second>
struct Caster<std::pair<First, Second>> : TupleCaster<std::pair<First, Second>, First, Second> {};

#ifdef __cukiln_uses_shared_ptr
template <class T>
struct Caster<std::shared_ptr<T>> : Holding<std::shared_ptr<T>> {
  static constexpr TypeName name = Caster<T>::name;

  bool load(Object object, Conversion conversion) {
    if (is_none(object)) return conversion != Conversion::exact;
    if (value_of(object, Bound<T>::record()) == nullptr) return false;
    TORCH_CHECK(Bound<T>::record().is_shared && holder_of(object) != nullptr, "this instance has no shared_ptr")
    this->value = *static_cast<std::shared_ptr<T>*>(holder_of(object));
    return true;
  }
  static Object cast(const std::shared_ptr<T>& value, Owner) {
    const ClassRecord& record = Bound<T>::record();
    if (!value) return new_none();
    if (const Object known = known_instance(value.get(), record)) return known;
    TORCH_CHECK(record.is_shared, "this class is not held by a shared_ptr")
    return new_instance(value.get(), new std::shared_ptr<T>(value), record, nullptr);
  }
};
#endif

#ifdef __cukiln_uses_unique_ptr
template <class T>
struct Caster<std::unique_ptr<T>> {
  static constexpr TypeName name = Caster<T>::name;

  static Object cast(std::unique_ptr<T>&& value, Owner) {
    return value ? Caster<T>::owning(value.release()) : new_none();
  }
};
#endif

}  // namespace cukiln::light
