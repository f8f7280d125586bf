// The working thread sets a flag whenever the filesystem answers. The caller polls that flag, and renews its deadline
// each time that it finds it set.
#include "util/watchdog.hpp"

#include <fmt/format.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <system_error>
#include <utility>

#include "util/background_call.hpp"
#include "util/deadline.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

// The thread that does the work owns this too, so it expires only once the work has returned.
struct Work {
  std::function<void()> action;
  std::atomic<bool> has_moved = false;
};

thread_local Work* work_of_this_thread = nullptr;

// A thread that does one piece of work after another. If it is destroyed in the middle of one, it is left to finish.
class WorkThread {
 public:
  // A process that can start no more threads gets a `std::system_error`.
  explicit WorkThread(std::shared_ptr<Work> work)
      : mailbox_(std::make_shared<Mailbox>(std::move(work))), call_([mailbox = mailbox_] { serve(*mailbox); }) {}

  ~WorkThread() {
    // A `fork` child lacks the thread.
    if (!is_of_this_process()) return;
    ::sem_post(&mailbox_->has_work);
    if (!is_busy_) call_.wait_for(kFilesystemPatience);
  }

  WorkThread(const WorkThread&) = delete;
  WorkThread& operator=(const WorkThread&) = delete;

  [[nodiscard]] bool is_of_this_process() const { return process_ == ::getpid(); }

  void start(std::shared_ptr<Work> work) {
    is_busy_ = true;
    mailbox_->work = std::move(work);
    ::sem_post(&mailbox_->has_work);
  }

  // Returns false if the work is still running after `time`. Otherwise it throws what the work threw, or returns true.
  bool wait_for(std::chrono::milliseconds time) {
    const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + time;
    const timespec limit{end / std::chrono::seconds(1), (end % std::chrono::seconds(1)).count()};
    if (::sem_timedwait(&mailbox_->has_finished, &limit) != 0) return false;
    is_busy_ = false;
    if (mailbox_->error) std::rethrow_exception(std::exchange(mailbox_->error, nullptr));
    return true;
  }

 private:
  // `std::binary_semaphore` spins before it sleeps, which keeps the core from the very thread that it waits for.
  struct Mailbox {
    explicit Mailbox(std::shared_ptr<Work> first) : work(std::move(first)) {
      ::sem_init(&has_work, 0, 1);
      ::sem_init(&has_finished, 0, 0);
    }

    /// If it is null after `has_work`, the thread ends.
    std::shared_ptr<Work> work;
    std::exception_ptr error;
    sem_t has_work{};
    sem_t has_finished{};
  };

  static void serve(Mailbox& mailbox) {
    for (;; ::sem_post(&mailbox.has_finished)) {
      while (::sem_wait(&mailbox.has_work) != 0) {
      }
      const std::shared_ptr<Work> work = std::move(mailbox.work);
      if (!work) return;
      work_of_this_thread = work.get();
      try {
        // What the action owns is destroyed as a part of the work, since closing a file can block too.
        std::exchange(work->action, nullptr)();
      } catch (...) {
        mailbox.error = std::current_exception();
      }
    }
  }

  std::shared_ptr<Mailbox> mailbox_;
  BackgroundCall call_;
  pid_t process_ = ::getpid();
  bool is_busy_ = true;
};

// How many `WatchedSpan`s this thread is in, and the thread that waits for their next call.
thread_local int open_spans = 0;
// It is a plain pointer, since exit handlers make watched calls after the destructors of thread-locals have run.
thread_local WorkThread* idle_thread = nullptr;

std::unique_ptr<WorkThread> take_idle_thread() {
  return std::unique_ptr<WorkThread>(std::exchange(idle_thread, nullptr));
}

std::unique_ptr<WorkThread> thread_doing(const std::shared_ptr<Work>& work) {
  std::unique_ptr<WorkThread> thread = take_idle_thread();
  if (!thread || !thread->is_of_this_process()) return std::make_unique<WorkThread>(work);
  thread->start(work);
  return thread;
}

struct Hang {
  std::weak_ptr<Work> abandoned;
  /// A `fork` child lacks the thread, so there the abandoned work would never return.
  pid_t process = 0;
  Backoff backoff;
};

// The places that have ever hung.
struct Hangs : std::map<fs::path, Hang> {};

bool is_hung(const fs::path& place) {
  const auto hangs = lock_process_wide<Hangs>();
  const auto found = hangs->find(place);
  if (found == hangs->end()) return false;
  const Hang& hang = found->second;
  const bool is_still_blocked = hang.process == ::getpid() && !hang.abandoned.expired();
  return is_still_blocked || hang.backoff.is_paused();
}

void note_hang(const fs::path& place, const std::shared_ptr<Work>& work) {
  const auto hangs = lock_process_wide<Hangs>();
  Hang& hang = (*hangs)[place];
  hang.abandoned = work;
  hang.process = ::getpid();
  hang.backoff.note_failure();
}

[[noreturn]] void throw_hung(const fs::path& place) {
  const std::string message =
      fmt::format("the filesystem of {} has not answered for {} s", place.native(), kFilesystemPatience.count());
  log_once("hung " + place.native(), message + "; until it does, going on with memory and the other stores");
  throw HungError(message);
}

// `while_waiting` is called every `kPollInterval`, and may throw to end the wait.
void watch(const fs::path& place, std::function<void()> action, const std::function<void()>& while_waiting) {
  // Work that is watched already needs no second thread.
  if (work_of_this_thread != nullptr) {
    note_progress();
    return action();
  }
  const auto work = std::make_shared<Work>();
  work->action = std::move(action);
  std::unique_ptr<WorkThread> thread;
  try {
    thread = thread_doing(work);
  } catch (const std::system_error&) {
    // A process that may start no more threads still gets its hits.
    return work->action();
  }
  Deadline deadline(kFilesystemPatience);
  while (!thread->wait_for(kPollInterval)) {
    while_waiting();
    if (work->has_moved.exchange(false)) deadline.extend(kFilesystemPatience);
    if (!deadline.has_passed()) continue;
    note_hang(place, work);
    throw_hung(place);
  }
  if (open_spans > 0 && idle_thread == nullptr) idle_thread = thread.release();
}

}  // namespace

WatchedSpan::WatchedSpan() { ++open_spans; }

WatchedSpan::~WatchedSpan() {
  if (--open_spans == 0) take_idle_thread().reset();
}

void run_watched(const fs::path& place, std::function<void()> action) {
  if (is_hung(place)) throw_hung(place);
  watch(place, std::move(action), Heartbeat::tick);
}

void clean_up_watched(const fs::path& place, std::function<void()> action) noexcept {
  try {
    watch(place, std::move(action), [&] {
      if (is_hung(place)) throw_hung(place);
    });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what is left behind does no harm.
  }
}

void note_progress() {
  if (work_of_this_thread != nullptr) work_of_this_thread->has_moved = true;
}

}  // namespace cukiln
