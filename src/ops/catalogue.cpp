// The table of the operators, by the names that manifests, `ops::kernels` and `ops::is_compatible` take.
#include "ops/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>

#include "ops/norm_variant.hpp"
#include "ops/variants.hpp"
#include "util/text.hpp"

namespace cukiln::ops {
namespace {

struct Operator {
  std::string_view name;
  std::vector<Kernel> (*list_kernels)(Description&);
  std::span<const Template> main_kernels;
  /// The oldest architecture that it runs on.
  std::uint32_t sm = 70;
};

std::vector<Kernel> list_nothing(Description& /*description*/) { return {}; }

template <Normalisation kNormalisation, NormFusion kFusion>
std::vector<Kernel> list_one_norm(Description& description) {
  return list_norm(description, kNormalisation, kFusion);
}

bool is_layer_norm_instance(std::string_view instance) { return !is_rms_instance(instance); }

constexpr std::array kBiasActMain{Template{"bias_act.cu", "bias_act"}};
constexpr std::array kUpfirdnMain{Template{"upfirdn2d.cu", "upfirdn_tiled"},
                                  Template{"upfirdn2d_staged.cu", "upfirdn_staged"},
                                  Template{"upfirdn2d.cu", "upfirdn_any"}};
constexpr std::array kLayerNormMain{Template{"norm_forward.cu", "norm_forward", is_layer_norm_instance}};
constexpr std::array kRmsNormMain{Template{"norm_forward.cu", "norm_forward", is_rms_instance}};
constexpr std::array kEmbedMain{Template{"ragged_rows.cu", "embed"}};
constexpr std::array kGatherLastMain{Template{"ragged_rows.cu", "gather_last"}};
constexpr std::array kRotaryMain{Template{"kv_write.cu", "kv_write"}};
constexpr std::array kKvCopyMain{Template{"ragged_rows.cu", "kv_copy"}};
constexpr std::array kGatingMain{Template{"moe.cu", "top_k_gating"}};
constexpr std::array kScatterMain{Template{"moe.cu", "scatter"}};
constexpr std::array kGatherMain{Template{"moe.cu", "gather"}};
constexpr std::array kAttentionMain{Template{"attention.cu", "attend_long"}};
constexpr std::array kPrefillMain{Template{"delta_rule_steps.cu", "delta_rule_recurrent"},
                                  Template{"delta_rule_scan.cu", "scan_segments"}};
constexpr std::array kDecodeMain{Template{"delta_rule_steps.cu", "delta_rule_decode"}};
constexpr std::array kTreeDecodeMain{Template{"delta_rule_steps.cu", "delta_rule_tree"}};

constexpr auto kOperators = std::to_array<Operator>({
    {"fused_bias_act", list_bias_act, kBiasActMain},
    {"fused_leaky_relu", list_leaky_relu, kBiasActMain},
    {"upfirdn2d", list_upfirdn2d, kUpfirdnMain},
    {"layer_norm", list_one_norm<Normalisation::layer, NormFusion::none>, kLayerNormMain},
    {"rms_norm", list_one_norm<Normalisation::rms, NormFusion::none>, kRmsNormMain},
    {"dropout_add_layer_norm", list_one_norm<Normalisation::layer, NormFusion::dropout_add>, kLayerNormMain},
    {"dropout_add_rms_norm", list_one_norm<Normalisation::rms, NormFusion::dropout_add>, kRmsNormMain},
    {"dropout_add_layer_norm_subset", list_one_norm<Normalisation::layer, NormFusion::subset>, kLayerNormMain},
    {"dropout_add_rms_norm_subset", list_one_norm<Normalisation::rms, NormFusion::subset>, kRmsNormMain},
    {"dropout_add_layer_norm_parallel_residual", list_one_norm<Normalisation::layer, NormFusion::parallel_residual>,
     kLayerNormMain},
    {"dropout_add_rms_norm_parallel_residual", list_one_norm<Normalisation::rms, NormFusion::parallel_residual>,
     kRmsNormMain},
    {"ragged_embed", list_embed, kEmbedMain},
    {"gather_for_logits", list_gather_for_logits, kGatherLastMain},
    {"kv_rotary_embeddings", list_kv_rotary, kRotaryMain},
    {"kv_trained_rotary_embeddings", list_kv_rotary, kRotaryMain},
    {"linear_kv_copy", list_kv_copy, kKvCopyMain},
    {"top_k_gating", list_gating, kGatingMain},
    {"moe_scatter", list_moe_scatter, kScatterMain},
    {"moe_gather", list_moe_gather, kGatherMain},
    {"build_atoms", list_nothing, {}},
    {"flash_attn_by_atoms", list_attention, kAttentionMain, kTensorCoreSm},
    {"gdn_forward", list_prefill, kPrefillMain},
    {"gdn_forward_vlk_varlen", list_varlen_prefill, kPrefillMain},
    {"gdn_decode_mixed_qkv_global_state", list_decode, kDecodeMain},
    {"gdn_decode_mixed_qkv_ddtree_state", list_tree_decode, kTreeDecodeMain},
});

const Operator& find_operator(const std::string& name) {
  const auto* found = std::ranges::find(kOperators, name, &Operator::name);
  if (found == kOperators.end())
    throw ArgumentError(
        fmt::format("there is no operator `{}`; there are {}", name, list_text(names(), kOperators.size())));
  return *found;
}

}  // namespace

Needs needs_of(const std::string& name) {
  const Operator& found = find_operator(name);
  return {.sm = found.sm, .main_kernels = found.main_kernels};
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const Operator& item : kOperators) all.emplace_back(item.name);
  return all;
}

std::vector<Kernel> kernels(const std::string& name, const std::map<std::string, std::string>& settings) {
  const Operator& found = find_operator(name);
  try {
    Description description(settings);
    std::vector<Kernel> result;
    for (const Kernel& kernel : found.list_kernels(description)) {
      if (std::ranges::find(result, kernel.name(), &Kernel::name) == result.end()) result.push_back(kernel);
    }
    description.check_all_read();
    return result;
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("operator {}: {}", name, error.what()));
  }
}

}  // namespace cukiln::ops
