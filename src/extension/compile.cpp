// A CUDA source is lazy unless something says that it cannot be. In the order of their cost, that is its flags, its
// preprocessed text, a failure to compile its host view, or the symbols of that view's object. nvcc then builds it as
// torch's builder would, and so also has the last word on whether it has an error.
#include "extension/compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>

#include "dialect/host_pruning.hpp"
#include "driver/device_list.hpp"
#include "extension/host_log.hpp"
#include "extension/light/light_source.hpp"
#include "extension/view_source.hpp"
#include "model/limits.hpp"
#include "toolchain/nvcc.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"
#include "util/scratch_dir.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The assembler then works beside the compiler, and not for a second or two after it.
constexpr const char* kPipe = "-pipe";

// GCC otherwise resolves the links of every path at which it looks for a system header, with tens of thousands of
// calls.
constexpr const char* kPlainPaths = "-fno-canonical-system-headers";

Words host_command(const Tools& tools, std::size_t index) {
  Words command = tools.compiler();
  for (const Words& flags : {tools.include_flags(), tools.cuda_include_flags(), flags_of_source(tools.spec(), index)})
    append(command, flags);
  return command;
}

// As nvcc runs the preprocessor for a file's host code, with `first_flags` ahead of the user's.
Words preprocess_command(const Tools& tools, const CudaFlags& flags, const Words& first_flags = {}) {
  const std::uint32_t version = tools.cuda().version;
  Words command = tools.compiler(flags.host_compiler);
  append(command, {"-D__CUDACC__", "-D__NVCC__", "-D__NVCC_DIAG_PRAGMA_SUPPORT__=1", "-D__CUDACC_VER_BUILD__=0"});
  for (const char* start : {"-D__CUDACC_VER", "-D__CUDA_API_VER"}) {
    append(command, {fmt::format("{}_MAJOR__={}", start, version / 1000),
                     fmt::format("{}_MINOR__={}", start, version % 1000 / 10)});
  }
  command.push_back(
      fmt::format("-D__CUDA_ARCH_LIST__={}", flags.arch_list.empty() ? kStandInArchList : flags.arch_list));
  // That check is for what nvcc's own front end can read.
  command.emplace_back("-D__NV_NO_HOST_COMPILER_CHECK=1");
  for (const Words& more :
       {first_flags, tools.include_flags(), flags.preprocessor, flags.host, tools.cuda_include_flags()})
    append(command, more);
  return command;
}

Words arch_flags_of_gpus() {
  std::set<std::uint32_t> archs;
  for (const Device& device : list_devices().devices) archs.insert(device.sm);
  std::string list;
  for (const std::uint32_t sm : archs) list += fmt::format(" {}.{}", sm / 10, sm % 10);
  return arch_flags_of_list(list.empty() ? list : list + "+PTX");
}

// `flags`, after those for the architectures if they name none.
Words with_arch_flags(const Tools& tools, const Words& flags) {
  if (names_architecture(with_nvcc_variables(flags))) return flags;
  Words all = arch_flags_of_list(tools.spec().arch_list);
  if (all.empty()) all = arch_flags_of_gpus();
  append(all, flags);
  return all;
}

// `command`, with `flags` right after the words that name its compiler.
Words with_first_flags(Words command, const Words& flags) {
  const auto first = std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
  command.insert(first, flags.begin(), flags.end());
  return command;
}

// A flag can ask for the code of unused functions, name another language, or make an error of a warning that
// preprocessed text would not give.
bool allows_pruning(const Words& command) {
  return std::ranges::none_of(command, [](const std::string& flag) {
    const auto starts = [&](std::string_view start) { return flag.starts_with(start); };
    return std::ranges::any_of(std::array{"-fkeep-", "-femit-all-decls", "-x", "-Werror", "-pedantic-errors", "@"},
                               starts);
  });
}

// The test for the paths in preprocessed text, where the light headers have a fixed folder.
IsUserFile in_marked_text(UserFileTest test) {
  return
      [test = std::move(test)](const std::string& path) mutable { return !path.starts_with(kLightRoot) && test(path); };
}

