#include "base/sandbox.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int sandbox_create(struct arena *arena, const char *folder, struct sandbox *sandbox,
                   struct texts *environment, struct error *err)
{
    char *home = arena_format(arena, "%s/home-XXXXXX", folder);
    if (!mkdtemp(home))
        return error_errno(err, "cannot create a directory in '%s'", folder);
    *sandbox = (struct sandbox){ home, arena_format(arena, "%u %u 1", geteuid(), geteuid()),
                                 arena_format(arena, "%u %u 1", getegid(), getegid()) };
    /* Without LOGNAME, Python asks for the user's name, which at some sites needs the network. */
    texts_add_all(arena, environment, arena_format(arena, "HOME=%s", home), "LOGNAME=tfbundle",
                  NULL);
    return 0;
}

bool sandbox_passes_on(const char *name)
{
    /* A Python from a site's module does not start without its LD_LIBRARY_PATH. */
    static const char *const names[] = { "PATH",   "LD_LIBRARY_PATH", "LANG",
                                         "LC_ALL", "LC_CTYPE",        NULL };
    return text_matches_any(name, names);
}

static bool write_setting(const char *path, const char *text)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0;
}

void sandbox_leave_network(const struct sandbox *sandbox)
{
    /* Root needs no user namespace, and inside one could not reach other users' directories. */
    if (unshare(CLONE_NEWNET) < 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0)
            return;
        /* Where AppArmor refuses the maps, the code keeps its access, and is called "nobody". */
        write_setting("/proc/self/setgroups", "deny");
        write_setting("/proc/self/uid_map", sandbox->user_map);
        write_setting("/proc/self/gid_map", sandbox->group_map);
    }
    /* A build's own processes may talk to each other, on a loopback that is not the host's. */
    struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
    auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ioctl(fd, SIOCSIFFLAGS, &loopback);
}
