// An entry is compared with a request in five steps: the program, the kernels and constants, the target, the compiler,
// and each input. The same code decides a hit and explains a miss, so the two cannot disagree.
#include "cache/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "cache/variants.hpp"
#include "model/virtual_path.hpp"
#include "util/digest.hpp"
#include "util/guarded.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The headers in which a bundle's variants of `program` differ; nothing if its index cannot be read.
std::optional<std::set<std::string>> disputed_headers_in(Layer& bundle, const ProgramKey& program) {
  // A module's name is a digest of its record, so the answer holds for any bundle that has these names.
  struct Answers : std::map<std::string, std::set<std::string>> {};
  const std::vector<std::string> names = bundle.list_namesakes(program.name);
  if (names.empty()) return std::nullopt;
  const std::string question = digest(encode(program, names));
  if (const auto answers = lock_process_wide<Answers>(); answers->contains(question)) return answers->at(question);

  std::vector<EntryPtr> modules;
  for (const std::string& name : names) {
    EntryPtr module = bundle.describe(name);
    if (!module) return std::nullopt;
    if (module->program == program) modules.push_back(std::move(module));
  }
  std::set<std::string> disputed = disputed_headers(modules);
  lock_process_wide<Answers>()->emplace(question, disputed);
  return disputed;
}

std::string options_only_in(std::vector<std::string> options, const std::vector<std::string>& others) {
  std::erase_if(options, [&](const std::string& option) { return has(others, option); });
  return options.empty() ? "none" : list_text(options);
}

enum class Wanted : std::uint8_t { first_difference, all_differences };

class Comparison {
 public:
  Comparison(const Entry& entry, const Query& query, const SearchedStore& store)
      : entry_(entry), query_(query), store_(store) {}

  std::vector<std::string> run(Wanted wanted) {
    compare_program();
    compare_symbols();
    compare_target();
    if (checks_toolchain()) compare_compiler();
    if (wanted == Wanted::first_difference && !differences_.empty()) return std::move(differences_);
    compare_inputs();
    if (!checks_toolchain()) compare_unseen_headers();
    if (entry_.folded_inputs && has_same_compiler_) compare_folded_inputs(*entry_.folded_inputs);
    return std::move(differences_);
  }

 private:
  [[nodiscard]] bool checks_toolchain() const { return store_.policy.checks_toolchain || query_.must_equal_new_build; }

