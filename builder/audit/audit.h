/* The audit judges whether everything is there that programs will ask the loader for. */
#pragma once

#include "audit/subject.h"
#include "bundle/manifest.h"

/* This records which file a name resolves to, for the libraries whose origin matters. */
struct audit_winner {
    const char *library;
    const char *file, *via; /* Both are NULL for a driver library that is absent. */
    const char *hides;      /* The audited folder's own copy lost to it. It may be NULL. */
};
DEFINE_LIST(audit_winners, struct audit_winner *);

struct audit {
    struct gaps gaps; /* audit_judge() sorts both lists. */
    struct audit_winners winners;
    size_t file_count;
    struct needs needs;
};

int audit_bundle(const struct audit_subject *subject, struct audit *audit, struct error *err);
/* Fails if any gap is not allowed. `where_else` tells the user where the whole list is. */
int audit_judge(struct arena *arena, struct audit *audit, const char *where_else,
                struct error *err);

/* Lists every gap, one to a line. */
const char *audit_report(struct arena *arena, const struct audit *audit);
