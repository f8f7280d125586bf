// NVRTC has no switch against ballast, and assembles no PTX but its own. It does call its flow callback between making
// the PTX and assembling it, and the PTX then lies in a string of the program object. That string is found by comparing
// with what `nvrtcGetPTX` gives, and shortened in place.
//
// NVIDIA's guide does not allow calls of NVRTC from that callback. The two that are made only read the string, and work
// in 12.8, 12.9, 13.0 and 13.5. tests/compiler/test_ballast.py shows whether they do in another release.
#include "worker/program/ballast.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <cukiln/error.hpp>
#include <new>
#include <unordered_map>
#include <vector>

#include "util/shared_library.hpp"

namespace cukiln {
namespace {

bool is_symbol_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

template <class Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && is_symbol_character(text[end]);) ++end;
    if (end > start) visit(text.substr(start, end - start));
  }
}

// "v", for the line `.global .align 4 .u32 v[2] = {1, 2};`. Empty for any other kind of line.
std::string_view private_variable_in(std::string_view line) {
  if (!line.starts_with(".global .align ") || !line.ends_with(";\n")) return {};
  std::string_view head = line.substr(0, line.find_first_of("[=;"));
  if (head.find(".attribute") != std::string_view::npos) return {};
  if (head.ends_with(' ')) head.remove_suffix(1);
  return head.substr(head.rfind(' ') + 1);
}

// "v", for the mangled names of `v`, `a::v` and `a::v<1>`. Empty for a member of a template, such as `A<1>::v`, which
// is never a device variable.
std::string_view identifier_in(std::string_view mangled) {
  const bool is_nested = mangled.starts_with("_ZN");
  std::string_view rest = mangled.substr(is_nested ? 3 : 2);
  std::string_view identifier;
  for (;;) {
    // An `L` marks a static variable.
    if (rest.starts_with('L')) rest.remove_prefix(1);
    std::size_t length = 0;
    const char* const start = std::from_chars(rest.data(), rest.data() + rest.size(), length).ptr;
    rest.remove_prefix(static_cast<std::size_t>(start - rest.data()));
    if (length == 0 || length > rest.size()) break;
    identifier = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  const bool is_member_of_template = is_nested && rest.starts_with('I') && !rest.ends_with("EE");
  return is_member_of_template ? std::string_view() : identifier;
}

// Whether the host may ask the driver for this variable. One at global scope with no initialiser is no constant, though
// a macro may have hidden its declaration from the scan.
bool may_be_for_host(std::string_view symbol, std::string_view line, const KeptNames& kept) {
  if (!symbol.starts_with("_Z")) return kept.contains(symbol) || line.find('=') == std::string_view::npos;
  return kept.contains(identifier_in(symbol));
}

// The characters of the `std::string` in the program object that equals `text`; null if there is none. Such a string is
// a pointer, a length and a capacity.
char* find_string(nvrtcProgram program, std::string_view text) {
  struct String {
    char* characters;
    std::size_t length;
    std::size_t capacity;
  };
  const std::size_t size = ::malloc_usable_size(program);
  for (std::size_t offset = 0; offset + sizeof(String) <= size; offset += alignof(String)) {
    String string{};
    std::memcpy(&string, reinterpret_cast<const char*>(program) + offset, sizeof string);
    // In a string that is full, the length would pass for a pointer that the capacity follows.
    const auto address = reinterpret_cast<std::uintptr_t>(string.characters);
    const bool has_its_shape = string.length == text.size() && string.capacity >= string.length &&
                               string.capacity <= 2 * string.length && address > string.capacity;
    if (has_its_shape && std::string_view(string.characters, string.length) == text) return string.characters;
  }
  return nullptr;
}

}  // namespace

KeptNames kept_names_of(const CompileJob& job) {
  KeptNames names(job.kept_variables.begin(), job.kept_variables.end());
  for (const std::string& expression : job.name_expressions)
    for_each_word(expression, [&](std::string_view word) { names.insert(word); });
  return names;
}

std::string without_ballast(std::string_view ptx, const KeptNames& kept) {
  std::vector<std::string_view> lines;
  for (std::string_view rest = ptx; !rest.empty(); rest.remove_prefix(lines.back().size()))
    lines.push_back(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));

  // The lines that stay are searched for the symbols of further ones, since an initialiser may hold an address.
  std::unordered_map<std::string_view, std::string_view> unreferenced;
  std::vector<std::string_view> to_search;
  for (const std::string_view line : lines) {
    const std::string_view symbol = private_variable_in(line);
    if (symbol.empty() || may_be_for_host(symbol, line, kept)) {
      to_search.push_back(line);
    } else {
      unreferenced.emplace(symbol, line);
    }
  }
  while (!to_search.empty() && !unreferenced.empty()) {
    const std::string_view line = to_search.back();
    to_search.pop_back();
    for_each_word(line, [&](std::string_view word) {
      if (const auto variable = unreferenced.extract(word)) to_search.push_back(variable.mapped());
    });
  }

  std::string result;
  for (const std::string_view line : lines) {
    if (!unreferenced.contains(private_variable_in(line))) result += line;
  }
  return result;
}

BallastRemover::BallastRemover(void* library, nvrtcProgram program, const KeptNames& kept)
    : program_(program),
      kept_(kept),
      get_ptx_size_(find_function<ToolchainError, decltype(nvrtcGetPTXSize)>(library, "nvrtcGetPTXSize")),
      get_ptx_(find_function<ToolchainError, decltype(nvrtcGetPTX)>(library, "nvrtcGetPTX")) {
  using SetFlowCallback = nvrtcResult (*)(nvrtcProgram, int (*)(void*, void*), void*);
  const auto set_callback = reinterpret_cast<SetFlowCallback>(::dlsym(library, "nvrtcSetFlowCallback"));
  if (set_callback != nullptr) set_callback(program, on_progress, this);
}

// A result of 1 cancels the compile.
int BallastRemover::on_progress(void* self, void* /*unused*/) noexcept {
  try {
    static_cast<BallastRemover*>(self)->edit_ptx_if_made();
    return 0;
  } catch (const std::bad_alloc&) {
    return 1;
  }
}

void BallastRemover::edit_ptx_if_made() {
  if (std::this_thread::get_id() != compiling_thread_ || is_done_) return;
  // The size counts a terminator.
  std::size_t size = 0;
  if (get_ptx_size_(program_, &size) != NVRTC_SUCCESS || size <= 1) return;
  is_done_ = true;
  std::string ptx(size, '\0');
  if (get_ptx_(program_, ptx.data()) != NVRTC_SUCCESS) return;
  ptx.pop_back();

  std::string edited = without_ballast(ptx, kept_);
  char* const original = edited.size() < ptx.size() ? find_string(program_, ptx) : nullptr;
  if (original == nullptr) return;
  // The assembler reads up to the first NUL.
  edited.resize(ptx.size(), '\0');
  std::ranges::copy(edited, original);
}

}  // namespace cukiln
