/* A new export format is one file with a writer, and one row in exporters.c. */
#pragma once

#include "image/image.h"

struct exporter {
    const char *name;
    const char *endings[6]; /* These select the format. The first is the default. */
    int (*write)(struct image *image, struct sink *out, struct error *err);
    const char *use, *after_path; /* These surround the path in the command that uses the file. */
    bool (*is_ours)(const char *path);
    bool has_base, is_executable, is_compressed_by_name;
};

/* The last row has no name. */
extern const struct exporter exporters[];

struct texts exporter_names(struct arena *arena);
/* Returns the length of the exporter's ending that `path` has, or 0. */
size_t exporter_ending_length(const struct exporter *exporter, const char *path);
/* Finds a format by `name`, or if that is NULL by the ending of `path`. It may return NULL. */
const struct exporter *exporter_find(const char *name, const char *path);
