"""A question about a host type of `std` gets nvcc's answer, or is an error if device code needs the answer."""

import re
import subprocess
from pathlib import Path

import cukiln
import pytest
from oracle import (
    OUR_RELEASES,
    ROUTES,
    assert_agrees,
    cukiln_ptx,
    host_releases,
    kernel,
    needs_nvcc,
    nvcc_ptx,
    outcome,
    ptx_of,
    stores,
)
from support import ROOT, write

pytestmark = needs_nvcc

TYPES = """string wstring vector<int> vector<bool> deque<int> list<int> forward_list<int> queue<int> stack<int>
priority_queue<int> map<int,int> multimap<int,int> set<int> multiset<int> unordered_map<int,int>
unordered_multimap<int,int> unordered_set<int> unordered_multiset<int> function<int(int)> unique_ptr<int>
unique_ptr<int[]> default_delete<int> shared_ptr<int> shared_ptr<void> weak_ptr<int> enable_shared_from_this<int> mutex
recursive_mutex shared_mutex condition_variable once_flag thread atomic<int> atomic<bool> atomic<float> atomic<int*> any
mt19937 minstd_rand random_device uniform_int_distribution<> normal_distribution<> future<int> promise<int>
exception_ptr runtime_error system_error error_code regex filesystem::path type_index allocator<int> ios ostream istream
iostream ofstream ifstream ostringstream stringstream valarray<int>"""
#: These are for device code too, but some of their members are not.
PARTLY_HOST_TYPES = """string_view char_traits<char> array<int,2> optional<int> variant<int> complex<float> tuple<int>
pair<int,int> reference_wrapper<int> chrono::seconds chrono::steady_clock chrono::system_clock
chrono::steady_clock::time_point bitset<8>"""
HEAD = """#include <bits/stdc++.h>
using namespace std;
template <class T> __device__ T of();
struct Call { int operator()(int) const; };
"""
REFUSAL = "uses or tests a part of std that NVRTC does not get"
STANDARDS = pytest.mark.parametrize("standard", ["-std=c++17", pytest.param("-std=c++20", marks=pytest.mark.full)])


def question(name, parameters, expression):
    """`name<...>(0)` says whether the expression is valid."""
    return f"""template <{parameters}, class = decltype({expression})> constexpr __device__ long {name}(int) {{ return 1; }}
    template <{parameters}> constexpr __device__ long {name}(...) {{ return 0; }}\n"""


def answers_of_both(source, rows, standard):
    """`rows` has lists of up to 50 conditions. Returns those that hold under cukiln, and those that hold under nvcc."""
    if host_releases()[0] != OUR_RELEASES[0]:
        pytest.skip("needs libstdc++ 12")
    masks = [" + ".join(f"(long({condition}) << {bit})" for bit, condition in enumerate(row)) for row in rows]
    path = write(Path("k.cu").absolute(), source + stores(*(f"integral_constant<long, {m}>::value" for m in masks)))
    outcomes = [outcome(build(path, [standard])) for build in (cukiln_ptx, nvcc_ptx)]
    return [
        {
            condition
            for i, row in enumerate(rows)
            for bit, condition in enumerate(row)
            if int(float(stored.get(f"o[{i}]", 0))) >> bit & 1
        }
        for stored in outcomes
    ]


def assert_same(ours, theirs):
    assert ours == theirs, f"only cukiln: {sorted(ours - theirs)}\nonly nvcc: {sorted(theirs - ours)}"


