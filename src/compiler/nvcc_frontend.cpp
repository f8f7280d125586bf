// The front end for `compiler="nvcc"`.
//
// nvcc has no name expressions. So each is added to the source as the initialiser of a variable, and its symbol is read
// back from the PTX, which is then assembled without those variables. nvcc passes its arguments through a shell, so it
// is given no text of the user's but plain flags: macros become directives, and files go through nvcc_tree.hpp.
#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <system_error>

#include "compiler/frontend.hpp"
#include "compiler/nvcc_tree.hpp"
#include "dialect/preprocessed.hpp"
#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "reflect/probe.hpp"
#include "source/host_flags.hpp"
#include "source/options.hpp"
#include "toolchain/nvcc.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kAnswer = "__cukiln_answer_";

bool is_safe_in_shell(std::string_view word) {
  return word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_=.+-") ==
         std::string_view::npos;
}

// The symbol that initialises an answer's variable: `.global .align 8 .u64 __cukiln_answer_3 = generic(symbol);`
std::string answer_in(std::string_view ptx, std::size_t index) {
  const std::size_t at = ptx.find(fmt::format(" {}{} = ", kAnswer, index));
  if (at == std::string_view::npos) throw ToolchainError("nvcc did not keep the variables that name the kernels");
  const std::string_view definition = ptx.substr(at, ptx.find(';', at) - at);
  return std::string(split(definition, " ()").back());
}

// Whether a line of PTX defines an answer's variable, or one of the probe's that an answer points to.
bool defines_answer(std::string_view line) {
  const bool defines_variable = line.starts_with('.') && contains(line, ".global ");
  return defines_variable && (contains(line, kAnswer) || contains(line, "__cukiln5_note"));
}

// nvcc gets the effect of such a flag in another way, or has it by default.
bool is_applied_otherwise(const std::string& flag) {
  return is_for_preprocessor(flag) || asks_for_link(flag) || flag.starts_with("--device-int128");
}

[[noreturn]] void report_file_error(const std::system_error& error) {
  throw ToolchainError(fmt::format("cannot write the files for nvcc: {}", error.what()));
}

// nvcc would pass a macro's text through a shell, so the macros become directives. So do those of the host flags, which
// nvcc is not given.
std::string macro_lines(Compilation& compilation, const Unit& unit) {
  SourceWords words;
  for (const SourcePtr& file : unit.snapshot.named_files()) words.add(file);
  std::string lines;
  for (const std::string_view macro : flag_macros_among(words.all(), unit)) {
    const std::string text = read_flag_file(compilation, unit, macro);
    if (text == kUndecidedMacro) {
      throw CompileError(
          fmt::format("{} names the macro {}, whose value under its host flags cukiln cannot know. Name "
                      "the instruction sets in place of `-march`, or give the macro in `defines`",
                      unit.key.name, macro));
    }
    lines += fmt::format("#undef {}\n{}", macro, text);
  }
  return lines + macro_directives(unit.key.options);
}

class NvccFrontend final : public Frontend {
 public:
  NvccFrontend(Compilation& compilation, Unit unit)
      : compilation_(compilation), unit_(std::move(unit)), tree_(compilation, unit_, macro_lines(compilation, unit_)) {
    if (unit_.target.output == Output::ltoir) throw ArgumentError("cukiln builds LTO-IR only with NVRTC");
    flags_ = {compilation.request().toolchain.library, "-arch=" + arch_spelling(unit_.target),
              "-Wno-deprecated-gpu-targets"};
    if (unit_.is_relocatable) flags_.emplace_back("-rdc=true");
    for (const std::string& flag : unit_.key.options) add_flag(flag);
  }

  [[nodiscard]] ScannedDeclarations scan() const override { return ScannedDeclarations(unit_.snapshot.named_files()); }

  CompilerRun run(NameQueries queries, const std::string& reason) override {
    try {
      return compile(std::move(queries), reason);
    } catch (const std::system_error& error) {
      report_file_error(error);
    }
  }

