// Messages over a stream socket: each is its length in 8 bytes, then its bytes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

/// Called each `kPollInterval` while a transfer is held up. It gives up by throwing.
using Waiting = std::function<void()>;

/// Returns false if the other end is gone; that raises no SIGPIPE.
bool send_message(int socket, std::string_view message, const Waiting& waiting);

/// Returns nothing if the other end is gone.
std::optional<std::string> receive_message(int socket, const Waiting& waiting);

}  // namespace cukiln
