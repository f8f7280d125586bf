"""Device code may name the host's types, ask about them, and use their names for its own purposes."""

import pytest
from oracle import ROUTES, assert_agrees, kernel, needs_nvcc, stores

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
