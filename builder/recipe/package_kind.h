/* A package's origin decides how it is fetched, and its content how it is installed. */
#pragma once

enum package_origin {
    ORIGIN_CONDA,
    ORIGIN_INDEX,
    ORIGIN_URL,
    ORIGIN_PATH,
    ORIGIN_FOLDER,
    ORIGIN_GIT
};

/* A recipe's own file is an archive, unless its name or the recipe says otherwise. */
enum package_content {
    CONTENT_CONDA,
    CONTENT_WHEEL,
    CONTENT_SOURCE,
    CONTENT_ARCHIVE,
    CONTENT_ENGINE /* This is a wheel of TensorFlow 2, of which only the C library is taken. */
};

struct package_kind {
    const char *name;    /* Locks store this. */
    const char *own_key; /* Only this kind has this key in a lock. It may be NULL. */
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
    KIND_FOLDER,
    KIND_GIT,
    KIND_ENGINE,
    KIND_COUNT
};

extern const struct package_kind package_kinds[KIND_COUNT];

const struct package_kind *package_kind_named(const char *name);
