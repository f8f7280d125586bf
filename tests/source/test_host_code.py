"""Host code is left out of a file that was written for nvcc, and that never changes what a kernel means."""

import re

import cukiln
import pytest
from support import PACKAGE, ROOT, STORE_VALUE, stored_value, tool_json, write

HOST = "#include <vector>\nint main() { std::vector<int> v; return v.size(); }\n"


def value_of(source, **options):
    return stored_value(
        cukiln.Program(source + "\n" + STORE_VALUE + HOST, **options).kernel("k").compile("compute_80").data
    )


CONSTRUCTS = {
    "functions and launches": """
        __global__ void other(int* p) {}
        void launch(int* p, cudaStream_t stream) { other<<<1, 32, 0, stream>>>(p); std::cout << "}" << '{' << R"(})"; }
        template <class T> static inline auto size_of(const std::vector<T>& v) -> decltype(v.size()) { return v.size(); }
        __host__ int marked() try { return 1; } catch (...) { return 0; }
        extern "C" { void in_c(FILE* file) { fclose(file); } }
        template <class T, int N = (1 > 2), class = std::enable_if_t<N < 4>> void go(at::Tensor t) {}
        template void go<float>(at::Tensor);
        #define VALUE 1001""",
    "binding and registration": """
        #include <torch/extension.h>
        #include <pybind11/stl.h>
        namespace py = pybind11;
        using namespace torch::indexing;
        using torch::Tensor, at::cuda::CUDAGuard;
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", [](Tensor t) { return t; }); }
        TORCH_LIBRARY_IMPL(ops, CUDA, m) { m.impl("f", &f); }
        REGISTER_DISPATCH(stub, &f);
        static auto registry = torch::RegisterOperators().op("a::b", &f);
        #define VALUE 1001""",
    "classes and globals whose names device code also uses": """
        #include <map>
        #include <mutex>
        static std::map<int, std::string> out{{1, "a"}};
        const std::string label = "x";
        class Context : public Base { public: Context() : a{1}, b(2) {} ~Context(); static Context& get(); std::mutex lock; };
        Context::~Context() {}
        typedef std::function<void(Context&)> Callback;
        __device__ constexpr int twice(int Context, int Callback, int label) { return Context + Callback + label; }
        #define VALUE twice(1000, 1, 0)""",
    "a struct with members for both sides": """
        struct Shape {
          Shape(const at::Tensor& t) : n(t.numel()) {}
          __host__ __device__ constexpr Shape(int n) : n(n) {}
          std::string str() const;
          __host__ int get() { return std::rand(); }
          __device__ int get() const;
          friend std::ostream& operator<<(std::ostream& s, const Shape&) { return s; }
          static std::vector<Shape> all;
          using Stream = c10::cuda::CUDAStream;
          int n;
        };
        int Shape::get() const { return n; }
        std::string Shape::str() const { return ""; }
        __device__ const Shape make() { return 1001; }
        #define VALUE make().get()""",
    "what only nvcc has built in, or only warns of": """
        #include <vector>
        template <class T> __host__ __device__ static constexpr T one = 1;
        __device__ struct __attribute__((aligned(32))) Flags { int n; };
        __host__ __device__ inline int count(std::vector<int>& v) { return v.size(); }
        __device__ inline int count(Flags flags) { return flags.n; }
        static_assert(__builtin_clz(1) == 31 && __builtin_ctzll(1ULL << 40) == 40 && __builtin_popcount(-1) == 32);
        static_assert(__builtin_huge_valf() > 3e38f && sizeof(isnan(1.f)) == 1);
        __device__ inline void wait() { cudaGridDependencySynchronize(); __asm__ __volatile__("nanosleep.u32 1;"); }
        #define VALUE [] __host__ __device__ (auto n) { return count(Flags{n}); }(1000) + one<int>""",
    "what C++17 has removed, and a variant": """
        #include <cblas.h>
        #include <cub/util_allocator.cuh>
        #include <functional>
        #include <variant>
        struct Twice : std::unary_function<int, int> {
          constexpr std::variant<int, double> most() const { return 1; }
          __device__ result_type operator()(argument_type n) const { register int sum = n + n; return sum; }
        };
        #define VALUE Twice()(500) + 1""",
    "a launcher and a device function with the kernel's name": """
        #include <torch/extension.h>
        void k(std::optional<torch::Tensor> out = std::nullopt) {}
        namespace other { __device__ int twin(int n) { return n; } __global__ void twin(int* p) { *p = twin(1); } }
        #define VALUE other::twin(1001)""",
    "algorithms, with orders of their own": """
        #include <algorithm>
        #include <array>
        #include <functional>
        constexpr std::array<int, 3> kNumbers{7, 990, 2};
        #define VALUE *std::max_element(std::begin(n), std::end(n)) + std::size(n) + std::min(8, 1, std::greater<>())
        __device__ constexpr auto n = kNumbers;""",
    "Thrust's complex numbers, and torch's limits": """
        #include <ATen/cuda/NumericLimits.cuh>
        #include <ATen/cuda/cub.cuh>
        #include <thrust/complex.h>
        #define VALUE (thrust::complex<float>(0, 1).imag() > 0) + 744 + at::numeric_limits<uint8_t>::upper_bound() + \\
                      sizeof(at_cuda_detail::cub::NullType)""",
    "a check in a constexpr function": """
        #include <torch/library.h>
        constexpr int checked(int n) { TORCH_CHECK(n > 0, "n is ", std::to_string(n)); return n; }
        constexpr int kValue = checked(1001);
        #define VALUE kValue""",
    "Thrust beside CUB, and a kernel that takes a hidden type": """
        #include <thrust/iterator/counting_iterator.h>
        #include <cub/cub.cuh>
        namespace { struct Hidden { int n; }; __global__ void takes(Hidden) {} }
        #define VALUE 1000 + sizeof(cub::NullType)""",
    "one macro for a kernel and its launcher": """
        #define BEGIN namespace ops {
        #define DEFINE(name, n) __device__ int name() { return n; } void name##_host(at::Tensor t) { t.zero_(); }
        BEGIN DEFINE(get, 1001) }
        #define VALUE ops::get()""",
    "braces that differ by branch": """
        #ifdef USE_ROCM
        #include <hip/hip_runtime.h>
        void launch(hipStream_t stream) {
        #else
        void launch(cudaStream_t stream) {
        #endif
        }
        #define VALUE 1001""",
    "constexpr functions and their specialisations": """
        template <class T> constexpr int rank() { return 1; }
        template <> constexpr int rank<float>() { return 1000; }
        constexpr int pick(long) { return 5; }
        constexpr int pick(int) { return 1; }
        #define VALUE rank<float>() + pick(0)""",
    "specialisations of classes and variables": """
        #include <string>
        struct Unused { std::string name; };
        template <class T> struct Trait { static const int value = 1; };
        template <class T> struct Trait<T*> { static const int value = 1000; };
        template <> struct Trait<std::string> { static const int value = 3; };
        template <> struct Trait<Unused> { static const int value = sizeof(Unused); };
        template <class T> constexpr int extra = 0;
        template <> constexpr int extra<int64_t> = 1;
        #define VALUE Trait<int*>::value + extra<long>""",
    "a host function that is only named": """
        char probe(int) { return std::rand(); }
        __device__ double probe(long);
        struct Has { int size() const { return std::rand(); } };
        template <class T, class = void> struct has_size { static const int value = 0; };
        template <class T> struct has_size<T, decltype(void(T().size()))> { static const int value = 1000; };
        #define VALUE sizeof(probe(0)) + has_size<Has>::value""",
    "operators in a header": """
        #include "ops.cuh"
        #define VALUE (Number{1000} + Number{0}).n""",
    "a specialisation in std": """
        #include <limits>
        struct Mine {};
        namespace std { template <> class numeric_limits<Mine> { public: static constexpr int digits = 1001; };
                        template <> struct hash<Mine> { size_t operator()(const Mine&) const { return std::rand(); } }; }
        #define VALUE std::numeric_limits<Mine>::digits""",
    "packing, and the padding of a base with a constructor": """
        #pragma pack(push, 1)
        void between() {}
        struct Packed { char c; int n; };
        #pragma pack(pop)
        struct Base { Base(std::string); long a; char b; };
        struct Derived : Base { char c; };
        #define VALUE sizeof(Packed) * 197 + sizeof(Derived)""",
    "the standard library": """
        #include <algorithm>
        #include <array>
        #include <cfloat>
        #include <cstdint>
        #include <tuple>
        #include <type_traits>
        using namespace std;
        #define VALUE get<1>(make_tuple(1, 900)) + array<int, 3>().size() * is_same_v<uint64_t, unsigned long> + std::max({FLT_DIG, 98})""",
    "a test of torch's version that only the host needs": """
        #include <torch/extension.h>
        #if TORCH_VERSION_MAJOR >= 2
        #include <ATen/cuda/CUDAGeneratorImpl.h>
        void newer() {}
        #elif defined(USE_ROCM) && TORCH_VERSION_MINOR > 4
        #define VALUE 1
        #endif
        #ifndef VALUE
        #define VALUE 1001
        #endif""",
}
OPS = """struct Number { int n; __device__ operator int() const { return n; } };
__device__ inline Number operator+(Number a, Number b) { return {a.n + b.n + 1}; }
__device__ inline int never_used() { return at::native::something_that_cukiln_lacks(); }"""


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_the_kernel_keeps_its_meaning_beside(name):
    assert value_of(CONSTRUCTS[name], headers={"ops.cuh": OPS}) == 1001


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "\n\n__device__ int f() { return tpyo; }\n#define VALUE 1",
            r'program.cu\(3\): error: identifier "tpyo" is undefined\n  __device__ int f\(\) { return tpyo',
        ),
        (
            "__device__ int f() { int unused; return 1 / 0; }\n#define VALUE tpyo + f()",
            r":\nprogram.cu\(3\): error.*tpyo",
        ),
        ("__global__ void unasked() { tpyo(); }\n#define VALUE 1", "tpyo"),
        ('static_assert(sizeof(int) == 2, "no");\n#define VALUE 1', "static assertion"),
        ("int counter = 3;\n#define VALUE counter", '"counter" is undefined'),
        ("struct Params { std::vector<int> sizes; int n; };\n#define VALUE sizeof(Params)", "vector|incomplete"),
        (
            "template <class T> constexpr int f() { return 1; }\ntemplate <> constexpr int f<int>() { return HOST_ONLY; }\n#define VALUE f<int>()",
            "HOST_ONLY",
        ),
        (
            "#include <Python.h>\ntemplate <class T> struct S { enum { v = 1 }; };\ntemplate <> struct S<Py_ssize_t> { enum { v = 2 }; };\n#define VALUE S<long>::v",
            "Py_ssize_t",
        ),
        (
            'char f(std::string);\n__device__ long f(...);\n#define VALUE sizeof(f("text")) + sizeof(std::wstring)',
            "wstring",
        ),
        ('#include "config.h"\n#define VALUE 1', r"config\.h"),
        (
            "#include <Python.h>\n#if PY_MAJOR_VERSION == 2\n#define VALUE 2\n#else\n#define VALUE 1\n#endif",
            r"program.cu\(2\).*PY_MAJOR_VERSION",
        ),
        (
            "#include <mpi.h>\n#define V MPI_VERSION\n#if V < 9\n#define VALUE 2\n#else\n#define VALUE 1\n#endif",
            r"program.cu\(3\).*macro V",
        ),
    ],
)
def test_what_cannot_be_left_out_safely_is_an_error_that_names_it(source, cause):
    with pytest.raises(cukiln.CompileError, match=cause):
        value_of(source)


