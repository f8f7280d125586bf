// The preprocessor beside g++'s, on programs that a seeded generator makes, and its errors and limits.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

#include "model/limits.hpp"
#include "preprocessor/preprocess.hpp"
#include "preprocessor/scanner.hpp"
#include "support.hpp"
#include "util/text.hpp"

namespace cukiln::test {
namespace {

using Files = std::map<std::string, std::string>;

pp::Result preprocess(const std::string& source, const Files& files = {}, bool is_strict = false) {
  const auto fetch = [&](const std::string& path) {
    const auto found = files.find(path);
    return found == files.end() ? pp::File() : pp::File{.identity = path, .text = found->second};
  };
  return pp::preprocess(
      {.path = "/src/k.cu", .source = source, .folders = {"/a", "/b"}, .is_strict = is_strict, .fetch = fetch});
}

// The tokens outside directives, with a space after each. A comma that no program could have is left out.
std::string tokens_of(const std::string& output) {
  pp::JoinedText text(output);
  pp::Scanner scanner(text);
  std::vector<std::string_view> tokens;
  do {
    pp::Token token = scanner.next_in_line();
    if (token.is_hash()) scanner.skip_rest_of_line();
    for (; !token.is_end() && !token.is_hash(); token = scanner.next_in_line()) {
      while (!tokens.empty() && tokens.back() == "," && contains("),;>", token.text.substr(0, 1))) tokens.pop_back();
      tokens.push_back(token.text);
    }
  } while (scanner.start_next_line());
  return fmt::format("{}", fmt::join(tokens, " "));
}

class Generator {
 public:
  std::string macro_program() {
    std::string text = "#define S(...) #__VA_ARGS__\n#define X(...) S(__VA_ARGS__)\n#define N() __LINE__\n";
    text += "#define A " + items({}, 4) + "\n#define B " + items({}, 3) + random_.pick(std::array{"", " F", " V"});
    text += "\n#define F(p) " + items({"p"}, 4) + "\n#define FA(p, q) " + items({"p", "q"}, 5);
    text += "\n#define V(...) " + items({"__VA_ARGS__"}, 4);
    text += "\n#define W(p, ...) " + items({"p", "__VA_ARGS__"}, 5) + "\n#define E\n";
    for (int i = 0; i < 3; ++i) text += call({}, 3, true) + " " + items({}, 2, 2, true) + ";\n";
    return text;
  }

  std::string condition_program() {
    std::string text = "#define ONE 1\n#define IS(p) defined(p)\n";
    for (int i = 0; i < 20; ++i) {
      const std::string value = expression(3);
      text += fmt::format("#if ({0}) < 0\nn\n#elif ({0}) % 3 == 1\no\n#elif {0}\nt\n#else\nf\n#endif\n", value);
    }
    return text;
  }

 private:
  using Parameters = std::vector<std::string>;

  std::string gap(bool may_break_lines) {
    if (may_break_lines) return random_.pick(std::array{"", "", " ", "\n", " \\\n", "/*\n*/"});
    return random_.pick(std::array{"", " "});
  }

  std::string call(const Parameters& parameters, int depth, bool may_break_lines) {
    using Callee = std::pair<const char*, std::size_t>;
    const std::size_t any = random_.below(3);
    const auto [name, count] = random_.pick(std::array{Callee{"F", 1}, Callee{"FA", 2}, Callee{"V", any},
                                                       Callee{"W", any + 1}, Callee{"X", any}, Callee{"B", 1}});
    std::vector<std::string> arguments;
    for (std::size_t i = 0; i < count; ++i) arguments.push_back(items(parameters, 2, depth - 1, may_break_lines));
    return fmt::format("{}{}({})", name, gap(may_break_lines), fmt::join(arguments, ","));
  }

