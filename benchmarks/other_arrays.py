"""The host time of a call with the arrays of Numba, CuPy and JAX, in microseconds, each beside its peer."""

import importlib.util
import os
import time

import cukiln
import cupy
import numpy as np
import torch
from common import HERE, interleaved_medians

CALLS, ROUNDS = 300, 51
ADD = cukiln.Program.from_file(HERE / "add.cu").kernel("add")


def timer(call):
    def measure():
        call()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        return (time.perf_counter() - start) / CALLS * 1e6

    return measure


def compare(name, ours, peer, theirs):
    times = interleaved_medians({"ours": timer(ours), "theirs": timer(theirs)}, ROUNDS)
    return {
        "call": name,
        "µs": times["ours"],
        "beside": peer,
        "its µs": times["theirs"],
        "ratio": times["ours"] / times["theirs"],
    }


def numba_arrays():
    from numba import cuda

    arrays = [cuda.to_device(np.ones(32, "float32")) for _ in range(3)]
    tensors = torch.ones(3, 32, device="cuda").unbind()
    return compare(
        "3 Numba arrays",
        lambda: ADD(*arrays, 32, grid=1, block=32),
        "torch's tensors",
        lambda: ADD(*tensors, 32, grid=1, block=32),
    )


def cupy_arrays():
    source = f'extern "C" __global__ void many({", ".join(f"const float* x{i}" for i in range(12))}) {{}}'
    ours, theirs = cukiln.Program(source).kernel("many"), cupy.RawKernel(source, "many")
    arrays = tuple(cupy.ones(32, "float32") for _ in range(12))
    return compare(
        "12 CuPy arrays", lambda: ours(*arrays, grid=1, block=32), "`RawKernel`", lambda: theirs((1,), (32,), arrays)
    )


def jax_function():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    add = cukiln.jax.op(
        ADD,
        lambda a, b: {"grid": 1, "block": 32},
        outputs={"out": lambda a, b: jax.ShapeDtypeStruct(a.shape, a.dtype)},
        derived={"n": lambda a, b: a.size},
    )
    ours, theirs, x = jax.jit(add), jax.jit(jax.numpy.add), jax.numpy.arange(32.0)
    assert (ours(x, x) == theirs(x, x)).all()
    return compare("a jitted `cukiln.jax.op`", lambda: ours(x, x), "a jitted `jnp.add`", lambda: theirs(x, x))


def measure():
    cases = {"numba": numba_arrays, "cupy": cupy_arrays, "jax": jax_function}
    return [case() for library, case in cases.items() if importlib.util.find_spec(library)]
