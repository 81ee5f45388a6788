/* A source is built in a private copy, which is removed afterwards. */
#pragma once

#include "assemble/assembly.h"

struct working_copy {
    const char *root;
    const char *folder;       /* The build runs here. */
    struct texts environment; /* It needs these variables. */
    bool has_history;         /* It may ask git. */
};

/* Unpacks the package's archive, or copies its project's directory. */
int working_copy_make(const struct assembly *assembly, const struct package *package,
                      struct working_copy *copy, struct error *err);
void working_copy_remove(struct working_copy *copy);
#define auto_working_copy __attribute__((cleanup(working_copy_remove)))

/* Returns true if the build of this source can import that project. */
bool working_copy_has_tool(const struct assembly *assembly, const char *source, const char *name);
