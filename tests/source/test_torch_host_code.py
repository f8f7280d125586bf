"""A template that tests torch's host code gets nvcc's answer or an error, although NVRTC gets none of that code."""

from pathlib import Path

import cukiln
import pytest
from oracle import ROUTES, assert_agrees, by_index, needs_nvcc, nvcc_ptx, outcome, ptx_of, stores, torch_include_flag
from support import write

HEAD = """#include <ATen/core/Tensor.h>
#include <ATen/ops/sigmoid.h>
#include <ATen/cuda/PhiloxCudaState.h>
#include <ATen/cuda/detail/TensorInfo.cuh>
#include <c10/util/irange.h>
template <class T> __device__ T& of();
using Packed = at::PackedTensorAccessor32<float, 2>;
using Info = at::cuda::detail::TensorInfo<float, int>;
struct TakesTensor { TakesTensor(const at::Tensor&); };
struct TakesSizes { TakesSizes(at::IntArrayRef); };
using Counter = decltype(c10::irange(3).begin());
"""

#: The declarations before a test, the type that it is about, and the expression that nvcc finds valid.
REFUSED = [
    ("", "at::Tensor", "of<T>().numel()"),
    ("using Input = at::Tensor;", "const Input", "of<T>().numel()"),
    ("using namespace at;", "Tensor", "of<T>()[0]"),
    ("", "c10::ArrayRef<int>", "of<T>().slice(1)"),
    ("", "at::TensorAccessor<float, 2>", "of<T>().sizes().size()"),
    ("using Input = c10::ArrayRef<int>; template <class Input> struct Box {};", "Input", "of<T>().vec()"),
    ("namespace own { struct Tensor {}; } using namespace at;", "Tensor", "of<T>().numel()"),
    ("namespace own { struct Tensor {}; } namespace host { using at::Tensor; }", "host::Tensor", "of<T>().numel()"),
    ("namespace aten = at; namespace own { struct Tensor {}; }", "aten::Tensor", "of<T>().numel()"),
    ("namespace at::native { using Input = Tensor; }", "at::native::Input", "of<T>().numel()"),
    ("struct Job { const at::Tensor *a, *b; };", "Job", "of<T>().b->numel()"),
    ("template <class U = at::Tensor> struct Box { U* item; };", "Box<>", "of<T>().item->numel()"),
    ("at::Tensor make_input();", "decltype(make_input())", "of<T>().numel()"),
    ("extern at::Tensor saved_input;", "decltype(saved_input)", "of<T>().numel()"),
    ("struct Job { const at::Tensor& origin() const; };", "Job", "of<T>().origin().numel()"),
    ("__device__ const at::Tensor* origin();", "decltype(origin())", "of<T>()->numel()"),
    (
        """struct Any { template <class U, class = decltype(of<U>().numel())> operator U&() const; };
        void take(const at::Tensor&);""",
        "Any",
        "take(of<T>())",
    ),
    ("using namespace at; struct Any { template <class U> operator const U&() const; };", "Any", "sigmoid(of<T>())"),
    ("struct Job { void move_to(at::Device); };", "Job", "of<T>().move_to({at::DeviceType::CUDA, 0})"),
    ("", "c10::ScalarType", "toString(of<T>())"),
    ("", "c10::ScalarType", "elementSize(of<T>())"),
    ("using namespace c10;", "c10::Half", "str(of<T>())"),
    ("struct Own {}; __device__ int toString(Own);", "c10::DeviceType", "DeviceTypeName(of<T>()), toString(Own())"),
    ("struct Own {}; __device__ int toString(Own);", "c10::ScalarType", "toString(of<T>())"),
    ("template <class U> __device__ void toString(U);", "c10::ScalarType", "*toString(of<T>())"),
]

