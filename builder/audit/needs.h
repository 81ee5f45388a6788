/* This finds what a framework and its GPU libraries need of a node. */
#pragma once

#include "audit/subject.h"
#include "bundle/manifest.h"

/* The subject is a staged bundle or an environment on disk. */
struct needs_subject {
    struct arena *arena;
    const struct search_scope *scope;
    /* Returns the library that a name resolves to, or NULL. */
    const struct audit_file *(*find)(const void *context, const char *name);

    const void *context;
    struct audit_files framework_files;
    struct audit_files extensions;     /* The build compiled these from source. */
    struct texts opened;               /* The framework opens these libraries by name. */
    const struct framework *framework; /* This and its version may be NULL. */
    const char *version;
    bool is_official_wheel;
};

/* Fills in the libraries, the GPU code and what follows from them. Set `needs->cuda` first. */
int needs_find(const struct needs_subject *subject, struct needs *needs, struct error *err);
