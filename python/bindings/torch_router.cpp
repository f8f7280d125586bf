// Sends each call of a torch operator one of three ways: to torch's dispatcher, straight to the operator's function, or
// to that function by way of autograd.
//
// Whether the dispatcher has work to do follows from the call's pattern: the type of each value, the dispatch keys of
// each tensor, and the keys that the thread adds and removes. _torch_operator.py has the rules, and is asked once for
// each pattern. What the keys do not show is checked at each call: modes of `__torch_function__`, observers such as the
// profiler, forward-mode differentiation, and kernels that `torch.library` has registered since. With a torch in which
// any of this cannot be read, every call is dispatched.
#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "torch_layout.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

using Values = std::span<PyObject* const>;

// The state of torch that decides what a call on this thread does.
class TorchState {
 public:
  [[nodiscard]] bool is_readable() const {
    return has_function_mode_ != nullptr && has_observers_ != nullptr && is_grad_enabled_ != nullptr &&
           thread_keys() != nullptr && torch_layout() != nullptr && PyAnySet_Check(python_kernels_.ptr());
  }

  [[nodiscard]] bool is_watched() const { return has_function_mode_() || has_observers_() || is_in_forward_mode(); }
  [[nodiscard]] bool is_grad_enabled() const { return is_grad_enabled_(); }

  // `names` are such as "mylib/saxpy/CUDA".
  [[nodiscard]] bool has_any_kernel(Values names) const {
    return std::ranges::any_of(names, [&](PyObject* name) { return PySet_Contains(python_kernels_.ptr(), name) != 0; });
  }

  // The sets of keys that this thread adds and removes. For a thread-local variable, `dlsym` gives the caller's own.
  static const std::array<Word, 2>* thread_keys() {
    thread_local const void* const keys = torch_symbol("_ZN3c104impl26raw_local_dispatch_key_setE");
    return static_cast<const std::array<Word, 2>*>(keys);
  }

 private:
  using Query = bool();
  static Query* query(const char* symbol) { return reinterpret_cast<Query*>(torch_symbol(symbol)); }

  [[nodiscard]] bool is_in_forward_mode() const {
    static PyObject* const name = interned("_current_level");
    return PyLong_AsLong(attribute(forward_ad_, name).ptr()) >= 0;
  }

  Query* has_function_mode_ = query("_ZN2at4impl27torch_function_mode_enabledEv");
  Query* has_observers_ = query("_ZN2at12hasCallbacksEv");
  Query* is_grad_enabled_ = query("_ZN3c108GradMode10is_enabledEv");
  py::object forward_ad_ = py::module_::import("torch.autograd.forward_ad");
  // The set of the names of all the kernels that `torch.library` has registered.
  py::object python_kernels_ = py::getattr(py::module_::import("torch.library"), "_impls", py::none());
};

bool is_sequence(PyObject* value) { return PyList_Check(value) || PyTuple_Check(value); }

Values items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

// All about one call that the choice of its way depends on.
class Pattern {
 public:
  explicit Pattern(Values values) {
    for (const Word keys : *TorchState::thread_keys()) add(keys);
    for (PyObject* value : values) {
      add_value(value);
      if (!is_sequence(value)) continue;
      has_sequence_ = true;
      add(items_of(value).size());
      for (PyObject* item : items_of(value)) add_value(item);
    }
  }

  // False for a call with very long lists.
  [[nodiscard]] bool is_complete() const { return size_ <= words_.size(); }
  [[nodiscard]] std::span<const Word> words() const { return {words_.data(), size_}; }
  [[nodiscard]] bool has_sequence() const { return has_sequence_; }

 private:
  void add(Word word) {
    if (size_ < words_.size()) words_[size_] = word;
    ++size_;
  }

  void add_value(PyObject* value) {
    add(reinterpret_cast<Word>(Py_TYPE(value)));
    if (is_torch_tensor(value)) add(torch_layout()->dispatch_keys(value));
  }

  std::array<Word, 128> words_;
  std::size_t size_ = 0;
  bool has_sequence_ = false;
};

bool any_requires_grad(Values values) {
  static PyObject* const name = interned("requires_grad");
  return std::ranges::any_of(values, [&](PyObject* value) {
    if (is_sequence(value)) return any_requires_grad(items_of(value));
    return is_torch_tensor(value) && attribute(value, name).ptr() == Py_True;
  });
}

