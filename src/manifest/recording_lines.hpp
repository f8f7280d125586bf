// The fields of each type of line in a recording. Stored recordings depend on their names.
#pragma once

#include <string>
#include <vector>

#include "model/extension_library.hpp"
#include "model/request.hpp"

namespace cukiln {

struct FileLine {
  std::string digest;
  std::string text;
};

void fields(Is<FileLine> auto& self, auto&& visit) {
  visit("digest", self.digest);
  visit("text", self.text);
}

struct RecordedPath {
  std::string path;
  std::string digest;
  /// Equal for the paths that lead to one file.
  std::uint32_t identity = 0;
};

void fields(Is<RecordedPath> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("digest", self.digest);
  visit("identity", self.identity);
}

struct ProgramLine {
  std::string id;
  ProgramKey key;
  std::vector<RecordedPath> files;
  /// The kernels that were declared together.
  std::vector<std::string> group;
  /// If any, the program is built for no others.
  std::vector<Target> targets;
};

void fields(Is<ProgramLine> auto& self, auto&& visit) {
  visit("id", self.id);
  visit("key", self.key);
  visit("files", self.files);
  visit("group", self.group);
  visit("targets", self.targets);
}

struct KernelLine {
  std::string program;
  /// Empty for all the kernels that are not templates.
  std::string kernel;
  std::vector<std::string> constants;
  /// "sm_90a.cubin"; empty for a kernel that has not been used yet.
  std::string target;
  std::string gpu;
};

void fields(Is<KernelLine> auto& self, auto&& visit) {
  visit("program", self.program);
  visit("kernel", self.kernel);
  visit("constants", self.constants);
  visit("target", self.target);
  visit("gpu", self.gpu);
}

struct LibraryLine {
  ExtensionLibrary library;
  /// The digest of the library's bytes, and the bytes in base64.
  std::string digest;
  std::string data;
};

void fields(Is<LibraryLine> auto& self, auto&& visit) {
  fields(self.library, visit);
  visit("digest", self.digest);
  visit("data", self.data);
}

struct LazyFileLine {
  std::string program;
  /// What its flags name.
  std::vector<Target> targets;
  /// Those of its flags that are no part of its key, but that a source can see.
  std::vector<std::string> host_flags;
};

void fields(Is<LazyFileLine> auto& self, auto&& visit) {
  visit("program", self.program);
  visit("targets", self.targets);
  visit("host_flags", self.host_flags);
}

struct TuningLine {
  std::string key;
  std::string choice;
};

void fields(Is<TuningLine> auto& self, auto&& visit) {
  visit("key", self.key);
  visit("choice", self.choice);
}

}  // namespace cukiln
