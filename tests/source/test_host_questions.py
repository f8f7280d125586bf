"""Device code that asks about the host's code or libraries gets nvcc's answer, or an error."""

import cukiln
import pytest
from oracle import ARCH, ROUTES, assert_agrees, needs_nvcc, ptx_of, stores

pytestmark = needs_nvcc


def assert_refused(source, cause, *flags):
    with pytest.raises(cukiln.CompileError, match=rf'\(\d+\): error: .*{cause}.*compiler=\\?"nvcc\\?"'):
        ptx_of(source, *flags)


CARRIER = "template <class T> __device__ T root(T v) noexcept(noexcept(sqrt(v))) { return sqrt(v); }\n"


@ROUTES
@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("", "noexcept(sinf(1))"),
        ("", "(int)noexcept (::malloc(1))"),
        ("#include <cmath>\n", "noexcept(std::exp(1.))"),
        ("#define ASK(call) noexcept(call)\n", "ASK(__expf(1))"),
        ("#define CALL fmaxf(1, 2)\n", "noexcept(CALL)"),
        (CARRIER, "noexcept(root(1.))"),
        ("#include <type_traits>\n", "std::is_nothrow_invocable_v<decltype(&sinf), float>"),
    ],
)
def test_noexcept_of_the_c_library_is_refused(before, value, host):
    assert_refused(before + stores(value) + host, "C library is `noexcept`")


def test_noexcept_that_no_kernel_asks_about_is_accepted():
    assert_agrees(CARRIER + stores("root(4.)") + "int main() { return noexcept(sinf(1)); }")
    own = "struct Vector { __device__ float abs() const noexcept; };\n"
    assert_agrees(own + stores("noexcept(Vector().abs())"))


HAS_PUSH_BACK = """#include <map>
#include <string>
#include <type_traits>
#include <vector>
template <class T, class = void> struct Grows : std::false_type {};
template <class T> struct Grows<T, decltype(std::declval<T>().clear())> : std::true_type {};
template <class T> __device__ bool grows(const T&) { return Grows<T>::value; }
struct Config { std::vector<int> extents; int last; };
"""


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("", "Grows<std::vector<int>>::value"),
        ("using namespace std;", "Grows<string>::value"),
        ("using Names = std::map<int, int>; typedef Names Table;", "Grows<Table>::value"),
        ("struct Derived : std::string {};", "Grows<Derived>::value"),
        ("", "Grows<decltype(Config::extents)>::value"),
        ("", "grows((*(const Config*)x).extents)"),
        ("", "grows(((const Config*)x)->extents)"),
        ("std::string title();", "Grows<decltype(title())>::value"),
        ("", "std::is_convertible_v<std::string, std::string_view>"),
        ("template <class T> constexpr bool kIsText = std::is_constructible_v<std::string, T>;", "kIsText<int>"),
        ("", "[] { using Local = std::string; return Grows<Local>::value; }()"),
        ("", "[&] { auto& held = ((const Config*)x)->extents; return grows(held); }()"),
        ("template <class T = std::string> constexpr bool kGrows = Grows<T>::value;", "kGrows<>"),
        ("struct Own { std::string title; __device__ bool f() { return grows(title); } };", "((Own*)o)->f()"),
        ("", "std::is_literal_type_v<Config>"),
    ],
)
def test_a_test_of_a_host_type_is_refused(before, value):
    assert_refused(f"{HAS_PUSH_BACK}{before}\n{stores(value)}", "a host type of `std`")


def test_a_test_of_a_host_type_is_refused_in_a_source_with_no_host_code():
    source = "#include <map>\ntemplate <class T> constexpr int kSize = sizeof(T);\n"
    assert_refused(source + stores("kSize<std::map<int, int>>"), "a host type of `std`")


def test_a_host_type_as_the_argument_of_a_kernel_is_refused():
    program = cukiln.Program(HAS_PUSH_BACK + "template <class T> __global__ void k(int* o) { *o = Grows<T>::value; }")
    with pytest.raises(cukiln.CompileError, match="gives a host type of std to a template"):
        program.kernel("k<std::string>").compile(ARCH)


def test_a_host_type_may_be_held_measured_and_tested_by_the_host():
    source = (
        HAS_PUSH_BACK
        + """template <class T> struct Name { static constexpr int id = 1; };
    template <> struct Name<std::string> : Grows<std::string> { static constexpr int id = 2; };
    template <class T> __device__ bool unused() { return Grows<std::vector<T>>::value; }
    static_assert(Grows<std::string>::value);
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


@pytest.mark.parametrize(
    "host", ["void prepare() { Setter<7> setter; }", "int prepare() { return set<7>(); }", "template struct Setter<7>;"]
)
def test_a_friend_that_host_code_defines_is_refused(host):
    assert_refused(f"{FRIENDS}{host}\n{stores('read<Tag>(0)')}int main() {{}}", "friend function flag")


def test_a_friend_that_device_code_defines_or_never_sees_is_accepted():
    assert_agrees(FRIENDS + stores("sizeof(Setter<7>)", "read<Tag>(0)") + "int main() {}")
    assert_agrees(FRIENDS + "void prepare() { Setter<7> setter; }\n" + stores(1))
