"""The kernels of one program never silently get separate copies of a variable."""

import pickle
import struct

import cukiln
import pytest
from driver.arrays import Array, address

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
        program.read_variable("counter", stream=9)


def test_a_part_of_a_variable_is_written_and_reaches_modules_that_come_later(driver, library_of, salt):
    program = cukiln.Program(SOURCE + salt)
    library_of(program, "reads_tables<1>")
    program.write_variable("gain", b"\1", offset=2, stream=5)
    program.write_variable("gain", b"\2", offset=1, stream=6)
    driver.events()
    program.kernel("reads_tables<2>").load()
    events = driver.events()
    assert [event["for"] for event in events if event["event"] == "wait"] == [5, 6]
    assert [event["value"] for event in events if event["event"] == "write"] == [0x102]
    assert program.read_variable("gain") == b"\0\2\1\0"
    for offset, cause in [(3, "has 2 from byte 3 on"), (2**62, "has 4 bytes"), (-1, "negative")]:
        with pytest.raises(cukiln.ArgumentError, match=cause):
            program.write_variable("gain", bytes(2), offset=offset)


def test_a_variable_is_written_from_an_array_on_that_arrays_stream(driver, library_of, salt):
    program = cukiln.Program(SOURCE + salt)
    for n in (1, 2):
        library_of(program, f"reads_tables<{n}>")
    program.write_variable("gain", Array("int16", (1,), offset=64, stream=7), offset=2)
    copies = [(event["from"], event["bytes"], event["stream"]) for event in driver.events("copy")]
    assert copies == [(address(offset=64), 2, 7)] * 2
    for value, cause in [
        (Array("int32", (2,)), "the value has 8"),
        (Array("int16", (2,), strides=(2,)), "contiguous"),
        (7, "a value of type int"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=cause):
            program.write_variable("gain", value)
    with pytest.raises(cukiln.ArgumentError, match="on cuda:1"):
        program.write_variable("gain", Array("int32", (1,), device=1), device=0)


def test_a_captured_write_copies_from_the_device_and_rules_out_modules_that_it_would_miss(driver, library_of, salt):
    program = cukiln.Program(SOURCE + salt)
    library_of(program, "reads_tables<1>")
    driver.capture(9)
    program.write_variable("gain", struct.pack("i", 7), stream=9)
    staged, copied = driver.events()
    assert (staged["value"], copied["event"], copied["stream"]) == (7, "copy", 9)
    with pytest.raises(cukiln.ArgumentError, match="a graph writes the variable `gain`"):
        program.kernel("reads_tables<2>").load()


NAMESAKES = {
    "a constant in a namespace": "namespace other { constexpr int scale = 3; } DECLARE(scale)",
    "a local constant": "__device__ int f() { static const int scale = 3; return scale; } DECLARE(scale)",
    "a member": "struct Traits { static constexpr int scale = 3; }; __device__ int scale;",
    "a branch that is not taken": "#if 0\nconst __device__ int scale = 1;\n#else\n__device__ int scale;\n#endif\n",
    "a constant that it hides": "const __device__ int scale = 1; namespace app { DECLARE(scale) }\n#define scale app::scale\n",
}


@pytest.mark.parametrize("case", NAMESAKES)
def test_a_constant_of_the_same_name_does_not_hide_a_variable(driver, library_of, salt, case):
    source = f"""#define DECLARE(name) __device__ int name;
    {NAMESAKES[case]}
    template <int N> __global__ void reads(int* out) {{ *out = scale; }}
    template <int N> __global__ void lends(int** out) {{ *out = &scale; }}
    {salt}"""
    program = cukiln.Program(source)
    assert library_of(program, "reads<1>") != library_of(cukiln.Program(source), "reads<1>")
    name = "app::scale" if "app" in source else "scale"
    program.write_variable(name, struct.pack("i", 7))
    assert program.read_variable(name) == struct.pack("i", 7)
    with pytest.raises(cukiln.ArgumentError, match="scale`"):
        library_of(program, "lends<1>")


def test_a_variable_in_an_anonymous_namespace_is_not_its_global_namesake(library_of, salt):
    source = """const __device__ int scale[2] = {1, 2};
    namespace { __device__ int scale[1]; template <int N> __global__ void lends(int** out) { *out = scale; } }
    __global__ void reads(int* out) { *out = ::scale[*out]; }"""
    program = cukiln.Program(source + salt)
    library_of(program, "lends<1>")
    with pytest.raises(cukiln.ArgumentError, match=r"`\(anonymous namespace\)::scale`"):
        library_of(program, "lends<2>")


@pytest.mark.parametrize("table", ["table", "ns::table", "hidden_table", "Sizes<2>::all"])
def test_a_const_table_is_no_state_wherever_its_address_goes(library_of, salt, table):
    source = f"""const __device__ int table[2] = {{1, 2}};
    #define TABLE(name) const __device__ int name[2] = {{1, 2}};
    namespace ns {{ TABLE(table) }}
    namespace {{ TABLE(hidden_table) }}
    template <int N> struct Sizes {{ static constexpr int all[2] = {{N, N}}; }};
    template <int N> __global__ void lends(const int** out) {{ *out = {table}; }}"""
    program = cukiln.Program(source + salt)
    assert library_of(program, "lends<1>") != library_of(program, "lends<2>")
    with pytest.raises(cukiln.ArgumentError, match="that can change"):
        program.write_variable(table, bytes(8))


CODE = """
struct Shape { __device__ virtual int area() const { return 1; } };
struct Square : Shape { __device__ int area() const override { return 4; } };
using Function = int (*)(int);
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ __noinline__ int thrice(int x) { return 3 * x; }
__device__ __noinline__ int measure(const Shape& shape) { return shape.area(); }
__device__ Function table[2] = {twice, thrice};

template <int N> __global__ void stores(Function* out) { *out = twice; }
template <int N> __global__ void calls(Function* in) { *(int*)in = (*in)(N); }
template <int N> __global__ void calls_argument(Function f) { f(N); }
template <int N> __global__ void makes(Shape** out) { *out = new Square; }
template <int N> __global__ void uses(Shape** in) { *(int*)in = (*in)->area(); }
template <int N> __global__ void copies(float* out) { Square square; memcpy(out, &square, sizeof square); }
template <int N> __global__ void owns_an_object(int* out) { Shape* shape = *out ? new Shape : new Square; *out = measure(*shape); free(shape); }
template <int N> __global__ void picks(int* out) { Function both[2] = {twice, thrice}; *out = both[*out](N); }
template <int N> __global__ void looks_up(int* out) { *out = table[*out](N); }
template <int N> __global__ void keeps_an_object(int* out) { Shape shape; Square square; *out = measure(*out ? shape : square); }
"""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("stores<1>", "calls<1>"),
        ("calls<1>", "stores<1>"),
        ("makes<1>", "uses<1>"),
        ("copies<1>", "uses<1>"),
        ("looks_up<1>", "calls_argument<1>"),
    ],
)
def test_the_address_of_a_function_never_passes_between_modules(library_of, salt, first, second):
    program = cukiln.Program(CODE + salt)
    library_of(program, first)
    with pytest.raises(cukiln.ArgumentError, match=r"device function.*kernels=\["):
        library_of(program, second)
    together = cukiln.Program(CODE + salt, kernels=[first, second])
    assert library_of(together, first) == library_of(together, second)


