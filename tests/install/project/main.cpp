// A user's program: it prints where the kernel `total` of a file came from, or why it does not compile.
#include <cukiln/cukiln.hpp>
#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    std::cout << cukiln::origin_name(cukiln::Program::from_file(argv[1]).kernel("total").compile("sm_80").origin)
              << '\n';
  } catch (const cukiln::CompileError& error) {
    // The count is wrong if the library has a C++ runtime of its own.
    std::cout << std::uncaught_exceptions() << " exceptions in flight\n" << error.log();
    return 1;
  }
}
