#include "workflows/audit_stage.h"

struct staged {
    struct stage *stage;
    struct map by_path;
};

static const struct audit_file *find_file(void *context, const char *path)
{
    const struct staged *staged = context;
    const struct stage_entry *entry = stage_follow(staged->stage, path);
    return entry && entry->elf ? map_get(&staged->by_path, entry->path) : NULL;
}

static int open_file(void *context, const struct audit_file *file, struct error *err)
{
    struct stage *stage = ((struct staged *)context)->stage;
    return stage_open(stage, stage_find(stage, file->path), err);
}

int audit_stage(const struct assembly *assembly, struct audit *audit, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct staged staged = { .stage = assembly->stage };
    struct audit_subject subject = {
        .arena = arena,
        .scope = { find_file, open_file, .context = &staged },
        .interpreter = assembly->python ? "libexec/python" : NULL,
        .recipe = assembly->recipe,
        .lock = assembly->lock,
    };
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (entry, &entries) {
        struct audit_file *file =
            ARENA_NEW(arena, struct audit_file, entry->path, entry->owner->name, entry->elf);
        LIST_ADD(arena, &subject.all_files, file);
        if (!file->elf)
            continue;
        LIST_ADD(arena, &subject.files, file);
        map_put(arena, &staged.by_path, file->path, file);
    }
    /* Activation puts lib64/ on the path. An interpreter that is a script has no run path to lib/.
     */
    LIST_ADD(arena, &subject.scope.library_path, "lib64");
    if (subject.interpreter && !find_file(&staged, subject.interpreter))
        LIST_ADD(arena, &subject.scope.library_path, "lib");
    if (audit_bundle(&subject, audit, err) == 0)
        return 0;
    if (strstr(err->message, "libstdc++.so") && !lock_find(assembly->lock, "libstdcxx*"))
        error_add_line(
            err,
            "Most wheels need the C++ library: add \"libstdcxx\" to the recipe's \"conda\" list.");
    return -1;
}
