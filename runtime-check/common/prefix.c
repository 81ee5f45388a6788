#include "common/prefix.h"

#include <fnmatch.h>
#include <sys/resource.h>

#include "common/bundle.h"

#define NEEDS_DESCRIPTOR "%s: conda's packages find their data through file descriptor %d, "

/* Another bundle's directory is simply replaced. Anything else moves, so that a lock stays held and
 * a pipe open. srun and mpiexec name a rank's socket in a variable such as PMI_FD, which follows.
 */
static void make_room(void)
{
    const char *target = link_target(PREFIX_PATH), *pattern = format("*_FD=%d", PREFIX_FD);
    if (!*target || fnmatch("*/" PREFIX_FOLDER, target, 0) == 0 ||
        fnmatch("*/" PREFIX_FOLDER " (deleted)", target, 0) == 0)
        return;
    int moved = fcntl(PREFIX_FD, F_DUPFD, 3);
    if (moved < 0)
        fail(126, "cannot move file descriptor %d: %s", PREFIX_FD, strerror(errno));
    bool is_named = false;
    for (char **entry = environ; *entry; entry++) {
        if (fnmatch(pattern, *entry, 0) != 0)
            continue;
        *entry = format("%.*s=%d", (int)strcspn(*entry, "="), *entry, moved);
        is_named = true;
    }
    if (!is_named)
        fprintf(stderr, NEEDS_DESCRIPTOR "so %s is now open as %d instead\n",
                program_invocation_short_name, PREFIX_FD, target, moved);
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
    make_room();
    if (!place(fd))
        fprintf(stderr, NEEDS_DESCRIPTOR "but 'ulimit -Hn' is too low for that; raise it to 1024\n",
                program_invocation_short_name, PREFIX_FD);
    close(fd);
}

static bool is_inside_bundle(const char *entry)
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
        path = is_inside_bundle(entry) ? path : format("%s%s:", path, entry);
    setenv("PATH", format("%s%s/%s", path, bundle, programs), 1);
}
