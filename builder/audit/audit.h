/* Judges whether a staged bundle holds everything that its programs will ask the loader for. */
#pragma once

#include "assemble/assembly.h"

struct audit_gap {
    const char *file, *package;
    const char *library, *symbol; /* either may be NULL */
    const char *text;             /* for people */
    const char *reason;           /* the recipe's excuse; NULL makes the gap a failure */
};

/* The file that a name resolves to, for the libraries whose origin matters. */
struct audit_winner {
    const char *library;
    const char *file, *via; /* NULL for a driver library that is absent */
    const char *hides;      /* the audited folder's own copy, if that lost; or NULL */
};

struct audit_needs {
    const char *glibc,
        *glibc_file;               /* the newest version needed outside optional files, and where */
    const char *cuda, *driver;     /* these and the next three may be NULL */
    const char *cudnn, *framework; /* cuDNN's major version */
    const char *cudnn_release;     /* "7.0", if the framework accepts no other */
    bool cublas_patched;           /* see struct gpu_stack */
    struct list cpu;               /* of strings */
    struct list libraries;         /* of strings: each GPU library, after those that it links */
    struct list preload;           /* of strings: what those need loaded before them */
    struct list gpu_code;          /* of struct needs_code */
    bool gpu_code_incomplete;
};

struct audit {
    struct list gaps;    /* of struct audit_gap; audit_judge() sorts both */
    struct list winners; /* of struct audit_winner */
    size_t file_count;
    struct audit_needs needs;
};

int audit_bundle(const struct assembly *assembly, struct audit *audit, struct error *err);
/* Fails if any gap lacks an excuse. `where_else` says where a list that is cut short goes on. */
int audit_judge(struct arena *arena, struct audit *audit, const char *where_else,
                struct error *err);
void audit_add_gaps_json(struct json *document, const struct audit *audit);
/* Every gap, one to a line, with none left out. */
const char *audit_report(struct arena *arena, const struct audit *audit);
