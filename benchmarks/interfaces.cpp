// The C++ column of interfaces.py. `interfaces STEP FILE` does one step through the public API, and prints the
// milliseconds that it took and where the code came from.
#include <chrono>
#include <cukiln/cukiln.hpp>
#include <iostream>
#include <string>

namespace {

constexpr const char* kArch = "sm_90";

std::string_view origin_after(std::string_view step, const std::string& file) {
  if (step == "compile") return origin_name(cukiln::Program::from_file(file).compile(kArch).front().origin);
  if (step == "explain") {
    const cukiln::Explanation explanation = cukiln::Program::from_file(file).explain(kArch);
    return explanation.hit ? origin_name(explanation.origin) : "miss";
  }
  if (step == "warm") return cukiln::precompile(file, {.archs = {kArch}}).compiled > 0 ? "compiled" : "disk";
  return origin_name(cukiln::Bundle(file).program("part0.cu").kernel("part<0>").compile(kArch).origin);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 0;
  try {
    const auto start = std::chrono::steady_clock::now();
    const std::string_view origin = origin_after(argv[1], argv[2]);
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    std::cout << elapsed.count() << ' ' << origin << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
