/* Every text file that a command writes among the user's own goes through here. */
#pragma once

#include "base/base.h"

/* A seal ends a text with the SHA-256 of the rest, so that any release can tell an unedited file
 * of ours. It is a comment, or in JSON the last member. */
enum output_seal {
    SEAL_SHELL, /* This also suits Tcl and Apptainer's definitions. */
    SEAL_LUA,
    SEAL_ROFF,
    SEAL_JSON
};
const char *output_seal(struct arena *arena, const char *text, enum output_seal form);
/* Returns true if the file is sealed and unedited. So is one that holds `fresh`, with or without
 * its seal. `fresh` may be NULL. */
bool output_is_ours(const char *path, const char *fresh);

/* This says what happens to a file in the way that is not provably our own and unchanged. */
enum output_conflict {
    OUTPUT_REFUSE,
    OUTPUT_SET_ASIDE,
    OUTPUT_REPLACE /* Use this only if the user named the file and gave --force. */
};

struct output {
    const char *path, *text;
    enum output_conflict otherwise;
    /* A lock or a recipe has no seal. Unless NULL, this recognises an unedited one. */
    bool (*is_ours)(const char *old, const void *context);
};

/* A link is written through. A text that starts with "#!" becomes executable. */
int output_write(const struct output *output, struct error *err);
