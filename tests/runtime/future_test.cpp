// Compiles in the background, through the C++ API.
#include <atomic>
#include <thread>

#include "support.hpp"

namespace cukiln::test {
namespace {

class Futures : public InFolder {};

TEST_F(Futures, GiveTheBinaryOrTheError) {
  const Program program("template <int N> __global__ void in_background() { static_assert(N > 0, \"too small\"); }");
  const CompileFuture good = program.kernel("in_background", {1}).compile_async("sm_90a");
  const CompileFuture bad = program.kernel("in_background", {0}).compile_async("sm_90a");
  EXPECT_TRUE(good.wait_for(std::chrono::minutes(1)));
  EXPECT_EQ(good.get().kernel, "in_background<1>");
  EXPECT_FALSE(good.cancel());
  EXPECT_THROW(static_cast<void>(bad.get()), CompileError);
}

TEST_F(Futures, CallEachCallbackOnceWhileThreadsWaitAndCancel) {
  constexpr int kThreads = 6;
  constexpr int kRounds = 40;
  const Program program("template <int N> __global__ void contended() {}");
  std::atomic<int> callbacks = 0;
  const auto work = [&](int number) {
    for (int round = 0; round < kRounds; ++round) {
      const Kernel kernel = program.kernel("contended", {round % 3});
      const CompileFuture future = kernel.compile_async("sm_90a");
      future.on_done([&] { ++callbacks; });
      if (number % 3 == 1) {
        EXPECT_EQ(kernel.compile("sm_90a").kernel, kernel.name());
      }
      if (number % 3 == 2 && future.cancel()) {
        EXPECT_THROW(static_cast<void>(future.get()), CancelledError);
      } else {
        EXPECT_EQ(future.get().kernel, kernel.name());
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int number = 0; number < kThreads; ++number) threads.emplace_back(work, number);
  }
  cancel_background_compiles();
  EXPECT_EQ(callbacks, kThreads * kRounds);
}

}  // namespace
}  // namespace cukiln::test
