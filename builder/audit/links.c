#include "audit/links.h"

#include <dlfcn.h>
#include <string.h>

#include "assemble/gpu_names.h"
#include "audit/loader.h"
#include "base/path.h"
#include "formats/elf_file.h"

struct check {
    const struct assembly *assembly;
    struct audit *audit;
    struct map reported; /* a library is met in many processes, but reported once */
    struct map depended; /* the paths of libraries that some other file loads */
    struct map visited, preloaded;
};

static void add_gap(struct check *check, const struct stage_entry *entry, const char *library,
                    const char *symbol, const char *problem)
{
    struct arena *arena = check->assembly->arena;
    auto_free char *key = text_format("%s\n%s", entry->path, problem);
    if (map_get(&check->reported, key))
        return;
    struct audit_gap *gap = arena_alloc(arena, sizeof(*gap));
    *gap = (struct audit_gap){
        .file = entry->path,
        .package = entry->owner->name,
        .library = library,
        .symbol = symbol,
        .text = arena_copy(arena, problem),
        .reason = recipe_optional_reason(check->assembly->recipe, entry->path),
    };
    map_put(arena, &check->reported, arena_copy(arena, key), gap);
    list_add(arena, &check->audit->gaps, gap);
}

static const char *first_symbol_from(const struct elf_file *elf, const char *library)
{
    for (size_t i = 0; i < elf->imports.count; i++) {
        const struct elf_import *import = elf->imports.items[i];
        if (text_equal(import->library, library))
            return import->name;
    }
    return NULL;
}

static void check_needed(struct check *check, const struct loader *loader,
                         const struct stage_entry *entry)
{
    for (size_t i = 0; i < entry->elf->needed.count; i++) {
        const char *name = entry->elf->needed.items[i];
        if (library_is_glibc(name) || library_is_driver(name) || map_get(&loader->names, name))
            continue;
        const char *symbol = first_symbol_from(entry->elf, name);
        add_gap(check, entry, name, symbol,
                arena_format(loader->arena,
                             "needs %s%s%s, but the loader would not find it in the bundle", name,
                             symbol ? " for " : "", symbol ? symbol : ""));
    }
}

/* Files linked without glibc's version tables do not say which symbols they expect of it. */
static bool glibc_defines(const char *name)
{
    static const char *const libraries[] = { "libm.so.6", "libpthread.so.0", "libdl.so.2",
                                             "librt.so.1", "libutil.so.1" };
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        found = library && dlsym(library, name);
        if (library)
            dlclose(library);
    }
    return found;
}

/* Without versions a file does not say which library it means, so the message lists them all. */
static void check_unversioned(struct check *check, const struct loader *loader,
                              const struct stage_entry *entry, const char *name)
{
    bool from_driver =
        loader->uses_driver && (text_matches(name, "cu[A-Z]*") || text_after(name, "nvml"));
    if (loader->incomplete || from_driver || loader_defines(loader, name, NULL) ||
        glibc_defines(name))
        return;
    struct list asked = { 0 };
    for (size_t i = 0; i < entry->elf->needed.count; i++) {
        const char *library = entry->elf->needed.items[i];
        const struct loaded *object = map_get(&loader->names, library);
        if (object)
            list_add(loader->arena, &asked,
                     arena_format(loader->arena, "%s of %s", library, object->entry->owner->name));
    }
    add_gap(check, entry, NULL, name,
            arena_format(loader->arena,
                         "needs the symbol %s, which none of its libraries defines (%s)", name,
                         asked.count ? list_join(loader->arena, &asked, ", ")
                                     : "it links only the host's"));
}

static void check_versioned(struct check *check, const struct loader *loader,
                            const struct stage_entry *entry, const struct elf_import *import)
{
    const struct loaded *provider = map_get(&loader->names, import->library);
    if (!provider)
        return;
    const struct list *versions = &provider->entry->elf->versions;
    bool has_version = versions->count == 0 || list_has(versions, import->version);
    if (has_version && (import->weak || loader_defines(loader, import->name, import->version)))
        return;
    add_gap(check, entry, import->library, import->name,
            arena_format(loader->arena,
                         "needs the symbol %s, version %s, from %s, but '%s' of %s lacks %s",
                         import->name, import->version, import->library, provider->entry->path,
                         provider->entry->owner->name, has_version ? "it" : "that version"));
}

