/* The programs in a bundle's bin/ share these. They run briefly or exec, so they free nothing. */
#pragma once

#include <stdbool.h>

/* Exits if memory runs out. */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Prints "PROGRAM: message" and exits. */
_Noreturn void fail(int status, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Returns the real path of the running program. */
char *bundle_program(void);
/* Returns the folder two levels above `program`. */
char *bundle_root_of(const char *program);
bool bundle_has(const char *folder, const char *name);
