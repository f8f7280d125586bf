"""`cukiln.torch.op` under autograd and the compiler. Python functions take the kernels' place, on the CPU."""

import json

import cukiln
import pytest
import torch
from support import python, write
from torch.utils.checkpoint import checkpoint

PROGRAM = cukiln.Program("""
#include <ATen/cuda/CUDAGraphsUtils.cuh>
struct Options { int n; at::PhiloxCudaState philox; };
__global__ void plain(const float* x, float* y, int state) {}
__global__ void direct(const float* x, float* y, at::PhiloxCudaState state) {}
__global__ void nested(const float* x, float* y, Options state) {}
__global__ void seeded(const float* x, float* y, unsigned long long state) {}
""")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def compiled(function, **options):
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def declare(kernel, stand_in, state=lambda *_: 0, **options):
    return cukiln.torch.op(
        "tests::on_cpu", PROGRAM.kernel(kernel), lambda *_: {"kernel": stand_in}, derived={"state": state}, **options
    )


def copy(x, y, state):
    y.data.copy_(x)


def draw_mask(x, y, state):
    y.bernoulli_(0.5)


@pytest.mark.parametrize("trained", ["x", "y"])
def test_an_operator_that_mutates_refuses_tensors_that_require_grad(trained):
    operator = declare("plain", copy)
    x, y = (torch.full((4,), 2.0 if name == "x" else 0.0, requires_grad=name == trained) for name in "xy")
    with pytest.raises(cukiln.ArgumentError, match=f"`{trained}` requires grad"):
        operator(x, y)
    with pytest.raises(Exception, match=f"`{trained}` requires grad"):
        compiled(lambda x, y: operator(x * 1, y * 1))(x, y)
    assert not y.any()
    version = y._version
    with torch.no_grad():
        operator(x, y)
    assert torch.equal(x, y)
    assert y._version > version


def masker(kernel, mutates):
    if not mutates:
        return declare(kernel, draw_mask, outputs={"y": torch.empty_like})
    operator = declare(kernel, draw_mask)

    def mask_for(x):
        mask = torch.zeros_like(x)
        operator(x, mask)
        return mask

    return mask_for


@pytest.mark.parametrize("is_checkpointed", [False, True])
@pytest.mark.parametrize(
    ("kernel", "mutates"), [("direct", False), ("nested", False), ("seeded", False), ("direct", True)]
)
def test_compiled_random_calls_stay_apart_and_are_recomputed_alike(kernel, mutates, is_checkpointed):
    mask_for = masker(kernel, mutates)

    def block(x):
        same = x.detach()
        return x * mask_for(same) + 2 * x * mask_for(same)

    x = torch.ones(1000, requires_grad=True)
    y = compiled(lambda x: checkpoint(block, x, use_reentrant=False) if is_checkpointed else block(x))(x)
    assert y.unique().tolist() == [0, 1, 2, 3]
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)


def test_a_compiled_random_operator_mutates_a_view_of_an_input():
    operator, rows = declare("direct", draw_mask), torch.full((2, 1000), 7.0)
    compiled(lambda rows: operator(None, rows[1]))(rows)
    assert [row.unique().tolist() for row in rows] == [[7], [0, 1]]


def test_an_operator_with_no_random_state_is_not_random():
    declare("plain", copy, outputs={"y": torch.empty_like})
    assert torch.Tag.nondeterministic_seeded not in torch.ops.tests.on_cpu.default.tags


def test_random_numbers_that_the_compiler_cannot_know_of_are_refused():
    operator = declare("plain", copy, lambda *_: cukiln.torch.philox_state(4)["offset_"]["val"])
    with pytest.raises(cukiln.ArgumentError, match="draws random numbers, but was compiled"):
        compiled(lambda x, y: operator(x, y))(torch.ones(4), torch.ones(4))


def settings_in_cache_keys(backward, output=torch.empty_like, dynamic=False, **options):
    """The compiler's settings at the moment when it would look in its caches."""
    from torch._inductor import config

    seen = []

    def backend(graph, inputs):
        seen.append(repr(config.save_config_portable()))
        return graph

    operator = declare("plain", copy, outputs={"y": output}, backward=backward, **options)
    torch.compiler.reset()
    model = torch.compile(lambda x: operator(x), backend=backend, fullgraph=True, dynamic=dynamic)
    model(torch.ones(4, requires_grad=True))
    return seen[0]


@pytest.mark.parametrize("dynamic", [False, True])
def test_cache_keys_follow_what_the_backward_and_the_outputs_do(dynamic):
    def scaled_by(factor):
        return lambda dy, x: dy * factor / x.numel()

    def with_table(last):
        return lambda dy, x: dy * torch.tensor([1.0] * 500 + [last] + [1.0] * 500).sum()

    backwards = [scaled_by(2), scaled_by(3), with_table(1.0), with_table(2.0)]
    keys = [settings_in_cache_keys(backward, dynamic=dynamic) for backward in backwards]
    keys.append(settings_in_cache_keys(scaled_by(2), lambda x: torch.empty_like(x).double(), dynamic))
    assert len(set(keys)) == len(keys)
    assert settings_in_cache_keys(scaled_by(2), dynamic=dynamic) == keys[0]


def test_cache_keys_tell_a_backward_that_uses_the_output_from_one_that_uses_the_input():
    backwards = [lambda dy, x, y: dy * y, lambda dy, x, y: dy * x, lambda dy, x, y: dy * y]
    first, second, third = (settings_in_cache_keys(backward, save_outputs=True) for backward in backwards)
    assert first == third != second


TRAINING = """
    import json, runpy, torch
    from torch._dynamo.utils import counters

    edited = runpy.run_path("edited.py")
    operator = cukiln.torch.op(
        "tests::edited",
        cukiln.Program("__global__ void k(const float* x, float* y) {}").kernel("k"),
        lambda x: {"kernel": lambda x, y: y.copy_(x)},
        outputs={"y": lambda x: torch.empty_like(x, dtype=edited["DTYPE"])},
        backward=lambda dy, x: edited["helper"](dy),
    )
    x = torch.ones(8, requires_grad=True)
    results = []
    for model in (lambda x: (torch.ops.tests.edited(x) * 5).sum(), lambda x: x.sum()):
        y = torch.compile(model, fullgraph=True)(x)
        results += [y.item(), torch.autograd.grad(y, x)[0][0].item()]
    print(json.dumps([results[:2], counters["inductor"]["fxgraph_cache_miss"]]))
"""


@pytest.mark.full
def test_a_new_process_sees_an_edit_and_otherwise_hits_torchs_caches(tmp_path):
    def train(factor, dtype):
        write(tmp_path / "edited.py", f"import torch\nDTYPE = torch.{dtype}\nhelper = lambda dy: {factor} * dy\n")
        settings = {"TORCHINDUCTOR_CACHE_DIR": tmp_path / "inductor", "TORCHINDUCTOR_FX_GRAPH_CACHE": 1}
        return json.loads(python(TRAINING, env=settings).stdout)

    assert train(2, "float32")[0] == [40, 10]
    assert train(2, "float32") == [[40, 10], 0]
    assert train(3, "float32")[0] == [40, 15]
    assert train(3, "float64")[0] == [40, 15]