class FileCompiler {
 public:
  FileCompiler(const Tools& tools, std::size_t index)
      : tools_(tools), index_(index), path_(tools.spec().sources.at(index)), subject_(fs::path(path_).filename()) {
    fs::create_directory(light_dirs().front());
    compiled_.read.start = std::chrono::system_clock::now();
    compiled_.read.user.emplace_back(path_, DroppedBodies());
  }

  CompiledFile compile_host_source() {
    Words command = host_command(tools_, index_);
    compiled_.read.search = tools_.search_list(command);
    const UserFileTest is_user(tools_, tools_.compiler(), light_dirs());
    start_light_source(command, is_user);
    command = with_first_flags(command, light_flags(LightCompiler::host));
    command.emplace_back(kPipe);
    append(command, tools_.only_for_gcc(tools_.compiler(), {kPlainPaths}));
    try {
      if (!compile_pruned_source(command, is_user))
        compile_source(command, is_user, light_ ? Words{"LC_ALL=C"} : Words());
    } catch (const CompileError& error) {
      if (light_) light_->require_own_error(error);
      throw;
    }
    compiled_.object.description = {.path = path_};
    return finish();
  }

  CompiledFile compile_cuda_source(std::string reason) {
    flags_ = cuda_flags_of(tools_.spec(), index_);
    compiled_.read.search = tools_.search_list(preprocess_command(tools_, flags_));
    start_light_source(preprocess_command(tools_, flags_), user_file_test());
    if (reason.empty()) reason = flags_.nvcc_reason;
    if (reason.empty()) reason = try_host_view();
    try {
      if (!reason.empty()) compile_with_nvcc(reason);
    } catch (const CompileError& error) {
      // An error of the view has been shown to be the user's own.
      if (light_ && !view_error_) light_->require_own_error(error);
      throw;
    }
    return finish();
  }

 private:
  void start_light_source(const Words& command, const UserFileTest& is_user) {
    if (tools_.headers().are_light) light_.emplace(tools_, path_, command, is_user, light_dirs().front());
  }

  [[nodiscard]] std::vector<fs::path> light_dirs() const { return {scratch_.path() / "light"}; }
  Words light_flags(LightCompiler compiler) { return light_ ? light_->flags_for(compiler) : Words(); }

  [[nodiscard]] UserFileTest user_file_test(std::vector<fs::path> more_dirs = {}) const {
    more_dirs.push_back(light_dirs().front());
    return {tools_, tools_.compiler(flags_.host_compiler), more_dirs};
  }

  CompiledFile finish() {
    if (light_) {
      for (const auto& [path, bodies] : compiled_.read.user) light_->require_macros_of(path);
      for (const std::string& path : compiled_.read.system) light_->require_macros_of(path);
      compiled_.read.system.merge(light_->inputs());
      light_->describe(compiled_.object.description);
    }
    return std::move(compiled_);
  }

  [[nodiscard]] fs::path object_path() const { return scratch_.path() / "out.o"; }
  [[nodiscard]] fs::path dependencies_path() const { return scratch_.path() / "out.d"; }

  void compile_source(Words command, const UserFileTest& is_user, const Words& variables) {
    append(command, {"-MD", "-MF", dependencies_path(), "-c", path_, "-o", object_path()});
    const std::string log = tools_.run_checked(command, subject_, scratch_.path(), variables);
    if (tools_.spec().verbose && !log.empty()) log_line(trim(log));
    read_object(is_user);
  }

  // Returns whether that has worked. If not, the source is compiled as it is, so all messages are about its own text.
  bool compile_pruned_source(const Words& command, const UserFileTest& is_user) {
    const bool is_cxx = has(std::array{".cpp", ".cc", ".cxx"}, fs::path(path_).extension());
    if (!light_ || !is_cxx || !allows_pruning(command)) return false;
    const auto succeeds = [&](const Words& arguments) {
      Words whole = command;
      append(whole, arguments);
      const CommandResult result = tools_.run(whole, subject_, scratch_.path());
      return result.error.empty() && (result.log.empty() || !tools_.spec().verbose);
    };
    const fs::path preprocessed = scratch_.path() / "source.ii";
    if (!succeeds({"-MD", "-MF", dependencies_path(), "-E", path_, "-o", preprocessed})) return false;
    const std::string text =
        without_unused_declarations(light_->with_fixed_paths(read_output(preprocessed)), in_marked_text(is_user));
    write_file(preprocessed, text, scratch_.path());
    if (!succeeds({"-Wno-unused-command-line-argument", "-c", preprocessed, "-o", object_path()})) return false;
    read_object(is_user);
    return true;
  }

