// A packaged extension is a library with a recording beside it. A recording holds each source under its virtual path,
// so the kernels have the keys that they had in the source tree, and need no folder of it.
//
// The library is linked with bootstrap/bootstrap.cpp, which calls `cukiln_connect_package` below.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/package.hpp>

#include "extension/deployed.hpp"
#include "extension/lazy_file.hpp"
#include "extension/support/abi.h"
#include "model/virtual_path.hpp"
#include "prebuild/assignments.hpp"
#include "runtime/state.hpp"
#include "util/child.hpp"
#include "util/guarded.hpp"
#include "util/shell.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// The headers that a scan of the file finds, and those that only its host compile has come upon.
std::set<std::string> header_paths(const Snapshot& snapshot, const std::vector<Input>& host_inputs) {
  std::vector<std::pair<std::string, fs::path>> roots{
      {std::string(kSourceRoot), snapshot.tree().source_path.parent_path()}};
  for (const fs::path& dir : snapshot.tree().include_dirs) roots.emplace_back(include_root(roots.size() - 1), dir);
  std::set<std::string> paths = snapshot.named_paths();
  for (const Input& input : host_inputs) {
    for (const auto& [root, dir] : roots) {
      const std::string start = dir / "";
      if (input.path.starts_with(start)) paths.insert(root + "/" + input.path.substr(start.size()));
    }
  }
  return paths;
}

std::string recording_of_kernels(const Extension& extension) {
  std::vector<RecordedFile> files;
  for (const BuiltFile& file : extension.state().files) {
    if (!file.device) continue;
    const Recipe& recipe = recipe_of(file.device->program);
    RecordedFile& recorded =
        files.emplace_back(RecordedFile{.snapshot = *recipe.snapshot,
                                        .key = recipe.key,
                                        .flag_targets = recipe.flag_targets,
                                        .paths = header_paths(*recipe.snapshot, file.user_inputs)});
    for (const Kernel& kernel : kernels_of(file)) recorded.symbols.merge(kernel.state().symbol_set());
  }
  return files.empty() ? "" : recording_of(files);
}

void write_whole(const fs::path& path, std::string_view bytes) {
  const fs::path folder = fs::absolute(path).parent_path();
  fs::create_directories(folder);
  write_file(path, bytes, folder);
}

std::shared_ptr<ExtensionState> read_package(const cukiln_extension_table& table, const fs::path& library) {
  std::vector<FileDescription> descriptions = descriptions_in(table);
  const auto lazy_count = std::ranges::count(descriptions, Route::lazy, &FileDescription::route);
  const fs::path recording = recording_beside(library);
  std::error_code error;
  if (lazy_count > 0 && !fs::exists(recording, error)) {
    throw FormatError(fmt::format("{} needs the sources of its kernels, and {} is not beside it", library.native(),
                                  recording.filename().native()));
  }
  std::vector<fs::path> bundles;
  if (fs::exists(bundle_beside(library), error)) bundles.push_back(bundle_beside(library));

  const Plan plan = lazy_count > 0 ? read_plan(recording) : Plan();
  if (std::cmp_not_equal(lazy_count, plan.lazy_files.size()))
    throw FormatError(fmt::format("{} is of another build than {}", recording.native(), library.native()));
  auto state = std::make_shared<ExtensionState>(ExtensionState{.name = library.filename()});
  auto program = plan.lazy_files.begin();
  for (FileDescription& description : descriptions) {
    BuiltFile& file = state->files.emplace_back(BuiltFile{.description = std::move(description), .was_cached = true});
    if (file.description.route == Route::lazy) file.device = {make_program(planned_recipe(*program++, bundles))};
  }
  return state;
}

struct ConnectedPackages : std::map<const cukiln_extension_table*, std::shared_ptr<ExtensionState>> {};

Extension connect_package(cukiln_extension_table& table, const fs::path& library) {
  const KeyedLock connecting(fmt::format("package {}", fmt::ptr(&table)));
  if (const auto known = (*lock_process_wide<ConnectedPackages>())[&table]) return Extension(known);
  const std::shared_ptr<ExtensionState> state = read_package(table, library);
  connect(table, state);
  (*lock_process_wide<ConnectedPackages>())[&table] = state;
  return Extension(state);
}

}  // namespace

fs::path recording_beside(const fs::path& library) { return fs::path(library).replace_extension(".cukiln.jsonl"); }

fs::path bundle_beside(const fs::path& library) { return fs::path(library).replace_extension(".kiln"); }

Extension package_extension(ExtensionSpec spec, const fs::path& library) {
  spec.output = ExtensionOutput::portable_library;
  if (spec.with_cuda) {
    const std::string bootstrap = shell_quoted(helper_path("bootstrap.cpp").native());
    spec.ldflags.insert(spec.ldflags.end(), {"-fPIC", "-fvisibility=hidden", bootstrap, "-ldl"});
  }
  Extension extension = Extension::build(spec);
  try {
    // What an earlier build has left must not be taken for a part of this one.
    for (const fs::path& path : {library, recording_beside(library), bundle_beside(library)}) fs::remove(path);
    if (const std::string text = recording_of_kernels(extension); !text.empty())
      write_whole(recording_beside(library), text);
    write_whole(library, extension.library());
    fs::permissions(library, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot write the extension {}: {}", spec.name, error.what()));
  }
  return extension;
}

Extension packaged_extension(const fs::path& library) {
  void* const handle = ::dlopen(fs::absolute(library).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) throw ArgumentError(fmt::format("this process has not loaded {}", library.native()));
  auto* const table = static_cast<cukiln_extension_table*>(::dlsym(handle, "cukiln_extension"));
  if (table == nullptr) return Extension(std::make_shared<ExtensionState>());
  return connect_package(*table, fs::weakly_canonical(library));
}

void record_extension(ExtensionSpec spec, const fs::path& recording) {
  spec.output = ExtensionOutput::portable_library;
  const Extension extension = Extension::build(spec);
  const std::optional<ExtensionLibrary> library = library_of(spec, extension.state());
  if (!library) throw CompileError(fmt::format("a file of {} has changed while it was being built", spec.name));
  std::string text = recording_of_kernels(extension);
  for (const std::string& line : library_lines(*library)) text.append(line).append("\n");
  write_whole(recording, text);
}

}  // namespace cukiln

/// Returns null, or why the library at `path` cannot be connected. That text lasts until this thread's next call.
extern "C" CUKILN_API const char* cukiln_connect_package(cukiln_extension_table* table, const char* path) {
  try {
    cukiln::connect_package(*table, path);
    return nullptr;
  } catch (const std::exception& error) {
    thread_local std::string message;
    message = error.what();
    return message.c_str();
  }
}
