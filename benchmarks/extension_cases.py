"""Real extensions, each with a few calls of it. extension_corpus.py builds them, and runs each case in a new process.

A case first yields the module or the library that its package's own setup.py or loader gave, and then the results of
its calls. The calls avoid atomic sums of floats, so equal code gives equal bits.
"""

import dataclasses
import importlib
import importlib.util
import sys
import types
from collections.abc import Callable
from pathlib import Path

CASES = {}


@dataclasses.dataclass
class Case:
    release: str
    run: Callable
    #: The number of its sources, which is how many compilers it can keep busy.
    files: int
    #: The folder of the setup.py to install; None for a package that builds at import.
    setup: str | None = None
    #: The folder of the package that goes on the path, beside what is installed.
    path: str | None = None
    env: dict = dataclasses.field(default_factory=dict)
    #: Pure Python packages that it imports, and that torch does not bring.
    needs: str = ""
    #: The arguments of pytest for the tests that come in its package.
    tests: tuple = ()
    #: Its build asks the GPU, and makes no kernels without one.
    needs_gpu: bool = False


def case(release, **details):
    def register(function):
        CASES[function.__name__] = Case(release, function, **details)

    return register


def part(name):
    """Imports one module of a large package, without what the packages around it import."""
    parent = ""
    for word in name.split(".")[:-1]:
        parent = f"{parent}.{word}".lstrip(".")
        package = types.ModuleType(parent)
        package.__path__ = importlib.util.find_spec(parent).submodule_search_locations
        sys.modules[parent] = package
    return importlib.import_module(name)


def libraries_beside(module):
    return sorted(Path(module.__file__).parent.glob("*.so"))


def normal(*shape, dtype="float32", grad=False):
    import torch

    return torch.randn(shape).to("cuda", getattr(torch, dtype)).requires_grad_(grad)


def uniform(*shape):
    import torch

    return torch.rand(shape).cuda()


def integers(high, *shape, dtype="int64", low=0):
    import torch

    return torch.randint(low, high, shape).to("cuda", getattr(torch, dtype))


def with_gradient(output, x):
    output.backward(normal(*output.shape).to(output.dtype))
    return [output, x.grad]


BASICSR = {"release": "basicsr-1.4.2", "path": ".", "env": {"BASICSR_JIT": "True"}}
STYLEGAN = {"release": "draggan-1.1.6", "path": "draggan/stylegan2", "needs": "requests"}
DEEPSPEED = {
    "release": "deepspeed-0.20.4",
    "path": ".",
    "env": {"DS_ACCELERATOR": "cuda"},
    "needs": "einops hjson msgpack psutil py-cpuinfo pydantic tqdm",
}
ONLY_CUDA = {"FORCE_ONLY_CUDA": "1"}


@case(**BASICSR, files=2)
def stylegan2_fused():
    module = part("basicsr.ops.fused_act.fused_act")
    yield module.fused_act_ext
    for dtype in ("float16", "float32", "float64"):
        x = normal(4, 16, 9, 9, dtype=dtype, grad=True)
        yield from with_gradient(module.fused_leaky_relu(x, normal(16, dtype=dtype)), x)


@case(**BASICSR, files=2)
def stylegan2_upfirdn2d():
    module = part("basicsr.ops.upfirdn2d.upfirdn2d")
    yield module.upfirdn2d_ext
    for up, down, size in [(1, 1, 4), (2, 1, 4), (1, 2, 4), (3, 2, 7)]:
        x = normal(2, 3, 33, 33, grad=True)
        yield from with_gradient(module.upfirdn2d(x, normal(size, size), up, down, (2, 1)), x)


@case(**BASICSR, files=3)
def deformable_convolution():
    module = part("basicsr.ops.dcn.deform_conv")
    yield module.deform_conv_ext
    yield module.deform_conv(normal(2, 4, 12, 12), normal(2, 18, 10, 10), normal(8, 4, 3, 3))


