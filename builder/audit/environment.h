/* This audits a bundle, a conda environment or a virtual environment on disk, as it would load with
 * this process's variables. Nothing in it is run. */
#pragma once

#include "audit/audit.h"

struct environment {
    const char *root;             /* It is absolute. The paths of its own files start here. */
    struct audit_subject subject; /* It holds every library that its Python can import. */
    struct texts site_packages;   /* These paths are absolute. */
};

int environment_open(struct arena *arena, const char *folder, struct environment *out,
                     struct error *err);
/* Returns the absolute path of a file that the subject's scope has found. */
const char *environment_path(const struct environment *environment, const struct audit_file *entry);
int environment_audit(struct arena *arena, const char *folder, struct audit *audit,
                      struct error *err);
