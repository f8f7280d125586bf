// The standard streams.
#pragma once

#include <cukiln/std/host/streams.h>

__CUKILN_BEGIN_STD

#pragma nv_diag_suppress 20044
extern istream cin;
extern ostream cout, cerr, clog;
extern wostream wcout, wcerr;

__CUKILN_END_STD
