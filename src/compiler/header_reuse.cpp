// NVRTC can save its state after the head of a source, as a precompiled header or PCH, and start later compiles from
// there. It cannot be trusted to say when that is right: it does not notice that a header has changed. So:
//
//   - The store has a list of variants for each head and set of flags. A variant is a PCH with the lookups that were
//     made up to that point, and it is used only if they all have the same replies now.
//   - A compile that finds none makes one as it goes, if the headers turn out to be costly.
//   - If a run with a PCH goes wrong in any way that the source does not explain, it is repeated without.
//
// Two things are missing from a PCH, and are made up for here. One is the warnings about the headers, which the variant
// keeps. The other is the first function or variable that was defined, from whose name NVRTC derives the symbols of
// anonymous namespaces and statics; see `kFirstDefinition`.
#include "compiler/header_reuse.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/diagnostics.hpp"
#include "compiler/lookup_trace.hpp"
#include "compiler/stored_work.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::uint32_t kFirstWithPch = 12080;

// It lies in the source's folder, so that its includes are found as the source's are.
constexpr std::string_view kHeadPath = "/<source>/__cukiln_head.cuh";

// The symbols of statics hold the name of the compiled file, and some are made as the head is parsed. So that name is
// the same for all programs. Messages and line info follow the `#line`s, and still have the real one.
constexpr std::string_view kWholePath = "/<source>/__cukiln.cu";

constexpr std::string_view kFirstDefinitionPath = "/<cukiln>/first_definition.cuh";

// NVRTC takes the CRC-32 of the first name that it sees defined, and after a PCH that is the first name in the tail.
// These two have the same CRC-32. One comes before all headers, and the other after a PCH. Neither reaches the binary.
constexpr std::string_view kFirstDefinition = R"(extern "C" __attribute__((device)) void __cukiln_first_wcgygz() {})";
constexpr std::string_view kFirstAfterPch = R"(extern "C" __attribute__((device)) void __cukiln_after_jgqvyb() {})";

// The number of NVRTC's warnings about why it made no PCH.
constexpr std::string_view kNoPchWarnings = "--diag-suppress=20283";

// NVRTC says this once, after the first warning.
constexpr std::string_view kRemark =
    "Remark: The warnings can be suppressed with \"-diag-suppress <warning-number>\"\n\n";

// A log, on either side of the line in which NVRTC says that it makes or uses a PCH.
struct DividedLog {
  std::string before;
  std::string after;
};

// `verb` is "creating" or "using". The line names the PCH by a digest, so no text of the user's can imitate it.
std::optional<DividedLog> divide_log(const CompileJob& job, std::string_view verb, const std::string& log) {
  const std::string ending = fmt::format(": {} precompiled header file \"{}\"\n", verb, job.pch.path);
  const std::size_t at = log.find(ending);
  if (at == std::string::npos) return std::nullopt;
  return DividedLog{.before = log.substr(0, log.rfind('\n', at) + 1), .after = log.substr(at + ending.size())};
}

// Whether a run succeeded, or failed only by errors at lines of the source or in the assembler.
bool is_explained_by_source(const CompileJob& job, const BuildResult& result) {
  if (result.error.empty()) return true;
  const auto is_unexplained = [&](const Diagnostic& diagnostic) {
    const bool has_origin = diagnostic.line != 0 || diagnostic.text.starts_with("ptxas");
    const bool is_compilers_fault =
        contains(diagnostic.message, job.pch.path) || contains(diagnostic.text, "internal error");
    return (diagnostic.is_error && (!has_origin || is_compilers_fault));
  };
  const Log log(result.log);
  return std::ranges::any_of(log.diagnostics, &Diagnostic::is_error) &&
         std::ranges::none_of(log.diagnostics, is_unexplained);
}

// Linked code would hold the two definitions above, as would code for a debugger, and a user's own PCH excludes ours.
bool can_have_pch(const Compilation& compilation, const Unit& unit, const NvrtcInput& input) {
  const auto excludes_pch = [](const std::string& flag) {
    return flag == "--device-debug" || (!is_for_preprocessor(flag) && contains(flag, "pch"));
  };
  return compilation.compiler().version >= kFirstWithPch && !unit.is_relocatable &&
         unit.target.output != Output::ltoir && std::ranges::none_of(input.options, excludes_pch);
}

class SplitCompile {
 public:
  SplitCompile(Compilation& compilation, CompileJob job, SourceSplit split, const RunLabel& label,
               const FetchFile& fetch)
      : compilation_(compilation), job_(std::move(job)), split_(std::move(split)), label_(label), fetch_(fetch) {
    std::vector<std::string>& options = job_.input.options;
    options.insert(options.begin(),
                   {fmt::format("{}{}", kPreInclude, kFirstDefinitionPath), std::string(kNoPchWarnings)});
    // The seed would matter only if nothing were defined.
    std::erase_if(options, [](const std::string& flag) { return flag.starts_with("--frandom-seed"); });
    job_.input.path = kWholePath;
    job_.input.source = {};
    key_ = work_key(compilation, "parsed headers", compilation.worker().pch_layout(), options, job_.input.folders,
                    split_.head_key);
  }

