#include <algorithm>
#include <array>

#include "model/target.hpp"

#include "support.hpp"

namespace cukiln::test {
namespace {

std::vector<std::string> names(const std::string& list) {
  std::vector<std::string> result;
  std::ranges::transform(parse_targets(std::array{list}), std::back_inserter(result), target_name);
  return result;
}

std::string best(const std::string& list, std::uint32_t sm) {
  const auto target = best_target(parse_targets(std::array{list}), sm);
  return target ? target_name(*target) : "none";
}

TEST(Target, ReadsTheSpellingsOfNvccAndTorch) {
  EXPECT_THAT(names("sm_90a"), ElementsAre("sm_90a.cubin"));
  EXPECT_THAT(names("compute_80,sm_100f"), ElementsAre("sm_80.ptx", "sm_100f.cubin"));
  EXPECT_THAT(names("8.0;8.6 9.0a+PTX 8.0"), ElementsAre("sm_80.cubin", "sm_86.cubin", "sm_90a.cubin", "sm_90a.ptx"));
  EXPECT_THAT(names("Hopper 12.0"), ElementsAre("sm_90.cubin", "sm_90.ptx", "sm_120.cubin"));
}

TEST(Target, NamesWhatIsNoArchitecture) {
  for (const std::string word :
       {"sm_", "sm_9", "sm_90b", "gfx90a", "9", "8.0.1", "+PTX", "sm_-80", "sm_99999999999999999999"}) {
    EXPECT_THAT([&] { names(word); }, ThrowsMessage<ArgumentError>(HasSubstr(word)));
  }
}

TEST(Target, IsChosenByCudasRules) {
  EXPECT_EQ(best("sm_80 sm_90 sm_90a compute_90", 90), "sm_90a.cubin");
  EXPECT_EQ(best("sm_80 sm_86 sm_90", 89), "sm_86.cubin");
  EXPECT_EQ(best("sm_100 sm_100f sm_100a", 103), "sm_100f.cubin");
  EXPECT_EQ(best("sm_100f sm_103", 103), "sm_103.cubin");
  EXPECT_EQ(best("compute_86 sm_80", 86), "sm_80.cubin");
  EXPECT_EQ(best("sm_90 compute_80 compute_90 compute_90a compute_100f", 120), "sm_90.ptx");
  EXPECT_EQ(best("sm_86 sm_90a sm_75", 80), "none");
  EXPECT_EQ(best("sm_100a sm_100f", 120), "none");
}

TEST(Target, FallsBackWhenTheCompilerDoesNotKnowTheDevice) {
  const std::vector<std::uint32_t> supported{75, 80, 86, 90};
  const auto chosen = [&](std::uint32_t sm) { return target_name(choose_target(sm, supported).value_or(Target{})); };
  EXPECT_EQ(chosen(90), "sm_90a.cubin");
  EXPECT_EQ(chosen(89), "sm_86.cubin");
  EXPECT_EQ(chosen(120), "sm_90.ptx");
  EXPECT_FALSE(choose_target(70, supported));
}

}  // namespace
}  // namespace cukiln::test
