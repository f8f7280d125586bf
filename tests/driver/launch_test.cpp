#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <thread>

#include "standin/driver.hpp"
#include "support.hpp"
#include "util/reals.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(misc-new-delete-overloads): the default `delete` frees what `malloc` gave.
void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
// NOLINTEND(misc-new-delete-overloads)
#endif

namespace cukiln::test {
namespace {

constexpr std::array<std::int64_t, 2> kShape{4, 8};

Tensor on_device(int device, DType dtype = DType::float32) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the stand-in tells devices by address.
  return {reinterpret_cast<void*>((std::uintptr_t{0x70} + device) << 40), dtype, device,
          kShape};  // NOLINT(performance-no-int-to-ptr)
}

class Launching : public InFolder {
 protected:
  Launching() { standin_set_device(0); }
  ~Launching() override { standin_expect_parameters(nullptr, 0); }

  static std::string launch_with(std::vector<unsigned> sizes, const std::function<void()>& launch) {
    standin_expect_parameters(sizes.data(), static_cast<int>(sizes.size()));
    standin_take_events();
    launch();
    return standin_take_events();
  }

  [[nodiscard]] Kernel kernel(const std::string& parameters) const {
    return Program(unique("struct Params { const float* x; int sizes[2]; double scale; };\n__global__ void k(" +
                          parameters + ") {}\n"))
        .kernel("k");
  }
};

TEST_F(Launching, ConvertsEachValueToItsDeclaredType) {
  enum class Mode : std::uint8_t { fast = 3 };
  const Kernel k = kernel("const float* x, float* y, double a, short n, bool on, int mode");
  EXPECT_THAT(launch_with({8, 8, 8, 2, 1, 4},
                          [&] { k({.grid = {2, 3}, .block = 32}, on_device(1), nullptr, 2, -2L, true, Mode::fast); }),
              AllOf(HasSubstr(R"("device":1,"stream":0,"grid":[2,3,1],"block":[32,1,1])"),
                    HasSubstr(R"(["0000000000710000","0000000000000000","0000000000000040","feff","01","03000000"])")));
}

TEST_F(Launching, ChecksTypedPointers) {
  const Kernel k = kernel("float* y");
  const auto* read_only = static_cast<const float*>(on_device(0).data);
  EXPECT_THAT([&] { k({}, read_only); }, ThrowsMessage<ArgumentError>(HasSubstr("read-only")));
  EXPECT_THAT([&] { k({}, static_cast<int*>(on_device(0).data)); },
              ThrowsMessage<ArgumentError>(HasSubstr("argument 1 (float* y)")));
  EXPECT_THAT(launch_with({8}, [&] { k({}, on_device(0).data); }), HasSubstr("0000000000700000"));
}

TEST_F(Launching, TakesAStructWholeOrByField) {
  struct Params {
    const void* x;
    std::array<int, 2> sizes;
    double scale;
  };
  const Kernel k = kernel("Params p");
  const auto expected = HasSubstr(R"(["000000000070000005000000000000000000000000000040"])");
  EXPECT_THAT(launch_with({24}, [&] { k({}, Params{on_device(0).data, {5, 0}, 2}); }), expected);
  EXPECT_THAT(
      launch_with({24}, [&] { k({}, by_field({{"scale", 2}, {"x", on_device(0)}, {"sizes", elements({5})}})); }),
      expected);
}

TEST_F(Launching, AllocatesNothing) {
  const Kernel k = kernel("const float* x, Params p, float a, int n");
  const auto launch = [&] { k({.grid = 4, .block = 256}, on_device(0), by_field({{"x", on_device(0)}}), 2.0, 5); };
  standin_expect_parameters(nullptr, -1);
  launch();
  const std::size_t before = allocations;
  launch();
  EXPECT_EQ(allocations, before);
}

TEST_F(Launching, FromManyThreadsCompilesEachKernelOnce) {
  const Program program(unique("template <int N> __global__ void k(float* y) { y[0] = N; }\n"));
  const std::uint64_t before = stats().compiles;
  const std::string events = launch_with({}, [&] {
    std::vector<std::jthread> threads;
    threads.reserve(12);
    for (int i = 0; i < 12; ++i) threads.emplace_back([&, i] { program.kernel("k", {i % 3})({}, on_device(i % 2)); });
  });
  EXPECT_EQ(stats().compiles - before, 6U);
  EXPECT_EQ(std::ranges::count(events, '\n'), 6 + 12);
}

TEST_F(Launching, CanBeCancelledAndThenTriedAgain) {
  const Kernel k = Program(unique("#include <cub/block/block_reduce.cuh>\n__global__ void k() {}\n")).kernel("k");
  {
    const CancelScope scope([] { return true; });
    EXPECT_THROW(k({}), CancelledError);
  }
  EXPECT_THAT(launch_with({}, [&] { k({}); }), HasSubstr("launch"));
}

TEST_F(Launching, AfterPrecompileNeedsNoLoad) {
  const Program program(unique("template <int N> __global__ void k() {}\n"));
  device_info();
  const PrecompileReport report =
      precompile({program.kernel("k", {1}), program.kernel("k", {2}), program.kernel("k", {3})}, {.jobs = 2});
  EXPECT_EQ(std::pair(report.compiled, report.loaded), std::pair(3UL, 3UL));
  EXPECT_THAT(launch_with({}, [&] { program.kernel("k<2>")({}); }), ::testing::Not(HasSubstr("load")));
}

double widen(std::uint16_t bits, int mantissa_bits) {
  const int exponent = bits >> mantissa_bits;
  const int fraction = bits & ((1 << mantissa_bits) - 1);
  return std::ldexp(fraction + (exponent == 0 ? 0 : 1 << mantissa_bits),
                    std::max(exponent, 1) - ((1 << (14 - mantissa_bits)) - 1) - mantissa_bits);
}

TEST(NarrowReal, RoundsOnceToTheNearestAndTiesToEven) {
  for (const int mantissa_bits : {10, 7}) {
    const auto infinity = static_cast<std::uint16_t>(0x7fff >> mantissa_bits << mantissa_bits);
    for (std::uint16_t bits = 0; bits < infinity; ++bits) {
      const double middle = (widen(bits, mantissa_bits) + widen(bits + 1, mantissa_bits)) / 2;
      const auto above = bits + 1 == infinity ? std::nullopt : std::optional<std::uint16_t>(bits + 1);
      ASSERT_EQ(narrow_real(-widen(bits, mantissa_bits), mantissa_bits), bits | 0x8000);
      ASSERT_EQ(narrow_real(std::nextafter(middle, 0), mantissa_bits), bits);
      ASSERT_EQ(narrow_real(middle, mantissa_bits), bits % 2 == 0 ? bits : above);
      ASSERT_EQ(narrow_real(std::nextafter(middle, INFINITY), mantissa_bits), above);
    }
    EXPECT_EQ(narrow_real(INFINITY, mantissa_bits), infinity);
    EXPECT_EQ(narrow_real(NAN, mantissa_bits), 0x7fff);
  }
}

}  // namespace
}  // namespace cukiln::test