@case(**STYLEGAN, files=2)
def stylegan_ada_bias_act():
    module = importlib.import_module("torch_utils.ops.bias_act")
    assert module._init()
    yield module._plugin
    for act in ("lrelu", "tanh", "softplus", "swish"):
        x = normal(4, 16, 9, 9, dtype="float16", grad=True)
        yield from with_gradient(module.bias_act(x, normal(16, dtype="float16"), act=act, clamp=3), x)


@case(**STYLEGAN, files=2)
def stylegan_ada_upfirdn2d():
    module = importlib.import_module("torch_utils.ops.upfirdn2d")
    assert module._init()
    yield module._plugin
    x = normal(2, 3, 33, 33, grad=True)
    yield from with_gradient(module.upfirdn2d(x, normal(4, 4), up=2, padding=2), x)


def op_builder(name):
    return getattr(importlib.import_module("deepspeed.ops.op_builder"), name)().load()


@case(**DEEPSPEED, files=2)
def deepspeed_spatial():
    import torch

    module = op_builder("SpatialInferenceBuilder")
    yield module
    x = normal(2, 192, 16, 16, dtype="float16").to(memory_format=torch.channels_last)
    yield module.nhwc_bias_add_add(x, normal(192, dtype="float16"), x * x)


@case(**DEEPSPEED, files=2)
def deepspeed_adam():
    yield op_builder("FusedAdamBuilder")
    from deepspeed.ops.adam import FusedAdam

    for dtype in ("float32", "bfloat16"):
        weights = normal(100000, dtype=dtype, grad=True)
        weights.grad = normal(100000, dtype=dtype)
        FusedAdam([weights], weight_decay=0.1).step()
        yield weights


@case(**DEEPSPEED, files=2)
def deepspeed_lamb():
    yield op_builder("FusedLambBuilder")
    from deepspeed.ops.lamb import FusedLamb

    weights = normal(100000, grad=True)
    weights.grad = normal(100000)
    FusedLamb([weights]).step()
    yield weights


@case(**DEEPSPEED, files=7)
def deepspeed_quantizer():
    module = op_builder("QuantizerBuilder")
    yield module
    values, scales = module.quantize(normal(16, 4096, dtype="float16"), 16, 8, module.Asymmetric)
    yield from (values, scales, module.dequantize(values, scales, 16, 8, module.Asymmetric))


@case("flash_attn-2.8.3.post2", files=57, setup="csrc/layer_norm", path=".")
def flash_attn_layer_norm():
    module = part("flash_attn.ops.layer_norm")
    yield module.dropout_layer_norm
    x, residual = normal(64, 1024, dtype="bfloat16", grad=True), normal(64, 1024, dtype="bfloat16")
    weight, bias = normal(1024), normal(1024)
    yield from with_gradient(module.dropout_add_layer_norm(x, residual, weight, bias, 0.1, 1e-5), x)


@case(
    "causal_conv1d-1.7.0",
    files=4,
    setup=".",
    env={"CAUSAL_CONV1D_FORCE_BUILD": "TRUE"},
    needs="einops wheel",
    tests=("tests/test_causal_conv1d.py", "-k", "test_causal_conv1d_update and 2048 and not gather and not padding"),
)
def causal_conv1d():
    module = importlib.import_module("causal_conv1d")
    yield importlib.import_module("causal_conv1d_cuda")
    x = normal(2, 64, 512, dtype="float16", grad=True)
    yield from with_gradient(module.causal_conv1d_fn(x, normal(64, 4), normal(64), activation="silu"), x)


@case("mamba_ssm-2.3.2.post1", files=10, setup=".", env={"MAMBA_FORCE_BUILD": "TRUE"}, needs="wheel")
def mamba_selective_scan():
    module = importlib.import_module("selective_scan_cuda")
    yield module
    u, delta, b, c = normal(2, 8, 256), uniform(2, 8, 256), normal(2, 1, 16, 256), normal(2, 1, 16, 256)
    yield module.fwd(u, delta, -uniform(8, 16), b, c, normal(8), None, None, True)[0]


