/* Included before every file here, so that a new compiler makes programs for glibc 2.17.
 *
 * glibc 2.34 moved these functions and gave them new versions; the old ones remain. Functions
 * that 2.17 lacks or that newer headers rename (stat, strtol, sscanf) must not be used at all.
 * tests/test_runtime.py checks the result. */
#pragma once

__asm__(".symver dlopen, dlopen@GLIBC_2.2.5");
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");
__asm__(".symver dlerror, dlerror@GLIBC_2.2.5");
__asm__(".symver dlinfo, dlinfo@GLIBC_2.3.3");
