// FlashInfer's attention for one query of each head, with the arguments that its own dispatch picks for a head of 128
// and groups of 4.
#include <flashinfer/attention/decode.cuh>
#include <flashinfer/attention/default_decode_params.cuh>
#include <flashinfer/attention/variants.cuh>

using Params = flashinfer::SingleDecodeParams<half, half, half>;
using Variant = flashinfer::DefaultAttention<false, false, false, false>;
