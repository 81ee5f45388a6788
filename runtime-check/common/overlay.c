#include "common/overlay.h"

#include "common/bundle.h"
#include "common/packed.h"

static bool has_same_python(const char *overlay, const char *bundle)
{
    const char *release = find_line(format("%s/pyvenv.cfg", overlay), "version = ");
    if (!release || bundle_has(bundle, PACKED_IMAGE))
        return true;
    return bundle_has(bundle, format("libexec/python%s", release));
}

bool overlay_check_bundle(const char *overlay, const char *bundle)
{
    const char *then = read_text(format("%s/" OVERLAY_LOCK, overlay)),
               *now = read_text(format("%s/" OVERLAY_BUNDLES_LOCK, bundle)),
               *reported = getenv(OVERLAY_REPORTED);
    if (!then || !now || strcmp(then, now) == 0)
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
