/* Each command in a packed version's bin/ is this program. It brings the bundle to this node, and
 * becomes the command of its own name there. */
#include <signal.h>
#include <sys/stat.h>

#include "common/bundle.h"
#include "common/hold.h"
#include "common/packed.h"
#include "common/prefix.h"
#include "common/variables.h"
#include "packed/copies.h"

/* The command must inherit the caller's own umask, and choice for SIGCHLD. */
static const char *enter(const char *version)
{
    struct image image = image_describe(version);
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    mode_t mask = umask(077);
    hold_bundle(version);
    const char *local = copies_provide(&image);
    umask(mask);
    signal(SIGCHLD, inherited);
    assign(PACKED_IN_USE, local);
    prefix_open(local);
    variables_apply(local, false);
    return local;
}

int main(int argc, char **argv)
{
    const char *program = bundle_program(), *version = bundle_root_of(program);
    bool is_command = bundle_has(version, PACKED_IMAGE);
    const char *option = argc > 1 && !is_command ? argv[1] : "";
    if (!is_command)
        version = bundle_root_of(format("%s/name", version));
    if (strcmp(option, PACKED_CLEAN) == 0) {
        copies_clean();
        return 0;
    }
    const char *local = enter(version);
    if (strcmp(option, PACKED_PRINT) == 0)
        return puts(local) < 0;
    if (is_command)
        argv[0] = format("%s/bin/%s", local, strrchr(program, '/') + 1);
    else if (argc > 2)
        argv += 2;
    else
        fail(2, "this serves the commands in %s/bin; run one of those", version);
    assign(PACKED_LOCAL, strcmp(option, PACKED_AGAIN) == 0 ? local : NULL);
    execvp(argv[0], argv);
    fail(errno == ENOENT ? 127 : 126, "cannot run '%s': %s", argv[0], strerror(errno));
}