@STANDARDS
def test_conversions_and_operators_are_libstdcxxs(standard):
    others = """int|double|bool|char|int*|void*|const char*|const wchar_t*|nullptr_t|string|string_view|Call|vector<int>
    |deque<int>|initializer_list<int>|initializer_list<char>|allocator<int>|less<int>|shared_ptr<int>|shared_ptr<void>
    |unique_ptr<int>|unique_ptr<const int>|weak_ptr<int>|error_code|filesystem::path|mt19937&"""
    others = [name.strip() for name in others.split("|")]
    pairs = ["int, int", "int*, int*", "const char*, int", "int, char", "string, int", "int*, void (*)(int*)"]
    binary = [
        "of<T>() == of<U>()",
        "of<T>() < of<U>()",
        "of<U>() != of<T>()",
        "of<T>() + of<U>()",
        "of<T&>() += of<U>()",
    ]
    binary += ["of<T&>()[of<U>()]", "of<T&>()(of<U>())"]
    unary = ["*of<T&>()", "!of<T&>()", "++of<T&>()", "of<T&>()()", "of<T&>().operator->()", "hash<T>()(of<T>())"]
    source = HEAD + "".join(question(f"binary{i}", "class T, class U", text) for i, text in enumerate(binary))
    source += "".join(question(f"unary{i}", "class T", text) for i, text in enumerate(unary))
    rows = []
    for name in (f"std::{name}" for name in TYPES.split()):
        for trait in ("constructible_v<{0}, {1}>", "constructible_v<{1}, {0}>", "assignable_v<{0}&, {1}>"):
            rows.append([f"is_{trait}".format(name, other) for other in others])
        rows.append([f"is_convertible_v<{other}, {name}>" for other in others])
        rows.append([f"is_convertible_v<{name}, {other}>" for other in others])
        rows.append([f"is_constructible_v<{name}, {pair}>" for pair in pairs] + [f"is_nothrow_swappable_v<{name}>"])
        rows[-1] += [f"is_base_of_v<{base}, {name}>" for base in ("ios", "ostream", "istream", "iostream", "exception")]
        if "valarray" not in name:
            rows += [[f"binary{i}<{name}, {other}>(0)" for other in [name, *others]] for i in range(len(binary))]
            rows.append([f"unary{i}<{name}>(0)" for i in range(len(unary))])
    ours, theirs = answers_of_both(source, rows, standard)
    assert len(theirs) > 1000
    assert_same(ours, theirs)


def promise_not_to_throw(name, parameters, expression):
    """`name<...>(0)` says whether the expression is valid and cannot throw."""
    return question(name, parameters, f"enable_if_t<noexcept({expression}), int>()")


@STANDARDS
def test_the_same_operations_may_throw(standard):
    others = """int|char|int*|const char*|nullptr_t|string|const string&|string_view|Call|deque<int>|vector<int>
    |less<int>|initializer_list<int>|allocator<int>|shared_ptr<int>|unique_ptr<int>|weak_ptr<int>|error_code
    |filesystem::path"""
    others = [name.strip() for name in others.split("|")]
    binary = ["T(of<U>())", "T(of<U>(), allocator<int>())", "of<T&>() = of<U>()", "of<T>() == of<U>()"]
    binary += ["of<U>() < of<T>()", "of<T&>() += of<U>()", "of<T&>()[of<U>()]", "of<const T&>()[of<U>()]"]
    unary = ["*of<T&>()", "!of<T&>()", "++of<T&>()", "of<T&>()()", "of<T&>()(nullptr)", "of<T&>().operator->()"]
    unary += ["hash<T>()(of<T>())", "of<T>() > of<T>()", "of<T>() != of<T>()", "T(of<T>(), allocator<char>())"]
    source = HEAD.replace("T of();", "T&& of() noexcept;")
    source += "".join(promise_not_to_throw(f"binary{i}", "class T, class U", text) for i, text in enumerate(binary))
    source += "".join(promise_not_to_throw(f"unary{i}", "class T", text) for i, text in enumerate(unary))
    rows = []
    for name in (f"std::{name}" for name in TYPES.split() if "valarray" not in name):
        # The type of an element of `vector<bool>` is refused.
        asked = [i for i, text in enumerate(binary) if name != "std::vector<bool>" or "[" not in text]
        rows += [[f"binary{i}<{name}, {other}>(0)" for other in [name, *others]] for i in asked]
        rows.append([f"unary{i}<{name}>(0)" for i in range(len(unary))])
    ours, theirs = answers_of_both(source, rows, standard)
    assert len(theirs) > 200
    assert_same(ours, theirs)


