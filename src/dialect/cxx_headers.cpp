// The C++ library is written in topics, which are the files of headers/cukiln/std. The stand-in for a header includes
// each topic that libstdc++ 12 makes visible through it, and no other: after `using namespace std`, one name more or
// less can change which function is called. Each topic lies behind the gates of its names, so a header that only host
// code needs costs nothing.
#include "dialect/cxx_headers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "source/host_folders.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

/// Values of `__cplusplus`.
enum Standard { cxx11 = 201103, cxx14 = 201402, cxx17 = 201703, cxx20 = 202002 };

struct Topic {
  std::string_view name;
  /// The starts of its names, apart from overloads that need one of its types. Empty if they all start like the topic.
  std::string_view gates{};
  Standard since = cxx11;
};

// clang-format off
constexpr auto kTopics = std::to_array<Topic>({
    {"type_traits", "is_abs is_agg is_ari is_arr is_ass is_base_of is_bounded is_cla is_compo is_const is_conver "
     "is_copy_ is_corr is_default_ is_destr is_empty is_enum is_final is_floating is_fun is_integral is_invoc is_lit "
     "is_lvalue is_member_ is_move_ is_nothrow is_null_p is_obj is_pod is_pointer is_poly is_reference is_rvalue "
     "is_same is_scalar is_signed is_standard is_swap is_trivial is_unbounded is_union is_unsigned is_void is_volatile "
     "has_virtual has_unique add_c add_volatile add_pointer add_lvalue add_rvalue remove_ make_signed make_unsigned "
     "enable_if conditional integral_constant true_type false_type bool_constant void_t decay declval common_ "
     "basic_common_reference underlying_type aligned_ alignment_of rank extent conjunction disjunction negation "
     "result_of invoke_result type_identity unwrap_ref addressof swap"},
    {"utility", "pair make_pair piecewise_construct tuple_size tuple_element integer_sequence index_sequence make_in "
     "exchange move_if_noexcept as_const in_place in_range cmp_ get"},
    {"rel_ops"},
    {"initializer_list", "begin end"},
    {"new", "exception bad_ nothrow launder hardware_"},
    {"limits", "numeric_limits float_round_style float_denorm_style round_ denorm_"},
    {"min_max", "min max"},
    {"copy", "copy move fill"},
    {"algorithm_base", "iter_swap swap_ranges lower_bound mismatch equal lexicographical_compare is_permutation"},
    {"iterator", "iterator input_ output_ forward_ bidirectional_ random_access_ contiguous_ distance advance next "
     "prev reverse_iterator move_iterator make_reverse_ make_move_ back_insert front_insert insert"},
    {"pointer_traits", "pointer_traits to_address"},
    {"lifetime", "construct_at destroy", cxx17},
    {"lerp", "", cxx20},
    {"concepts", "same_as derived_from convertible_to common_ integral signed_integral unsigned_integral "
     "floating_point assignable_from destructible constructible_from default_initializable move_constructible "
     "copy_constructible swappable equality_comparable totally_ordered movable copyable semiregular regular invocable "
     "predicate relation equivalence_relation strict_weak_order", cxx20},
    {"compare", "strong_order weak_order partial_order compare_ common_comparison three_way is_eq is_neq is_lt is_gt "
     "operator", cxx20},
    {"iterator_concepts", "identity default_sentinel incrementable weakly_incrementable indirectly_ iter_ input_ "
     "output_ forward_ bidirectional_ random_access_ contiguous_ sentinel_for sized_", cxx20},
    {"range_access", "begin end cbegin cend rbegin rend crbegin crend size ssize empty data"},
    {"clamp", "min max clamp"},
    {"extrema", "min_element max_element minmax"},
    {"algorithm", "find all_of any_of none_of count adjacent_find search is_partitioned is_permutation for_each copy_ transform generate "
     "replace remove unique reverse rotate next_permutation prev_permutation partition stable_partition shuffle "
     "random_shuffle sample"},
    {"shift", "", cxx20},
    {"heap", "push_heap pop_heap make_heap sort_heap is_heap"},
    {"sorting", "sort stable_sort partial_sort nth_element is_sorted upper_bound equal_range binary_search merge "
     "inplace_merge includes set_"},
    {"numeric", "iota accumulate inner_product partial_sum adjacent_difference reduce transform_ exclusive_scan "
     "inclusive_scan gcd lcm midpoint"},
    {"function_objects", "unary_ binary_ plus minus multiplies divides modulus negate bit_ equal_to not less greater "
     "logical_ binder"},
    {"reference_wrapper", "ref cref"},
    {"hash"},
    {"functional", "mem_fn invoke not_fn bind placeholders"},
    {"tuple", "tuple make_tuple forward_as_tuple tie ignore apply make_from_tuple"},
    {"array", "array to_array"},
    {"optional", "optional nullopt make_optional bad_optional_access", cxx17},
    {"variant", "variant monostate holds_alternative get_if visit bad_variant_access", cxx17},
    {"complex", "complex real imag norm conj arg polar proj literals"},
    {"bitset"},
    {"byte", "byte to_integer", cxx17},
    {"bit", "bit_ endian popcount countl_ countr_ has_single_bit rotl rotr", cxx20},
    {"numbers", "", cxx20},
    {"span", "span dynamic_extent as_bytes as_writable_bytes", cxx20},
    {"ratio", "ratio atto femto pico nano micro milli centi deci deca hecto kilo mega giga tera peta exa"},
    {"chrono", "chrono literals"},
    {"char_traits"},
    {"string_view", "string_view basic_string_view wstring_view u16string_view u32string_view literals sv", cxx17},
    {"alignment", "align assume_aligned"},
    {"host/allocator"},
    {"host/iosfwd", "basic_ string wstring u16string u32string ios istr ostr stream fpos filebuf ifstream ofstream "
     "fstream wios wistr wostr wstr wfilebuf wifstream wofstream wfstream allocator char_traits"},
    {"host/string", "basic_string string wstring u16string u32string to_string to_wstring getline sto literals"},
    {"host/streams", "basic_ ios istr ostr stringstream ifstream ofstream fstream locale boolalpha noboolalpha show "
     "skipws noskipws uppercase internal left right dec hex oct fixed scientific defaultfloat"},
    {"host/ostream", "endl ends flush"},
    {"host/iostream", "cin cout cerr clog wcout wcerr"},
    {"host/iomanip", "setw setfill setprecision setbase setiosflags resetiosflags put_time"},
    {"host/exception", "exception type_info bad_ terminate current_exception rethrow_exception"},
    {"host/stdexcept", "logic_error runtime_error invalid_argument domain_error length_error out_of_range range_error "
     "overflow_error underflow_error"},
    {"host/system_error", "error_c system_error errc is_error_code_enum"},
    {"host/stream_iterators", "istream_iterator ostream_iterator"},
    {"host/type_index"},
    {"host/uninitialized"},
    {"host/vector"},
    {"host/deque"},
    {"host/list"},
    {"host/forward_list"},
    {"host/queue", "queue priority_queue"},
    {"host/stack"},
    {"host/map", "map multimap"},
    {"host/set", "set multiset"},
    {"host/unordered_map", "unordered_map unordered_multimap"},
    {"host/unordered_set", "unordered_set unordered_multiset"},
    {"host/function", "function bad_function_call"},
    {"host/unique_ptr", "unique_ptr default_delete make_unique"},
    {"host/shared_ptr", "shared_ptr weak_ptr enable_shared_from_this make_shared static_pointer_cast "
     "dynamic_pointer_cast const_pointer_cast"},
    {"host/mutex", "mutex recursive_mutex timed_mutex once_flag call_once lock_guard unique_lock scoped_lock"},
    {"host/shared_mutex", "shared_mutex shared_timed_mutex shared_lock", cxx14},
    {"host/condition_variable"},
    {"host/thread", "thread this_thread"},
    {"host/future", "future shared_future packaged_task promise async"},
    {"host/atomic", "atomic memory_order"},
    {"host/random", "mt19937 minstd_rand default_random_engine random_device seed_seq uniform_ normal_distribution "
     "bernoulli_distribution"},
    {"host/any", "", cxx17},
    {"host/source_location", "", cxx20},
    {"host/valarray"},
    {"host/regex", "regex smatch"},
    {"host/filesystem", "", cxx17},
});

