/* Judges whether a staged bundle holds everything that its programs will ask the loader for. */
#pragma once

#include "audit/subject.h"
#include "bundle/manifest.h"

/* The file that a name resolves to, for the libraries whose origin matters. */
struct audit_winner {
    const char *library;
    const char *file, *via; /* NULL for a driver library that is absent */
    const char *hides;      /* the audited folder's own copy, if that lost; or NULL */
};
DEFINE_LIST(audit_winners, struct audit_winner *);

struct audit {
    struct gaps gaps; /* of struct audit_gap; audit_judge() sorts both */
    struct audit_winners winners;
    size_t file_count;
    struct needs needs;
};

int audit_bundle(const struct audit_subject *subject, struct audit *audit, struct error *err);
/* Fails if any gap lacks an excuse. `where_else` says where a list that is cut short goes on. */
int audit_judge(struct arena *arena, struct audit *audit, const char *where_else,
                struct error *err);

/* Every gap, one to a line, with none left out. */
const char *audit_report(struct arena *arena, const struct audit *audit);
