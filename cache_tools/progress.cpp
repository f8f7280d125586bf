#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "util/environment.hpp"

namespace cukiln::tool {

Progress::Progress(std::size_t total)
    : total_(total), is_terminal_(::isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb") {
  draw();
}

void Progress::advance(const std::string& subject, const std::string& outcome, bool took_time) {
  ++done_;
  slow_ += took_time ? 1 : 0;
  if (!is_terminal_) std::cerr << fmt::format("[{}/{}] {}: {}\n", done_, total_, subject, outcome);
  draw();
}

void Progress::hide() const {
  if (is_terminal_) std::cerr << "\r\033[K";
}

void Progress::draw() const {
  if (!is_terminal_ || total_ == 0) return;
  constexpr std::size_t kWidth = 30;
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_);
  const std::size_t left = slow_ == 0 ? 0 : static_cast<std::size_t>(elapsed.count()) * (total_ - done_) / slow_ / 1000;
  std::cerr << fmt::format("\r\033[K[{:<{}}] {}/{}  {} left", std::string(kWidth * done_ / total_, '#'), kWidth, done_,
                           total_, slow_ == 0 ? "-:--" : fmt::format("{}:{:02}", left / 60, left % 60));
}

}  // namespace cukiln::tool