#: A type, an expression, and whether that is valid with torch 2.11.
ANSWERED = [
    ("at::TensorAccessor<float, 2>", "of<T>().sizes()", True),
    ("TakesTensor", "T({})", True),
    ("TakesSizes", "T(1)", True),
    ("at::IntArrayRef", "typename T::value_type()", True),
    ("at::Tensor", "typename T::value_type()", False),
    ("Packed", "of<T>().transpose(0, 1)", True),
    ("Packed", "of<T>().sizes()", False),
    ("Packed", "of<T>().data_", False),
    ("Info", "of<T>().collapseDims()", True),
    ("Info", "T(nullptr, 1, nullptr, nullptr)", True),
    ("at::PhiloxCudaState", "T(1, 2)", True),
    ("Counter", "of<T>()++ == of<T>()", True),
    ("Counter", "typename T::iterator_category()", True),
    ("c10::Float8_e5m2", "of<T>().isinf()", True),
    ("c10::Float8_e4m3fn", "of<T>().isinf()", False),
]


def question(number, expression):
    return f"""template <class T, class = decltype({expression})> constexpr __device__ int can{number}(int) {{ return 1; }}
    template <class T> constexpr __device__ int can{number}(...) {{ return 2; }}
    """


def asking(expression, subject, declarations=""):
    return HEAD + declarations + "\n" + question(0, expression) + stores(f"can0<{subject}>(0)")


def torchs_flags():
    return [torch_include_flag(), "-std=c++17", "--expt-relaxed-constexpr"]


@ROUTES
@pytest.mark.parametrize(("declarations", "subject", "expression"), REFUSED)
def test_what_the_stand_ins_lack_is_refused(declarations, subject, expression, host):
    with pytest.raises(cukiln.CompileError, match=r"NVRTC (does not get|gets only part)"):
        ptx_of(asking(expression, subject, declarations) + host)


HAS_NUMEL = question("", "of<T>().numel()")

#: Whole sources, in which a tensor reaches a test by another way than a kernel's template argument.
OTHER_TESTS = [
    HAS_NUMEL
    + "struct Job { static __device__ int f() { return can<In>(0); } using In = at::Tensor; };"
    + stores("Job::f()"),
    HAS_NUMEL
    + """using In = float;
    struct Base { using In = at::Tensor; };
    struct Job : Base { static const int n = can<In>(0); };"""
    + stores("Job::n"),
    HAS_NUMEL
    + "using at::Tensor; __device__ int f() { using Tensor = Tensor; return can<Tensor>(0); }"
    + stores("f()"),
]


@ROUTES
@pytest.mark.parametrize("source", OTHER_TESTS)
def test_a_tensor_may_not_reach_a_test(source, host):
    with pytest.raises(cukiln.CompileError, match="a member or a function of torch's Tensor"):
        ptx_of(HEAD + source + host)


def test_a_tensor_may_not_reach_a_test_through_a_kernels_name():
    program = cukiln.Program(HEAD + HAS_NUMEL + "template <class T> __global__ void k(int* o) { *o = can<T>(0); }")
    assert program.kernel("k<float>").compile("sm_80").origin == "compiled"
    with pytest.raises(cukiln.CompileError, match="a member or a function of torch's Tensor"):
        program.kernel("k<at::Tensor>").compile("sm_80")


def asking_all():
    questions = "".join(question(i, expression) for i, (_, expression, _) in enumerate(ANSWERED))
    return HEAD + questions + stores(*(f"can{i}<{subject}>(0)" for i, (subject, _, _) in enumerate(ANSWERED)))


ANSWERS = by_index([1.0 if is_valid else 2.0 for _, _, is_valid in ANSWERED])


@ROUTES
def test_the_members_of_torchs_device_types_are_found(host):
    assert outcome(ptx_of(asking_all() + host, "--torch-release=2.11")) == ANSWERS


def test_later_releases_have_isinf_for_e4m3():
    source = asking("of<T>().isinf()", "c10::Float8_e4m3fn")
    assert outcome(ptx_of(source, "--torch-release=2.12")) == {"o[0]": "1.0"}


