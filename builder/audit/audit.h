/* Judges whether a staged bundle holds everything that its programs will ask the loader for. */
#pragma once

#include "assemble/assembly.h"

struct audit_gap {
    const char *file, *package;
    const char *library, *symbol; /* either may be NULL */
    const char *text;             /* for people */
    const char *reason;           /* the recipe's excuse; NULL makes the gap a failure */
};

struct audit {
    struct list gaps; /* of struct audit_gap */
    size_t file_count;
    const char *glibc,
        *glibc_file; /* the newest version needed outside optional files, and where */
};

int audit_bundle(const struct assembly *assembly, struct audit *audit, struct error *err);
/* Every gap, one to a line, with none left out. */
const char *audit_report(struct arena *arena, const struct audit *audit);
