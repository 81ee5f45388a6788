/* The audit judges whether everything is there that programs will ask the loader for. */
#pragma once

#include "audit/subject.h"
#include "bundle/manifest.h"

/* This records which file a name resolves to, for the libraries whose origin matters. */
struct audit_winner {
    const char *library;
    const char *file, *via; /* Both are NULL for a driver library that is absent. */
    const char *hides;      /* The audited directory's own copy lost to it. It may be NULL. */
};
DEFINE_LIST(audit_winners, struct audit_winner *);

/* A root is a file that no other one links. Its gaps are those of everything that it loads. */
struct audit_root {
    const struct audit_file *file; /* It is NULL for the libraries of the recipe's "opens". */
    struct gaps gaps;              /* These have no reason yet. */
};
DEFINE_LIST(audit_roots, struct audit_root *);

struct audit {
    struct audit_roots roots;
    struct map sound;    /* Each of these paths is loaded by some root that has no gap. */
    struct map counted;  /* What these paths need of a node is what the bundle needs. */
    struct map stranded; /* Each of these paths leaves its package without the GPU. */
    struct gaps gaps;    /* audit_judge() sorts both lists. */
    struct audit_winners winners;
    size_t file_count;
    struct needs needs;
};

int audit_bundle(const struct audit_subject *subject, struct audit *audit, struct error *err);
/* Fails if any gap is not allowed. `where_else` tells the user where the whole list is. */
int audit_judge(struct arena *arena, struct audit *audit, const char *where_else,
                struct error *err);

/* Adds the lines that would repair a bundle's recipe. */
void audit_advise(struct arena *arena, const struct audit *audit, struct error *err);
/* Lists every gap, one to a line. */
const char *audit_report(struct arena *arena, const struct audit *audit);
