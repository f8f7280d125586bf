"""An operator's short cuts past the dispatcher change nothing that a caller can see. Its peer is `custom_op`."""

import gc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cukiln
import pytest
import torch
from torch import Tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode


def scale(x: Tensor, factor: float) -> Tensor:
    """It reads memory as a kernel does: NumPy refuses a tensor that is lazy, wrapped or fake."""
    assert type(factor) is float
    return torch.tensor(x.detach().numpy() * factor)


def allocate(x, factor):
    return x.new_empty(x.shape)


@pytest.fixture
def ours():
    return cukiln.torch.op("ours::scale", scale, fake=allocate, backward=lambda dy, x, factor: (dy * factor, None))


@pytest.fixture
def peer():
    operator = torch.library.custom_op("peer::scale", scale, mutates_args=())
    operator.register_fake(allocate)
    operator.register_autograd(
        lambda ctx, dy: (dy * ctx.factor, None),
        setup_context=lambda ctx, inputs, output: setattr(ctx, "factor", inputs[1]),
    )
    return operator


class ShardedParameter(torch.nn.Parameter):
    """As in serving frameworks, it only adds attributes."""

    shard = 0


class Tagged(Tensor):
    """It has the default `__torch_function__`, which gives results this class."""


TENSORS = {
    "plain": lambda: torch.arange(3.0),
    "empty": lambda: torch.ones(0),
    "negative view": lambda: torch.arange(3.0)._neg_view(),
    "conjugate view": lambda: (torch.arange(3.0) * 1j).conj(),
    "lazy zeros": lambda: torch._efficientzerotensor(3),
    "meta": lambda: torch.ones(3, device="meta"),
    "parameter subclass": lambda: ShardedParameter(torch.arange(3.0)),
    "function subclass": lambda: torch.arange(3.0).as_subclass(Tagged),
    "dispatch subclass": lambda: TwoTensor(torch.arange(3.0), torch.ones(3)),
}


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("is_trained", [False, True])
@pytest.mark.parametrize("kind", TENSORS)
def test_each_kind_of_tensor_gets_the_result_and_gradient_that_custom_op_gives(ours, peer, kind, is_trained, mode):
    def outcome(operator, factor):
        x = TENSORS[kind]().requires_grad_(is_trained)
        with mode():
            y = operator(x, factor)
        gradient = torch.autograd.grad(y, x, torch.ones_like(y)) if y.requires_grad else ()
        return [(type(tensor), tensor.requires_grad, repr(tensor.detach())) for tensor in (y, *gradient)]

    ours(torch.ones(1), 2.0)
    expected = outcome(peer, 2.0)
    calls = [(ours, 2.0), (ours, 2), (torch.ops.ours.scale, 2.0), (torch.ops.ours.scale.default, 2.0)]
    assert [outcome(*call) for call in calls] == [expected] * 4


def skips_the_dispatcher(operator, *values):
    return operator._router.destination(values) in (operator._run, operator._record_run)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode, partial(torch.autocast, "cpu")])
def test_plain_calls_skip_the_dispatcher_on_any_thread(ours, mode):
    def check():
        with mode():
            return [skips_the_dispatcher(ours, x, 2.0) for x in (torch.ones(2), ShardedParameter(torch.ones(2)))]

    with ThreadPoolExecutor(1) as pool:
        assert check() == pool.submit(check).result() == [True, True]


def test_compiled_graphs_reach_the_router_of_an_operator_that_has_replaced_another():
    earlier = cukiln.torch.op("ours::scale", scale, fake=allocate)
    later = cukiln.torch.op("ours::scale", scale, fake=allocate)
    del earlier
    gc.collect()
    assert torch.ops.ours.scale.default._op is later._call


@pytest.mark.skipif("__eq__" not in vars(torch.DispatchKeySet), reason="this torch cannot compare sets of keys")
def test_a_call_whose_number_is_converted_crosses_once(ours, monkeypatch):
    monkeypatch.setattr(ours._opoverload, "redispatch", lambda *values: pytest.fail("it crossed twice"))
    for x in (torch.ones(2), ShardedParameter(torch.ones(2))):
        assert not skips_the_dispatcher(ours, x, 2)
        assert ours(x, 2).tolist() == [2, 2]


def test_the_state_of_one_thread_does_not_decide_the_calls_of_another(ours):
    x = torch.ones(2, requires_grad=True)
    with ThreadPoolExecutor(1) as pool, torch._C._AutoDispatchBelowAutograd():
        assert not ours(x, 2.0).requires_grad
        assert pool.submit(ours, x, 2.0).result().requires_grad
    assert ours(x, 2.0).requires_grad


