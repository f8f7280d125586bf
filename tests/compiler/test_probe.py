"""The signature probe finds every field, whatever else the source declares or defines."""

import cukiln
import pytest

ARCH = "sm_90"


def fields_of(source, kernel="k", **options):
    binary = cukiln.Program(source, **options).kernel(kernel).compile(ARCH)
    return [(field.name, field.offset, field.size) for field in binary.parameters[0].fields]


def test_no_field_is_lost_among_thousands_of_member_names():
    others = "".join(f"struct Other{i} {{ int a{i}, m{i}, z{i}; }};\n" for i in range(700))
    source = others + "struct Last { int a0; float zz_last; char m699; };\n__global__ void k(Last last) {}"
    assert fields_of(source) == [("a0", 0, 4), ("zz_last", 4, 4), ("m699", 8, 1)]


def test_macros_of_the_source_change_neither_fields_nor_name_expressions():
    source = """
        struct Range { float min, max; int N; short x; };
        template <class T, int Size> __global__ void k(Range range, T last) { static_assert(Size == 4, ""); }
        #define max(a, b) ((a) > (b) ? (a) : (b))
        #define N 4
        #define x ]
        #define int long long
        #define char void
        #define static
        #define constexpr const
        #define class struct \\"""
    parameters = cukiln.Program(source).kernel("k<int, N>").compile(ARCH).parameters
    assert [field.name for field in parameters[0].fields] == ["min", "max", "N", "x"]
    assert parameters[1].size == 8


def test_a_field_of_a_private_base_is_found_where_the_struct_publishes_it():
    source = """
        struct First { int first; };
        struct Second { using Kind = int; static const int limit = 3; enum class Mode { count }; int count = 1; };
        struct Both : First, private Second { using Second::count; int Kind, limit; };
        __global__ void k(Both both) {}"""
    assert fields_of(source) == [("first", 0, 4), ("count", 4, 4), ("Kind", 8, 4), ("limit", 12, 4)]


@pytest.mark.parametrize("source", ["__global__ void k() {", "namespace n { __global__ void k() {}"])
def test_an_error_at_the_end_of_the_source_does_not_show_the_probe(source):
    with pytest.raises(cukiln.CompileError, match="expected a") as caught:
        cukiln.Program(source).kernel("k").compile(ARCH)
    assert "probe" not in str(caught.value)
