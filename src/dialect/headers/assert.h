#include <cukiln/c/assertion.h>
