/* glibc 2.17's headers do not know these calls. A kernel that lacks them answers ENOSYS. */
#pragma once

#include <sys/syscall.h>

#include "base/base.h"

#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif
#ifdef __x86_64__
#define BY_PROCESSOR(x86_64, aarch64) (x86_64)
#else
#define BY_PROCESSOR(x86_64, aarch64) (aarch64)
#endif
#ifndef SYS_renameat2
#define SYS_renameat2 BY_PROCESSOR(316, 276)
#endif
#ifndef SYS_copy_file_range
#define SYS_copy_file_range BY_PROCESSOR(326, 285)
#endif

enum {
    RENAME_BY_EXCHANGE = 2
};

#ifndef SYS_openat2
#define SYS_openat2 437
#endif
/* openat2() calls these RESOLVE_NO_SYMLINKS and RESOLVE_BENEATH. */
#define OPEN_NO_SYMLINKS 0x04U
#define OPEN_BENEATH 0x08U
