#include "audit/links.h"

#include "audit/glibc.h"
#include "audit/importance.h"
#include "common/versions.h"

struct check {
    const struct audit_subject *subject;
    struct audit *audit;
    struct map reported; /* A library is met in many processes, but reported once. */
    struct map depended; /* Some other file loads each of these paths. */
    struct map visited, imported, noted;
    struct audit_files global; /* The recipe says that these are loaded with RTLD_GLOBAL. */
    struct audit_root *root; /* It is being judged. It is NULL for a process that is given whole. */
    bool in_wheels_program;  /* A wheel brought the program that is being judged. */
    bool in_helper_program;
    const char *helpers_glibc; /* That program needs this, which is newer than the recipe's. */
};

/* A wheel's own program may use the host's C++ runtime. We cannot add a run path to it, and on
 * LD_LIBRARY_PATH our runtime would hide the host's from other programs. */
static const char *find_allowance(const struct check *check, const struct audit_file *entry,
                                  const char *library)
{
    const struct audit_subject *subject = check->subject;
    const char *reason = recipe_optional_reason(subject->recipe, entry->path);
    if (reason || !library || !library_is_manylinux(library) || subject->scope.working_folder)
        return reason;
    if (check->in_wheels_program)
        return "a wheel's own program takes this from the host, as its manylinux tag allows";
    if (!subject->interpreter && text_equal(entry->path, "bin/ptxas"))
        return "NVIDIA's program takes this from the host";
    auto_free char *own = text_format("lib/%s", library);
    if (!subject->interpreter && library_is_gpu(path_base(entry->path)) &&
        subject->scope.find(subject->scope.context, own))
        return "without Python, the program that loads it decides; lib/ has a copy";
    return NULL;
}

static void add_gap(struct check *check, const struct audit_file *entry, const char *library,
                    const char *symbol, const char *problem)
{
    struct arena *arena = check->subject->arena;
    const char *reason = find_allowance(check, entry, library);
    auto_free char *key = text_format("%s\n%s\n%d", entry->path, problem, reason != NULL);
    struct gap *gap = map_get(&check->reported, key);
    if (!gap) {
        gap = ARENA_NEW(arena, struct gap, .file = entry->path, .package = entry->package,
                        .library = library, .symbol = symbol, .text = arena_copy(arena, problem),
                        .reason = reason);
        map_put(arena, &check->reported, arena_copy(arena, key), gap);
        LIST_ADD(arena, &check->audit->gaps, gap);
    }
    if (check->root && !reason)
        LIST_ADD(arena, &check->root->gaps, gap);
}

static const char *first_symbol_from(const struct elf_file *elf, const char *library)
{
    LIST_EACH (import, &elf->imports) {
        if (text_equal(import->library, library))
            return import->name;
    }
    return NULL;
}

/* Returns the audited directory's own file of that name, wherever it lies. */
static const struct audit_file *find_own_copy(const struct audit_subject *subject, const char *name)
{
    auto_free char *path = text_format("lib/%s", name);
    const struct audit_file *own = subject->scope.find(subject->scope.context, path);
    for (size_t i = 0; !own && i < subject->files.count; i++) {
        const struct audit_file *entry = subject->files.items[i];
        own = text_equal(entry->elf->soname, name) ? entry : NULL;
    }
    return own;
}

static void note_winner(struct check *check, const char *name, const struct loaded *object)
{
    const struct audit_subject *subject = check->subject;
    const char *via = object ? object->via : NULL, *file = object ? object->entry->path : NULL;
    bool matters =
        library_is_driver(name) ||
        (via && (library_is_gpu(name) || text_after(name, "libstdc++") || text_after(via, "LD_")));
    auto_free char *key = text_format("%s\n%s", name, file ? file : "");
    if (!matters || map_get(&check->noted, key))
        return;
    struct audit_winner *winner = arena_alloc(subject->arena, sizeof(*winner));
    const struct audit_file *own = file && *file == '/' ? find_own_copy(subject, name) : NULL;
    *winner = (struct audit_winner){ name, file, via ? arena_copy(subject->arena, via) : NULL,
                                     own && *own->path != '/' ? own->path : NULL };
    map_put(subject->arena, &check->noted, arena_copy(subject->arena, key), winner);
    LIST_ADD(subject->arena, &check->audit->winners, winner);
}

/* In a bundle, a library is described by its package. Elsewhere, how it was found says more. */
static const char *describe(const struct loader *loader, const struct loaded *object)
{
    const struct audit_file *entry = object->entry;
    if (loader->scope->working_folder && object->via)
        return arena_format(loader->arena, "'%s' (which won through %s)", entry->path, object->via);
    return arena_format(loader->arena, "'%s' of %s", entry->path, entry->package);
}

static void check_needed(struct check *check, const struct loader *loader,
                         const struct audit_file *entry)
{
    LIST_EACH (name, &entry->elf->needed) {
        const struct loaded *object = map_get(&loader->names, name);
        note_winner(check, name, object);
        if (object || library_is_driver(name) || loader_trusts(loader->scope, name))
            continue;
        const char *symbol = first_symbol_from(entry->elf, name);
        add_gap(check, entry, name, symbol,
                arena_format(loader->arena, "needs %s%s%s, but the loader would not find it", name,
                             symbol ? " for " : "", symbol ? symbol : ""));
    }
}

