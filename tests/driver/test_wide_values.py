"""Complex numbers, integers of 128 bits, and structs that are only an array, as arguments."""

import functools
import struct

import cukiln
import numpy as np
import pytest
from driver.arrays import Array, address
from hypothesis import given
from hypothesis import strategies as st

TYPES = """
#include <array>
#include <complex>
#include <cuda/std/array>
#include <cuda/std/complex>
struct Shape { long sizes[3]; };
struct One { int only[1]; };
struct Matrix { float m[2][2]; };
struct Outputs { float* to[2]; };
struct Filter { cuda::std::complex<float> gain; Shape shape; };
"""
DECLARED = [
    *["cuda::std::complex<float>", "cuda::std::complex<double>", "std::complex<double>", "float2", "double2", "float3"],
    *["__int128", "unsigned __int128", "double", "float", "void*"],
    *["Shape", "One", "Matrix", "Filter", "std::array<int, 2>", "cuda::std::array<float2, 2>"],
]


@functools.cache
def program():
    kernels = "".join(f"__global__ void k{i}({type} value) {{}}\n" for i, type in enumerate(DECLARED))
    writer = "__global__ void write(Outputs o) { *o.to[0] = *o.to[1] = 1; }"
    return cukiln.Program(TYPES + kernels + writer, options=["--device-int128"])


@pytest.fixture
def passed(driver):
    return lambda declared, value: driver.launch(program().kernel(f"k{DECLARED.index(declared)}"), value)["parameters"][
        0
    ]


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("cuda::std::complex<float>", 1.1 - 2j, np.complex64(1.1 - 2j)),
        ("cuda::std::complex<float>", 3, np.complex64(3)),
        ("cuda::std::complex<double>", np.complex64(0.1j), np.complex128(np.complex64(0.1j))),
        ("std::complex<double>", np.complex128(0.1 + 1j), np.complex128(0.1 + 1j)),
        ("float2", 1 + 2j, np.complex64(1 + 2j)),
        ("float2", (1, 2), np.complex64(1 + 2j)),
        ("double2", 1 + 2j, np.complex128(1 + 2j)),
        ("float3", np.array([1, 2, 3]), np.float32([1, 2, 3])),
        ("Shape", [1, 2, 3], np.int64([1, 2, 3])),
        ("Shape", [[1, 2]], np.int64([1, 2, 0])),
        ("Shape", np.arange(6, dtype=">i2")[::2], np.int64([0, 2, 4])),
        ("One", [7], np.int32([7])),
        ("One", [[7]], np.int32([7])),
        ("Matrix", np.array([[1, 2], [3, 4]]).T, np.float32([1, 3, 2, 4])),
        ("std::array<int, 2>", (5, 6), np.int32([5, 6])),
        ("cuda::std::array<float2, 2>", [1j, (2, 3)], np.float32([0, 1, 2, 3])),
        ("Filter", {"gain": 2j, "shape": (1, 2, 3)}, struct.pack("2f3q", 0, 2, 1, 2, 3)),
    ],
)
def test_a_value_arrives_as_numpy_would_store_it(passed, declared, value, expected):
    assert passed(declared, value) == (expected if isinstance(expected, bytes) else expected.tobytes())


@pytest.mark.parametrize(
    ("declared", "value", "cause"),
    [
        ("float", 1j, "takes a real number, and got the complex number 0\\+1i"),
        ("float2", 1.0, "takes a struct"),
        ("float3", 1j, "takes a struct"),
        ("cuda::std::complex<float>", 1e100j, "too narrow"),
        ("__int128", 1.0, "takes an integer"),
        ("Shape", [1, 2], "takes a list of 3, and got a list of 2"),
        ("Shape", np.float32([1, 2, 3]), r"`sizes\[0\]`.* takes an integer"),
        ("Shape", np.ma.array([1, 2, 3], mask=[0, 1, 0]), "takes a struct"),
        ("void*", cukiln.pointer(np.zeros(3), strided=True), "on the CPU"),
        ("void*", cukiln.pointer(Array("float32"), dtype="float16"), "asks for float16 and holds float32"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(passed, declared, value, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        passed(declared, value)


def test_a_pointer_with_a_dtype_takes_that_dtype_or_none(passed):
    assert passed("void*", cukiln.pointer(Array("float16"), dtype=np.float16)) == struct.pack("Q", address())
    assert passed("void*", cukiln.pointer(None, dtype="float16")) == bytes(8)
    with pytest.raises(cukiln.ArgumentError, match="no name"):
        cukiln.pointer(Array(), dtype="float17")


@given(is_signed=st.booleans(), bits=st.integers(0, 130), nudge=st.integers(-2, 2), sign=st.sampled_from([1, -1]))
def test_an_integer_of_128_bits_arrives_whole_or_is_refused(passed, is_signed, bits, nudge, sign):
    declared, value = "__int128" if is_signed else "unsigned __int128", sign * 2**bits + nudge
    assert passed("double", value) == struct.pack("d", value)
    try:
        expected = value.to_bytes(16, "little", signed=is_signed)
    except OverflowError:
        with pytest.raises(cukiln.ArgumentError, match="in its range"):
            passed(declared, value)
    else:
        assert passed(declared, value) == expected


def test_autotuning_puts_back_the_tensors_in_a_list_for_an_array(driver):
    shape = {"grid": 1, "block": 1}
    tuned = cukiln.autotune(
        lambda: program().kernel("write"), [{}], launch=lambda *_: shape, key=lambda _: 0, default={}
    )
    tuned([Array(offset=0), Array(offset=512)])
    assert {address(), address(offset=512)} <= {event["to"] for event in driver.events("copy")}
