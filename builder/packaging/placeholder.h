/* A conda package's placeholder is the path that it was built under. */
#pragma once

#include "base/base.h"

/* A placeholder becomes this where common/prefix.h does not apply. No user can create it, so
 * nothing is ever loaded from there. */
#define PLACEHOLDER_NOWHERE "/nonexistent/tfbundle"

struct placeholder {
    const char *path, *text;
    bool binary;
};
DEFINE_LIST(placeholders, struct placeholder *);

/* These read info/paths.json, and the older info/has_prefix. */
int placeholder_parse_paths(struct arena *arena, struct bytes json, struct placeholders *out,
                            struct error *err);
struct placeholders placeholder_parse_has_prefix(struct arena *arena, const char *text);

void placeholder_replace_text(struct bytes content, const char *placeholder, const char *prefix,
                              struct buffer *out);
/* Edits the file in place. Each C string keeps its length: its tail moves up and NULs fill the
 * rest. */
int placeholder_replace_binary(int fd, const char *placeholder, const char *prefix,
                               struct error *err);
