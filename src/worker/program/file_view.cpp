// The worker program defines `fopen`, `stat`, `mkstemp` and `time` itself, and exports them, so NVRTC calls these in
// place of the C library's. With no view active, the first three do what the C library's do.
#include "worker/program/file_view.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio_ext.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <cukiln/export.hpp>

namespace cukiln {
namespace {

FileView* active_view = nullptr;

// NVRTC also looks for its own built-in files, in the working directory, which is the root.
bool may_be_callers_file(const std::string& path) {
  return path.size() > 1 && path.starts_with('/') && !path.starts_with("/__nv_");
}

}  // namespace

FileView::FileView(const NvrtcInput& input, FetchFile fetch, PchFiles* pch)
    : input_(input), fetch_(std::move(fetch)), pch_(pch) {
  files_[input.path] = {.identity = "source", .text = input.source};
  active_view = this;
}

FileView::~FileView() { active_view = nullptr; }

const FileReply& FileView::find(const std::string& path) {
  const auto [found, is_new] = files_.try_emplace(path);
  if (is_new && may_be_callers_file(path)) {
    found->second = fetch_(path);
    ++fetch_count_;
  }
  errno = ENOENT;
  return found->second;
}

std::optional<std::FILE*> FileView::open(const std::string& path, const char* mode) {
  if (const auto stream = pch_ == nullptr ? std::nullopt : pch_->open(path, mode, fetch_count_)) return stream;
  if (*mode != 'r') return std::nullopt;
  const FileReply& file = find(path);
  if (file.identity.empty()) return nullptr;
  std::FILE* stream = ::fmemopen(const_cast<char*>(file.text.data()), file.text.size(), "r");
  // NVRTC reads by the character, and taking a lock for each would add an eighth to a small compile.
  if (stream != nullptr) ::__fsetlocking(stream, FSETLOCKING_BYCALLER);
  return stream;
}

int FileView::describe(const std::string& path, struct stat& status) {
  status = {};
  std::string identity = path;
  if (std::ranges::find(input_.folders, path) != input_.folders.end()) {
    status.st_mode = S_IFDIR | 0555;
  } else if (pch_ != nullptr && pch_->is_pch(path)) {
    status.st_mode = S_IFREG | 0644;
  } else {
    const FileReply& file = find(path);
    if (file.identity.empty()) return -1;
    identity = file.identity;
    status.st_mode = S_IFREG | 0444;
    status.st_size = static_cast<off_t>(file.text.size());
  }
  status.st_dev = 1;
  status.st_nlink = 1;
  // NVRTC compares inodes for `#pragma once`, and a precompiled header takes them to other compiles.
  status.st_ino = std::hash<std::string>()(identity);
  return 0;
}

}  // namespace cukiln

// The C library's functions, as NVRTC finds them in this program. The asm labels keep clear of the system's
// declarations.
extern "C" {

CUKILN_API std::FILE* view_fopen(const char* path, const char* mode) __asm__("fopen");
CUKILN_API std::FILE* view_fopen64(const char* path, const char* mode) __asm__("fopen64");
CUKILN_API int view_stat(const char* path, struct stat* status) __asm__("stat");
CUKILN_API int view_xstat(int version, const char* path, struct stat* status) __asm__("__xstat");
CUKILN_API int view_mkstemp(char* pattern) __asm__("mkstemp");
CUKILN_API std::time_t view_time(std::time_t* result) __asm__("time");

std::FILE* view_fopen(const char* path, const char* mode) {
  static const auto real = reinterpret_cast<decltype(&view_fopen)>(::dlsym(RTLD_NEXT, "fopen"));
  const auto stream = cukiln::active_view == nullptr ? std::nullopt : cukiln::active_view->open(path, mode);
  return stream ? *stream : real(path, mode);
}

std::FILE* view_fopen64(const char* path, const char* mode) { return view_fopen(path, mode); }

int view_stat(const char* path, struct stat* status) {
  return cukiln::active_view != nullptr ? cukiln::active_view->describe(path, *status)
                                        : ::fstatat(AT_FDCWD, path, status, 0);
}

int view_xstat(int /*version*/, const char* path, struct stat* status) { return view_stat(path, status); }

// From 13.1 on, this is how NVRTC makes the scratch file of a precompiled header, in a folder that only root can write.
int view_mkstemp(char* pattern) {
  const bool has_pch = cukiln::active_view != nullptr && cukiln::active_view->has_pch();
  return has_pch ? cukiln::PchFiles::open_scratch_file() : ::mkostemp(pattern, 0);
}

// `__DATE__` and `__TIME__` would make each build of the same inputs differ.
std::time_t view_time(std::time_t* result) {
  if (result != nullptr) *result = 0;
  return 0;
}
}