struct Header {
  /// Their names, with spaces between.
  std::string_view names;
  /// Topics, and other headers in angle brackets.
  std::string_view brings{};
  std::string_view from_cxx17{};
  std::string_view from_cxx20{};
};

constexpr std::string_view kPrelude = "cukiln/std.h";

constexpr auto kHeaders = std::to_array<Header>({
    {kPrelude, "type_traits utility rel_ops initializer_list new", "<bits/stl_algobase.h> limits", "lifetime lerp "
     "concepts compare iterator_concepts"},
    {"bits/stl_algobase.h", "min_max copy algorithm_base iterator pointer_traits"},
    {"bits/allocator.h", "<bits/stl_algobase.h> lifetime host/allocator range_access"},
    {"bits/stl_algo.h", "<bits/stl_algobase.h> lifetime clamp extrema algorithm heap sorting"},
    {"bits/atomic_base.h", "", "", "<system_error> <climits>"},
    {"type_traits utility initializer_list new version concepts compare coroutine bits/c++config.h "
     "expected spanstream stacktrace"},
    {"cukiln/std_byte.h", "byte"},
    {"limits", "limits"},
    {"algorithm", "<bits/stl_algo.h>", "", "numbers shift"},
    {"numeric", "numeric", "function_objects", "bit"},
    {"functional", "functional function_objects reference_wrapper hash tuple host/function", "<bits/allocator.h> "
     "<bits/stl_algo.h> array host/uninitialized host/vector host/unordered_map"},
    {"tuple", "tuple"},
    {"array", "<bits/stl_algobase.h> range_access array"},
    {"optional", "", "optional hash lifetime <exception>"},
    {"variant", "", "variant hash lifetime"},
    {"complex", "complex <sstream>"},
    {"bitset", "bitset <string>"},
    {"bit", "bit"},
    {"numbers", "numbers"},
    {"span", "", "", "span byte numbers <array>"},
    {"ranges", "", "", "<iterator> <span> <optional> tuple"},
    {"ratio", "ratio <cstdint>"},
    {"chrono", "chrono limits <ratio> <ctime>", "", "<sstream>"},
    {"charconv", "<cerrno>", "", "bit"},
    {"system_error", "host/system_error <stdexcept>"},
    {"streambuf", "host/streams <system_error>"},
    {"iterator", "host/stream_iterators <streambuf>"},
    {"locale", "<streambuf> <ctime>"},
    {"memory", "<bits/stl_algobase.h> <exception> <iosfwd> lifetime alignment function_objects reference_wrapper hash "
     "tuple host/allocator host/atomic host/uninitialized host/unique_ptr host/shared_ptr", "", "bit <ostream> "
     "<bits/atomic_base.h>"},
    {"memory_resource", "", "<vector> <shared_mutex> alignment byte tuple", "bit"},
    {"scoped_allocator", "tuple lifetime host/allocator"},
    {"string_view", "", "string_view char_traits range_access hash <iosfwd> <cstdint>", "numbers"},
    {"string codecvt", "<bits/allocator.h> <iosfwd> function_objects reference_wrapper hash char_traits host/string "
     "<cstdint> <cstdio> <cerrno> <cctype> <clocale>", "<string_view>"},
    {"exception typeinfo", "host/exception"},
    {"typeindex", "host/type_index <typeinfo>"},
    {"stdexcept", "host/stdexcept <exception> <string>"},
    {"iosfwd", "host/iosfwd <cwchar>"},
    {"ios", "<streambuf>"},
    {"ostream istream sstream fstream syncstream", "host/ostream <ios>"},
    {"iostream", "host/iostream <ostream>"},
    {"iomanip", "host/iomanip <locale> <sstream>"},
    {"vector", "host/vector host/uninitialized <bits/allocator.h> function_objects reference_wrapper hash"},
    {"deque", "host/deque host/uninitialized <bits/allocator.h> function_objects reference_wrapper"},
    {"list", "host/list <bits/allocator.h>"},
    {"forward_list", "host/forward_list <bits/allocator.h> function_objects"},
    {"queue", "host/queue heap <deque> <vector>"},
    {"stack", "host/stack <deque>"},
    {"map", "host/map <bits/allocator.h> function_objects tuple"},
    {"set", "host/set <bits/allocator.h> function_objects"},
    {"unordered_map", "host/unordered_map <bits/allocator.h> function_objects hash tuple"},
    {"unordered_set", "host/unordered_set <bits/allocator.h> function_objects hash tuple"},
    {"mutex", "host/mutex chrono limits tuple <ratio> <ctime> <system_error>"},
    {"shared_mutex", "host/shared_mutex chrono limits <ratio> <ctime> <system_error>"},
    {"condition_variable", "host/condition_variable host/mutex host/unique_ptr host/shared_ptr chrono limits tuple "
     "<ratio> <ctime> <system_error>", "", "bit alignment <stop_token>"},
    {"thread stop_token", "host/thread host/unique_ptr chrono limits tuple function_objects reference_wrapper hash "
     "<ratio> <ctime> <cerrno> <iosfwd>", "", "<atomic> <ostream> <semaphore>"},
    {"future", "host/future host/function <atomic> <condition_variable> <mutex> host/thread"},
    {"atomic", "host/atomic <bits/atomic_base.h>"},
    {"barrier", "", "", "<bits/atomic_base.h> <array> <ostream> host/thread host/unique_ptr tuple"},
    {"latch", "<bits/atomic_base.h>"},
    {"semaphore", "", "", "<bits/atomic_base.h> chrono <ratio> <ctime>"},
    {"random", "host/random limits <numeric> <string> <vector>"},
    {"any", "host/any"},
    {"source_location", "host/source_location"},
    {"valarray", "host/valarray <bits/stl_algo.h>", "", "numbers"},
    {"regex", "host/regex host/function host/unique_ptr host/shared_ptr <bits/stl_algo.h> <bitset> <map> <stack> "
     "<vector> <locale> <sstream>", "", "bit alignment"},
    {"filesystem", "", "host/filesystem host/unique_ptr host/shared_ptr tuple <chrono> <iomanip>", "bit alignment"},
    {"execution", "", "<algorithm> <atomic> <functional> <iterator> <memory> <numeric> byte"},
    {"experimental/algorithm experimental/any experimental/array experimental/filesystem experimental/functional "
     "experimental/iterator experimental/memory experimental/memory_resource experimental/numeric "
     "experimental/optional experimental/propagate_const experimental/random experimental/simd "
     "experimental/source_location experimental/string experimental/string_view experimental/tuple "
     "experimental/type_traits experimental/utility"},
    {"bits/stdc++.h", "<algorithm> <any> <array> <atomic> <bit> <bitset> <chrono> <complex> <filesystem> "
     "<forward_list> <functional> <future> <iomanip> <iostream> <list> <memory> <numbers> <optional> <queue> <random> "
     "<ranges> <regex> <set> <shared_mutex> <source_location> <typeindex> <unordered_map> <unordered_set> "
     "<valarray> <variant> <version> byte "
     "<cassert> <cfenv> <cfloat> <cinttypes> <climits> <csignal> <cstdarg> <cstddef> <cstring>"},
});
// clang-format on