 private:
  CompilerRun compile(NameQueries queries, const std::string& reason) {
    const std::vector<std::string> expressions = queries.expressions();
    std::vector<std::string> command = flags_;
    command.insert(command.end(), {"-ptx", "-o", "out.ptx", "--expt-relaxed-constexpr", "--expt-extended-lambda"});
    if (compilation_.compiler().version >= kFirstWithSeed)
      command.push_back("--frandom-seed=" + digest(encode(unit_.key)));
    CommandResult compiled = tree_.compile(std::move(command), source_text(queries.member_names, expressions), reason);

    BuildResult result{.error = std::move(compiled.error), .log = std::move(compiled.log)};
    if (result.error.empty()) {
      add_tools_to_inputs();
      const std::string ptx = read_output("out.ptx");
      for (std::size_t i = 0; i < expressions.size(); ++i) result.lowered_names.push_back(answer_in(ptx, i));
      result.ptx = without_answers(ptx);
      result.binary = result.ptx;
      if (unit_.target.output == Output::cubin) assemble(result);
    }
    return {std::move(queries), std::move(result)};
  }

  [[nodiscard]] std::string source_text(const std::vector<MemberName>& member_names,
                                        const std::vector<std::string>& expressions) const {
    std::string text = line_marker(1, kProbePath) + probe_text(member_names) + pre_include_lines(unit_.key.options);
    text += line_marker(1, compilation_.shown_path(unit_, unit_.snapshot.main_path()));
    text += unit_.snapshot.tree().source->text + probe_tail(member_names) + "\n\n";
    // NVRTC gives its name expressions this path, so errors in them are classified alike.
    text += line_marker(1, "__nv_name_map");
    for (std::size_t i = 0; i < expressions.size(); ++i)
      text += fmt::format("__device__ const void* {}{} = (const void*)({});\n", kAnswer, i, expressions[i]);
    return text;
  }

  void add_flag(const std::string& flag) {
    if (is_applied_otherwise(flag)) return;
    if (!is_safe_in_shell(flag))
      throw ArgumentError(fmt::format("the option `{}` has characters that cannot be passed to nvcc", flag));
    flags_.push_back(flag);
  }

  CommandResult run_nvcc(const std::vector<std::string>& arguments, std::string_view reason) {
    CommandJob job{.words = flags_, .directory = tree_.dir()};
    job.words.insert(job.words.end(), arguments.begin(), arguments.end());
    return compilation_.run(job, {.tool = "nvcc", .subject = unit_.description(), .reason = reason});
  }

  [[nodiscard]] std::string read_output(const char* name) const {
    return read_file(tree_.dir() / name, limits::kEntryBytes).value_or("");
  }

  // nvcc may be a script, so the programs behind it are inputs too. A dry run prints the settings that lead to them.
  void add_tools_to_inputs() {
    const CommandResult plan = run_nvcc({"--dryrun", "-cubin", "out.ptx"}, "to learn which programs it runs");
    for (const std::string_view line : split(plan.log, "\n")) {
      for (const auto& [setting, program] : {std::pair("#$ _HERE_=", "/ptxas"), std::pair("#$ CICC_PATH=", "/cicc")}) {
        if (!line.starts_with(setting)) continue;
        const std::string folder(line.substr(line.find('=') + 1));
        const std::string path = tool_path(folder + program);
        compilation_.add_input(path, digest_of_tool_input(path).value_or(""));
      }
    }
  }

  [[nodiscard]] std::string without_answers(const std::string& ptx) const {
    // Debug info refers to the variables, so a debug build keeps them.
    if (has(unit_.key.options, "--device-debug")) return ptx;
    std::string kept;
    for (const std::string_view line : split(ptx, "\n")) {
      if (!defines_answer(line)) kept.append(line).append("\n");
    }
    return kept;
  }

  void assemble(BuildResult& result) {
    write_file(tree_.dir() / "out.ptx", result.ptx, tree_.dir());
    const CommandResult assembled =
        run_nvcc({"-cubin", "--ptxas-options=-v", "-o", "out.cubin", "out.ptx"}, "to assemble the PTX");
    result.error = assembled.error;
    result.log += assembled.log;
    result.binary = read_output("out.cubin");
  }

  Compilation& compilation_;
  Unit unit_;
  NvccTree tree_;
  std::vector<std::string> flags_;
};

}  // namespace

std::unique_ptr<Frontend> nvcc_frontend(Compilation& compilation, const Unit& unit) {
  try {
    return std::make_unique<NvccFrontend>(compilation, unit);
  } catch (const std::system_error& error) {
    report_file_error(error);
  }
}

}  // namespace cukiln
