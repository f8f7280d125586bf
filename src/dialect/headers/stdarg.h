// NVRTC has `va_list` and its macros built in. The system's headers use these names for it.
#pragma once

typedef va_list __gnuc_va_list, __builtin_va_list;

namespace std {
using ::va_list;
}
