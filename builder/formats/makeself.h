/* A makeself archive, such as NVIDIA's runfile, is a shell script followed by tar archives. The
 * script is read as text and never run. */
#pragma once

#include "formats/reader.h"

enum {
    MAKESELF_PAYLOAD_LIMIT = 16
};

struct makeself_layout {
    size_t offset; /* The first payload starts here. */
    size_t count;
    uint64_t sizes[MAKESELF_PAYLOAD_LIMIT]; /* UINT64_MAX means that the script gives none. */
};

/* `head` is the start of the file, followed by a NUL, and must hold the whole script. */
int makeself_parse(struct bytes head, struct makeself_layout *layout, struct error *err);
int makeself_walk(struct stream stream, struct visitor visitor, struct error *err);
