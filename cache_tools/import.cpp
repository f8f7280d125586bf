#include "manifest/import.hpp"

#include <iostream>

#include "commands.hpp"
#include "output.hpp"
#include "util/log.hpp"

namespace cukiln::tool {

int import_manifest(const Arguments& arguments) {
  const Import result = import_build(
      arguments.files.front(), arguments.out.empty() ? fs::current_path() : fs::absolute(arguments.out).parent_path());
  if (!arguments.out.empty()) write_output(arguments.out, result.manifest, arguments.files);
  if (arguments.json) {
    print_json({{"manifest", result.manifest}, {"notes", result.notes}});
    return 0;
  }
  if (arguments.out.empty()) std::cout << result.manifest;
  for (const std::string& note : result.notes) log_line(note);
  return 0;
}

}  // namespace cukiln::tool