  void read_object(UserFileTest is_user) {
    for (const std::string& path : read_dependencies(read_output(dependencies_path()))) add_input(path, is_user(path));
    compiled_.object.bytes = read_output(object_path());
    compiled_.object_key =
        digest(encode(build_revision(), path_, compiled_.object.description.reason, compiled_.object.bytes));
  }

  // Returns the index of a file of the user's.
  std::uint32_t add_input(const std::string& path, bool is_user) {
    auto& user = compiled_.read.user;
    if (!is_user && path != path_) {
      if (!light_ || !light_->note_input(path)) compiled_.read.system.insert(path);
      return 0;
    }
    const auto [known, is_new] = user_indices_.try_emplace(path, user.size());
    if (is_new) user.emplace_back(path, DroppedBodies());
    return known->second;
  }

  void compile_with_nvcc(const std::string& reason) {
    if (view_error_ && !find_nvcc()) throw CompileError(*view_error_);
    Words command = nvcc_command(tools_, flags_of_source(tools_.spec(), index_), subject_, reason);
    command = with_first_flags(with_first_flags(command, tools_.include_flags()), light_flags(LightCompiler::nvcc));
    if (!view_error_) subject_ += fmt::format(", which needs nvcc since {}", reason);
    const fs::path toolkit = fs::canonical(command.front()).parent_path().parent_path();
    for (const char* tool : {"bin/ptxas", "bin/cudafe++", "nvvm/bin/cicc"})
      compiled_.read.search.programs.push_back(toolkit / tool);
    for (auto& [path, dropped] : compiled_.read.user) dropped.clear();
    compiled_.lines.clear();
    compiled_.was_cached = false;
    compiled_.object = {.bytes = "", .description = {.path = path_, .route = Route::nvcc, .reason = reason}};

    // nvcc's own headers come first. Those of its libraries may be only in the wheels.
    const char* inherited = std::getenv("CPLUS_INCLUDE_PATH");
    Words dirs(tools_.cuda().include_dirs.begin(), tools_.cuda().include_dirs.end());
    if (inherited != nullptr) dirs.insert(dirs.begin(), inherited);
    compile_source(command, user_file_test({toolkit / "include", toolkit / "targets"}),
                   {fmt::format("CPLUS_INCLUDE_PATH={}", fmt::join(dirs, ":"))});
    // The view's failure was not an error of the user's, so it need not be compiled again after the next edit.
    if (view_error_ && !view_key_.empty())
      tools_.cache().put(view_key_, HostObject{.bytes = "", .description = compiled_.object.description});
  }

  // Both texts, of which the second has a placeholder for `__LINE__`, and is empty if that is an error.
  std::array<std::string, 2> preprocess() {
    Words first_flags = light_flags(LightCompiler::host_view);
    append(first_flags, {"-include", "cuda_runtime.h"});
    const Words compiler = tools_.compiler(flags_.host_compiler);
    append(first_flags, tools_.only_for_gcc(compiler, {kPlainPaths}));
    std::array<std::string, 2> texts;
    BuildJob(Priority::first_call, 3).run(3, [&](std::size_t number) {
      if (number == 2) return preprocess_host_functions();
      const fs::path output = scratch_.path() / fmt::format("{}.ii", number);
      Words command = preprocess_command(tools_, flags_, first_flags);
      if (number == 1) {
        append(command, {"-w", "-U__LINE__", fmt::format("-D__LINE__={}", kLinePlaceholder)});
        append(command, tools_.only_for_gcc(compiler, {"-ftrack-macro-expansion=0"}));
      }
      append(command, {"-E", "-x", "c++", path_, "-o", output});
      if (number == 0) tools_.run_checked(command, subject_, scratch_.path());
      if (number == 0 || tools_.run(command, subject_, scratch_.path()).error.empty())
        texts.at(number) = light_ ? light_->with_fixed_paths(read_output(output)) : read_output(output);
    });
    return texts;
  }

