"""Makes small programs from a seed. Each mixes host and device code in ways that a careless cut would change.

A program is made of fragments: declarations in a fixed order, with expressions for the kernel to store. The declarations
of several fragments are shuffled together, disguised, and split between a header and a source. In a fragment's text, `@`
becomes a suffix that no other fragment or program has, `#` a random digit, and `$` a random arithmetic type.
"""

import random
import re
from dataclasses import dataclass

INCLUDES = ["cstddef", "cstdint", "map", "mutex", "ostream", "string", "type_traits", "utility", "vector"]
TYPES = ["char", "short", "int", "unsigned", "long", "long long", "float", "double"]
FLAGS = ["--expt-relaxed-constexpr"]

# Each line is a declaration, and those after `=>` are expressions.
FOR_DEVICE = [
    """__device__ inline int kind@(double) { return 1#; }
    __device__ inline int kind@(float) { return 2#; }
    int kind@(const std::string& text) { return text.size(); }
    template <class T> __device__ int kind@(T) { return 3#; }
    __host__ __device__ int kind@(char, int = #) { return 4#; }
    => kind@(x[0])
    => kind@(static_cast<$>(x[1]))""",
    """template <class T, class = void> struct Width@ { static constexpr int value = #; };
    template <class T> struct Width@<T*> { static constexpr int value = 1#; };
    template <> struct Width@<$> { enum { value = 2# }; };
    struct Unused@ { std::map<int, int> table; };
    template <> struct Width@<Unused@> { static constexpr int value = sizeof(Unused@); };
    => Width@<$>::value + Width@<$>::value + Width@<$>::value
    => Width@<int*>::value""",
    """template <class T> __device__ int cost@() { return #; }
    template <> int cost@<float>() { return 1#; }
    template <class T> struct Cost@ { __device__ int get() const { return #; } };
    template <> int Cost@<int>::get() const { return 2#; }
    constexpr int kBase@ = #;
    const int kMore@(kBase@);
    => cost@<float>() + Cost@<int>().get() + Cost@<char>().get() + kMore@""",
    """template <class T> constexpr int rank@() { return #; }
    template <> constexpr int rank@<float>() { return 1#; }
    template <class T> constexpr int extra@ = #;
    template <class T> constexpr int extra@<T&> = 1#;
    template <> constexpr int extra@<int64_t> = 2#;
    => rank@<float>() + rank@<$>()
    => extra@<long> + extra@<$&>""",
    """enum class Mode@ : short { fast, slow };
    struct Tag@ { using type = $; };
    template <class T> struct Pick@ { static const int value = #; };
    template <> struct Pick@<std::underlying_type_t<Mode@>> { static const int value = 1#; };
    template <> struct Pick@<Tag@::type*> { static const int value = 2#; };
    template <int N> struct Size@ { static const int value = #; };
    template <> struct Size@<sizeof(Tag@)> { static const int value = 3#; };
    => Pick@<short>::value + Pick@<$*>::value + Size@<1>::value""",
    """struct Fixed@ { int n; __device__ operator float() const { return n; } };
    namespace ops@ { __device__ inline float operator+(Fixed@, Fixed@) { return 1#; } }
    using ops@::operator+;
    namespace more@ { constexpr float operator-(Fixed@, Fixed@) { return 2#; } }
    using namespace more@;
    inline std::ostream& operator<<(std::ostream& stream, Fixed@ f) { return stream << f.n; }
    => Fixed@{#} + Fixed@{#}
    => Fixed@{#} - Fixed@{#}""",
    """struct Narrow@ { int n; constexpr operator int() const { return n; } };
    struct Wide@ { constexpr Wide@(Narrow@) {} };
    constexpr int operator*(Narrow@, Wide@) { return 1#; }
    struct Pair@ { int a, b; };
    constexpr int operator+=(Narrow@, Pair@ p) { return p.b; }
    => Narrow@{#} * Narrow@{#}
    => (Narrow@{1} += {#, #})""",
    """template <class T> struct Box@ { T item; template <class U> constexpr Box@(U) : item() {} };
    template <class T> Box@(T) -> Box@<char>;
    Box@(float) -> Box@<double>;
    => sizeof(Box@(1.f)) + 10 * sizeof(Box@(1))""",
    """struct Meters@ { int n; friend constexpr int twice@(Meters@ m) { return 2 * m.n; } friend int show@(Meters@); friend class Log@; friend __device__ int operator!(Meters@) { return 1#; } };
    template <class T> __device__ int twice@(T) { return -1; }
    class Log@ { std::mutex lock; int read(Meters@ m) { return m.n; } };
    => twice@(Meters@{#}) + !Meters@{}""",
    """namespace lib@ { inline namespace v2 { constexpr int version = 2#; } namespace v1 { constexpr int version = #; } }
    namespace lib@::detail { template <class T> __device__ int get(T) { return version; } }
    namespace alias@ = lib@::detail;
    => alias@::get(0) + lib@::v1::version""",
    """struct Range@ { int first, count; template <std::size_t I> constexpr int get() const { return first + I * count; } };
    template <> struct std::tuple_size<Range@> : std::integral_constant<std::size_t, 2> {};
    namespace std { template <size_t I> struct tuple_element<I, Range@> { using type = int; }; }
    __device__ int last@() { auto [begin, end] = Range@{1#, #}; return end; }
    => last@()""",
    """namespace adl@ { struct Row { int v[3]; }; }
    namespace adl@ { constexpr const int* begin(const Row& r) { return r.v + 1; } }
    namespace adl@ { __device__ const int* end(const Row& r) { return r.v + 3; } }
    __device__ int sum@() { int sum = 0; for (int v : adl@::Row{{#, #, #}}) sum += v; return sum; }
    => sum@()""",
    """template <class T, class = void> struct has_size@ : std::false_type {};
    template <class T> struct has_size@<T, std::void_t<decltype(std::declval<T>().size@())>> : std::true_type {};
    struct Sized@ { int size@() const { return std::string("a").size(); } auto operator()(int n) const { return n * 1.0; } };
    template <class T> auto call@(T f, int) -> decltype(f(1));
    char call@(Sized@, long);
    => has_size@<Sized@>::value + 2 * has_size@<$>::value + 4 * sizeof(call@(Sized@(), 0))""",
    """auto inner@($ v) { return v + 1; }
    template <class T> auto make@(T v) { return inner@(v); }
    static $ table@[1#];
    => sizeof(decltype(make@(1))) + 100 * sizeof table@""",
    """template <int N, bool kSmall = (N < 4), std::enable_if_t<N < 20, int> = 0> __device__ auto fit@() -> int { return kSmall; }
    template <int N, std::enable_if_t<(N >= 20), int> = 0> [[nodiscard]] static __forceinline__ __device__ int fit@() noexcept { return 2; }
    template < class T > struct Spaced@ { static constexpr bool less = sizeof(T) < 4, more = sizeof(T) > 4; };
    => fit@<#>() + 10 * fit@<2#>() + 100 * Spaced@ < $ >::more""",
    """extern "C" { __device__ int in_c@(int n) { return n + #; } int host_c@(int n) { return n; } }
    extern "C" __device__ int (*pick@(int))(int) { return in_c@; }
    typedef struct { int n; } Plain@, *Pointer@;
    __device__ int (max@)(Pointer@ p) { return p->n; }
    __constant__ const Plain@ plain@ = {#}, other@{1#};
    => in_c@(#) + plain@.n + other@.n""",
    """struct Shape@ { Shape@(const std::map<int, int>& sizes); __host__ __device__ Shape@(int n); __device__ int area() const; int area(); std::mutex& lock(); static int count; int n; };
    __host__ __device__ Shape@::Shape@(int n) : n{n} {}
    int Shape@::count = #;
    int Shape@::area() const { return n * n; }
    int Shape@::area() { return count; }
    => static_cast<const Shape@&>(Shape@(#)).area()""",
    """struct Base@ { Base@(std::string); Base@() = default; long a; char b; };
    struct Derived@ : Base@ { char c; };
    struct Poly@ { virtual std::string name() const { return "a"; } $ n; };
    => sizeof(Derived@) + 100 * sizeof(Poly@)""",
    """struct Config@ { static constexpr int kTile = 1#; enum Mode { a, b = # }; std::map<int, std::string> names; int n; };
    inline int count@(const Config@& config) { return config.names.size(); }
    static_assert(Config@::kTile > 0, "a tile is empty");
    => Config@::kTile + Config@::b""",
    """constexpr int kUnroll@ = 2;
    __device__ int loop@(int n) { int sum = 0; _Pragma("unroll kUnroll@") for (int i = 0; i < n; ++i) sum += i; return sum; }
    => loop@(int(x[1]) + #)""",
    """constexpr int checked@(int n) { return n > 0 ? n : throw std::string("n"); }
    constexpr const int& at@(const int (&v)[2], int i) { return i > 1 ? throw 1 : v[i]; }
    __device__ int square@(int n) { return ({ __typeof__(n) copy = n; copy * copy; }); }
    => checked@(1#) + at@({#, #}, 1) + square@(#)""",
    """constexpr int n@ = 1#;
    namespace inner@ { constexpr int n@ = 2#; __device__ int read() { return n@; } }
    namespace host@ { int n@ = std::string("a").size(); using Size = std::map<int, int>; }
    constexpr int operator""_x@(unsigned long long n) { return n + #; }
    => inner@::read() + n@ + 1_x@""",
    """struct Base@ { __device__ int operator()(int) const { return #; } constexpr Base@(int) {} };
    struct Both@ : Base@ { using Super = Base@; using Super::Super; using Base@::operator(); __device__ int operator()(double) const { return 1#; } };
    __device__ int early@(int);
    int early@(int n) { return n + #; }
    => Both@(0)(1) + Both@(0)(1.0) + early@(1)""",
]

