/* bin/python shuts out other Pythons' settings, and then becomes the interpreter. A hook inside
 * Python would be too late, because a foreign PYTHONHOME kills it first. */

#include "common/bundle.h"
#include "common/packed.h"
#include "common/paths.h"
#include "common/start_up.h"
#include "launcher/job_settings.h"
#include "launcher/python_path.h"

/* Returns the path that was started, with the links in its directory resolved. */
static char *find_invocation(const char *program, const char *first_argument)
{
    const char *path = bundle_invocation(program, first_argument),
               *slash = path ? strrchr(path, '/') : NULL;
    char *folder = slash ? realpath(format("%.*s/", (int)(slash - path), path), NULL) : NULL;
    return folder ? format("%s%s", folder, slash) : format("%s", program);
}

/* A packed version's Python first goes through the version's launcher, which starts it again. */
static const char *find_local(const char *version, char *invocation, char **argv)
{
    const char *local = getenv(PACKED_LOCAL);
    if (!local) {
        argv[0] = invocation;
        start_up_through_packed(version, PACKED_AGAIN, argv);
    }
    local = format("%s", local);
    unsetenv(PACKED_LOCAL);
    return local;
}

int main(int argc, char **argv)
{
    /* An overlay, and `venv --copies`, have a copy of this program. */
    char *program = bundle_program();
    const char *root = start_up_find_bundle(bundle_root_of(program));
    if (!root)
        return 127;
    if (path_has_loader_word(root))
        fail(1, "'%s' " PATH_HAS_LOADER_WORD "; move the bundle", root);
    char *invocation = find_invocation(program, argv[0]), *environment = bundle_root_of(invocation);
    if (!bundle_has(environment, "pyvenv.cfg"))
        environment = NULL;
    /* A link to an overlay's python from elsewhere still means the overlay. */
    if (!environment && strcmp(root, bundle_root_of(program)) != 0) {
        invocation = program;
        environment = bundle_root_of(program);
    }
    bool is_packed = bundle_has(root, PACKED_IMAGE), is_over_packed = is_packed && environment;
    if (is_packed)
        root = find_local(root, invocation, argv);
    if (is_packed && !environment)
        program = format("%s/bin%s", root, strrchr(program, '/'));
    start_up_enter(root);
    job_settings_choose_locale(root);
    job_settings_limit_threads();

    /* pyvenv.cfg cannot name a local copy. The start-up hook unsets this again. */
    assign("PYTHONHOME", is_over_packed ? root : NULL);
    unsetenv("PYTHONPLATLIBDIR");
    unsetenv("_PYTHON_SYSCONFIGDATA_NAME");
    python_path_filter(root, environment);

    /* Python finds its prefix from argv[0]. The real path keeps a running job on its bundle even if
     * a link to it is switched. Options, unlike variables, do not reach the host's Pythons. */
    char **arguments = allocate((size_t)argc + 3, sizeof(char *));
    arguments[0] = environment ? invocation : program;
    arguments[1] = bundle_has(root, "libexec/tfbundle/no-bytecode") ? "-sB" : "-s";
    for (int i = 1; i < argc; i++)
        arguments[i + 1] = argv[i];
    char *interpreter = format("%s/libexec/python", root);
    execv(interpreter, arguments);
    fail(127, "cannot start %s: %s; check the bundle with 'tfbundle verify'", interpreter,
         strerror(errno));
}
