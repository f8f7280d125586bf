"""Device code may name the host's types, ask about them, and use their names for its own purposes."""

import cukiln
import pytest
from oracle import HOST, ROUTES, assert_agrees, kernel, needs_nvcc, outcome, ptx_of, stores

pytestmark = needs_nvcc


@ROUTES
def test_a_name_of_the_kernels_own_hides_an_alias_of_a_host_type(host):
    source = """#include <functional>
    #include <vector>
    using Vec = std::vector<float>;
    using Op = std::function<float(float)>;
    typedef std::vector<float> matrix;
    template <class T> __device__ int kind(const T&, long) { return 1; }
    template <class Vec> __device__ int kind(const Vec&, int) { return 2; }
    template <class T> struct Which { static constexpr int value = 1; };
    template <class Op> struct Which<Op*> { static constexpr int value = 2; };
    template <class Op> __device__ float run(Op op) { Op copy = op; return copy(3); }
    __device__ float second(const float* matrix) { return matrix[1]; }
    enum class Kind { Int, Vec };
    struct Config { using Vec = int2; };
    template <class C> __device__ int last() { return typename C::Vec{1, 2}.y; }
    namespace own { struct Vec { int n; }; __device__ int size(Vec v) { Vec copy = v; return copy.n; } }
    """
    values = ["kind(float2{1, 2}, 0)", "Which<int*>::value", "run([](float v) { return v; })", "second(x)"]
    assert_agrees(source + stores(*values, "int(Kind::Vec)", "last<Config>()", "own::size({4})") + host)


@ROUTES
def test_a_name_of_the_kernels_own_hides_a_host_type(host):
    source = """#include <list>
    #include <map>
    #include <mutex>
    #include <thread>
    #include <vector>
    using namespace std;
    namespace own { template <class T, int N> struct vector { T items[N]; }; }
    template <class T> struct Box { T value; };
    __device__ float at(const float* vector, int thread, int* mutex) { return vector[thread] + *mutex; }
    """
    body = """for (int list = 0; list < 2; ++list) o[list] = x[list] > 2;
    auto map = [](int n) { return n; };
    decltype(map) copy = map;
    int one = copy(1);
    o[2] = at(x, 1, &one) + sizeof(Box<own::vector<int, 2>>);"""
    assert_agrees(source + kernel(body) + host)


@ROUTES
def test_a_template_may_hold_a_host_type_or_rule_it_out(host):
    source = """#include <string>
    #include <type_traits>
    template <class T> __device__ int in_body(T) {
      if constexpr (std::is_convertible_v<T, std::string>) return 0; else return sizeof(T);
    }
    template <class T, class = std::enable_if_t<!std::is_convertible<T, std::string>::value>>
    __device__ int in_head(T) { return sizeof(T); }
    template <class T> struct Maybe { T value; bool is_set; };
    struct Arguments { int count; Maybe<std::string> name; };
    """
    assert_agrees(source + stores("in_body(1)", "in_head(1.)", "sizeof(Arguments)") + host)


@ROUTES
def test_a_function_may_pass_on_the_noexcept_of_a_call(host):
    source = """#include <cmath>
    #include <type_traits>
    template <class T> __device__ T root(T v) noexcept(noexcept(sqrt(v))) { return sqrt(v); }
    template <class F> __device__ int run(F round) noexcept(noexcept(round(1))) { return round(1); }
    struct Same { __device__ int operator()(int n) const noexcept { return n; } };
    static_assert(std::is_nothrow_move_constructible<Same>::value && noexcept(Same{}));
    """
    assert_agrees(source + stores("root(4.)", "run(Same{})", "noexcept(run(Same{}))") + host)


