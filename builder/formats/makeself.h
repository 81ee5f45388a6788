/* Makeself archives, such as NVIDIA's runfiles: a shell script, then tar archives. The script is
 * read as text and never run. */
#pragma once

#include "formats/reader.h"

enum {
    MAKESELF_PAYLOAD_LIMIT = 16
};

struct makeself_layout {
    size_t offset; /* of the first payload */
    size_t count;
    uint64_t sizes[MAKESELF_PAYLOAD_LIMIT]; /* UINT64_MAX where the script gives none */
};

/* `head` is the start of the file, followed by a NUL, and must hold the whole script. */
int makeself_parse(struct bytes head, struct makeself_layout *layout, struct error *err);
/* Visits the members of every payload. */
int makeself_walk(struct stream stream, struct visitor visitor, struct error *err);
