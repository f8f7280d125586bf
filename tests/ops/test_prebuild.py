"""The operators compile for each architecture with no GPU, from their descriptions."""

import cukiln
import pytest
from cukiln import ops
from support import ROOT, python, tool, tool_json, with_driver, write

HALF = {"dtype": "bfloat16"}
HEADS = {**HALF, "kv_heads": 8, "head_size": 128}

#: The variants that the benchmarks run.
BENCHMARKED = [
    ("fused_leaky_relu", {"dtype": "float16", "backward": True}),
    ("upfirdn2d", {"dtype": "float16", "width": 64, "up": 2, "pad_before": 2, "pad_after": 1, "backward": True}),
    ("upfirdn2d", {"dtype": "float32", "width": 1024, "pad_before": 2, "pad_after": 1}),
    ("layer_norm", {**HALF, "hidden_size": 8192, "backward": True}),
    ("dropout_add_rms_norm", {**HALF, "hidden_size": 4096, "prenorm": True, "backward": True}),
    (
        "dropout_add_layer_norm",
        {**HALF, "hidden_size": 1024, "dropout": True, "residual_dtype": "float32", "prenorm": True, "backward": True},
    ),
    ("ragged_embed", {**HALF, "pos_weight": True}),
    ("gather_for_logits", HALF),
    ("kv_rotary_embeddings", {**HEADS, "q_heads": 32}),
    ("linear_kv_copy", HEADS),
    ("top_k_gating", {**HALF, "experts": 128}),
    ("moe_scatter", {**HALF, "experts": 128}),
    ("moe_gather", {**HALF, "k": 8}),
    ("flash_attn_by_atoms", {**HEADS, "q_heads": 32, "block_size": 64}),
    ("gdn_forward", HALF),
    ("gdn_decode_mixed_qkv_global_state", HALF),
]
OTHERS = [
    ("upfirdn2d", {"dtype": "float64", "width": 33, "taps": 12, "down": 3}),
    ("upfirdn2d", {**HALF, "width": 16, "minor": 24, "up": 3, "pad_before": -1}),
    ("rms_norm", {"dtype": "float32", "hidden_size": 65535, "backward": True}),
    (
        "dropout_add_layer_norm_subset",
        {"dtype": "float16", "hidden_size": 7, "layerscale": True, "dropout": True, "backward": True},
    ),
    (
        "dropout_add_rms_norm_parallel_residual",
        {**HALF, "weight_dtype": "float32", "hidden_size": 5120, "dropout": True, "backward": True},
    ),
    (
        "kv_trained_rotary_embeddings",
        {"dtype": "float16", "q_heads": 71, "kv_heads": 1, "head_size": 80, "rotary_dim": 20},
    ),
    ("flash_attn_by_atoms", {"dtype": "float16", "q_heads": 29, "kv_heads": 1, "head_size": 256, "block_size": 48}),
    ("gdn_decode_mixed_qkv_ddtree_state", {"dtype": "float16", "state_dtype": "bfloat16"}),
]


def kernels_for(arch, descriptions):
    is_old = int(arch[3:].rstrip("a")) < 80
    kernels = []
    for name, settings in descriptions:
        if not (is_old and name == "flash_attn_by_atoms"):
            kernels += ops.kernels(name, **settings, **({"chunked": False} if is_old and name == "gdn_forward" else {}))
    return kernels


@pytest.mark.parametrize("arch", ["sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120a"])
def test_the_benchmarked_variants_compile_with_no_spills(arch):
    kernels = kernels_for(arch, BENCHMARKED)
    cukiln.precompile(kernels, [arch])
    assert {
        kernel.name: spilt for kernel in kernels if (spilt := kernel.compile(arch).resources.spill_store_bytes)
    } == {}


@pytest.mark.parametrize("arch", ["sm_75", "sm_89", "sm_90a"])
def test_unusual_variants_compile(arch):
    assert cukiln.precompile(kernels_for(arch, OTHERS), [arch]).compiled > len(OTHERS)


@pytest.mark.parametrize("arch", ["sm_80", "compute_90"])
def test_portable_code_fits_the_shared_memory_of_every_gpu_that_may_run_it(arch):
    kernels = kernels_for(
        "sm_80",
        [("flash_attn_by_atoms", {**HEADS, "q_heads": 8, "head_size": 256, "block_size": 64}), ("gdn_forward", HALF)],
    )
    sizes = [constants["shared"] for kernel in kernels if "shared" in (constants := kernel.compile(arch).constants)]
    assert [size <= 99 << 10 for size in sizes] == [True, True, True]


