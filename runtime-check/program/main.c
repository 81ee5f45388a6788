/* Every link to this starts the program of the link's name, with conda's prefix open. */
#include <fnmatch.h>

#include "common/bundle.h"
#include "common/prefix.h"
#include "common/start_up.h"
#include "program/compiler.h"

/* The user may have a link of their own to ours, so the last link on the way has the name. */
static const char *find_name(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    for (const char *target; *(target = link_target(path));) {
        name = strrchr(path, '/') + 1;
        path = format("%.*s%s", *target == '/' ? 0 : (int)(name - path), path, target);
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

/* Open MPI would start its daemon on other nodes by the descriptor's path, which is closed there.
 */
static void name_mpi_daemons(const char *root)
{
    static const char *const rows[][2] = { { "prted", "PRTE_MCA_prte_launch_agent" },
                                           { "orted", "OMPI_MCA_orte_launch_agent" } };
    for (size_t i = 0; i < COUNT_OF(rows) && !strchr(root, ' '); i++) {
        const char *daemon = format("libexec/%s", rows[i][0]);
        if (bundle_has(root, daemon))
            setenv(rows[i][1], format("%s/%s", root, daemon), 0);
    }
}

/* conda's scripts seldom quote their own path, so one with a space goes by the descriptor. */
static char *choose_path(char *program, const char *real, const char *name)
{
    char *other = format(PREFIX_PATH "/bin/%s", name);
    const char *others_real = strchr(program, ' ') ? realpath(other, NULL) : NULL;
    if (!others_real || strcmp(others_real, real) != 0)
        return program;
    const char *start = read_text(real);
    return start && starts_with(start, "#!") ? other : program;
}

int main(int argc, char **argv)
{
    const char *own = bundle_program(), *path = argc ? bundle_invocation(own, argv[0]) : NULL;
    /* `cp -L` makes copies of the links, some of which lie a level higher. */
    const char *name = find_name(path ? path : own), *root = bundle_root_of(own);
    if (!bundle_has(root, PREFIX_FOLDER "/bin"))
        root = bundle_root_of(format("%s/name", root));
    start_up_enter(root);

    char *program = format("%s/" PREFIX_FOLDER "/bin/%s", root, name),
         *real = realpath(program, NULL);
    if (!real || strcmp(real, own) == 0)
        compiler_run(root, name, argc, argv);
    name_mpi_daemons(root);
    argv[0] = program = choose_path(program, real, name);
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
