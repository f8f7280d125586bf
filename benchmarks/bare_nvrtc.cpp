// The least that a cold start can cost: `bare_nvrtc LIBRARY BUILTINS FILE EXPRESSION OPTION...` loads NVRTC and
// compiles.
#include <nvrtc.h>

#include <fstream>
#include <sstream>
#include <string>

#include "load_function.hpp"

int main(int argc, char** argv) {
  constexpr int kFirstOption = 5;
  if (argc < kFirstOption || ::dlopen(argv[2], RTLD_LAZY) == nullptr) return 2;
  std::ostringstream source;
  source << std::ifstream(argv[3]).rdbuf();
  nvrtcProgram program = nullptr;
  LOAD(argv[1], nvrtcCreateProgram)(&program, source.str().c_str(), argv[3], 0, nullptr, nullptr);
  LOAD(argv[1], nvrtcAddNameExpression)(program, argv[4]);
  if (LOAD(argv[1], nvrtcCompileProgram)(program, argc - kFirstOption, argv + kFirstOption) != NVRTC_SUCCESS) return 1;
  std::size_t size = 0;
  LOAD(argv[1], nvrtcGetCUBINSize)(program, &size);
  std::string cubin(size, '\0');
  // Unloading NVRTC is no part of a start.
  std::_Exit(LOAD(argv[1], nvrtcGetCUBIN)(program, cubin.data()) == NVRTC_SUCCESS ? 0 : 1);
}
