/* Where PyPI and conda-forge are for this user. tfbundle holds neither registry's own address.
 * Nothing here contacts a server. */
#pragma once

#include "base/list.h"

struct source {
    const char *value;  /* NULL if unknown */
    const char *origin; /* for people */
};

struct sources {
    struct source pypi, conda; /* base URLs, without a final slash */
    struct source ca_file;
    const char *config_path; /* or NULL */
    bool conda_is_chosen;    /* by tfbundle's own settings, not by the user's conda */
};

/* Reads the variables and the config file. */
int sources_load(struct arena *arena, struct sources *sources, struct error *err);
/* These fill in a source that is still unknown by asking the user's tools, which takes a moment. */
void sources_ask_conda(struct arena *arena, struct sources *sources);
void sources_ask_pip(struct arena *arena, struct sources *sources);
void sources_ask_bundled_pip(struct arena *arena, struct sources *sources, const char *python);
/* The command that starts the host's pip; empty if it has none. */
struct list sources_pip_command(struct arena *arena);
