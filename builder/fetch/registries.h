/* This finds where PyPI and conda-forge are for this user, and how they are reached, without
 * contacting a server. tfbundle holds neither registry's own URL. */
#pragma once

#include "base/http.h"

struct registry_setting {
    const char *value;  /* It is NULL if unknown. */
    const char *origin; /* This tells the user where it was set. */
};

struct registry {
    struct registry_setting url; /* It has no final slash. */
    struct http_route route;     /* This holds only what pip's or conda's own settings say. */
    const char *route_origin;
    bool was_asked;
};

struct registries {
    struct registry pypi, conda;
    struct registry_setting
        ca_file;           /* This is the first that tfbundle's settings or a variable name. */
    struct texts ca_files; /* These are all of them. */
    bool ca_is_chosen;     /* tfbundle's own settings name it, so no other is trusted. */
    bool has_no_pip;
    const char *pips_default;   /* Once asked for, this is the index that is built into pip. */
    bool conda_is_unknown;      /* Nothing names a channel, so `conda` is a public mirror. */
    struct pairs pip_settings;  /* Each key is a long option's name. */
    struct texts extra_indexes; /* These are pip's extra-index-url, without their logins. */
    struct pairs mirrors;       /* Each pairs the start of a URL with what takes its place. */
    const char *config_path;    /* It may be NULL. */
};

/* Reads the variables and the config file. */
int registries_load(struct arena *arena, struct registries *registries, struct error *err);
/* These fill in the rest by asking the user's tools, once, which takes a moment. */
void registries_ask_conda(struct arena *arena, struct registries *registries);
void registries_ask_pip(struct arena *arena, struct registries *registries);
void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python);
/* Returns true if `url` is PyPI's own, or leads to this site's mirror of PyPI. */
bool registries_is_pypi(struct arena *arena, struct registries *registries, const char *url);
/* Returns the command that starts the host's pip, or an empty list. */
struct texts registries_pip_command(struct arena *arena);
/* Returns the value of one of pip's settings, or NULL. */
const char *registries_pip_setting(const struct registries *registries, const char *name);

/* Returns the whole route to a registry, or with NULL to any other URL. */
struct http_route registries_route(struct arena *arena, const struct registries *registries,
                                   const struct registry *registry);
/* Returns where this site has a URL that a recipe or a lock names. */
const char *registries_mirror(struct arena *arena, const struct registries *registries,
                              const char *url);
