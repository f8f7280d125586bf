"""The kernels of one program never silently get separate copies of a variable."""

import pickle
import struct

import cukiln
import pytest

SOURCE = """
__device__ int counter;
namespace { __device__ int hidden; }
__constant__ int gain;
const __device__ int table[4] = {1, 2, 3, 4};
__device__ int lookup[4] = {1, 2, 3, 4};
__device__ __noinline__ int first(const int* values) { return *values; }
__device__ __noinline__ void bump(int* value) { ++*value; }
__device__ int& local() { static int value; return value; }

template <int N> __global__ void adds(int* out) { atomicAdd(&counter, N); }
template <int N> __global__ void adds_hidden(int* out) { *out = hidden += N; }
template <int N> __global__ void adds_local(int* out) { *out = local() += N; }
template <int N> __global__ void adds_by_call(int* out) { bump(&lookup[*out + N]); }
template <int N> __global__ void reads(int* out) { *out = counter + N; }
template <int N> __global__ void reads_tables(int* out) { *out = first(table + *out) + lookup[*out] + gain; printf("%d", N); assert(*out); }
template <int N> __global__ void keeps_its_own(int* out) { static int mine; *out = mine += N; }
template <int N> __global__ void stateless(int* out) { *out = N; }
__global__ void plain(int* out) { *out = counter; }
__global__ void other_plain(int* out) { counter = 0; }
"""


@pytest.fixture
def library_of(driver):
    return lambda program, name: driver.launch(program.kernel(name), None)["library"]


@pytest.mark.parametrize(
    ("first", "second", "variable"),
    [
        ("adds<1>", "adds<2>", "counter"),
        ("adds<1>", "reads<1>", "counter"),
        ("reads<1>", "adds<1>", "counter"),
        ("plain", "adds<1>", "counter"),
        ("adds_hidden<1>", "adds_hidden<2>", "hidden"),
        ("adds_local<1>", "adds_local<2>", "value"),
        ("adds_by_call<1>", "reads_tables<1>", "lookup"),
    ],
)
def test_a_later_kernel_is_refused_unless_they_are_declared_together(library_of, salt, first, second, variable):
    program = cukiln.Program(SOURCE + salt)
    library_of(program, first)
    with pytest.raises(cukiln.ArgumentError, match=rf"{variable}`.*kernels=\["):
        library_of(program, second)
    together = cukiln.Program(SOURCE + salt, kernels=[first, second])
    assert library_of(together, first) == library_of(together, second)


@pytest.mark.parametrize("template", ["reads", "reads_tables", "keeps_its_own", "stateless"])
def test_variables_that_are_only_read_or_not_shared_are_no_reason_to_refuse(library_of, salt, template):
    program = cukiln.Program(SOURCE + salt)
    assert library_of(program, f"{template}<1>") != library_of(program, f"{template}<2>")


def test_a_files_plain_kernels_share_one_compile_and_join_a_module_in_use(library_of, salt, compiles):
    program = cukiln.Program(SOURCE + salt)
    assert library_of(program, "adds<1>") == library_of(program, "plain") == library_of(program, "other_plain")
    assert compiles() == 1


def test_each_program_has_its_own_variables(library_of, salt, compiles):
    assert library_of(cukiln.Program(SOURCE + salt), "plain") != library_of(cukiln.Program(SOURCE + salt), "plain")
    assert compiles() == 1


def test_a_large_group_is_compiled_whole_only_for_its_kernels_with_variables(library_of, salt):
    program = cukiln.Program(SOURCE + salt, kernels=["adds<1>", "adds<2>", *(f"stateless<{n}>" for n in range(40))])
    assert library_of(program, "stateless<0>") != library_of(program, "stateless<1>")
    assert library_of(program, "adds<1>") == library_of(program, "adds<2>") == library_of(program, "plain")


def test_kernels_that_are_pickled_apart_still_share(library_of, driver, salt):
    program = cukiln.Program(SOURCE + salt)
    saved = [pickle.dumps(program.kernel(name)) for name in ("plain", "other_plain")]
    del program
    kernels = [pickle.loads(one) for one in saved]
    assert len({driver.launch(kernel, None)["library"] for kernel in kernels}) == 1


def test_what_the_host_writes_reaches_every_module_and_those_loaded_later(driver, library_of, salt):
    program = cukiln.Program(SOURCE + salt)
    for n in (1, 2):
        library_of(program, f"reads_tables<{n}>")
    program.write_variable("gain", struct.pack("i", 7))
    assert [event["value"] for event in driver.events("write")] == [7, 7]
    program.kernel("reads_tables<3>").load()
    assert [event["value"] for event in driver.events("write")] == [7]
    assert program.read_variable("gain") == struct.pack("i", 7)
    assert program.read_variable("gain", device=1) == bytes(4)


def test_a_wrong_variable_or_size_is_named(driver, salt):
    program = cukiln.Program(SOURCE + salt)
    with pytest.raises(cukiln.ArgumentError, match=r"`count`.*they use counter"):
        program.read_variable("count")
    with pytest.raises(cukiln.ArgumentError, match="has 4 bytes, and the value has 8"):
        program.write_variable("counter", bytes(8))
    driver.capture(9)
    with pytest.raises(cukiln.LaunchError, match="captured"):
        program.write_variable("counter", bytes(4), stream=9)
