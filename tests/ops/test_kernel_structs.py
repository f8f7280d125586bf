"""The host's copies of the kernels' structs have the fields of the compiled ones, in the same order."""

import re

import cukiln
from cukiln._core import ops
from support import ROOT

HEADS = {"q_heads": 2, "kv_heads": 1, "head_size": 16}
#: Between them, the kernels of these take every struct.
DESCRIPTIONS = [
    ("fused_leaky_relu", {}),
    ("upfirdn2d", {"width": 35, "pad_before": 2}),
    ("upfirdn2d", {"width": 35, "minor": 4}),
    ("upfirdn2d", {"width": 35, "up": 5}),
    ("layer_norm", {"hidden_size": 8, "backward": True}),
    ("kv_rotary_embeddings", HEADS),
    ("flash_attn_by_atoms", {**HEADS, "block_size": 16}),
    ("gdn_forward_vlk_varlen", {}),
    ("gdn_decode_mixed_qkv_global_state", {}),
]
#: The host passes these as bytes, or by the name of their one field.
WITHOUT_COPY = {"Frequencies", "Outputs"}


def field_lists(parameters):
    """The names of the fields of each struct, and of each struct within one."""
    for parameter in parameters:
        if parameter.is_struct and parameter.type.partition("<")[0] not in WITHOUT_COPY:
            yield tuple(field.name for field in parameter.fields)
            yield from field_lists(parameter.fields)


def test_each_host_struct_has_the_fields_of_one_in_the_kernels():
    header = (ROOT / "src/ops/kernel_structs.hpp").read_text()
    on_host = {
        tuple(word for word in re.findall(r"\w+", body) if word != "Argument")
        for body in re.findall(r"^struct \w+ \{(.*?)^\};", header, re.M | re.S)
    }
    described = [ops.kernels(name, {"dtype": "float16", **settings}) for name, settings in DESCRIPTIONS]
    one_of_each_template = {kernel.name.partition("<")[0]: kernel for kernels in described for kernel in kernels}
    kernels = list(one_of_each_template.values())
    cukiln.precompile(kernels, ["sm_80"])
    assert on_host == {fields for kernel in kernels for fields in field_lists(kernel.compile("sm_80").parameters)}
