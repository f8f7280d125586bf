"""The host time of each way to call a kernel as a torch operator, in microseconds, beside its peer.

The tensors are so small that the GPU keeps up. A compiled row is a graph of ten calls, and gives the time of one.
"""

import time
from functools import partial

import cukiln
import torch
from common import HERE, interleaved_medians
from cukiln import ops
from torch import Tensor
from torch.nn import functional

CALLS, ROUNDS, CHAIN = 100, 41, 10
LIBRARY = torch.library.Library("peer", "DEF")


class ShardedParameter(torch.nn.Parameter):
    """As in serving frameworks, it only adds attributes."""


def microseconds(call):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - start) / CALLS * 1e6


def row(way, call, peer_name, peer_call, calls_in_each=1):
    # All chains share one function's code, for which the compiler keeps only a few graphs.
    torch.compiler.reset()
    measures = {"ours": partial(microseconds, call), "peer": partial(microseconds, peer_call)}
    for warm_up in measures.values():
        warm_up()
    times = interleaved_medians(measures, ROUNDS)
    ours, peer = times["ours"] / calls_in_each, times["peer"] / calls_in_each
    return {"way to call": way, "µs": ours, "peer": peer_name, "peer µs": peer, "of peer": ours / peer}


def chain(function):
    """A function that calls `function` again and again, each time on the result before, if there is one."""

    def calls(x, *others):
        for _ in range(CHAIN):
            result = function(x, *others)
            x = x if result is None else result
        return x

    return calls


def compiled_chain(function):
    return torch.compile(chain(function), fullgraph=True, dynamic=False)


def plain_operator(name, schema, function, fake):
    """The cheapest operator that torch can register from Python. It has no check and no derivative."""
    LIBRARY.define(name + schema)
    LIBRARY.impl(name, function, "CUDA")
    torch.library.register_fake(f"peer::{name}", fake, lib=LIBRARY)
    return getattr(torch.ops.peer, name).default


def user_operator_rows():
    kernel = cukiln.Program.from_file(HERE / "add.cu").kernel("add")
    a, b, out = (torch.randn(32, device="cuda") for _ in range(3))

    def add_into(a: Tensor, b: Tensor, out: Tensor, n: int) -> None:
        kernel(a, b, out, n, grid=1, block=32)

    def add(a: Tensor, b: Tensor) -> Tensor:
        out = torch.empty_like(a)
        kernel(a, b, out, a.numel(), grid=1, block=32)
        return out

    def allocate(a, b):
        return torch.empty_like(a)

    def launch(*inputs):
        return {"grid": 1, "block": 32}

    op, makers = cukiln.torch.op, {"outputs": {"out": allocate}, "derived": {"n": lambda a, b: a.numel()}}
    mutating = plain_operator(
        "add_into", "(Tensor a, Tensor b, Tensor(a!) out, int n) -> ()", add_into, lambda *_: None
    )
    returning = plain_operator("add", "(Tensor a, Tensor b) -> Tensor", add, allocate)
    cases = [
        ("a kernel that mutates", op("ours::kernel_into", kernel, launch), mutating, (a, b, out, 32)),
        ("a kernel with an output", op("ours::kernel", kernel, launch, **makers), returning, (a, b)),
        ("a function that mutates", op("ours::add_into", add_into, mutates=["out"]), mutating, (a, b, out, 32)),
        ("a function with an output", op("ours::add", add, fake=allocate), returning, (a, b)),
    ]
    for label, ours, peer, inputs in cases:
        yield row(f"`op` of {label}", partial(ours, *inputs), "`Library.impl`", partial(peer, *inputs))
        ours_compiled, peer_compiled = (partial(compiled_chain(each), *inputs) for each in (ours, peer))
        yield row(f"`op` of {label}, compiled", ours_compiled, "`Library.impl`, compiled", peer_compiled, CHAIN)


#: Each shipped operator and torch's eager form, as functions of an input, a weight and a residual.
SHIPPED = {
    "layer_norm": (
        lambda x, weight, residual: ops.layer_norm(x, weight, weight, 1e-5),
        lambda x, weight, residual: functional.layer_norm(x, [512], weight, weight, 1e-5),
    ),
    "rms_norm": (
        lambda x, weight, residual: ops.rms_norm(x, weight, 1e-5),
        lambda x, weight, residual: functional.rms_norm(x, [512], weight, 1e-5),
    ),
    "dropout_add_rms_norm": (
        lambda x, weight, residual: ops.dropout_add_rms_norm(x, residual, weight, None, 0.0, 1e-5),
        lambda x, weight, residual: functional.rms_norm(x + residual, [512], weight, 1e-5),
    ),
    "fused_leaky_relu": (
        lambda x, weight, residual: ops.fused_leaky_relu(x, weight),
        lambda x, weight, residual: functional.leaky_relu(x + weight, 0.2) * 2**0.5,
    ),
}


class OnlyAllocates(torch.autograd.Function):
    """The least that a norm with a backward in Python can cost: it launches nothing and checks nothing."""

    @staticmethod
    def forward(ctx, x, weight, residual):
        ctx.save_for_backward(x, weight)
        return torch.empty_like(x)

    @staticmethod
    def backward(ctx, dy):
        x, weight = ctx.saved_tensors
        return torch.empty_like(x), torch.empty_like(weight), None


def shipped_operator_rows():
    x, residual, dy = (torch.randn(32, 512, device="cuda") for _ in range(3))
    weight = torch.randn(512, device="cuda")
    untrained, trained = (x, weight, residual), (x.clone().requires_grad_(), torch.nn.Parameter(weight), residual)
    sharded = (x, ShardedParameter(weight, requires_grad=False), residual)

    def with_backward(function):
        return lambda: torch.autograd.grad(function(*trained), trained[:2], dy)

    for name, (ours, peer) in SHIPPED.items():
        for label, inputs in [("no grad", untrained), ("a `Parameter` subclass", sharded), ("with grad", trained)]:
            yield row(f"`{name}`, {label}", partial(ours, *inputs), "eager torch", partial(peer, *inputs))
        yield row(f"`{name}`, with backward", with_backward(ours), "eager torch", with_backward(peer))
        compiled, eager = partial(compiled_chain(ours), *untrained), partial(chain(ours), *untrained)
        yield row(f"`{name}`, compiled", compiled, "itself, eager", eager, CHAIN)

    floor, peer = OnlyAllocates.apply, SHIPPED["rms_norm"][1]
    way, peer_name = "an `autograd.Function` that only allocates", "torch's `rms_norm`"
    yield row(f"{way}, with grad", partial(floor, *trained), peer_name, partial(peer, *trained))
    yield row(f"{way}, with backward", with_backward(floor), peer_name, with_backward(peer))


def measure():
    return [*user_operator_rows(), *shipped_operator_rows()]