@case("torch_scatter-2.1.2", files=10, setup=".", env=ONLY_CUDA)
def torch_scatter():
    module = importlib.import_module("torch_scatter")
    yield libraries_beside(module)
    x, index = normal(1000, 8), integers(50, 1000)
    yield from module.scatter_max(x, index, 0)
    yield module.segment_csr(x, integers(1000, 30).sort().values)
    yield module.gather_coo(x[:50], index.sort().values)


@case("torch_spline_conv-1.2.2", files=7, setup=".", env=ONLY_CUDA)
def torch_spline_conv():
    module = importlib.import_module("torch_spline_conv")
    yield libraries_beside(module)
    basis, index = module.spline_basis(uniform(100, 2), integers(5, 2, low=4), integers(2, 2, dtype="uint8"), 2)
    yield from (basis, index, module.spline_weighting(normal(100, 3), normal(16, 3, 4), basis, index))


@case("torch_cluster-1.6.3", files=23, setup=".", env=ONLY_CUDA, needs="scipy")
def torch_cluster():
    module = importlib.import_module("torch_cluster")
    yield libraries_beside(module)
    points = normal(500, 3)
    yield from (module.fps(points, ratio=0.25, random_start=False), module.knn(points, normal(40, 3), 5))


@case("nerfacc-0.5.3", files=5, path=".", needs="rich", tests=("tests/test_scan.py", "tests/test_pdf.py"))
def nerfacc():
    yield importlib.import_module("nerfacc.cuda._backend")._C
    import nerfacc

    packed = nerfacc.pack_info(integers(20, 1000).sort().values, 20)
    yield from (nerfacc.inclusive_sum(uniform(1000), packed), nerfacc.exclusive_prod(uniform(1000), packed))


@case("gsplat-1.5.3", files=30, path=".", needs="rich jaxtyping")
def gsplat():
    yield importlib.import_module("gsplat.cuda._backend")._C
    import gsplat

    yield from gsplat.quat_scale_to_covar_preci(normal(100, 4), uniform(100, 3) + 0.1)
    yield gsplat.spherical_harmonics(3, normal(100, 3), normal(100, 16, 3))


@case("chamferdist-1.0.3", files=3, setup=".")
def chamfer_distance():
    module = importlib.import_module("chamferdist")
    yield importlib.import_module("chamferdist._C")
    yield module.ChamferDistance()(normal(2, 300, 3), normal(2, 200, 3), point_reduction=None, batch_reduction=None)


@case("diso-0.1.4", files=3, setup=".")
def diso():
    module = importlib.import_module("diso")
    yield module._C
    yield from module.DiffMC()(normal(12, 12, 12))


@case("dcnv4-1.0.0.post2", files=3, setup=".", needs_gpu=True)
def dcnv4():
    module = part("DCNv4.ext")
    yield module
    value, offsets = normal(1, 8, 8, 32), normal(1, 8, 8, 56)
    yield module.dcnv4_forward(value, offsets, 3, 3, 1, 1, 1, 1, 1, 1, 2, 16, 1.0, 256, 0, 8, 64, False)


@case("sam2-1.1.0", files=1, setup=".", env={"SAM2_BUILD_ALLOW_ERRORS": "0"})
def sam2_components():
    module = part("sam2._C")
    yield module
    yield from module.get_connected_componnets(integers(2, 2, 1, 32, 32, dtype="uint8"))


@case("spatial_correlation_sampler-0.5.0", files=3, setup=".")
def spatial_correlation():
    module = importlib.import_module("spatial_correlation_sampler")
    yield importlib.import_module("spatial_correlation_sampler_backend")
    x = normal(2, 8, 16, 16, grad=True)
    yield from with_gradient(module.spatial_correlation_sample(x, normal(2, 8, 16, 16), 3, 5, padding=1), x)


@case("torch-edit-distance-0.4.0", files=2, setup=".", tests=("torch_edit_distance/test.py",))
def edit_distance():
    module = importlib.import_module("torch_edit_distance_cuda")
    yield module
    texts = [integers(6, 8, 20, dtype="int32") for _ in range(2)]
    lengths = [integers(20, 8, dtype="int32", low=1) for _ in range(2)]
    yield module.levenshtein_distance(*texts, *lengths, integers(1, 1, dtype="int32"), integers(1, 0, dtype="int32"))


