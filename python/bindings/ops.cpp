// The operators as C++ has them: the caller allocates. cukiln/ops adds allocation, autograd and torch.library.
#include "operator.hpp"

namespace cukiln::ops {

// From Python, a struct is its members in this order.
static auto members(Resampling& s) { return std::tie(s.up, s.down, s.pad_before, s.pad_after); }
static auto members(NormOptions& s) {
  return std::tie(s.gamma0, s.gamma1, s.rowscale, s.colscale, s.x0_subset, s.z_subset, s.rowscale_const, s.dropout_p,
                  s.is_rms);
}
static auto members(NormInputs& s) { return std::tie(s.x0, s.x1, s.residual, s.beta0, s.beta1, s.epsilon); }
static auto members(NormState& s) { return std::tie(s.x, s.mask0, s.mask1, s.mu, s.rsigma); }
static auto members(Philox& s) { return std::tie(s.seed, s.offset, s.seed_address, s.offset_address); }
static auto members(NormCotangents& s) { return std::tie(s.dz0, s.dz1, s.dx, s.x0); }
static auto members(NormGradients& s) {
  return std::tie(s.dx0, s.dx1, s.dresidual, s.dgamma0, s.dbeta0, s.dgamma1, s.dbeta1, s.dcolscale);
}
static auto members(Batch& s) { return std::tie(s.batch_metadata, s.seq_metadata, s.tokens_to_seq, s.kv_ptrs); }
static auto members(KvWrite& s) { return std::tie(s.cache, s.q, s.k, s.v); }
static auto members(DeltaRulePrefill& s) {
  return std::tie(s.q, s.k, s.v, s.g, s.beta, s.initial_state, s.scale, s.gate_is_exp);
}
static auto members(DeltaRuleDecode& s) {
  return std::tie(s.mixed_qkv, s.a, s.b, s.a_log, s.dt_bias, s.state, s.state_indices, s.scale, s.use_qk_l2norm);
}

}  // namespace cukiln::ops

namespace cukiln::python {

void bind_ops(py::module_& module) {
  py::module_ raw = module.def_submodule("ops");
  raw.def("names", ops::names, "The names of the operators.");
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
  py::class_<ops::Compatibility>(raw, "Compatibility", "True if an operator can run; otherwise `reason` says why not.")
      .def_readonly("reason", &ops::Compatibility::reason)
      .def("__bool__", &ops::Compatibility::operator bool)
      .def("__repr__", [](const ops::Compatibility& self) {
        return self ? "<compatible>" : "<not compatible: " + self.reason + ">";
      });
  raw.def(
      "is_compatible",
      [](const std::string& name, const std::optional<std::string>& arch) {
        return unlocked([&] { return ops::is_compatible(name, arch.value_or("")); });
      },
      py::arg("name"), py::arg("arch") = py::none(),
      "Whether the operator can run on `arch`, by default the current GPU, and why not.");
  raw.attr("PHILOX_INCREMENT") = ops::kPhiloxIncrement;

  const std::string state = "x mask0 mask1 mu rsigma";
  const std::string options = "gamma0 gamma1 rowscale colscale x0_subset z_subset rowscale_const dropout_p is_rms";
  const std::string batch = "batch_metadata seq_metadata tokens_to_seq kv_ptrs";
  const std::string write = "cache q k v";
  const std::string prefill = "q k v g beta initial_state scale gate_is_exp";
  const std::string decode = "mixed_qkv a b A_log dt_bias state state_indices scale use_qk_l2norm";
  add_operator<ops::fused_bias_act>(raw, "fused_bias_act", "output signs input bias refer act grad alpha scale");
  add_operator<ops::fused_leaky_relu_backward>(raw, "fused_leaky_relu_backward",
                                               "grad_input grad_bias grad_output signs negative_slope scale allocate");
  add_operator<ops::upfirdn2d>(raw, "upfirdn2d", "output input kernel up down pad pad up down pad pad");
  add_operator<ops::layer_norm>(raw, "layer_norm", "z x weight bias epsilon is_rms");
  add_operator<ops::norm_forward>(
      raw, "norm_forward",
      "z0 z1 " + state + " x0 x1 residual beta0 beta1 epsilon " + options + " seed offset seed_address offset_address");
  add_operator<ops::norm_backward>(
      raw, "norm_backward",
      "dx0 dx1 dresidual dgamma0 dbeta0 dgamma1 dbeta1 dcolscale dz0 dz1 dx x0 " + state + " " + options + " allocate");
  add_operator<ops::ragged_embed>(raw, "ragged_embed", "out ids weight pos_weight pos_offset " + batch);
  add_operator<ops::gather_for_logits>(raw, "gather_for_logits", "out acts batch_metadata seq_metadata");
  add_operator<ops::kv_rotary_embeddings>(raw, "kv_rotary_embeddings", write + " rotary_dim theta_base " + batch);
  add_operator<ops::kv_trained_rotary_embeddings>(raw, "kv_trained_rotary_embeddings", write + " inv_freq " + batch);
  add_operator<ops::linear_kv_copy>(raw, "linear_kv_copy", write + " " + batch);
  add_operator<ops::top_k_gating>(raw, "top_k_gating",
                                  "expert_counts scores assignments offsets logits batch_metadata");
  add_operator<ops::moe_scatter>(raw, "moe_scatter",
                                 "moe_input cumsums mapped_slots acts expert_counts assignments offsets");
  add_operator<ops::moe_gather>(raw, "moe_gather", "out moe_output scores mapped_slots expert_counts normalize");
  add_operator<ops::build_atoms>(raw, "build_atoms", "atoms batch_metadata seq_metadata kv_ptrs q_block kv_block");
  add_operator<ops::flash_attn_by_atoms>(raw, "flash_attn_by_atoms",
                                         "out q k v atoms softmax_scale is_causal allocate");
  add_operator<ops::gdn_forward>(raw, "gdn_forward", "output final_state " + prefill + " allocate");
  add_operator<ops::gdn_forward_vlk_varlen>(raw, "gdn_forward_vlk_varlen",
                                            "output final_state " + prefill + " cu_seqlens allocate");
  add_operator<ops::validate_cu_seqlens>(raw, "validate_cu_seqlens", "cu_seqlens tokens");
  add_operator<ops::gdn_decode_mixed_qkv_global_state>(raw, "gdn_decode_mixed_qkv_global_state", "output " + decode);
  add_operator<ops::gdn_decode_mixed_qkv_ddtree_state>(
      raw, "gdn_decode_mixed_qkv_ddtree_state", "output " + decode + " parent_ids num_accepted_tokens cu_seqlens");
}

}  // namespace cukiln::python
