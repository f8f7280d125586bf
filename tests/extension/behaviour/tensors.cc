// Host code that uses tensors. test_behaviour.py runs it with each set of headers.
#include <ATen/Parallel.h>
#include <torch/extension.h>

#include <thread>

using torch::Tensor;
using namespace torch::indexing;

namespace {

auto metadata(const Tensor& x) {
  return std::make_tuple(x.sizes(), x.strides().vec(), x.dim(), x.numel(), x.storage_offset(), x.scalar_type(),
                         x.device(), x.element_size(), x.nbytes(), x.requires_grad(), x.is_floating_point());
}

auto formats(const Tensor& x) {
  return std::make_tuple(x.is_contiguous(), x.is_contiguous(at::MemoryFormat::ChannelsLast),
                         x.is_contiguous(at::MemoryFormat::ChannelsLast3d), x.is_non_overlapping_and_dense(),
                         x.suggest_memory_format());
}

std::vector<Tensor> arithmetic(const Tensor& x, const Tensor& y) {
  Tensor sum = x.clone();
  sum += y;
  sum *= 2;
  sum -= 0.5;
  sum /= y;
  return {x + y, x - 1, 2 - x, 3 / y, x * 2.5, 7 % y, -x, x < y, 2 <= x, x == 2, (x > 0) & (y > 1), ~(x != y), sum, x[1]};
}

std::vector<Tensor> operators(const Tensor& x) {
  const auto [largest, where] = x.max(1);
  Tensor out = at::empty({0}, x.options());
  at::sum_out(out, x, {0});
  return {x.sum(),
          x.sum(1, true),
          x.sum({1, 0}),
          x.var(1),
          at::std(x, 0),
          x.var(false),
          largest,
          where,
          out,
          torch::cat({x, x}, 1),
          at::stack(x.unbind(0)),
          x.view({-1}).slice(0, 1, std::nullopt, 2),
          x.clamp(std::nullopt, 3),
          x.div(2, "floor"),
          at::gelu(x, "tanh"),
          x.tril(-1),
          x.to(torch::kInt8),
          x.to(x.options().dtype(torch::kHalf)),
          x.to(x.sum().to(at::kDouble).dtype()),
          x.to("cpu"),
          at::where(x > 2, x, 0.0),
          x.new_zeros({2}),
          x.t().contiguous(),
          at::einsum("ij,kj->ik", {x, x})};
}

std::vector<Tensor> factories() {
  static std::array<float, 6> numbers{1, 2, 3, 4, 5, 6};
  return {torch::zeros({2, 3}),
          torch::ones(3, torch::kInt32),
          torch::full({2}, 7),
          torch::full({2}, true),
          torch::arange(1, 4, torch::dtype(torch::kDouble).device(torch::kCPU).requires_grad(true)),
          torch::zeros_like(torch::ones({2}, torch::requires_grad()), torch::kHalf),
          at::empty({1, 2, 3, 4}, at::MemoryFormat::ChannelsLast).zero_(),
          torch::randint(1, {3}),
          torch::tensor({1, 2}),
          torch::tensor({1.5, 2.5}),
          torch::tensor(std::vector<int64_t>{3}, torch::kFloat),
          torch::tensor(4),
          at::tensor({1, 2}),
          torch::from_blob(numbers.data(), {2, 3}),
          torch::from_blob(numbers.data(), {2, 2}, {1, 3})};
}

std::vector<Tensor> indexed(Tensor x) {
  x[0][1] = 9;
  x[1] = x[0] * 2;
  x.index_put_({Slice(), -1}, 0);
  x.index_put_({x > 17}, torch::tensor(-1.0));
  return {x.index({Slice(None, None, 2), None}), x.index({"...", 1}), x.index({torch::tensor({1, 0}), Slice(1)}),
          x.index({true, Ellipsis})};
}

double dispatched_sum(const Tensor& x) {
  return AT_DISPATCH_ALL_TYPES_AND2(at::kHalf, at::ScalarType::BFloat16, x.scalar_type(), "sum", [&] {
    const auto rows = x.accessor<scalar_t, 2>();
    scalar_t sum = 0;
    for (const auto i : c10::irange(rows.size(0))) {
      for (int64_t j = 0; j < rows.size(1); ++j) sum += rows[i][j];
    }
    return static_cast<double>(sum);
  });
}

/// Rounds to the dtype of `narrow` and back, on the host.
Tensor rounded(const Tensor& x, const Tensor& narrow) {
  Tensor wide = torch::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND4(
      at::kHalf, at::kBFloat16, at::kFloat8_e5m2, at::kFloat8_e4m3fn, narrow.scalar_type(), "rounded", [&] {
        at::parallel_for(0, x.numel(), 100, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            narrow.data_ptr<scalar_t>()[i] = x.const_data_ptr<float>()[i];
            wide.mutable_data_ptr<float>()[i] = narrow.data_ptr<scalar_t>()[i];
          }
        });
      });
  return wide;
}

