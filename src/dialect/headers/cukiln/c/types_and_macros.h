// For a header that includes <stdlib.h> or its like, and whose words therefore open no gate of c_library.h.
#pragma once

#include "system_macros.h"
#include "types.h"
