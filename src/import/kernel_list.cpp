// These read tokens without preprocessing, since an import must work with no compiler. The answers only shape a
// manifest that the user will edit, so where they are unsure they keep the source, and comment the kernel out.
#include "import/kernel_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "util/text.hpp"

namespace cukiln {
namespace {

using Names = std::set<std::string_view>;

constexpr std::string_view kGlobal = "__global__";

enum class KernelHead : std::uint8_t { none, unfinished, with_body };

// How far the heads of kernels get in `tokens`. A head starts at one of `qualifiers`, and a `;` ends it with no body.
KernelHead furthest_head(Tokens tokens, const Names& qualifiers) {
  KernelHead head = KernelHead::none;
  for (const Token& token : tokens) {
    if (qualifiers.contains(token.text)) head = KernelHead::unfinished;
    if (token.is(";")) head = KernelHead::none;
    if (token.is("{") && head == KernelHead::unfinished) return KernelHead::with_body;
  }
  return head;
}

}  // namespace

const KernelFinder::FileScan& KernelFinder::scan_of(const SourcePtr& file) {
  if (const auto known = scans_.find(file); known != scans_.end()) return known->second;
  const std::vector<Token> tokens = lex(file->text);
  FileScan scan{.has_kernel_head = furthest_head(tokens, {kGlobal}) != KernelHead::none,
                .kernels = scan_kernels(tokens)};
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = lex_directive(token);
    if (words.size() > 2 && words[0].is("define")) scan.macros.emplace_back(words.begin() + 1, words.end());
  }
  return scans_.emplace(file, std::move(scan)).first->second;
}

bool KernelFinder::may_define_kernel(const std::vector<SourcePtr>& files) {
  std::vector<Tokens> macros;
  for (const SourcePtr& file : files) {
    const FileScan& scan = scan_of(file);
    if (scan.has_kernel_head) return true;
    macros.insert(macros.end(), scan.macros.begin(), scan.macros.end());
  }
  // A macro that leaves a head unfinished, as `#define KERNEL __global__ void` does, starts one itself.
  Names qualifiers{kGlobal};
  // Such a macro may be used by another, so this repeats until it finds no new one.
  for (std::size_t known = 0; known < qualifiers.size();) {
    known = qualifiers.size();
    for (const Tokens macro : macros) {
      const KernelHead head = furthest_head(macro.subspan(1), qualifiers);
      if (head == KernelHead::with_body) return true;
      if (head == KernelHead::unfinished) qualifiers.insert(macro.front().text);
    }
  }
  return std::ranges::any_of(files, [&](const SourcePtr& file) {
    const bool names_one =
        std::ranges::any_of(qualifiers, [&](std::string_view name) { return contains(file->text, name); });
    return names_one && furthest_head(lex(file->text), qualifiers) != KernelHead::none;
  });
}

std::vector<ListedKernel> KernelFinder::list_kernels(const std::vector<SourcePtr>& files) {
  std::vector<KernelDeclaration> kernels;
  for (const SourcePtr& file : files) std::ranges::copy(scan_of(file).kernels, std::back_inserter(kernels));
  std::map<std::string, std::size_t> namesakes;
  for (const KernelDeclaration& kernel : kernels) ++namesakes[kernel.name];

  std::vector<ListedKernel> listed;
  std::set<std::pair<std::string, std::string>> seen;
  for (const KernelDeclaration& kernel : kernels) {
    ListedKernel item{.expression = kernel.name};
    if (kernel.is_template) {
      item.expression += fmt::format("<{}>", fmt::join(kernel.template_parameters, ", "));
    } else if (kernel.is_conditional) {
      item.remark = "it lies under an #if";
    } else if (namesakes[kernel.name] > 1) {
      item.remark = "it is overloaded; name it by a cast";
    } else {
      item.is_ready = true;
    }
    if (seen.emplace(item.expression, item.remark).second) listed.push_back(std::move(item));
  }
  return listed;
}

}  // namespace cukiln
