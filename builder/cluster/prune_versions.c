#include "cluster/prune_versions.h"

#include <time.h>

#include "base/temporary.h"
#include "bundle/in_use.h"
#include "bundle/retire.h"
#include "cluster/shipped_modules.h"

/* Returns why a version has to stay, or NULL. */
static const char *reason_to_spare(const struct shipped_versions *versions,
                                   const struct pruning *pruning, const char *id)
{
    struct arena *arena = versions->arena;
    const char *path = shipped_versions_path(versions, id),
               *link = shipped_versions_link_to(versions, id);
    double replaced = shipped_versions_replaced_at(versions, id);
    if (link)
        return arena_format(arena, "the link '%s' names it", link);
    const char *user = in_use_by(
        arena, &(struct use_question){
                   path, true, arena_format(arena, "/%s/current/", versions->name), replaced });
    if (user)
        return arena_format(arena, "a job is running from it: %s", user);
    if (pruning->age_days && (double)time(NULL) - replaced < (double)pruning->age_days * 24 * 3600)
        return arena_format(arena,
                            "it may have been current in the last %s, so a job may still need it; "
                            "--older-than sets that time",
                            text_count((uint64_t)pruning->age_days, "day").text);
    return NULL;
}

/* Returns 1 if it removed the version, 0 if someone has made it current meanwhile, or -1. */
static int remove_version(const struct shipped_versions *versions, struct pruning *pruning,
                          const char *id, struct error *err)
{
    auto_arena struct arena *scratch = arena_new();
    auto_error struct error damage = { 0 };
    const char *path = shipped_versions_path(versions, id),
               *held = retire_holding_path(versions->arena, path);
    struct bundle bundle;
    if (bundle_open(scratch, path, &bundle, &damage) < 0)
        bundle = (struct bundle){ .name = versions->name };
    bundle.id = id;
    int taken = shipped_versions_take_away(versions, id, held, err);
    if (taken > 0) {
        shipped_modules_remove(versions, &bundle);
        shipped_versions_end_removal(versions, id);
        LIST_ADD(versions->arena, &pruning->moved_to, retire_bundle(versions->arena, held, path));
    }
    return taken;
}

static int check_current(const struct shipped_versions *versions, struct error *err)
{
    const char *current = shipped_versions_current(versions);
    if (!current)
        error_set(err, "'%s' names none of the versions beside it",
                  shipped_versions_path(versions, "current"));
    else if (shipped_versions_check_whole(versions, current, err) == 0)
        return 0;
    return error_add_line(err,
                          "Nothing is pruned until 'current' is whole. To choose another version: "
                          "tfbundle ship --rollback %s --to ID",
                          path_for_shell(versions->arena, versions->folder));
}

int prune_versions(const struct shipped_versions *versions, struct pruning *pruning,
                   struct error *err)
{
    struct arena *arena = versions->arena;
    shipped_versions_recover(versions);
    shipped_modules_follow_current(versions);
    struct texts spared = { 0 };
    for (const char *id = shipped_versions_current(versions);
         id && spared.count <= pruning->keep && !texts_have(&spared, id);
         id = shipped_versions_previous(versions, id))
        LIST_ADD(arena, &spared, id);
    struct version_list all = shipped_versions_list(versions);
    bool is_safe = check_current(versions, err) == 0;
    int outcome = is_safe ? 0 : -1;
    for (size_t i = all.count; i > 0; i--) {
        const char *id = all.items[i - 1]->id;
        if (spared.count <= pruning->keep && !texts_have(&spared, id))
            LIST_ADD(arena, &spared, id);
        bool is_due = is_safe && !texts_have(&spared, id) && !interrupt_signal();
        const char *reason = is_due ? reason_to_spare(versions, pruning, id) : NULL;
        if (reason)
            log_line("Keeping %s: %s", id, reason);
        int removed = is_due && !reason ? remove_version(versions, pruning, id, err) : 0;
        outcome = removed < 0 ? -1 : outcome;
        LIST_ADD(arena, removed > 0 ? &pruning->removed : &pruning->kept, id);
    }
    return interrupt_check(err) < 0 ? -1 : outcome;
}