static void note_glibc(struct check *check, const struct stage_entry *entry,
                       const struct elf_import *import)
{
    struct audit *audit = check->audit;
    const char *version = text_after(import->version, "GLIBC_");
    if (version && (!audit->glibc || text_compare_versions(version, audit->glibc) > 0) &&
        !recipe_optional_reason(check->assembly->recipe, entry->path)) {
        audit->glibc = version;
        audit->glibc_file = entry->path;
    }
}

static void check_object(struct check *check, const struct loader *loader,
                         const struct stage_entry *entry)
{
    map_put(check->assembly->arena, &check->visited, entry->path, entry);
    check_needed(check, loader, entry);
    for (size_t i = 0; i < entry->elf->imports.count; i++) {
        const struct elf_import *import = entry->elf->imports.items[i];
        if (import->library && library_is_glibc(import->library))
            note_glibc(check, entry, import);
        else if (import->library)
            check_versioned(check, loader, entry, import);
        else if (!import->weak)
            check_unversioned(check, loader, entry, import->name);
    }
}

/* A library is loaded into the bundle's Python, if it has one. A program stands alone. */
static struct loader start_process(struct arena *arena, const struct check *check, const char *path)
{
    const struct assembly *assembly = check->assembly;
    const struct stage_entry *entry = stage_follow(assembly->stage, path);
    struct loader loader = { .arena = arena, .stage = assembly->stage };
    if (assembly->python && (!entry->elf->is_program || strstr(path_base(path), ".so"))) {
        loader.folder = "lib";
        loader.preloaded = &check->preloaded;
        loader_open(&loader, "libexec/python");
    }
    loader_open(&loader, path);
    return loader;
}

static void check_process(struct check *check, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    struct loader loader = start_process(arena, check, path);
    for (size_t i = 0; i < loader.objects.count; i++)
        check_object(check, &loader, ((struct loaded *)loader.objects.items[i])->entry);
}

/* A plug-in may name its framework's library without a path to it, because importing the framework
 * has loaded that. Such a library is one that some other file of its package does reach. */
static void find_dependencies(struct check *check, const struct list *files)
{
    const struct assembly *assembly = check->assembly;
    struct map preloaded = { 0 };
    for (size_t i = 0; i < files->count; i++) {
        const struct stage_entry *root = files->items[i];
        auto_arena struct arena *arena = arena_new();
        struct loader loader = start_process(arena, check, root->path);
        for (size_t j = 0; j < loader.objects.count; j++) {
            const struct loaded *object = loader.objects.items[j];
            const struct stage_entry *entry = object->entry;
            if (!object->parent)
                continue;
            map_put(assembly->arena, &check->depended, entry->path, entry);
            if (entry->elf->soname && entry->owner == root->owner && assembly->python &&
                text_after(entry->path, assembly->site_packages) &&
                !library_is_gpu(entry->elf->soname))
                map_put(assembly->arena, &preloaded, entry->elf->soname, entry);
        }
    }
    check->preloaded = preloaded;
}

static bool is_python_module(const struct stage_entry *entry)
{
    const char *name = path_base(entry->path);
    auto_free char *symbol = text_format("PyInit_%.*s", (int)strcspn(name, "."), name);
    return elf_file_exports(entry->elf, symbol, NULL);
}

void links_check(const struct assembly *assembly, struct audit *audit)
{
    struct check check = { .assembly = assembly, .audit = audit };
    auto_arena struct arena *arena = arena_new();
    struct list entries = stage_entries(assembly->stage, arena), files = { 0 };
    for (size_t i = 0; i < entries.count; i++) {
        if (((struct stage_entry *)entries.items[i])->elf)
            list_add(arena, &files, entries.items[i]);
    }
    audit->file_count = files.count;
    find_dependencies(&check, &files);

    /* A library is judged in the processes that load it, where it inherits their run paths. */
    for (size_t i = 0; i < files.count; i++) {
        const struct stage_entry *entry = files.items[i];
        if (!map_get(&check.depended, entry->path) || is_python_module(entry))
            check_process(&check, entry->path);
    }
    for (size_t i = 0; i < assembly->recipe->opens.count; i++) {
        const char *path = arena_format(arena, "lib/%s", (char *)assembly->recipe->opens.items[i]);
        const struct stage_entry *entry = stage_follow(assembly->stage, path);
        if (entry && entry->elf)
            check_process(&check, path);
    }
    /* What is left are libraries that only need each other. */
    for (size_t i = 0; i < files.count; i++) {
        const struct stage_entry *entry = files.items[i];
        if (!map_get(&check.visited, entry->path))
            check_process(&check, entry->path);
    }
}