  template <class... Values>
  void add(fmt::format_string<Values...> text, Values&&... values) {
    differences_.push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  void compare_program() {
    const ProgramKey& stored = entry_.program;
    const ProgramKey& wanted = query_.program;
    if (stored == wanted) return;
    if (is_of_other_release(stored, wanted)) return add("its operators are those of another release of cukiln");
    if (stored.name != wanted.name) add("the entry is of the program {}", stored.name);
    if (stored.source != wanted.source) add("the source {} differs", wanted.name);
    if (stored.compiler != wanted.compiler) add("the entry was built by {}", enum_name(stored.compiler));
    if (stored.links != wanted.links) add("the programs that it is linked with differ");
    compare_headers_in_memory(stored.headers, wanted.headers);
    if (stored.options != wanted.options) describe_options(stored.options, wanted.options);
  }

  void compare_headers_in_memory(const std::vector<Input>& stored, const std::vector<Input>& wanted) {
    std::set<std::string> differing;
    for (const Input& header : stored) {
      if (!has(wanted, header)) differing.insert(header.path);
    }
    for (const Input& header : wanted) {
      if (!has(stored, header)) differing.insert(header.path);
    }
    for (const std::string& header : differing) add("the header {} in memory differs", header);
  }

  void describe_options(const std::vector<std::string>& stored, const std::vector<std::string>& wanted) {
    const std::string added = options_only_in(wanted, stored);
    const std::string removed = options_only_in(stored, wanted);
    if (added == removed) return add("the options are in another order");
    add("the options differ: the request has {} where the entry has {}", added, removed);
  }

  void compare_symbols() {
    for (const std::string& kernel : query_.symbol_set.kernels) {
      if (entry_.kernel(kernel) == nullptr) add("the entry lacks the kernel {}", kernel);
    }
    for (const std::string& constant : query_.symbol_set.constants) {
      if (entry_.constant(constant) == nullptr) add("the entry lacks the constant {}", constant);
    }
    if (!differences_.empty()) return;
    if (std::string reason = query_.reason_to_reject(entry_); !reason.empty())
      differences_.push_back(std::move(reason));
  }

  // Whether the entry's own compiler would build this very code for the destination.
  [[nodiscard]] bool is_best_target() const {
    const Destination& destination = query_.destination;
    Target best = destination.target_for(entry_.compiler.version, entry_.compiler.archs).value_or(Target{});
    if (destination.is_device() && entry_.equals_specific_build) best.features = entry_.target.features;
    return entry_.target == best;
  }

  void compare_target() {
    const Destination& destination = query_.destination;
    bool suits = target_rank(entry_.name, destination) > 0;
    if (suits && destination.driver_version != 0) {
      if (!driver_loads(destination.driver_version, entry_.compiler.version, entry_.target.output)) {
        add("the entry was built with CUDA {}, which a driver for CUDA {} cannot load",
            version_text(entry_.compiler.version), version_text(destination.driver_version));
      }
      const bool must_be_best = checks_toolchain() && query_.can_compile;
      suits = !must_be_best || is_best_target();
    }
    if (!suits)
      add("the target differs: the entry is for {}, not {}", target_name(entry_.target),
          target_name(destination.target));
  }

  void compare_compiler() {
    if (entry_.revision != build_revision()) add("the entry was built by another release of cukiln");
    const CompilerRecord& ours = query_.compiler;
    if (ours.build_id.empty() && entry_.folded_inputs) add("there is no compiler to compare the entry's with");
    if (ours.build_id.empty()) return;
    has_same_compiler_ = ours.build_id == entry_.compiler.build_id;
    if (has_same_compiler_) return;
    add("the compiler differs: the entry is from {} (build {:.12}), not {} (build {:.12})",
        version_text(entry_.compiler.version), entry_.compiler.build_id,
        ours.version == 0 ? "this one" : version_text(ours.version), ours.build_id);
  }

  [[nodiscard]] bool is_compared(const Input& input) const {
    if (!checks_toolchain()) return is_user_path(input.path);
    // With no compiler there are no CUDA headers to compare, and with another one its difference says enough.
    return has_same_compiler_ || !is_toolchain_path(input.path);
  }

  // CUB alone has hundreds of headers to read, so a few threads share them.
  void compare_inputs() {
    constexpr std::size_t kInputsPerThread = 128;
    const std::vector<Input>& inputs = entry_.inputs;
    std::vector<std::optional<std::string>> digests(inputs.size());
    for_each_in_parallel(inputs.size(), kInputsPerThread, [&](std::size_t i) {
      if (is_compared(inputs[i])) digests[i] = query_.digest_at(inputs[i].path);
    });
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_compared(inputs[i])) compare_input(inputs[i], digests[i]);
    }
  }

  void compare_input(const Input& input, const std::optional<std::string>& now) {
    if (!now) return unchecked_.push_back(input.path);
    if (*now == input.digest) return;
    if (!checks_toolchain() && query_.may_differ_in_bundle(input)) return unchecked_.push_back(input.path);
    if (input.path == kPlacesPath)
      return add("the sources have moved, and the entry's line info names them by their paths");
    if (input.digest.empty()) return add("the header {} is new", input.path);
    if (!now->empty()) return add("the header {} differs", input.path);
    if (!checks_toolchain()) return absent_.push_back(input.path);
    add("the header {} is gone", input.path);
  }

  void compare_folded_inputs(const FoldedInputs& folded) {
    std::vector<Input> now;
    for (const std::string& path : folded.paths) now.push_back({path, query_.digest_at(path).value_or("")});
    if (fold_inputs(std::move(now)).digest != folded.digest) add("the headers of CUDA or of the system differ");
  }

  // A bundle may be deployed without headers, but then nothing tells its variants of the program apart.
  void compare_unseen_headers() {
    if (!absent_.empty() && !query_.are_headers_undeployed(entry_)) {
      for (const std::string& path : absent_) add("the header {} is gone", path);
      return;
    }
    if (!differences_.empty() || (absent_.empty() && unchecked_.empty())) return;
    const auto disputed = disputed_headers_in(*store_.layer, entry_.program);
    if (!disputed) return add("the bundle's index cannot be read");
    const auto add_if_disputed = [&](const std::string& path) {
      if (disputed->contains(path))
        add("the bundle has variants of the program that differ in the header {}, which is not here", path);
    };
    std::ranges::for_each(unchecked_, add_if_disputed);
    if (absent_.empty()) return;
    for (const Input& input : entry_.inputs) add_if_disputed(input.path);
  }

  const Entry& entry_;
  const Query& query_;
  const SearchedStore& store_;
  bool has_same_compiler_ = false;
  // The headers of a bundle's entry that are not on disk.
  std::vector<std::string> absent_;
  // The inputs that the request does not check.
  std::vector<std::string> unchecked_;
  std::vector<std::string> differences_;
};

}  // namespace

std::uint32_t target_rank(const std::string& entry_name, const Destination& destination) {
  const auto target = target_of_entry(entry_name);
  if (!target) return 0;
  if (destination.is_device()) return fitness(*target, destination.target.sm);
  if (*target == destination.target) return std::numeric_limits<std::uint32_t>::max();
  // A bundle's architectures were named too, so it may stand in for the target that flags chose.
  return destination.device_sm == 0 ? 0 : fitness(*target, destination.device_sm);
}

bool is_hit(const Entry& entry, const Query& query, const SearchedStore& store) {
  return Comparison(entry, query, store).run(Wanted::first_difference).empty();
}

std::vector<std::string> differences(const Entry& entry, const Query& query, const SearchedStore& store) {
  return Comparison(entry, query, store).run(Wanted::all_differences);
}

}  // namespace cukiln