/* `version` may be NULL. */
static void note_glibc(struct check *check, const struct audit_file *entry, const char *version)
{
    struct needs *needs = &check->audit->needs;
    if (!version || !map_get(&check->audit->counted, entry->path))
        return;
    if (check->in_helper_program && version_compare(version, check->subject->recipe->glibc) > 0) {
        if (!check->helpers_glibc || version_compare(version, check->helpers_glibc) > 0)
            check->helpers_glibc = version;
    } else if (!needs->glibc || version_compare(version, needs->glibc) > 0) {
        needs->glibc = version;
        needs->glibc_file = entry->path;
    }
}

/* Without versions a file does not say which library it means, so the message lists them all. */
static void check_unversioned(struct check *check, const struct loader *loader,
                              const struct audit_file *entry, const char *name)
{
    bool from_driver =
        loader->uses_driver && (text_matches(name, "cu[A-Z]*") || text_after(name, "nvml"));
    if (loader->incomplete || from_driver || loader_defines(loader, name, NULL))
        return;
    /* Files linked without glibc's version tables do not say which symbols they expect of it. */
    const char *glibc = glibc_first_with(check->subject->arena, name);
    note_glibc(check, entry, glibc);
    if (glibc)
        return;
    struct texts asked = { 0 };
    LIST_EACH (library, &entry->elf->needed) {
        const struct loaded *object = map_get(&loader->names, library);
        if (object && !library_is_glibc(library))
            LIST_ADD(loader->arena, &asked, describe(loader, object));
    }
    add_gap(check, entry, NULL, name,
            arena_format(loader->arena,
                         "needs the symbol %s, which none of its libraries defines (%s)", name,
                         asked.count ? texts_join(loader->arena, &asked, ", ")
                                     : "it links only the host's"));
}

static void check_versioned(struct check *check, const struct loader *loader,
                            const struct audit_file *entry, const struct elf_import *import)
{
    const struct loaded *provider = map_get(&loader->names, import->library);
    if (!provider)
        return;
    const struct texts *versions = &provider->entry->elf->versions;
    bool has_version = versions->count == 0 || texts_have(versions, import->version);
    if (has_version && (import->weak || loader_defines(loader, import->name, import->version)))
        return;
    add_gap(check, entry, import->library, import->name,
            arena_format(loader->arena, "needs the symbol %s, version %s, from %s, but %s lacks %s",
                         import->name, import->version, import->library, describe(loader, provider),
                         has_version ? "it" : "that version"));
}

static void check_object(struct check *check, const struct loader *loader,
                         const struct audit_file *entry)
{
    map_put(check->subject->arena, &check->visited, entry->path, entry);
    if (!recipe_optional_reason(check->subject->recipe, entry->path) &&
        (!check->root || !importance_is_plug_in(check->subject, check->root->file)))
        map_put(check->subject->arena, &check->audit->counted, entry->path, entry);
    note_glibc(check, entry, entry->elf->packs_relocations ? "2.36" : NULL);
    check_needed(check, loader, entry);
    LIST_EACH (import, &entry->elf->imports) {
        if (import->library && library_is_glibc(import->library) &&
            loader_trusts(loader->scope, import->library))
            note_glibc(check, entry, text_after(import->version, "GLIBC_"));
        else if (import->library)
            check_versioned(check, loader, entry, import);
        else if (!import->weak)
            check_unversioned(check, loader, entry, import->name);
    }
}

/* A library is loaded into Python, if there is one. A program stands alone. */
static struct loader start_process(struct arena *arena, const struct check *check,
                                   const struct audit_file *entry)
{
    const struct audit_subject *subject = check->subject;
    struct loader loader = { .arena = arena, .scope = &subject->scope };
    if (subject->interpreter &&
        (!entry || !entry->elf->is_program || strstr(path_base(entry->path), ".so"))) {
        loader.imported = &check->imported;
        loader_open_path(&loader, subject->interpreter);
        for (size_t i = 0; entry && i < check->global.count; i++) {
            const struct audit_file *global = check->global.items[i];
            if (text_equal(global->package, entry->package))
                loader_open_path(&loader, global->path);
        }
    }
    if (entry)
        loader_open_path(&loader, entry->path);
    return loader;
}

static void check_objects(struct check *check, const struct loader *loader)
{
    LIST_EACH (object, &loader->objects)
        check_object(check, loader, object->entry);
    LIST_EACH (object, &loader->objects) {
        if (check->root && check->root->gaps.count == 0)
            map_put(check->subject->arena, &check->audit->sound, object->entry->path,
                    object->entry);
    }
}

static void begin_root(struct check *check, const struct audit_file *file)
{
    check->root = ARENA_NEW(check->subject->arena, struct audit_root, .file = file);
    LIST_ADD(check->subject->arena, &check->audit->roots, check->root);
}

