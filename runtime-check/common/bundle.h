/* The programs in a bundle's bin/ share these. They run briefly or exec, so they free nothing. */
#pragma once

#include <stdbool.h>

/* Exits if memory runs out. */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Prints "PROGRAM: message" and exits. */
_Noreturn void fail(int status, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* A NULL value unsets the variable. */
void assign(const char *name, const char *value);
char *replace_all(const char *text, const char *old, const char *new);
/* Runs a program, and returns what it prints. `*status` is its exit status, as a shell gives it. */
char *output_of(const char *program, char *const *arguments, int *status);

/* Returns the real path of the running program. */
char *bundle_program(void);
/* Returns the path by which `program` was started, which may be a link, or else NULL. */
const char *bundle_invocation(const char *program, const char *first_argument);
/* Returns the directory two levels above `program`. */
char *bundle_root_of(const char *program);
bool bundle_has(const char *folder, const char *name);