OWN_NAMES = """#include <ATen/ATen.h>
using namespace at;
struct Row { float first; };
namespace rows {
template <class T> __device__ float filter(const T& row, c10::Half scale) { return row.first * scale; }
}
template <class T> __device__ auto scaled(T row) -> decltype(rows::filter(row, c10::Half())) {
  return rows::filter(row, 2);
}
__device__ float full(float one) { return one + 1; }
float doubled(const at::Tensor& all);
__device__ float doubled(float one) { return 2 * one; }
template <class T> struct IsInput { static constexpr bool value = std::is_same_v<T, at::Tensor>; };
template <class T> struct IsInput<c10::ArrayRef<T>> { static constexpr bool value = true; };
template <> struct IsInput<std::optional<at::Tensor>> { static constexpr bool value = true; };
struct Job {
  Job(const at::Tensor& input, at::Device device) {}
  Job(at::IntArrayRef sizes, at::ScalarType dtype = at::kFloat) {}
  Job(c10::optional<int64_t> count) {}
  int count;
  const Tensor* origin;
  std::vector<at::Tensor>* saved;
  float scale;
  __device__ bool has_origin() const { return origin != nullptr; }
};
namespace own {
template <class T> struct Tensor { T first; };
template <class T> __device__ float first_of(const Tensor<T>& all) { return all.first; }
}
using Input = at::Tensor;
template <class Input> __device__ float last_of(const Input& all) { return all[1]; }
""" + stores(
    "scaled(Row{x[0]})",
    "full(x[0])",
    "doubled(x[1])",
    "!IsInput<float>::value",
    "sizeof(Job)",
    "first_of(own::Tensor<float>{x[0]})",
    "last_of(x)",
)


def test_a_source_may_overload_torchs_names_and_point_to_a_tensor():
    assert len(outcome(ptx_of(OWN_NAMES))) == 7


#: Declarations that have a tensor, or something else of its name, and an expression that does not depend on its members.
NAMESAKES = [
    ("enum class Scale { Tensor, Channel };", "int(Scale::Tensor) + 1"),
    ("using namespace at; enum class Scale { Row, Tensor, Block };", "int(Scale::Tensor)"),
    (
        "using at::Tensor; __device__ int f() { enum class Scale { Tensor, Row }; return int(Scale::Tensor) + 1; }",
        "f()",
    ),
    ("struct Job { const at::Tensor* x; };", "sizeof(Job) + sizeof(threadIdx.x)"),
    (
        "struct Layer { struct Params { float weight; }; at::Tensor* weight; };",
        "Layer::Params{x[0]}.weight + sizeof(Layer::Params{}.weight)",
    ),
    (
        """template <class U> struct Stored { using type = U; };
        template <> struct Stored<at::Tensor> { using type = at::Tensor; };""",
        "Stored<float>::type(1) + std::remove_const<const float>::type(2)",
    ),
    ("using U = at::Tensor; __device__ int f(int B, int U) { return B * U; }", "f(2, 3)"),
    ("using U = at::Tensor; template <int U> __device__ int f() { return U; }", "f<3>()"),
    ("using at::Tensor; __device__ float f() { typedef float Tensor; return Tensor(2); }", "f()"),
    (
        "using at::Tensor; namespace own { struct Tensor {}; } __device__ int f() { using own::Tensor; return sizeof(Tensor); }",
        "f()",
    ),
    (
        "using at::Tensor; struct Base { using Tensor = float; }; struct Job : Base { static const int n = sizeof(Tensor); };",
        "Job::n",
    ),
    (
        "namespace own { struct Tensor {}; } using namespace own; namespace host { using namespace at; }",
        "sizeof(Tensor)",
    ),
    ("struct Job { const at::Tensor* bias; }; __device__ int f(Job job) { return job.bias ? 1 : 2; }", "f(Job{})"),
    ("template <class U> struct Size { enum { value = sizeof(U*) }; };", "Size<at::Tensor>::value"),
    ("template <class U = at::Tensor> struct Box { U* item; };", "sizeof(Box<>)"),
    ("struct Job { const at::Tensor* bias; };", "1 + std::is_convertible_v<float, const at::Tensor&>"),
    ("__device__ int get(float) { return 1; } int get(const c10::optional<at::Tensor>&);", "get(x[0])"),
    (
        """struct Job { Job() = default; Job(const std::optional<at::Tensor>&); Job(std::pair<at::Tensor, int>); int n; };
        __device__ Job copy(const Job& job) { return job; }""",
        "copy(Job{}).n + 1",
    ),
    ("struct Job { at::Tensor input; at::IntArrayRef sizes; char flag; };", "sizeof(Job)"),
    ("struct Job { constexpr Job(at::IntArrayRef) {} const at::TensorList* inputs = nullptr; };", "sizeof(Job)"),
    (
        """struct Job { constexpr Job(at::IntArrayRef all) : rank(all.size()) {} long rank; };
        __device__ int f(int n) { return n; } int f(std::optional<at::IntArrayRef>); int f(std::optional<at::TensorList>);""",
        "f(3) + Job({4, 5}).rank + at::ArrayRef<float>(x, 2)[1]",
    ),
    (
        """using namespace at; struct View { operator Tensor() const; int n; };
        __device__ int operator+(View view, int more) { return view.n + more; }""",
        "View{1} + 2",
    ),
    (
        """struct Job { at::Tensor input; };
        template <class U> __device__ auto f(U a) -> decltype(float2().x + uint(a) + dim3(a).x) { return a; }
        template __device__ float f<int>(int);""",
        "sizeof(Job) + f(1) + float2{1, 2}.y",
    ),
    ("", "std::is_copy_constructible_v<at::Tensor>"),
    ("struct Inputs { at::Device device; };\nstruct Job { Job(Inputs& inputs); int count; };", "sizeof(Job)"),
    ("void scale(at::Tensor& all); __device__ int f(float scale) { return sizeof(scale); }", "f(1)"),
]


