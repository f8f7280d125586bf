// CUTLASS and glm test `__CUDACC_RTC__` for two reasons: to hide host code, and to do without the standard library and
// the driver's header. The first is welcome. The second changes layouts and results, and is needless where those
// headers have stand-ins. So such tests are made to fail, and the library takes the branch that nvcc takes.
#include "dialect/library_edits.hpp"

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kNvrtcMacro = "__CUDACC_RTC__";
// It has the same length, so that columns stay where they were too.
constexpr std::string_view kUndefinedMacro = "__cukiln_never";
static_assert(kNvrtcMacro.size() == kUndefinedMacro.size());

/// Which of a header's tests are to fail. A test is named by a piece of the text that follows it, ahead of the next.
struct Edit {
  std::string_view header;
  /// With `|` between them. If this is empty, all of them are.
  std::string_view only = {};
  /// This one hides host code.
  std::string_view except = {};
};

constexpr auto kEdits = std::to_array<Edit>({
    // `cute::index_sequence` would not be `std::index_sequence`. CuTe would declare a `std::tuple_size` of its own,
    // or take one from a header that the user's CCCL lacks and NVRTC's has.
    {.header = "/cute/config.hpp", .only = "CUTE_STL_NAMESPACE cuda::std|structured_bindings.h"},
    {.header = "/cute/util/type_traits.hpp"},
    // A TMA descriptor would be aligned to 64 bytes, where CUDA 13's `CUtensorMap` has 128. That moves the fields of
    // every kernel's `Params`.
    {.header = "/cute/arch/copy_sm90_desc.hpp", .except = "to_CUtensorMapDataType()"},
    // `platform::is_trivially_copyable` would be false for every class, and `platform::abs` would take only integers.
    {.header = "/cutlass/platform/platform.h", .except = "struct default_delete"},
    // `std::numeric_limits<half_t>::max()` would be zero.
    {.header = "/cutlass/half.h"},
    {.header = "/cutlass/bfloat16.h"},
    {.header = "/cutlass/tfloat32.h"},
    {.header = "/cutlass/float8.h"},
    {.header = "/cutlass/float_subbyte.h"},
    // It would declare enumerators with the names of the macros of <cmath>.
    {.header = "/cutlass/functional.h", .only = "floating_point_nvrtc.h"},
    // `cutlass::complex` would not convert from `cuFloatComplex`.
    {.header = "/cutlass/complex.h", .except = "std::ostream"},
    // `glm::round` would go through an `int`.
    {.header = "/glm/simd/platform.h"},
});

bool is_to_fail(const Edit& edit, std::string_view following_text) {
  const auto follows = [&](std::string_view piece) { return contains(following_text, piece); };
  if (!edit.only.empty()) return std::ranges::any_of(split(edit.only, "|"), follows);
  return edit.except.empty() || !follows(edit.except);
}

// CuTe 3.5 has its `move` and `forward` for the host alone, and nearly every kernel calls them. Later releases mark
// them.
std::string with_moves_on_device(std::string text) {
  for (const std::string start : {"constexpr T&& forward(", "constexpr remove_reference_t<T>&& move("})
    text = replace_all(text, "\n" + start, "\n__host__ __device__ " + start);
  return text;
}

// Before CCCL 3.2, libcu++ declares `std::tuple_size` and `std::tuple_element` for NVRTC with packs of parameters,
// which would clash with the standard's declarations. Older releases indent them.
std::string with_standard_tuple_traits(std::string text) {
  for (const std::string line_break : {"\n", "\n    "}) {
    for (const std::string declaration : {"struct tuple_size;", "struct tuple_element;"})
      text = replace_all(text, "... _Tp>" + line_break + declaration, " _Tp>" + line_break + declaration);
  }
  return text;
}

// From CCCL 3.2 on, it specialises them for qualified types, as ours does. So it gets ours. Which header does that, and
// under which condition, depends on the release.
std::string with_our_qualified_tuple_traits(std::string_view text) {
  const std::string edited =
      replace_all(replace_all(text, "#if _CCCL_FREESTANDING()", "#if 0"), "#if _CCCL_COMPILER(NVRTC)", "#if 0");
  return edited == text ? edited : edited + "\n#include <cukiln/std/tuple_traits.h>\n";
}

