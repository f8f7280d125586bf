// The `cukiln` command: its options, and which subcommand they go to.
//
// To add a subcommand, write its function, declare it and its options in commands.hpp, and add it here.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cukiln/error.hpp>
#include <cukiln/settings.hpp>
#include <iostream>

#include "commands.hpp"

namespace cukiln::tool {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", std::string("cukiln ") + version());

    add_compile_commands();
    add_bundle_commands();
    add_import_command();
    add_run_command();
    add_cache_commands();
    add(app_, "doctor", "Show the toolchain, the driver, the devices and the cache, and what is missing", doctor);
  }

  int run(std::vector<std::string> words) {
    take_foreign_words(words);
    // CLI11 takes the words from the back.
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kWrongUsage;
    }
    if (!arguments_.flags.empty() && chosen_ != compile && chosen_ != explain)
      throw UsageError("only compile and explain take flags after `--`");
    return chosen_(arguments_);
  }

 private:
  using Run = int (*)(const Arguments&);

  // Takes out the words that are meant for the compiler, or that are another command.
  void take_foreign_words(std::vector<std::string>& words) {
    const bool is_run = !words.empty() && words.front() == "run";
    if (is_run && words.size() > 1 && !words[1].starts_with('-')) words.insert(words.begin() + 1, "--");
    const auto divider = std::ranges::find(words, "--");
    std::vector<std::string>& foreign = is_run ? arguments_.command : arguments_.flags;
    if (divider != words.end()) foreign.assign(divider + 1, words.end());
    words.erase(divider, words.end());
  }

  void add_compile_commands() {
    CLI::App* command = add(app_, "compile", "Compile kernels of a file, or find them in the cache", compile);
    add_request(*command);
    command->add_option("-o", arguments_.out,
                        "Write the module here; with several architectures, each gets its name in the file's");
    add_request(*add(app_, "explain", "Say whether a compile would be a hit, and if not, what differs", explain));
    add_plans(*add(app_, "warm", "Fill the cache from manifests and recordings", warm));
  }

  void add_bundle_commands() {
    CLI::App& bundle = *app_.add_subcommand("bundle", "Make and inspect bundles")->require_subcommand(1);
    CLI::App* command = add(bundle, "create", "Build manifests and recordings into one file", bundle_create);
    add_plans(*command);
    command->add_option("-o", arguments_.out, "The bundle to write")->required();
    add_repeated(*command, "--reuse", arguments_.reuse,
                 "An older bundle, whose modules need not be compiled again; the one at -o is always tried");

    command = add(bundle, "merge", "Join bundles, or the parts of a sharded build, into one", bundle_merge);
    command->add_option("BUNDLE", arguments_.files, "The .kiln files")->required();
    command->add_option("-o", arguments_.out, "The bundle to write")->required();

    command = add(bundle, "sign", "Add a signature to a bundle", bundle_sign);
    add_file(*command, "BUNDLE", "A .kiln file");
    command->add_option("--key", arguments_.private_key, "An Ed25519 private key, as `openssl genpkey` writes it")
        ->required();
    command->add_option("-o", arguments_.out, "Write the signed bundle here, and leave BUNDLE as it is");

    command = add(bundle, "diff", "Say what has changed from one bundle to another", bundle_diff);
    command->add_option("BUNDLE", arguments_.files, "The old .kiln file, and the new one")->required()->expected(2);

    command = add(bundle, "extract", "Write a bundle's index, code and libraries as plain files", bundle_extract);
    add_file(*command, "BUNDLE", "A .kiln file");
    command->add_option("-o", arguments_.out, "A folder that is new or empty")->required();

    add_file(*add(bundle, "list", "List a bundle's kernels", bundle_list), "BUNDLE", "A .kiln file");
    add_file(*add(bundle, "verify", "Check every member and signature of a bundle", bundle_verify), "BUNDLE",
             "A .kiln file");
  }

  void add_import_command() {
    CLI::App* command = add(app_, "import", "Write a cukiln.toml from another tool's build file", import_manifest);
    add_file(*command, "FILE", "A build.toml, build.ninja or compile_commands.json");
    command->add_option("-o", arguments_.out, "The manifest to write; the default is to print it");
    command->add_flag("--force", arguments_.force, "Replace a file at -o that holds something else");
  }

  void add_run_command() {
    CLI::App* command =
        app_.add_subcommand("run", "Run a command, whose torch extensions are then built through cukiln");
    command->callback([this] { chosen_ = run_command; })
        ->footer("The command follows `--`, which can be left out if `run` has no option.");
    add_repeated(*command, "--arch", arguments_.archs, "Put a bundle for these architectures in each wheel");
  }

  void add_cache_commands() {
    CLI::App& cache = *app_.add_subcommand("cache", "Inspect and trim the disk cache")->require_subcommand(1);
    add(cache, "stats", "Show the size of the cache and its caps", cache_stats);
    add(cache, "list", "List the entries, most recently used first", cache_list);
    CLI::App* command = add(cache, "show", "Show all that an entry holds", cache_show);
    command->add_option("KEY", arguments_.key, "The entry's key, or the start of its digest")->required();
    command->add_option("-o,--extract", arguments_.out, "Write the entry's binary here");
    add(cache, "verify", "Check every entry", cache_verify);
    command = add(cache, "prune", "Remove damaged entries and leftovers, then the least recently used down to the caps",
                  cache_prune);
    command->add_option("--max-size", arguments_.max_size, "In place of CUKILN_MAX_SIZE: 500M, 2G");
    command
        ->add_option_function<std::uint64_t>(
            "--max-entries", [this](std::uint64_t count) { arguments_.max_entries = count; },
            "In place of CUKILN_MAX_ENTRIES")
        ->check(CLI::NonNegativeNumber);
    add(cache, "clear", "Remove every entry", cache_clear);
  }

  // Adds a subcommand that calls `run`.
  CLI::App* add(CLI::App& parent, const std::string& name, const std::string& description, Run run) {
    CLI::App* command = parent.add_subcommand(name, description)->callback([this, run] { chosen_ = run; });
    command->add_flag("--json", arguments_.json, "Print JSON");
    return command;
  }

  void add_file(CLI::App& command, const std::string& name, const std::string& description) {
    command.add_option(name, arguments_.files, description)->required()->expected(1)->allow_extra_args(false);
  }

  // Each use of the option takes one word, which is never split or read as a list.
  static void add_repeated(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                           const std::string& description) {
    command.add_option(name, values, description)->allow_extra_args(false);
  }

  void add_request(CLI::App& command) {
    add_file(command, "FILE", "A .cu file");
    add_repeated(command, "-k,--kernel", arguments_.kernels,
                 "A kernel's name expression; the default is every kernel that is not a template");
    add_repeated(command, "--arch", arguments_.archs,
                 "sm_90a, compute_90, or a list such as '8.0;9.0a+PTX'; the default is the GPU's");
    add_repeated(command, "-I", arguments_.include_dirs, "A folder of headers");
    add_repeated(command, "-D", arguments_.defines, "A macro: NAME or NAME=TEXT");
    command.add_option("--output", arguments_.output, "What to build")->check(CLI::IsMember({"cubin", "ptx", "ltoir"}));
    command.add_option("--compiler", arguments_.compiler, "What to build with")
        ->check(CLI::IsMember({"nvrtc", "nvcc"}));
    command.footer("Compiler flags follow `--`.");
  }

  void add_plans(CLI::App& command) {
    command.add_option("MANIFEST", arguments_.files, "A cukiln.toml or a recording")->required();
    add_repeated(command, "--arch", arguments_.archs,
                 "As for compile; the default is what each file names, or else the GPU's");
    command
        .add_option("-j,--jobs", arguments_.jobs, "Compiles at once; the default is what the cores and memory allow")
        ->check(CLI::Range(1, 4096));
    command.add_option_function<std::string>(
        "--shard", [this](const std::string& text) { arguments_.shard = text; },
        "K/N: do only part K of N, counted from 1, so that N machines can share the work");
  }

  CLI::App app_{"Compiles CUDA kernels, and looks after their cache and bundles.", "cukiln"};
  Arguments arguments_;
  Run chosen_ = nullptr;
};

}  // namespace
}  // namespace cukiln::tool

int main(int argc, char** argv) {
  // Python, which starts this command from a wheel, leaves SIGPIPE ignored. A closed pipe should end it quietly.
  std::signal(SIGPIPE, SIG_DFL);
  try {
    const int status = cukiln::tool::CommandLine().run({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw cukiln::Error("cannot write the output");
    return status;
  } catch (const cukiln::tool::UsageError& error) {
    std::cerr << "cukiln: " << error.what() << '\n';
    return cukiln::tool::kWrongUsage;
  } catch (const std::exception& error) {
    std::cerr << "cukiln: " << error.what() << '\n';
    return cukiln::tool::kFailed;
  }
}
