// The scanners and parsers of source text take any text, and find in it what they should.
#include <array>

#include "dialect/device_view.hpp"
#include "source/declarations.hpp"
#include "source/expression.hpp"
#include "source/includes.hpp"
#include "source/options.hpp"
#include "support.hpp"

namespace cukiln::test {
namespace {

constexpr auto kPieces = std::to_array<const char*>(
    {"#",         "include", " ",        "\n",     "\\\n",  "\"",   "'", "<",          ">",
     "a.h",       "/*",      "*/",       "//",     "R\"x(", ")x\"", "(", ")",          "{",
     "}",         "[",       "]",        ";",      ",",     "::",   "=", "__global__", "__has_include",
     "namespace", "struct",  "template", "static", "k",     "1'0",  "-", "&",          "\xc3\xa9"});

TEST(IncludeScanner, FindsExactlyTheHeadersThatAreSpelledInDirectives) {
  constexpr auto kGaps = std::to_array<const char*>({" ", "\t", "/* \"x\" */", "\\\n", "/*\n*/"});
  constexpr auto kDecoys =
      std::to_array<const char*>({"// #include \"no.h\"\n", "/*\n#include \"no.h\"\n*/\n",
                                  "auto s = R\"(\n#include \"no.h\"\n)\";\n", "// x \\\n#include \"no.h\"\n",
                                  "char c = '\"';\n", "#error don't\n", "int n = 1'000;\n", "#include MACRO\n", "\n"});
  constexpr auto kNames = std::to_array<const char*>({"a.h", "sub dir/b.cuh", "../c", "d//e.h", "caf\xc3\xa9.h"});
  Random random;
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    std::vector<Include> expected;
    for (std::size_t count = random.below(5); count > 0; --count) {
      const Include& include = expected.emplace_back(Include{random.pick(kNames), random.below(2) == 0});
      const std::string operand = include.quoted ? '"' + include.name + '"' : '<' + include.name + '>';
      text += random.text(kDecoys, 3) + random.text(kGaps, 2) + "#" + random.text(kGaps, 2);
      text +=
          (random.below(4) == 0 ? "if __has_include(" + operand + ")" : "include" + random.text(kGaps, 2) + operand) +
          "\n";
    }
    std::vector<Include> found;
    for (const HeaderUse& use : scan_directives(text).uses) {
      if (const auto header = spelled_header(use.operand)) found.push_back(*header);
    }
    ASSERT_EQ(found, expected) << text;
  }
}

TEST(Lexer, FindsTheSameDirectivesWhenItSkipsLines) {
  constexpr auto kMarks = std::to_array<const char*>({"#", "\n#a", "\n",   "\n",  " ",  "\\", "\\\n", "/*", "*/", "//",
                                                      "/", "*",    "R\"(", ")\"", "\"", "'",  "R",    "u8", "1",  "x"});
  Random random;
  for (int round = 0; round < 20000; ++round) {
    const std::string text = random.text(kMarks, 24);
    std::vector<std::string_view> expected;
    for (const Token& token : lex(text)) {
      if (token.kind == Token::Kind::directive) expected.push_back(token.text);
    }
    std::vector<std::string_view> found;
    for_each_directive(text, [&](const Token& token) { found.push_back(token.text); });
    ASSERT_EQ(found, expected) << text;
  }
}

TEST(Lexer, GivesPiecesOfAnyTextInOrder) {
  Random random;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = random.text(kPieces, 30);
    const std::vector<Token> tokens = lex(text);
    const char* end = text.data();
    for (const Token& token : tokens) {
      ASSERT_TRUE(!token.text.empty() && token.text.data() >= end) << text;
      end = token.text.data() + token.text.size();
    }
    ASSERT_LE(end, text.data() + text.size());
    ASSERT_LE(scan_kernels(tokens).size() + scan_variables(tokens).size() + scan_members(tokens).size(),
              2 * tokens.size());
  }
}

TEST(DeviceView, OfAnyTextIsItselfOrLess) {
  constexpr auto kCode = std::to_array<const char*>({"struct ",
                                                     "S ",
                                                     "f",
                                                     "(",
                                                     ")",
                                                     "{",
                                                     "}",
                                                     ";",
                                                     "<",
                                                     ">",
                                                     ":",
                                                     "::",
                                                     "=",
                                                     ",",
                                                     "~",
                                                     "*",
                                                     "\n",
                                                     "template ",
                                                     "operator ",
                                                     "using ",
                                                     "namespace ",
                                                     "enum ",
                                                     "constexpr ",
                                                     "__attribute__((global)) ",
                                                     "__attribute__((host)) ",
                                                     "std ",
                                                     "pow",
                                                     "decltype",
                                                     "try "});
  Random random;
  for (int round = 0; round < 5000; ++round) {
    const Preprocessed unit("#line 1 \"/<source>/k.cu\"\n" + random.text(kCode, 30));
    DeviceView view(unit, {.source_path = "/<source>/k.cu"});
    view.recover(std::array{Fault{.kind = Fault::Kind::lacking_in_library, .position = {"/<source>/k.cu", 1}}});
    const std::string rendered = view.render([](const std::string& path) { return path; });
    ASSERT_TRUE(rendered.starts_with("#line 1"));
    ASSERT_LE(lex(view.user_code()).size(), unit.tokens().size() + 1) << rendered;
  }
}