FOR_CXX20 = [
    """template <class T> concept Small@ = sizeof(T) < 4 && requires(T v) { v + v; };
    template <class T> __device__ int lanes@(T) { return #; }
    template <Small@ T> __device__ int lanes@(T) { return 1#; }
    template <class T> requires std::is_floating_point_v<T> && (sizeof(T) == 4) __device__ int lanes@(T) { return 2#; }
    template <class T> constexpr int lanes@(T) requires (sizeof(T) == 8) || std::is_pointer_v<T> { return 3#; }
    => lanes@(x[0]) + lanes@(static_cast<$>(1)) + lanes@(static_cast<$>(1))""",
    """template <class T> struct Lanes@ { static constexpr int value = #; };
    template <class T> requires requires(T v) { v.host@(); } struct Lanes@<T> { static constexpr int value = 1#; };
    struct Host@ { void host@() { std::mutex lock; } };
    __device__ auto any@(const auto& v) { return sizeof v; }
    => Lanes@<Host@>::value + Lanes@<$>::value + any@(x[0])""",
    """enum class Color@ { red@ = #, green@ = 1# };
    struct Paint@ { using enum Color@; int n; constexpr bool operator==(const Paint@&) const = default; };
    consteval int square@(int n) { return n * n; }
    struct Empty@ {};
    struct Tight@ { [[no_unique_address]] Empty@ e; $ n; };
    => int(Paint@::green@) + (Paint@{1} != Paint@{#}) + square@(#) + 100 * sizeof(Tight@)""",
]

