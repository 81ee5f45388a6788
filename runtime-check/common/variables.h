/* A recipe and its conda packages may set variables. For each, TFBUNDLE_SET_NAME remembers the
 * value that we gave it, and TFBUNDLE_WAS_NAME the one before. */
#pragma once

#include <stdbool.h>

/* Each line is NAME=VALUE, where VARIABLES_ROOT stands for the bundle's directory. */
#define VARIABLES_FILE "libexec/tfbundle/variables"
#define VARIABLES_ROOT "${TFBUNDLE_ROOT}"

/* Without `overrule`, a value of the user's own stays. */
void variables_apply(const char *bundle, bool overrule);
void variables_set(const char *name, const char *value);
/* Does the same, unless the user has set it. A NULL value takes an earlier offer back. */
void variables_offer(const char *name, const char *value);
/* Undoes those above, except where the user has changed a value since. */
void variables_restore(void);
