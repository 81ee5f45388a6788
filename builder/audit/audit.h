/* Judges whether a staged bundle holds everything that its programs will ask the loader for. */
#pragma once

#include "assemble/assembly.h"
#include "formats/fatbin.h"

struct audit_gap {
    const char *file, *package;
    const char *library, *symbol; /* either may be NULL */
    const char *text;             /* for people */
    const char *reason;           /* the recipe's excuse; NULL makes the gap a failure */
};
DEFINE_LIST(audit_gaps, struct audit_gap *);

/* The file that a name resolves to, for the libraries whose origin matters. */
struct audit_winner {
    const char *library;
    const char *file, *via; /* NULL for a driver library that is absent */
    const char *hides;      /* the audited folder's own copy, if that lost; or NULL */
};
DEFINE_LIST(audit_winners, struct audit_winner *);

struct needs_code {
    const char *file;
    struct fatbin_targets targets;
};
DEFINE_LIST(gpu_code_list, struct needs_code *);

struct audit_needs {
    const char *glibc,
        *glibc_file;               /* the newest version needed outside optional files, and where */
    const char *cuda, *driver;     /* these and the next three may be NULL */
    const char *cudnn, *framework; /* cuDNN's major version */
    const char *cudnn_release;     /* "7.0", if the framework accepts no other */
    bool cublas_patched;           /* see struct gpu_stack */
    struct texts cpu;
    struct texts libraries; /* of strings: each GPU library, after those that it links */
    struct texts preload;   /* of strings: what those need loaded before them */
    struct gpu_code_list gpu_code;
    bool gpu_code_incomplete;
};

struct audit {
    struct audit_gaps gaps; /* of struct audit_gap; audit_judge() sorts both */
    struct audit_winners winners;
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
