// `cukiln compile`. All the builds run at once, and their results are printed afterwards, in the order of the command
// line.
#include <fmt/format.h>

#include <iostream>
#include <set>

#include "output.hpp"
#include "request.hpp"
#include "resolve/resolve.hpp"
#include "source/user_files.hpp"
#include "util/log.hpp"

namespace cukiln::tool {
namespace {

// With several targets, "k.cubin" becomes "k.sm_80.cubin".
fs::path output_path(const fs::path& out, const Request& request, const Target& target) {
  if (request.destinations.size() == 1) return out;
  return out.parent_path() /
         fmt::format("{}.{}{}", out.stem().native(), arch_spelling(target), out.extension().native());
}

void print_result(const Arguments& arguments, const Found& found, const std::string& name, const std::string& log) {
  const KernelRecord& kernel = *found.entry->kernel(name);
  if (arguments.json) {
    Object json = result_json(*found.entry, kernel, found.origin);
    json["log"] = log;
    return print_json(json);
  }
  const Resources& used = kernel.resources;
  const std::string resources = used.registers == 0
                                    ? ""
                                    : fmt::format(", {} registers, {} B shared, {} B spilled", used.registers,
                                                  used.static_shared_bytes, used.spill_store_bytes);
  print_line(fmt::format("{}  {}: {}{}", declaration(kernel), arch_spelling(found.entry->target),
                         origin_name(found.origin), resources));
}

// The kernel's name is empty if the command asks for all those that are not templates.
void print_json_failures(const Request& request, const SymbolSet& asked, const Target& target,
                         const std::string& error) {
  if (asked.kernels.empty()) print_json(failure_json(request.program.name(), "", target, error));
  for (const std::string& kernel : asked.kernels)
    print_json(failure_json(request.program.name(), kernel, target, error));
}

}  // namespace

int compile(const Arguments& arguments) {
  const Request request(arguments);
  Assignment assignment{request.program.name(), [&] { return request.program.state().recipe; }, request.kernels,
                        request.destinations};
  if (!arguments.out.empty()) {
    // One file holds one module, so the kernels are built together.
    assignment.kernels = {{}};
    for (const SymbolSet& kernel : request.kernels) assignment.kernels.front().merge(kernel);
  }
  std::map<std::pair<const Destination*, const SymbolSet*>, std::pair<Found, std::exception_ptr>> results;
  build_in_batches({&assignment, 1}, BuildJob(Priority::ahead_of_time, 0), [&](const Built& built) {
    results[{&built.destination, &built.symbol_set}] = {built.found, built.error};
  });

  int status = 0;
  // Several targets often give the same error or the same warnings, which are printed once.
  std::set<std::string> printed;
  for (const auto& [subject, result] : results) {
    const auto& [destination, symbol_set] = subject;
    const auto& [found, error] = result;
    std::vector<std::string> names;
    if (!error) names = kernel_names(*found.entry, *symbol_set);
    if (names.empty()) {
      const std::string message =
          error ? message_of(error)
                : request.program.name() + " has no kernel that is not a template; name an instance with -k";
      if (printed.insert(message).second) log_line(message);
      if (arguments.json) print_json_failures(request, *symbol_set, destination->target, message);
      status = 1;
      continue;
    }
    const StoreSearch search(recipe_of(request.program), *destination);
    const std::string log = search.display(found.entry->log);
    if (!log.empty() && printed.insert(log).second) std::cerr << log;
    if (!arguments.out.empty()) {
      write_output(output_path(arguments.out, request, found.entry->target), found.entry->data,
                   files_on_disk(*recipe_of(request.program).snapshot, *found.entry));
    }
    for (const std::string& name : names) {
      report_use(search, found, {.kernels = {name}});
      print_result(arguments, found, name, log);
    }
  }
  return status;
}

}  // namespace cukiln::tool
