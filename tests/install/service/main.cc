// A service whose kernel is built into it. It prints the kernel's PTX, by name and then for a source that it is given.
#include <cukiln/bundle.hpp>
#include <cukiln/kernel.hpp>
#include <iostream>

#include "kernels.hpp"

std::string program_of_plugin();

int main(int argc, char** argv) {
  if (program_of_plugin() != "plugin.cu") return 1;
  std::cout << kernels().program("k.cu").kernel("k").compile("compute_80").data.c_str();
  if (argc != 2) return 0;
  const auto program = cukiln::Program::from_file(argv[1], {.bundles = {kernels().path()}});
  std::cout << cukiln::origin_name(program.kernel("k").compile("compute_80").origin);
}