REAL_FUNCTIONS = {
    "{0}": """acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 erf erfc erfinv exp exp10
    exp2 expm1 fabs floor ilogb j0 j1 lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint normcdf
    rcbrt rint round rsqrt sin sinh sqrt tan tanh tgamma trunc y0 y1 __finite __isinf __isnan __signbit""",
    "{0}, {0}": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder rhypot",
    "{0}, {0}, {0}": "fma norm3d rnorm3d",
    "{0}, {0}, {0}, {0}": "norm4d rnorm4d",
    "{0}, 2": "ldexp scalbn scalbln",
    "2, {0}": "jn yn",
    "1, &{0}": "norm rnorm",
    "{0}, &{0}": "modf",
    "{0}, &i": "frexp",
    "{0}, {0}, &i": "remquo",
    "{0}, &{0}, &{0}": "sincos sincospi",
    '""': "nan",
}


@pytest.mark.parametrize(("host", "standard"), [("", "-std=c++17"), (HOST, "-std=c++20"), ("", "-std=c++11")])
def test_the_same_functions_may_throw(host, standard):
    calls = [
        f"{name}{suffix}({arguments.format(value)})"
        for arguments, names in REAL_FUNCTIONS.items()
        for name in names.split()
        for suffix, value in (("", "d"), ("", "f"), ("f", "f"))
        if (suffix, value) != ("", "f") or "&" not in arguments
    ]
    overloaded = ["sin", "abs", "fabs", "ceil", "isnan", "signbit"]
    calls += [f"{scope}{name}({x})" for scope in ("", "std::") for name in overloaded for x in ("d", "f", "i", "1L")]
    calls += [f"__{name}f(f)" for name in ("sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "saturate")]
    others = """__powf(f,f) __sincosf(f,&f,&f) __fdividef(f,f) __popc(i) __syncthreads() min(i,i) labs(i) llabs(i)
    std::pow(d,d) std::pow(f,i) std::copysign(d,d) std::copysign(f,f) malloc(4) std::free(o) memcpy(o,x,4) memset(o,0,4)
    clock() clock64() printf("") new(o)int new(o)int[2] __builtin_sqrtf(f) __builtin_popcount(i) __builtin_fabs(d)"""
    calls += others.split()
    body = "double d = 1; float f = 1; int i = 1;\n"
    body += "\n".join(f"o[{i}] = noexcept({call});" for i, call in enumerate(calls))
    assert len(assert_agrees("#include <cmath>\n#include <new>\n" + kernel(body) + host, [standard])) > 150


@ROUTES
def test_whether_a_function_of_c_may_throw_shows_through_other_code(host):
    source = """#include <type_traits>
    template <class T> __device__ T root(T v) noexcept(noexcept(sqrt(v))) { return sqrt(v); }
    template <class F> __device__ bool is_safe(F f) { return noexcept(f(1.f)); }
    struct Table { float first = expf(1); };
    namespace own { __device__ float sinf(float v) { return v; } }
    struct Pool { __device__ void free(void*) {} };
    """
    values = ["noexcept(root(1.))", "noexcept(root(1.f))", "is_safe(cosf)", "noexcept(own::sinf(1))"]
    values += ["noexcept(Pool().free(o))", "std::is_nothrow_default_constructible_v<Table>"]
    values += ["std::is_nothrow_invocable_v<decltype(logf), float>", "root(4.) + floorf(x[1]) + abs(int(x[2]))"]
    assert_agrees(source + stores(*values) + host)


@ROUTES
def test_a_source_for_nvrtc_may_declare_a_function_of_c_again(host):
    source = 'extern "C" __device__ float floorf(float);\nextern "C" __device__ void* malloc(size_t);\n'
    assert outcome(ptx_of(source + stores("decltype(floorf(1))(floorf(x[1]))") + host)) == {"o[0]": "2.0"}


TUPLES = """#include <tuple>
struct Base {};
struct Empty : Base { using type = int; };
struct Other {};
struct Hidden : private Other {};
struct Row : std::tuple<Empty, int> {};
struct Secret : private std::tuple<Empty>, private Other {};
struct Both : std::tuple<Empty, char>, Empty {};
"""


@pytest.mark.parametrize(("host", "standard"), [("", "-std=c++17"), (HOST, "-std=c++11"), ("", "-std=c++20")])
def test_an_empty_element_is_no_base_of_its_tuple(host, standard):
    tuples = ["Empty", "const Empty, int", "int, Empty, Empty", "Base, Empty, Other", "std::tuple<Empty>", "Hidden"]
    classes = [f"std::tuple<{elements}>" for elements in tuples] + ["Row", "const Secret", "Hidden", "Empty"]
    values = [f"sizeof({name}) + 100 * std::is_empty<{name}>::value" for name in [*classes, "Both"]]
    for base in ("Empty", "const Base", "Other", "std::tuple<Empty>", "int"):
        values += [f"std::is_base_of<{base}, {name}>::value" for name in classes]
    values += ["__is_base_of(Empty, Row)"]
    values += [
        "std::get<1>(std::tuple<Empty, int>(Empty(), int(x[7]) + 1))",
        "std::get<0>(std::make_tuple(7, Empty()))",
    ]
    assert_agrees(TUPLES + stores(*values) + host, [standard, "--expt-relaxed-constexpr"])


def test_a_class_with_both_an_element_and_a_base_of_one_type_needs_cxx20():
    source = (
        "#include <cuda/std/type_traits>\n"
        + TUPLES
        + "__device__ char take(const Empty&);\n__device__ long take(...);\n"
    )
    assert_agrees(source + stores("cuda::std::is_base_of_v<Empty, Row>"))
    with pytest.raises(cukiln.CompileError, match=r"element of its std::tuple.*-std=c\+\+20"):
        ptx_of(source + stores("std::is_base_of_v<Empty, Both>"))
    values = ["std::is_base_of_v<Empty, Both>", "sizeof(Both::type)", "sizeof(take(std::tuple<Empty>()))"]
    assert_agrees(source + stores(*values), ["-std=c++20", "--expt-relaxed-constexpr"])


HAS_PUSH_BACK = """#include <map>
#include <string>
#include <type_traits>
#include <vector>
template <class T, class = void> struct Grows : std::false_type {};
template <class T> struct Grows<T, decltype(std::declval<T>().clear())> : std::true_type {};
struct Config { std::vector<int> extents; int last; };
"""


def test_a_host_type_may_be_held_measured_and_tested_by_the_host():
    source = (
        HAS_PUSH_BACK
        + """template <class T> struct Name { static constexpr int id = 1; };
    template <> struct Name<std::string> : Grows<std::string> { static constexpr int id = 2; };
    template <class T> __device__ bool unused() { return Grows<std::vector<T>>::value; }
    int main() { return Grows<std::string>::value; }
    """
    )
    values = ["sizeof(Config)", "offsetof(Config, last)", "sizeof(std::pair<std::string, int>)", "Name<int>::id"]
    values += ["Grows<int>::value", "Name<std::string::size_type>::id", "std::is_same_v<int, std::string>"]
    assert_agrees(source + stores(*values))


@pytest.mark.parametrize("standard", ["-std=c++17", "-std=c++20"])
def test_host_types_of_std_have_libstdcxxs_traits(standard):
    types = """string vector<int> vector<bool> deque<int> list<int> forward_list<int> queue<int> stack<int> map<int,int>
    priority_queue<int> multimap<int,int> set<int> multiset<int> unordered_map<int,int> unordered_multimap<int,int>
    unordered_set<int> unordered_multiset<int> valarray<int> function<int()> unique_ptr<int> unique_ptr<int[]>
    unique_ptr<int,void(*)(int*)> default_delete<int> shared_ptr<int> weak_ptr<int> enable_shared_from_this<int> mutex
    recursive_mutex shared_mutex condition_variable once_flag thread atomic<int> atomic<bool> atomic<float> any mt19937
    mt19937_64 minstd_rand random_device uniform_int_distribution<> normal_distribution<> future<int> promise<int>
    exception_ptr exception bad_alloc logic_error out_of_range runtime_error system_error error_code regex
    filesystem::path type_index allocator<int> ios_base ios ostream istream iostream ofstream ifstream fstream
    ostringstream istringstream stringstream"""
    abilities = "default_constructible copy_constructible move_constructible copy_assignable move_assignable"
    traits = [f"{kind}{ability}" for ability in abilities.split() for kind in ("", "nothrow_", "trivially_")]
    traits += [
        "destructible",
        "trivially_destructible",
        "trivially_copyable",
        "trivial",
        "standard_layout",
        "empty",
        "polymorphic",
    ]
    bits = " + ".join(f"(std::is_{trait}_v<std::{{0}}> << {i})" for i, trait in enumerate(traits))
    assert_agrees("#include <bits/stdc++.h>\n" + stores(*map(bits.format, types.split())), [standard])


FRIENDS = """struct Tag { friend constexpr auto flag(Tag); };
template <int N> struct Setter { friend constexpr auto flag(Tag) { return N; } };
template <int N> constexpr int set() { return sizeof(Setter<N>); }
template <class T, int N = flag(T())> constexpr __device__ int read(int) { return N; }
template <class T> constexpr __device__ int read(...) { return -1; }
"""


def test_a_friend_that_device_code_defines_or_never_sees_is_accepted():
    assert_agrees(FRIENDS + stores("sizeof(Setter<7>)", "read<Tag>(0)") + "int main() {}")
    assert_agrees(FRIENDS + "void prepare() { Setter<7> setter; }\n" + stores(1))


@pytest.mark.parametrize(
    "host",
    [
        "void prepare() { Setter<7> setter; }",
        "int prepare() { return set<7>(); }",
        "using Seven = Setter<7>; struct Options { Seven seven; };",
        "template struct Setter<7>;",
        "template <int N> void launch() { Setter<N> setter; }\nauto prepare() { launch<7>(); }",
    ],
)
def test_a_friend_that_host_code_may_define_is_refused(host):
    with pytest.raises(cukiln.CompileError, match=r"friend function 'flag', which the host code on line [67]"):
        ptx_of(FRIENDS + host + "\n" + stores("read<Tag>(0)") + "int main() {}")


def test_a_friend_that_host_code_would_define_only_in_an_unused_template_is_accepted():
    source = FRIENDS + "template <int N> void launch() { Setter<N> setter; }\n"
    assert_agrees(source + stores("read<Tag>(0)") + "int main() {}")


def test_host_code_and_a_kernel_may_share_a_template_with_friends_that_are_declared_first():
    source = """#define BOTH constexpr __host__ __device__
    template <class T> struct Pair;
    template <class T> BOTH T first(const Pair<T>&);
    template <class T> BOTH T rank(const Pair<T>&);
    template <class T> struct Pair {
      T value;
      friend BOTH T first<>(const Pair<T>&);
      friend BOTH T rank(const Pair& pair) { return 2; }
    };
    template <class U> BOTH U first(const Pair<U>& pair) { return pair.value; }
    template <class D> struct Mixin { friend BOTH auto first(const D& d) { return d.n; } };
    struct Index : Mixin<Index> { int n; };
    int main() { Index index{}; return first(Pair<long>{1}) + first(index); }
    """
    assert_agrees(source + stores("first(Pair<int>{3})", "rank(Pair<int>{3})", "first(Index{{}, 4})"))


def test_host_code_and_a_kernel_may_share_a_template_that_defines_operators():
    source = """template <class T> struct Equal {
      friend constexpr __host__ __device__ bool operator==(const T& a, const T& b) { return a.n == b.n; }
    };
    struct Plain { int n; };
    constexpr __host__ __device__ bool operator==(Plain, Plain);
    constexpr __host__ __device__ bool operator==(Plain a, Plain b) { return a.n == b.n; }
    struct ForDevice : Equal<ForDevice> { int n; };
    struct ForHost : Equal<ForHost> { int n; };
    """
    assert_agrees(source + stores("ForDevice{} == ForDevice{}", "Plain{1} == Plain{2}") + "int main() { ForHost h; }")
