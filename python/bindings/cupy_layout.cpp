// cukiln is compiled against no release of CuPy, so the layout of its objects is found by experiment, as torch's is:
// make an array of known values, and look for them in its object. The array's memory is made up and never touched.
#include "cupy_layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

namespace cukiln::python {
namespace {

// Values that nothing else in the objects is likely to equal.
constexpr Word kAddress = 0x7e57'0000'1200;
constexpr std::uint32_t kDevice = 1237;
constexpr std::array<Word, 3> kShape{3, 5, 7};

std::span<const Word> words_of(py::handle object) {
  return {reinterpret_cast<const Word*>(object.ptr()), Py_TYPE(object.ptr())->tp_basicsize / sizeof(Word)};
}

// The first place that `matches`.
template <class Matches>
std::optional<std::size_t> find_place(std::size_t count, const Matches& matches) {
  for (std::size_t place = 0; place < count; ++place) {
    if (matches(place)) return place;
  }
  return std::nullopt;
}

std::optional<std::size_t> place_of(py::handle value, std::span<const Word> words) {
  return find_place(words.size(), [&](std::size_t place) { return words[place] == std::bit_cast<Word>(value.ptr()); });
}

// A vector starts with the addresses of its first element and of its end.
std::optional<std::size_t> place_of_shape(std::span<const Word> words) {
  constexpr Word kLowestAddress = 1 << 16;
  return find_place(words.size() - 1, [&](std::size_t place) {
    if (words[place] < kLowestAddress || words[place + 1] - words[place] != sizeof kShape) return false;
    return std::ranges::equal(std::span(std::bit_cast<const Word*>(words[place]), kShape.size()), kShape);
  });
}

// The flag is the only bit that is set in a row-major array, and is neither in a column-major one nor an address.
bool find_contiguous_flag(std::span<const Word> row_major, std::span<const Word> column_major, CupyLayout& found) {
  constexpr Word kLowBitsOfHalves = 0x1'0000'0001;
  int matches = 0;
  for (std::size_t place = sizeof(PyObject) / sizeof(Word); place < row_major.size(); ++place) {
    const bool holds_flags = ((row_major[place] | column_major[place]) & ~kLowBitsOfHalves) == 0;
    const Word mask = holds_flags ? row_major[place] & ~column_major[place] : 0;
    if (mask == 0) continue;
    matches += std::popcount(mask);
    found.contiguous_flag = place;
    found.contiguous_mask = mask;
  }
  return matches == 1;
}

}  // namespace

std::optional<CupyLayout> find_cupy_layout() {
  using py::literals::operator""_a;
  const py::object cupy = loaded_module("cupy");
  const py::object cuda = cupy.attr("cuda");
  const py::object unowned = cuda.attr("UnownedMemory")(kAddress, 1 << 20, py::none(), kDevice);
  const py::object memory = cuda.attr("MemoryPointer")(unowned, 0);
  const auto make_array = [&](const char* order) {
    return cupy.attr("ndarray")(py::make_tuple(kShape[0], kShape[1], kShape[2]), "float32", memory, "order"_a = order);
  };
  const py::object row_major = make_array("C");
  const py::object column_major = make_array("F");

  const std::span<const Word> in_array = words_of(row_major);
  const std::span<const Word> in_memory = words_of(memory);
  const auto dtype = place_of(row_major.attr("dtype"), in_array);
  const auto shape = place_of_shape(in_array);
  const auto memory_place = place_of(memory, in_array);
  const auto address = find_place(in_memory.size(), [&](std::size_t place) { return in_memory[place] == kAddress; });
  const auto device = find_place(
      in_memory.size(), [&](std::size_t place) { return static_cast<std::uint32_t>(in_memory[place]) == kDevice; });
  if (!dtype || !shape || !memory_place || !address || !device) return std::nullopt;
  CupyLayout found{.dtype = *dtype, .shape = *shape, .memory = *memory_place, .address = *address, .device = *device};
  if (!find_contiguous_flag(in_array, words_of(column_major), found)) return std::nullopt;
  return found;
}

}  // namespace cukiln::python
