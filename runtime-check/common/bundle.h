/* The programs in a bundle's bin/ share these, and the usual headers of the C library. They run
 * briefly or exec, so they free nothing. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These two exit if memory runs out. */
void *allocate(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Prints "PROGRAM: message" and exits. */
_Noreturn void fail(int status, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Returns NULL if the variable is unset or empty, or if `name` is NULL. */
const char *value_of(const char *name);
/* Returns true if the variable is "1". */
bool is_switched_on(const char *name);
/* A NULL value unsets the variable. */
void assign(const char *name, const char *value);
bool starts_with(const char *text, const char *prefix);
uint64_t hash_of(const char *text);
char *replace_all(const char *text, const char *old, const char *new);

/* Reads a file up to its first NUL. Returns NULL if it is missing or empty. */
char *read_text(const char *path);
/* Returns what follows `prefix` on the first line of a file that starts with it, or NULL. */
char *find_line(const char *path, const char *prefix);
/* Returns "" unless `path` is a symbolic link. */
char *link_target(const char *path);
/* Runs a program, which ends with this one at the latest, and returns what it prints. `*status` is
 * its exit status, as a shell gives it. */
char *output_of(const char *program, char *const *arguments, int *status);

/* Returns the real path of the running program. */
char *bundle_program(void);
/* Returns the path by which `program` was started, which may be a link, or else NULL. */
const char *bundle_invocation(const char *program, const char *first_argument);
/* Returns the directory two levels above `program`. */
char *bundle_root_of(const char *program);
bool bundle_has(const char *folder, const char *name);
