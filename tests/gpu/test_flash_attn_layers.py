"""FlashAttention's own Python layers, unchanged, with `cukiln.ops` in the place of their extension.

Its source package ships no tests of the norms. So each layer is compared with a formula in float64, and with the
function of the same name in `cukiln.ops`.
"""

import importlib
import inspect
import itertools
import sys
from types import ModuleType, SimpleNamespace

import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near
from gpu.norm_formula import normalised
from library_kernels import fetched

BATCH, LENGTH, P = 4, 33, 0.37
HALF, BFLOAT, FLOAT = torch.float16, torch.bfloat16, torch.float32
#: The input's, the residual's and the weights', with a width for each.
CONFIGURATIONS = [
    (HALF, HALF, HALF, 192),
    (BFLOAT, FLOAT, BFLOAT, 3000),
    (HALF, FLOAT, FLOAT, 8192),
    (FLOAT, FLOAT, HALF, 768),
]
each_configuration = pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=lambda values: str(values[-1]))
each_kind = pytest.mark.parametrize("kind", ["layer", "rms"])


@pytest.fixture
def theirs(monkeypatch):
    """The public names of flash_attn.ops.layer_norm and flash_attn.ops.rms_norm."""
    (folder,) = fetched("whole/flash_attn-2.8.3.post2/flash_attn")
    # The package's own __init__.py would import the extension for attention.
    package = ModuleType("flash_attn")
    package.__path__ = [str(folder)]
    monkeypatch.setitem(sys.modules, "flash_attn", package)
    monkeypatch.setitem(sys.modules, "dropout_layer_norm", ops)
    modules = [importlib.import_module(f"flash_attn.ops.{name}") for name in ("layer_norm", "rms_norm")]
    return SimpleNamespace(
        **{name: value for module in modules for name, value in vars(module).items() if name in ops.__all__}
    )


def random_tensor(dtype, *shape):
    return torch.randn(shape, device="cuda").to(dtype).requires_grad_()


def check(theirs, name, formula, arguments, **options):
    """`formula` takes the masks that the layer returned, and then its arguments in float64. It gives z and x."""
    inputs = [value for value in arguments if isinstance(value, torch.Tensor) and value.requires_grad]

    def run(layers):
        torch.manual_seed(1)
        results = getattr(layers, name)(*arguments, **options)
        results = results if isinstance(results, tuple) else (results,)
        values = [result for result in results if result is not None and result.is_floating_point()]
        cotangents = [torch.randn_like(value) for value in values]
        return results, values, cotangents, torch.autograd.grad(values, inputs, cotangents)

    results, values, cotangents, gradients = run(theirs)
    our_results, _, _, our_gradients = run(ops)
    torch.testing.assert_close(our_results, results, rtol=0, atol=0)
    assert_near(our_gradients, gradients, arguments[0].dtype, roundings=2)

    masks = [result for result in results if result is not None and result.dtype == torch.uint8]
    exact = [
        value.double() if isinstance(value, torch.Tensor) and value.is_floating_point() else value
        for value in arguments
    ]
    expected = formula(masks, *exact)[: len(values)]
    assert_near(values, expected, FLOAT)
    expected_gradients = torch.autograd.grad(expected, inputs, [cotangent.double() for cotangent in cotangents])
    assert_near(gradients, expected_gradients, arguments[0].dtype, roundings=3)


def test_our_functions_and_modules_take_the_same_parameters(theirs):
    def parameters(function):
        return [(parameter.name, parameter.default) for parameter in inspect.signature(function).parameters.values()]

    assert len(vars(theirs)) == 11
    for name, function in vars(theirs).items():
        assert parameters(getattr(ops, name)) == parameters(function), name


@each_configuration
def test_the_plain_norms(theirs, configuration):
    dtype, _, weight_dtype, width = configuration
    x = random_tensor(dtype, BATCH, LENGTH, width)
    gamma, beta = (random_tensor(weight_dtype, width) for _ in range(2))
    check(
        theirs,
        "layer_norm",
        lambda _, x, gamma, beta, epsilon: [normalised(x, gamma, beta, False)],
        (x, gamma, beta, 1e-5),
    )
    check(theirs, "rms_norm", lambda _, x, gamma, epsilon: [normalised(x, gamma, None, True)], (x, gamma, 1e-5))


