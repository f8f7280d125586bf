"""A wrong argument is an error, never a wrong result."""

import ctypes
import enum
import functools
import itertools
import re
import struct

import cukiln
import numpy as np
import pytest
from driver.arrays import Array, DLPackArray, address, packed
from hypothesis import given
from hypothesis import strategies as st

TYPES = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
enum class Small : unsigned char { a, b };
enum Plain { kMinus = -1, kPlus = 1 };
typedef unsigned short index_t;
struct Opaque;
struct Base { const float* x; int rows; };
struct Inner { short step; __half* outs[2]; };
struct Params : Base { Inner inner; double scale; int bits : 3; static const int kOther = 1; private: int hidden; };
struct Point { float x; int y; };
"""
DECLARED = [
    *[
        "bool",
        "char",
        "signed char",
        "unsigned char",
        "short",
        "index_t",
        "int",
        "unsigned",
        "long",
        "unsigned long long",
    ],
    *["Small", "Plain", "float", "double", "__half", "__nv_bfloat16", "int3", "Point", "Params"],
    *[
        "float*",
        "const float*",
        "double*",
        "__half*",
        "__nv_bfloat16*",
        "int*",
        "unsigned*",
        "long long*",
        "long*",
        "bool*",
    ],
    *["void*", "const char*", "unsigned char*", "signed char*", "float4*", "float2*", "__half2*", "__nv_fp8_e4m3*"],
    *["Small*", "Opaque*", "Point*", "float**"],
]


@functools.cache
def taking(declared):
    source = TYPES + "".join(f"__global__ void k{i}({type} value) {{}}\n" for i, type in enumerate(DECLARED))
    return cukiln.Program(source).kernel(f"k{DECLARED.index(declared)}")


@pytest.fixture
def passed(driver):
    return lambda declared, value: driver.launch(taking(declared), value)["parameters"][0]


class Colour(enum.Enum):
    RED = 1


class Point(ctypes.Structure):
    _fields_ = (("x", ctypes.c_float), ("y", ctypes.c_int))


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("float", 2.0, struct.pack("f", 2)),
        ("double", 2.0, struct.pack("d", 2)),
        ("__half", 2.0, struct.pack("e", 2)),
        ("__nv_bfloat16", 2.0, b"\x00\x40"),
        ("float", 3, struct.pack("f", 3)),
        ("double", 10**30, struct.pack("d", 1e30)),
        ("float", float("-inf"), struct.pack("f", float("-inf"))),
        ("double", np.float32(0.1), struct.pack("d", np.float32(0.1))),
        ("float", np.float16(1.5), struct.pack("f", 1.5)),
        ("long", np.int8(-3), struct.pack("q", -3)),
        ("unsigned long long", np.uint64(2**64 - 1), b"\xff" * 8),
        ("bool", True, b"\x01"),
        ("bool", np.False_, b"\x00"),
        ("int", True, struct.pack("i", 1)),
        ("int", ctypes.c_short(-7), struct.pack("i", -7)),
        ("Small", Colour.RED, b"\x01"),
        ("Plain", -1, struct.pack("i", -1)),
        ("float*", None, bytes(8)),
        ("float4*", cukiln.pointer(4096), packed(4096)),
        ("float*", ctypes.c_void_p(4096), packed(4096)),
        ("int3", (1, 2, 3), struct.pack("3i", 1, 2, 3)),
        ("Point", Point(1, 2), struct.pack("fi", 1, 2)),
        ("Point", struct.pack("fi", 1, 2), struct.pack("fi", 1, 2)),
        ("Point", np.array([(1, 2)], "f4,i4")[0], struct.pack("fi", 1, 2)),
        ("Point", np.array((1, 2), "f4,i4"), struct.pack("fi", 1, 2)),
    ],
)
def test_a_value_is_converted_to_the_declared_type(passed, declared, value, expected):
    assert passed(declared, value) == expected


@given(
    declared=st.sampled_from(list(zip(DECLARED[2:10], "bBhHiIqQ", strict=True))),
    bits=st.integers(0, 66),
    nudge=st.integers(-2, 2),
    sign=st.sampled_from([1, -1]),
)
def test_an_integer_arrives_whole_or_is_refused(passed, declared, bits, nudge, sign):
    name, code = declared
    value = sign * 2**bits + nudge
    try:
        expected = struct.pack(code, value)
    except struct.error:
        with pytest.raises(cukiln.ArgumentError, match=r"takes -?\d+ to \d+"):
            passed(name, value)
    else:
        assert passed(name, value) == expected


@pytest.mark.parametrize(
    ("declared", "value", "cause"),
    [
        ("int", 2**32 + 5, "got 4294967301"),
        ("unsigned", -1, "takes 0 to 4294967295"),
        ("int", 2.5, "takes an integer"),
        ("int", 2.0, "takes an integer"),
        ("int", 10**400, "too large"),
        ("int", "5", "of type str"),
        ("int", None, "null"),
        ("int", Array("int32"), "a tensor of int32"),
        ("bool", 2, "takes a bool"),
        ("float", 1e39, "too narrow"),
        ("__half", 65520, "too narrow"),
        ("float", np.complex64(1), "takes a real number"),
        ("float", b"\0\0\0\0", "takes a number"),
        ("float*", 4096, "cukiln.pointer"),
        ("float*", [1.0], "a list"),
        ("float*", cukiln.pointer(-1), "neither"),
        ("float*", cukiln.pointer(4098), "aligned to 4"),
        ("float*", np.zeros(4, "f4"), "on the CPU"),
        ("float*", Array(device=-0x70, offset=4096), "on the CPU"),
        ("float*", Array(read_only=True), "read-only"),
        ("float*", Array(">f4"), ">f4"),
        ("__half*", Array("bfloat16"), "takes a tensor of float16, and got a tensor of bfloat16"),
        ("float4*", Array(offset=8), "aligned to 16"),
        ("__half2*", Array("float16", offset=2), "aligned to 4"),
        ("Point", bytes(7), "8 bytes"),
        ("int3", (1, 2), "x, y, z"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_position_type_and_name(driver, declared, value, cause):
    with pytest.raises(cukiln.ArgumentError, match=r"argument 1 \(.+ value\)") as error:
        driver.launch(taking(declared), value)
    assert cause in str(error.value)
    assert isinstance(error.value, TypeError)
    assert driver.events("launch") == []


ALL = "bool int8 int32 int64 uint8 uint32 uint64 float16 bfloat16 float32 float64 float8_e4m3fn complex64"


@pytest.mark.parametrize(
    ("declared", "accepted"),
    [
        ("const float*", "float32"),
        ("double*", "float64"),
        ("__nv_bfloat16*", "bfloat16"),
        ("int*", "int32"),
        ("unsigned*", "uint32"),
        ("long*", "int64"),
        ("long long*", "int64"),
        ("bool*", "bool"),
        ("signed char*", "int8"),
        ("unsigned char*", "bool uint8 float8_e4m3fn"),
        ("void*", ALL),
        ("const char*", ALL),
        ("float4*", "float32"),
        ("float2*", "float32 complex64"),
        ("__half2*", "float16"),
        ("__nv_fp8_e4m3*", "float8_e4m3fn"),
        ("Opaque*", "uint8"),
        ("Point*", "uint8"),
        ("float**", "int64 uint64"),
    ],
)
def test_a_pointer_takes_only_its_own_element_types(passed, declared, accepted):
    for dtype in ALL.split():
        assert passed(declared, cukiln.pointer(Array(dtype), reinterpret=True)) == packed(address())
        if dtype in accepted.split():
            assert passed(declared, Array(dtype)) == packed(address())
        else:
            with pytest.raises(cukiln.ArgumentError, match=f"got a tensor of {dtype}"):
                passed(declared, Array(dtype))


@pytest.mark.parametrize("strides", [(1, 4), (16, 2), (0, 1), (16, 1), (-8, 1)])
def test_a_view_is_refused_unless_it_is_marked_as_strided(passed, strides):
    view = Array(strides=strides, offset=256)
    for unmarked in (view, cukiln.pointer(view, reinterpret=True)):
        with pytest.raises(cukiln.ArgumentError, match="not contiguous"):
            passed("float*", unmarked)
    assert passed("float*", cukiln.pointer(view, strided=True)) == packed(address(0, 256))
    with pytest.raises(cukiln.ArgumentError, match="float64"):
        passed("double*", cukiln.pointer(view, strided=True))


def test_the_strides_of_empty_and_single_dimensions_do_not_count(passed):
    assert passed("float*", Array(shape=(1, 8), strides=(99, 1))) == packed(address())
    assert passed("float*", Array(shape=(0, 8), strides=(1, 5))) == packed(address())


@pytest.mark.parametrize("versioned", [True, False])
def test_dlpack_arrays_are_checked_like_any_other(driver, passed, versioned):
    array = np.zeros((4, 8), "f4")
    assert driver.launch(taking("float*"), DLPackArray(array, 1, versioned))["device"] == 1
    with pytest.raises(cukiln.ArgumentError, match="not contiguous"):
        passed("float*", DLPackArray(array.T, 0, versioned))
    with pytest.raises(cukiln.ArgumentError, match="float32"):
        passed("int*", DLPackArray(array, 0, versioned))


def test_each_dlpack_dtype_is_known_as_what_it_is(passed):
    families = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
    names = {(6, 8): "bool", (10, 8): "float8_e4m3fn", (12, 8): "float8_e5m2"}
    names |= {(11, 8): "float8_e4m3fnuz", (13, 8): "float8_e5m2fnuz", (14, 8): "float8_e8m0fnu"}
    sizes = {0: [8, 16, 32, 64], 1: [8, 16, 32, 64], 2: [16, 32, 64], 4: [16], 5: [32, 64, 128]}
    names |= {(code, bits): f"{families[code]}{bits}" for code in sizes for bits in sizes[code]}
    array = np.zeros(4, "f4")

    def refusal(*dtype):
        with pytest.raises(cukiln.ArgumentError) as caught:
            passed("double", DLPackArray(array, code_bits_lanes=dtype))
        return str(caught.value)

    assert "a tensor of float4_e2m1fn_x2" in refusal(17, 4, 2)
    unknown = refusal(2, 32, 4)
    for code, bits in itertools.product([*range(20), 255], [0, 1, 4, 8, 16, 24, 32, 64, 128, 255]):
        if (code, bits) in names:
            assert re.search(rf"a tensor of {names[code, bits]}\b", refusal(code, bits, 1))
        else:
            assert refusal(code, bits, 1) == unknown


def test_a_read_only_array_is_for_const_pointers_only(passed):
    array = np.zeros(4, "f4")
    array.flags.writeable = False
    assert passed("const float*", DLPackArray(array)) == packed(address())
    with pytest.raises(cukiln.ArgumentError, match="read-only"):
        passed("float*", cukiln.pointer(DLPackArray(array), strided=True, reinterpret=True))


def test_a_wrong_count_shows_the_signature(driver):
    with pytest.raises(cukiln.ArgumentError, match=re.escape("takes 1 argument (const float* value), and got 2")):
        driver.launch(taking("const float*"), None, None)


def test_a_dict_fills_a_struct_with_its_bases_and_nested_structs(driver):
    fields = {
        "x": Array(device=1),
        "rows": 7,
        "inner": {"outs": [None, Array("float16", device=1, offset=64)]},
        "scale": 2,
    }
    launch = driver.launch(taking("Params"), fields)
    assert launch["parameters"] == [struct.pack("Qi4xh6xQQdii", address(1), 7, 0, 0, address(1, 64), 2, 0, 0)]
    assert launch["device"] == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"row": 1}, "no public field `row`.*did you mean `rows`"),
        ({"hidden": 1}, "no public field `hidden`"),
        ({"bits": 1}, "no public field `bits`"),
        ({"kOther": 1}, "no public field `kOther`"),
        ({"rows": 2**31}, r"field `rows` \(int\), takes -2147483648"),
        ({"x": Array("float16")}, r"field `x` \(const float\*\), takes a tensor of float32"),
        ({"x": Array(), "inner": {"outs": [Array("float16", device=1)]}}, r"field `inner.outs\[0\]`.*cuda:1"),
        ({"inner": {"outs": [None] * 3}}, "at most 2"),
    ],
)
def test_each_field_is_checked_like_an_argument(passed, fields, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        passed("Params", fields)


def test_a_dict_that_holds_itself_is_refused(passed):
    fields = {}
    fields["inner"] = fields
    with pytest.raises(cukiln.ArgumentError, match="nested"):
        passed("Params", fields)


def test_a_kernel_may_have_hundreds_of_parameters(driver):
    kernel = cukiln.Program("__global__ void k(" + ", ".join(f"int a{i}" for i in range(300)) + ") {}").kernel("k")
    assert driver.launch(kernel, *range(300))["parameters"] == [struct.pack("i", i) for i in range(300)]
