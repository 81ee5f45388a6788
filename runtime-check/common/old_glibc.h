/* The Makefile includes this first, so that a new compiler makes programs for glibc 2.17. glibc
 * 2.34 gave these functions new versions, but the old ones remain. Do not use functions that 2.17
 * lacks or that newer headers rename, such as stat, strtol and sscanf.
 * tests/offline/test_runtime.py checks the result. */
#pragma once

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#define FIRST_DLINFO "GLIBC_2.3.3"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#define FIRST_DLINFO FIRST_GLIBC
#endif

__asm__(".symver dlopen, dlopen@" FIRST_GLIBC);
__asm__(".symver dlsym, dlsym@" FIRST_GLIBC);
__asm__(".symver dlerror, dlerror@" FIRST_GLIBC);
__asm__(".symver dlinfo, dlinfo@" FIRST_DLINFO);
__asm__(".symver pthread_create, pthread_create@" FIRST_GLIBC);
__asm__(".symver pthread_detach, pthread_detach@" FIRST_GLIBC);
__asm__(".symver pthread_join, pthread_join@" FIRST_GLIBC);
