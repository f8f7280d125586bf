// A task is one request, with all the futures that wait for it. Tasks wait in a list, and a few threads take them from
// its front. Each compile then waits for its turn in the build queue, like any other.
//
// - The threads start with the first tasks and end when the list is empty, so an idle process has none.
// - A first call does not wait for a task in the list: it compiles at once, and its result finishes the task. With a
//   task that is compiling, it waits on that compile's lock.
// - A task whose futures are all cancelled stops, but not while another thread waits on its compile.
// - In a `fork` child, every task is parked: it is in no list, and runs only once one of its futures is waited for.
// - `exit` cancels all tasks, so that no worker, lock file or thread is left behind. A task that one of their callbacks
//   then makes is parked.
//
// One lock guards the list, every task and every future. No callback runs under it, and no task is destroyed under it,
// since a task may hold the last reference to one of the application's stores.
#include "resolve/background.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <cukiln/cancel.hpp>
#include <cukiln/error.hpp>
#include <list>
#include <system_error>
#include <thread>
#include <unordered_map>

#include "resolve/build.hpp"
#include "resolve/events.hpp"
#include "resolve/resolve.hpp"
#include "util/background_call.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

struct Task;
using TaskPtr = std::shared_ptr<Task>;
using FuturePtr = std::shared_ptr<FutureState>;
using Callbacks = std::vector<std::function<void()>>;

}  // namespace

struct FutureState {
  MakeBinary make_binary;
  /// Null once it is done.
  TaskPtr task = {};
  Callbacks callbacks = {};
  std::optional<Binary> binary = {};
  std::exception_ptr error = {};
  bool is_cancelled = false;
};

namespace {

// A compile stops within `kPollInterval`, unless its thread is in a callback or a store of the application's.
constexpr std::chrono::seconds kLongestStop{2};

thread_local bool is_cancelling_all = false;

struct Task {
  enum class Stage : std::uint8_t { parked, listed, running, ended };

  const RecipePtr recipe;
  /// Each run uses a copy, so that a run which is cut short leaves nothing behind.
  const StoreSearch search;
  const SymbolSet symbol_set;
  const std::string key;
  Stage stage = Stage::parked;
  /// Where it is, while it is listed.
  std::list<TaskPtr>::iterator place = {};
  /// The thread that took it last.
  std::thread::id runner = {};
  /// Those that are not done.
  std::vector<FuturePtr> futures = {};
};

// A task holds its recipe and its configuration, so their addresses cannot come to mean others while it lasts.
std::string key_of(const StoreSearch& search, const SymbolSet& symbol_set) {
  const Destination& destination = search.destination();
  return encode(reinterpret_cast<std::uintptr_t>(&search.recipe()),
                reinterpret_cast<std::uintptr_t>(&search.configuration()), symbol_set, destination.target,
                destination.driver_version, destination.device_sm);
}

void park_tasks_of_parent();

struct Tasks {
  Tasks() { on_fork_child(park_tasks_of_parent); }

  void move_to_front(const TaskPtr& task) {
    if (task->stage == Task::Stage::listed) listed.erase(task->place);
    task->stage = Task::Stage::listed;
    task->place = listed.insert(listed.begin(), task);
  }

  void add_at_back(const TaskPtr& task) {
    task->stage = Task::Stage::listed;
    task->place = listed.insert(listed.end(), task);
  }

  void leave_list(const TaskPtr& task, Task::Stage next) {
    if (task->stage == Task::Stage::listed) listed.erase(task->place);
    task->stage = next;
  }

  void take(const TaskPtr& task) {
    leave_list(task, Task::Stage::running);
    task->runner = std::this_thread::get_id();
  }

  void end(const TaskPtr& task) {
    if (task->stage != Task::Stage::ended) by_key.erase(task->key);
    leave_list(task, Task::Stage::ended);
  }

