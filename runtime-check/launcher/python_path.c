#include "launcher/python_path.h"

#include <fnmatch.h>

#include "common/bundle.h"
#include "common/settings.h"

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

/* The directory above a site-packages is named after its Python, as the bundle's interpreter is. */
static bool was_filled_for(const char *bundle, const char *folder)
{
    const char *above =
        bundle_has(folder, OWN_PACKAGES) ? realpath(format("%s/..", folder), NULL) : NULL;
    return above && bundle_has(bundle, format("libexec%s", strrchr(above, '/')));
}

static bool is_foreign(const char *entry, const char *bundle, const char *environment)
{
    if (!*entry || !is_library_folder(entry))
        return false;
    const char *real = realpath(entry, NULL);
    return !real || !(is_inside(real, bundle) || is_inside(real, environment) ||
                      was_filled_for(bundle, real));
}

static const char *append(const char *list, const char *entry)
{
    return list ? format("%s:%s", list, entry) : entry;
}

void python_path_filter(const char *bundle, const char *environment)
{
    const char *value = getenv("PYTHONPATH");
    if (!value || is_switched_on("TFBUNDLE_KEEP_PYTHONPATH"))
        return;
    const char *kept = NULL, *dropped = NULL;
    char *rest = format("%s", value);
    for (const char *entry; (entry = strsep(&rest, ":"));) {
        if (is_foreign(entry, bundle, environment))
            dropped = append(dropped, entry);
        else
            kept = append(kept, entry);
    }
    if (!dropped)
        return;
    assign("PYTHONPATH", kept);
    fprintf(stderr,
            "tfbundle: ignoring another Python's packages in PYTHONPATH "
            "(TFBUNDLE_KEEP_PYTHONPATH=1 keeps them): %s\n",
            dropped);
}
