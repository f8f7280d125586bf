// Which declarations of a system header stay for a source.
#include "dialect/host_pruning.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

namespace cukiln::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string pruned(std::string_view header, std::string_view source = "", std::string_view other_code = "") {
  const std::string text =
      fmt::format("# 1 \"a.cpp\"\n# 1 \"system.h\" 1 3\n{}\n# 2 \"a.cpp\" 2\n{}\n", header, source);
  return without_unused_declarations(text, [](const std::string& path) { return path == "a.cpp"; }, other_code);
}

// Each of these declares `x`, and has the word MARK.
TEST(HostPruning, KeepsADeclarationOnlyIfItIsNamed) {
  for (const char* header : {
           "int x(int MARK);",
           "extern \"C\" { extern MARK x(size_t) __attribute__((nothrow)); }",
           "namespace a { inline namespace b { inline int x() { return MARK; } } }",
           "template <class T, bool = (1 < 2)> auto x(T) -> MARK<T> { return {}; }",
           "template <class T> requires A<T> && (!B<T>) void x(T) { MARK; }",
           "template <class T> struct x<T*> : MARK<T> {};",
           "template <class T> concept x = requires(T t) { MARK; };",
           "extern template class x<MARK>;",
           "typedef struct { int MARK; } y, *x;",
           "typedef void (*x)(int MARK);",
           "using x = MARK;",
           "using MARK::x;",
           "enum { MARK = 1, x };",
           "extern int x[MARK];",
           "constexpr int x = MARK;",
       }) {
    EXPECT_THAT(pruned(header), Not(HasSubstr("MARK"))) << header;
    EXPECT_THAT(pruned(header, "int z = x;"), HasSubstr("MARK")) << header;
  }
}

TEST(HostPruning, KeepsWhatHasAnEffectUnnamed) {
  for (const char* header : {
           "int x() { return MARK; }",
           "template <> int x<int>() { return MARK; }",
           "template void x<MARK>(int);",
           "int x = MARK;",
           "extern const int x = MARK;",
           "static MARK x;",
           "static MARK x(y, 1);",
           "static MARK x(y * z) __attribute__((init_priority(200)));",
           "template <> inline int x<int> = MARK();",
           "struct { int MARK; } x;",
           "__attribute__((constructor)) static void x() { MARK; }",
           "[[gnu::used]] inline void x() { MARK; }",
           "__attribute__((__simd__)) extern float x(float MARK);",
           "#pragma omp declare simd\nfloat x(float MARK);",
           "struct A {}; inline A operator+(A, A) { return MARK; }",
           "template <class T> struct A {}; template <class T> int operator+(T, A<int>) { return MARK; }",
           "using namespace MARK;",
           "static_assert(MARK);",
           "template <int N, bool = N < 2> void x() {} int MARK;",
           "template <class T> requires requires { T(); } inline void x() { MARK; }",
       }) {
    EXPECT_THAT(pruned(header), HasSubstr("MARK")) << header;
  }
}

TEST(HostPruning, KeepsTheLayoutAndTheSpecialMembersOfAClass) {
  for (const char* member : {"int MARK;", "T (MARK);", "int f(), MARK;", "void (*MARK)(int);", "union { int MARK; };",
                             "virtual void MARK() {}", "A(int MARK) {}", "~A() { MARK; }", "operator MARK() const;",
                             "using MARK::MARK;", "static inline int x = MARK();", "int* begin() { return MARK; }"}) {
    EXPECT_THAT(pruned(fmt::format("struct A {{ public: {} }};", member), "A a;"), HasSubstr("MARK")) << member;
  }
  EXPECT_THAT(pruned("struct B { virtual int f(); }; struct A : B { int f() { return MARK; } };", "A a;"),
              HasSubstr("MARK"));
}

TEST(HostPruning, KeepsAMemberIfItAndItsClassAreNamed) {
  for (const char* header : {"template <class T> struct A { int f() { return MARK; } };",
                             "template <class T> struct A { int f(); }; template <class T> int A<T>::f() { MARK; }"}) {
    EXPECT_THAT(pruned(header, "A<int> a;"), Not(HasSubstr("MARK")));
    EXPECT_THAT(pruned(header, "int f;"), Not(HasSubstr("MARK")));
    EXPECT_THAT(pruned(header, "int i = A<int>().f();"), HasSubstr("MARK"));
    EXPECT_THAT(pruned(header, "template struct A<int>;"), HasSubstr("MARK"));
    EXPECT_THAT(pruned(header, "A<int> g() { co_return; }"), HasSubstr("MARK"));
  }
}

TEST(HostPruning, KeepsWhatIsForAClassOnlyWithThatClass) {
  for (const char* rest : {"template <class T> struct Trait<const n::A<T>> { int MARK; };",
                           "template <class T> bool operator<(int, const n::A<T>& a) { return MARK; }"}) {
    const std::string header = fmt::format("namespace n {{ template <class T> struct A; }} {}", rest);
    EXPECT_THAT(pruned(header, "Trait<int> t;"), Not(HasSubstr("MARK"))) << rest;
    EXPECT_THAT(pruned(header, "Trait<n::A<int>> t;"), HasSubstr("MARK")) << rest;
  }
}

TEST(HostPruning, KeepsASpecialisationThatCanMatchWithoutTheClassesThatItNames) {
  for (const char* rest :
       {"template <class T> struct Trait<T, A<T>::value> { int MARK; };",
        "template <class A> struct Trait<A*> { int MARK; };",
        "namespace m { template <class> using A = void; template <class T> struct Trait<A<T>> { int MARK; }; }"}) {
    EXPECT_THAT(pruned(fmt::format("template <class T> struct A; {}", rest), "Trait<int> t;"), HasSubstr("MARK"))
        << rest;
  }
}

TEST(HostPruning, FollowsEveryKindOfUse) {
  EXPECT_THAT(pruned("int f(int MARK); namespace n { inline int g() { return f(1); } }", "int i = g();"),
              HasSubstr("MARK"));
  EXPECT_THAT(pruned("float sinf(float MARK);", "float f = __builtin_sinf(1);"), HasSubstr("MARK"));
  EXPECT_THAT(pruned("int f(int MARK);", "#pragma weak f"), HasSubstr("MARK"));
  EXPECT_THAT(pruned("int f(int MARK);", "", "#define G f"), HasSubstr("MARK"));
  const char* literal = "inline int operator\"\"ms(unsigned long long MARK);";
  EXPECT_THAT(pruned(literal, "int i = 10ms;"), HasSubstr("MARK"));
  EXPECT_THAT(pruned(literal, "int i = \"1\"ms;"), HasSubstr("MARK"));
  EXPECT_THAT(pruned(literal, "int ms = 10ul + 0xff + 0x1d + 1.f;"), Not(HasSubstr("MARK")));
}

TEST(HostPruning, LeavesTheSourceAndEveryLineInPlace) {
  const std::string text = pruned("inline int f() {\n  return 1;\n}\nint MARK;", "inline int unused() { return 2; }");
  EXPECT_THAT(text, HasSubstr("inline int unused() { return 2; }"));
  EXPECT_EQ(std::ranges::count(text.substr(0, text.find("MARK")), '\n'), 5);
}

}  // namespace
}  // namespace cukiln::test