def test_a_call_of_a_host_function_never_falls_to_another_overload():
    source = "int f(int) { return 1; }\n__device__ int f(long) { return 2; }\n#define VALUE f(0)\n" + STORE_VALUE
    with pytest.raises(cukiln.CompileError, match=r"(?s)the host's.*f\(int\)"):
        cukiln.Program(source).kernel("k").compile("sm_80")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("__device__ int k(int n) { return n; }\n__global__ void k(int* p) { *p = k(1); }", "k"),
        (HOST + "__device__ int k(int n) { return n; }\n__global__ void k(int* p) { *p = k(1); }", "k"),
        ("__global__ void k(int* p) {}\nvoid k(int n) { k<<<n, 1>>>(nullptr); }", "k"),
        (
            "template <class T> __global__ void k(T* p) {}\ntemplate <class T> void k(T* p, int n) { k<<<n, 1>>>(p); }",
            "k<int>",
        ),
    ],
)
def test_a_kernel_needs_no_cast_where_only_other_functions_share_its_name(source, name):
    assert [one.type for one in cukiln.Program(source).kernel(name).compile("sm_80").parameters] == ["int*"]


def test_a_macro_of_a_left_out_header_can_be_given():
    source = "#include <torch/version.h>\n#if TORCH_VERSION_MAJOR == 2\n#define VALUE 1002\n#endif"
    assert value_of(source, defines={"TORCH_VERSION_MAJOR": 2}) == 1002


