/* Where PyPI and conda-forge are for this user. tfbundle holds neither registry's own address.
 * Nothing here contacts a server. */
#pragma once

#include "base/list.h"

struct registry_setting {
    const char *value;  /* NULL if unknown */
    const char *origin; /* for people */
};

struct registries {
    struct registry_setting pypi, conda; /* base URLs, without a final slash */
    struct registry_setting ca_file;
    const char *config_path; /* or NULL */
    bool conda_is_chosen;    /* by tfbundle's own settings, not by the user's conda */
};

/* Reads the variables and the config file. */
int registries_load(struct arena *arena, struct registries *registries, struct error *err);
/* These fill in a source that is still unknown by asking the user's tools, which takes a moment. */
void registries_ask_conda(struct arena *arena, struct registries *registries);
void registries_ask_pip(struct arena *arena, struct registries *registries);
void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python);
/* The command that starts the host's pip; empty if it has none. */
struct texts registries_pip_command(struct arena *arena);