void fail(const std::string& how, const Tensor& x) {
  TORCH_CHECK(how != "check", "got ", x.sizes(), ' ', x.scalar_type(), ' ', x.dtype(), ' ', x.device(), ' ', 1.5, ' ',
              x.type().toString(), ' ', x.layout());
  TORCH_CHECK(how != "bare");
  TORCH_CHECK_INDEX(how != "index", "an index");
  TORCH_CHECK_VALUE(how != "value", "a value");
  TORCH_CHECK_TYPE(how != "type", "a type");
  AT_ASSERTM(how != "assert", "an assertion");
  if (how == "error") AT_ERROR("an error of ", 3);
  if (how == "dimension") x.size(5);
  if (how == "pointer") x.data_ptr<int>();
  if (how == "rank") x.accessor<float, 3>();
  if (how == "operator") x.select(0, 9);
  if (how == "shape") x.view({5});
  if (how == "overflow") x.sum().mul(1000).item<int8_t>();
  if (how == "undefined") Tensor().device();
  if (how == "options") at::empty({1}, at::requires_grad());
  if (how == "argument") throw std::invalid_argument("an argument");
  if (how == "range") throw std::out_of_range("a range");
  if (how == "unallocated") x.to(at::kMeta)[1].data_ptr<float>();
  if (how == "literal") torch::tensor(300, torch::kUInt8);
  if (how == "literals") torch::tensor({1e10, 2.0}, torch::kInt);
  if (how == "other") throw 5;
}

}  // namespace

void bind_tensors(py::module_& m) {
  m.def("metadata", metadata).def("formats", formats).def("arithmetic", arithmetic).def("operators", operators);
  m.def("factories", factories).def("indexed", indexed).def("dispatched_sum", dispatched_sum).def("rounded", rounded);
  m.def("fail", fail).def("fail_wrapped", torch::wrap_pybind_function(fail));
  m.def("warn_unwrapped", [] { TORCH_WARN("warned plainly"); });
  m.def("warn", torch::wrap_pybind_function([](int count) { TORCH_WARN("warned ", count); }));
  m.def("with_literals", [](const Tensor& x) { return x * torch::tensor(2.0) + torch::tensor({1.F, 2.F, 3.F}); });
  m.def("with_vector", [](const Tensor& x) { return x + torch::tensor(std::vector<float>{1, 2, 3}); });
  m.def("over_blob", [](const Tensor& x) {
    return at::from_blob(x.data_ptr(), {1, 3, 1, 2}, x.options().memory_format(at::MemoryFormat::ChannelsLast)).clone();
  });
  m.def("caught", [] {
    try {
      throw py::value_error("a value");
    } catch (const std::runtime_error& error) {
      return std::string(error.what());
    }
  });
  m.def("same", [](Tensor x) { return x.contiguous(); });
  m.def("undefined", [] { return std::make_pair(Tensor(), Tensor().numel() + Tensor().is_cuda()); });
  m.def("resized", [](const Tensor& x) {
    const Tensor alias = x;
    x.resize_({3, 5}).transpose_(0, 1).fill_(2);
    return std::make_tuple(alias.sizes(), alias.stride(1), alias.data_ptr<float>()[14]);
  });
  m.def("items", [](const Tensor& x) { return std::make_tuple(x.item<int>(), x.item<double>(), x.item().toBool()); });
  m.def("without_grad", [](const Tensor& x) {
    const torch::NoGradGuard guard;
    return x * 2;
  });
  m.def("random", [](std::optional<at::Generator> generator) { return at::rand({3}, generator); });
  m.def("printed", [](const Tensor& x) { return c10::str(x); });
  m.def("math_sizes", [] { return std::make_pair(sizeof(sqrt(1.F)), sizeof(abs(1.0))); });

  static Tensor kept;
  m.def("keep", [](std::optional<Tensor> x) { return std::exchange(kept, x.value_or(Tensor())); });
  m.def("in_a_thread", [](const Tensor& x) {
    Tensor result;
    std::thread([&] { result = x.contiguous() * x.options().dtype().itemsize() / 2; }).join();
    return result;
  });
}
