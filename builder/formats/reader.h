/* This reads tar and ZIP archives member by member, within limits and under safe names. Only this
 * module uses libarchive. */
#pragma once

#include "parallel/spare_threads.h"

enum member_type {
    MEMBER_FILE,
    MEMBER_SYMLINK,
    MEMBER_HARDLINK,
    MEMBER_FOLDER,
    MEMBER_DEVICE /* This includes pipes. Neither is ever visited. */
};

/* A member is valid only during its visit. Its name has no leading "./". */
struct member {
    const char *name;
    enum member_type type;
    const char *link;
    unsigned mode;
    int64_t time;        /* Only a tar file gives it. */
    uint64_t size_bytes; /* It is 0 if the archive does not say. */
    struct stream content;
};

struct visitor {
    int (*visit)(void *context, const struct member *member, struct error *err);
    void *context;
    struct spare_threads *spare; /* These help to decode bzip2. It may be NULL. */
    /* The archive is a whole system: directories are visited too, a leading slash means its root,
     * and devices are passed over. */
    bool is_root;
};

/* Walks a ZIP file, or a tar file with any usual compression, whatever its name. A member that is a
 * device, or whose name could leave the directory, fails the walk. */
int reader_walk_file(const char *path, struct visitor visitor, struct error *err);
/* Does the same for a tar archive inside another stream. */
int reader_walk_stream(struct stream stream, struct visitor visitor, struct error *err);

struct reader_tally {
    uint64_t member_count, size_bytes;
};
/* Counts one more member, and fails past the limits for one archive. */
int reader_count(struct reader_tally *tally, uint64_t size_bytes, struct error *err);
