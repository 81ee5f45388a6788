/* Reads tar and ZIP archives member by member, within limits and under safe names. The only module
 * that uses libarchive. */
#pragma once

#include "base/stream.h"
#include "parallel/spare_threads.h"

enum member_type {
    MEMBER_FILE,
    MEMBER_SYMLINK,
    MEMBER_HARDLINK,
    MEMBER_FOLDER,
    MEMBER_DEVICE /* or a pipe; never visited */
};

/* Valid during the visit only. Names have no leading "./". */
struct member {
    const char *name;
    enum member_type type;
    const char *link;
    unsigned mode;
    uint64_t size_bytes; /* 0 if the archive does not say */
    struct stream content;
};

struct visitor {
    int (*visit)(void *context, const struct member *member, struct error *err);
    void *context;
    struct spare_threads *spare; /* lends threads for decoding; or NULL */
    /* The archive is a whole system: folders are visited too, a leading slash means its root, and
     * devices are passed over. */
    bool is_root;
};

/* A ZIP file, or a tar file with any usual compression; the content decides. A member that is a
 * device, or whose name could leave the folder, fails the walk. */
int reader_walk_file(const char *path, struct visitor visitor, struct error *err);
/* Likewise for a tar archive inside another stream. */
int reader_walk_stream(struct stream stream, struct visitor visitor, struct error *err);

struct reader_tally {
    uint64_t member_count, size_bytes;
};
/* Counts one more member, and fails past the limits for one archive. */
int reader_count(struct reader_tally *tally, uint64_t size_bytes, struct error *err);
