#include "compiler/ptx.hpp"

#include "support.hpp"

namespace cukiln::test {
namespace {

constexpr const char* kPtx = R"(
.version 9.0
.target sm_90
.extern .func (.param .b32 func_retval0) vprintf(.param .b64 a, .param .b64 b);
.global .align 4 .b8 table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
.global .attribute(.managed) .align 4 .u32 counter; // { a brace in a comment
.global .align 8 .u64 link = generic(counter);
.const .align 4 .u32 gain;
.file 1 "a;{.cu"
.func (.param .b32 func_retval0) bump() {
  mov.u64 %rd1, counter;
  .loc 1 2 3
  cvta.global.u64 %rd2, %rd1;
$L__BB0_1:
  @%p1 atom.add.u32 %r1, [%rd2+4], 1;
}
.visible .entry reads(.param .u64 out) .maxntid 256, 1, 1 {
  mov.u64 %rd1, table;
  add.s64 %rd2, %rd1, %rd9;
  ld.global.u8 %rs1, [%rd2];
  ld.const.u32 %r1, [gain];
  st.global.u8 [%rd7], %rs1;
}
.visible .entry calls() { { call.uni (retval0), bump, (); } }
.visible .entry leaks(.param .u64 out) { mov.u64 %rd1, table; st.global.u64 [%rd2], %rd1; }
.weak .entry follows() { ld.global.u64 %rd1, [link]; }
)";

TEST(Ptx, ShowsWhichVariablesEachKernelReadsAndWrites) {
  using ::testing::Pair;
  const PtxModule module(kPtx);
  EXPECT_THAT(module.kernels(), ElementsAre("reads", "calls", "leaks", "follows"));
  EXPECT_THAT(module.variables_of("reads"), ElementsAre(Pair("gain", Access::read), Pair("table", Access::read)));
  EXPECT_THAT(module.variables_of("calls"), ElementsAre(Pair("counter", Access::written)));
  EXPECT_THAT(module.variables_of("leaks"), ElementsAre(Pair("table", Access::escapes)));
  EXPECT_THAT(module.variables_of("follows"),
              ElementsAre(Pair("counter", Access::escapes), Pair("link", Access::read)));
}

TEST(Ptx, ThatIsCutAnywhereShowsNoMoreThanTheWhole) {
  const std::string_view ptx = kPtx;
  for (std::size_t size = 0; size < ptx.size(); ++size)
    EXPECT_LE(PtxModule(ptx.substr(0, size)).variables_of("reads").size(), 2U);
}

}  // namespace
}  // namespace cukiln::test
