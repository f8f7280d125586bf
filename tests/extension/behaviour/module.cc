// Host code that uses pybind11 and `TORCH_LIBRARY`. test_behaviour.py runs it with each set of headers.
#include <torch/extension.h>

#include <atomic>
#include <thread>

using torch::Tensor;
using namespace pybind11::literals;

void bind_tensors(py::module_& m);

namespace {

enum Plain : int { kLow = 1, kHigh = 4 };
enum class Scoped : uint8_t { left, right };

int live_counters = 0;

struct Step {
  int size = 1;
};

struct Counter {
  Counter(int start, std::string name) : value(start), name(std::move(name)) { ++live_counters; }
  Counter(const Counter& other) : Counter(other.value, other.name) {}
  ~Counter() { --live_counters; }

  Counter& add(int count) {
    value += count * step.size;
    return *this;
  }
  int twice() const { return 2 * value; }

  int value;
  std::string name;
  Step step;
  Tensor tensor;
};

struct Shared {
  int value;
};

int pick(int /*number*/) { return 1; }
int pick(const std::string& /*text*/) { return 2; }

Tensor scaled(const Tensor& x, double factor, int64_t shift, const std::optional<Tensor>& bias) {
  TORCH_CHECK_VALUE(factor != 0, "no factor");
  return bias ? x * factor + shift + *bias : x * factor + shift;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.doc() = "Behaviour.";
  m.attr("answer") = 42;
  m.def_submodule("inner").def("one", [] { return 1; });
  bind_tensors(m);

  m.def("of_int", [](int value) { return value; });
  m.def("of_size", [](size_t value) { return value; });
  m.def("of_float", [](float value) { return value; });
  m.def("of_bool", [](bool value) { return value; });
  m.def("of_string", [](const std::string& value) { return value; });
  m.def("of_text", [](const char* value) { return value; });
  m.def("of_list", [](std::vector<int> value) { return value; });
  m.def("of_sizes", [](at::IntArrayRef value) { return value.vec(); });
  m.def("of_array", [](std::array<double, 2> value) { return value; });
  m.def("of_tuple", [](std::tuple<int, std::string, std::vector<bool>> value) { return value; });
  m.def("of_optional", [](std::optional<int> value) { return value; });
  m.def("of_tensor", [](Tensor& value) -> Tensor& { return value; });
  m.def("of_dtype", [](at::ScalarType value) { return value; });
  m.def("of_device", [](at::Device value) { return value; });

  m.def("pick", [](double) { return 0; });
  m.def("pick", py::overload_cast<int>(pick));
  m.def("pick", py::overload_cast<const std::string&>(pick));
  m.def("strict", [](double value) { return value; }, py::arg("value").noconvert());
  m.def(
      "named", [](int a, int b, std::optional<int> c, const std::string& d) { return c10::str(a, b, c.value_or(0), d); },
      "Joins them.", py::arg("a"), "b"_a = 2, py::arg("c") = py::none(), py::kw_only(), py::arg("d") = "x");

  static std::atomic<bool> is_signalled;
  m.def("signal", [] { is_signalled = true; });
  m.def(
      "wait_for_signal",
      [](Tensor x) {
        x.add_(1);
        while (!is_signalled.exchange(false)) std::this_thread::yield();
        return x * 2;
      },
      py::call_guard<py::gil_scoped_release>());

  py::enum_<Plain>(m, "Plain").value("low", kLow).value("high", kHigh).export_values();
  py::enum_<Scoped>(m, "Scoped").value("left", Scoped::left).value("right", Scoped::right);
  m.def("other_side", [](Scoped side) { return side == Scoped::left ? Scoped::right : Scoped::left; }, "side"_a = Scoped::left);

  py::class_<Step>(m, "Step").def_readwrite("size", &Step::size);
  py::class_<Counter>(m, "Counter", "Counts.")
      .def(py::init<int, std::string>(), py::arg("start"), py::arg("name") = "plain")
      .def("add", &Counter::add, py::arg("count") = 1)
      .def("copy", [](const Counter& self) { return self; })
      .def("__len__", [](const Counter& self) { return self.value; })
      .def_static("live", [] { return live_counters; })
      .def_property_readonly("twice", &Counter::twice)
      .def_readonly("name", &Counter::name)
      .def_readwrite("step", &Counter::step)
      .def_readwrite("tensor", &Counter::tensor);
  m.def("value_of", [](const Counter* counter) { return counter == nullptr ? -1 : counter->value; });

  static std::shared_ptr<Shared> kept;
  py::class_<Shared, std::shared_ptr<Shared>>(m, "Shared").def(py::init<int>()).def_readonly("value", &Shared::value);
  m.def("swap_shared", [](std::shared_ptr<Shared> value) { return std::exchange(kept, value); });
}

// A kernel may come before its operator, and may stand beside one for all devices.
TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, Meta, m) {
  m.impl("checked", [](const Tensor& x, const at::Scalar& /*limit*/) { return x.t(); });
}

TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) {
  m.def("checked", [](const Tensor& x, const at::Scalar& limit) {
    if (limit.toDouble() < 0) throw std::invalid_argument("a negative limit");
    return x.clamp_max(limit.toDouble());
  });
  m.def("scaled(Tensor x, float factor=2.0, *, int shift=1, Tensor? bias=None) -> Tensor");
  m.def("fill.some(Tensor(a!)[] tensors, Scalar value, int[] counts) -> ()");
  m.def("inferred", [](const Tensor& x, std::vector<int64_t> shape, bool flag) {
    return std::make_tuple(x.reshape(shape) * 3, flag ? 1.5 : 0.5);
  });
  m.def("cast(Tensor x, ScalarType dtype=float, str note='') -> Tensor",
        [](const Tensor& x, at::ScalarType dtype, const std::string& /*note*/) { return x.to(dtype); });
  m.def("plain(Tensor(a!) x, int? count, float? factor, bool flag) -> (Tensor(a!), Tensor, int, float, bool)",
        [](Tensor& x, std::optional<int64_t> count, std::optional<double> factor, bool flag) {
          x.add_(1);
          return std::tuple<Tensor&, Tensor, int64_t, double, bool>(x, Tensor(), count.value_or(7), factor.value_or(7),
                                                                    !flag);
        });
  m.def("fails", [](int64_t kind) {
    TORCH_CHECK_INDEX(kind != 0, "no index");
    TORCH_CHECK_TYPE(kind != 1, "no type");
    TORCH_CHECK_NOT_IMPLEMENTED(kind != 2, "no code");
    TORCH_CHECK(kind != 3, "no luck");
    if (kind == 4) throw py::key_error("no key");
    if (kind == 5) at::ones({2}).size(1);
    at::ones({2}).select(0, 5);
  });
  m.impl("fill.some", torch::kCPU, [](at::TensorList tensors, const at::Scalar& value, at::IntArrayRef counts) {
    for (size_t i = 0; i < tensors.size(); ++i) tensors[i].narrow(0, 0, counts[i]).fill_(value);
  });
}

TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, CPU, m) { m.impl("scaled", TORCH_FN(scaled)); }

TORCH_LIBRARY_IMPL(TORCH_EXTENSION_NAME, Meta, m) {
  m.impl("scaled", [](const Tensor& x, double, int64_t, const std::optional<Tensor>&) { return at::empty_like(x); });
}