TEST(KernelScanner, FindsNamesBehindAttributesAndNamespaces) {
  const std::vector<KernelDeclaration> kernels = scan_kernels(lex(R"(
    __global__ void only_declared(int a);
    namespace a::b { namespace {
    template <class T, int N = (1 > 2)> __global__ void __launch_bounds__(256, 2) first(const T* __restrict__ x, Pair<int, T> p, unsigned int, int n = 4) { if (x) {} }
    } }
    extern "C" { BOUNDS(4) __global__ void second(float (*rows)[4], ns::Type, int values[2]) {} })"));
  ASSERT_EQ(kernels.size(), 2U);
  EXPECT_EQ(kernels[0].name, "a::b::first");
  EXPECT_TRUE(kernels[0].is_template);
  EXPECT_THAT(kernels[0].parameter_names, ElementsAre("x", "p", "", "n"));
  EXPECT_EQ(kernels[1].name, "second");
  EXPECT_THAT(kernels[1].parameter_names, ElementsAre("", "", "values"));
}

TEST(Expression, HasOneSpelling) {
  EXPECT_EQ(normalise_kernel_name(" & ::ns :: k < unsigned  int,Pair<int ,4> , - -1 > "),
            "ns::k<unsigned int, Pair<int, 4>, - -1>");
  EXPECT_EQ(normalise_expression("f(' ',  \"a  ;\")"), "f(' ', \"a  ;\")");
}

TEST(Expression, IsRefusedOrStaysOneLineThatNormalisesToItself) {
  Random random;
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string once;
    try {
      once = normalise_expression(random.text(kPieces, 6));
    } catch (const ArgumentError&) {
      continue;
    }
    ++accepted;
    ASSERT_EQ(once.find('\n'), std::string::npos) << once;
    ASSERT_EQ(normalise_expression(once), once);
    ASSERT_EQ(lex(once + " end").back().text, "end") << once;
  }
  EXPECT_GT(accepted, 1000);
}

TEST(Options, HaveOneSpelling) {
  const Options options =
      parse_options({{"B", "2"}}, {"-use_fast_math", "-D", "A", "-UB", "-std=c++14", "--std", "c++20", "-Xptxas",
                                   "-v,-O3", "-Xptxas -dlcm=cg", "-Iinc", "-isystem", "sys", "--maxrregcount", "64"});
  EXPECT_THAT(options.flags,
              ElementsAre("-DA=1", "-DB=2", "-UB", "--use_fast_math", "--std=c++20", "--ptxas-options=-v",
                          "--ptxas-options=-O3", "--ptxas-options=-dlcm=cg", "--maxrregcount=64"));
  EXPECT_THAT(options.include_dirs, ElementsAre("inc"));
  EXPECT_THAT(options.system_dirs, ElementsAre("sys"));
  EXPECT_EQ(parse_options({}, options.flags).flags, options.flags);
}

TEST(Options, ForTheHostAreDroppedButForItsPreprocessor) {
  const Options options =
      parse_options({}, {"-O3", "-g", "--expt-relaxed-constexpr", "--threads", "4", "-Xcompiler", "-fPIC,-DHOST=1",
                         "--compiler-options", "'-fPIC'", "-Wno-deprecated-gpu-targets", "-Xfatbin=-compress-all",
                         "--pch", "-gencode=arch=compute_80,code=sm_80", "-gencode",
                         "arch=compute_90,code=[sm_90,compute_90]", "-lcublas", "-t8"});
  EXPECT_THAT(options.flags, ElementsAre("-DHOST=1"));
  EXPECT_THAT(options.archs, ElementsAre("sm_80", "sm_90", "compute_90"));
}

TEST(Options, ThatCannotBeAppliedAreRefusedByName) {
  for (const std::string word : {"--optix-ir", "kernel.cu", "-D", "--ftz", "--options-file=flags.txt"}) {
    EXPECT_THAT([&] { parse_options({}, {word}); }, ThrowsMessage<ArgumentError>(HasSubstr(word)));
  }
  EXPECT_THAT([] { parse_options({}, {"-Xcompiler=-funsigned-char"}); },
              ThrowsMessage<ArgumentError>(HasSubstr("-funsigned-char")));
  EXPECT_THROW(parse_options({{"A", "1\n#include <x>"}}, {}), ArgumentError);
}

TEST(Options, ThatOnlyNvrtcCanJudgeAreListedForIt) {
  const std::vector<std::string> words{"--use_fast_mat", "-lineinf"};
  EXPECT_EQ(parse_options({}, words).unlisted, words);
}

}  // namespace
}  // namespace cukiln::test