const Header* header_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kHeaders, [&](const Header& header) { return matches_any(header.names, name); });
  return found == kHeaders.end() ? nullptr : found;
}

/// What a header makes visible, each with the first standard in which it does.
struct Contents {
  std::map<std::string_view, Standard> topics;
  std::map<std::string_view, Standard> headers;
};

// Returns whether that is news.
bool record(std::map<std::string_view, Standard>& firsts, std::string_view name, Standard since) {
  const auto [known, is_new] = firsts.emplace(name, since);
  if (!is_new && known->second <= since) return false;
  known->second = since;
  return true;
}

void add_header(Contents& contents, std::string_view name, Standard since) {
  const Header* header = header_named(name);
  if (!record(contents.headers, name, since) || header == nullptr) return;
  const auto add_all = [&](std::string_view items, Standard standard) {
    for (const std::string_view item : split(items, " ")) {
      if (item.starts_with('<')) {
        add_header(contents, item.substr(1, item.size() - 2), std::max(since, standard));
      } else {
        record(contents.topics, item, std::max(since, standard));
      }
    }
  };
  add_all(header->brings, cxx11);
  add_all(header->from_cxx17, cxx17);
  add_all(header->from_cxx20, cxx20);
}

std::string from(Standard since, std::string_view line) {
  if (since == cxx11) return fmt::format("{}\n", line);
  return fmt::format("#if __cplusplus >= {}L\n{}\n#endif\n", static_cast<int>(since), line);
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string as_word(std::string_view path) {
  std::string word(path);
  std::ranges::replace_if(word, [](char c) { return c == '/' || c == '.' || c == '+'; }, '_');
  return word;
}

std::string c_headers(const Contents& contents) {
  std::string text;
  for (const auto& [name, since] : contents.headers) {
    if (header_named(name) == nullptr) text += from(since, fmt::format("#include <{}>", name));
  }
  return text;
}

// features.h defines the macros of what has been seen.
std::string feature_macros(const Contents& contents) {
  std::string text =
      "#if defined(__cukiln_uses___cpp_lib) || defined(__cukiln_uses___GLIBCXX) || "
      "defined(__cukiln_uses__GLIBCXX)\n";
  for (const auto& [name, since] : contents.topics) text += from(since, "#define __cukiln_topic_" + as_word(name));
  for (const auto& [name, since] : contents.headers) text += from(since, "#define __cukiln_header_" + as_word(name));
  return text + "#include <cukiln/std/features.h>\n#endif\n";
}

enum class Gates : std::uint8_t { open, by_words };

std::string includes_of_topics(const Contents& contents, Gates gates) {
  std::string text = "#include <cukiln/std/config.h>\n";
  for (const Topic& topic : kTopics) {
    const auto visible = contents.topics.find(topic.name);
    if (visible == contents.topics.end()) continue;
    const std::string include =
        from(std::max(topic.since, visible->second), fmt::format("#include <cukiln/std/{}.h>", topic.name));
    if (gates == Gates::open) {
      text += include;
      continue;
    }
    const auto starts = split(topic.gates.empty() ? last_part(topic.name) : topic.gates, " ");
    text += fmt::format("#if defined(__cukiln_uses_{})\n{}#endif\n", fmt::join(starts, ") || defined(__cukiln_uses_"),
                        include);
  }
  return text;
}

// A header's topics are included by a file in one of these folders. Words such as `size` and `count` then change what
// the compiler reads, and so spoil its parsed headers, only in a source that has the word `std`.
constexpr std::string_view kAllTopics = "cukiln/std/all_of/";
constexpr std::string_view kUsedTopics = "cukiln/std/used_of/";

// The words of NVIDIA's headers open no gate, so CUB and Thrust get all that they include.
std::string choice_of_topics(std::string_view header) {
  return fmt::format(
      "#if defined(__cukiln_inside_cccl)\n#include <{1}{0}>\n#elif defined(__cukiln_uses_std)\n#include "
      "<{2}{0}>\n#endif\n",
      header, kAllTopics, kUsedTopics);
}

}  // namespace

std::optional<std::string> cxx_header(std::string_view name) {
  std::optional<Gates> gates;
  if (name.starts_with(kAllTopics)) {
    gates = Gates::open;
    name.remove_prefix(kAllTopics.size());
  } else if (name.starts_with(kUsedTopics)) {
    gates = Gates::by_words;
    name.remove_prefix(kUsedTopics.size());
  }
  if (header_named(name) == nullptr) return std::nullopt;

  Contents contents;
  add_header(contents, kPrelude, cxx11);
  add_header(contents, name, cxx11);
  if (gates) return includes_of_topics(contents, *gates);
  std::string text = c_headers(contents) + feature_macros(contents) + choice_of_topics(name);
  // The operator `<=>` needs this topic, and has no word that could open a gate.
  if (name == "compare") text += from(cxx20, "#include <cukiln/std/compare.h>");
  return text;
}

}  // namespace cukiln