def test_a_sequence_arrives_as_a_new_list_whatever_its_length():
    def weigh(x: Tensor, weights: list[int]) -> Tensor:
        assert type(weights) is list
        return x * sum(weights)

    operator = cukiln.torch.op("ours::weigh", weigh, fake=allocate, backward=lambda dy, x, w: (dy * sum(w), None))
    x = torch.ones((), requires_grad=True)
    assert skips_the_dispatcher(operator, x, (1, 2))
    assert not skips_the_dispatcher(operator, x, (1, 2.5))
    assert operator(x, torch.Size([1, 2])) == 3
    for length in range(200):
        weights = [1] * length
        y = operator(x, weights)
        weights.clear()
        assert y == torch.autograd.grad(y, x)[0] == length


@pytest.mark.parametrize("is_trained", [False, True])
@pytest.mark.parametrize("base", [TorchDispatchMode, TorchFunctionMode])
def test_a_mode_sees_the_call_once_and_nothing_inside_it(ours, base, is_trained):
    seen = []

    def watch(self, function, types, values=(), keywords=None):
        seen.append(str(function))
        return function(*values, **(keywords or {}))

    hook = "__torch_dispatch__" if base is TorchDispatchMode else "__torch_function__"
    x = torch.ones(2, requires_grad=is_trained)
    ours(x, 2.0)
    with type("Watcher", (base,), {hook: watch})():
        y = ours(x, 2.0)
    assert (seen, y.tolist(), y.requires_grad) == (["ours.scale.default"], [2, 2], is_trained)


@pytest.mark.filterwarnings("ignore")
def test_tracers_and_the_profiler_record_the_call(ours):
    class Model(torch.nn.Module):
        def forward(self, x):
            return ours(x, 2.0)

    x = torch.ones(2)
    ours(x, 2.0)
    graphs = [make_fx(Model())(x), torch.fx.symbolic_trace(Model())]
    graphs += [torch.export.export(Model(), (x,), strict=strict).module() for strict in (False, True)]
    if hasattr(torch.jit, "trace"):
        graphs.append(torch.jit.trace(Model(), x))
    for graph in graphs:
        assert graph(3 * x).tolist() == [6, 6]
    with torch.autograd.profiler.profile() as profile:
        ours(x, 2.0)
    assert "ours::scale" in [event.name for event in profile.function_events]


def test_a_kernel_that_is_added_for_a_device_is_used(ours):
    x = torch.ones(2, requires_grad=True)
    ours(x, 2.0)
    torch.library.register_kernel("ours::scale", "cpu", lambda x, factor: torch.full_like(x, 7))
    for call in (ours, torch.ops.ours.scale, torch.ops.ours.scale.default):
        assert call(x, 2.0).tolist() == call(x.detach(), 2.0).tolist() == [7, 7]


@pytest.mark.parametrize("is_called_first", [False, True])
@pytest.mark.parametrize("key", ["CPU", "AutogradCPU", "AutocastCPU"])
def test_a_kernel_that_a_library_adds_is_used_until_it_is_removed(ours, key, is_called_first):
    def results():
        x = torch.ones((), requires_grad=True)
        calls = (ours, torch.ops.ours.scale, torch.ops.ours.scale.default)
        with torch.autocast("cpu"):
            return {call(value, 2.0).item() for call in calls for value in (x, x.detach())}

    if is_called_first:
        assert results() == {2}
    library = torch.library.Library("ours", "IMPL")
    try:
        torch.library.impl("ours::scale", key, lambda x, factor: torch.full_like(x, 7), lib=library)
        assert results() == {7}
    finally:
        library._destroy()
    assert results() == {2}


def test_a_kernel_for_another_device_leaves_the_short_cuts_open(ours):
    ours.register_kernel("cuda", scale)
    assert skips_the_dispatcher(ours, torch.ones(2), 2.0)


def test_the_compiler_stays_out_of_an_operator_that_uncompiled_code_calls(ours):
    graphs = []

    @torch.compiler.disable(recursive=False)
    def uncompiled(x):
        return torch.ops.ours.scale(x, 2.0)

    torch.compiler.reset()
    model = torch.compile(lambda x: uncompiled(x), backend=lambda graph, inputs: graphs.append(graph.code) or graph)
    assert model(torch.ones(2, requires_grad=True)).tolist() == [2, 2]
    if hasattr(torch._C._dynamo.eval_frame, "set_code_exec_strategy"):
        assert graphs == []


@pytest.mark.skipif(not hasattr(torch.library, "register_vmap"), reason="this torch has no such rules")
def test_a_rule_for_vmap_is_used(ours):
    torch.library.register_vmap(ours, lambda info, dimensions, x, factor: (ours(x, -factor), dimensions[0]))
    assert torch.func.vmap(lambda x: ours(x, 2.0))(torch.ones(2, 1)).tolist() == [[-2], [-2]]
