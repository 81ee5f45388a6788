/* bin/python shuts out other Pythons' settings, and then becomes the interpreter. A hook inside
 * Python would be too late, because a foreign PYTHONHOME kills it first. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/packed.h"
#include "common/paths.h"
#include "common/start_up.h"
#include "launcher/job_settings.h"

static bool is_inside(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    return folder && strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_library_folder(const char *entry)
{
    static const char *const patterns[] = {
        "*/site-packages/*",
        "*/dist-packages/*",
        "*/lib*/python[23].[0-9]/*",
        "*/lib*/python3.[0-9][0-9]/*",
        "*/lib*/python[23][0-9]*.zip/",
        NULL,
    };
    char *wrapped = format("/%s/", entry);
    bool found = bundle_has(entry, "os.py") && bundle_has(entry, "encodings");
    for (const char *const *pattern = patterns; *pattern; pattern++)
        found |= fnmatch(*pattern, wrapped, 0) == 0;
    free(wrapped);
    return found;
}

/* The user's own entries stay, and so do the bundle's and the virtual environment's. */
static void filter_python_path(const char *root, const char *environment)
{
    const char *value = getenv("PYTHONPATH");
    if (!value)
        return;
    char *rest = format("%s", value), *kept = NULL;
    for (char *entry; (entry = strsep(&rest, ":"));) {
        char *real = realpath(entry, NULL);
        bool ours = real && (is_inside(real, root) || is_inside(real, environment));
        if (ours || !*entry || !is_library_folder(entry))
            kept = kept ? format("%s:%s", kept, entry) : entry;
    }
    if (kept)
        setenv("PYTHONPATH", kept, 1);
    else
        unsetenv("PYTHONPATH");
}

/* Returns the path that was started, with the links in its folder resolved. */
static char *find_invocation(const char *program, const char *first_argument)
{
    const char *path = bundle_invocation(program, first_argument),
               *slash = path ? strrchr(path, '/') : NULL;
    char *folder = slash ? realpath(format("%.*s/", (int)(slash - path), path), NULL) : NULL;
    return folder ? format("%s%s", folder, slash) : format("%s", program);
}

/* An overlay's Python first goes through the version's launcher, which starts it again. */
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
    bool is_over_packed = environment && bundle_has(root, PACKED_IMAGE);
    if (is_over_packed)
        root = find_local(root, invocation, argv);
    start_up_enter(root);
    job_settings_choose_locale(root);
    job_settings_limit_threads();

    /* pyvenv.cfg cannot name a local copy. The overlay's hook unsets this again. */
    assign("PYTHONHOME", is_over_packed ? root : NULL);
    unsetenv("PYTHONPLATLIBDIR");
    unsetenv("_PYTHON_SYSCONFIGDATA_NAME");
    filter_python_path(root, environment);

    /* Python finds its prefix from argv[0]. The real path keeps a running job on its bundle even if
     * a link to it is switched. Options, unlike variables, do not reach the host's Pythons. */
    char **arguments = calloc((size_t)argc + 3, sizeof(char *));
    if (!arguments)
        fail(1, "out of memory");
    arguments[0] = environment ? invocation : program;
    arguments[1] = bundle_has(root, "libexec/tfbundle/no-bytecode") ? "-sB" : "-s";
    for (int i = 1; i < argc; i++)
        arguments[i + 1] = argv[i];
    char *interpreter = format("%s/libexec/python", root);
    execv(interpreter, arguments);
    fail(127, "cannot start %s: %s; check the bundle with 'tfbundle verify'", interpreter,
         strerror(errno));
}
