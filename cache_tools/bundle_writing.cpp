// `cukiln bundle create`, `merge` and `sign`.
#include <fmt/format.h>

#include <fstream>

#include "build.hpp"
#include "bundle/merge.hpp"
#include "bundle/reader.hpp"
#include "bundle/writer.hpp"
#include "output.hpp"
#include "util/text.hpp"

namespace cukiln::tool {
namespace {

// A slip in `-o` must not cost a key or a source. A damaged bundle still starts as a zip does.
void check_bundle_output(const std::string& path, const std::vector<std::string>& inputs) {
  check_output(path, inputs);
  if (!fs::is_regular_file(path) || fs::is_empty(path)) return;
  std::string start(2, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), 2);
  if (start != "PK") throw UsageError(fmt::format("-o {} would overwrite a file that is not a bundle", path));
}

void reuse_older_bundles(const Arguments& arguments) {
  std::vector<fs::path> paths;
  if (fs::is_regular_file(arguments.out) && !fs::is_empty(arguments.out)) paths.push_back(fs::absolute(arguments.out));
  for (const std::string& path : arguments.reuse) paths.push_back(fs::absolute(path));
  Configuration::current()->offer_older_bundles(paths);
}

// A file that already has these bytes keeps its time, so that a build system does not redo what follows from it.
void write_if_changed(const fs::path& path, const std::string& bytes) {
  std::error_code error;
  const bool is_unchanged = fs::file_size(path, error) == bytes.size() && read_file(path, bytes.size()) == bytes;
  if (!is_unchanged) write_output(path, bytes, {});
}

// Returns what to tell the user.
std::string write_contents(const std::string& out, const BundleContents& contents) {
  // With more shards than batches, some parts are empty.
  const bool is_part = contents.part.count != 0;
  if (contents.entries.empty() && contents.libraries.empty() && !is_part)
    throw Error(fmt::format("{} was not written, since there is no kernel to put in it", out));
  const WrittenBundle written = write_bundle(contents);
  write_if_changed(out, written.bytes);
  return fmt::format("wrote {}: {}, {}", out, contents_text(written.modules, written.libraries),
                     size_text(written.bytes.size()));
}

}  // namespace

int bundle_create(const Arguments& arguments) {
  check_bundle_output(arguments.out, arguments.files);
  reuse_older_bundles(arguments);
  const BuildResult result = build_plans(arguments, Purpose::bundle);
  if (result.has_failed) throw Error(fmt::format("{} was not written, since kernels failed", arguments.out));
  const std::string summary = write_contents(arguments.out, result.contents);
  if (!arguments.json) print_line(summary);
  return 0;
}

int bundle_merge(const Arguments& arguments) {
  check_bundle_output(arguments.out, arguments.files);
  std::vector<NamedBundle> bundles;
  for (const std::string& file : arguments.files) bundles.push_back({file, open_trusted_bundle(file)->contents()});
  const std::string summary = write_contents(arguments.out, merge_bundles(bundles));
  if (arguments.json) print_json({{"bundle", arguments.out}, {"merged", arguments.files}});
  if (!arguments.json) print_line(summary);
  return 0;
}

int bundle_sign(const Arguments& arguments) {
  const std::string& file = arguments.files.front();
  const std::string& out = arguments.out.empty() ? file : arguments.out;
  BundleReader reader(file);
  check_bundle_output(out, {arguments.private_key});
  // An error would quote the path, and so put the key in a log.
  if (contains(arguments.private_key, "PRIVATE KEY--"))
    throw UsageError("--key takes the path of a key, and not its text; /dev/stdin reads it from a pipe");
  const PrivateKey key(arguments.private_key);
  const fs::perms mode = fs::status(file).permissions();
  write_output(out, reader.signed_by(key), {});
  if (arguments.out.empty()) fs::permissions(file, mode);
  if (arguments.json) print_json({{"bundle", out}, {"signed_by", key.public_key().text()}});
  if (!arguments.json) print_line(fmt::format("{}: signed by {}", out, key.public_key().text()));
  return 0;
}

}  // namespace cukiln::tool
