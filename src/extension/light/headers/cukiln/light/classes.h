// pybind11's classes, without bases or overriding from Python, and its enumerations.
#pragma once

#include <memory>

namespace cukiln::light {

void define_class(Object scope, const char* name, const char* documentation, ClassRecord& record);
/// `setter` may be null.
void bind_property(Object type, const char* name, Overload& getter, Overload* setter);
/// Whether `object` is an instance that `__init__` can be called on.
bool is_instance(Object object, const ClassRecord& record);
void construct(Object instance, void* value, const ClassRecord& record);

/// `is_scoped` if its values do not convert to integers.
void define_enumeration(Object scope, const char* name, const char* documentation, bool is_scoped, ClassRecord& record);
void add_enumerator(const ClassRecord& record, const char* name, long long value);
void export_enumerators(const ClassRecord& record, Object scope);

template <class T>
struct Binder {
  __attribute__((used)) friend ClassRecord& record_of(Bound<T>) {
    static ClassRecord record;
    return record;
  }
};

template <class T>
std::true_type shares_itself(const std::enable_shared_from_this<T>*);
std::false_type shares_itself(const void*);

/// The first parameter of `__init__`.
template <class T>
struct Unconstructed {
  Object instance;
};

template <class T>
struct Caster<Unconstructed<T>> : Holding<Unconstructed<T>> {
  static constexpr TypeName name = Caster<T>::name;

  bool load(Object object, Conversion) {
    this->value.instance = object;
    return is_instance(object, Bound<T>::record());
  }
};

/// A constructor runs inside any guard, and its instance is filled in outside it.
template <class T>
struct Constructed {
  Object instance;
  T* value;
};

template <class T>
struct Caster<Constructed<T>> {
  static constexpr TypeName name = NoneCaster::name;

  static Object cast(Constructed<T> made, Owner) {
    construct(made.instance, made.value, Bound<T>::record());
    return new_none();
  }
};

/// A member function as a function that takes a `T` first. Any other function stays as it is.
template <class T, class Function, class = std::enable_if_t<!std::is_member_function_pointer_v<std::decay_t<Function>>>>
Function&& as_method(Function&& function) {
  return std::forward<Function>(function);
}
template <class T, class Result, class Class, class... Parameters>
auto as_method(Result (Class::*method)(Parameters...)) {
  return [method](T& self, Parameters... arguments) -> Result {
    return (self.*method)(std::forward<Parameters>(arguments)...);
  };
}
template <class T, class Result, class Class, class... Parameters>
auto as_method(Result (Class::*method)(Parameters...) const) {
  return [method](const T& self, Parameters... arguments) -> Result {
    return (self.*method)(std::forward<Parameters>(arguments)...);
  };
}

}  // namespace cukiln::light

namespace pybind11 {

template <class... Parameters>
struct Constructor {};
template <class... Parameters>
Constructor<Parameters...> init() {
  return {};
}

/// Every class is local to its library here.
struct module_local {};

template <class T, class Holder = std::unique_ptr<T>>
class class_ : ::cukiln::light::Binder<T> {
  using Binding = ::cukiln::light::Binding;
  static constexpr bool kIsShared = std::is_same_v<Holder, std::shared_ptr<T>>;
  static_assert(kIsShared || std::is_same_v<Holder, std::unique_ptr<T>>, "cukiln's light headers bind no bases");
  // pybind11 looks for the class or the owner that such an object really has.
  static_assert(!std::is_polymorphic_v<T>, "a bound class has virtual functions");
  static_assert(!decltype(::cukiln::light::shares_itself(static_cast<T*>(nullptr)))::value,
                "a bound class has enable_shared_from_this");
  static_assert(std::is_same_v<decltype(::cukiln::light::CasterOf<T>::owning(nullptr)), ::cukiln::light::Object>);

 public:
  class_(const module_& scope, const char* name, const char* documentation = nullptr) {
    record().hold = [](void* value) -> void* { return new Holder(static_cast<T*>(value)); };
    record().release = [](void* holder) { delete static_cast<Holder*>(holder); };
    record().is_shared = kIsShared;
    ::cukiln::light::define_class(scope.ptr(), name, documentation, record());
  }
  class_(const module_& scope, const char* name, module_local) : class_(scope, name) {}

