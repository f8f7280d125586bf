// A user's program: it prints where the kernel `total` of a file came from.
#include <cukiln/cukiln.hpp>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << cukiln::origin_name(cukiln::Program::from_file(argv[1]).kernel("total").compile("sm_80").origin) << '\n';
}
