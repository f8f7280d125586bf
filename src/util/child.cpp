// Helpers are started with `posix_spawn`, which does not copy the memory of a large process and runs none of the
// application's `fork` handlers. A table of the living ones lets a `fork` child close its copies of their sockets.
#include "util/child.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <set>
#include <utility>

#include "util/guarded.hpp"
#include "util/text.hpp"

namespace cukiln {

// A helper ends when its socket hangs up, which it cannot while a `fork` child holds a copy of our end.
struct Children : std::set<Child*> {
  Children() {
    on_fork_child([] {
      const auto children = lock_process_wide<Children>();
      for (Child* child : *children) {
        child->pid_ = 0;
        child->socket_ = Fd();
      }
    });
  }
};

namespace {

const pid_t loading_process = ::getpid();

// The folder above that of the library or program which holds this code.
fs::path find_install_root() {
  Dl_info info{};
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&helper_path), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code error;
  const bool is_main_program = *object->l_name == '\0';
  const fs::path self = fs::canonical(is_main_program ? "/proc/self/exe" : object->l_name, error);
  return self.parent_path().parent_path();
}

// It is found as the library loads, since the library's path may be relative to a working directory that changes later.
// It is never destroyed, since other threads may use it during exit.
const fs::path& install_root = *new fs::path(find_install_root());

std::vector<char*> environment_for(Preloads preloads) {
  std::vector<char*> variables;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const bool is_preload = std::string_view(*variable).starts_with("LD_PRELOAD=");
    if (!is_preload || preloads == Preloads::inherited) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

// Returns the number of an error, or 0.
int spawn(pid_t& pid, const std::vector<std::string>& command, Preloads preloads, const Fd& socket, const Fd& errors) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  // This comes first, since its descriptor may be the one that the socket gets.
  ::posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, socket.get(), kChildSocket);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  // These are the caller's to act on, and reach the helper too until it has left the caller's process group.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2}) ::sigaddset(&signals, number);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const int error = ::posix_spawn(&pid, argv[0], &actions, &attributes, argv.data(), environment_for(preloads).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

Ending ending_of(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return {.text = fmt::format("status {}", WEXITSTATUS(wait_status))};
  const int number = WTERMSIG(wait_status);
  return {.signal = number, .text = fmt::format("signal {} ({})", number, ::strsignal(number))};
}

}  // namespace

bool is_fork_child() {
  if (::getpid() != loading_process) return true;
  // The kernel's flags are the seventh field after the command's name, which is in parentheses.
  constexpr std::size_t kFlagsField = 6;
  constexpr std::uint64_t kForkedWithoutExec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  const std::string after_name = status.substr(status.rfind(')') + 1);
  const std::vector<std::string_view> fields = split(trim(after_name), " ");
  return fields.size() > kFlagsField && (parse_unsigned(fields[kFlagsField]).value_or(0) & kForkedWithoutExec) != 0;
}

const fs::path& install_dir() { return install_root; }

fs::path helper_path(std::string_view name) { return install_root / "libexec" / "cukiln" / name; }

Child::Child(const std::vector<std::string>& command, Preloads preloads) {
  // A `fork` at this time would copy the helper's end of the socket, and the copy would hide its death from us.
  const ForkGuard no_fork;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno(command.front());
  socket_ = Fd(ends[0]);
  const Fd their_end(ends[1]);
  errors_ = Fd(::memfd_create("errors", MFD_CLOEXEC));
  if (!socket_ || !their_end || !errors_) throw_errno(command.front());
  errno = spawn(pid_, command, preloads, their_end, errors_);
  if (errno != 0) throw_errno(command.front());
  lock_process_wide<Children>()->insert(this);
}

Child::~Child() {
  finish();
  // A `fork` between these two steps would keep a copy of the socket that nothing closes.
  const ForkGuard no_fork;
  lock_process_wide<Children>()->erase(this);
  socket_ = Fd();
}

bool Child::is_listening() const {
  pollfd watch{socket_.get(), POLLIN, 0};
  return socket_ && ::poll(&watch, 1, 0) == 0;
}

std::string Child::last_errors() const {
  constexpr off_t kMostShown = 1000;
  const off_t size = ::lseek(errors_.get(), 0, SEEK_END);
  std::string text(kMostShown, '\0');
  const ssize_t count = ::pread(errors_.get(), text.data(), text.size(), std::max<off_t>(size - kMostShown, 0));
  text.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return std::string(trim(text));
}

Ending Child::finish() {
  const pid_t pid = std::exchange(pid_, 0);
  int status = 0;
  // The application may have reaped it, and then the number may be another process's.
  pid_t reaped = pid == 0 ? -1 : ::waitpid(pid, &status, WNOHANG);
  if (reaped == 0) {
    ::kill(-pid, SIGKILL);
    do {
      reaped = ::waitpid(pid, &status, 0);
    } while (reaped < 0 && errno == EINTR);
  }
  Ending ending = reaped > 0 ? ending_of(status) : Ending{.text = "an unknown status"};
  if (const std::string errors = last_errors(); !errors.empty())
    ending.text += fmt::format(" after printing `{}`", errors);
  return ending;
}

}  // namespace cukiln
