/* Every link to this starts the program of the link's name, with conda's prefix open. */
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/prefix.h"
#include "common/start_up.h"
#include "program/compiler.h"

/* The user may have a link of their own to ours, so the last link on the way has the name. */
static const char *find_name(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    char target[PATH_MAX];
    for (ssize_t size; (size = readlink(path, target, sizeof(target))) > 0;) {
        name = strrchr(path, '/') + 1;
        path = format("%.*s%.*s", *target == '/' ? 0 : (int)(name - path), path, (int)size, target);
    }
    return name;
}

/* What these print ends up in makefiles and run paths, where the descriptor is not open. */
static bool prints_paths(const char *name, char **arguments)
{
    bool found = fnmatch("*[-_]config", name, 0) == 0 || strcmp(name, "pkgconf") == 0;
    for (; *arguments; arguments++)
        found |= strcmp(*arguments, "-show") == 0 || fnmatch("-*showme*", *arguments, 0) == 0 ||
                 fnmatch("-*[ek][-_]info", *arguments, 0) == 0;
    return found;
}

int main(int argc, char **argv)
{
    const char *own = bundle_program(), *path = argc ? bundle_invocation(own, argv[0]) : NULL;
    /* `cp -L` makes copies of the links, which lie a level higher. */
    const char *name = find_name(path ? path : own), *root = bundle_root_of(own);
    if (!bundle_has(root, PROGRAM_LAUNCHER))
        root = bundle_root_of(format("%s/name", root));
    start_up_enter(root);

    char *program = format("%s/" PREFIX_FOLDER "/bin/%s", root, name),
         *real = realpath(program, NULL);
    if (!real || strcmp(real, own) == 0)
        compiler_run(root, name, argc, argv);
    argv[0] = program;
    if (prints_paths(name, argv + 1)) {
        int status = 0;
        fputs(replace_all(output_of(program, argv, &status), PREFIX_PATH,
                          format("%s/" PREFIX_FOLDER, root)),
              stdout);
        return fflush(stdout) == 0 ? status : 1;
    }
    /* Unlike execv(), this also runs a script that has no "#!" line. */
    execvp(program, argv);
    fail(errno == ENOENT ? 127 : 126,
         "cannot start %s: %s; check the bundle with 'tfbundle verify'", program, strerror(errno));
}
