// The gated delta rule: prefill over whole sequences, and decoding by single steps or by trees.
//
// Prefill has two forms, and each sequence takes one by its own length. The recurrent form steps through the tokens one
// by one, in any dtype and on any GPU. The chunked form uses tensor cores, and delta_rule_chunks.cpp launches it.
// `cu_seqlens` is on the device, so it is checked there, and what a wrong one has spoilt is filled with NaN.
#include <fmt/format.h>

#include <algorithm>

#include "ops/catalogue.hpp"
#include "ops/delta_rule_chunks.hpp"
#include "ops/kernel_structs.hpp"
#include "ops/variants.hpp"

namespace cukiln::ops {
namespace {

constexpr std::int64_t kHeadSize = 128;
constexpr int kStepPack = 4;

// On sequences shorter than this, most of a chunk would be padding.
constexpr std::int64_t kShortestChunked = 16;

// The kernels that decode have one width of pack, beside single elements.
int step_pack(int aligned_pack) { return aligned_pack >= kStepPack ? kStepPack : 1; }

Launch step_launch(std::int64_t sequences, std::int64_t heads, Stream stream) {
  return {.grid = sequences * heads * kStepBlocksPerHead, .block = kStepThreads, .stream = stream};
}

// A tensor whose dtype the kernel learns at run time. `kSingles` has the order of the kernel's `Reals::Type`.
kernel_struct::Reals reals(const Tensor& tensor) {
  return {.data = tensor, .type = std::ranges::find(kSingles, tensor.dtype) - kSingles.begin()};
}

kernel_struct::Reals reals(const Optional& tensor) {
  return tensor ? reals(*tensor) : kernel_struct::Reals{.data = nullptr, .type = 0};
}

// The check of `cu_seqlens`.

// Returns the count of sequences.
std::int64_t checked_sequences(Call& call, const Tensor& cu_seqlens) {
  call.tensor(cu_seqlens).dtype(DType::int32).shape({kAny}).contiguous();
  call.require(cu_seqlens.numel() > 0, cu_seqlens, "must not be empty");
  return cu_seqlens.numel() - 1;
}

Kernel make_check_kernel(DType dtype) {
  return shipped_program("delta_rule_check.cu").kernel("mark_bad_sequences", {dtype});
}

// Overwrites with NaN those results of the launch before it that a wrong `cu_seqlens` has spoilt.
void mark_bad_sequences(const Tensor& output, const Optional& states, const Tensor& cu_seqlens, std::int64_t heads,
                        const kernel_struct::Limits& limits, Stream stream) {
  // The table is nearly always right, and then each further block only costs time.
  constexpr int kCheckBlocks = 16;
  constexpr int kCheckThreads = 256;
  if (heads == 0) return;
  const std::int64_t count = cu_seqlens.numel() - 1;
  const kernel_struct::Sequences sequences{
      .starts = cu_seqlens, .count = count, .tokens = output.numel() / (heads * kHeadSize), .length = 0};
  // With no sequences this is the call's only launch, and must wait for whatever writes the table.
  const Launch launch{.grid = kCheckBlocks, .block = kCheckThreads, .stream = stream, .pdl = count > 0};
  memoized<make_check_kernel>(output.dtype)(launch, output, states, fields(sequences), heads, fields(limits));
}

// Prefill.

Kernel make_recurrent_kernel(DType dtype) {
  return shipped_program("delta_rule_steps.cu").kernel("delta_rule_recurrent", {dtype});
}

bool has_chunked_form(DType dtype) { return dtype != DType::float32; }

// The length from which the kernels give a sequence the chunked form. A form that is launched alone takes every
// sequence, of whatever length a wrong table makes it.
std::int64_t shortest_chunked(const PrefillBatch& batch, bool is_chunked) {
  if (!is_chunked) return INT32_MAX;
  return batch.may_be_mixed ? kShortestChunked : 0;
}

// Returns the count of sequences. `cu_seqlens` is null for a batch of sequences of one length.
std::int64_t checked_prefill(Call& call, const Tensor& output, const Optional& final_state,
                             const DeltaRulePrefill& inputs, const Tensor* cu_seqlens) {
  const auto& [q, k, v, g, beta, initial_state, scale, gate_is_exp] = inputs;
  call.tensor(q).dtype(kSingles).shape({cu_seqlens != nullptr ? 1 : kAny, kAny, kAny, kHeadSize}).contiguous();
  call.tensor(k).like(q);
  call.tensor(v).dtype(q.dtype).shape({q.shape[0], q.shape[1], kAny, kHeadSize}).contiguous();
  const std::int64_t heads = v.shape[2];
  call.require(q.shape[2] > 0 && heads % q.shape[2] == 0, v, "must have a whole number of heads for each of q");
  call.tensor(g).dtype(kSingles).shape(v.shape.first(3)).contiguous();
  call.tensor(beta).dtype(kSingles).shape(g.shape).contiguous();
  call.tensor(output).like(v);
  const std::int64_t count = cu_seqlens != nullptr ? checked_sequences(call, *cu_seqlens) : q.shape[0];
  call.tensor(initial_state).dtype(kSingles).shape({count, heads, kHeadSize, kHeadSize}).contiguous();
  call.tensor(final_state).dtype(DType::float32).shape({count, heads, kHeadSize, kHeadSize}).contiguous();
  return count;
}

void run_prefill(Call& call, const Tensor& output, const Optional& final_state, const DeltaRulePrefill& inputs,
                 const Tensor* cu_seqlens, const Allocate& allocate, Stream stream) {
  const std::int64_t count = checked_prefill(call, output, final_state, inputs, cu_seqlens);
  const Tensor& q = inputs.q;
  const std::int64_t heads = inputs.v.shape[2];
  const std::int64_t tokens = q.shape[0] * q.shape[1];
  const auto check_table = [&] {
    if (cu_seqlens != nullptr)
      mark_bad_sequences(output, final_state, *cu_seqlens, heads, {.longest = INT32_MAX, .allows_padding = false},
                         stream);
  };
  if (count * heads == 0) return check_table();

  const bool is_varlen = cu_seqlens != nullptr;
  const PrefillBatch batch{.dtype = q.dtype,
                           .sequences = count,
                           .tokens = tokens,
                           .heads = heads,
                           .longest = q.shape[1],
                           .may_be_mixed = is_varlen && count > 1};
  const bool is_chunked = has_chunked_form(q.dtype) && batch.longest >= kShortestChunked &&
                          are_aligned(q, inputs.k, inputs.v, output) && device_info(call.device()).sm >= kTensorCoreSm;

  const kernel_struct::Reals g = reals(inputs.g);
  const kernel_struct::Reals beta = reals(inputs.beta);
  const kernel_struct::Reals initial_state = reals(inputs.initial_state);
  const kernel_struct::Sequences sequences{
      .starts = is_varlen ? *cu_seqlens : Argument(), .count = count, .tokens = tokens, .length = q.shape[1]};
  const kernel_struct::Prefill prefill{
      .out = output,
      .q = q,
      .k = inputs.k,
      .v = inputs.v,
      .g = fields(g),
      .beta = fields(beta),
      .initial_state = fields(initial_state),
      .final_state = final_state,
      .sequences = fields(sequences),
      .key_heads = q.shape[2],
      .value_heads = heads,
      .group = heads / q.shape[2],
      .shortest_chunked = shortest_chunked(batch, is_chunked),
      .scale = inputs.scale,
      .gate_is_exp = inputs.gate_is_exp,
      .is_value_major = is_varlen,
  };
  if (is_chunked) return run_chunked_prefill(prefill, batch, allocate, call.device(), stream);
  // A block can check a table with a sequence for each of its threads in one wait.
  const bool checks_table = count <= kStepThreads;
  memoized<make_recurrent_kernel>(q.dtype)(step_launch(count, heads, stream), fields(prefill), checks_table);
  if (!checks_table) check_table();
}

// Decoding.

enum class Decoding : std::uint8_t { steps, trees };

Kernel make_decode_kernel(Decoding decoding, DType dtype, DType state, int pack) {
  const char* const name = decoding == Decoding::trees ? "delta_rule_tree" : "delta_rule_decode";
  return shipped_program("delta_rule_steps.cu").kernel(name, {dtype, state, pack});
}

// Returns the count of rows.
std::int64_t checked_rows(Call& call, const Tensor& mixed) {
  call.tensor(mixed).dtype(kSingles).shape({kAny, kAny}).contiguous_rows();
  return mixed.shape[0];
}

bool has_contiguous_slots(const Tensor& state) {
  if (state.strides.empty()) return true;
  return Tensor{.shape = state.shape.subspan(1), .strides = state.strides.subspan(1)}.is_contiguous();
}

// Checks the rest of what both kinds of decoding share, and returns the count of key heads.
std::int64_t checked_key_heads(Call& call, const Tensor& output, const DeltaRuleDecode& inputs) {
  const Tensor& mixed = inputs.mixed_qkv;
  call.tensor(inputs.state).dtype(kSingles).shape({kAny, kAny, kHeadSize, kHeadSize});
  call.require(has_contiguous_slots(inputs.state), inputs.state, "must be contiguous within a slot");
  const std::int64_t heads = inputs.state.shape[1];
  const std::int64_t qk_width = mixed.shape[1] - (heads * kHeadSize);
  const std::int64_t key_heads = qk_width / (2 * kHeadSize);
  if (key_heads <= 0 || qk_width % (2 * kHeadSize) != 0 || heads % key_heads != 0) {
    call.fail(&mixed, fmt::format("has {} columns, which are not whole heads of q and k for the {} heads of `state`",
                                  mixed.shape[1], heads));
  }
  call.tensor(inputs.a).dtype(mixed.dtype).shape({mixed.shape[0], heads}).contiguous();
  call.tensor(inputs.b).like(inputs.a);
  call.tensor(inputs.a_log).dtype(DType::float32).count(heads);
  call.tensor(inputs.dt_bias).dtype(kSingles).count(heads);
  call.tensor(output).dtype(mixed.dtype).rows(mixed.shape[0] * heads, kHeadSize);
  return key_heads;
}

// Launches a grid over `count` tokens or trees. `tree_arguments` are those that only the kernel for trees has.
void run_decode(Decoding decoding, Call& call, const Tensor& output, const DeltaRuleDecode& inputs, std::int64_t count,
                Stream stream, const auto&... tree_arguments) {
  const std::int64_t key_heads = checked_key_heads(call, output, inputs);
  const Tensor& mixed = inputs.mixed_qkv;
  const Tensor& state = inputs.state;
  const std::int64_t heads = state.shape[1];
  const kernel_struct::Reals dt_bias = reals(inputs.dt_bias);
  const kernel_struct::Decode decode{
      .out = output,
      .state = strided(state),
      .mixed = strided(mixed),
      .a = inputs.a,
      .b = inputs.b,
      .a_log = inputs.a_log,
      .dt_bias = fields(dt_bias),
      .slots = inputs.state_indices,
      .mixed_stride = mixed.stride(0),
      .slot_stride = state.stride(0),
      .slot_count = state.shape[0],
      .key_heads = key_heads,
      .value_heads = heads,
      .scale = inputs.scale,
      .normalises = inputs.use_qk_l2norm,
  };
  const int pack = step_pack(widest_pack(DType::float32, {mixed.stride(0), state.stride(0)}, mixed, state));
  const Kernel& kernel = memoized<make_decode_kernel>(decoding, mixed.dtype, state.dtype, pack);
  kernel(step_launch(count, heads, stream), fields(decode), tree_arguments...);
}

Kernel described_decode_kernel(Description& description, Decoding decoding) {
  const DType dtype = description.dtype("dtype", kSingles);
  const DType state = description.dtype("state_dtype", kSingles, DType::float32);
  return make_decode_kernel(decoding, dtype, state, step_pack(pack_size(dtype)));
}

Kernel described_check_kernel(Description& description) {
  return make_check_kernel(description.dtype("dtype", kSingles));
}

}  // namespace

void gdn_forward(const Tensor& output, const Optional& final_state, const DeltaRulePrefill& prefill,
                 const Allocate& allocate, Stream stream) {
  Call call(kGdnForward, output, final_state, prefill, allocate, stream);
  run_prefill(call, output, final_state, prefill, nullptr, allocate, stream);
}

void gdn_forward_vlk_varlen(const Tensor& output, const Optional& final_state, const DeltaRulePrefill& prefill,
                            const Tensor& cu_seqlens, const Allocate& allocate, Stream stream) {
  Call call(kGdnForwardVarlen, output, final_state, prefill, cu_seqlens, allocate, stream);
  run_prefill(call, output, final_state, prefill, &cu_seqlens, allocate, stream);
}

void validate_cu_seqlens(const Tensor& cu_seqlens, std::int64_t tokens) {
  Call call(kValidateCuSeqlens, cu_seqlens, tokens);
  call.report_as(kGdnForwardVarlen.name);
  const Expect expect = call.host_tensor(cu_seqlens).dtype(DType::int32).shape({kAny}).contiguous();
  const std::span starts(static_cast<const std::int32_t*>(cu_seqlens.data), cu_seqlens.numel());
  const bool covers_tokens = !starts.empty() && starts.front() == 0 && starts.back() == tokens;
  if (!covers_tokens || !std::ranges::is_sorted(starts))
    expect.fail(fmt::format("must run from 0 to the {} tokens, and never fall", tokens));
}

void gdn_decode_mixed_qkv_global_state(const Tensor& output, const DeltaRuleDecode& decode, Stream stream) {
  Call call(kGdnDecode, output, decode, stream);
  const std::int64_t rows = checked_rows(call, decode.mixed_qkv);
  call.tensor(decode.state_indices).dtype(DType::int32).count(rows);
  run_decode(Decoding::steps, call, output, decode, rows, stream);
}

void gdn_decode_mixed_qkv_ddtree_state(const Tensor& output, const DeltaRuleDecode& decode, const Tensor& parent_ids,
                                       const Tensor& num_accepted_tokens, const Tensor& cu_seqlens, Stream stream) {
  Call call(kGdnDecodeTree, output, decode, parent_ids, num_accepted_tokens, cu_seqlens, stream);
  const std::int64_t rows = checked_rows(call, decode.mixed_qkv);
  const std::int64_t count = checked_sequences(call, cu_seqlens);
  call.tensor(decode.state_indices).dtype(DType::int32).shape({count, kAny}).contiguous();
  call.tensor(parent_ids).like(decode.state_indices);
  call.tensor(num_accepted_tokens).dtype(DType::int32).count(count);

  const std::int64_t tree_width = parent_ids.shape[1];
  const kernel_struct::Sequences sequences{.starts = cu_seqlens, .count = count, .tokens = rows, .length = 0};
  run_decode(Decoding::trees, call, output, decode, count, stream, parent_ids, num_accepted_tokens, fields(sequences),
             tree_width);
  mark_bad_sequences(output, {}, cu_seqlens, decode.state.shape[1], {.longest = tree_width, .allows_padding = true},
                     stream);
}

std::vector<Kernel> list_prefill(Description& description) {
  const DType dtype = description.dtype("dtype", kSingles);
  const bool is_chunked = description.flag("chunked", true) && has_chunked_form(dtype);
  std::vector<Kernel> listed = is_chunked ? list_chunked_prefill(dtype) : std::vector<Kernel>();
  listed.push_back(make_recurrent_kernel(dtype));
  return listed;
}

std::vector<Kernel> list_varlen_prefill(Description& description) {
  std::vector<Kernel> listed = list_prefill(description);
  listed.push_back(described_check_kernel(description));
  return listed;
}

std::vector<Kernel> list_decode(Description& description) {
  return {described_decode_kernel(description, Decoding::steps)};
}

std::vector<Kernel> list_tree_decode(Description& description) {
  return {described_decode_kernel(description, Decoding::trees), described_check_kernel(description)};
}

}  // namespace cukiln::ops