@pytest.mark.parametrize("template", ["picks", "looks_up", "keeps_an_object", "owns_an_object", "stores", "calls"])
def test_calls_that_stay_within_a_kernel_are_no_reason_to_refuse(library_of, salt, template):
    program = cukiln.Program(CODE + salt)
    assert library_of(program, f"{template}<1>") != library_of(program, f"{template}<2>")


def test_two_spellings_of_one_instance_share_its_variables(library_of, salt):
    program = cukiln.Program(SOURCE + salt)
    assert library_of(program, "adds<2>") == library_of(program, "adds<1 + 1>")


def test_static_variables_of_linked_programs_are_never_taken_for_each_other(driver, salt):
    other = cukiln.Program("static __device__ int count; __device__ void add() { ++count; }" + salt, name="other")
    source = "static __device__ int count; __device__ void add(); __global__ void k() { add(); count += 2; }"
    with pytest.raises(cukiln.ArgumentError, match="several variables called `count`"):
        cukiln.Program(source, link=[other]).read_variable("count")


def test_a_mutable_member_of_a_const_variable_is_state(library_of, salt):
    source = """struct Count { mutable int n; }; __device__ const Count count{0};
    template <int N> __global__ void k(int* x) { if (N == 1) count.n = *x; else *x = count.n; }"""
    program = cukiln.Program(source + salt)
    assert library_of(program, "k<2>") != library_of(cukiln.Program(source + salt), "k<2>")
    with pytest.raises(cukiln.ArgumentError, match="`count`"):
        library_of(program, "k<1>")
