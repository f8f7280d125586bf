"""Checks of `cukiln.jax.op` under the real XLA, on the CPU and with the stand-in driver. They run in a process of their own.

The stand-in runs no kernel, so a Python function does the work of each launch, through the addresses that it was given.
"""

import ctypes
import struct
from pathlib import Path

import cukiln
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import Driver
from jax.test_util import check_grads
from support import ROOT, finish, start

PROGRAM = cukiln.Program("""
struct Terms { const float* parts[2]; int n; };
__global__ void add(const float* x, float* y, float a, int n) { if (int i = threadIdx.x; i < n) y[i] += a * x[i] * x[i]; }
__global__ void multiply(Terms terms, float* y) { y[threadIdx.x] = terms.parts[0][threadIdx.x] * terms.parts[1][threadIdx.x]; }
""")
DRIVER = Driver()
LAUNCHES = []


def floats_at(address, count):
    return np.ctypeslib.as_array((ctypes.c_float * count).from_address(address))


@ctypes.CFUNCTYPE(None)
def do_the_kernels_work():
    (launch,) = DRIVER.events("launch")
    LAUNCHES.append(launch)
    packed = bytes.fromhex("".join(launch["parameters"]))
    if "add" in launch["symbol"]:
        x, y, a, n = struct.unpack("QQfi", packed)
        floats_at(y, n)[:] += a * floats_at(x, n) ** 2
    else:
        first, second, n, y = struct.unpack("QQiQ", packed)
        floats_at(y, n)[:] = floats_at(first, n) * floats_at(second, n)


def register_for_the_cpu():
    folders = [f"-I{jax.ffi.include_dir()}", f"-I{ROOT / 'python' / 'bindings'}"]
    finish(start(["g++", "-w", "-shared", "-fPIC", *folders, Path(__file__).with_name("xla_shim.cc"), "-o", "shim.so"]))
    shim = ctypes.CDLL("./shim.so")
    open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    ctypes.c_void_p.in_dll(shim, "cukilns_handler").value = open_capsule(cukiln._core.xla_handler(), None)
    ctypes.c_void_p.in_dll(shim, "after_launch").value = ctypes.cast(do_the_kernels_work, ctypes.c_void_p).value
    jax.ffi.register_ffi_target("cukiln_launch", jax.ffi.pycapsule(shim.handler), platform="cpu")


def squares(**changes):
    options = {
        "launch": lambda x, a: {"grid": 1, "block": x.size},
        "outputs": {"y": lambda x, a: jnp.ones_like(x)},
        "derived": {"n": lambda x, a: x.size},
        "backward": lambda dy, x, a: (2 * a * x * dy, None),
    }
    DRIVER.expect([8, 8, 4, 4])
    return cukiln.jax.op(PROGRAM.kernel("add"), **(options | changes))


X = np.arange(1, 5, dtype="float32")


def check_values_and_transforms():
    function = squares()
    assert function(X, 2).tolist() == (1 + 2 * X**2).tolist()
    assert (LAUNCHES[-1]["stream"], LAUNCHES[-1]["block"]) == (77, [4, 1, 1])
    chained = jax.jit(lambda x: function(function(x, 1.0), -1) + x)
    assert chained(X).tolist() == (1 - (1 + X**2) ** 2 + X).tolist()
    rows = jnp.stack([X, 2 * X, 3 * X])
    assert jax.vmap(lambda x: function(x, 3))(rows).tolist() == (1 + 3 * rows**2).tolist()
    check_grads(lambda x: function(x, 0.5), [jnp.array(X)], order=2, modes=["rev"], eps=1e-2)
    assert jax.jit(jax.grad(lambda x: function(x, 3).sum()))(X).tolist() == (6 * X).tolist()


def check_that_a_start_value_is_not_overwritten():
    x = jnp.array(X)
    assert squares(outputs={"y": lambda x, a: x})(x, 1).tolist() == (X + X**2).tolist()
    assert x.tolist() == X.tolist()


def check_arrays_in_a_struct():
    DRIVER.expect([24, 8])
    function = cukiln.jax.op(
        PROGRAM.kernel("multiply"),
        lambda terms: {"grid": 1, "block": terms["n"]},
        outputs={"y": lambda terms: jax.ShapeDtypeStruct([terms["n"]], "float32")},
    )
    assert function({"parts": [X, X + 1], "n": 4}).tolist() == (X * (X + 1)).tolist()


def check_errors():
    for use, cause in [
        (lambda: squares()(X.astype("int32"), 1), "takes a tensor of float32"),
        (lambda: squares()(X), "takes the inputs x, a"),
        (lambda: jax.jit(squares())(X, 1.0), "takes a number, and got a tensor"),
        (lambda: squares(outputs={"z": None}), "no parameter z"),
        (lambda: squares(outputs={}), "needs `outputs`"),
        (lambda: squares(outputs={"x": lambda y, a: y})(X, 1), "writes through `y`"),
        (lambda: squares(launch=lambda x, a: {"grid": 1, "block": 1, "stream": 0})(X, 1), "XLA chooses"),
        (lambda: jax.grad(lambda x: squares(backward=None)(x, 1).sum())(X), "no derivative"),
        (lambda: jax.grad(lambda x: squares(backward=lambda dy, x, a: dy)(x, 1).sum())(X), "for each of x, a"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=cause):
            use()
    with pytest.raises(TypeError, match="forward-mode"):
        jax.jvp(lambda x: squares()(x, 1), [X], [X])
    with pytest.raises(jax.errors.JaxRuntimeError, match="2000"):
        squares(launch=lambda x, a: {"grid": 1, "block": 2000})(X, 1).block_until_ready()


def check_all():
    register_for_the_cpu()
    check_values_and_transforms()
    check_that_a_start_value_is_not_overwritten()
    check_arrays_in_a_struct()
    check_errors()
