// The C++ side of `cukiln.autotune`: an `Autotuner`, whose steps call the user's Python function for each launch's
// keywords. A tuned call is a launch, so it skips pybind11's dispatch as one does.
#include <pybind11/stl.h>

#include <deque>

#include "arguments.hpp"
#include "launch_keywords.hpp"

namespace cukiln::python {
namespace {

using LabelledKernel = std::pair<std::string, py::object>;

// Python holds it in a capsule. It holds none of the user's objects, so it is never part of a cycle of references.
struct PythonAutotuner {
  Autotuner tuner;
  std::vector<LabelledKernel> kernels;
  std::size_t fallback;
  std::uint64_t keys_seen = 0;
};

constexpr const char* kCapsuleName = "cukiln.autotuner";

py::capsule make_autotuner(const std::vector<LabelledKernel>& kernels, std::size_t fallback) {
  std::vector<Autotuner::Variant> variants;
  for (const auto& [label, kernel] : kernels) variants.push_back({.label = label, .kernel = unwrap_kernel(kernel)});
  const auto destroy = +[](void* made) { delete static_cast<PythonAutotuner*>(made); };
  return {
      new PythonAutotuner{.tuner = Autotuner(std::move(variants), fallback), .kernels = kernels, .fallback = fallback},
      kCapsuleName, destroy};
}

// What _autotune.py passes for each call, in this order.
struct CallParts {
  PyObject* capsule;
  /// A dict that gives each key its number.
  PyObject* key_numbers;
  /// The user's `launch`, and the list of the choices that it takes.
  PyObject* launch;
  PyObject* choices;
  /// The user's `arguments` and `restore`, or None.
  PyObject* arguments;
  PyObject* restore;
  PyObject* key;
  /// The tuple and the dict that the tuned kernel was called with.
  PyObject* values;
  PyObject* keywords;
};

CallParts parts_of(std::span<PyObject* const> given) {
  if (given.size() != sizeof(CallParts) / sizeof(PyObject*))
    throw py::type_error("a tuned call has the wrong number of parts");
  const CallParts parts{given[0], given[1], given[2], given[3], given[4], given[5], given[6], given[7], given[8]};
  const bool has_dicts = PyDict_Check(parts.key_numbers) && PyDict_Check(parts.keywords);
  if (!has_dicts || !PyTuple_Check(parts.values)) throw py::type_error("a part of a tuned call has the wrong type");
  return parts;
}

PythonAutotuner& open_capsule(PyObject* capsule) {
  void* address = PyCapsule_GetPointer(capsule, kCapsuleName);
  if (address == nullptr) throw_python_error();
  return *static_cast<PythonAutotuner*>(address);
}

void set_all(LaunchKeywords& keywords, py::handle dict) {
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict.ptr(), &position, &name, &value) != 0;) keywords.set(name, value);
}

[[gnu::noinline]] py::dict copy_keywords(py::handle mapping) {
  if (!py::hasattr(mapping, "keys"))
    throw py::type_error("`launch` must return a dict of keywords, and returned a value of type " + type_of(mapping));
  py::dict copy;
  if (PyDict_Update(copy.ptr(), mapping.ptr()) != 0) throw_python_error();
  return copy;
}

[[gnu::noinline]] void refuse_repeated_keywords(const py::dict& of_variant, py::handle of_call) {
  for (const py::handle name : of_call) {
    if (of_variant.contains(name))
      throw py::type_error("the keyword `" + std::string(py::str(name)) +
                           "` is given both by the call and by `launch`");
  }
}

std::span<PyObject* const> items_of(PyObject* tuple) {
  return {PySequence_Fast_ITEMS(tuple), static_cast<std::size_t>(PyTuple_GET_SIZE(tuple))};
}

// A tensor or a string can be iterated over too, and would give a confusing error later.
py::tuple to_tuple(py::handle items, const std::string& demand) {
  if (!PyTuple_Check(items.ptr()) && !PyList_Check(items.ptr()))
    throw py::type_error(demand + " a list or a tuple, and not a value of type " + type_of(items));
  return own(PySequence_Tuple(items.ptr()));
}

