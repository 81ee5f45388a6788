#include "common/overlay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bundle.h"
#include "common/packed.h"

/* Returns NULL for a file that is missing or empty. */
static char *read_text(const char *folder, const char *name)
{
    FILE *file = fopen(format("%s/%s", folder, name), "re");
    char *text = NULL;
    size_t size = 0;
    if (!file)
        return NULL;
    bool is_read = getdelim(&text, &size, '\0', file) > 0;
    fclose(file);
    return is_read ? text : NULL;
}

static bool has_same_python(const char *overlay, const char *bundle)
{
    static const char key[] = "\nversion = ";
    const char *settings = read_text(overlay, "pyvenv.cfg"),
               *release = settings ? strstr(settings, key) : NULL;
    if (!release || bundle_has(bundle, PACKED_IMAGE))
        return true;
    release += strlen(key);
    return bundle_has(bundle, format("libexec/python%.*s", (int)strcspn(release, "\r\n"), release));
}

bool overlay_check_bundle(const char *overlay, const char *bundle)
{
    const char *then = read_text(overlay, OVERLAY_LOCK),
               *now = then ? read_text(bundle, OVERLAY_BUNDLES_LOCK) : NULL,
               *reported = getenv(OVERLAY_REPORTED);
    if (!now || strcmp(then, now) == 0)
        return true;
    if (!has_same_python(overlay, bundle)) {
        fprintf(stderr,
                "%s: the bundle '%s' was rebuilt with another Python than the packages in '%s' are "
                "for.\nMake a new overlay in another directory: tfbundle overlay BUNDLE DIR\n",
                program_invocation_short_name, bundle, overlay);
        return false;
    }
    if (!reported || strcmp(reported, overlay) != 0)
        fprintf(stderr,
                "%s: the bundle under this overlay was rebuilt. Renew the overlay, which keeps its "
                "packages: tfbundle overlay '%s' '%s'\n",
                program_invocation_short_name, replace_all(bundle, "'", "'\\''"),
                replace_all(overlay, "'", "'\\''"));
    assign(OVERLAY_REPORTED, overlay);
    return true;
}
