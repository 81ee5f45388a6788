#include "assemble/source_map.h"

struct candidate {
    const char *place;
    size_t matches;
    bool is_tracked;
};
DEFINE_LIST(candidates, struct candidate *);

const char *source_map_place(const struct source_map *map, const char *name)
{
    struct arena *arena = map->tree->arena;
    const char *place = map_get(&map->places, name);
    if (place || !strchr(name, '/'))
        return place;
    place = source_map_place(map, path_parent(arena, name));
    return place ? path_fold(arena, place, path_base(name)) : NULL;
}

bool source_map_has(const struct source_map *map, const char *name)
{
    const char *place = source_map_place(map, name);
    return place && file_exists(arena_format(map->tree->arena, "%s/%s", map->tree->folder, place));
}

static void vote(struct arena *arena, struct candidates *candidates, const char *place,
                 bool is_tracked)
{
    LIST_EACH (candidate, candidates) {
        if (text_equal(candidate->place, place)) {
            candidate->matches++;
            return;
        }
    }
    LIST_ADD(arena, candidates, ARENA_NEW(arena, struct candidate, place, 1, is_tracked));
}

static bool is_usual(const char *place, const char *name)
{
    return text_equal(place, name) || text_equal(text_after(place, "src/"), name);
}

/* Users keep backups beside their code, so equal content does not settle it. */
static size_t score(const struct candidate *candidate, const char *name)
{
    return 8 * candidate->matches + 4 * (size_t)is_usual(candidate->place, name) +
           2 * (size_t)candidate->is_tracked +
           text_equal(path_base(candidate->place), path_base(name));
}

static const char *without_ending(struct arena *arena, const char *path)
{
    return arena_slice(arena, path, strlen(path) - strlen(".py"));
}

/* `files` are the Python files of the package `name`, or the one module of that name. */
static void find_root(struct source_map *map, const char *name, const struct stage_entries *files)
{
    struct arena *arena = map->tree->arena;
    struct candidates candidates = { 0 };
    bool is_module = !strchr(files->items[0]->path + map->site_length, '/');
    LIST_EACH (entry, files) {
        LIST_EACH (file, &map->tree->files) {
            /* A backend may write the version into a file, which then has only its name in common.
             */
            if (!is_usual(file->path, entry->path + map->site_length) &&
                (!text_equal(file->sha256, entry->digest.hex) ||
                 !text_equal(path_base(file->path), path_base(entry->path))))
                continue;
            const char *place =
                is_module ? without_ending(arena, file->path) : path_parent(arena, file->path);
            /* Every empty file is like every other. */
            if (entry->size_bytes || text_equal(path_base(place), path_base(name)))
                vote(arena, &candidates, place, file->is_tracked);
        }
    }
    const struct candidate *best = NULL;
    LIST_EACH (candidate, &candidates) {
        if (!best || score(candidate, name) > score(best, name))
            best = candidate;
    }
    if (!best)
        return;
    LIST_ADD(arena, &map->roots, ARENA_NEW(arena, struct pair, name, best->place));
    map_put(arena, &map->places, name, best->place);
}

struct source_map source_map_make(const struct assembly *assembly, const struct package *package,
                                  const struct project_tree *tree)
{
    struct arena *arena = tree->arena;
    const char *site = arena_format(arena, "%s/", assembly->site_packages);
    struct source_map map = { tree, .site_length = strlen(site) };
    struct texts names = { 0 };
    struct map files_of = { 0 };
    LIST_EACH (entry, &package->entries) {
        const char *path = text_after(entry->path, site);
        if (!path || text_after(entry->path, package->dist_info))
            continue;
        LIST_ADD(arena, &map.modules, entry);
        if (!text_ends(path, ".py"))
            continue;
        const char *name =
            strchr(path, '/') ? path_parent(arena, path) : without_ending(arena, path);
        if (!map_get(&files_of, name)) {
            map_put(arena, &files_of, name, arena_alloc(arena, sizeof(struct stage_entries)));
            LIST_ADD(arena, &names, name);
        }
        struct stage_entries *files = map_get(&files_of, name);
        LIST_ADD(arena, files, entry);
    }
    /* A package comes before those inside it, which mostly follow it. */
    texts_sort(&names);
    LIST_EACH (name, &names) {
        const struct stage_entries *files = map_get(&files_of, name);
        bool is_found = false;
        LIST_EACH (entry, files)
            is_found |= source_map_has(&map, entry->path + map.site_length);
        if (!is_found)
            find_root(&map, name, files);
    }
    return map;
}
