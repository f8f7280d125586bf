// The operators as C++ has them: the caller allocates. cukiln/ops adds allocation, autograd and torch.library.
#include "operator.hpp"

namespace cukiln::python {

void bind_ops(py::module_& module) {
  py::module_ raw = module.def_submodule("ops");
  raw.def("names", ops::names);
  raw.def("kernels", [](const std::string& name, const py::dict& given) {
    std::map<std::string, std::string> settings;
    for (const auto& [key, value] : given) {
      const DType dtype = to_dtype(value);
      settings[py::str(key)] =
          dtype != DType::other ? std::string(dtype_name(dtype)) : to_code(value, std::string(py::str(key)));
    }
    py::list kernels;
    for (Kernel& kernel : ops::kernels(name, settings)) kernels.append(wrap_kernel(std::move(kernel)));
    return kernels;
  });
  add_operator<ops::fused_bias_act>(raw, "fused_bias_act",
                                    {"output", "input", "bias", "refer", "act", "grad", "alpha", "scale"});
}

}  // namespace cukiln::python
