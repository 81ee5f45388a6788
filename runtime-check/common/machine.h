/* This is the processor that the code is being compiled for, under uname's name. */
#pragma once

#if defined(__x86_64__)
#define OWN_MACHINE "x86_64"
#elif defined(__aarch64__)
#define OWN_MACHINE "aarch64"
#else
#error "tfbundle runs on x86-64 and aarch64"
#endif
