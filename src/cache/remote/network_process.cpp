// The library's side of network_jobs.hpp. libcurl brings some thirty libraries with it, which would slow the start of
// every process and could clash with the application's own. A process can also be ended at its deadline, even inside a
// name lookup.
#include "cache/remote/network_process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "util/channel.hpp"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A wheel's libcurl knows only the path of the distribution that it was built on, so the file is looked for here.
constexpr std::array kSystemAuthorities{
    "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch and Alpine
    "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat and Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",  // SUSE
    "/etc/ssl/cert.pem",
};

// Paths are made absolute, since the program has another working directory.
std::string authority_file(const std::string& preferred_variable) {
  for (const std::string& variable : {preferred_variable, std::string("SSL_CERT_FILE")}) {
    const std::string path = environment(variable);
    if (path.empty()) continue;
    if (!is_accessible(path, R_OK))
      throw std::runtime_error(fmt::format("{} names {}, which cannot be read", variable, path));
    return fs::absolute(path);
  }
  for (const char* path : kSystemAuthorities) {
    if (is_accessible(path, R_OK)) return path;
  }
  return {};
}

}  // namespace

Authorities trusted_authorities(const std::string& preferred_variable) {
  Authorities authorities{.file = authority_file(preferred_variable)};
  const std::string folders = environment("SSL_CERT_DIR");
  for (const std::string_view folder : split(folders, ":")) authorities.folders += fs::absolute(folder).native() + ":";
  if (authorities.file.empty() && authorities.folders.empty())
    throw std::runtime_error(
        "this system has no certificate authorities; install ca-certificates, or set SSL_CERT_FILE");
  return authorities;
}

NetworkProcess::NetworkProcess(NetworkRole role)
    : child_({helper_path("network"), role == NetworkRole::http ? "http" : "tunnel"}, Preloads::dropped) {}

// One that is past half of its idle life might end before it is given the job.
bool NetworkProcess::is_usable() const {
  return Clock::now() - idle_since_ < kNetworkIdleLife / 2 && child_.is_listening();
}

std::vector<HttpResponse> NetworkProcess::run(const HttpJob& job, RequestDeadline& deadline) {
  return ask(encode(job), deadline).responses;
}

void NetworkProcess::run(const TunnelJob& job, RequestDeadline& deadline) { ask(encode(job), deadline); }

// Sends a job, and returns its final report.
NetworkReport NetworkProcess::ask(const std::string& message, RequestDeadline& deadline) {
  const Waiting waiting = [&] { deadline.check(); };
  // If the program has gone, the loop below says why.
  send_message(socket(), message, waiting);
  while (const std::optional<std::string> reply = receive_message(socket(), waiting)) {
    auto report = decode<NetworkReport>(*reply);
    if (!report.error.empty()) throw std::runtime_error(report.error);
    deadline.credit_bytes(report.bytes);
    deadline.credit_answers(report.answers);
    idle_since_ = Clock::now();
    if (report.is_final) return report;
    deadline.check();
  }
  throw std::runtime_error(fmt::format("{} ended with {}", helper_path("network").native(), finish()));
}

}  // namespace cukiln