  template <class... Parameters, class... Extras>
  class_& def(Constructor<Parameters...>, const Extras&... extras) {
    const auto construct = [](::cukiln::light::Unconstructed<T> self, Parameters... arguments) {
      if constexpr (std::is_constructible_v<T, Parameters...>) {
        return ::cukiln::light::Constructed<T>{self.instance, new T(std::forward<Parameters>(arguments)...)};
      } else {
        return ::cukiln::light::Constructed<T>{self.instance, new T{std::forward<Parameters>(arguments)...}};
      }
    };
    return def("__init__", construct, extras...);
  }

  template <class Function, class... Extras>
  class_& def(const char* name, Function&& function, const Extras&... extras) {
    ::cukiln::light::bind(record().type, name, method(std::forward<Function>(function), extras...), Binding::method);
    return *this;
  }

  template <class Function, class... Extras>
  class_& def_static(const char* name, Function&& function, const Extras&... extras) {
    auto& overload = ::cukiln::light::overload_with(std::forward<Function>(function), extras...);
    ::cukiln::light::bind(record().type, name, overload, Binding::static_method);
    return *this;
  }

  template <class Getter, class... Extras>
  class_& def_property_readonly(const char* name, Getter getter, const Extras&... extras) {
    ::cukiln::light::bind_property(record().type, name, reader(getter, extras...), nullptr);
    return *this;
  }

  template <class Getter, class Setter, class... Extras>
  class_& def_property(const char* name, Getter getter, Setter setter, const Extras&... extras) {
    ::cukiln::light::bind_property(record().type, name, reader(getter, extras...), &method(setter));
    return *this;
  }

  template <class Field, class Class, class... Extras>
  class_& def_readonly(const char* name, const Field Class::* field, const Extras&... extras) {
    return def_property_readonly(name, [field](const T& self) -> const Field& { return self.*field; }, extras...);
  }

  template <class Field, class Class, class... Extras>
  class_& def_readwrite(const char* name, Field Class::* field, const Extras&... extras) {
    return def_property(
        name, [field](const T& self) -> const Field& { return self.*field; },
        [field](T& self, const Field& value) { self.*field = value; }, extras...);
  }

 private:
  static ::cukiln::light::ClassRecord& record() { return ::cukiln::light::Bound<T>::record(); }

  template <class Function, class... Extras>
  static ::cukiln::light::Overload& method(Function&& function, const Extras&... extras) {
    return ::cukiln::light::overload_with(::cukiln::light::as_method<T>(std::forward<Function>(function)), arg("self"),
                                          extras...);
  }

  template <class Getter, class... Extras>
  static ::cukiln::light::Overload& reader(Getter getter, const Extras&... extras) {
    return method(getter, return_value_policy::reference_internal, extras...);
  }
};

template <class T>
class enum_ : ::cukiln::light::Binder<T> {
  // torch's own enumerations have casters, and not records.
  static_assert(::cukiln::light::CasterOf<T>::name.python == nullptr);
  static_assert(sizeof(T) < sizeof(long long) || std::is_signed_v<std::underlying_type_t<T>>,
                "a bound enumeration has 64 unsigned bits");

 public:
  enum_(const module_& scope, const char* name, const char* documentation = nullptr) : scope_(scope.ptr()) {
    constexpr bool kIsScoped = !std::is_convertible_v<T, std::underlying_type_t<T>>;
    ::cukiln::light::define_enumeration(scope_, name, documentation, kIsScoped, ::cukiln::light::Bound<T>::record());
  }
  enum_(const module_& scope, const char* name, module_local) : enum_(scope, name) {}

  enum_& value(const char* name, T value, const char* /*documentation*/ = nullptr) {
    ::cukiln::light::add_enumerator(::cukiln::light::Bound<T>::record(), name, static_cast<long long>(value));
    return *this;
  }
  enum_& export_values() {
    ::cukiln::light::export_enumerators(::cukiln::light::Bound<T>::record(), scope_);
    return *this;
  }

 private:
  ::cukiln::light::Object scope_;
};

}  // namespace pybind11