@case("torch-linear-assignment-0.1.0", files=3, setup=".", env={"TLA_BUILD_LEGACY_CUDA": "1"})
def linear_assignment():
    module = part("torch_linear_assignment._backend")
    yield module
    yield from module.batch_linear_assignment(uniform(16, 10, 12))


@case("torchsort-0.1.10", files=2, setup=".")
def torchsort():
    module = importlib.import_module("torchsort")
    yield libraries_beside(module)
    x = normal(8, 100, grad=True)
    yield from with_gradient(module.soft_rank(x, regularization="kl"), x)


@case("torchlpc-0.7.2", files=3, setup=".", needs_gpu=True)
def torchlpc():
    import torch

    yield part("torchlpc._C")
    yield torch.ops.torchlpc.lpc(normal(4, 200), normal(4, 200, 3) / 4, normal(4, 3))


@case("warp-rnnt-0.7.0", files=4, setup=".", needs_gpu=True, tests=("warp_rnnt/test.py",))
def warp_rnnt():
    module = part("warp_rnnt._C")
    yield module
    frames, words = integers(21, 2, dtype="int32", low=20), integers(6, 2, dtype="int32", low=5)
    yield from module.rnnt_loss(
        normal(2, 20, 6, 7).log_softmax(-1), integers(7, 2, 5, dtype="int32", low=1), frames, words
    )


@case("torch-ms-deform-attn-0.1.1", files=4, setup=".", needs="jaxtyping", tests=("tests/test_cuda_graphs.py",))
def deformable_attention():
    module = importlib.import_module("torch_ms_deform_attn")
    yield importlib.import_module("torch_ms_deform_attn._C")
    shapes, starts = integers(7, 1, 2, low=6), integers(1, 1)
    yield module.ms_deform_attn(normal(2, 36, 2, 8), shapes, starts, uniform(2, 5, 2, 1, 4, 2), uniform(2, 5, 2, 1, 4))


@case("bigvgan-2.4.1", files=2, path=".")
def bigvgan_activation():
    module = part("bigvgan.alias_free_activation.cuda.load").load()
    yield module
    yield module.forward(normal(2, 4, 300), normal(12), normal(12), normal(4), normal(4))


@case("qtorch-0.3.0", files=7, path=".", needs_gpu=True, tests=("test/test_clamp.py", "test/test_device.py"))
def qtorch():
    module = importlib.import_module("qtorch.quant.quant_function")
    yield module.quant_cuda
    yield module.float_quantize(normal(1000), 5, 2, "nearest")
    yield module.block_quantize(normal(10, 100), 6, 0, "nearest")


@case("rwkv-0.8.32", files=3, path="src", env={"RWKV_CUDA_ON": "1"})
def rwkv():
    import torch

    before = set(torch.ops.loaded_libraries)
    module = importlib.import_module("rwkv.model")
    yield sorted(torch.ops.loaded_libraries - before)
    decay, state = -uniform(64), [normal(64), uniform(64) + 1, normal(64)]
    yield from module.cuda_wkv(16, 64, decay, normal(64), normal(16, 64), normal(16, 64), *state)


@case("torch-discounted-cumsum-1.1.0", files=3, path=".", needs_gpu=True)
def discounted_cumsum():
    module = importlib.import_module("torch_discounted_cumsum.discounted_cumsum")
    yield module.torch_discounted_cumsum_cuda
    yield module.discounted_cumsum_right(normal(4, 1000), 0.99)


@case("megablocks-0.10.0", files=1, setup=".")
def megablocks():
    module = importlib.import_module("megablocks_ops")
    yield module
    yield module.histogram(integers(16, 2, 1000, dtype="int32"), 16)


@case("exllamav2-0.0.4", files=12, setup=".")
def exllamav2():
    module = importlib.import_module("exllamav2_ext")
    yield module
    x = normal(4, 2048, dtype="float16")
    module.rms_norm_(x, normal(2048, dtype="float16"), 1e-5)
    yield x