@STANDARDS
def test_rare_constructors_and_hashes_are_libstdcxxs(standard):
    constructors = """system_error, int, const error_category&|system_error, int, const error_category&, const char*
    |priority_queue<int>, int*, int*, less<int>, allocator<int>
    |priority_queue<int>, int*, int*, less<int>, vector<int>, allocator<int>
    |std::any, in_place_type_t<vector<int>>, initializer_list<int>|stringstream, ios::openmode, allocator<char>
    |ostringstream, string, allocator<char>|istringstream, string, ios::openmode, allocator<char>"""
    hashed = """optional<int> optional<Call> optional<string> optional<optional<int>> variant<int,string> monostate
    variant<int,Call> string_view wstring_view bitset<8> thread::id error_condition"""
    rows = [[f"is_constructible_v<{arguments.strip()}>" for arguments in constructors.split("|")]]
    rows.append([f"is_default_constructible_v<hash<{name}>>" for name in hashed.split()])
    rows.append([f"is_nothrow_invocable_v<hash<{name}>, const {name}&>" for name in hashed.split()[:-2]])
    assert_same(*answers_of_both(HEAD, rows, standard))


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        ("vector<int>", "erase(of<T&>(), 1)"),
        ("map<int, int>", "erase_if(of<T&>(), Call())"),
        ("atomic<int>", "atomic_load(of<T*>())"),
        ("shared_ptr<int>", "get_deleter<Call>(of<T>())"),
        ("valarray<float>", "sqrt(of<T>())"),
        ("mutex", "lock(of<T&>(), of<T&>())"),
        ("filesystem::path", "exists(of<T>())"),
        ("string", "quoted(of<T>())"),
        ("errc", "make_error_code(of<T>())"),
        ("char*", "strlen(of<T>())"),
        ("int", "to_chars(of<char*>(), of<char*>(), of<T>())"),
    ],
)
def test_a_test_for_a_free_function_is_refused(name, expression):
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(HEAD + question("has", "class T", expression) + stores(f"has<{name}>(0)"), "-std=c++20")


def test_a_source_may_have_its_own_functions_with_the_names_of_those():
    source = HEAD + question("erases", "class T", "erase(of<T&>(), 1)")
    source += """struct Own { int n; };
    struct Shared { vector<int> a; atomic<int> b; shared_ptr<int> c; valarray<float> d; mutex e; filesystem::path f; };
    __device__ int erase(Own& own, int n) { return own.n - n; }
    __device__ int atomic_load(const int* word) { return *word; }
    __device__ int lock(int first, int second) { return first + second; }
    template <class T> __device__ bool exists(T) { return true; }
    constexpr __device__ int one = 1;
    """
    values = ["sizeof(Shared)", "erases<Own>(0)", "erases<int>(0)", "atomic_load(&one)", "lock(1, 2)", "exists(1)"]
    values += ["sqrt(4.f)", "std::abs(-2)", "std::pow(2.f, 2.f)", "*begin({3, 4})"]
    assert_agrees(source + stores(*values), ["-std=c++20", "--expt-relaxed-constexpr"])


@ROUTES
@pytest.mark.parametrize("standard", ["-std=c++11", "-std=c++17"])
def test_a_macro_may_make_the_test_for_a_function_that_is_not_declared(standard, host):
    source = "#include <iomanip>\ntemplate <class T> __device__ T of();\n#define DETECT(name) "
    source += question("has", "class T", "name(of<T>())").replace("\n", " ") + "\nDETECT(quoted)\n"
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source + stores("has<std::string>(0)") + host, standard)


@ROUTES
def test_a_source_may_test_for_its_own_function_with_such_a_name(host):
    source = HEAD.replace("using namespace std;", "") + question("quotes", "class T", "quoted(of<T>())")
    source += """struct Own {};
    __device__ int quoted(Own) { return 1; }
    __device__ char hermite(float);
    __device__ long div(Own, float);
    """
    values = ["quotes<Own>(0)", "quotes<int>(0)", "sizeof(hermite(1.f))", "sizeof(div(Own(), 1))"]
    assert_agrees(source + stores(*values) + host)


@pytest.mark.parametrize("call", ["quoted(std::string())", 'strlen("")'])
def test_a_fallback_of_the_sources_does_not_hide_the_librarys_function(call):
    source = HEAD + "__device__ char quoted(...);\ntemplate <class T> __device__ char strlen(T);\n"
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source + stores(f"sizeof({call})"))


