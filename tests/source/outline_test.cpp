// The outline finds each declaration whatever stands around it, and the view loses no device code that it misreads.
#include <array>

#include "dialect/device_view.hpp"
#include "support.hpp"

namespace cukiln::test {
namespace {

using Kind = Declaration::Kind;
using enum ExecutionSpace;

struct Sample {
  // `DEV` is `__device__`.
  const char* text;
  Kind kind;
  const char* name;
  ExecutionSpace space;
};

constexpr auto kSamples = std::to_array<Sample>({
    {"int f(int a = g(1, 2)) { return a < 3; }", Kind::function, "f", host},
    {"DEV inline float* const& f(float (&)[2]) noexcept(true);", Kind::function, "f", device},
    {"extern \"C\" DEV int (*pick(int))(int) { return 0; }", Kind::function, "pick", device},
    {"[[nodiscard]] constexpr auto (max)(int a) -> decltype(a > 1) { return a; }", Kind::function, "max", any},
    {"template <class T> requires A<T> && (sizeof(T) > 4) || requires(T t) { t; } DEV T g(T) { return {}; }",
     Kind::function, "g", device},
    {"template <class T> DEV auto h(T t) -> B<T> requires C<T, 2> { return t; }", Kind::function, "h", device},
    {"template <int N, enable_if_t<N<4, int> = 0> DEV void small() {}", Kind::function, "small", device},
    {"template <class T, enable_if_t<T::size<4>* = nullptr> DEV void tiny() {}", Kind::function, "tiny", device},
    {"template < class T > Outer < Inner < T > > spaced() {}", Kind::function, "spaced", host},
    {"template <class T> DEV Box<T>::Box(T t) : Base<T>{t}, item(t) {}", Kind::function, "Box", device},
    {"Box<int>::~Box() try {} catch (...) {}", Kind::function, "~", host},
    {"DEV bool operator<(A, B) { return true; }", Kind::function, "operator", device},
    {"DEV const Sum<A, B> (operator+)(A, B) { return {}; }", Kind::function, "operator", device},
    {"template <template <class> class N> struct Front<N<int>, 1> {};", Kind::type, "Front", any},
    {"constexpr int operator\"\"_x(unsigned long long) { return 1; }", Kind::function, "operator", any},
    {"void gone(long) = delete;", Kind::function, "gone", any},
    {"PYBIND11_MODULE(name, m) { m.def(); }", Kind::function, "PYBIND11_MODULE", host},
    {"TORCH_API at::Tensor run(const at::Tensor&);", Kind::function, "run", host},
    {"template <> struct ns::Trait<int> final : Base<1, (2 > 1)>, decltype(a) {};", Kind::type, "Trait", any},
    {"typedef struct {} Plain, *Pointer;", Kind::type, "Plain", any},
    {"enum class Mode : unsigned char { fast = 1 << 2 };", Kind::type, "Mode", any},
    {"template <class T> constexpr bool is_big = sizeof(T) > 4 && Has<T, int>::value;", Kind::variable, "is_big", any},
    {"const char* label = \"}\", *other{};", Kind::variable, "label", host},
    {"DEV int (Shape::*member)(int) const = nullptr;", Kind::variable, "member", device},
    {"const dim3 block(32, 8);", Kind::variable, "block", any},
    {"static auto table = [](int) { return 1; };", Kind::variable, "table", host},
    {"typedef void (*Callback)(int);", Kind::alias, "Callback", any},
    {"template <class T> concept Small = requires(T t) { t + t; };", Kind::alias, "Small", any},
    {"namespace py = pybind11;", Kind::alias, "py", any},
    {"template <class> class Later;", Kind::forward_declaration, "Later", any},
    {"using ns::operator+, ns::swap;", Kind::using_declaration, "operator", any},
    {"using namespace a::b;", Kind::using_directive, "b", any},
    {"template <class T> Box(T, T) -> Box<T*>;", Kind::deduction_guide, "Box", any},
    {"template DEV int g<int>(int);", Kind::explicit_instantiation, "g", device},
    {"static_assert(1 < 2, \"a\");", Kind::static_assertion, "", any},
    {"UNKNOWN_MACRO int odd(float) { return 1; }", Kind::unknown, "", any},
    {"FOR_EACH_TYPE(DEFINE_TRAIT);", Kind::unknown, "", any},
    {"struct UNKNOWN_MACRO Odd { int n; };", Kind::unknown, "", any},
});

constexpr auto kGaps = std::to_array<const char*>({" ", "\n", ";", "_Pragma(\"pack(1)\")", "\n#pragma unroll\n"});
constexpr auto kBlocks =
    std::to_array<const char*>({"namespace a::inline b {", "inline namespace v1 {", "namespace {", "extern \"C++\" {"});

std::string as_source(const std::string& text) {
  return "#line 1 \"/<source>/k.cu\"\n" + replace_all(text, "DEV", "__attribute__((device))");
}

TEST(Outline, FindsEachDeclarationWhateverStandsAroundIt) {
  Random random;
  for (int round = 0; round < 1000; ++round) {
    std::string text;
    std::vector<Sample> expected;
    for (std::size_t count = 1 + random.below(5); count > 0; --count) {
      const Sample& sample = expected.emplace_back(kSamples[random.below(kSamples.size())]);
      const std::string spaced = random.text(kGaps, 2) + " " + sample.text + " ";
      text += random.below(3) == 0 ? random.pick(kBlocks) + spaced + "}" : spaced;
    }
    const Preprocessed unit(as_source(text));
    const Outline outline(unit, DefaultSpace::host);
    ASSERT_EQ(outline.size(), expected.size()) << text;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(outline[i].kind, expected[i].kind) << expected[i].text;
      ASSERT_EQ(outline[i].names.empty() ? "" : outline[i].names.front(), expected[i].name) << expected[i].text;
      ASSERT_EQ(outline[i].space, expected[i].space) << expected[i].text;
    }
  }
}

// A token that is missing or doubled stands for syntax that the parser does not know.
TEST(DeviceView, KeepsDeviceCodeThatFollowsDamagedText) {
  Random random;
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    const std::vector<Token> tokens = lex(kSamples[random.below(kSamples.size())].text);
    const std::size_t damaged = random.below(tokens.size());
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      // With a bracket missing, no compiler takes the file.
      const bool is_damaged = i == damaged && !contains("()[]{}", tokens[i].text);
      for (std::size_t copies = is_damaged ? 2 * random.below(2) : 1; copies > 0; --copies)
        text.append(tokens[i].text).append(" ");
    }
    // An initialiser with no end takes in what follows, for a compiler too.
    if (contains(text, "=") && !trim(text).ends_with(';')) text += ';';
    const Preprocessed unit(as_source(text + " DEV int wanted(float) { return 4; }"));
    const std::string rendered = DeviceView(unit, {}).render([](const std::string& path) { return path; });
    ASSERT_TRUE(contains(rendered, "int wanted(float) { return 4; }")) << text;
  }
}

}  // namespace
}  // namespace cukiln::test
