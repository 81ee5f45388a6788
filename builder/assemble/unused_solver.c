/* cuSOLVER 8.0 and 9.0 call OpenMP without linking it, so they load only beside a framework that
 * links both. Where nothing does, they could never load, and are left out. */
#include "assemble/steps.h"
#include "base/log.h"

static bool calls_unlinked_openmp(const struct elf_file *elf)
{
    for (size_t i = 0; i < elf->imports.count; i++) {
        const struct elf_import *import = elf->imports.items[i];
        if (!import->library && text_after(import->name, "GOMP_"))
            return !list_has(&elf->needed, "libgomp.so.1");
    }
    return false;
}

static bool is_used(const struct assembly *assembly, const struct list *entries, const char *soname)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct stage_entry *entry = entries->items[i];
        if (entry->elf && list_has(&entry->elf->needed, soname))
            return true;
    }
    return list_has(&assembly->recipe->opens, soname) ||
           list_has(&assembly->recipe->opens, "libcusolver.so");
}

int unused_solver_leave_out(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct list entries = stage_entries(assembly->stage, arena), unused = { 0 };
    for (size_t i = 0; i < entries.count; i++) {
        const struct stage_entry *entry = entries.items[i];
        const struct stage_entry *file = text_matches(entry->path, "lib*/libcusolver.so*")
                                             ? stage_follow(assembly->stage, entry->path)
                                             : NULL;
        if (file && file->elf && calls_unlinked_openmp(file->elf) &&
            !is_used(assembly, &entries, file->elf->soname))
            list_add(arena, &unused, entry);
    }
    for (size_t i = 0; i < unused.count; i++) {
        const struct stage_entry *entry = unused.items[i];
        if (!entry->link)
            log_line("  %s: '%s' is left out, because nothing uses it and it cannot load alone",
                     entry->owner->name, entry->path);
        if (stage_remove(assembly->stage, entry, err) < 0)
            return -1;
    }
    return 0;
}
