// A program is CUDA source with its options. This is the place to start: make a `Program`, and ask it for a `Kernel`.
#pragma once

#include <concepts>
#include <cukiln/dtype.hpp>
#include <cukiln/kernel.hpp>
#include <cukiln/literal.hpp>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

struct ProgramOptions;
struct ProgramState;

/// What builds a program.
enum class Compiler : std::uint8_t { nvrtc, nvcc };

/// "nvrtc" or "nvcc"; any other text is an `ArgumentError`.
CUKILN_API Compiler compiler_from_name(std::string_view name);

/// A template argument as C++ text. It converts from a dtype, a bool, a number, or text such as a type's name.
struct TemplateArgument {
  // NOLINTBEGIN(google-explicit-constructor): `program.kernel("saxpy", {dtype, 4, true})` is the usual spelling.
  TemplateArgument(std::string code) : text(std::move(code)) {}
  TemplateArgument(const char* code) : text(code) {}
  TemplateArgument(DType type) : text(type_name(type)), dtype(type) {}
  TemplateArgument(bool value) : text(literal(value)) {}
  TemplateArgument(double value) : text(literal(value)) {}
  template <std::integral T>
  TemplateArgument(T value)
      : text(literal(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value})) {}
  // NOLINTEND(google-explicit-constructor)
  std::string text;
  /// `other` unless it was made from one.
  DType dtype = DType::other;
};

/// CUDA source with its options, as it was when the program was made. Copies are cheap, share their state, and may be
/// used from any thread.
class CUKILN_API Program {
 public:
  /// A program from text. Nothing is compiled yet.
  explicit Program(std::string source);
  Program(std::string source, const ProgramOptions& options);

  /// A program from a file, which is read at once with the headers that it names.
  static Program from_file(const std::filesystem::path& path);
  static Program from_file(const std::filesystem::path& path, const ProgramOptions& options);

  /// The kernel `name<arguments...>`; `name` may also be a whole name expression. `constants` gives names to
  /// compile-time expressions whose values the host needs. Nothing is compiled yet.
  [[nodiscard]] Kernel kernel(std::string_view name, const std::vector<TemplateArgument>& arguments = {},
                              const std::map<std::string, std::string>& constants = {}) const;

  /// Compiles the program or finds it in a store, and returns each of its kernels that is not a template.
  [[nodiscard]] std::vector<Binary> compile(std::string_view arch = {}, Output output = Output::cubin) const;

  /// The names of its kernels that are not templates, and of the instances in `ProgramOptions::kernels`, sorted. It
  /// compiles the program, since only the compiler knows which kernels it has.
  [[nodiscard]] std::vector<std::string> kernel_names(std::string_view arch = {}) const;

  /// What `compile` would find, without compiling.
  [[nodiscard]] Explanation explain(std::string_view arch = {}, Output output = Output::cubin) const;

  /// The bytes of a `__device__` or `__constant__` variable, once the work on `stream` so far has finished.
  [[nodiscard]] std::string read_variable(std::string_view variable, Stream stream = nullptr,
                                          int device = kAnyDevice) const;

  /// Writes such a variable for all the program's kernels, in the order of `stream`, and does not wait for that. The
  /// value is the whole variable, unless `offset` says at which byte it starts. A capture keeps the value as it is now.
  void write_variable(std::string_view variable, std::span<const std::byte> value, Stream stream = nullptr,
                      int device = kAnyDevice, std::optional<std::size_t> offset = {}) const;

  /// The same from a contiguous tensor, which each replay of a capture reads anew. Of `place`, only the device and the
  /// streams count.
  void write_variable(std::string_view variable, const Tensor& value, const Launch& place = {},
                      std::optional<std::size_t> offset = {}) const;

  /// The program with the text of its files, for `restore` in another process of the same release.
  [[nodiscard]] std::string save() const;

  /// The program that `save` gave. Restoring it twice in a process gives one program, with one set of variables.
  static Program restore(std::string_view saved);

  /// The type that a dtype stands for among this program's template arguments.
  [[nodiscard]] std::string_view type_name(DType dtype) const;

  /// What logs and bundles call it.
  [[nodiscard]] const std::string& name() const;

  /// For cukiln's own use.
  explicit Program(std::shared_ptr<ProgramState> state) : state_(std::move(state)) {}
  /// For cukiln's own use.
  [[nodiscard]] ProgramState& state() const { return *state_; }

 private:
  std::shared_ptr<ProgramState> state_;
};

/// All that a program is built from, beside its source.
struct ProgramOptions {
  /// What logs and bundles call it. The default is the file's name, or "program.cu" for text.
  std::string name = {};
  std::vector<std::filesystem::path> include_dirs = {};
  /// Macros, by name, with their text.
  std::map<std::string, std::string> defines = {};
  /// Compiler flags.
  std::vector<std::string> options = {};
  /// Headers in memory, by the name that they are included under. They win over files.
  std::map<std::string, std::string> headers = {};
  /// Kernels that are compiled together, and so share the program's `__device__` variables.
  std::vector<std::string> kernels = {};
  /// Bundles that are searched after those of `CUKILN_BUNDLES`.
  std::vector<std::filesystem::path> bundles = {};
  /// If any are given, the program is built for no others: a device takes the one that suits it best.
  std::vector<std::string> archs = {};
  /// nvcc is for what NVRTC cannot do. It needs a CUDA toolkit, and is far slower.
  Compiler compiler = Compiler::nvrtc;
  /// Programs whose device functions and variables this one uses. Its modules get copies of them, by nvJitLink.
  std::vector<Program> link = {};
  /// A dtype as a template argument is torch's type, such as `c10::Half`, and not CUDA's.
  bool torch_types = false;
};

inline Program::Program(std::string source) : Program(std::move(source), {}) {}
inline Program Program::from_file(const std::filesystem::path& path) { return from_file(path, {}); }

}  // namespace cukiln
