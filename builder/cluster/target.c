#include "cluster/target.h"

#include "bundle/overlay.h"
#include "bundle/packed.h"
#include "common/versions.h"

int target_open(struct arena *arena, const char *path, const char *name, struct target *target,
                struct error *err)
{
    *target = (struct target){ arena, .name = name };
    char *typed = arena_copy(arena, path);
    while (strlen(typed) > 1 && text_ends(typed, "/"))
        typed[strlen(typed) - 1] = '\0';
    const char *parent = NULL;
    if (file_absolute(arena, typed, &target->real, err) < 0 ||
        file_absolute(arena, path_parent(arena, typed), &parent, err) < 0)
        return -1;
    target->following = file_link_target(arena, typed)
                            ? arena_format(arena, "%s/%s", parent, path_base(typed))
                            : target->real;
    const char *below = overlay_bundle(arena, target->real);
    if (overlay_check(target->real, err) < 0 ||
        bundle_open(arena, below ? below : target->real, &target->bundle, err) < 0)
        return -1;
    if (strchr(target->real, ':') || !text_is_printable(target->real) ||
        !text_is_printable(target->following))
        return error_set(
            err, "'%s' holds a colon or a control character, so it cannot go on PATH; move it",
            target->real);

    if (!target->name)
        target->name = below ? path_base(target->real) : target->bundle.name;
    return text_is_printable(target->name) ? 0
                                           : error_usage(err, "--name holds a control character");
}

int target_require_package(const struct target *target, const char *package, struct error *err)
{
    struct arena *arena = target->arena;
    const char *roots[] = { target->real, NULL };
    if (packed_open(arena, target->bundle.root, &roots[1], err) < 0)
        return -1;
    for (size_t i = 0; target->bundle.python && i < COUNT_OF(roots); i++) {
        if (file_is_folder(arena_format(arena, "%s/lib/python%s/site-packages/%s", roots[i],
                                        target->bundle.python, package)))
            return 0;
    }
    return error_set(
        err, "'%s' has no %s. Build with '--with %s', or install it in an overlay and name that",
        target->real, package, package);
}

int target_require_torchrun(const struct target *target, struct error *err)
{
    JSON_EACH (package, json_get(target->bundle.manifest, "packages")) {
        const char *name = json_get_text(package, "name"),
                   *version = json_get_text(package, "version");
        if ((text_equal(name, "torch") || text_equal(name, "pytorch")) && version &&
            version_compare(version, "1.9") >= 0)
            return 0;
    }
    return error_set(err,
                     "torchrun needs PyTorch 1.9 or later, which '%s' lacks; use --launcher srun",
                     target->real);
}
