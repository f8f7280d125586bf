// The program `network`, which makes HTTP requests and TLS connections for the library. network_jobs.hpp has its
// messages. It ends as soon as its caller has gone.
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <thread>

#include "cache/remote/program/http_client.hpp"
#include "cache/remote/program/tunnel.hpp"
#include "util/channel.hpp"
#include "util/child.hpp"
#include "util/helper_start.hpp"

namespace cukiln {
namespace {

bool wait_for(short event, std::chrono::milliseconds time) {
  pollfd watch{kChildSocket, event, 0};
  return ::poll(&watch, 1, static_cast<int>(time.count())) > 0;
}

// The main thread may be stuck in a name lookup or a handshake, so a second one watches for the caller's end.
void end_with_caller() {
  std::thread([] {
    wait_for(POLLRDHUP, std::chrono::milliseconds(-1));
    std::_Exit(0);
  }).detach();
}

template <class Job>
Job receive() {
  const std::optional<std::string> message = receive_message(kChildSocket, [] {});
  if (!message) std::_Exit(0);
  return decode<Job>(*message);
}

void send_report(const NetworkReport& report) {
  send_message(kChildSocket, encode(report), [] {});
}

void serve_http() {
  HttpClient client;
  try {
    while (wait_for(POLLIN, kNetworkIdleLife)) send_report(client.run(receive<HttpJob>(), send_report));
  } catch (const std::runtime_error& error) {
    send_report({.is_final = true, .error = error.what()});
  }
}

void serve_tunnel() {
  std::optional<Tunnel> tunnel;
  try {
    tunnel.emplace(receive<TunnelJob>());
  } catch (const std::runtime_error& error) {
    return send_report({.is_final = true, .error = error.what()});
  }
  send_report({.is_final = true});
  tunnel->relay(kChildSocket);
}

void serve(std::string_view role) {
  release_callers_files();
  std::signal(SIGPIPE, SIG_IGN);
  end_with_caller();
  if (::curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw std::runtime_error("libcurl cannot start");
  if (role == "tunnel") return serve_tunnel();
  serve_http();
}

}  // namespace
}  // namespace cukiln

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    cukiln::serve(argv[1]);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(1);
  }
  std::_Exit(0);
}
