// One pass over the tokens makes the edits, and steps over each body that it drops. Nothing that it learns may depend
// on such a body, or an edit inside a kernel could change the host's side.
//
// Keeping a body is always safe, since at worst the view does not compile. A device function therefore loses its body
// only where host code cannot need it.
#include "dialect/host_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "dialect/host_syntax.hpp"
#include "source/declarations.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {

// A declaration with the attributes and the specifiers of its head.
struct HostView::Head : CudaDeclaration {
  std::size_t attribute = 0;
  std::set<std::string_view> attributes = {};
  std::set<std::string_view> words = {};
  bool deduces_result = false;
};

namespace {

bool is_in_library_folder(const std::filesystem::path& path) {
  return std::ranges::any_of(path.parent_path(), [](const std::filesystem::path& part) {
    return has(std::array{"cub", "thrust", "libcudacxx", "cutlass", "cute"}, part.native());
  });
}

// Thrust's algorithms that launch kernels. With host iterators they do not, but then they are rare in a .cu file.
bool is_thrust_algorithm(std::string_view name) {
  constexpr std::array<std::string_view, 20> kStarts{
      "sort",     "stable_sort", "reduce",        "transform_reduce", "inclusive_scan", "exclusive_scan", "unique",
      "sequence", "for_each",    "device_vector", "copy_if",          "remove_if",      "count",          "gather",
      "scatter",  "fill",        "inner_product", "min_element",      "max_element",    "tabulate"};
  const auto starts = [&](std::string_view start) {
    return name == start || (name.starts_with(start) && name[start.size()] == '_');
  };
  return name == "transform" || std::ranges::any_of(kStarts, starts);
}

// The library whose kernels the code at token `i` launches; empty if it shows none. The object's symbols would show
// that for certain, but only after a compile of the host view that is then of no use.
std::string_view launching_library(const HostText& text, std::size_t i) {
  if (text.is_any(i, {"CUDA_tensor_apply1", "CUDA_tensor_apply2", "gpu_kernel"})) return "ATen";
  if (!text.is(i + 1, "::") || !text.is_name(i + 2)) return {};
  if (text.is_any(i, {"DeviceRadixSort", "DeviceSegmentedRadixSort", "DeviceSegmentedSort", "DeviceSegmentedReduce"}))
    return "CUB";
  const std::string_view member = text.tokens()[i + 2].text;
  if (text.is(i, "cub") && member.starts_with("Device") && text.is(i + 3, "::")) return "CUB";
  if (text.is(i, "thrust") && is_thrust_algorithm(member)) return "Thrust";
  const bool is_device_layer = text.is(i + 3, "::") && text.is(i + 4, "device") && text.is(i + 5, "::");
  return text.is(i, "cutlass") && is_device_layer ? "CUTLASS" : "";
}

// Parentheses make a function, except in `float (*apply)(float)` and `Pair p(1, 2)`.
bool is_variable(const HostText& text, const CudaDeclaration& declaration) {
  if (!declaration.first_parentheses) return true;
  if (declaration.has_body) return false;
  const std::size_t open = *declaration.first_parentheses;
  const bool holds_literal = open + 1 < declaration.head_end && text.tokens()[open + 1].kind == Token::Kind::literal;
  return text.is(open + 1, "*") || holds_literal;
}

std::string stub_body(const std::vector<ParameterName>& parameters, std::string_view record) {
  std::vector<std::string> types;
  std::string arguments;
  for (const auto& [name, is_pack] : parameters) {
    types.push_back(fmt::format("decltype({}){}", name, is_pack ? "..." : ""));
    arguments += fmt::format(", {}{}", name, is_pack ? "..." : "");
  }
  return fmt::format(
      "{{ static typename ::__cukiln::_Stub<{0}>::_Record {1}; ::__cukiln::_Stub<{0}>::_launch(&{1}{2}); }}",
      fmt::join(types, ", "), record, arguments);
}

}  // namespace

HostView::HostView(const HostText& text) : text_(text) {
  for (const HostText::File& file : text.files())
    is_own_file_.push_back(is_own_file_.empty() || (file.is_user && !is_in_library_folder(file.path)));
  const Tokens tokens = text.tokens();
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view token = tokens[i].text;
    if (token == "__attribute__" && !cuda_attribute_at(text, i).empty()) {
      read_attribute(i);
      const std::size_t last = std::min(closing_bracket(tokens, i + 1), tokens.size() - 1);
      // The whole declaration may have been dropped from here on.
      edits_.replacements.try_emplace(i, HostEdits::Replacement{last + 1, ""});
      i = last;
      continue;
    }
    if (text.is_user(i)) read_user_token(i);
    if (token == "{" && dropped_.contains(i)) {
      i = dropped_.at(i) - 1;
    } else if (token == "{" || token == "}") {
      read_brace(i);
    }
    if (token == "<" && opens_launch(text, i)) rewrite_launch(text, i, edits_);
    if (token == "inline" && text.is(i + 1, "namespace") && text.is_name(i + 2) && !is_own_file_[text.place(i).file])
      facts_.inline_namespaces.emplace(tokens[i + 2].text);
  }
  read_kept_code();
}

