// The layout of torch's C++ objects differs between releases, and cukiln is compiled against none of them. So it is
// found by experiment: make a tensor, ask Python for its values, and look for those values in its memory. A flag and a
// counter are found by changing them through Python, and seeing which bits change.
#include "torch_layout.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

namespace cukiln::python {
namespace {

// A copy of the C++ object of a tensor or a storage.
std::vector<Word> words_of(py::handle object) {
  void* const start = PyLong_AsVoidPtr(py::object(object.attr("_cdata")).ptr());
  const std::span words(static_cast<const Word*>(start), ::malloc_usable_size(start) / sizeof(Word));
  return {words.begin(), words.end()};
}

// The first place of a value. A second match is ignored, since a block from malloc may have old data after its object.
std::optional<std::size_t> place_of(py::handle value, std::span<const Word> words) {
  const auto found = std::ranges::find(words, value.cast<Word>());
  return found == words.end() ? std::nullopt : std::optional<std::size_t>(found - words.begin());
}

// The bit is found by setting it, and seeing what changes. It is a dispatch key, so its word holds all the keys.
bool find_negative_flag(py::handle tensor, TorchLayout& found) {
  const std::vector<Word> before = words_of(tensor);
  loaded_module("torch._C").attr("_set_neg")(tensor, true);
  const std::vector<Word> after = words_of(tensor);
  int changed = 0;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (after[i] == before[i]) continue;
    changed += std::popcount(after[i] ^ before[i]);
    found.keys = i;
    found.negative_mask = after[i] & ~before[i];
  }
  return changed == 1 && found.negative_mask != 0 && tensor.attr("is_neg")().cast<bool>();
}

// torch exports a function that gives the place of the counter. The version is then found by setting it.
bool find_version(py::handle tensor, TorchLayout& found) {
  using CounterOf = std::uint32_t* const*(const Word* const* tensor);
  auto* const counter_of =
      reinterpret_cast<CounterOf*>(torch_symbol("_ZN5torch8autograd4impl15version_counterERKN2at6TensorE"));
  if (counter_of == nullptr) return false;
  const Word* const* cpp = found.cpp_tensor(tensor);
  std::uint32_t* const* counter = counter_of(cpp);
  found.counter = (reinterpret_cast<Word>(counter) - reinterpret_cast<Word>(*cpp)) / sizeof(Word);
  if (found.counter >= words_of(tensor).size() || *counter == nullptr) return false;

  const std::span parts(*counter, ::malloc_usable_size(*counter) / sizeof(std::uint32_t));
  const std::vector before(parts.begin(), parts.end());
  py::module_::import("torch.autograd.graph").attr("increment_version")(tensor);
  found.version = std::ranges::mismatch(before, parts).in1 - before.begin();
  if (found.version == parts.size()) return false;
  ++parts[found.version];
  return tensor.attr("_version").cast<std::uint32_t>() == before[found.version] + 2;
}

}  // namespace

std::optional<TorchLayout> find_torch_layout() {
  using py::literals::operator""_a;
  // A size that no count of references is likely to equal.
  constexpr int kElements = 1237;
  const py::object torch = loaded_module("torch");
  // The first launch may be in inference mode, where a new tensor has no version.
  const py::object empty = torch.attr("inference_mode")(false)(torch.attr("empty"));
  const py::object tensor = empty(kElements, "device"_a = "cpu");
  const py::object storage = tensor.attr("untyped_storage")();
  const std::span python_object(reinterpret_cast<const Word*>(tensor.ptr()),
                                Py_TYPE(tensor.ptr())->tp_basicsize / sizeof(Word));
  const auto tensor_place = place_of(tensor.attr("_cdata"), python_object);
  const auto storage_place = place_of(storage.attr("_cdata"), words_of(tensor));
  const auto data_place = place_of(storage.attr("data_ptr")(), words_of(storage));
  const auto bytes_place = place_of(storage.attr("nbytes")(), words_of(storage));
  if (!tensor_place || !storage_place || !data_place || !bytes_place) return std::nullopt;
  // Under a fake mode the storage has no memory, and any word that is zero would be taken for its address.
  if (storage.attr("data_ptr")().cast<Word>() == 0) return std::nullopt;
  TorchLayout found{
      .tensor = *tensor_place, .storage = *storage_place, .storage_data = *data_place, .storage_bytes = *bytes_place};
  if (!find_version(tensor, found) || !find_negative_flag(tensor, found)) return std::nullopt;
  return found;
}

void* torch_symbol(const char* symbol) {
  void* library = ::dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : ::dlsym(library, symbol);
}

}  // namespace cukiln::python
