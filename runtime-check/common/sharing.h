/* These tell whether a bundle's jobs may be on other nodes. The builder and the launchers agree. */
#pragma once

#include <stdlib.h>
#include <sys/vfs.h>

#include "common/schedulers.h"

/* Any file system that is not known to be a node's own counts as shared. */
static inline bool sharing_is_shared_volume(const char *path)
{
    static const unsigned local[] = {
        0xef53 /* ext4 */,        0x58465342 /* XFS */,
        0x9123683e /* Btrfs */,   0x2fc12fc1 /* ZFS */,
        0xf2f52010 /* F2FS */,    0x01021994 /* tmpfs */,
        0x794c7630 /* overlay */, 0x73717368 /* squashfs */
    };
    struct statfs volume;
    bool is_shared = statfs(path, &volume) == 0;
    for (size_t i = 0; is_shared && i < sizeof(local) / sizeof(local[0]); i++)
        is_shared = (unsigned)volume.f_type != local[i];
    return is_shared;
}

/* Returns the name of the variable that holds this process's job's ID, or NULL. */
static inline const char *sharing_job_variable(void)
{
    for (const struct scheduler *scheduler = schedulers; scheduler->name; scheduler++) {
        if (getenv(scheduler->job) && (!scheduler->evidence || getenv(scheduler->evidence)))
            return scheduler->job;
    }
    return NULL;
}
