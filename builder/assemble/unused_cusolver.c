/* cuSOLVER 8.0 and 9.0 call OpenMP without linking it, so they load only beside a framework that
 * links both. Where nothing does, they could never load, and are left out. */
#include "assemble/steps.h"

static bool calls_unlinked_openmp(const struct elf_file *elf)
{
    LIST_EACH (import, &elf->imports) {
        if (!import->library && text_after(import->name, "GOMP_"))
            return !texts_have(&elf->needed, "libgomp.so.1");
    }
    return false;
}

static bool is_used(const struct assembly *assembly, const struct stage_entries *entries,
                    const char *soname)
{
    LIST_EACH (entry, entries) {
        if (entry->elf && texts_have(&entry->elf->needed, soname))
            return true;
    }
    return texts_have(&assembly->recipe->opens, soname) ||
           texts_have(&assembly->recipe->opens, "libcusolver.so");
}

int unused_cusolver_leave_out(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena), unused = { 0 };
    LIST_EACH (entry, &entries) {
        const struct stage_entry *file = text_matches(entry->path, "lib*/libcusolver.so*")
                                             ? stage_follow(assembly->stage, entry->path)
                                             : NULL;
        if (file && file->elf && calls_unlinked_openmp(file->elf) &&
            !is_used(assembly, &entries, file->elf->soname))
            LIST_ADD(arena, &unused, entry);
    }
    LIST_EACH (entry, &unused) {
        if (!entry->link)
            log_line("  %s: '%s' is left out, because nothing uses it and it cannot load alone",
                     entry->owner->name, entry->path);
        if (stage_remove(assembly->stage, entry, err) < 0)
            return -1;
    }
    return 0;
}
