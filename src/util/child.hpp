#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "util/file.hpp"

namespace cukiln {

/// The descriptor on which a `Child` finds its end of the socket.
inline constexpr int kChildSocket = 3;

/// The folder that holds cukiln's bin, lib and libexec.
const fs::path& install_dir();

/// The path of one of cukiln's own helper programs, which lie beside the library wherever it is installed.
fs::path helper_path(std::string_view name);

/// A helper process with a socket to it. It has a process group of its own and /dev/null as its standard streams, and
/// blocks the signals that a terminal or a supervisor sends. A `fork` child lets go of the ones that it inherits,
/// without ending them.
class Child {
 public:
  /// Starts `command`, whose first word is a path. A failure is a `std::system_error`.
  explicit Child(const std::vector<std::string>& command);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] int socket() const { return socket_.get(); }

  /// Whether it is still there to take a message.
  [[nodiscard]] bool is_listening() const;

  /// Ends the process if it still runs, and says how it ended: "signal 11 (Segmentation fault)".
  std::string finish();

 private:
  friend struct Children;
  pid_t pid_ = 0;
  Fd socket_;
};

}  // namespace cukiln
