// The view is already preprocessed, but is compiled as source so that the text around it can use macros and includes.
#include "extension/view_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The lists are joined in groups, to stay within the compiler's limit on the depth of templates.
std::string joined(Words lists) {
  constexpr std::size_t kGroup = 64;
  while (lists.size() > kGroup) {
    const std::string last = joined(Words(lists.end() - kGroup, lists.end()));
    lists.resize(lists.size() - kGroup);
    lists.insert(lists.begin(), fmt::format("typename {}::_Type", last));
  }
  return fmt::format("_Join<{}>", fmt::join(lists, ", "));
}

std::string member_probes(const Words& names) {
  std::string text = "namespace __cukiln {\n";
  Words lists;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += fmt::format("__CUKILN_MEMBER({}, {})\n", i, names[i]);
    lists.push_back(fmt::format("typename _Member_{}<_Level, _Follows, _Tp>::_Type", i));
  }
  return text + fmt::format("template <_U64 _Level, bool _Follows, class _Tp> struct _Members : {} {{}};\n}}\n",
                            joined(lists));
}

}  // namespace

// The header defines the functions when it is read as nvcc's last step reads it. It includes builtin_types.h, whose
// types the view has already, so it is given one of ours.
Words write_host_functions_source(const fs::path& dir) {
  write_file(dir / "host_functions.cpp",
             "#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__\n#define __CUDA_INTERNAL_COMPILATION__\n"
             "#include <crt/math_functions.h>\n",
             dir);
  fs::create_directory(dir / "include");
  write_file(dir / "include" / "builtin_types.h", "#include <limits.h>\n", dir);
  return {"-iquote", dir / "include", dir / "host_functions.cpp"};
}

ViewSource view_source(const HostText& text, const HostView& view, const LineTable& lines,
                       std::string_view host_functions) {
  // CUDA's header renames its functions like this for `--default-stream per-thread`.
  const bool has_stream_per_thread = contains(text.text(), "cudaMemcpy_ptds(");
  std::string source = fmt::format(
      "# 1 \"<cukiln>\"\n#define __CUKILN_LINE_COUNT {}\n#define __CUKILN_LINE_TAG \"{}\"\n"
      "#define __CUKILN_PER_THREAD_STREAM {:d}\n",
      lines.count, lines.tag, has_stream_per_thread);
  source.append(embedded_file("src/extension/support/prelude.h").value_or(""));
  source.append(member_probes(view.facts().member_names));
  return {.prelude = std::move(source), .code = view.render().append("\n# 1 \"<cukiln>\" 3\n").append(host_functions)};
}

Words flags_for_view(const Words& flags) {
  Words kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (has(std::array{"-D", "-U", "-I", "-include", "-imacros"}, flag)) {
      ++i;
    } else if (flag.starts_with("-Wa,") || !has(std::array{"-D", "-U", "-I", "-W"}, flag.substr(0, 2))) {
      kept.push_back(flag);
    }
  }
  return kept;
}

}  // namespace cukiln
