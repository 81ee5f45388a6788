#include "common/prefix.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/bundle.h"

/* srun and mpiexec name a rank's socket in a variable such as PMI_FD, so that one can move. */
static bool move_named_descriptor(void)
{
    const char *pattern = format("*_FD=%d", PREFIX_FD);
    for (char **entry = environ; *entry; entry++) {
        int moved = fnmatch(pattern, *entry, 0) == 0 ? fcntl(PREFIX_FD, F_DUPFD, 3) : -1;
        if (moved >= 0)
            return setenv(format("%.*s", (int)strcspn(*entry, "="), *entry), format("%d", moved),
                          1) == 0;
    }
    return false;
}

/* Another bundle's directory is replaced, for this process and its children. */
static bool is_free(void)
{
    char target[PATH_MAX] = "";
    return readlink(PREFIX_PATH, target, sizeof(target) - 1) < 0 ||
           fnmatch("*/" PREFIX_FOLDER, target, 0) == 0 ||
           fnmatch("*/" PREFIX_FOLDER " (deleted)", target, 0) == 0 || move_named_descriptor();
}

/* A descriptor stays open when the limit goes back below it. */
static bool place(int fd)
{
    struct rlimit limit;
    if (dup2(fd, PREFIX_FD) >= 0)
        return true;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) < 0)
        return false;
    bool is_placed = dup2(fd, PREFIX_FD) >= 0;
    setrlimit(RLIMIT_NOFILE, &limit);
    return is_placed;
}

void prefix_open(const char *bundle)
{
    int fd = open(format("%s/" PREFIX_FOLDER, bundle), O_RDONLY | O_DIRECTORY);
    if (fd < 0 || fd == PREFIX_FD)
        return;
    const char *problem = !is_free()   ? "something else has that open; give it another number"
                          : !place(fd) ? "'ulimit -Hn' is too low for that; raise it to 1024"
                                       : NULL;
    close(fd);
    if (problem)
        fprintf(stderr, "%s: conda's packages find their data through file descriptor %d, but %s\n",
                program_invocation_short_name, PREFIX_FD, problem);
}

static bool is_a_bundles(const char *entry)
{
    if (fnmatch("*/" COMPILERS_FOLDER, entry, 0) == 0)
        return true;
    return (fnmatch("*/" LAUNCHERS_FOLDER, entry, 0) == 0 ||
            fnmatch("*/" PREFIX_FOLDER "/bin", entry, 0) == 0) &&
           bundle_has(entry, "../../" PROGRAM_LAUNCHER);
}

void prefix_extend_path(const char *bundle)
{
    /* An overlay has this release's launcher, and may lie over a bundle that has only the second.
     */
    const char *programs =
        bundle_has(bundle, LAUNCHERS_FOLDER) ? LAUNCHERS_FOLDER : PREFIX_FOLDER "/bin";
    if (strchr(bundle, ':') || !bundle_has(bundle, programs))
        return;
    char *rest = format("%s", getenv("PATH") ? getenv("PATH") : "/usr/local/bin:/usr/bin:/bin");
    const char *path =
        bundle_has(bundle, COMPILERS_FOLDER) ? format("%s/" COMPILERS_FOLDER ":", bundle) : "";
    for (char *entry; (entry = strsep(&rest, ":"));)
        path = is_a_bundles(entry) ? path : format("%s%s:", path, entry);
    setenv("PATH", format("%s%s/%s", path, bundle, programs), 1);
}