# None of these changes a kernel.
FOR_HOST = [
    'void launch@(std::vector<float>& v, cudaStream_t stream) { std::map<int, int> m{{1, 2}}; (void)"}"; }',
    "template <class T, int N = (1 > 2)> static auto size@(const std::vector<T>& v) -> decltype(v.size()) { return v.size(); }",
    'static std::map<int, std::string> o@{{1, "a"}}; const std::string x@ = "x";',
    "class Context@ { public: Context@() try : a{1}, b(2) {} catch (...) {} static Context@& get(); std::mutex lock; int a, b; };",
    "using Table@ = std::map<int, int>; typedef void (*Callback@)(Table@&);",
    "inline __host__ __device__ int both@(std::map<int, int>& m) { return m.size(); }",
    "int help@(int n) { return n; } inline __host__ __device__ int calls_host@(int n) { return help@(n); }",
    "inline void fail@(int); inline void fail@(int) {} constexpr int positive@(int n) { return n > 0 ? n : (fail@(n), 0); } inline __device__ int use@() { return positive@(1); }",
    "namespace lib@ { struct Text { std::string text; constexpr int size() const { return 1; } }; template <class T> constexpr int operator+(Text, T) { return 1; } using namespace std; }",
    "inline __device__ float unused@(float v) { return v * #; }",
    "template <class T> __global__ void other@(T* p) { *p = #; } void run@() { other@<<<1, 1>>>((int*)0); }",
    'struct Locked@ { std::mutex lock; }; static_assert(sizeof(Locked@) > 1, "");',
    'inline void check@(int n) { constexpr int kSize = 1#; static_assert(kSize > 9, ""); static_assert(sizeof(n) == 4, ""); }',
]

