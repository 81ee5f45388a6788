#include "common/start_up.h"

#include "common/bundle.h"
#include "common/hold.h"
#include "common/home.h"
#include "common/local_folder.h"
#include "common/overlay.h"
#include "common/packed.h"
#include "common/prefix.h"
#include "common/variables.h"

enum {
    ENVIRONMENT_DEPTH = 8
};

/* A virtual environment's pyvenv.cfg names the bin/ that it was made from. */
static char *read_home(const char *environment)
{
    const char *home = find_line(format("%s/pyvenv.cfg", environment), "home = ");
    return home ? bundle_root_of(format("%s/python", home)) : NULL;
}

const char *start_up_bundle_under(const char *root)
{
    const char *bundle = root, *home = NULL;
    for (int depth = 0; depth < ENVIRONMENT_DEPTH && !bundle_has(bundle, "libexec/python") &&
                        (home = read_home(bundle));
         depth++)
        bundle = home;
    return bundle;
}

const char *start_up_find_bundle(const char *root)
{
    const char *bundle = start_up_bundle_under(root);
    if (bundle == root)
        return bundle;
    if (bundle_has(bundle, "libexec/python") || bundle_has(bundle, PACKED_IMAGE))
        return overlay_check_bundle(root, bundle) ? bundle : NULL;
    fprintf(stderr,
            "%s: '%s' was made over the bundle '%s', which is gone. Its packages are still there.\n"
            "To put it over a bundle with the same Python, run: tfbundle overlay BUNDLE DIR\n",
            program_invocation_short_name, root, bundle);
    return NULL;
}

void start_up_enter(const char *bundle)
{
    hold_bundle(bundle);
    prefix_open(bundle);
    prefix_extend_path(bundle);
    variables_apply(bundle, false);
    home_replace_caches();
    local_folder_take_caches();
}

void start_up_through_packed(const char *version, const char *option, char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    const char **arguments = allocate(count + 3, sizeof(char *));
    arguments[0] = format("%s/" PACKED_LAUNCHER, version);
    arguments[1] = option;
    memcpy((void *)(arguments + 2), (const void *)words, count * sizeof(char *));
    execv(arguments[0], (char **)arguments);
    fail(127, "cannot start %s: %s; check it with 'tfbundle verify'", arguments[0],
         strerror(errno));
}