def test_names_and_constants_may_use_macros_and_types_that_no_kernel_does():
    source = (
        HOST
        + "#define TILE 8\nstruct Traits { static constexpr int kSize = 4; };\n#define MAKE template <class T, int N> __global__ void k(T* out, int count) {}\nMAKE"
    )
    binary = (
        cukiln.Program(source)
        .kernel("k", "int64_t", "TILE", constants={"size": "Traits::kSize * TILE"})
        .compile("sm_80")
    )
    assert ([(one.type, one.name) for one in binary.parameters], binary.constants, binary.log) == (
        [("long*", "out"), ("int", "count")],
        {"size": 32},
        "",
    )


def test_a_file_may_rely_on_the_flags_of_torchs_builder():
    source = """#include <cuda_fp16.h>
        __device__ inline __half operator*(__half a, __half b) { return a; }
        __device__ __half square(__half a) { return a * a; }
        #define VALUE 1001"""
    assert value_of("#include <ATen/ATen.h>\n" + source) == 1001
    # Nothing says that this one is torch's to build, and nvcc refuses it.
    with pytest.raises(cukiln.CompileError, match="-D__CUDA_NO_HALF_OPERATORS__"):
        value_of(source)


def test_an_edit_of_a_header_rebuilds_a_file_with_host_code(tmp_path):
    header = write(tmp_path / "value.h", "#define VALUE 1001\n")
    source = write(tmp_path / "k.cu", '#include "value.h"\n' + STORE_VALUE + HOST)
    tool_json("compile", source, "--arch=sm_80")
    for text, origin in (("#define VALUE 1001\n", "disk"), ("#define VALUE 1002\n", "compiled")):
        write(header, text)
        assert tool_json("compile", source, "--arch=sm_80")[0]["origin"] == origin


def test_the_folders_of_the_real_torch_are_passed_over():
    source = "#include <ATen/ATen.h>\n#define VALUE 999 + sizeof(at::Half)"
    assert value_of(source, include_dirs=[PACKAGE.parent / "torch" / "include"]) == 1001


@pytest.mark.parametrize("nvrtc", ["", ROOT / "build/toolchains/12.4/nvidia/cuda_nvrtc/lib"])
def test_cub_and_cooperative_groups_work(monkeypatch, nvrtc):
    monkeypatch.setenv("CUKILN_NVRTC", str(nvrtc))
    source = """#include <cub/cub.cuh>
    #include <cooperative_groups.h>
    #include <torch/extension.h>
    __global__ void k(at::Half* p, int64_t n) {
      __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
      cooperative_groups::this_thread_block().sync();
      p[n] = cub::BlockReduce<float, 128>(storage).Sum(p[threadIdx.x]);
    }"""
    assert re.findall(
        r"\w+", " ".join(one.type for one in cukiln.Program(source).kernel("k").compile("sm_80").parameters)
    ) == ["c10", "Half", "long"]