  BuildResult run() {
    ReuseStore* const store = compilation_.request().reuse;
    if (store == nullptr || compilation_.worker().pch_layout() == 0) return run_without_pch();
    const HeaderVariants variants(*store, key_);
    if (const std::optional<HeaderVariant> variant = variants.find(fetch_)) {
      CompileJob job = job_for(PchAction::use);
      const std::string name = variants.key_of(*variant);
      if (compilation_.worker().has_pch(job, name)) return use(job, name, variant->log);
      job.pch.packed = store->get(name).value_or("");
      if (!job.pch.packed.empty()) return use(job, name, variant->log);
    }
    if (job_.pch.are_headers_cheap && !job_.pch.expects_more) return run_without_pch();
    const WorkClaim claim(key_);
    return claim.is_held() ? create(variants) : run_without_pch();
  }

 private:
  [[nodiscard]] CompileJob job_for(PchAction action) const {
    CompileJob job = job_;
    job.input.source = fmt::format("#include \"{}\"\n#pragma nv_hdrstop\n{}\n{}", kHeadPath,
                                   action == PchAction::use ? kFirstAfterPch : "", split_.tail);
    job.pch.action = action;
    job.pch.path = fmt::format("/__nv_{}.pch", key_);
    return job;
  }

  BuildResult run_job(const CompileJob& job, const RunLabel& label, const FetchFile& fetch) {
    return compilation_.run(job, label, [&](const std::string& path) -> FileReply {
      if (path != kHeadPath && path != kFirstDefinitionPath) return fetch(path);
      ++own_lookups_;
      return {.identity = path, .text = path == kHeadPath ? split_.head : fmt::format("{}\n", kFirstDefinition)};
    });
  }

  BuildResult run_without_pch() { return run_job(job_for(PchAction::none), label_, fetch_); }

  // Returns nothing if the worker died or ran out of memory, of which the PCH may be the cause.
  std::optional<BuildResult> try_job(const CompileJob& job, const RunLabel& label, const FetchFile& fetch) {
    try {
      return run_job(job, label, fetch);
    } catch (const CompileError&) {
      compilation_.worker().restart();
      return std::nullopt;
    }
  }

  BuildResult use(const CompileJob& job, const std::string& name, const std::string& log_of_headers) {
    const std::string reason = fmt::format("{}, with its headers already parsed", label_.reason);
    auto result = try_job(job, {.tool = label_.tool, .subject = label_.subject, .reason = reason}, fetch_);
    const auto log = result ? divide_log(job, "using", result->log) : std::nullopt;
    if (log && is_explained_by_source(job, *result)) {
      compilation_.worker().name_pch(name);
      const bool has_remark = contains(log_of_headers, kRemark);
      result->log = log_of_headers + (has_remark ? replace_all(log->after, kRemark, "") : log->after);
      return std::move(*result);
    }
    compilation_.worker().name_pch({});
    BuildResult plain = run_without_pch();
    if (plain.error.empty()) compilation_.request().reuse->discard(name);
    return plain;
  }

  BuildResult create(const HeaderVariants& variants) {
    const CompileJob job = job_for(PchAction::create);
    std::vector<Lookup> lookups;
    auto result = try_job(job, label_, traced(fetch_, lookups));
    if (!result || !is_explained_by_source(job, *result)) return run_without_pch();
    const auto log = divide_log(job, "creating", result->log);
    if (!log) return std::move(*result);
    result->log = log->before + log->after;
    PchResult pch = std::exchange(result->pch, {});
    if (!pch.packed.empty()) {
      lookups.resize(pch.lookups_in_headers - own_lookups_);
      HeaderVariant variant{.lookups = std::move(lookups), .log = log->before};
      compilation_.worker().name_pch(variants.key_of(variant));
      variants.add(std::move(variant), std::move(pch.packed));
    }
    return std::move(*result);
  }

  Compilation& compilation_;
  /// Without its source.
  CompileJob job_;
  SourceSplit split_;
  const RunLabel& label_;
  const FetchFile& fetch_;
  std::string key_;
  /// The lookups of the two files that are answered here, both of which come before the end of the head.
  std::size_t own_lookups_ = 0;
};

}  // namespace

BuildResult compile_split(Compilation& compilation, const Unit& unit, const CompileJob& job,
                          std::optional<SourceSplit> split, const RunLabel& label, const FetchFile& fetch) {
  if (!split || !can_have_pch(compilation, unit, job.input)) return compilation.run(job, label, fetch);
  return SplitCompile(compilation, job, std::move(*split), label, fetch).run();
}

}  // namespace cukiln
