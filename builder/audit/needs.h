/* What a staged bundle needs of a node, for its manifest and its probe. */
#pragma once

#include "audit/audit.h"
#include "formats/fatbin.h"

struct needs_code {
    const char *file;
    struct fatbin_targets targets;
};

/* Fills in `audit->needs`, but for glibc, which the links give. */
int needs_find(const struct assembly *assembly, struct audit *audit, struct error *err);