Restore restore_of(const py::tuple& items, Converter& converter) {
  Restore restore;
  for (const py::handle item : items) {
    if (PyUnicode_Check(item.ptr())) {
      restore.parameters.push_back(item.cast<std::string>());
    } else if (const char* problem =
                   converter.read(item.ptr(), route_of(Py_TYPE(item.ptr())), restore.tensors.emplace_back())) {
      throw ArgumentError(std::string("`restore` takes names of parameters and tensors, and got ") + problem);
    }
  }
  return restore;
}

// What the user's functions have given for one variant.
struct VariantCall {
  py::dict keywords;
  py::tuple values = py::tuple();
  std::string problem = {};
};

// One call of a tuned kernel.
class Call final : public Autotuner::Steps {
 public:
  explicit Call(const CallParts& parts)
      : parts_(parts),
        self_(open_capsule(parts.capsule)),
        values_(items_of(parts.values)),
        key_number_(number_of_key()) {}

  [[nodiscard]] const Autotuner& tuner() const { return self_.tuner; }

  /// What the winner is remembered by.
  [[nodiscard]] std::string_view key() const {
    return {reinterpret_cast<const char*>(&key_number_), sizeof key_number_};
  }

  /// That of the first array, or else the one that a launch with no array would use.
  [[nodiscard, gnu::hot, gnu::flatten]] int device() const {
    Converter converter;
    for (PyObject* value : values_) {
      Tensor view;
      const Argument argument = converter.convert(value, view);
      if (const int found = device_of_tensors({&argument, 1}); found != kAnyDevice) return found;
    }
    return device_without_arrays();
  }

  Choice tune() override {
    const std::string stored_key = py::repr(parts_.key);
    return with_candidates([&](std::span<const Candidate> candidates, const std::optional<Restore>& restore) {
      return autotune(candidates, self_.fallback, stored_key, {}, restore);
    });
  }

  std::vector<Trial> time() {
    return with_candidates([&](std::span<const Candidate> candidates, const std::optional<Restore>& restore) {
      return time_candidates(candidates, {}, restore);
    });
  }

  [[gnu::hot, gnu::flatten]] void launch(std::size_t variant) override {
    const py::dict given = variant_keywords(variant);
    if (PyDict_GET_SIZE(parts_.keywords) != 0) refuse_repeated_keywords(given, parts_.keywords);
    const py::tuple values = variant_values(variant);
    launch_kernel(self_.kernels[variant].second, items_of(values.ptr()), with_call_keywords(given));
  }

 private:
  // Calls `action` without the GIL, with a candidate for each variant.
  template <class Action>
  std::invoke_result_t<Action, std::span<const Candidate>, std::optional<Restore>> with_candidates(
      const Action& action) {
    // The user's functions run first, since they could change a tensor that a view points into.
    std::vector<VariantCall> calls;
    for (std::size_t i = 0; i < self_.kernels.size(); ++i) calls.push_back(variant_call(i));
    const py::tuple to_restore = items_to_restore();

    Converter converter;
    std::deque<Tensor> views;
    std::optional<Restore> restore;
    if (parts_.restore != Py_None) restore = restore_of(to_restore, converter);
    std::vector<std::vector<Argument>> arguments(calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      for (const py::handle value : calls[i].values)
        arguments[i].push_back(converter.convert(value.ptr(), views.emplace_back()));
    }
    std::vector<Candidate> candidates;
    for (const auto& [label, kernel] : self_.tuner.variants()) {
      const std::size_t i = candidates.size();
      const LaunchKeywords keywords = with_call_keywords(calls[i].keywords);
      Launch config = keywords.config(kernel);
      converter.place(config, keywords.stream());
      candidates.push_back(
          {.label = label, .kernel = kernel, .launch = config, .arguments = arguments[i], .problem = calls[i].problem});
    }
    return unlocked([&] { return action(candidates, restore); });
  }

  // A tile may be one that no tensor map can have, which rules out only its variant.
  [[nodiscard]] VariantCall variant_call(std::size_t variant) const {
    VariantCall call{.keywords = variant_keywords(variant)};
    try {
      call.values = variant_values(variant);
    } catch (const py::error_already_set& error) {
      if (!error.matches(py::module_::import("cukiln").attr("ArgumentError"))) throw;
      call.problem = py::str(error.value());
    }
    return call;
  }

