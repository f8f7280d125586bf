// What a release of torch does not offer to C++ in the form that the library was built for, Python does.
#include <map>

#include "python_api.hpp"

namespace cukiln::light {
namespace {

constexpr std::array kLayoutNames{"strided",    "sparse_coo", "sparse_csr", "_mkldnn",
                                  "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};

bool is_python_thread() { return PyGILState_GetThisThreadState() != nullptr; }

// Holds the GIL, and keeps the overrides of Python's subclasses and modes away, which C++ code never meets.
class PythonCall {
 public:
  PythonCall() { owned(PyObject_CallMethod(overrides_off_.get(), "__enter__", nullptr)); }
  PythonCall(const PythonCall&) = delete;
  ~PythonCall() { Py_DecRef(PyObject_CallMethod(overrides_off_.get(), "__exit__", "OOO", Py_None, Py_None, Py_None)); }

 private:
  // A thread that Python has not started may be one that the holder of the GIL is waiting for.
  static bool require_python_thread() {
    TORCH_CHECK(is_python_thread(),
                "with this torch, cukiln's light headers can make this call only on a thread of "
                "Python's; build the extension again with it")
    return true;
  }

  bool is_checked_first_ = require_python_thread();
  pybind11::gil_scoped_acquire gil_;
  Reference overrides_off_ = owned(PyObject_CallMethod(from_torch("_C").get(), "DisableTorchFunction", nullptr));
};

template <class T>
Object object_for(const T& value) {
  return CasterOf<T>::cast(value, {});
}
Object object_for(c10::Layout layout) { return from_torch(kLayoutNames.at(static_cast<size_t>(layout))).release(); }
template <class T>
Object object_for(const std::optional<T>& value) {
  return value ? object_for(*value) : new_none();
}
Object object_for(c10::OptionalIntArrayRef numbers) { return numbers ? object_for(*numbers) : new_none(); }

template <class T>
Object object_at(const void* address) {
  return object_for(*static_cast<const T*>(address));
}

using Converter = Object (*)(const void*);

template <class T, class Optional = std::optional<T>>
constexpr std::array<Converter, 2> kConverters{object_at<T>, object_at<Optional>};

// By the types that extension/light/declarations.cpp writes. A `SymInt` is laid out as an integer is.
Object argument_for(std::string_view type, const void* address) {
  static const std::map<std::string_view, std::array<Converter, 2>> converters{
      {"Tensor", kConverters<at::Tensor>},
      {"Tensor[]", kConverters<at::TensorList>},
      {"Scalar", kConverters<c10::Scalar>},
      {"Scalar[]", kConverters<c10::ArrayRef<c10::Scalar>>},
      {"int", kConverters<int64_t>},
      {"int[]", kConverters<c10::IntArrayRef, c10::OptionalIntArrayRef>},
      {"float", kConverters<double>},
      {"float[]", kConverters<c10::ArrayRef<double>>},
      {"bool", kConverters<bool>},
      {"bool[2]", kConverters<std::array<bool, 2>>},
      {"bool[3]", kConverters<std::array<bool, 3>>},
      {"bool[4]", kConverters<std::array<bool, 4>>},
      {"str", kConverters<std::string_view>},
      {"ScalarType", kConverters<c10::ScalarType>},
      {"Layout", kConverters<c10::Layout>},
      {"Device", kConverters<c10::Device>},
      {"MemoryFormat", kConverters<c10::MemoryFormat>},
      {"Generator", kConverters<at::Generator>},
  };
  const bool is_optional = type.ends_with('?');
  if (is_optional) type.remove_suffix(1);
  return converters.at(type)[is_optional ? 1 : 0](address);
}

template <class T>
bool store_as(Object object, void* address) {
  CasterOf<T> caster;
  if (!caster.load(object, Conversion::from_dispatcher)) return false;
  *static_cast<T*>(address) = caster.template as<T>();
  return true;
}

void store_result(std::string_view type, Object object, void* address) {
  static const std::map<std::string_view, bool (*)(Object, void*)> storers{
      {"Tensor", store_as<at::Tensor>},  {"Tensor[]", store_as<std::vector<at::Tensor>>},
      {"Scalar", store_as<c10::Scalar>}, {"ScalarType", store_as<c10::ScalarType>},
      {"int", store_as<int64_t>},        {"float", store_as<double>},
      {"bool", store_as<bool>},
  };
  TORCH_CHECK(storers.at(type)(object, address), "an operator has returned something else than a ", type)
}

std::string_view next_word(std::string_view& text, char separator) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

}  // namespace

void call_through_python(const char* schema, std::initializer_list<const void*> arguments,
                         std::initializer_list<void*> results) {
  const PythonCall call;
  std::string_view rest = schema;
  std::string_view overload = next_word(rest, ' ');
  const std::string name(next_word(overload, '.'));
  Reference function = attribute(attribute(from_torch("ops").get(), "aten").get(), name.c_str());
  function = attribute(function.get(), overload.empty() ? "default" : std::string(overload).c_str());

  const Reference keywords = owned(PyDict_New());
  for (const void* argument : arguments) {
    std::string_view type = next_word(rest, ' ');
    const std::string keyword(next_word(type, ':'));
    if (PyDict_SetItemString(keywords.get(), keyword.c_str(), Reference(argument_for(type, argument)).get()) != 0)
      throw PythonError();
  }
  const Reference returned = owned(PyObject_Call(function.get(), owned(PyTuple_New(0)).get(), keywords.get()));

  next_word(rest, ' ');
  for (size_t i = 0; i < results.size(); ++i)
    store_result(next_word(rest, ' '), results.size() == 1 ? returned.get() : item_at(returned, i), results.begin()[i]);
}

c10::Layout layout_through_python(const at::Tensor& tensor) {
  const PythonCall call;
  const std::string name = text_of(attribute(Reference(to_python(tensor)).get(), "layout").get());
  const auto* found = std::ranges::find_if(kLayoutNames, [&](const char* known) { return name.ends_with(known); });
  return static_cast<c10::Layout>(found - kLayoutNames.begin());
}

void warn_through_python(const char* message) {
  if (!is_python_thread()) return static_cast<void>(std::fprintf(stderr, "Warning: %s\n", message));
  const PythonCall call;
  if (PyErr_WarnEx(PyExc_UserWarning, message, 1) != 0) throw PythonError();
}

}  // namespace cukiln::light