@pytest.mark.full
def test_each_function_of_std_is_declared_or_is_listed_as_lacking():
    def gxx(text, *flags):
        command = ["g++", "-std=c++20", "-w", "-xc++", *flags, "-"]
        return subprocess.run(
            command, input="#include <bits/stdc++.h>\n#line 1\n" + text, text=True, capture_output=True
        )

    def those_that_compile(line, words):
        errors = gxx("".join(line.format(word) + "\n" for word in words), "-fsyntax-only").stderr
        failed = {int(number) - 1 for number in re.findall(r"<stdin>:(\d+):\d+: error", errors)}
        return [word for i, word in enumerate(words) if i not in failed]

    if host_releases() != OUR_RELEASES:
        pytest.skip("needs libstdc++ 12 and glibc 2.36")
    words = sorted(set(re.findall(r"\b([a-z]\w*)\s*\(", gxx("", "-E", "-P").stdout)))
    # Only a function can have both an overload and a class of its name beside it.
    functions = those_that_compile("namespace of_{0} {{ using std::{0}; void {0}(struct Own*); struct {0}; }}", words)
    types = those_that_compile("using is_{0} = std::{0};", functions)
    listed = " ".join(path.read_text() for path in (ROOT / "src/dialect/host_lists").glob("*_functions.txt")).split()
    others = sorted(set(functions) - set(types) - set(listed) - {"get_deleter"})
    assert len(others) > 300
    ptx_of(HEAD + kernel("".join(f"{{ using std::{name}; }}\n" for name in others)), "-std=c++20")


def test_the_commonest_tests_for_a_container_get_an_answer():
    tests = ["of<T&>().clear()", "of<T&>().push_back(1)", "of<T&>().begin()", "std::end(of<const T&>())", "&T::clear"]
    source = HEAD + "".join(question(f"test{i}", "class T", text) for i, text in enumerate(tests))
    names = ["string", "vector<int>", "vector<bool>", "deque<int>", "list<int>", "forward_list<int>", "mutex"]
    assert_agrees(source + stores(*(f"test{i}<{name}>(0)" for i in range(len(tests)) for name in names)))


def real_members(names, standard):
    """By type, the words of libstdc++ that name a member: those that are ambiguous beside a base with every word."""

    def gxx(text, *flags):
        command = ["g++", standard, "-w", "-fconcepts", "-xc++", *flags, "-"]
        return subprocess.run(command, input=HEAD.replace("__device__", "") + text, text=True, capture_output=True)

    words = sorted(set(re.findall(r"\b[A-Za-z]\w*", gxx("", "-E", "-P").stdout)))
    macros = set(re.findall(r"#define (\w+)", gxx("", "-E", "-dM").stdout))
    trials = "".join(f"struct S{i} {{ enum {{ {word} }}; }};\n" for i, word in enumerate(words))
    keywords = {words[int(i) - 5] for i in re.findall(r"<stdin>:(\d+):\d+: error", gxx(trials, "-fsyntax-only").stderr)}
    words = [word for word in words if word not in macros | keywords]
    source = "struct All { int " + ", ".join(words) + "; };\ntemplate <class T> struct Both : T, All {};\n"
    source += "template <class T> void show() {\n"
    source += "".join(f'if constexpr (!requires {{ &Both<T>::{word}; }}) printf("{word} ");\n' for word in words)
    source += 'puts(""); }\nint main() {' + "".join(f"show<std::{name}>();" for name in names) + "}"
    assert gxx(source, "-o", "members").returncode == 0
    lines = subprocess.run(["./members"], text=True, capture_output=True, check=True).stdout.split("\n")
    return {name: set(line.split()) for name, line in zip(names, lines, strict=False)}


@pytest.mark.full
@STANDARDS
def test_each_public_member_is_declared(standard):
    protected = "c comp init move set_rdbuf steady_clock system_clock"
    classes = "mersenne_twister_engine linear_congruential_engine basic_regex unary_function"
    names = TYPES.split() + PARTLY_HOST_TYPES.split()
    members = {
        name: words - {*protected.split(), *classes.split()} for name, words in real_members(names, standard).items()
    }
    members["ios"].remove("swap")
    words = sorted(set().union(*members.values()) - {"swap"})
    source = HEAD + "struct All { int " + ", ".join(words) + "; };\ntemplate <class T> struct Both : T, All {};\n"
    source += "".join(question(f"lacks_{word}", "class T", f"&Both<T>::{word}") for word in words)
    conditions = [f"lacks_{word}<std::{name}>(0)" for name in names for word in words]
    ours, theirs = answers_of_both(source, [conditions[i : i + 50] for i in range(0, len(conditions), 50)], standard)
    assert len(words) > 300
    assert_same(ours, theirs)


