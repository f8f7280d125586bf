// The real classes have hundreds of members, which vary between releases. So they get every name that the code has.
#include "dialect/tensor_classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dialect/free_names.hpp"
#include "dialect/tested_calls.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"
#include "util/embedded.hpp"

namespace cukiln {
namespace {

using Names = std::set<std::string_view>;

bool is_torchs_namespace(const Syntax& code, std::size_t i) {
  return code.is_any(i, {"at", "c10", "torch", "stable", "headeronly"});
}

// `namespace at::native {`, `using namespace at;` or `namespace aten = at;`.
bool opens_torchs_namespace(const Syntax& code, std::size_t keyword) {
  if (!code.is(keyword, "namespace")) return false;
  const std::size_t end = code.find(keyword, code.size(), {";", "{"});
  return is_torchs_namespace(code, code.is(end, ";") ? end - 1 : code.after_attributes(keyword + 1));
}

// `template <class T> operator T()` gives a tensor to any of torch's functions, and never names the class.
bool converts_to_anything(const Outline& outline, const Declaration& function) {
  const Syntax& syntax = outline.syntax();
  const std::size_t type = function.name_token + (syntax.is(function.name_token + 1, "const") ? 2 : 1);
  return syntax.is_name(type) && syntax.has({function.begin, function.specifiers}, syntax.text(type)) &&
         is_user_path(outline.unit().position(type).path);
}

struct TorchMentions {
  bool opens_torch = false;
  bool has_name_of_class = false;
  bool has_name_with_torchs_qualifier = false;
};

TorchMentions find_mentions(const Syntax& code) {
  TorchMentions mentions;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (opens_torchs_namespace(code, i)) mentions.opens_torch = true;
    if (!code.is_any(i, {"Tensor", "ArrayRef", "IntArrayRef", "TensorList"})) continue;
    mentions.has_name_of_class = true;
    if (code.is(i - 1, "::") && is_torchs_namespace(code, i - 2)) mentions.has_name_with_torchs_qualifier = true;
  }
  return mentions;
}

// CuTe and many sources have a `Tensor` of their own. A false alarm costs only time.
bool may_meet_tensors(const TorchMentions& mentions, const Outline& outline) {
  if (mentions.has_name_with_torchs_qualifier) return true;
  const auto converts = [&](std::size_t index) { return converts_to_anything(outline, outline[index]); };
  return mentions.opens_torch &&
         (mentions.has_name_of_class || std::ranges::any_of(outline.named("operator"), converts));
}

// The compiler's words and the header's own names are spelled so. A tensor has members such as `_values`.
bool is_reserved(std::string_view name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

Names member_names(const Syntax& code) {
  // The standard library looks for these.
  Names names = {"begin", "cbegin", "cend", "data", "empty", "end", "rbegin", "rend", "size"};
  // These are a tensor's, although they are reserved.
  names.insert({"__and__", "__iand__", "__or__", "__ior__", "__xor__", "__ixor__", "__lshift__", "__ilshift__",
                "__rshift__", "__irshift__"});
  for (std::size_t i = 0; i < code.size(); ++i) {
    const bool follows_class = code.is_member(i) || code.is_any(i - 1, {"::", "template"});
    if (follows_class && code.is_name(i) && !is_reserved(code.text(i))) names.insert(code.text(i));
  }
  return names;
}

// The names that a test may call with no qualifier.
Names tested_functions(const Syntax& code) {
  Names names;
  for (const std::size_t i : find_tested_names(code, nullptr)) {
    const bool is_plain_call = code.is_name(i) && code.is(i + 1, "(") && !code.is(i - 1, "::");
    if (is_plain_call && !is_reserved(code.text(i))) names.insert(code.text(i));
  }
  return names;
}

// A macro that applies its argument to each name.
std::string list_macro(std::string_view macro, const Names& names) {
  std::string line = fmt::format("#define {}(_Do)", macro);
  for (const std::string_view name : names) line += fmt::format(" _Do({})", name);
  return line + "\n";
}

}  // namespace

std::string tensor_classes_for(const Outline& outline, Tokens tokens) {
  const Syntax code(tokens);
  const TorchMentions mentions = find_mentions(code);
  if (!may_meet_tensors(mentions, outline)) return "";

  const Names functions = tested_functions(code);
  const FreeNames free_names(outline);
  Names global_functions = functions;
  std::erase_if(global_functions, [&](std::string_view name) { return !free_names.is_free(name); });
  std::string text = list_macro("__CUKILN_EACH_MEMBER", member_names(code)) +
                     list_macro("__CUKILN_EACH_FUNCTION", functions) +
                     list_macro("__CUKILN_EACH_GLOBAL_FUNCTION", global_functions);
  if (mentions.opens_torch) text += "#define __cukiln_opens_torch\n";
  return text.append(fmt::format("#line 1 \"{}\"\n", kTensorClassesPath))
      .append(embedded_file("src/dialect/headers/cukiln/tensor_classes.h").value_or(""));
}

bool is_member_of_tensor_class(std::string_view function) {
  return matches_any("at::Tensor::* torch::stable::Tensor::* c10::ArrayRef<* __cukiln_tensors::*", function);
}

}  // namespace cukiln
