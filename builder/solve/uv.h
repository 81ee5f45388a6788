/* One run of `uv pip compile`, or of `uv pip install`. */
#pragma once

#include "packaging/pylock.h"
#include "solve/solve.h"

struct uv_request {
    const char *python, *glibc;
    const char *day; /* Unless NULL, later uploads are hidden. */
    struct texts lines, constraints, overrides;
    struct texts options;
    struct texts unread;              /* uv takes these projects to require nothing. */
    struct locked_packages preferred; /* These versions move only if they must. */
    /* This Python reads source archives. With NULL, one that would have to be run fails. */
    const char *reader;
    /* Unless NULL, the reader refuses archives with compiled code, and those of these projects. */
    const struct texts *refused;
    bool is_offline;
    bool is_isolated; /* uv installs each source archive's own build requirements for that. */
    bool has_mocks;   /* A setup.py gets mocks for the modules that it lacks. */
};

/* Returns the oldest glibc that uv can solve for, and that runs wheels for glibc 2.`minor`. */
const char *uv_glibc_for(struct arena *arena, int minor);
/* A failure leaves its cause in `*complaint`. */
int uv_compile(const struct solve *solve, const struct uv_request *request,
               struct pylock_packages *packages, struct complaint *complaint, struct error *err);
/* Installs the wheels of the request's lines into `folder`, without what they require. */
int uv_install(const struct solve *solve, const struct uv_request *request, const char *folder,
               struct error *err);
/* Sets `edges`, and the `index` or `links` of each pin that comes from one of the recipe's own. */
int uv_find_origins(struct solve *solve, struct error *err);
