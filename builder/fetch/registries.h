/* This finds where PyPI and conda-forge are for this user, without contacting a server. tfbundle
 * holds neither registry's own address. */
#pragma once

#include "base/base.h"

struct registry_setting {
    const char *value;  /* It is NULL if unknown. */
    const char *origin; /* This tells the user where it was set. */
};

struct registries {
    struct registry_setting pypi, conda; /* These URLs have no final slash. */
    struct registry_setting ca_file;
    const char *config_path; /* It may be NULL. */
    bool conda_is_chosen;    /* tfbundle's own settings chose it, and not the user's conda. */
};

/* Reads the variables and the config file. */
int registries_load(struct arena *arena, struct registries *registries, struct error *err);
/* These fill in a source that is still unknown by asking the user's tools, which takes a moment. */
void registries_ask_conda(struct arena *arena, struct registries *registries);
void registries_ask_pip(struct arena *arena, struct registries *registries);
void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python);
/* Returns the command that starts the host's pip, or an empty list. */
struct texts registries_pip_command(struct arena *arena);