  /// Those that have not ended.
  std::unordered_map<std::string, TaskPtr> by_key;
  std::list<TaskPtr> listed;
  unsigned threads = 0;
  bool has_exit_handler = false;
  /// Notified when a future is done, a task goes back to the list, or a thread ends.
  std::condition_variable_any changed;
};

bool is_waiting(const Task& task) { return task.stage == Task::Stage::parked || task.stage == Task::Stage::listed; }

bool has_futures(const Task& task) {
  const auto tasks = lock_process_wide<Tasks>();
  return !task.futures.empty();
}

// Work that only prepares for later compiles is no use of a kernel, so it is neither recorded nor reported.
bool is_wanted_for_use(const Task& task) {
  const auto tasks = lock_process_wide<Tasks>();
  return std::ranges::any_of(task.futures, [](const FuturePtr& future) { return future->make_binary != nullptr; });
}

void park_tasks_of_parent() {
  const auto tasks = lock_process_wide<Tasks>();
  for (const auto& item : tasks->by_key) item.second->stage = Task::Stage::parked;
  tasks->listed.clear();
  tasks->threads = 0;
  // It remembers waiting threads of the parent, so it is made anew and not destroyed.
  std::construct_at(&tasks->changed);
}

const BuildJob& background_job() {
  const ForkGuard guard;
  static const BuildJob job(Priority::background, 0);
  return job;
}

void call_each(const Callbacks& callbacks) {
  for (const auto& callback : callbacks) {
    try {
      callback();
    } catch (const std::exception& error) {
      log_line(fmt::format("the callback of a background compile failed: {}", error.what()));
    }
  }
}

// Ends a task with an entry or an error. All of its futures are done before any callback runs, since a callback may
// wait for another of them.
void finish(const TaskPtr& task, const Found& found, const std::exception_ptr& error) {
  Callbacks callbacks;
  {
    const auto tasks = lock_process_wide<Tasks>();
    tasks->end(task);
    for (const FuturePtr& future : std::exchange(task->futures, {})) {
      future->task = nullptr;
      future->error = error;
      if (!error && future->make_binary) future->binary = future->make_binary(task->search, found);
      std::ranges::move(std::exchange(future->callbacks, {}), std::back_inserter(callbacks));
    }
    tasks->changed.notify_all();
  }
  call_each(callbacks);
}

void start_thread_if_needed();

// For a run that was stopped. A future may have been added since, or the run was that of a waiter who has given up.
void put_back_or_end(const TaskPtr& task) {
  {
    const auto tasks = lock_process_wide<Tasks>();
    if (task->futures.empty() || task->stage == Task::Stage::ended) return tasks->end(task);
    tasks->move_to_front(task);
    tasks->changed.notify_all();
  }
  start_thread_if_needed();
}

// Runs a task that this thread has taken. A `CancelledError` is thrown on only if it was not the task that stopped.
void run(const TaskPtr& task, const BuildJob& job) {
  bool is_unwanted = false;
  Found found;
  std::exception_ptr error;
  try {
    const CancelScope scope([&] {
      is_unwanted = !has_futures(*task) && !KeyedLock::is_this_thread_awaited();
      return is_unwanted;
    });
    StoreSearch search = task->search;
    found = find_or_build(search, task->symbol_set, job);
    if (is_wanted_for_use(*task)) report_use(search, found, task->symbol_set);
  } catch (const CancelledError&) {
    if (is_unwanted) return put_back_or_end(task);
    throw;
  } catch (const std::exception& failure) {
    error = std::current_exception();
    if (is_wanted_for_use(*task))
      report_failure(Event::Kind::load, task->search, task->symbol_set, failure, task->search.age());
  }
  finish(task, found, error);
}

// Returns null if the list is empty, and the thread must then end.
TaskPtr take_next() {
  const auto tasks = lock_process_wide<Tasks>();
  if (tasks->listed.empty()) {
    --tasks->threads;
    tasks->changed.notify_all();
    return nullptr;
  }
  TaskPtr task = tasks->listed.front();
  tasks->take(task);
  return task;
}

void work() {
  while (const TaskPtr task = take_next()) {
    try {
      run(task, background_job());
    } catch (const std::exception&) {
      // A store of the application's has asked to stop, and would do so again.
      finish(task, {}, std::current_exception());
    }
  }
}

void start_thread_if_needed() {
  const unsigned width = background_job().width();
  {
    const auto tasks = lock_process_wide<Tasks>();
    if (tasks->listed.empty() || tasks->threads >= width) return;
    ++tasks->threads;
    if (!std::exchange(tasks->has_exit_handler, true)) std::atexit(cancel_background_compiles);
  }
  try {
    // The call runs on after this object has gone.
    const BackgroundCall call(work, Placement::any_core);
  } catch (const std::system_error&) {
    // In a process that may start no more threads, the caller does the work.
    work();
  }
}

// Returns the future's task if nothing is running it, and this thread must then do so. Otherwise it waits for a moment.
TaskPtr take_or_wait(const FutureState& future) {
  auto tasks = lock_process_wide<Tasks>();
  // A signal handler may wait for the very task that it has interrupted.
  const auto is_ours_to_run = [&] {
    return is_waiting(*future.task) || future.task->runner == std::this_thread::get_id();
  };
  tasks->changed.wait_for(tasks, kPollInterval, [&] { return !future.task || is_ours_to_run(); });
  if (!future.task || !is_ours_to_run()) return nullptr;
  tasks->take(future.task);
  return future.task;
}

}  // namespace

