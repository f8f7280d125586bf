#include "kernels.hpp"

std::string program_of_plugin() { return kernels().programs().at(0); }
