// The integer that holds a wide character or the end of a file.
#pragma once

#define WEOF 4294967295U

typedef unsigned wint_t;

namespace std {
using ::wint_t;
}
