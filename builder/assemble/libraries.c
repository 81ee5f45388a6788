/* This makes the loader prefer the bundle's libraries. DT_RPATH outranks LD_LIBRARY_PATH and is
 * inherited by whatever an object loads; DT_RUNPATH does neither. */

#include "assemble/steps.h"
#include "parallel/pool.h"

/* Keeps the entries that start at the file's own directory and stay inside the bundle. */
static const char *confine(struct arena *arena, const char *path, const char *run_path)
{
    struct texts entries = texts_split(arena, run_path, ":"), kept = { 0 };
    LIST_EACH (entry, &entries) {
        const char *rest = elf_after_origin(entry);
        if (rest && (!*rest || *rest == '/') &&
            path_fold(arena, path_parent(arena, path), rest + strspn(rest, "/")))
            LIST_ADD(arena, &kept, entry);
    }
    return texts_join(arena, &kept, ":");
}

static int confine_run_path(struct assembly *assembly, struct stage_entry *entry, struct error *err)
{
    struct elf_file *elf = entry->elf;
    const char *wanted =
        elf && elf->run_path ? confine(assembly->arena, entry->path, elf->run_path) : NULL;
    if (!wanted || (*wanted && !elf->is_runpath && text_equal(wanted, elf->run_path)))
        return 0;
    auto_close int fd = stage_open_to_edit(assembly->stage, entry, err);
    if (fd < 0 || elf_file_set_rpath(elf, fd, wanted, err) < 0)
        return -1;
    return fd_close(&fd, err);
}

static int scan_entry(void *context, void *item, struct error *err)
{
    struct assembly *assembly = context;
    struct stage_entry *entry = item;
    if (entry->link || entry->is_not_elf || entry->elf)
        return 0;
    auto_close int fd = stage_open(assembly->stage, entry, err);
    if (fd < 0)
        return -1;
    errno = 0;
    if (elf_file_read(assembly->arena, assembly->recipe->platform, fd, &entry->elf, err) == 0 &&
        confine_run_path(assembly, entry, err) == 0)
        return 0;
    error_wrap(err, "'%s' of %s", entry->path, entry->owner->name);
    if (errno == ENOSPC || errno == EDQUOT || errno == EIO)
        return -1;
    return error_add_line(err, "If nothing needs it, add it to the recipe's \"exclude\".");
}

int libraries_scan_added(struct assembly *assembly, const struct package *package,
                         struct error *err)
{
    return pool_run_with(&assembly->spare, &package->added.untyped, scan_entry, assembly, err);
}

static void note_driver_users(struct assembly *assembly, const struct stage_entry *entry)
{
    const char *rest = assembly->python ? text_after(entry->path, assembly->site_packages) : NULL;
    if (!rest || !entry->elf || !texts_have(&entry->elf->needed, "libcuda.so.1"))
        return;
    const char *module = arena_slice(assembly->arena, rest + 1, strcspn(rest + 1, "/."));
    /* "nvidia" is only a directory of libraries: importing it loads none. */
    if (text_is_word(module, "_") && !text_equal(module, "nvidia") &&
        !texts_have(&assembly->links_driver, module))
        LIST_ADD(assembly->arena, &assembly->links_driver, module);
}

int libraries_scan(struct assembly *assembly, struct error *err)
{
    struct stage_entries entries = stage_entries(assembly->stage, assembly->arena);
    if (pool_run(assembly->jobs, &entries.untyped, scan_entry, assembly, err) < 0)
        return -1;
    LIST_EACH (entry, &entries)
        note_driver_users(assembly, entry);
    return 0;
}

/* Returns the first directory of a program's run path that exists, or NULL. */
static const char *find_searched_folder(const struct assembly *assembly,
                                        const struct stage_entry *program)
{
    struct arena *arena = assembly->arena;
    struct texts entries =
        texts_split(arena, program->elf->run_path ? program->elf->run_path : "", ":");
    LIST_EACH (entry, &entries) {
        const char *rest = elf_after_origin(entry);
        const char *folder =
            path_fold(arena, path_parent(arena, program->path), rest + strspn(rest, "/"));
        const char *resolved = stage_resolve(assembly->stage, arena, folder, NULL);
        if (resolved && text_after(folder, assembly->site_packages))
            return resolved;
    }
    return NULL;
}

int libraries_serve_programs(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (program, &entries) {
        const char *folder = assembly->python && program->elf && program->elf->is_program
                                 ? find_searched_folder(assembly, program)
                                 : NULL;
        for (size_t j = 0; folder && j < program->elf->needed.count; j++) {
            const char *name = program->elf->needed.items[j];
            const char *link = arena_format(arena, "%s/%s", folder, name),
                       *ours = arena_format(arena, "lib/%s", name);
            if (library_is_manylinux(name) && stage_follow(assembly->stage, ours) &&
                !stage_find(assembly->stage, link) &&
                stage_add_link(assembly->stage, program->owner, link,
                               path_from_link(arena, link, ours), NULL, err) < 0)
                return -1;
        }
    }
    return 0;
}