@pytest.mark.parametrize(("declarations", "expression"), NAMESAKES)
def test_a_kernel_may_name_a_tensor_whose_members_do_not_matter(declarations, expression):
    assert len(outcome(ptx_of(HEAD + declarations + "\n" + stores(expression)))) == 1


@pytest.mark.parametrize("flags", [["-std=c++14"], ["-std=c++20", "-G"], ["-Werror=all-warnings"], ["-rdc=true"]])
def test_a_kernels_parameter_may_have_tensors(flags):
    source = """#include <ATen/core/Tensor.h>
    struct Job { const at::Tensor* origin; at::Tensor saved; at::IntArrayRef sizes; float* data; int size; };
    __global__ void k(Job job) { job.data[job.size] = job.origin == nullptr; }
    """
    assert cukiln.Program(source, options=flags).kernel("k").compile("sm_80").origin == "compiled"


def test_a_kernel_may_not_copy_a_tensor():
    source = HEAD + "struct Job { at::Tensor saved; }; __global__ void k(Job* jobs) { jobs[0] = jobs[1]; }"
    with pytest.raises(cukiln.CompileError, match=r"calls the host.s function .at::Tensor::operator="):
        ptx_of(source)


@needs_nvcc
@pytest.mark.full
class TestWithTorchsOwnHeaders:
    def run_nvcc(self, source):
        return outcome(nvcc_ptx(write(Path("k.cu").absolute(), source), torchs_flags()))

    @pytest.mark.parametrize(("declarations", "subject", "expression"), REFUSED)
    def test_what_is_refused_is_valid(self, declarations, subject, expression):
        assert self.run_nvcc(asking(expression, subject, declarations)) == {"o[0]": "1.0"}

    @pytest.mark.parametrize("source", OTHER_TESTS)
    def test_the_other_tests_compile(self, source):
        assert self.run_nvcc(HEAD + source) == {"o[0]": "1.0"}

    def test_the_answers_are_the_same(self):
        assert self.run_nvcc(asking_all()) == ANSWERS

    def test_what_shares_a_tensors_name_means_the_same(self):
        cases = "".join(
            f"namespace case{i} {{ {declarations}\n__device__ double value(const float* x) {{ return {expression}; }} }}\n"
            for i, (declarations, expression) in enumerate(NAMESAKES)
        )
        source = HEAD + cases + stores(*(f"case{i}::value(x)" for i in range(len(NAMESAKES))))
        assert len(assert_agrees(source, torchs_flags())) == len(NAMESAKES)

    def test_a_sources_own_names_mean_the_same(self):
        assert len(assert_agrees(OWN_NAMES, torchs_flags())) == 7