# nvcc and plain NVRTC both refuse each of these. The error must match the pattern.
MISTAKES = [
    ('static_assert(sizeof(int) == 2, "wrong@");', "wrong@"),
    ('struct Host@ { std::map<int, int> m; static_assert(sizeof(int) == 2, "wrong@"); };', "wrong@"),
    ('struct Host@ { std::mutex m; static constexpr int kSize = #; }; static_assert(Host@::kSize > 9, "wrong@");', "wrong@"),
    ('inline void launch@() { std::mutex m; constexpr int kSize = #; static_assert(kSize > 9, "wrong@"); }', "wrong@"),
    ('template <int N> struct Tile@ { static_assert(N > 9, "wrong@"); }; template struct Tile@<#>;', "wrong@"),
    ('template <int N> __device__ void tile@() { static_assert(N > 9, "wrong@"); } inline __device__ void f@() { tile@<#>(); }', "wrong@"),
    ("inline __device__ int unused@() { return tpyo@; }", "tpyo@"),
    ("struct Unused@ { __device__ int f() { return tpyo@(); } };", "tpyo@"),
    ("constexpr int kValue@ = tpyo@; inline __device__ int unused@() { return kValue@; }", "tpyo@"),
    ("inline __device__ int* unused@() { return 1.5; }", "return value"),
    ("int host@(int n) { return n; } __device__ int caller@() { return host@(1); }", r"host@.*-default-device"),
    ("int counter@; __global__ void reads@(int* p) { *p = counter@; }", r"counter@.*-default-device"),
    ("struct { int n; } first@, state@ = {#}; __global__ void reads@(int* p) { *p = state@.n; }", r"state@.*-default-device"),
    ("namespace in@ { using namespace std; inline __device__ int unused() { return tpyo@; } }", "tpyo@"),
    ("constexpr int n@ = 1; namespace in@ { int n@; __global__ void reads(int* p) { *p = n@; } }", r"n@.*-default-device"),
    ("extern const int size@; __global__ void reads@(int* p) { *p = size@; }", r"size@.*-default-device"),
    ("TPYO@ __device__ int unused@(float) { return 1; }", "no storage class or type specifier"),
]  # fmt: skip


def layout(rng):
    """A fragment with a random class, whose size, alignment and bytes are stored."""
    fields, assignments = [], []
    for i in range(rng.randint(1, 5)):
        type_ = rng.choice(TYPES)
        attribute = rng.choice(["", "", "", "", " __attribute__((packed))", f" __align__({rng.choice([2, 8, 8])})"])
        if type_ in ("float", "double") or rng.random() < 0.5:
            fields.append(f"{type_} f{i}{attribute};")
        else:
            width = rng.randint(2, {"char": 8, "short": 16, "int": 32, "unsigned": 32}.get(type_, 64))
            fields += [f"{type_} f{i} : {width};", rng.choice(["", "", "", f"{type_} : 0;", f"{type_} : 3;"])]
        assignments.append(f"u.value.f{i} = 1;")
    attribute = rng.choice(
        ["", "", "__attribute__((packed))", "[[gnu::packed]]", "alignas(16)", "[[gnu::aligned(32)]]", "__align__(4)"]
    )
    base = rng.choice(["", "", ": Base@"])
    return f"""struct Base@ {{ {rng.choice(["", "$ a;", "$ a; char b;", "$ a; private: char b;"])} }};
    struct {attribute} Record@ {base} {{ {" ".join(fields)} }};
    __device__ unsigned bytes@() {{ union {{ unsigned char all[sizeof(Record@)]; Record@ value; }} u{{}}; {" ".join(assignments)} unsigned sum = 0; for (unsigned char byte : u.all) sum = sum * 31 + byte; return sum; }}
    => sizeof(Record@) + 1000 * alignof(Record@)
    => bytes@()"""


