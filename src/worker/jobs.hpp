// The kinds of work that a worker does, each with its result.
//
// To add a kind, add its struct and its `JobKind` here, a line in `perform` in program/main.cpp, and a row in
// `kJobDescriptions` in pool.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace cukiln {

enum class JobKind : std::uint8_t { compile, preprocess, link, command };

template <>
struct EnumNames<JobKind> {
  static constexpr auto values = std::to_array<std::string_view>({"compile", "preprocess", "link", "command"});
};

/// The answer to a compiler that looks for a file.
struct FileReply {
  /// Equal for all the paths of one file; empty if there is no file. For a command, it is the path to open.
  std::string identity;
  std::string text;
};

void fields(Is<FileReply> auto& self, auto&& visit) {
  visit("identity", self.identity);
  visit("text", self.text);
}

/// Answers each of a job's lookups of a path.
using FetchFile = std::function<FileReply(const std::string& path)>;

/// What a compile does about a precompiled header, which holds the source up to its `#pragma nv_hdrstop`.
enum class PchAction : std::uint8_t { none, create, use };

template <>
struct EnumNames<PchAction> {
  static constexpr auto values = std::to_array<std::string_view>({"none", "create", "use"});
};

struct PchRequest {
  PchAction action = PchAction::none;
  /// Whether more compiles of these headers are likely, so that even cheap ones are worth keeping.
  bool expects_more = false;
  /// Whether the headers are known to be cheap before they have been parsed. The worker is not told.
  bool are_headers_cheap = false;
  /// What NVRTC's log is to call the file.
  std::string path = {};
  /// The header to use; empty for the one that the worker made or used last. It is large, and is sent by itself.
  std::string packed = {};
};

void fields(Is<PchRequest> auto& self, auto&& visit) {
  visit("action", self.action);
  visit("expects_more", self.expects_more);
  visit("path", self.path);
}

/// The precompiled header that a compile has made.
struct PchResult {
  /// How many of the compile's lookups came before it was written.
  std::uint64_t lookups_in_headers = 0;
  /// Empty if none was made, or if the headers are too cheap for one. It is large, and is sent by itself.
  std::string packed = {};
};

void fields(Is<PchResult> auto& self, auto&& visit) { visit("lookups_in_headers", self.lookups_in_headers); }

/// What a compile or a link has made.
struct BuildResult {
  /// The tool's name for what went wrong; empty on success.
  std::string error;
  std::string log;
  /// A compile has none if it makes LTO-IR, and a link has it only if it links LTO-IR.
  std::string ptx;
  /// The cubin, PTX or LTO-IR that was asked for.
  std::string binary;
  /// The symbol that each of a compile's name expressions stands for.
  std::vector<std::string> lowered_names;
  PchResult pch = {};
};

void fields(Is<BuildResult> auto& self, auto&& visit) {
  visit("error", self.error);
  visit("log", self.log);
  visit("ptx", self.ptx);
  visit("binary", self.binary);
  visit("lowered_names", self.lowered_names);
  visit("pch", self.pch);
}

/// What NVRTC is given to read. It fetches every other file from the caller.
struct NvrtcInput {
  /// The virtual path of the source.
  std::string path;
  std::string source;
  /// The virtual folders that exist.
  std::vector<std::string> folders;
  std::vector<std::string> options;
};

void fields(Is<NvrtcInput> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("source", self.source);
  visit("folders", self.folders);
  visit("options", self.options);
}

/// Compiles with NVRTC.
struct CompileJob {
  static constexpr JobKind kKind = JobKind::compile;
  using Result = BuildResult;

  NvrtcInput input;
  std::vector<std::string> name_expressions;
  Output output = Output::cubin;
  /// The identifiers of variables that are to stay though no code refers to them.
  std::vector<std::string> kept_variables = {};
  PchRequest pch = {};
};

void fields(Is<CompileJob> auto& self, auto&& visit) {
  visit("input", self.input);
  visit("name_expressions", self.name_expressions);
  visit("output", self.output);
  visit("kept_variables", self.kept_variables);
  visit("pch", self.pch);
}

struct PreprocessResult {
  /// NVRTC may report a failure just because it made no code, so only the log says whether the text is sound.
  std::string error;
  std::string log;
  std::string text;
};

void fields(Is<PreprocessResult> auto& self, auto&& visit) {
  visit("error", self.error);
  visit("log", self.log);
  visit("text", self.text);
}

/// Runs only NVRTC's preprocessor, to learn what it has built in.
struct PreprocessJob {
  static constexpr JobKind kKind = JobKind::preprocess;
  using Result = PreprocessResult;

  NvrtcInput input;
};

void fields(Is<PreprocessJob> auto& self, auto&& visit) { visit("input", self.input); }

/// Relocatable code, and what the linker's messages are to call it.
struct LinkInput {
  std::string name;
  std::string binary;
};

void fields(Is<LinkInput> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("binary", self.binary);
}

/// Links modules into a cubin with nvJitLink.
struct LinkJob {
  static constexpr JobKind kKind = JobKind::link;
  using Result = BuildResult;

  /// The path of nvJitLink.
  std::string linker_library;
  /// The path of libcudadevrt.a; empty if there is none.
  std::string device_runtime;
  std::vector<std::string> options;
  std::vector<LinkInput> modules;
  /// Whether the modules are cubins or LTO-IR.
  Output module_kind = Output::cubin;
};

void fields(Is<LinkJob> auto& self, auto&& visit) {
  visit("linker_library", self.linker_library);
  visit("device_runtime", self.device_runtime);
  visit("options", self.options);
  visit("modules", self.modules);
  visit("module_kind", self.module_kind);
}

struct CommandResult {
  /// Why the program failed or could not be started; empty on success.
  std::string error;
  /// All that it printed.
  std::string log;
};

void fields(Is<CommandResult> auto& self, auto&& visit) {
  visit("error", self.error);
  visit("log", self.log);
}

/// Runs a program, such as nvcc.
struct CommandJob {
  static constexpr JobKind kKind = JobKind::command;
  using Result = CommandResult;

  /// The path of the program, and then its arguments.
  std::vector<std::string> words;
  std::string directory = "/";
  /// The library that reports each lookup of a header to the caller (see worker/lookups); empty for no reports.
  std::string lookup_library = {};
  /// Each of the program's variables, as `NAME=value`. With none, it gets the worker's.
  std::vector<std::string> environment = {};
};

void fields(Is<CommandJob> auto& self, auto&& visit) {
  visit("words", self.words);
  visit("directory", self.directory);
  visit("lookup_library", self.lookup_library);
  visit("environment", self.environment);
}

}  // namespace cukiln
