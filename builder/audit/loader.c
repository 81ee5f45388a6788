#include "audit/loader.h"

#include <string.h>

#include "assemble/gpu_names.h"
#include "base/path.h"
#include "formats/elf_file.h"

static const struct loaded *add(struct loader *loader, const char *path,
                                const struct loaded *parent)
{
    const struct stage_entry *entry = stage_follow(loader->stage, path);
    if (!entry || !entry->elf)
        return NULL;
    for (size_t i = 0; i < loader->objects.count; i++) {
        if (((struct loaded *)loader->objects.items[i])->entry == entry)
            return loader->objects.items[i];
    }
    struct loaded *object = arena_alloc(loader->arena, sizeof(*object));
    *object = (struct loaded){ entry, path_parent(loader->arena, path), parent };
    list_add(loader->arena, &loader->objects, object);
    if (entry->elf->soname && !map_get(&loader->names, entry->elf->soname))
        map_put(loader->arena, &loader->names, entry->elf->soname, object);
    return object;
}

/* Only entries that start with $ORIGIN lead into the bundle. */
static const char *expand(struct arena *arena, const struct loaded *object, const char *entry)
{
    const char *rest = text_after(entry, "$ORIGIN");
    if (!rest)
        rest = text_after(entry, "${ORIGIN}");
    return rest ? arena_format(arena, "./%s%s", object->origin, rest) : NULL;
}

static const struct loaded *search(struct loader *loader, const struct loaded *asker,
                                   const char *name)
{
    struct arena *arena = loader->arena;
    if (strchr(name, '/')) {
        const char *path = expand(arena, asker, name);
        return path ? add(loader, path, asker) : NULL;
    }
    struct list folders = { 0 };
    for (const struct loaded *object = asker; object; object = object->parent) {
        const char *run_path = object->entry->elf->run_path;
        struct list entries = list_split(arena, run_path ? run_path : "", ":");
        for (size_t i = 0; i < entries.count; i++)
            list_add_all(arena, &folders, expand(arena, object, entries.items[i]), NULL);
    }
    list_add_all(arena, &folders, loader->folder, NULL);
    list_add(arena, &folders, "lib64"); /* activation's LD_LIBRARY_PATH */
    for (size_t i = 0; i < folders.count; i++) {
        const struct loaded *found =
            add(loader, arena_format(arena, "%s/%s", (char *)folders.items[i], name), asker);
        if (found)
            return found;
    }
    const struct stage_entry *early = loader->preloaded ? map_get(loader->preloaded, name) : NULL;
    return early ? add(loader, early->path, asker) : NULL;
}

void loader_open(struct loader *loader, const char *path)
{
    size_t next = loader->objects.count;
    add(loader, path, NULL);
    for (; next < loader->objects.count; next++) {
        const struct loaded *object = loader->objects.items[next];
        const struct list *needed = &object->entry->elf->needed;
        for (size_t i = 0; i < needed->count; i++) {
            const char *name = needed->items[i];
            loader->uses_driver |= library_is_driver(name);
            if (library_is_driver(name) || library_is_glibc(name) || map_get(&loader->names, name))
                continue;
            const struct loaded *found = search(loader, object, name);
            loader->incomplete |= !found;
            map_put(loader->arena, &loader->names, name, found);
        }
    }
}

bool loader_defines(const struct loader *loader, const char *name, const char *version)
{
    for (size_t i = 0; i < loader->objects.count; i++) {
        const struct loaded *object = loader->objects.items[i];
        if (elf_file_exports(object->entry->elf, name, version))
            return true;
    }
    return false;
}