def filled(text, suffix, rng):
    text = re.sub("#", lambda _: str(rng.randint(1, 9)), text.replace("@", suffix))
    return re.sub(r"\$", lambda _: rng.choice(TYPES), text)


def shuffled_together(lists, rng):
    """The items of all the lists, with those of each in their own order."""
    turns = [iter_ for items in lists for iter_ in [iter(items)] * len(items)]
    rng.shuffle(turns)
    return [next(turn) for turn in turns]


def disguised(declaration, suffix, rng):
    """The same declaration, written as people and macros write them."""
    ways = [
        declaration,
        declaration,
        declaration.replace(" { ", "\n{\n  ").replace("; ", ";\n"),
        f"// {rng.choice(['}', '__device__ int', '__CUDACC_RTC__', 'int main() {'])}\n{declaration}",
        f'_Pragma("GCC diagnostic push") {declaration} _Pragma("GCC diagnostic pop")',
        f"\n#pragma nv_diag_suppress 177\n{declaration}",
        f"\n#define DECLARE{suffix} {declaration}\nDECLARE{suffix}",
        f"\n#ifdef __CUDACC__\n{declaration}\n#endif\n",
        f'extern "C++" {{ {declaration} }}',
    ]
    return rng.choice(ways) + rng.choice(["\n", "\n", "\n", " "])


def packed_in_part(declarations, rng):
    first, last = sorted(rng.choices(range(len(declarations) + 1), k=2))
    spell = rng.choice(['_Pragma("{}") ', "\n#pragma {}\n"]).format
    push = spell(f"pack(push, {rng.choice([1, 2, 4])})")
    return [*declarations[:first], push, *declarations[first:last], spell("pack(pop)"), *declarations[last:]]


@dataclass
class Program:
    """`name.cu` includes `name.h`, and has the kernel `name`."""

    name: str
    header: str
    source: str
    #: What the error must match, if the program has a mistake.
    error: str | None
    #: What the error must match, if the program has a class that NVRTC may be unable to lay out as nvcc does.
    may_be_refused: str | None
    #: Text to add to the header and to the source, which must change nothing.
    harmless: tuple[str, str]


def program(seed, standard):
    rng = random.Random(seed)
    name = f"p{seed}"
    texts = rng.sample(FOR_DEVICE + (FOR_CXX20 if standard == 20 else []), rng.randint(1, 4))
    has_layout = rng.random() < 0.4
    texts += [layout(rng)] * has_layout + rng.sample(FOR_HOST, rng.choice([0, 0, 1, 3]))
    mistake = rng.choice(MISTAKES) if rng.random() < 0.15 else None
    if mistake:
        texts.append(mistake[0])

    lists, expressions = [], []
    for i, text in enumerate(texts):
        lines = [line.strip() for line in filled(text, f"_{seed}_{i}", rng).splitlines()]
        lists.append([line for line in lines if not line.startswith("=>")])
        expressions += [line.removeprefix("=> ") for line in lines if line.startswith("=>")]
    declarations = [disguised(text, f"_{seed}_{i}", rng) for i, text in enumerate(shuffled_together(lists, rng))]
    split = rng.randint(0, len(declarations))
    header, source = (
        "".join(packed_in_part(part, rng) if rng.random() < 0.3 else part)
        for part in (declarations[:split], declarations[split:])
    )
    stores = "".join(f"  o[{i}] = {expression};\n" for i, expression in enumerate(expressions))
    additions = [*FOR_HOST, "// __CUDACC_RTC__ <<< }", "#include <tuple>", "#include <algorithm>", "#include <cmath>"]
    more = [
        filled(text, f"_{seed}_more{i}", rng) if "@" in text else text
        for i, text in enumerate(rng.sample(additions, 2))
    ]
    return Program(
        name=name,
        header="".join(f"#include <{include}>\n" for include in INCLUDES) + header + "\n",
        source=f'#include "{name}.h"\n{source}\nextern "C" __global__ void {name}(double* o, const float* x) {{\n{stores}}}\n',
        error=mistake and mistake[1].replace("@", f"_{seed}_{len(texts) - 1}"),
        may_be_refused="nvcc's layout|alignment cannot be set" if has_layout else None,
        harmless=(more[0] + "\n", more[1] + rng.choice(["\n", "\nint main() {}\n"])),
    )