  [[nodiscard]] py::tuple items_to_restore() const {
    if (parts_.restore == Py_None) return py::tuple(0);
    if (PyCallable_Check(parts_.restore) == 0) return to_tuple(parts_.restore, "`restore` must be");
    return to_tuple(own(PyObject_Call(parts_.restore, parts_.values, nullptr)), "`restore` must return");
  }

  [[nodiscard]] py::tuple variant_values(std::size_t variant) const {
    if (parts_.arguments == Py_None) return py::reinterpret_borrow<py::tuple>(parts_.values);
    return to_tuple(call_with_choice(parts_.arguments, variant), "`arguments` must return");
  }

  // `function(choice, *values)`.
  [[nodiscard]] py::object call_with_choice(PyObject* function, std::size_t variant) const {
    const py::object choice = own(PySequence_GetItem(parts_.choices, static_cast<Py_ssize_t>(variant)));
    std::vector<PyObject*> arguments(values_.size() + 1, choice.ptr());
    std::ranges::copy(values_, arguments.begin() + 1);
    return own(PyObject_Vectorcall(function, arguments.data(), arguments.size(), nullptr));
  }

  // The core cannot compare Python's objects, so it knows a key by a number that all equal keys share.
  std::uint64_t number_of_key() {
    PyObject* number = PyDict_GetItemWithError(parts_.key_numbers, parts_.key);
    if (number == nullptr && PyErr_Occurred() == nullptr)
      number = PyDict_SetDefault(parts_.key_numbers, parts_.key, py::int_(self_.keys_seen++).ptr());
    if (number == nullptr) throw_python_error();
    return to_count(number, "the number of a key");
  }

  [[nodiscard, gnu::noinline]] int device_without_arrays() const {
    const int number = default_device(PyDict_GetItemString(parts_.keywords, "device"));
    return number == kAnyDevice ? current_device() : number;
  }

  // `launch(choice, *values)`, as a dict that nothing else can change.
  [[nodiscard]] py::dict variant_keywords(std::size_t variant) const {
    py::object given = call_with_choice(parts_.launch, variant);
    const bool is_fresh_dict = PyDict_CheckExact(given.ptr()) && Py_REFCNT(given.ptr()) == 1;
    return is_fresh_dict ? py::reinterpret_steal<py::dict>(given.release()) : copy_keywords(given);
  }

  [[nodiscard]] LaunchKeywords with_call_keywords(const py::dict& of_variant) const {
    LaunchKeywords keywords;
    set_all(keywords, of_variant);
    if (PyDict_GET_SIZE(parts_.keywords) != 0) set_all(keywords, parts_.keywords);
    return keywords;
  }

  CallParts parts_;
  PythonAutotuner& self_;
  std::span<PyObject* const> values_;
  std::uint64_t key_number_;
};

[[gnu::hot]] PyObject* launch_tuned(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) {
  return guarded([&] {
    Call call(parts_of({given, static_cast<std::size_t>(count)}));
    call.tuner().launch(call.key(), call.device(), call);
    return py::none().release().ptr();
  });
}

std::size_t choose_tuned(const py::args& given) {
  Call call(parts_of(items_of(given.ptr())));
  return call.tuner().choose(call.key(), call.device(), call);
}

// For each variant, its seconds and why it dropped out, of which one is None.
py::list time_tuned(const py::args& given) {
  py::list results;
  for (const auto& [seconds, problem] : Call(parts_of(items_of(given.ptr()))).time())
    results.append(py::make_tuple(seconds, seconds ? py::none() : py::object(to_str(problem))));
  return results;
}

}  // namespace

void bind_autotune(py::module_& module) {
  module.def("make_autotuner", make_autotuner);
  module.def("choose_tuned", choose_tuned);
  module.def("time_tuned", time_tuned);
  static PyMethodDef definition{"launch_tuned", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(launch_tuned)),
                                METH_FASTCALL, nullptr};
  module.attr(definition.ml_name) = own(PyCFunction_NewEx(&definition, module.ptr(), nullptr));
}

}  // namespace cukiln::python