def test_the_delta_rule_compiles_for_sm_70_with_nvrtc_12(monkeypatch):
    monkeypatch.setenv("CUKILN_NVRTC", str(ROOT / "build/toolchains/12.4/nvidia/cuda_nvrtc/lib"))
    names = [name for name in ops.names() if name.startswith("gdn_decode")]
    kernels = kernels_for("sm_70", [(name, {"dtype": "float16"}) for name in ["gdn_forward", *names]])
    assert [kernel.compile("sm_70").arch for kernel in kernels] == ["sm_70"] * 4
    assert ops.is_compatible("gdn_forward", "sm_70")


def test_a_manifest_builds_a_bundle_that_makes_an_operator_compatible(tmp_path):
    text = 'archs = ["sm_80"]\n[[operator]]\nname = "rms_norm"\ndtype = ["float16", "bfloat16"]\nhidden_size = 768\n'
    tool("bundle", "create", write(tmp_path / "cukiln.toml", text), "-o", "ops.kiln")
    # In a new process with an empty cache, since an entry in memory or on disk would serve too.
    bare = {"CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": tmp_path / "empty"}
    assert "no NVRTC" in python("print(cukiln._core.ops.is_compatible('rms_norm', 'sm_80'))", env=bare).stdout
    code = """
        ops = cukiln._core.ops
        print([bool(ops.is_compatible("rms_norm", arch)) for arch in ("sm_80", "sm_86", "sm_90")])
        print(ops.kernels("rms_norm", {"dtype": "float16", "hidden_size": 768})[0].compile("sm_80").origin)
    """
    assert python(code, env={**bare, "CUKILN_BUNDLES": tmp_path / "ops.kiln"}).stdout == "[True, True, False]\nbundle\n"


@pytest.mark.parametrize("store", ["CUKILN_CACHE_DIR", "CUKILN_BUNDLES"])
def test_with_no_compiling_the_operators_in_a_warm_cache_are_compatible(tmp_path, store):
    text = """archs = ["sm_90a"]
        operator = [
            {name = "linear_kv_copy", dtype = "float16", kv_heads = 2, head_size = 64},
            {name = "rms_norm", dtype = "float16", hidden_size = 64},
        ]"""
    tool("warm", write(tmp_path / "cukiln.toml", text), env={"CUKILN_CACHE_DIR": tmp_path / "warm"})
    settings = {store: tmp_path / "warm", "CUKILN_COMPILE": "never"}

    def compatible(devices):
        (report,) = tool_json("doctor", env={**with_driver(devices), **settings}, status=None)
        return {name for name, verdict in report["operators"].items() if verdict["compatible"]}

    assert compatible("90") == {"build_atoms", "linear_kv_copy", *(name for name in ops.names() if "rms" in name)}
    assert compatible("80") == {"build_atoms"}
    code = "print(bool(cukiln._core.ops.is_compatible('rms_norm')))"
    assert python(code, env={**with_driver("90"), **settings}).stdout == "True\n"


def test_an_absent_bundle_leaves_an_operator_to_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CUKILN_BUNDLES", str(tmp_path / "absent.kiln"))
    assert ops.is_compatible("layer_norm", "sm_80")


def test_a_bundle_of_another_text_does_not_make_an_operator_compatible(tmp_path):
    source = write(tmp_path / "moe.cu", "template <int N> __global__ void gather() {}")
    text = (
        f'archs = ["sm_87"]\n[[program]]\nname = "cukiln/moe.cu"\nsource = "{source.name}"\nkernels = ["gather<1>"]\n'
    )
    tool("bundle", "create", write(tmp_path / "cukiln.toml", text), "-o", "old.kiln")
    settings = {"CUKILN_BUNDLES": tmp_path / "old.kiln", "CUKILN_COMPILE": "never"}
    code = "print(cukiln._core.ops.is_compatible('moe_gather', 'sm_87').reason)"
    assert "no bundle or cache has it" in python(code, env=settings).stdout


def test_is_compatible_says_why_not():
    assert ops.is_compatible("flash_attn_by_atoms", "8.0")
    assert "sm_80" in ops.is_compatible("flash_attn_by_atoms", "sm_75").reason
    assert not ops.is_compatible("layer_norm", "sm_70")
    with pytest.raises(cukiln.ArgumentError, match="no operator `norm`"):
        ops.is_compatible("norm")
    (report,) = tool_json("doctor", env=with_driver("75"))
    assert [name for name, verdict in report["operators"].items() if not verdict["compatible"]] == [
        "flash_attn_by_atoms"
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dtype": "int32", "hidden_size": 8}, "`dtype` is int32"),
        (HALF, "`hidden_size` is missing"),
        ({**HALF, "hidden_size": 8, "backwards": True}, "backward"),
    ],
)
def test_a_wrong_description_names_its_key(settings, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        ops.kernels("layer_norm", **settings)