std::string edited_structured_bindings(std::string_view text) {
  const bool has_qualified_traits = contains(text, "struct tuple_element<_Ip, const _Tp>");
  return has_qualified_traits ? with_our_qualified_tuple_traits(text) : with_standard_tuple_traits(std::string(text));
}

// Under NVRTC, CCCL 3.0 looks for the traits of Thrust's pointers in `cuda::std`, but still declares them in `std`.
std::string with_pointer_traits_in_libcudacxx(std::string_view text) {
  return replace_all(text, "namespace std\n{\ntemplate", "namespace cuda::std\n{\ntemplate");
}

// `cuda::std::underlying_type` would give NVRTC's type. The macro's name depends on the release.
std::string with_gnu_underlying_type(std::string text) {
  for (const std::string_view use : {"_CCCL_BUILTIN_UNDERLYING_TYPE(_Tp)", "_LIBCUDACXX_UNDERLYING_TYPE(_Tp)"})
    text = replace_all(text, use, "::__cukiln::_Underlying<_Tp>");
  return "#include <cukiln/underlying_type.h>\n#line 1\n" + text;
}

// libcu++ asks for the types of its own memory orders, which must not be refused before C++17.
std::string with_unsigned_memory_orders(std::string_view text) {
  return replace_all(replace_all(text, "underlying_type<__legacy_memory_order>::type", "unsigned"),
                     "underlying_type<memory_order>::type", "unsigned");
}

// Each of Thrust's iterators befriends this class, and so do its users'. It is in an inline namespace, where only g++'s
// rules find it after the word `class`.
constexpr std::string_view kFriendOfIterators = "friend class thrust::iterator_core_access";

std::string with_plain_friend(std::string_view text) {
  return replace_all(text, kFriendOfIterators, "friend       thrust::iterator_core_access");
}

}  // namespace

std::optional<std::string> edited_library_header(std::string_view path, std::string_view text) {
  if (path.ends_with("/__tuple_dir/tuple_size.h") || path.ends_with("/__tuple_dir/tuple_element.h"))
    return with_our_qualified_tuple_traits(text);
  if (path.ends_with("/structured_bindings.h")) return edited_structured_bindings(text);
  if (contains(path, "/cuda/std/") && path.ends_with("/underlying_type.h"))
    return with_gnu_underlying_type(std::string(text));
  if (contains(path, "/cuda/std/") && (path.ends_with("/atomic") || path.ends_with("/__atomic/order.h")))
    return with_unsigned_memory_orders(text);
  // NVRTC places a field with `__align__` otherwise than nvcc does, and one with `alignas` alike.
  if (path.ends_with("/cute/container/alignment.hpp")) return replace_all(text, "__align__(n)", "alignas(n)");
  if (path.ends_with("/thrust/detail/pointer.h")) return with_plain_friend(with_pointer_traits_in_libcudacxx(text));
  if (contains(text, kFriendOfIterators)) return with_plain_friend(text);
  const auto* edit = std::ranges::find_if(kEdits, [&](const Edit& row) { return path.ends_with(row.header); });
  if (edit == kEdits.end()) return std::nullopt;
  std::string edited(text);
  for (std::size_t test = text.find(kNvrtcMacro); test != std::string_view::npos;) {
    const std::size_t next = text.find(kNvrtcMacro, test + 1);
    if (is_to_fail(*edit, text.substr(test, next - test))) edited.replace(test, kNvrtcMacro.size(), kUndefinedMacro);
    test = next;
  }
  return path.ends_with("/cute/util/type_traits.hpp") ? with_moves_on_device(edited) : edited;
}

// The first three numbers are errors about host functions and lambdas. The last is the warning about `#pragma GCC`, of
// which nvcc says nothing. The pragmas share the first line with the licence, so that no line moves.
std::string with_host_functions_allowed(std::string_view path, std::string text) {
  const bool is_in_cutlass = contains(path, "/cutlass/") || contains(path, "/cute/");
  if (!is_in_cutlass || !text.starts_with("/*")) return text;
  return R"x(_Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20216, 20217, 20220, 161") )x" + text +
         "\n#pragma nv_diagnostic pop\n";
}

}  // namespace cukiln