CompileFuture resolve_in_background(RecipePtr recipe, const Destination& destination, SymbolSet symbol_set,
                                    MakeBinary make_binary) {
  StoreSearch search(*recipe, destination);
  std::string key = key_of(search, symbol_set);
  const auto new_task = std::make_shared<Task>(Task{.recipe = std::move(recipe),
                                                    .search = std::move(search),
                                                    .symbol_set = std::move(symbol_set),
                                                    .key = std::move(key)});
  const auto future = std::make_shared<FutureState>(FutureState{.make_binary = std::move(make_binary)});
  {
    const auto tasks = lock_process_wide<Tasks>();
    future->task = tasks->by_key.try_emplace(new_task->key, new_task).first->second;
    future->task->futures.push_back(future);
    if (future->task->stage == Task::Stage::parked && !is_cancelling_all) tasks->add_at_back(future->task);
  }
  start_thread_if_needed();
  return CompileFuture(future);
}

void finish_futures_of(const StoreSearch& search, const SymbolSet& symbol_set, const Found& found) {
  TaskPtr task;
  {
    const auto tasks = lock_process_wide<Tasks>();
    if (tasks->by_key.empty()) return;
    const auto same = tasks->by_key.find(key_of(search, symbol_set));
    if (same == tasks->by_key.end()) return;
    task = same->second;
    // A task that is running may be the one that compiled the entry, which its futures are to say.
    if (!is_waiting(*task) && found.origin != Origin::compiled) return;
  }
  finish(task, found, nullptr);
}

Binary CompileFuture::get() const {
  wait();
  if (state_->error) std::rethrow_exception(state_->error);
  if (!state_->binary) throw CancelledError("the compile was cancelled");
  return *state_->binary;
}

void CompileFuture::wait() const {
  while (!is_done()) {
    const TaskPtr task = take_or_wait(*state_);
    try {
      if (task) run(task, first_call_job());
    } catch (const CancelledError&) {
      put_back_or_end(task);
      throw;
    }
    if (!is_done()) Heartbeat::tick();
  }
}

bool CompileFuture::wait_for(std::chrono::duration<double> time) const {
  if (time <= time.zero()) return is_done();
  if (const auto tasks = lock_process_wide<Tasks>(); state_->task && is_waiting(*state_->task))
    tasks->move_to_front(state_->task);
  start_thread_if_needed();
  for (const Clock::time_point start = Clock::now();; Heartbeat::tick()) {
    const auto step = std::min<std::chrono::duration<double>>(kPollInterval, time - (Clock::now() - start));
    auto tasks = lock_process_wide<Tasks>();
    if (tasks->changed.wait_for(tasks, step, [&] { return !state_->task; })) return true;
    if (step < kPollInterval) return false;
  }
}

bool CompileFuture::is_done() const {
  const auto tasks = lock_process_wide<Tasks>();
  return !state_->task;
}

bool CompileFuture::is_running() const {
  const auto tasks = lock_process_wide<Tasks>();
  return state_->task && !is_waiting(*state_->task);
}

bool CompileFuture::is_cancelled() const {
  const auto tasks = lock_process_wide<Tasks>();
  return state_->is_cancelled;
}

bool CompileFuture::cancel() const {
  TaskPtr task;
  Callbacks callbacks;
  {
    const auto tasks = lock_process_wide<Tasks>();
    if (!state_->task) return state_->is_cancelled;
    task = std::exchange(state_->task, nullptr);
    state_->is_cancelled = true;
    callbacks.swap(state_->callbacks);
    std::erase(task->futures, state_);
    if (task->futures.empty() && is_waiting(*task)) tasks->end(task);
    tasks->changed.notify_all();
  }
  call_each(callbacks);
  return true;
}

void CompileFuture::on_done(std::function<void()> callback) const {
  if (const auto tasks = lock_process_wide<Tasks>(); state_->task)
    return state_->callbacks.push_back(std::move(callback));
  call_each({std::move(callback)});
}

void cancel_background_compiles() {
  std::vector<FuturePtr> futures;
  {
    const auto tasks = lock_process_wide<Tasks>();
    // No thread may start on a task while the others are being cancelled.
    while (!tasks->listed.empty()) tasks->leave_list(TaskPtr(tasks->listed.front()), Task::Stage::parked);
    for (const auto& item : tasks->by_key) std::ranges::copy(item.second->futures, std::back_inserter(futures));
  }
  const bool was_cancelling_all = std::exchange(is_cancelling_all, true);
  for (const FuturePtr& future : futures) CompileFuture(future).cancel();
  is_cancelling_all = was_cancelling_all;
  auto tasks = lock_process_wide<Tasks>();
  tasks->changed.wait_for(tasks, kLongestStop, [&] { return tasks->threads == 0; });
}

}  // namespace cukiln
