// The types of the C library that only the host can work with, but that a kernel's struct may hold. Their layouts are
// the system's, so they come from its headers.
#pragma once

#if __has_include(<bits/pthreadtypes.h>)
#include <features.h>
// The rest need the macros of <features.h>.
#include <bits/pthreadtypes.h>
#include <bits/types/locale_t.h>
#include <bits/types/sigset_t.h>
#include <bits/types/struct_itimerspec.h>
#ifdef __cukiln_uses_fd_set
#include <sys/select.h>
#endif
#endif
