#include "cluster/roll_back.h"

#include "cluster/shipped_modules.h"

static int choose_version(const struct shipped_versions *versions, const char *typed,
                          const char **id, struct error *err)
{
    struct arena *arena = versions->arena;
    struct version_list all = shipped_versions_list(versions);
    struct texts ids = { 0 }, matches = { 0 };
    if (!typed)
        LIST_ADD(arena, &matches,
                 shipped_versions_previous(versions, shipped_versions_current(versions)));
    LIST_EACH (version, &all) {
        LIST_ADD(arena, &ids, version->id);
        if (typed && text_after(version->id, typed))
            LIST_ADD(arena, &matches, version->id);
    }
    if (matches.count != 1)
        return error_set(err, "%s; choose with --to ID among: %s",
                         typed ? arena_format(arena, "'%s' names no single version", typed)
                               : "no version that was current before this one is left",
                         texts_join(arena, &ids, ", "));
    *id = matches.items[0];
    return 0;
}

int roll_back(const struct shipped_versions *versions, const char *typed, const char **id,
              struct error *err)
{

    if (choose_version(versions, typed, id, err) < 0)
        return -1;
    shipped_versions_recover(versions);
    if (shipped_versions_announce(versions, *id, err) < 0)
        return -1;
    int result = shipped_versions_check_whole(versions, *id, err);
    if (result == 0)
        result = shipped_versions_switch(versions, err);
    shipped_versions_withdraw(versions);
    shipped_modules_follow_current(versions);
    return result;
}
