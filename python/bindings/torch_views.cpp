// Asking a tensor `is_neg()` takes 130 ns, which for three tensors is a tenth of a launch. The answer is one bit of
// torch's C++ object, whose layout differs between releases. So the bit is found, once, by setting it on a tensor of
// our own and seeing what changes; unless exactly one bit does, the method is called after all.
//
// torch's exchange table likewise spends most of its time on taking a reference to the tensor, so the function that it
// then calls is called directly, where this torch has one of that name and signature.
#include "torch_views.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace cukiln::python {
namespace {

struct Flag {
  /// In words: from the Python object to its pointer to the C++ one, and from that to the flags.
  std::size_t pointer;
  std::size_t word;
  std::uint64_t mask;
};

std::optional<Flag> negative_flag;

// `at::toDLPackNonOwning`. An `at::Tensor` is the pointer to the C++ object. Older releases lack the last parameter,
// and ignore its register.
using Describe = void (*)(void* const* tensor, DLTensor* description, bool read_only);
Describe describe = nullptr;

Describe find_describe() {
  void* library = ::dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* function = ::dlsym(library, "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensorb");
  if (function == nullptr) function = ::dlsym(library, "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor");
  return reinterpret_cast<Describe>(function);
}

std::optional<Flag> find_negative_flag() {
  using py::literals::operator""_a;
  const py::object torch = loaded_module("torch");
  const py::object tensor = torch.attr("empty")(0, "device"_a = "cpu");
  void* const object = PyLong_AsVoidPtr(py::object(tensor.attr("_cdata")).ptr());
  const std::span pointers(reinterpret_cast<void* const*>(tensor.ptr()),
                           Py_TYPE(tensor.ptr())->tp_basicsize / sizeof(void*));
  const auto pointer = std::ranges::find(pointers, object);
  if (pointer == pointers.end()) return std::nullopt;

  const std::span words(static_cast<const volatile std::uint64_t*>(object),
                        ::malloc_usable_size(object) / sizeof(std::uint64_t));
  const py::object set_negative = torch.attr("_C").attr("_set_neg");
  const std::vector<std::uint64_t> before(words.begin(), words.end());
  set_negative(tensor, true);
  Flag flag{static_cast<std::size_t>(pointer - pointers.begin()), 0, 0};
  int changed = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    changed += std::popcount(words[i] ^ before[i]);
    if (words[i] != before[i]) flag = {flag.pointer, i, words[i] & ~before[i]};
  }
  return changed == 1 && flag.mask != 0 && tensor.attr("is_neg")().cast<bool>() ? std::optional(flag) : std::nullopt;
}

[[gnu::noinline]] bool asks(py::handle tensor, const char* method) { return tensor.attr(method)().ptr() == Py_True; }

}  // namespace

void prepare_torch_views() {
  static bool is_prepared = false;
  try {
    if (std::exchange(is_prepared, true)) return;
    negative_flag = find_negative_flag();
    if (negative_flag) describe = find_describe();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
}

bool describe_directly(PyObject* tensor, DLTensor& description) {
  if (describe == nullptr || !negative_flag) return false;
  try {
    describe(reinterpret_cast<void* const*>(tensor) + negative_flag->pointer, &description, false);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

bool is_lazy_view(PyObject* tensor, DType dtype) {
  if ((dtype >= DType::complex64 || dtype == DType::other) && asks(tensor, "is_conj")) [[unlikely]]
    return true;
  if (!negative_flag) [[unlikely]]
    return asks(tensor, "is_neg");
  const auto* words = reinterpret_cast<const std::uint64_t* const*>(tensor)[negative_flag->pointer];
  return (words[negative_flag->word] & negative_flag->mask) != 0;
}

}  // namespace cukiln::python
