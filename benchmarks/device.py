"""Times operators on the GPU, beside their peers and a device copy of as many bytes.

Each call is captured into a graph, so that no host time counts, and each replay follows a pass over 256 MB that leaves
none of its data in the L2 cache. Compiling the peers takes far longer than timing them, so processes side by side first
share out the cases and compile them. Each process then has the GPU to itself in turn. Its peers choose among their
kernels anew for each case, and are timed.
"""

import gc
import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch
from common import interleaved_medians
from torch._dynamo import config as dynamo_config
from torch._functorch import config as functorch_config
from torch._inductor import config as inductor_config
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from triton.runtime import Autotuner
from triton.testing import do_bench

# A process keeps the compiled formula of each of its cases.
dynamo_config.recompile_limit = dynamo_config.accumulated_recompile_limit = 1000
functorch_config.donated_buffer = False
# A choice of kernels that was made on a busy GPU must not be kept.
inductor_config.autotune_local_cache = False
inductor_config.compile_threads = 1

ROUNDS = 21
# Where its tensors lie moves a small case's time by more than its peers differ, so it is made several times.
SMALL_BYTES = 10e6
PLACEMENTS = 7


class Stopwatch:
    """It must be made before the tensors, since it sets the stream that autograd remembers."""

    def __init__(self):
        torch.cuda.set_stream(torch.cuda.Stream())
        self.flush = torch.zeros(1 << 26, device="cuda")
        self.start, self.end = (torch.cuda.Event(enable_timing=True, external=True) for _ in range(2))

    def measure_of(self, call):
        """A function that gives the microseconds of one more run."""
        call()
        call()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            self.flush.max()
            self.start.record()
            call()
            self.end.record()

        def measure(keep=call):
            graph.replay()
            self.end.synchronize()
            return self.start.elapsed_time(self.end) * 1e3

        measure()
        return measure


def randn(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, device="cuda", dtype=dtype)


def copies_of(bytes_moved):
    """Two device copies that read and write this many bytes in all. The faster counts: large ones differ by half."""
    source = randn(max(bytes_moved // 8, 1), dtype=torch.float32)
    target = torch.empty_like(source)
    return {"memcpy": lambda: target.copy_(source), "kernel": lambda: torch.neg(source, out=target)}


def beside_torch(ours, formula, inputs, backward=False, **peers):
    """The calls of an operator, of its formula, of that compiled and of other peers; or of their backward passes."""

    def call_of(function):
        if not backward:
            return lambda: function(*inputs)
        results = function(*(tensor.requires_grad_() for tensor in inputs))
        results = results if isinstance(results, tuple) else (results,)
        cotangents = [torch.randn_like(result) for result in results]
        return lambda: torch.autograd.grad(results, inputs, cotangents, retain_graph=True)

    return {
        "cukiln": call_of(ours),
        "eager": call_of(formula),
        "compiled": call_of(torch.compile(formula, dynamic=False)),
        **{name: call_of(peer) for name, peer in peers.items()},
    }


class Tuners:
    """What chooses among the kernels of this process's peers: Triton's tuners, and those of `torch.compile`."""

    def __init__(self):
        everything = gc.get_objects()
        self.triton = [value for value in everything if issubclass(type(value), Autotuner)]
        self.inductor = [value for value in everything if issubclass(type(value), CachingAutotuner)]

    def time_with(self, stopwatch):
        for tuner in self.triton:
            tuner.do_bench = stopwatch

    def forget_choices(self):
        for tuner in self.triton:
            tuner.cache.clear()
        for tuner in self.inductor:
            tuner.launchers = []


def compile_cases(cases, waiting):
    """Runs the cases whose numbers it takes from a queue, until that gives None. It returns those numbers."""
    taken = []
    for number in iter(waiting.get, None):
        for call in cases[number]()[2].values():
            call()
        torch.cuda.empty_cache()
        taken.append(number)
    torch.cuda.synchronize()
    return taken


def prepare(stopwatch, case):
    """Its label, its bytes, and for each of its placements the measures by name."""
    # Destroying what an earlier case left would spoil a capture.
    gc.collect()
    placements = []
    while True:
        label, moved, calls = case()
        placements.append({name: stopwatch.measure_of(call) for name, call in {**calls, **copies_of(moved)}.items()})
        if moved > SMALL_BYTES or len(placements) == PLACEMENTS:
            return label, moved, placements


def mean_times(placements):
    medians = [interleaved_medians(measures, ROUNDS) for measures in placements]
    return {name: statistics.mean(times[name] for times in medians) for name in medians[0]}


def row(label, moved, placements):
    times = mean_times(placements)
    ours, copy = times.pop("cukiln"), min(times.pop("memcpy"), times.pop("kernel"))
    return {
        "case": label,
        "MB": moved / 1e6,
        "µs": ours,
        "% of copy": 100 * copy / ours,
        "of best peer": ours / min(times.values()),
        "peers, µs": ", ".join(f"{name} {time:,.1f}" for name, time in times.items()),
    }


def measure_share(cases, waiting, all_have_compiled, gpu):
    """The rows, by their numbers, of the cases that this process takes."""
    try:
        stopwatch = Stopwatch()
        # What is chosen on a busy GPU will be forgotten, so each candidate runs only to be compiled.
        Tuners().time_with(lambda call, quantiles: call() or quantiles)
        taken = compile_cases(cases, waiting)
        tuners = Tuners()
        # Triton's own 125 ms for each candidate would take longer than all the rest.
        tuners.time_with(partial(do_bench, warmup=0.2, rep=2))
        # The collections between cases then pass over the compilers' many objects.
        gc.collect()
        gc.freeze()
    finally:
        all_have_compiled.wait()
    rows = {}
    with gpu:
        for number in taken:
            tuners.forget_choices()
            rows[number] = row(*prepare(stopwatch, cases[number]))
        gc.collect()
        torch.cuda.empty_cache()
    return rows


def measure_cases(cases):
    """A case is a function that returns its label, the bytes that it must move, and its calls by name."""
    context, processes = multiprocessing.get_context("spawn"), min(len(os.sched_getaffinity(0)), len(cases))
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        waiting = manager.Queue()
        for number in [*range(len(cases)), *[None] * processes]:
            waiting.put(number)
        shared = cases, waiting, manager.Barrier(processes), manager.Lock()
        shares = [pool.submit(measure_share, *shared) for _ in range(processes)]
        rows = {number: row for share in shares for number, row in share.result().items()}
    return [rows[number] for number in range(len(cases))]
