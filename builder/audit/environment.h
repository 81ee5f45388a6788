/* Audits a folder on disk as this process's environment would load it: a bundle, a conda
 * environment or a virtual environment. Nothing in it is run. */
#pragma once

#include "audit/audit.h"

struct environment {
    const char *root;             /* absolute; the paths of its own files start from here */
    struct audit_subject subject; /* every library that its Python can import; no recipe yet */
    struct texts site_packages;   /* of strings: absolute paths */
};

int environment_open(struct arena *arena, const char *folder, struct environment *out,
                     struct error *err);
/* The absolute path of a file that the subject's world has found. */
const char *environment_path(const struct environment *environment, const struct audit_file *entry);
int environment_audit(struct arena *arena, const char *folder, struct audit *audit,
                      struct error *err);