void HostView::read_attribute(std::size_t attribute) {
  const std::string_view name = cuda_attribute_at(text_, attribute);
  if (name == "managed" && text_.is_user(attribute)) require_nvcc(attribute, "has a `__managed__` variable");
  if (attribute < read_until_ || !has(std::array{"device", "host", "global", "constant", "shared"}, name)) return;
  if (is_on_lambda(text_, attribute)) {
    if (name == "device" && is_own_file_[text_.place(attribute).file])
      require_nvcc(attribute, "has a `__device__` lambda in host code");
    return;
  }
  Head head{read_declaration(text_, attribute), attribute};
  read_until_ = head.head_end;
  bool has_trailing_result = false;
  for (std::size_t i = head.head_begin; i < head.head_end; ++i) {
    head.words.insert(text_.tokens()[i].text);
    head.attributes.insert(cuda_attribute_at(text_, i));
    if (text_.is(i, "auto") && i < head.last_parentheses.value_or(0)) head.deduces_result = true;
    if (text_.is(i, ">") && text_.is(i - 1, "-") && !text_.is_any(i + 1, {"auto", "decltype"}))
      has_trailing_result = true;
  }
  head.deduces_result = head.deduces_result && !has_trailing_result;

  if (head.attributes.contains("global")) return read_kernel(head);
  const bool is_in_device_memory = head.attributes.contains("constant") || head.attributes.contains("shared");
  if (!is_in_device_memory && !is_variable(text_, head)) return read_function(head);
  if (!head.attributes.contains("host")) read_variable(head);
}

void HostView::read_kernel(const Head& head) {
  if (!head.last_parentheses)
    return require_nvcc(head.attribute, "declares a kernel in a form that cukiln cannot read");
  const std::size_t name = function_name_before(text_, *head.last_parentheses);
  kernel_name_ = name;
  if (!head.has_body) return;
  const auto is_specialisation = [&] {
    return text_.is(head.head_begin, "template") && text_.is(head.head_begin + 2, ">");
  };
  if (text_.is_user(name) && !is_specialisation()) {
    ++functions_[qualified(name)];
    kernels_.insert(qualified(name));
    facts_.kernel_scopes.emplace(text_.tokens()[name].text, scope());
  }
  const std::vector<ParameterName> parameters = name_parameters(text_, *head.last_parentheses, edits_);
  // The compiler would otherwise optimise the stub again at each launch, which gains the launch nothing.
  if (!head.words.contains("always_inline")) edits_.insert_before(head.attribute, "__attribute__((__noinline__))");
  drop_body(head, stub_body(parameters, text_.is_user(name) ? kStubRecord : kLibraryStubRecord));
}

void HostView::read_function(const Head& head) {
  const std::size_t name_token = function_name_before(text_, head.first_parentheses.value_or(head.head_end));
  const std::string_view name = text_.tokens()[name_token].text;
  // CUDA declares the functions of <cmath> again, and nvcc's front end adds the `constexpr` that they have there.
  if (head.attributes.contains("cudart_builtin") && !head.has_body && scope().starts_with("std::"))
    edits_.replace(head.head_begin, head.end);
  if (head.attributes.contains("host")) {
    host_functions_.insert(name);
    if (!head.has_body && text_.is_user(name_token)) declared_for_host_.insert(name);
    return;
  }
  if (!head.has_body) {
    facts_.device_only.emplace(name);
    return;
  }
  // CUDA defines this for the device under the name of a function that the host's runtime has too.
  if (name == "cudaGraphLaunch_ptsz") {
    dropped_[head.head_end] = head.end;
    return edits_.replace(head.head_begin, head.end);
  }
  const auto has_word = [&](std::string_view word) { return head.words.contains(word); };
  const bool is_compiled_only_if_used = has_word("template") || has_word("inline") || has_word("__inline__");
  const bool may_give_constant = has_word("constexpr") || has_word("consteval");
  const bool may_give_type = head.deduces_result && is_compiled_only_if_used;
  // The constructor of a device variable is empty, and runs on the host's shadow of it.
  const bool is_empty = head.end == head.head_end + 2;
  // A definition has the execution spaces of its declaration too.
  if (may_give_constant || may_give_type || is_empty || declared_for_host_.contains(name)) return;
  drop_body(head, "{ __builtin_trap(); }");
}

void HostView::read_variable(const Head& head) {
  if (text_.is_user(head.attribute)) variable_until_ = head.end;
  for (std::size_t i = head.attribute; i < head.end; ++i) {
    if (text_.is_name(i) && text_.is_any(i + 1, {";", ",", "=", "[", "{", "(", ")", "__attribute__", "alignas"})) {
      facts_.device_variables.insert(qualified(i));
    }
    const bool opens_declarator = text_.is(i, "(") && text_.is(i + 1, "*");
    if (opens_bracket(text_.tokens()[i]) && !opens_declarator) i = closing_bracket(text_.tokens(), i);
    if (!text_.is(i, "=")) continue;
    for (; i < head.end && !text_.is(i, ","); ++i) {
      if (opens_bracket(text_.tokens()[i])) i = closing_bracket(text_.tokens(), i);
    }
  }
}

