// Any text has a host view, and a skeleton that it matches with the holes where they were found. It can be pruned.
#include "dialect/host_view.hpp"

#include <cstdint>
#include <cstdlib>

#include "dialect/host_pruning.hpp"
#include "util/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using cukiln::HostText;
  const std::string source(reinterpret_cast<const char*>(data), size);
  const std::string marked = "# 1 \"a.cu\"\n" + source;
  const auto is_user = [](const std::string& path) { return path.ends_with(".cu"); };
  const HostText text(marked, is_user, HostText::Scope::user_and_cuda_files);
  const HostText with_placeholder(cukiln::replace_all(marked, "77", cukiln::kLinePlaceholder), is_user,
                                  HostText::Scope::user_files);
  cukiln::HostView view(text);
  view.use_line_table(with_placeholder);
  if (view.render().empty() || view.digest_without_lines().empty()) std::abort();

  const cukiln::Skeleton skeleton = cukiln::skeleton_of(source, view.dropped_bodies()[0]);
  const auto holes = cukiln::match_skeleton(source, skeleton);
  if (!holes || cukiln::encode(*holes) != cukiln::encode(skeleton.holes)) std::abort();

  if (cukiln::without_unused_declarations("# 1 \"a.cu\"\n# 1 \"a.h\"\n" + source, is_user).empty()) std::abort();
  return 0;
}
