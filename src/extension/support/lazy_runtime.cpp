// The archive that is linked into each library with lazy kernels.
// clang-format off
#include "abi.h"
#include "driver.h"
#include "runtime.h"
// clang-format on
