#include "util/environment.hpp"

#include "support.hpp"
#include "util/json_codec.hpp"

namespace cukiln::test {
namespace {

using Container = InFolder;

TEST_F(Container, LimitsTheCoresAndTheMemory) {
  write("two/cpu.max", "50000 100000\n");
  write("two/memory.max", "1073741824\n");
  write("one/cpu/cpu.cfs_quota_us", "100000\n");
  write("one/cpu/cpu.cfs_period_us", "100000\n");
  write("one/memory/memory.limit_in_bytes", "4096\n");
  write("free/cpu.max", "max 100000\n");
  write("free/memory.max", "max\n");
  EXPECT_EQ(usable_cores(dir() / "two"), 1U);
  EXPECT_EQ(usable_memory(dir() / "two"), 1U << 30);
  EXPECT_EQ(usable_cores(dir() / "one"), 1U);
  EXPECT_EQ(usable_memory(dir() / "one"), 4096U);
  EXPECT_EQ(usable_cores(dir() / "free"), usable_cores(dir() / "none"));
  EXPECT_EQ(usable_memory(dir() / "free"), usable_memory(dir() / "none"));
}

TEST(JsonCodec, KeepsAnyBytes) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random.below(6), '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.below(256));
    ASSERT_EQ(string_from_json(Json::parse(string_to_json(bytes).dump())), bytes);
  }
}

}  // namespace
}  // namespace cukiln::test
