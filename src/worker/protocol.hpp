// The messages between the library and a worker process.
//
//   1. The worker loads its compiler, and sends a `Greeting`.
//   2. The library sends a `JobRequest`, which the worker acknowledges with `kJobTaken`.
//   3. The worker sends a `Report` for each file that the compiler looks for, and the library answers with a
//      `FileReply`.
//   4. A last `Report` holds the job's result, and the worker waits for the next request.
//
// A packed precompiled header is too large to copy into a job or a result. So the request of a compile and its last
// report are each followed by a message with nothing but that, which is empty if there is none.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "worker/jobs.hpp"

namespace cukiln {

/// A worker with no job for this long ends itself.
inline constexpr std::chrono::seconds kWorkerIdleLife{10};

/// A worker that ends before it has sent this did not end because of the job.
inline constexpr std::string_view kJobTaken = "taken";

struct Greeting {
  /// Why NVRTC could not be loaded; empty if it was.
  std::string error;
  std::vector<std::uint32_t> archs;
  /// Equal for workers that can use each other's precompiled headers; 0 if this one can use none.
  std::uint64_t pch_layout = 0;
};

void fields(Is<Greeting> auto& self, auto&& visit) {
  visit("error", self.error);
  visit("archs", self.archs);
  visit("pch_layout", self.pch_layout);
}

struct JobRequest {
  std::uint64_t id = 0;
  JobKind kind = JobKind::compile;
  /// The job of that kind, encoded.
  std::string job;
};

void fields(Is<JobRequest> auto& self, auto&& visit) {
  visit("id", self.id);
  visit("kind", self.kind);
  visit("job", self.job);
}

struct Report {
  std::uint64_t job_id = 0;
  /// The file that the compiler looks for; empty in the last report.
  std::string wanted_path = {};
  /// In the last report, the job's result, encoded.
  std::string result = {};
};

void fields(Is<Report> auto& self, auto&& visit) {
  visit("job_id", self.job_id);
  visit("wanted_path", self.wanted_path);
  visit("result", self.result);
}

}  // namespace cukiln
