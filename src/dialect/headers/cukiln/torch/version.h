// torch's headers that give its version. Where the release is not known, the macros are left undefined.
#pragma once

#include <cukiln/torch.h>

#ifdef __cukiln_uses_TORCH_VERSION
#include "/<flags>/torch/version"
#endif
