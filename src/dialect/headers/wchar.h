// What device code can use of the wide characters.
#pragma once

#define WCHAR_MAX __WCHAR_MAX__
#define WCHAR_MIN __WCHAR_MIN__

#include <wctype.h>
