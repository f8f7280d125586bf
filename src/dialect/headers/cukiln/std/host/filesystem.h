// <filesystem>.
#pragma once

#include <cukiln/std/host/string.h>

__CUKILN_BEGIN_STD

namespace filesystem {
class path {
  __CUKILN_MOVABLE(path, 32)
  __CUKILN_MIXED_ACCESS
  __host__ path(const char*);
  __host__ path(const string&);
};
}  // namespace filesystem

__CUKILN_END_STD
