/* This makes the bundle's root a CUDA root, wherever the packages put their parts. */

#include "assemble/steps.h"

/* Links `path` to the file unless something is there already. */
static int offer_link(struct assembly *assembly, const char *path, const struct stage_entry *file,
                      struct error *err)
{
    return package_offer_link(assembly, file->owner, path, file->path, err);
}

/* A name that programs ask for must not depend on which package came first. */
static int check_one_provider(struct assembly *assembly, const char *name,
                              const struct stage_entry *file, struct error *err)
{
    const struct stage_entry *holder =
        stage_follow(assembly->stage, arena_format(assembly->arena, "lib/%s", name));
    if (!holder || holder == file || holder->owner == file->owner)
        return 0;
    int same = stage_compare(assembly->stage, holder, file, err);
    if (same != 0)
        return same < 0 ? -1 : 0;
    return error_set(err,
                     "%s and %s bring different copies of %s ('%s' and '%s'); drop one with the "
                     "recipe's \"omit\" or \"exclude\"",
                     holder->owner->name, file->owner->name, name, holder->path, file->path);
}

static int link_library(struct assembly *assembly, const char *name, const struct stage_entry *file,
                        struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *soname =
        file->elf->soname && library_is_gpu(file->elf->soname) ? file->elf->soname : name;
    const char *unversioned = arena_slice(arena, name, (size_t)(strstr(name, ".so") - name) + 3);
    const char *names[] = { name, soname, unversioned };
    if (check_one_provider(assembly, soname, file, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *in_lib = arena_format(arena, "lib/%s", path_base(names[i]));
        if (offer_link(assembly, in_lib, file, err) < 0)
            return -1;
        const struct stage_entry *winner = stage_follow(assembly->stage, in_lib);
        if (winner && offer_link(assembly, arena_format(arena, "lib64/%s", path_base(names[i])),
                                 winner, err) < 0)
            return -1;
    }
    return 0;
}

/* Only these directories count, because other wheels carry private copies under other sonames. */
static bool is_shared_place(const char *path)
{
    static const char *const folders[] = { "lib",
                                           "lib64",
                                           "nvvm/lib64",
                                           "extras/CUPTI/lib64",
                                           "targets/*/lib",
                                           "*/site-packages/nvidia/*",
                                           NULL };
    auto_free char *folder = text_format("%.*s", (int)(path_base(path) - path) - 1, path);
    return text_matches_any(folder, folders) && !text_ends(folder, "/stubs");
}

static int link_part(struct assembly *assembly, const struct stage_entry *entry, struct error *err)
{
    const char *name = path_base(entry->path);
    bool is_libdevice = text_matches(name, "libdevice*.bc"), is_ptxas = text_equal(name, "ptxas");
    if (!is_libdevice && !is_ptxas && !library_is_gpu(name))
        return 0;
    struct stage_entry *file = stage_follow(assembly->stage, entry->path);
    if (!file)
        return 0;
    if (is_libdevice)
        return offer_link(assembly, arena_format(assembly->arena, "nvvm/libdevice/%s", name), file,
                          err);
    /* The start-up hook puts libexec/cuda on PATH, where it can hide nothing but another ptxas. */
    if (is_ptxas && (stage_make_executable(assembly->stage, file, err) < 0 ||
                     offer_link(assembly, "bin/ptxas", file, err) < 0 ||
                     offer_link(assembly, "libexec/cuda/ptxas", file, err) < 0))
        return -1;
    /* numba looks for it here. */
    if (text_after(name, "libnvvm.so") &&
        offer_link(assembly, arena_format(assembly->arena, "nvvm/lib64/%s", name), file, err) < 0)
        return -1;
    return !is_ptxas && file->elf && is_shared_place(entry->path)
               ? link_library(assembly, name, file, err)
               : 0;
}

int cuda_root_lay_out(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (entry, &entries) {
        if (text_after(entry->path, "lib64/") && !library_is_gpu(entry->path + strlen("lib64/")))
            return error_set(err,
                             "%s puts '%s' on every program's library path; lib64/ is for GPU "
                             "libraries alone, so take it to lib/",
                             entry->owner->name, entry->path);
        if (link_part(assembly, entry, err) < 0)
            return -1;
    }
    return 0;
}