void HostView::drop_body(const Head& head, std::string replacement) {
  dropped_[head.head_end] = head.end;
  edits_.replace(head.head_end, head.end, std::move(replacement));
}

void HostView::read_brace(std::size_t i) {
  if (text_.is(i, "}")) {
    if (!scopes_.empty()) scopes_.pop_back();
    return;
  }
  std::string names;
  std::size_t before = i - 1;
  if (text_.is(before, ")") && text_.is(text_.opening_bracket(before) - 1, "__attribute__"))
    before = text_.opening_bracket(before) - 2;
  for (; text_.is_name(before) || text_.is(before, "::"); --before) {
    if (text_.is_name(before)) names.insert(0, fmt::format("{}::", text_.tokens()[before].text));
  }
  const bool is_linkage_block = text_.is(i - 2, "extern");
  if (text_.is(before, "namespace") || is_linkage_block) {
    scopes_.emplace_back(names);
  } else {
    scopes_.emplace_back();
  }
}

std::string HostView::scope() const {
  std::string names;
  for (const auto& opened : scopes_) names += opened.value_or("");
  return names;
}

std::string HostView::qualified(std::size_t token) const {
  std::string name(text_.tokens()[token].text);
  for (std::size_t i = token; text_.is(i - 1, "::") && text_.is_name(i - 2); i -= 2)
    name.insert(0, fmt::format("{}::", text_.tokens()[i - 2].text));
  return scope() + name;
}

void HostView::read_user_token(std::size_t i) {
  kept_.push_back(i);
  if (!text_.tokens()[i].is_word()) return;
  if (i >= variable_until_) host_words_.insert(text_.tokens()[i].text);
  const bool is_in_namespace = scopes_.empty() || scopes_.back().has_value();
  if (is_in_namespace && i != kernel_name_ && text_.is(i + 1, "(")) ++functions_[qualified(i)];
  if (!is_own_file_[text_.place(i).file]) return;
  if (const std::string_view library = launching_library(text_, i); !library.empty())
    require_nvcc(i, fmt::format("launches kernels of {}", library));
}

// What can be told only once all the declarations are known.
void HostView::read_kept_code() {
  for (const std::string& name : facts_.device_variables) {
    if (host_words_.contains(base_name(name))) facts_.variables_of_host_code.insert(name);
  }
  std::erase_if(facts_.device_only, [&](const std::string& name) { return host_functions_.contains(name); });
  facts_.device_only.insert({"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"});
  facts_.inline_namespaces.insert("__cxx11");

  for (const std::string& kernel : kernels_) {
    if (functions_.at(kernel) > 1) facts_.overloaded_kernels.insert(kernel);
  }

  std::vector<Token> own_code;
  for (const std::size_t i : kept_) {
    if (!is_own_file_[text_.place(i).file]) continue;
    own_code.push_back(text_.tokens()[i]);
    if (dropped_.contains(i)) own_code.push_back(text_.tokens()[dropped_.at(i) - 1]);
  }
  const std::vector<std::string> members = scan_members(own_code);
  const std::set<std::string> distinct(members.begin(), members.end());
  facts_.member_names.assign(distinct.begin(), distinct.end());
}

void HostView::require_nvcc(std::size_t token, std::string_view cause) {
  if (!facts_.nvcc_reason.empty()) return;
  const HostText::Place& place = text_.place(token);
  const std::filesystem::path path = text_.files()[place.file].path;
  facts_.nvcc_reason = fmt::format("{}:{} {}", path.filename().native(), place.line, cause);
}

std::map<std::uint32_t, DroppedBodies> HostView::dropped_bodies() const {
  std::map<std::uint32_t, DroppedBodies> by_file;
  std::vector<HostText::Place> kept_braces;
  for (const std::size_t i : kept_) {
    if (!text_.is(i, "{")) continue;
    const HostText::Place& place = text_.place(i);
    const auto body = dropped_.find(i);
    if (body == dropped_.end() || text_.place(body->second - 1).file != place.file) {
      kept_braces.push_back(place);
    } else {
      by_file[place.file][place.line] = text_.place(body->second - 1).line;
    }
  }
  for (const HostText::Place& place : kept_braces) by_file[place.file].erase(place.line);
  return by_file;
}

LineUses HostView::use_line_table(const HostText& with_placeholder) {
  std::map<std::uint32_t, std::uint32_t> first_dropped_line;
  for (const auto& [begin, end] : dropped_)
    first_dropped_line.try_emplace(text_.place(begin).file, text_.place(begin).line);
  const auto may_move = [&](std::size_t i) {
    const auto first = first_dropped_line.find(text_.place(i).file);
    const bool is_below = first != first_dropped_line.end() && first->second <= text_.place(i).line;
    return is_below && std::ranges::binary_search(kept_, i);
  };
  return move_lines_to_table(text_, with_placeholder, may_move, edits_);
}

}  // namespace cukiln