@each_kind
@each_configuration
def test_dropout_add(theirs, kind, configuration):
    dtype, residual_dtype, weight_dtype, width = configuration

    def formula(masks, x0, residual, gamma, beta, p, epsilon, rowscale, layerscale):
        x = x0 * masks[0] / (1 - p)
        x = x if rowscale is None else x * rowscale[..., None] * layerscale
        x = x if residual is None else x + residual
        return normalised(x, gamma, beta, kind == "rms"), x

    for is_fused, prenorm in itertools.product([False, True], repeat=2):
        x0, gamma = random_tensor(dtype, BATCH, LENGTH, width), random_tensor(weight_dtype, width)
        beta = random_tensor(weight_dtype, width) if kind == "layer" else None
        arguments = (x0, None, gamma, beta, 0.0, 1e-5, None, None)
        if is_fused:
            scales = (torch.rand(BATCH, LENGTH, device="cuda").to(dtype), random_tensor(weight_dtype, width))
            arguments = (x0, random_tensor(residual_dtype, *x0.shape), gamma, beta, P, 1e-5, *scales)
        options = {"prenorm": prenorm, "residual_in_fp32": residual_dtype == FLOAT, "return_dropout_mask": True}
        check(theirs, f"dropout_add_{kind}_norm", formula, arguments, **options)


@each_kind
@each_configuration
def test_subsets(theirs, kind, configuration):
    dtype, residual_dtype, weight_dtype, width = configuration
    kept, wanted = torch.tensor([[1, 0, 1, 1], [0, 1, 1, 0]], device="cuda").bool()

    def subset(samples):
        rows = samples.repeat_interleave(LENGTH)
        return (rows.cumsum(0) * rows).int().view(BATCH, LENGTH)

    def formula(masks, x0, residual, gamma, beta, p, epsilon, layerscale, *_):
        x = residual.index_add(0, kept.nonzero()[:, 0], x0 * masks[0] / (1 - p) * layerscale * 1.5)
        return normalised(x, gamma, beta, kind == "rms")[wanted], x

    x0, residual = random_tensor(dtype, 3, LENGTH, width), random_tensor(residual_dtype, BATCH, LENGTH, width)
    gamma, beta, layerscale = (random_tensor(weight_dtype, width) for _ in range(3))
    arguments = (x0, residual, gamma, beta, P, 1e-5, layerscale, subset(kept), subset(wanted), 1.5, 2 * LENGTH)
    for prenorm in (False, True):
        check(theirs, f"dropout_add_{kind}_norm_subset", formula, arguments, prenorm=prenorm, return_dropout_mask=True)


@each_kind
@each_configuration
def test_the_parallel_residual(theirs, kind, configuration):
    dtype, residual_dtype, weight_dtype, width = configuration

    def formula(masks, x0, x1, residual, gamma0, beta0, gamma1, beta1, p, epsilon):
        x = (x0 * masks[0] + (0 if x1 is None else x1 * masks[1])) / (1 - p) + residual
        weights = [(gamma, beta) for gamma, beta in [(gamma0, beta0), (gamma1, beta1)] if gamma is not None]
        return *(normalised(x, gamma, beta, kind == "rms") for gamma, beta in weights), x

    x0, x1, residual = (random_tensor(each, BATCH, LENGTH, width) for each in (dtype, dtype, residual_dtype))
    weights = [random_tensor(weight_dtype, width) for _ in range(4)]
    for arguments, prenorm in [
        ((x0, x1, residual, *weights, P, 1e-5), True),
        ((x0, None, residual, *weights[:2], None, None, P, 1e-5), False),
    ]:
        name = f"dropout_add_{kind}_norm_parallel_residual"
        check(theirs, name, formula, arguments, prenorm=prenorm, return_dropout_mask=True)


@pytest.mark.parametrize("name", ["DropoutAddLayerNorm", "DropoutAddRMSNorm", "RMSNorm"])
def test_our_modules_load_their_weights_and_give_their_results(theirs, name):
    their_module, our_module = (getattr(layers, name)(768, device="cuda") for layers in (theirs, ops))
    for parameter in their_module.parameters():
        torch.nn.init.normal_(parameter)
    our_module.load_state_dict(their_module.state_dict())
    inputs = torch.randn(1 if name == "RMSNorm" else 2, BATCH, LENGTH, 768, device="cuda").unbind()
    assert torch.equal(our_module(*inputs), their_module(*inputs))
