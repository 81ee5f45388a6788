/* An earlier release recorded a bundle's needs by the rules of its day. This reads them again. */

#include "audit/bundle_needs.h"
#include "audit/host_files.h"
#include "base/embedded.h"

/* Only the framework's libraries, and those that the build compiled, lead to needs. */
static int list_files(const struct bundle *bundle, struct audit_subject *subject, struct error *err)
{
    struct arena *arena = subject->arena;
    LIST_EACH (file, &bundle->files) {
        if (file->link || !text_matches(path_base(file->path), "*.so*") ||
            (!framework_of_package(file->package) &&
             !texts_have(&subject->lock->compiled, file->package)))
            continue;
        if (file_size(arena_format(arena, "%s/%s", bundle->root, file->path)) !=
            (int64_t)file->size_bytes)
            return bundle_fail_on_damage(bundle->root, file->path, err);
        const struct audit_file *found = subject->scope.find(subject->scope.context, file->path);
        if (found)
            LIST_ADD(
                arena, &subject->files,
                ARENA_NEW(arena, struct audit_file, found->path, file->package, .elf = found->elf));
    }
    return 0;
}

int earlier_bundle_describe(struct arena *arena, const struct bundle *bundle, struct json *document,
                            struct error *err)
{
    const struct json *recorded = json_get(bundle->manifest, "needs");
    struct audit audit = { .needs.glibc = json_get_text(recorded, "glibc") };
    struct needs *needs = &audit.needs;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    if (recipe_load(arena, bundle->root, &recipe, err) < 0 ||
        lock_load(arena, recipe, &lock, err) < 0)
        return -1;
    struct audit_subject subject = { arena, .interpreter = bundle->python ? "libexec/python" : NULL,
                                     .recipe = recipe, .lock = lock };
    JSON_EACH (flag, json_get(recorded, "cpu"))
        texts_add_all(arena, &needs->cpu, json_text(flag), NULL);
    JSON_EACH (gap, json_get(bundle->manifest, "gaps"))
        LIST_ADD(arena, &audit.gaps,
                 ARENA_NEW(arena, struct gap, .file = json_get_text(gap, "file")));
    if (host_files_open(arena, bundle->root, &subject.scope, err) < 0 ||
        list_files(bundle, &subject, err) < 0 || bundle_needs_find(&subject, &audit, err) < 0)
        return -1;
    /* A library that has gone missing must still be tried, and fail. */
    JSON_EACH (library, json_get(recorded, "libraries"))
        texts_add_all(arena, &needs->libraries, json_text(library), NULL);
    needs->libraries = texts_distinct(arena, &needs->libraries);
    json_add_text(document, "name", bundle->name);
    json_add_text(document, "bundle", bundle->root);
    if (needs->framework)
        json_add_text(document, "script",
                      embedded_find(arena_format(arena, "checks/%s.py", needs->framework)).data);
    manifest_add_needs(document, needs);
    return 0;
}
