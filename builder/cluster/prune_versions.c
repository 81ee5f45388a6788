#include "cluster/prune_versions.h"

#include "base/temporary.h"

/* Lists the programs of this host's processes, as far as they can be seen. */
static struct texts running_programs(struct arena *arena)
{
    struct texts processes = folder_list_or_empty(arena, "/proc"), programs = { 0 };
    LIST_EACH (process, &processes)
        texts_add_all(arena, &programs,
                      file_link_target(arena, arena_format(arena, "/proc/%s/exe", process)), NULL);
    return programs;
}

static bool is_running(const struct shipped_versions *versions, const struct texts *programs,
                       const char *id)
{
    auto_free char *inside = text_format("%s/%s/", versions->folder, id);
    LIST_EACH (program, programs) {
        if (text_after(program, inside))
            return true;
    }
    return false;
}

int prune_versions(const struct shipped_versions *versions, size_t keep, struct pruning *result,
                   struct error *err)
{
    struct arena *arena = versions->arena;
    struct texts spared = { 0 }, programs = running_programs(arena);
    for (const char *id = shipped_versions_current(versions);
         id && spared.count <= keep && !texts_have(&spared, id);
         id = shipped_versions_previous(versions, id))
        LIST_ADD(arena, &spared, id);
    struct version_list all = shipped_versions_list(versions);
    temporary_sweep(versions->folder, NULL);
    int outcome = 0;
    for (size_t i = all.count; i > 0; i--) {
        const char *id = all.items[i - 1]->id;
        if (spared.count <= keep && !texts_have(&spared, id))
            LIST_ADD(arena, &spared, id);
        int removed = 0;
        if (!texts_have(&spared, id) && is_running(versions, &programs, id))
            log_line("Keeping %s: a program on this host is running from it", id);
        else if (!texts_have(&spared, id))
            removed = shipped_versions_remove(versions, id, err);
        outcome = removed < 0 ? -1 : outcome;
        LIST_ADD(arena, removed > 0 ? &result->removed : &result->kept, id);
    }
    return outcome;
}