  void preprocess_host_functions() {
    const fs::path output = scratch_.path() / "host_functions.ii";
    Words command = view_command();
    append(command, write_host_functions_source(scratch_.path()));
    append(command, {"-E", "-P", "-o", output});
    tools_.run_checked(command, subject_, scratch_.path());
    host_functions_ = read_output(output);
  }

  [[nodiscard]] Words view_command() const {
    Words command = tools_.compiler(flags_.host_compiler);
    append(command, flags_for_view(flags_.host));
    append(command, tools_.cuda_include_flags());
    append(command, {"-fpermissive", "-Wno-narrowing", "-Wno-attributes", "-fPIC", "-fno-lto", kPipe, "-x", "c++"});
    // A source that has undefined these may use them as names.
    append(command, {"-Ulinux", "-Uunix"});
    return command;
  }

  // Returns why the file needs nvcc, or nothing if it has been built.
  std::string try_host_view() {
    try {
      std::array<std::string, 2> texts = preprocess();
      const IsUserFile is_user = in_marked_text(user_file_test());
      const HostText text(std::move(texts[0]), is_user, HostText::Scope::user_and_cuda_files);
      const HostText with_placeholder(std::move(texts[1]), is_user, HostText::Scope::user_files);
      Heartbeat::tick();
      try {
        return build_view(text, has_debug_info() ? nullptr : &with_placeholder);
      } catch (const CompileError& error) {
        // The code may need one of its lines as a constant.
        if (compiled_.lines.empty() || !contains(error.log(), "__cukiln::_")) throw;
        return build_view(text, nullptr);
      }
    } catch (const CompileError& error) {
      if (light_) light_->require_own_error(error);
      view_error_ = error;
      return fmt::format("the host compiler refuses its host code: {}", first_error_in(error.log()));
    }
  }

  [[nodiscard]] bool has_debug_info() const {
    return std::ranges::any_of(flags_.host,
                               [](const std::string& flag) { return flag.starts_with("-g") && flag != "-g0"; });
  }

  // Without a second text, every line of the view is fixed.
  std::string build_view(const HostText& text, const HostText* with_placeholder) {
    HostView view(text);
    const LineUses lines = with_placeholder != nullptr ? view.use_line_table(*with_placeholder) : LineUses{{}, true};
    add_inputs_of_view(text, view, lines);
    if (!view.facts().nvcc_reason.empty()) return view.facts().nvcc_reason;
    if (tests_arch_list(text, view)) return "it uses __CUDA_ARCH_LIST__, and its flags name no architecture";

    const bool needs_lines = with_placeholder == nullptr || lines.has_fixed_line;
    view_key_ = digest(encode(tools_.key_of(view_command()), path_,
                              needs_lines ? digest(view.render()) : view.digest_without_lines()));
    compiled_.object_key = view_key_;
    if (auto known = tools_.cache().get<HostObject>(view_key_)) {
      compiled_.object = std::move(*known);
      compiled_.was_cached = true;
      return compiled_.object.description.reason;
    }

    const ViewSource source = view_source(text, view, {.tag = view_key_, .count = lines.table.size()}, host_functions_);
    compiled_.object = read_host_view_object(compile_pruned_view(source), path_, view.facts());
    if (compiled_.object.description.route == Route::nvcc) tools_.cache().put(view_key_, compiled_.object);
    return compiled_.object.description.reason;
  }

