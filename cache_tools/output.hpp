// What the subcommands print, and the files that they write.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/entry.hpp"
#include "util/file.hpp"

namespace cukiln::tool {

/// JSON whose keys are printed in the order in which they were added.
using Object = nlohmann::ordered_json;

void print_line(const std::string& line);

/// Prints it on one line.
void print_json(const Object& json);

/// Columns as wide as their widest cells. The first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// Refuses a file to write that is one of `inputs`, or whose folder does not exist.
void check_output(const fs::path& path, const std::vector<std::string>& inputs);

/// Writes a file in one step, after `check_output`.
void write_output(const fs::path& path, std::string_view bytes, const std::vector<std::string>& inputs);

/// "3 modules, 1 host library".
std::string contents_text(std::size_t modules, std::size_t libraries);

/// The kernel's name, symbol, parameters and resources.
Object kernel_json(const KernelRecord& kernel);

/// `kernel_json`, with what `compile` and `warm` say of where it came from.
Object result_json(const Entry& entry, const KernelRecord& kernel, Origin origin);

/// What stands in the place of `result_json` for a kernel that has failed.
Object failure_json(const std::string& program, const std::string& kernel, const Target& target,
                    const std::string& error);

/// "saxpy<float>(const float* x, int n)".
std::string declaration(const KernelRecord& kernel);

/// What an entry was built from and for. Inputs are virtual paths.
Object entry_json(const Entry& entry);

}  // namespace cukiln::tool
