/* This copies a site's own CUDA or cuDNN into the bundle, for --cuda-from. */

#include "assemble/steps.h"

struct copying {
    struct assembly *assembly;
    struct package *package;
    /* It holds real paths, because lib64 is often a link to another of the directories below. */
    struct map copied;
};

static bool is_libdevice(const char *name)
{
    return text_matches(name, "libdevice*.bc");
}

static bool is_ptxas(const char *name)
{
    return text_equal(name, "ptxas");
}

/* No rule names the directories that hold stubs. A NULL `to` stands for the licence directory. */
struct rule {
    const char *from;
    bool (*wanted)(const char *name);
    const char *to;
};

/* Links are followed and made anew, because the bundle must not point back at the site. */
static int copy_file(struct copying *copying, const struct rule *rule, const char *source,
                     struct error *err)
{
    struct assembly *assembly = copying->assembly;
    struct arena *arena = assembly->arena;
    const struct stage_owner *owner = &copying->package->owner;
    const char *real = NULL,
               *folder =
                   rule->to ? rule->to
                            : path_parent(arena, package_license_path(arena, copying->package, ""));
    if (file_absolute(arena, source, &real, err) < 0)
        return -1;
    const char *path = arena_format(arena, "%s/%s", folder, path_base(source));
    if (stage_find(assembly->stage, path) && stage_find(assembly->stage, path)->owner == owner)
        return 0;
    const char *copy = map_get(&copying->copied, real);
    if (!copy) {
        copy = rule->wanted(path_base(real)) ? arena_format(arena, "%s/%s", folder, path_base(real))
                                             : path;
        auto_close int fd = open(real, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return error_errno(err, "cannot open '%s'", real);
        bool executable = rule->wanted == library_is_gpu || rule->wanted == is_ptxas;
        if (stage_add(assembly->stage, owner, copy, executable, stream_of_fd(&fd), NULL, err) < 0)
            return -1;
        map_put(arena, &copying->copied, real, copy);
    }
    if (text_equal(copy, path))
        return 0;
    return stage_add_link(assembly->stage, owner, path, path_from_link(arena, path, copy), NULL,
                          err);
}

static int copy_folder(struct assembly *assembly, const char *folder, size_t number,
                       struct error *err)
{
    struct arena *arena = assembly->arena;
    struct package *package = arena_alloc(arena, sizeof(*package));

    package->owner = (struct stage_owner){ arena_format(arena, "cuda-from-%zu", number),
                                           .rank = assembly->packages.count + number };
    struct copying copying = { .assembly = assembly, .package = package };
    const struct platform *platform = assembly->recipe->platform;
    const struct rule rules[] = {
        { "lib64", library_is_gpu, "lib" },
        { arena_format(arena, "targets/%s/lib", platform->cuda_target), library_is_gpu, "lib" },
        { arena_format(arena, "lib/%s", platform->multiarch), library_is_gpu, "lib" },
        { "lib", library_is_gpu, "lib" },
        { "cuda/lib64", library_is_gpu, "lib" },
        { "extras/CUPTI/lib64", library_is_gpu, "lib" },
        { "nvvm/lib64", library_is_gpu, "lib" },
        { ".", library_is_gpu, "lib" },
        { "nvvm/libdevice", is_libdevice, "nvvm/libdevice" },
        { "lib", is_libdevice, "nvvm/libdevice" },
        { "bin", is_ptxas, "bin" },
        { ".", package_is_license, NULL },
        { "doc", package_is_license, NULL },
    };
    bool found = false;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const char *from = arena_format(arena, "%s/%s", folder, rule->from);
        struct texts names = { 0 };
        if (file_is_folder(from) && folder_list(arena, from, &names, err) < 0)
            return -1;
        LIST_EACH (name, &names) {
            const char *source = arena_format(arena, "%s/%s", from, name);
            if (!rule->wanted(name) || file_size(source) < 0)
                continue;
            found |= rule->to != NULL;
            if (copy_file(&copying, rule, source, err) < 0)
                return -1;
        }
    }
    if (!found)
        return error_set(
            err, "it holds no CUDA or cuDNN library; name the directory that has lib64/ in it");
    return 0;
}

int cuda_from_copy(struct assembly *assembly, struct error *err)
{
    for (size_t i = 0; i < assembly->cuda_from.count; i++) {
        if (copy_folder(assembly, assembly->cuda_from.items[i], i + 1, err) < 0)
            return error_wrap(err, "--cuda-from '%s'", assembly->cuda_from.items[i]);
    }
    return 0;
}