  std::string item(const Parameters& parameters, int depth, bool may_break_lines) {
    const bool is_variadic = has(parameters, "__VA_ARGS__");
    const auto operand = [&] {
      return random_.below(3) == 0 ? std::string(random_.pick(std::array{"F", "A", "x"})) : random_.pick(parameters);
    };
    const std::size_t choice = random_.below(parameters.empty() ? 4 : 10);
    if (choice == 0 && depth > 0) return call(parameters, depth, may_break_lines);
    if (choice == 4) return "#" + random_.pick(parameters);
    if (choice == 5) return operand() + gap(false) + "##" + operand() + " ";
    if (choice == 6 && is_variadic) return "(0, ##__VA_ARGS__)";
    if (choice == 7 && is_variadic && depth == 2) return " __VA_OPT__(" + items(parameters, 2, 1) + ")";
    if (choice > 5) return " " + random_.pick(parameters) + gap(false) + random_.pick(std::array{" ", "+"});
    return random_.pick(std::array{" A ", " B ", " E+", " x ", " 1 ", "-", "+", "()", " __LINE__ ", " N()", " F ",
                                   " N ", R"("a\n"-)", " __COUNTER__ "});
  }

  std::string items(const Parameters& parameters, std::size_t most, int depth = 2, bool may_break_lines = false) {
    std::string text;
    for (std::size_t count = random_.below(most + 1); count > 0; --count) {
      const std::string next = item(parameters, depth, may_break_lines);
      text += gap(may_break_lines) + (random_.below(2) == 0 ? next : std::string(trim(next)));
    }
    return text;
  }

  std::string expression(int depth) {
    if (depth == 0) {
      return random_.pick(std::array{"0",
                                     "1",
                                     "7u",
                                     "0x7fffffffffffffff",
                                     "0xffffffffffffffff",
                                     "017",
                                     "0b11",
                                     "1'000L",
                                     "'a'",
                                     R"('\377')",
                                     R"('\n')",
                                     "'ab'",
                                     "u'a'",
                                     "true",
                                     "false",
                                     "ONE",
                                     "NONE",
                                     "defined ONE",
                                     "IS(NONE)",
                                     "65"});
    }
    const std::string left = expression(depth - 1);
    const std::string right = expression(depth - 1);
    const std::size_t choice = random_.below(8);
    if (choice == 0) return fmt::format("{} ({})", random_.pick(std::array{"-", "~", "!", "+", "not"}), left);
    if (choice == 1) return fmt::format("({} ? {} : {})", left, right, expression(0));
    if (choice == 2) return fmt::format("{} {} (({}) | 1)", left, random_.pick(std::array{"/", "%"}), right);
    const auto operators =
        std::array{"+", "-", "*", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "|", "^", "&&", "||", "and"};
    return fmt::format("{} {} {}", left, random_.pick(operators), right);
  }

  Random random_;
};

class BesideGnu : public InFolder {
 protected:
  // Returns whether g++ takes the source.
  bool compare(const std::string& source, bool is_strict) {
    const std::string command = fmt::format("cd '{}' && g++ -E -P -w -x c++ {} k.cu -o out 2>/dev/null", dir().native(),
                                            is_strict ? "-std=c++20" : "-std=gnu++20");
    write("k.cu", source);
    if (std::system(command.c_str()) != 0) return false;  // NOLINT(bugprone-command-processor)
    const pp::Result result = preprocess(source, {}, is_strict);
    EXPECT_EQ(tokens_of(result.text), tokens_of(read_file(dir() / "out", limits::kSourceBytes).value_or("")))
        << source << result.log;
    return true;
  }

  Generator& generator() { return generator_; }

