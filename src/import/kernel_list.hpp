// The kernels of an imported source, as far as they can be told without compiling it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "source/declarations.hpp"
#include "source/lexer.hpp"
#include "source/source_file.hpp"

namespace cukiln {

/// A kernel as a manifest would list it.
struct ListedKernel {
  /// A template has the names of its parameters for arguments.
  std::string expression;
  /// It can be built under this name as it stands.
  bool is_ready = false;
  /// Why it cannot, unless it is a template.
  std::string remark = {};
};

/// The sources of a build share most of their headers, so one finder serves them all, and scans each file once.
class KernelFinder {
 public:
  /// Whether these files, a source and its headers, may define a kernel. Files that only declare kernels do not.
  bool may_define_kernel(const std::vector<SourcePtr>& files);

  /// Each kernel that the files define outside macros, once.
  std::vector<ListedKernel> list_kernels(const std::vector<SourcePtr>& files);

 private:
  struct FileScan {
    /// Whether `__global__` itself starts something other than a declaration.
    bool has_kernel_head = false;
    std::vector<KernelDeclaration> kernels;
    /// Each is a macro's name, then its parameters and its text.
    std::vector<std::vector<Token>> macros;
  };

  const FileScan& scan_of(const SourcePtr& file);

  std::map<SourcePtr, FileScan> scans_;
};

}  // namespace cukiln