void links_check_process(const struct audit_subject *subject, const struct loader *loader,
                         struct audit *audit)
{
    check_objects(&(struct check){ .subject = subject, .audit = audit }, loader);
}

/* A wheel's tag may understate what its program needs, as for TensorBoard's data server. The lock
 * promised the recipe's glibc, and the rest of the bundle keeps that promise. */
static void record_helpers_glibc(struct check *check, const struct audit_file *entry)
{
    struct arena *arena = check->subject->arena;
    const char *text = arena_format(arena, "needs glibc %s", check->helpers_glibc);
    LIST_ADD(arena, &check->audit->gaps,
             ARENA_NEW(arena, struct gap, entry->path, entry->package, .text = text,
                       .reason = "the rest of the bundle runs without this program"));
    log_line("  %s: its program '%s' %s, and will not start on a node with an older one",
             entry->package, path_base(entry->path), text);
}

static void check_process(struct check *check, const struct audit_file *entry)
{
    auto_arena struct arena *arena = arena_new();
    struct loader loader = start_process(arena, check, entry);
    begin_root(check, entry);
    check->in_wheels_program =
        !loader.imported && (strstr(entry->path, "/site-packages/") ||
                             (check->subject->interpreter && text_after(entry->path, "bin/")));
    check->in_helper_program = importance_is_helper_program(check->subject, entry);
    check->helpers_glibc = NULL;
    check_objects(check, &loader);
    if (check->helpers_glibc)
        record_helpers_glibc(check, entry);
    check->in_wheels_program = check->in_helper_program = false;
}

static void check_opens(struct check *check)
{
    const struct audit_subject *subject = check->subject;
    auto_arena struct arena *arena = arena_new();
    struct loader loader = start_process(arena, check, NULL);
    const struct loaded *opener = loader.objects.count ? loader.objects.items[0] : NULL;
    begin_root(check, NULL);
    if (subject->opener)
        opener = loader_open_path(&loader, subject->opener);
    LIST_EACH (name, &subject->recipe->opens) {
        const struct loaded *object = loader_open_name(&loader, opener, name);
        note_winner(check, name, object);
        if (object || library_is_driver(name) || library_is_glibc(name))
            continue;
        struct audit_file absent = { .path = arena_format(subject->arena, "lib/%s", name) };
        add_gap(check, subject->opener && opener ? opener->entry : &absent, name, NULL,
                arena_format(arena,
                             "%s is opened by name at run time, but the loader would not find it",
                             name));
    }
    check_objects(check, &loader);
}

/* A package that has operators for PyTorch opens their library by its path, and only then imports
 * the module beside it, which names that library. */
static void add_opened_first(const struct audit_subject *subject, const struct audit_file *module,
                             struct map *imported)
{
    auto_arena struct arena *arena = arena_new();
    if (!strstr(module->path, "/site-packages/") || !importance_is_module(module))
        return;
    bool links_torch = texts_have(&module->elf->needed, "libtorch_python.so");
    LIST_EACH (name, &module->elf->needed) {
        const struct audit_file *beside = subject->scope.find(
            subject->scope.context,
            arena_format(arena, "%s/%s", path_parent(arena, module->path), name));
        if (beside && text_equal(beside->elf->soname, name) && !library_is_gpu(name) && links_torch)
            map_put(subject->arena, imported, name, beside);
    }
}

/* A plug-in may name its framework's library without a path to it, because importing the framework
 * has loaded that. Such a library is one that some other file of its package does reach. */
static void find_dependencies(struct check *check)
{
    const struct audit_subject *subject = check->subject;
    struct map imported = { 0 };
    LIST_EACH (root, &subject->files) {
        auto_arena struct arena *arena = arena_new();
        struct loader loader = start_process(arena, check, root);
        add_opened_first(subject, root, &imported);
        LIST_EACH (object, &loader.objects) {
            const struct audit_file *entry = object->entry;
            if (!object->via)
                continue;
            map_put(subject->arena, &check->depended, entry->path, entry);
            if (entry->elf->soname && text_equal(entry->package, root->package) &&
                strstr(entry->path, "/site-packages/") && !library_is_gpu(entry->elf->soname))
                map_put(subject->arena, &imported, entry->elf->soname, entry);
        }
    }
    check->imported = imported;
}

void links_check(const struct audit_subject *subject, struct audit *audit)
{
    struct check check = { .subject = subject, .audit = audit };
    const struct audit_files *files = &subject->files;
    audit->file_count = files->count;
    LIST_EACH (entry, files) {
        if (text_matches_any(entry->path, (const char *const *)subject->recipe->global.items))
            LIST_ADD(subject->arena, &check.global, entry);
    }
    find_dependencies(&check);

    /* A library is judged in the processes that load it, where it inherits their run paths. */
    LIST_EACH (entry, files) {
        if (!map_get(&check.depended, entry->path) || importance_is_module(entry))
            check_process(&check, entry);
    }
    check_opens(&check);
    /* What is left are libraries that only need each other. */
    LIST_EACH (entry, files) {
        if (!map_get(&check.visited, entry->path))
            check_process(&check, entry);
    }
}
