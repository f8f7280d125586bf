// A version of a file is known by its stamp: its device, inode, size and time of change. The zip's directory is read
// once for each stamp, and shared. All I/O runs under the watchdog.
#include "bundle/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <cukiln/error.hpp>
#include <tuple>

#include "util/shared_values.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

std::string stamp_of(const struct stat& status) {
  return fmt::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

// Unlike the stamp, this stays the same when the file is renamed or removed.
auto last_write_of(const struct stat& status) {
  return std::tuple(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

Fd open_file(const fs::path& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw FormatError(std::strerror(errno));
  return file;
}

// The last owner closes the file under the watchdog, since closing can hang as well.
std::shared_ptr<const Fd> share(Fd file, const fs::path& place) {
  const auto close = [place](const Fd* open) { clean_up_watched(place, [open] { delete open; }); };
  return {new Fd(std::move(file)), close};
}

}  // namespace

// What the users of one version of a file have in common.
struct BundleFile::Version {
  Version(const Fd& file, const struct stat& status)
      : status(status), stamp(stamp_of(status)), zip(file, static_cast<std::uint64_t>(status.st_size)) {}

  struct stat status;
  std::string stamp;
  ZipReader zip;
  /// One descriptor serves all who named this version, and closes with the last of them.
  Guarded<std::weak_ptr<const Fd>> descriptor;
};

BundleFile::BundleFile(fs::path path, Discovery discovery) : path_(std::move(path)), discovery_(discovery) {
  std::tie(version_, descriptor_) = get_watched(place(), [path = path_, discovery] {
    Fd file = open_file(path);
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) throw FormatError(std::strerror(errno));
    if (!S_ISREG(status.st_mode)) throw FormatError("it is not a file");
    const auto version = process_wide<SharedValues<Version>>().obtain(
        stamp_of(status), [&] { return std::make_shared<Version>(file, status); });
    if (discovery == Discovery::in_folder) return std::pair(version, std::shared_ptr<const Fd>());

    const auto shared = version->descriptor.lock();
    std::shared_ptr<const Fd> descriptor = shared->lock();
    if (!descriptor) *shared = descriptor = share(std::move(file), path);
    return std::pair(version, descriptor);
  });
}

// If the file has been overwritten, the old offsets lead to wrong bytes, which fail the zip's checksum or the index's.
std::string BundleFile::read(const std::string& member, std::uint64_t limit) const {
  return get_watched(place(), [path = path_, version = version_, descriptor = descriptor_, member, limit] {
    if (descriptor) return version->zip.read(*descriptor, member, limit);
    return version->zip.read(open_file(path), member, limit);
  });
}

std::vector<ZipMember> BundleFile::members() const { return version_->zip.members(); }

bool BundleFile::has_changed() const {
  return get_watched(place(), [path = path_, stamp = stamp()] {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && stamp_of(status) != stamp;
  });
}

bool BundleFile::was_overwritten() const {
  return get_watched(place(), [version = version_, descriptor = descriptor_] {
    struct stat status{};
    return ::fstat(descriptor->get(), &status) != 0 || last_write_of(status) != last_write_of(version->status);
  });
}

const std::string& BundleFile::stamp() const { return version_->stamp; }

fs::path BundleFile::place() const { return discovery_ == Discovery::in_folder ? path_.parent_path() : path_; }

}  // namespace cukiln
