/* Every text file that a command writes among the user's own goes through here. */
#pragma once

#include "base/base.h"

/* This says what happens to a file in the way that is not provably our own and unchanged. */
enum output_conflict {
    OUTPUT_REFUSE,
    OUTPUT_SET_ASIDE,
    OUTPUT_REPLACE /* Use this only if the user named the file and gave --force. */
};

struct output {
    const char *path, *text;
    enum output_conflict otherwise;
    /* Unless NULL, this recognises our own unchanged file where it differs from `text`. */
    bool (*is_ours)(const char *old, const void *context);
    const void *context;
};

/* A link is written through. A text that starts with "#!" becomes executable. */
int output_write(const struct output *output, struct error *err);