// The dispatcher gives a function new lists, which the caller cannot change before the backward reads them.
py::tuple with_new_lists(Values values) {
  py::tuple copies(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    copies[i] =
        is_sequence(values[i]) ? own(PySequence_List(values[i])) : py::reinterpret_borrow<py::object>(values[i]);
  return copies;
}

py::tuple to_tuple(Values values) {
  py::tuple tuple(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) tuple[i] = py::handle(values[i]);
  return tuple;
}

// What the dispatcher would do for the calls of one pattern, before it reached the operator's function.
enum class Work : std::uint8_t { nothing, autograd, more };

// The two ways past the dispatcher, and the patterns that may take them. The GIL guards it.
class ShortCuts {
 public:
  ShortCuts(py::object find_work, py::object run, py::object record)
      : find_work_(std::move(find_work)), run_(std::move(run)), record_(std::move(record)) {}

  // The function that takes the dispatcher's place in this call; null if none can.
  py::object choose(const TorchState& torch, const Pattern& pattern, Values values) {
    const Known& known = look_up(pattern, values);
    if (known.work == Work::more || torch.has_any_kernel(items_of(known.rival_kernels.ptr()))) return {};
    const bool is_recorded = known.work == Work::autograd && torch.is_grad_enabled() && any_requires_grad(values);
    return is_recorded ? record_ : run_;
  }

 private:
  struct Known {
    std::vector<Word> pattern;
    Work work = Work::more;
    // The names of the kernels that the dispatcher would call for this pattern, if they were registered.
    py::tuple rival_kernels;
    // These keep other types from getting the addresses that are in the pattern.
    py::list types;
  };

  const Known& look_up(const Pattern& pattern, Values values) {
    for (const Known& known : known_) {
      if (std::ranges::equal(known.pattern, pattern.words())) return known;
    }
    return learn(pattern, values);
  }

  [[gnu::cold]] const Known& learn(const Pattern& pattern, Values values) {
    constexpr std::size_t kMostPatterns = 64;
    Known learnt{
        .pattern = {pattern.words().begin(), pattern.words().end()}, .rival_kernels = py::tuple(), .types = py::list()};
    for (PyObject* value : values) {
      learnt.types.append(py::type::handle_of(value));
      for (PyObject* item : is_sequence(value) ? items_of(value) : Values())
        learnt.types.append(py::type::handle_of(item));
    }
    std::tie(learnt.work, learnt.rival_kernels) = find_work_(to_tuple(values)).cast<std::pair<Work, py::tuple>>();
    if (known_.size() == kMostPatterns) known_.clear();
    return known_.emplace_back(std::move(learnt));
  }

  py::object find_work_;
  py::object run_;
  py::object record_;
  std::vector<Known> known_;
};

class Router {
 public:
  explicit Router(py::object dispatch) : dispatch_(std::move(dispatch)) { prepare_to_read_torch(); }

  void set_short_cuts(py::object find_work, py::object run, py::object record) {
    short_cuts_ = std::make_shared<ShortCuts>(std::move(find_work), std::move(run), std::move(record));
  }
  void stop_short_cuts() { short_cuts_.reset(); }

  // The function that a call with these values would go to.
  py::object destination(const py::tuple& given) const {
    const Way way = choose(items_of(given.ptr()));
    return way.short_cut ? way.short_cut : dispatch_;
  }

  // The values of the keywords follow the others, and `names` is a tuple of their names, or null.
  PyObject* call(Values values, PyObject* names) const {
    const bool has_keywords = names != nullptr && PyTuple_GET_SIZE(names) > 0;
    const Way way = has_keywords ? Way() : choose(values);
    if (!way.short_cut) return PyObject_Vectorcall(dispatch_.ptr(), values.data(), values.size(), names);
    if (way.has_sequence) return PyObject_CallObject(way.short_cut.ptr(), with_new_lists(values).ptr());
    return PyObject_Vectorcall(way.short_cut.ptr(), values.data(), values.size(), nullptr);
  }

 private:
  struct Way {
    // Null for the dispatcher.
    py::object short_cut;
    bool has_sequence = false;
  };

  [[nodiscard]] Way choose(Values values) const {
    // Another thread may replace the short cuts while this one runs Python.
    const std::shared_ptr<ShortCuts> short_cuts = short_cuts_;
    if (!short_cuts || !torch_.is_readable() || torch_.is_watched()) return {};
    const Pattern pattern(values);
    if (!pattern.is_complete()) return {};
    return {.short_cut = short_cuts->choose(torch_, pattern, values), .has_sequence = pattern.has_sequence()};
  }

  TorchState torch_;
  py::object dispatch_;
  std::shared_ptr<ShortCuts> short_cuts_;
};

// `Router::call` as a function that CPython calls directly, since pybind11's dispatch would cost more than the choice.
py::object call_function(const py::object& router) {
  const auto body = +[](PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* names) {
    return guarded(
        [&] { return py::handle(self).cast<const Router&>().call({values, static_cast<std::size_t>(count)}, names); });
  };
  static PyMethodDef definition{"call", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(body)),
                                METH_FASTCALL | METH_KEYWORDS, nullptr};
  return own(PyCFunction_NewEx(&definition, router.ptr(), nullptr));
}

}  // namespace

void bind_torch_router(py::module_& module) {
  py::enum_<Work>(module, "DispatcherWork", "What the dispatcher does before it reaches an operator's function.")
      .value("NOTHING", Work::nothing)
      .value("AUTOGRAD", Work::autograd)
      .value("MORE", Work::more);
  py::class_<Router>(module, "Router", "Sends the calls of one torch operator to its dispatcher, or past it.")
      .def(py::init<py::object>())
      .def("set_short_cuts", &Router::set_short_cuts)
      .def("stop_short_cuts", &Router::stop_short_cuts)
      .def("destination", &Router::destination)
      .def("call_function", call_function);
}

}  // namespace cukiln::python
