// The keys of the JSON objects are part of the command's interface, which scripts rely on.
#include "output.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "commands.hpp"
#include "util/text.hpp"

namespace cukiln::tool {
namespace {

// Only the fields of a struct have offsets.
enum class Offsets : std::uint8_t { omitted, shown };

Object parameters_json(const std::vector<Parameter>& parameters, Offsets offsets) {
  Object list = Object::array();
  for (const Parameter& parameter : parameters) {
    Object item{{"name", parameter.name}, {"type", parameter.type}, {"size", parameter.size}};
    if (offsets == Offsets::shown) item["offset"] = parameter.offset;
    if (!parameter.fields.empty()) item["fields"] = parameters_json(parameter.fields, Offsets::shown);
    list.push_back(std::move(item));
  }
  return list;
}

}  // namespace

void print_line(const std::string& line) {
  std::fwrite((line + "\n").data(), 1, line.size() + 1, stdout);
  std::fflush(stdout);
}

void print_json(const Object& json) { print_line(json.dump(-1, ' ', false, Object::error_handler_t::replace)); }

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void check_output(const fs::path& path, const std::vector<std::string>& inputs) {
  std::error_code error;
  if (std::ranges::any_of(inputs, [&](const std::string& input) { return fs::equivalent(input, path, error); })) {
    throw UsageError(fmt::format("-o {} would overwrite an input", path.native()));
  }
  if (fs::is_directory(path, error)) throw Error(fmt::format("cannot write {}: it is a folder", path.native()));
  if (!fs::is_directory(fs::absolute(path).parent_path(), error))
    throw Error(fmt::format("cannot write {}: its folder does not exist", path.native()));
}

void write_output(const fs::path& path, std::string_view bytes, const std::vector<std::string>& inputs) {
  check_output(path, inputs);
  try {
    // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    if (fs::is_other(path)) return write_all(Fd(::open(path.c_str(), O_WRONLY | O_CLOEXEC)), bytes, path);
    const fs::path file = fs::weakly_canonical(fs::absolute(path));
    write_file(file, bytes, file.parent_path());
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot write {}", error.what()));
  }
}

std::string contents_text(std::size_t modules, std::size_t libraries) {
  std::string text = fmt::format("{} {}", modules, modules == 1 ? "module" : "modules");
  if (libraries > 0) text += fmt::format(", {} host {}", libraries, libraries == 1 ? "library" : "libraries");
  return text;
}

Object kernel_json(const KernelRecord& kernel) {
  Object json{{"kernel", kernel.name},
              {"symbol", kernel.symbol},
              {"parameters", parameters_json(kernel.parameters, Offsets::omitted)}};
  fields(kernel.resources, [&](const char* name, std::uint32_t value) { json[name] = value; });
  return json;
}

Object result_json(const Entry& entry, const KernelRecord& kernel, Origin origin) {
  Object json = kernel_json(kernel);
  json.update({{"program", entry.program.name},
               {"arch", arch_name(entry.target)},
               {"output", output_name(entry.target.output)},
               {"origin", origin_name(origin)},
               {"key", entry.name}});
  return json;
}

Object failure_json(const std::string& program, const std::string& kernel, const Target& target,
                    const std::string& error) {
  return {{"kernel", kernel}, {"program", program}, {"arch", arch_name(target)}, {"origin", nullptr}, {"error", error}};
}

std::string declaration(const KernelRecord& kernel) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : kernel.parameters)
    parameters.emplace_back(trim(parameter.type + " " + parameter.name));
  return fmt::format("{}({})", kernel.name, list_text(parameters, parameters.size()));
}

Object entry_json(const Entry& entry) {
  const auto inputs_json = [](const std::vector<Input>& inputs) {
    Object list = Object::array();
    for (const Input& input : inputs)
      list.push_back({{"path", input.path}, {"digest", input.digest.empty() ? Object() : Object(input.digest)}});
    return list;
  };
  return {{"program", entry.program.name},
          {"arch", arch_name(entry.target)},
          {"output", output_name(entry.target.output)},
          {"compiler",
           {{"name", enum_name(entry.program.compiler)},
            {"version", version_text(entry.compiler.version)},
            {"build_id", entry.compiler.build_id}}},
          {"options", entry.program.options},
          {"source", entry.program.source},
          {"headers", inputs_json(entry.program.headers)},
          {"inputs", inputs_json(entry.inputs)}};
}

}  // namespace cukiln::tool