TESTS_OF_TEMPLATES = [
    ("vector<int>", "of<T>().template emplace_back<int>(1)"),
    ("vector<int>", "&T::template emplace_back<int>"),
    ("list<int>", "static_cast<void (T::*)()>(&T::sort)"),
    ("string", "static_cast<int (T::*)(const char*) const>(&T::compare)"),
    ("map<int, int>", "of<T>().find({})"),
    ("mt19937", "of<T>().seed()"),
]
TESTS = [
    ("vector<int>", "of<T>().pop_back()"),
    ("vector<int>", "of<T>().reserve(1)"),
    ("vector<int>", "&T::reserve"),
    ("vector<int>", "static_cast<void (T::*)(size_t)>(&T::resize)"),
    ("vector<int>", "T::capacity"),
    *TESTS_OF_TEMPLATES,
    ("vector<int>", "*std::begin(of<T&>())"),
    ("vector<int>", "typename T::iterator::value_type()"),
    ("mutex", "of<T>().lock()"),
    ("thread", "T::hardware_concurrency()"),
    ("unique_lock<mutex>", "of<T>().owns_lock()"),
    ("int", "of<ostream&>() << of<T>()"),
    ("valarray<int>", "of<T>() + 1"),
]


@pytest.mark.parametrize(
    ("name", "expression", "standard"),
    [(*test, "-std=c++17") for test in TESTS] + [(*test, "-std=c++11") for test in TESTS[:4] + TESTS_OF_TEMPLATES],
)
def test_a_test_for_what_is_not_declared_is_refused(name, expression, standard):
    source = HEAD + question("has", "class T", expression)
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source + stores(f"has<{name}>(0)"), standard)


def test_cxx11_finds_no_member_template_where_there_is_none():
    source = HEAD + question("adds", "class T", "of<T>().template emplace_back<int>(1)")
    source += question("has_field", "class T", "T::find") + question("has_one", "class T", "&T::find")
    source += """struct Own { template <class T> __device__ void emplace_back(T) {} int find; };
    struct Options { vector<int> sizes; mt19937 engine; int count; void add() { sizes.emplace_back(1); } };\n"""
    values = [f"{test}<{name}>(0)" for test in ("adds", "has_field", "has_one") for name in ("Own", "set<int>")]
    assert_agrees(source + stores(*values, "sizeof(Options)"), ["-std=c++11"])


def test_such_a_test_is_accepted_where_no_kernel_needs_its_answer():
    source = HEAD + question("grows", "class T", "of<T>().resize(1)")
    source += """struct Own { __device__ void resize(int) {} };
    static_assert(grows<vector<int>>(0), "");
    constexpr bool lists_grow = grows<list<int>>(0);
    struct Stack : vector<int> { using vector<int>::resize; int depth; };
    struct Guard { unique_lock<mutex> lock; };
    struct Options {
      string name = string("a") + "b";
      vector<int> sizes = vector<int>(4, 1);
      vector<int>::iterator begin() { return sizes.begin(); }
      auto last() { return sizes.back(); }
      int count;
    };
    ostream& operator<<(ostream& out, const Own&) { return out << "own"; }
    inline __host__ __device__ void show(int n) { cout << "n = " << n << endl; }
    inline __host__ __device__ void show(float v) { cout << "v = "
                                                         << v; }
    __device__ int left(int n) { return n << 1; }
    __device__ int stoi(const char* text) { return *text; }
    int main() { return lists_grow; }
    """
    values = ["grows<Own>(0)", "grows<int>(0)", "grows<string_view>(0)", "sizeof(Stack)", "offsetof(Options, count)"]
    assert_agrees(source + stores(*values, "left(2)", 'stoi("a")'))


def test_a_device_function_that_no_kernel_uses_may_not_call_a_member_of_the_hosts():
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(HEAD + "__device__ void grow(vector<int>& items) { items.reserve(1); }\n" + stores(1))


def test_a_shared_struct_may_compare_its_host_members_by_default():
    source = """struct Key { string name; vector<int> sizes; int n; auto operator<=>(const Key&) const = default; };
    struct Job { map<int, string> names; shared_ptr<int> next; bool operator==(const Job&) const = default; };\n"""
    values = ["sizeof(Key)", "sizeof(Job)", "totally_ordered<Key>", "equality_comparable<Job>"]
    assert_agrees(HEAD + source + stores(*values), ["-std=c++20"])


@ROUTES
def test_a_three_way_comparison_gets_its_types_from_any_header_that_brings_them(host):
    source = "#include <vector>\nstruct Version { int n; auto operator<=>(const Version&) const = default; };\n"
    assert assert_agrees(
        source + stores("Version{1} < Version{3}") + host, ["-std=c++20", "--expt-relaxed-constexpr"]
    ) == {"o[0]": "1.0"}
