/* What a framework and its GPU libraries need of a node. The probe reads the result. */
#pragma once

#include "audit/audit.h"

/* A staged bundle or an environment on disk. */
struct needs_subject {
    struct arena *arena;
    /* The library that a name resolves to, or NULL. */
    const struct stage_entry *(*find)(const void *context, const char *name);
    /* Returns a descriptor. */
    int (*open)(const void *context, const struct stage_entry *entry, struct error *err);
    const void *context;
    struct stage_entries framework_files;
    struct texts opened;    /* of strings: the libraries that are opened by name */
    const char *tensorflow; /* its version, if it is an official wheel; else NULL */
};

/* `needs->cuda` is set already. Fills in the libraries, the GPU code and what follows from them. */
int needs_find(const struct needs_subject *subject, struct audit_needs *needs, struct error *err);
/* `version` may be NULL. */
void needs_add_tensorflows_cpu(struct arena *arena, const char *version, struct audit_needs *needs);
/* Returns the object that it added under the key "needs". */
struct json *needs_add_json(struct json *document, const struct audit_needs *needs);
