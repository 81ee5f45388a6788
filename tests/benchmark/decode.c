/* Decodes every member of the named archives on one thread, and keeps nothing. */
#include <stdio.h>

#include "formats/reader.h"

static int discard(void *chunk, const struct member *member, struct error *err)
{
    if (text_ends(member->name, ".tar.zst"))
        return reader_walk_stream(member->content,
                                  (struct visitor){ .visit = discard, .context = chunk }, err);
    ssize_t got = 0;
    while ((got = stream_fill(member->content, chunk, STREAM_CHUNK_BYTES, err)) > 0)
        continue;
    return (int)got;
}

int main(int argc, char **argv)
{
    static char chunk[STREAM_CHUNK_BYTES];
    auto_error struct error err = { 0 };
    for (int i = 1; i < argc; i++) {
        if (reader_walk_file(argv[i], (struct visitor){ .visit = discard, .context = chunk },
                             &err) < 0)
            return fprintf(stderr, "%s: %s\n", argv[i], err.message) != 0;
    }
    return 0;
}
