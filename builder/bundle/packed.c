#include "bundle/packed.h"

#include "base/process.h"
#include "common/packed.h"

bool packed_is_one(const char *folder)
{
    auto_free char *image = text_format("%s/" PACKED_IMAGE, folder),
                   *launcher = text_format("%s/" PACKED_LAUNCHER, folder);
    return file_exists(image) || file_exists(launcher);
}

int packed_open(struct arena *arena, const char *bundle, const char **files, struct error *err)
{
    struct process process = { 0 };
    *files = bundle;
    if (!packed_is_one(bundle))
        return 0;
    texts_add_all(arena, &process.argv, arena_format(arena, "%s/" PACKED_LAUNCHER, bundle),
                  PACKED_PRINT, NULL);
    if (process_run(arena, &process, err) < 0)
        return error_wrap(err, "opening '%s'", bundle);
    *files = arena_slice(arena, process.output, strcspn(process.output, "\n"));
    /* The open descriptor shows the copy's watcher that it is in use. */
    return open(*files, O_RDONLY | O_CLOEXEC) < 0 ? error_errno(err, "cannot open '%s'", *files)
                                                  : 0;
}

int packed_refuse(const char *folder, const char *verb, struct error *err)
{
    return packed_is_one(folder)
               ? error_set(err,
                           "'%s' is packed, so it cannot be %s. Use the bundle that it was shipped "
                           "from, or make that again with 'tfbundle build'",
                           folder, verb)
               : 0;
}
