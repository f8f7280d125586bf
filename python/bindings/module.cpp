// The extension module `cukiln._core`. Each `bind_` function is in the file of that name.
#include "bindings.hpp"
#include "extension.hpp"

PYBIND11_MODULE(_core, module) {
  namespace python = cukiln::python;
  python::bind_errors(module);
  python::bind_values(module);
  python::bind_arguments(module);
  python::bind_kernel(module);
  python::bind_future(module);
  python::bind_program(module);
  python::bind_store(module);
  python::bind_monitoring(module);
  python::bind_autotune(module);
  python::bind_philox(module);
  python::bind_xla(module);
  python::bind_ops(module);
  python::bind_torch_router(module);
  python::bind_torch_allocation(module);
  python::bind_extension(module);
  python::bind_packages(module);
  python::stop_releasing_arrays_at_exit();
}
