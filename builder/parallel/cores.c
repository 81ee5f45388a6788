#include "parallel/cores.h"

#include <sched.h>

#define CGROUPS "/sys/fs/cgroup"

enum {
    POLITE_JOBS = 8
};

static const char *read_setting(struct arena *arena, const char *folder, const char *name)
{
    return file_read_or_empty(arena, arena_format(arena, "%s/%s", folder, name), 1 << 16);
}

/* A quota holds for everything below it, so each directory up to the mount point counts. */
static size_t within_quotas(struct arena *arena, const char *mount, const char *group, size_t cores)
{
    for (const char *folder = arena_format(arena, "%s%s", mount, group); text_after(folder, mount);
         folder = path_parent(arena, folder)) {
        const char *both = read_setting(arena, folder, "cpu.max");
        if (!*both)
            both = arena_format(arena, "%s %s", read_setting(arena, folder, "cpu.cfs_quota_us"),
                                read_setting(arena, folder, "cpu.cfs_period_us"));
        char *rest = NULL;
        long quota = strtol(both, &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && period > 0 && (size_t)((quota - 1) / period) < cores)
            cores = (size_t)((quota - 1) / period) + 1;
    }
    return cores;
}

size_t cores_default_jobs(void)
{
    auto_arena struct arena *arena = arena_new();
    cpu_set_t allowed;
    size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) < 0
                       ? POLITE_JOBS
                       : (size_t)CPU_COUNT(&allowed);
    struct texts lines = texts_split(arena, read_setting(arena, "/proc/self", "cgroup"), "\n");
    LIST_EACH (line, &lines) {
        char *group = arena_copy(arena, line);
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        struct texts names = texts_split(arena, group ? controllers : "", ",");
        if (group && (names.count == 0 || texts_have(&names, "cpu")))
            cores = within_quotas(arena, names.count ? CGROUPS "/cpu" : CGROUPS, group, cores);
    }
    return cores < POLITE_JOBS ? cores : POLITE_JOBS;
}