 private:
  Generator generator_;
};

TEST_F(BesideGnu, MacrosExpandAlike) {
  constexpr int kPrograms = 400;
  int compared = 0;
  for (int i = 0; i < kPrograms && !HasFailure(); ++i)
    compared += compare(generator().macro_program(), i % 2 == 0) ? 1 : 0;
  EXPECT_GT(compared, kPrograms / 3);
}

TEST_F(BesideGnu, ConditionsHaveTheSameValues) {
  for (int i = 0; i < 50 && !HasFailure(); ++i) EXPECT_TRUE(compare(generator().condition_program(), false));
}

TEST_F(BesideGnu, OddTextIsReadAlike) {
  for (const char* source : {
           "#def\\\nine A\\\nB 1\nAB A\\\nB __LINE__",
           "R\"x(a\\\n#b\n)x\" __LINE__",
           "#if 0\ndon't /*\n#else\n\"/*\"\n#endif\n__LINE__",
           "#if 0\nR\"(\n#else\n)\" a\n#endif\nb",
           "%:define C(a, b) a %:%: b %:a\nC(1e, +) C(<, <=) C(L, 'a') C(\"s\", _x)",
           "#define F(a) a __LINE__\nF(\n#undef F\n#line 70\n__LINE__\n) F(1)",
           "#define F(a) a\nF\n#if 1\n(1)\n#endif",
           "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA _Pragma(\"pop_macro(\\\"A\\\")\") A",
           "#define M(a) -a+a.a\nM(-) M(+) M(.) M(1e) M(/)",
           "#define H(a, ...) __VA_OPT__(a a##a)##b #__VA_OPT__(x a) c##__VA_OPT__(a)\nH(,1) H(1) H(1,2)",
           "#if __has_include(<no//such.h>)\na\n#else\nb\n#endif",
           "# 9 \"other.h\"\n__LINE__ __FILE__",
       })
    EXPECT_TRUE(compare(source, false)) << source;
}

TEST(Preprocessor, SearchesBesideTheFileAndThenInEachFolder) {
  const Files files{{"/src/x.h", "beside"},
                    {"/a/x.h", "a __INCLUDE_LEVEL__\n#include_next <x.h>"},
                    {"/b/x.h", "#pragma once\n__FILE_NAME__\n#if __has_include_next(<x.h>)\nmore\n#endif"}};
  const std::string source =
      "#include \"x.h\"\n#define X <x.h>\n#include X\n#define x y\n#include <x.h>\n"
      "#if __has_include(<x.h>) && !__has_include(\"y.h\")\nhas\n#endif";
  EXPECT_EQ(tokens_of(preprocess(source, files).text), "beside a 1 \"x.h\" a 1 has");
}

TEST(Preprocessor, KeepsEachTokenOnItsLine) {
  const std::string source = "#define N 4\n#define F(a) a\n  F(x\n) y\n#pragma unroll N\n#include <h>\nz";
  EXPECT_EQ(preprocess(source, {{"/a/h", "h"}}).text,
            "#line 3 \"/src/k.cu\"\n  x\ny\n#pragma unroll 4\n#line 1 \"/a/h\"\nh\n#line 7 \"/src/k.cu\"\nz\n");
}

TEST(Preprocessor, NamesTheLineAndTheCauseOfAnError) {
  std::string doubling = "#define D(a) a a\n";
  std::string nested = "#define F(a) a\n";
  for (int i = 0; i < 30; ++i) doubling += "D(";
  for (std::size_t i = 0; i <= limits::kMacroDepth; ++i) nested += "F(";
  const Files cases{{"\n#error no way", "#error directive: no way"},
                    {"\n#include <none.h>", "cannot open source file \"none.h\""},
                    {"\n#include \"k.cu\"", "includes are nested more than 200 deep"},
                    {"\n#if 1\n\n", "#endif for this directive is missing"},
                    {"\n#if NONE(1)", "macro \"NONE\" is not defined"},
                    {"\nR\"(a\n\n", "raw string has no end"},
                    {"\n#if 1 / 0", "division by zero"},
                    {"\n#if " + std::string(5000, '('), "nested more than 256 deep"},
                    {"#define F(a, b)\nF(1)", "too few arguments in invocation of macro \"F\""},
                    {"#define F(a)\nF(1\n#include <x.h>\n", "has no closing"},
                    {"#define H #\nH include <x.h>", "\"#\" not expected here"},
                    {doubling + "x" + std::string(30, ')'), "has more than 16777216 tokens"},
                    {nested + std::string(limits::kMacroDepth + 1, ')'), "nested more than 500 deep"}};
  for (const auto& [source, message] : cases)
    EXPECT_THAT(preprocess(source, {{"/a/x.h", "x"}}).log,
                AllOf(HasSubstr("/src/k.cu(2): catastrophic error"), HasSubstr(message)));
}

}  // namespace
}  // namespace cukiln::test
