/* Python reads the files of a project that are TOML or code, with the scripts in payload/host. */
#pragma once

#include "formats/json.h"
#include "tables/platform.h"

struct project_reader {
    struct arena *arena;
    const char *scratch;
    /* This returns a Python from 3.11 on, and sets `scratch`. */
    const char *(*find_python)(void *context, struct error *err);
    /* This returns a Python of that release, or NULL if none can be had. */
    const char *(*find_release)(void *context, const char *release);
    /* This returns the uv that is at hand, or NULL. */
    const char *(*find_uv)(void *context);
    /* This tells PyPI, and this site's mirror of it, from any other index. */
    bool (*is_pypi)(void *context, const char *url);
    void *context;
    bool setup_failed;   /* The last setup.py that was run ended in an error. */
    const char *release; /* setup.py is run under this Python, or with NULL under the host's. */
    const struct platform *platform; /* With NULL, it is the host's. */
    struct texts announced; /* The user has been told that these directories' setup.py is run. */
};

struct project_source {
    const char *path;                   /* This is a directory, a Pipfile or a lock. */
    const char *label;                  /* Messages call it this. */
    const char *archive, *subdirectory; /* Unless NULL, this source archive is read for `path`. */
    struct texts extras, groups;
    bool is_main;   /* The user named it, so its default groups and its overrides count. */
    const char *uv; /* project_reader_run() sets this. */
};

/* `*findings` has the fields of Findings, in payload/host/project_files.py. A setup.py is run only
 * where nothing else tells, in a sandbox and a copy of its directory, and after saying so. */
int project_reader_run(struct project_reader *reader, struct project_source source,
                       const struct json **findings, struct error *err);