  // Both return the object's bytes. An error counts only if the whole view has it too.
  [[nodiscard]] std::string compile_pruned_view(const ViewSource& source) const {
    if (light_ && allows_pruning(flags_for_view(flags_.host))) {
      try {
        const IsUserFile is_user = in_marked_text(user_file_test());
        return compile_view(source.prelude + without_unused_declarations(source.code, is_user, source.prelude));
      } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): the compile below tells.
      }
    }
    return compile_view(source.prelude + source.code);
  }

  [[nodiscard]] std::string compile_view(const std::string& source) const {
    const fs::path input = scratch_.path() / "view.cpp";
    write_file(input, source, scratch_.path());
    Words command = view_command();
    append(command, {"-c", input, "-o", object_path()});
    const std::string log = tools_.run_checked(command, subject_, scratch_.path(), {"LC_ALL=C"});
    if (has_permitted_error(log))
      throw CompileError(fmt::format("Error building extension '{}': cannot build {}", tools_.spec().name, subject_),
                         log);
    return read_output(object_path());
  }

  void add_inputs_of_view(const HostText& text, const HostView& view, const LineUses& lines) {
    std::map<std::uint32_t, DroppedBodies> dropped = view.dropped_bodies();
    std::map<std::uint32_t, std::uint32_t> indices;
    for (std::uint32_t i = 0; i < text.files().size(); ++i) {
      const HostText::File& file = text.files()[i];
      // Markers also name `<built-in>`, the working directory, and whatever a `#line` says.
      std::error_code error;
      const bool is_light = file.path.starts_with(kLightRoot);
      if (!is_light && !fs::is_regular_file(tools_.spec().working_dir / file.path, error)) continue;
      indices[i] = add_input(file.path, file.is_user);
      if (file.is_user) compiled_.read.user[indices[i]].second = std::move(dropped[i]);
    }
    compiled_.has_fixed_line = lines.has_fixed_line;
    compiled_.lines.clear();
    for (const HostText::Place& place : lines.table) compiled_.lines.push_back({indices[place.file], place.line});
  }

  [[nodiscard]] bool tests_arch_list(const HostText& text, const HostView& view) const {
    for (std::uint32_t i = 0; i < text.files().size() && flags_.arch_list.empty(); ++i) {
      const std::string& path = text.files()[i].path;
      if (!view.is_own_file(i) || !user_indices_.contains(path)) continue;
      if (contains(read_file(tools_.spec().working_dir / path, limits::kEntryBytes).value_or(""), "__CUDA_ARCH_LIST__"))
        return true;
    }
    return false;
  }

  const Tools& tools_;
  std::size_t index_;
  std::string path_;
  std::string subject_;
  ScratchDir scratch_;
  std::optional<LightSource> light_;
  CudaFlags flags_;
  CompiledFile compiled_;
  std::map<std::string, std::uint32_t> user_indices_{{path_, 0}};
  std::string host_functions_;
  std::string view_key_;
  std::optional<CompileError> view_error_;
};

}  // namespace

std::string compile_key(const Tools& tools, std::size_t index) {
  const std::string path = tools.spec().sources.at(index);
  if (!is_cuda_source(tools.spec(), index)) return digest(encode(tools.key_of(host_command(tools, index)), path));
  const CudaFlags flags = cuda_flags_of(tools.spec(), index);
  return digest(encode(tools.key_of(preprocess_command(tools, flags)), path, flags.nvcc_reason));
}

std::string nvcc_key(const Tools& tools, std::size_t index) {
  const std::optional<Toolchain> nvcc = find_nvcc();
  if (!nvcc) return {};
  Words command = with_arch_flags(tools, flags_of_source(tools.spec(), index));
  command.insert(command.begin(), nvcc->library);
  return digest(encode(tools.key_of(command), nvcc->build_id));
}

CompiledFile compile_file(const Tools& tools, std::size_t index, const std::string& nvcc_reason) {
  const BuildTurn turn(tools.job());
  FileCompiler compiler(tools, index);
  return is_cuda_source(tools.spec(), index) ? compiler.compile_cuda_source(nvcc_reason)
                                             : compiler.compile_host_source();
}

Words nvcc_command(const Tools& tools, const Words& flags, const std::string& subject, const std::string& reason) {
  const std::optional<Toolchain> nvcc = find_nvcc();
  if (!nvcc) {
    throw ToolchainError(
        fmt::format("{} needs nvcc, since {}; run `pip install 'cukiln[nvcc]'`, or set CUDA_HOME", subject, reason));
  }
  Words command = with_arch_flags(tools, flags);
  if (!names_architecture(with_nvcc_variables(command))) {
    throw ToolchainError(fmt::format(
        "{} needs nvcc, since {}, and there is no GPU to build it for; set TORCH_CUDA_ARCH_LIST, such as to 9.0",
        subject, reason));
  }
  command.insert(command.begin(), nvcc->library);
  return command;
}

}  // namespace cukiln
