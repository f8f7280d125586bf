// What the readers of all libraries' arrays share.
#include "arrays.hpp"

#include <algorithm>
#include <forward_list>
#include <vector>

namespace cukiln::python {
namespace {

// An error that is not an `Exception`, such as Ctrl-C, is thrown on.
[[gnu::cold, gnu::noinline]] const char* describe_failure(Arrays& arrays, py::handle value,
                                                          const py::error_already_set& error) {
  if (!error.matches(PyExc_Exception)) throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
  const std::string text = py::str(error.value());
  const std::string first_line = text.substr(0, text.find('\n'));
  return arrays.keep("a " + type_of(value) + " whose memory cannot be had (" + first_line + ")");
}

}  // namespace

struct Arrays::Kept {
  std::forward_list<py::object> objects;
  std::forward_list<std::vector<std::int64_t>> extents;
  /// A list of what must outlive the kernel; null if nothing must.
  py::object owners;
};

[[gnu::noinline]] void Arrays::DeleteKept::operator()(Kept* kept) const { delete kept; }

Arrays::Kept& Arrays::kept() {
  if (!kept_) kept_.reset(new Kept());
  return *kept_;
}

const char* Arrays::read(PyObject* value, const Route& route, Tensor& view) {
  try {
    // Calling torch's reader by name lets it be inlined into the launch.
    const char* problem =
        route.exchange != nullptr ? read_torch(*this, value, route, view) : route.read(*this, value, route, view);
    if (problem == nullptr) [[likely]]
      placement_.add_device(view.device);
    return problem;
  } catch (const py::error_already_set& error) {
    return describe_failure(*this, value, error);
  }
}

py::handle Arrays::keep(py::object value) { return kept().objects.emplace_front(std::move(value)); }

std::span<std::int64_t> Arrays::allocate_extents(std::size_t count) {
  if (extents_used_ + count > extents_.size()) return kept().extents.emplace_front(count);
  extents_used_ += count;
  return std::span(extents_).subspan(extents_used_ - count, count);
}

std::span<std::int64_t> Arrays::keep_extents(py::handle numbers) {
  const py::object items = own(PySequence_Fast(numbers.ptr(), "a shape is not a sequence"));
  const std::span<std::int64_t> extents = allocate_extents(PySequence_Fast_GET_SIZE(items.ptr()));
  for (std::size_t i = 0; i < extents.size(); ++i) {
    extents[i] = PyLong_AsLongLong(PySequence_Fast_GET_ITEM(items.ptr(), i));
    if (extents[i] == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  }
  return extents;
}

std::span<std::int64_t> Arrays::keep_extents(std::span<const std::int64_t> numbers) {
  const std::span<std::int64_t> extents = allocate_extents(numbers.size());
  std::ranges::copy(numbers, extents.begin());
  return extents;
}

void Arrays::keep_for_kernel(py::handle owner) {
  py::object& owners = kept().owners;
  if (!owners) owners = py::list();
  py::reinterpret_borrow<py::list>(owners).append(owner);
}

[[gnu::noinline]] void Arrays::hand_over_owners(const Launch& config) {
  if (kept_->owners) keep_until_kernel_ends(std::move(kept_->owners), config);
}

}  // namespace cukiln::python
