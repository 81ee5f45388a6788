/* What a framework and its GPU libraries need of a node. The probe reads the result. */
#pragma once

#include "audit/subject.h"
#include "bundle/manifest.h"

/* A staged bundle or an environment on disk. */
struct needs_subject {
    struct arena *arena;
    const struct search_scope *scope;
    /* The library that a name resolves to, or NULL. */
    const struct audit_file *(*find)(const void *context, const char *name);

    const void *context;
    struct audit_files framework_files;
    struct texts opened;               /* of strings: the libraries that are opened by name */
    const struct framework *framework; /* This and its version may be NULL. */
    const char *version;
    bool is_official_wheel;
};

/* `needs->cuda` is set already. Fills in the libraries, the GPU code and what follows from them. */
int needs_find(const struct needs_subject *subject, struct needs *needs, struct error *err);
