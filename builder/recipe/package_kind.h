/* The kinds of package that a lock can hold. */
#pragma once

enum package_origin {
    ORIGIN_CONDA,
    ORIGIN_INDEX,
    ORIGIN_URL,
    ORIGIN_PATH
};

/* A recipe's own file is an archive, unless its name or the recipe says otherwise. */
enum package_content {
    CONTENT_CONDA,
    CONTENT_WHEEL,
    CONTENT_SOURCE,
    CONTENT_ARCHIVE
};

struct package_kind {
    const char *name; /* Locks store this. */
    const char
        *own_key; /* Only this kind has this key in a lock, and must have it. It may be NULL. */
    enum package_origin origin;
    enum package_content content;
};

/* A lock lists its packages in this order. */
enum {
    KIND_CONDA,
    KIND_WHEEL,
    KIND_SDIST,
    KIND_URL,
    KIND_LOCAL,
    KIND_COUNT
};

extern const struct package_kind package_kinds[KIND_COUNT];

/* Returns NULL if no kind has that name. */
const struct package_kind *package_kind_named(const char *name);
