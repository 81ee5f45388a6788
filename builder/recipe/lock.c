#include "recipe/lock.h"

#include "base/embedded.h"
#include "base/hash.h"
#include "base/url.h"
#include "packaging/pypi.h"
#include "recipe/carried.h"
#include "recipe/recipe_keys.h"
#include "recipe/revisions.h"
#include "recipe/secrets.h"

#define UNKNOWN_LICENSE "unknown"

static bool is_kind(const char *text)
{
    return package_kind_named(text) != NULL;
}

static bool is_file_name(const char *text)
{
    return path_is_plain(text) && !strchr(text, '/');
}

static const struct schema_key file_keys[] = {
    { "kind", SCHEMA_TEXT, true, is_kind, "conda, wheel, sdist, url, local, folder, git or engine",
      NULL },
    { "name", SCHEMA_TEXT, true, recipe_is_name, "a package name", NULL },
    { "version", SCHEMA_TEXT, true, recipe_is_version, "a version", NULL },
    { "file", SCHEMA_TEXT, true, is_file_name, "a file name", NULL },
    { "subdir", SCHEMA_TEXT, false, recipe_is_name, "linux-64 or noarch", NULL },
    { "url", SCHEMA_TEXT, false, url_is_supported, "a URL", NULL },
    { "git", SCHEMA_TEXT, false, recipe_is_repository, "a repository's URL", NULL },
    { "commit", SCHEMA_TEXT, false, recipe_is_revision, "a commit's hash", NULL },
    { "revision", SCHEMA_TEXT, false, recipe_is_revision, "a branch, a tag or a commit", NULL },
    { "subdirectory", SCHEMA_TEXT, false, path_is_plain, "a directory inside the repository",
      NULL },
    { "index", SCHEMA_TEXT, false, recipe_is_index, "a URL", NULL },
    { "links", SCHEMA_TEXT, false, recipe_is_index, "a URL", NULL },
    { "sha256", SCHEMA_TEXT, false, hash_is_hex, "64 lower-case hex digits", NULL },
    { .name = "folder", .type = SCHEMA_TEXT },
    { .name = "requires", .type = SCHEMA_TEXTS },
    { "built_with", SCHEMA_TEXT, false, hash_is_hex, "64 lower-case hex digits", NULL },
    { "for", SCHEMA_TEXTS, false, recipe_is_name, "project names", NULL },
    { .name = "size", .type = SCHEMA_COUNT },
    { .name = "license", .type = SCHEMA_TEXT },
    { "depends", SCHEMA_TEXTS, false, recipe_is_name, "package names", NULL },
    { 0 },
};

/* A checkout's lock has these; see checkout_file.h. */
static const struct schema_key build_keys[] = {
    { .name = "headers", .type = SCHEMA_TEXTS },
    { .name = "gpus", .type = SCHEMA_TEXTS },
    { .name = "imports", .type = SCHEMA_TEXTS },
    { 0 },
};
static const struct schema_key project_keys[] = {
    { "requires_sha256", SCHEMA_TEXT, true, hash_is_hex, "64 lower-case hex digits", NULL },
    { .name = "build", .type = SCHEMA_OBJECT, .members = build_keys },
    { 0 },
};

static const struct schema_key lock_keys[] = {
    { .name = "format", .type = SCHEMA_COUNT, .required = true },
    { "recipe_sha256", SCHEMA_TEXT, true, hash_is_hex, "64 lower-case hex digits", NULL },
    { "own_sha256", SCHEMA_TEXT, false, hash_is_hex, "64 lower-case hex digits", NULL },
    { .name = "recipe", .type = SCHEMA_OBJECT, .members = recipe_keys },
    { "platform", SCHEMA_TEXT, false, platform_is_machine, PLATFORM_CHOICES, NULL },
    { "framework", SCHEMA_TEXT, false, recipe_is_framework, "a framework's name", NULL },
    { "glibc", SCHEMA_TEXT, true, recipe_is_version, "a version", NULL },
    { .name = "files", .type = SCHEMA_OBJECTS, .required = true, .members = file_keys },
    { "replaced", SCHEMA_TEXTS, false, recipe_is_name, "project names", NULL },
    { "compiled", SCHEMA_TEXTS, false, recipe_is_name, "project names", NULL },
    { .name = "compilers", .type = SCHEMA_OBJECTS, .members = file_keys },
    { .name = "build_requirements", .type = SCHEMA_OBJECTS, .members = file_keys },
    { "undated", SCHEMA_TEXTS, false, recipe_is_name, "project names", NULL },
    { .name = "project", .type = SCHEMA_OBJECT, .members = project_keys },
    { 0 },
};

static int parse_files(struct arena *arena, const char *label, const struct json *entries,
                       struct locked_packages *files, struct error *err)
{
    JSON_EACH (entry, entries) {
        struct locked_package *package = ARENA_NEW(
            arena, struct locked_package, .kind = package_kind_named(json_get_text(entry, "kind")),
            .name = json_get_text(entry, "name"), .version = json_get_text(entry, "version"),
            .file = json_get_text(entry, "file"), .sha256 = json_get_text(entry, "sha256"),
            .license = json_get_text(entry, "license"), .subdir = json_get_text(entry, "subdir"),
            .url = json_get_text(entry, json_get(entry, "commit") ? "git" : "url"),
            .commit = json_get_text(entry, "commit"), .revision = json_get_text(entry, "revision"),
            .subdirectory = json_get_text(entry, "subdirectory"),
            .index = json_get_text(entry, "index"), .links = json_get_text(entry, "links"),
            .size_bytes = json_count(json_get(entry, "size")),
            .folder = json_get_text(entry, "folder"),
            .built_with = json_get_text(entry, "built_with"),
            .requires = json_get_texts(arena, entry, "requires"),
            .builds = json_get_texts(arena, entry, "for"),
            .depends = json_get_texts(arena, entry, "depends"),
            .has_depends = json_get(entry, "depends") != NULL);
        if (text_equal(package->license, UNKNOWN_LICENSE))
            package->license = NULL;
        if (!package->sha256 && !(package->folder && package->kind->origin == ORIGIN_FOLDER))
            return error_set(err, "%s:%s: the key 'sha256' is missing", label,
                             json_place(arena, entry));
        for (const struct package_kind *kind = package_kinds; kind < package_kinds + KIND_COUNT;
             kind++) {
            if (kind->own_key &&
                (kind == package->kind) != (json_get(entry, kind->own_key) != NULL))
                return error_set(err, "%s:%s: '%s' belongs to %s files, and each of them needs it",
                                 label, json_place(arena, entry), kind->own_key, kind->name);
        }
        if (package->commit && !package->url)
            return error_set(err, "%s:%s: a commit needs the 'git' URL of its repository", label,
                             json_place(arena, entry));
        LIST_ADD(arena, files, package);
    }
    return 0;
}

int lock_parse(struct arena *arena, const char *label, const struct json *document,
               struct lock **out, struct error *err)
{
    if (schema_check_format(label, document, LOCK_NEWEST_FORMAT, err) < 0 ||
        schema_check(label, document, lock_keys, err) < 0)
        return -1;
    struct recipe *recipe = NULL;
    if (json_get(document, "recipe") &&
        recipe_from_json(arena, label, json_get(document, "recipe"), &recipe, err) < 0)
        return -1;
    struct lock *lock = ARENA_NEW(arena, struct lock, recipe,
                                  .recipe_sha256 = json_get_text(document, "recipe_sha256"),
                                  .glibc = json_get_text(document, "glibc"),
                                  .own_sha256 = json_get_text(document, "own_sha256"),
                                  .platform = json_get_text(document, "platform"),
                                  .framework = json_get_text(document, "framework"),
                                  .replaced = json_get_texts(arena, document, "replaced"),
                                  .compiled = json_get_texts(arena, document, "compiled"),
                                  .undated = json_get_texts(arena, document, "undated"));
    if (parse_files(arena, label, json_get(document, "files"), &lock->packages, err) < 0 ||
        parse_files(arena, label, json_get(document, "compilers"), &lock->compilers, err) < 0 ||
        parse_files(arena, label, json_get(document, "build_requirements"),
                    &lock->build_requirements, err) < 0)
        return -1;
    secrets_take_from_files(arena, &lock->packages);
    *out = lock;
    return 0;
}

struct lock *lock_new(struct arena *arena, const struct recipe *recipe)
{
    struct lock *lock =
        ARENA_NEW(arena, struct lock, recipe, recipe_digest(arena, recipe), recipe->glibc,
                  .platform = recipe->platform->machine, .framework = recipe->framework);
    LIST_EACH (ancestor, &recipe->ancestors) {
        if (!ancestor->path)
            lock->own_sha256 = recipe->own_sha256;
    }
    return lock;
}

static struct locked_packages without_depends(struct arena *arena,
                                              const struct locked_packages *packages)
{
    struct locked_packages copies = { 0 };
    LIST_EACH (package, packages) {
        struct locked_package *copy = arena_duplicate(arena, package, sizeof(*copy));
        copy->has_depends = false;
        LIST_ADD(arena, &copies, copy);
    }
    return copies;
}

struct lock *lock_undescribed(struct arena *arena, const struct lock *lock)
{
    return ARENA_NEW(arena, struct lock, .recipe_sha256 = lock->recipe_sha256, .glibc = lock->glibc,
                     .packages = without_depends(arena, &lock->packages),
                     .replaced = lock->replaced, .compiled = lock->compiled,
                     .compilers = without_depends(arena, &lock->compilers),
                     .build_requirements = without_depends(arena, &lock->build_requirements));
}

const char *lock_path(struct arena *arena, const struct recipe *recipe)
{
    const char *stem = recipe->path ? recipe->path : recipe->name;
    return arena_format(arena, "%.*s.lock.json",
                        (int)(strlen(stem) - (text_ends(stem, ".json") ? strlen(".json") : 0)),
                        stem);
}

const struct platform *lock_platform_beside(const char *recipe_path)
{
    auto_arena struct arena *arena = arena_new();
    struct json *document = NULL;
    const char *path = lock_path(arena, &(struct recipe){ .name = recipe_path });
    return json_read_file(arena, path, LOCK_LIMIT_BYTES, &document, IGNORE_ERROR) == 0
               ? platform_stored(json_get_text(document, "platform"))
               : NULL;
}

int lock_load_any(struct arena *arena, const struct recipe *recipe, struct lock **out,
                  struct error *err)
{
    const char *path = lock_path(arena, recipe);
    struct bytes builtin = embedded_find(
        arena_format(arena, "revisions/%s@%d.lock.json", recipe->name, recipe->revision));
    if (!builtin.data && !recipe->path)
        builtin = recipe_builtin_file(
            arena, arena_format(arena, "recipes/%s.lock.json", recipe->name), recipe->platform);
    struct json *document = NULL;
    *out = NULL;
    if (recipe->path ? !file_exists(path) : !builtin.data)
        return 0;
    if (recipe->path ? json_read_file(arena, path, LOCK_LIMIT_BYTES, &document, err) < 0
                     : json_parse(arena, path, builtin, &document, err) < 0)
        return -1;
    return lock_parse(arena, path, document, out, err);
}

int lock_load_partial(struct arena *arena, struct recipe *recipe, struct lock **out,
                      struct error *err)
{
    if (lock_load_any(arena, recipe, out, err) < 0)
        return error_add_line(err, "To write the lock afresh: tfbundle lock %s", recipe->argument);
    if (!*out)
        return error_set(err, "the recipe has no lock ('%s'). Run: tfbundle lock %s",
                         lock_path(arena, recipe), recipe->argument);
    if (recipe->platform != platform_stored((*out)->platform) ||
        !revisions_restore(arena, recipe, *out))
        return error_set(err,
                         "the lock '%s' is stale: the recipe, or one that it extends, has "
                         "changed. Run: tfbundle lock %s",
                         lock_path(arena, recipe), recipe->argument);
    (*out)->recipe_sha256 = recipe_digest(arena, recipe);
    LIST_EACH (package, &(*out)->packages) {
        const struct recipe_file *own = recipe_find_file(recipe, package->name);
        package->location = own && locked_package_is_direct(package) ? own->location : NULL;
        /* A repository that another one requires is in no recipe, but its bundle carries it too. */
        if (!own && package->commit && recipe_is_inside_bundle(recipe))
            package->location =
                carried_file(arena, recipe_bundle_root(arena, recipe), package->file);
        if (package->kind->origin == ORIGIN_FOLDER && !package->location)
            return error_set(err,
                             "the lock '%s' holds %s, which the recipe does not name. Run: "
                             "tfbundle lock %s --upgrade",
                             lock_path(arena, recipe), package->name, recipe->argument);
    }
    return 0;
}

const struct recipe_file *lock_unpinned(const struct lock *lock, const struct recipe *recipe)
{
    LIST_EACH (wanted, &recipe->files) {
        bool pinned = wanted->sha256 != NULL;
        LIST_EACH (omitted, &recipe->omit)
            pinned |= (wanted->folder || wanted->git) && text_equal(omitted->key, wanted->name);
        if (!pinned && !lock_find_direct(lock, wanted->name))
            return wanted;
    }
    return NULL;
}

int lock_load(struct arena *arena, struct recipe *recipe, struct lock **out, struct error *err)
{
    if (lock_load_partial(arena, recipe, out, err) < 0)
        return -1;
    const struct recipe_file *unpinned = lock_unpinned(*out, recipe);
    if (!unpinned)
        return 0;
    const char *copy =
        recipe->path ? recipe->argument : arena_format(arena, "./%s.json", recipe->name);
    return error_set(err,
                     "%s is not pinned: no checksum is known for it, and nothing unchecked goes "
                     "into a bundle. To pin the copy that you get, and then build:\n"
                     "  tfbundle lock %s\n  tfbundle build %s",
                     recipe_file_name(arena, unpinned), file_exists(copy) ? copy : recipe->argument,
                     copy);
}

struct json *lock_add_package_json(struct json *array, const struct locked_package *package)
{
    struct json *entry = json_add_object(array, NULL);
    json_add_text(entry, "kind", package->kind->name);
    json_add_text(entry, "name", package->name);
    json_add_text(entry, "version", package->version);
    json_add_text(entry, "file", package->file);
    json_add_text(entry, "subdir", package->subdir);
    json_add_text(entry, package->commit ? "git" : "url", package->url);
    json_add_text(entry, "revision", package->revision);
    json_add_text(entry, "commit", package->commit);
    json_add_text(entry, "subdirectory", package->subdirectory);
    json_add_text(entry, "index", package->index);
    json_add_text(entry, "links", package->links);
    if (package->builds.count)
        json_add_texts(entry, "for", &package->builds);
    json_add_text(entry, "folder", package->folder);
    if (package->folder)
        json_add_texts(entry, "requires", &package->requires);
    json_add_text(entry, "built_with", package->built_with);
    json_add_text(entry, "sha256", package->sha256);
    if (package->size_bytes >= 0)
        json_add_count(entry, "size", (uint64_t)package->size_bytes);
    json_add_text(entry, "license", package->license ? package->license : UNKNOWN_LICENSE);
    if (package->has_depends)
        json_add_texts(entry, "depends", &package->depends);
    return entry;
}

static void add_tools(struct json *document, const char *key, const struct locked_packages *tools)
{
    struct json *array = tools->count ? json_add_array(document, key) : NULL;
    LIST_EACH (tool, tools)
        lock_add_package_json(array, tool);
}

/* A bundle gets its lock in the format that the lock came in. */
static uint64_t format_of(const struct lock *lock)
{
    if (lock->recipe)
        return LOCK_NEWEST_FORMAT;
    bool is_2 = lock->replaced.count + lock->compilers.count + lock->build_requirements.count > 0;
    LIST_EACH (package, &lock->packages) {
        if (package->folder || package->has_depends)
            return 3;
        is_2 |= locked_package_is_made(package) || package->index || package->links;
    }
    return is_2 ? 2 : 1;
}

struct json *lock_to_json(struct arena *arena, const struct lock *lock)
{
    struct json *document = json_new(arena);
    json_add_count(document, "format", format_of(lock));
    json_add_text(document, "platform", lock->platform);
    if (lock->recipe) {
        const struct framework *framework = lock_framework(lock).framework;
        json_add_text(document, "framework", framework ? framework->name : NULL);
        json_add_copy(document, "recipe",
                      recipe_to_json(arena, secrets_hide_variables(arena, lock->recipe)));
    }
    json_add_text(document, "recipe_sha256", lock->recipe_sha256);
    json_add_text(document, "own_sha256", lock->own_sha256);
    json_add_text(document, "glibc", lock->glibc);
    if (lock->replaced.count)
        json_add_texts(document, "replaced", &lock->replaced);
    if (lock->undated.count)
        json_add_texts(document, "undated", &lock->undated);
    struct json *files = json_add_array(document, "files");
    LIST_EACH (package, &lock->packages)
        lock_add_package_json(files, package);
    if (lock->compiled.count)
        json_add_texts(document, "compiled", &lock->compiled);
    add_tools(document, "compilers", &lock->compilers);
    add_tools(document, "build_requirements", &lock->build_requirements);
    return document;
}

struct locked_packages lock_all_files(struct arena *arena, const struct lock *lock)
{
    const struct locked_packages *lists[] = { &lock->packages, &lock->compilers,
                                              &lock->build_requirements };
    struct locked_packages files = { 0 };
    struct map seen = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (package, lists[i]) {
            if (i == 0 || !map_get(&seen, package->file))
                LIST_ADD(arena, &files, package);
            map_put(arena, &seen, package->file, package);
        }
    }
    return files;
}

const struct locked_package *lock_find(const struct lock *lock, const char *pattern)
{
    auto_arena struct arena *arena = arena_new();
    LIST_EACH (package, &lock->packages) {
        if (package->kind->content != CONTENT_ENGINE &&
            text_matches(pypi_project(arena, package->name), pattern))
            return package;
    }
    return NULL;
}

const struct locked_package *lock_engine(const struct lock *lock)
{
    LIST_EACH (package, &lock->packages) {
        if (package->kind->content == CONTENT_ENGINE)
            return package;
    }
    return NULL;
}

struct locked_package *lock_find_direct(const struct lock *lock, const char *name)
{
    LIST_EACH (package, &lock->packages) {
        if (locked_package_is_direct(package) && text_equal(package->name, name))
            return package;
    }
    return NULL;
}

const struct locked_package *lock_python(const struct lock *lock)
{
    const struct locked_package *package = lock_find(lock, "python");
    return package && package->kind->origin == ORIGIN_CONDA ? package : NULL;
}

const char *lock_python_release(struct arena *arena, const struct lock *lock)
{
    const struct locked_package *python = lock_python(lock);
    const char *dot = python ? strchr(python->version, '.') : NULL;
    if (!dot)
        return NULL;
    size_t length = (size_t)(dot - python->version) + 1 + strspn(dot + 1, "0123456789");
    return arena_slice(arena, python->version, length);
}

static const struct locked_package *find_first(const struct lock *lock, const char *const *names)
{
    const struct locked_package *package = NULL;
    for (; !package && *names; names++)
        package = lock_find(lock, *names);
    return package;
}

struct locked_framework lock_framework(const struct lock *lock)
{
    struct locked_framework found = { 0 };
    for (const struct framework *row = frameworks; row->name; row++) {
        const struct locked_package *package =
            find_first(lock, row->compiled[0] ? row->compiled : row->pypi);
        if (!package)
            package = find_first(lock, row->conda);
        if (!package)
            continue;
        if (text_equal(row->name, lock->framework))
            return (struct locked_framework){ row, package };
        /* A later framework with a GPU plug-in of its own was put there to use the GPU. */
        if (!found.package || (row->compiled[1] && lock_find(lock, row->compiled[1]) &&
                               found.framework != frameworks))
            found = (struct locked_framework){ row, package };
    }
    return found;
}

bool locked_package_is_direct(const struct locked_package *package)
{
    return package->kind->origin != ORIGIN_CONDA && package->kind->origin != ORIGIN_INDEX;
}

bool locked_package_is_made(const struct locked_package *package)
{
    return package->kind->origin == ORIGIN_FOLDER || package->kind->origin == ORIGIN_GIT;
}

static bool is_carried_wheel(const struct locked_package *package)
{
    return package->kind->origin == ORIGIN_FOLDER && package->location &&
           text_ends(package->location, ".whl") && file_size(package->location) >= 0;
}

bool locked_package_is_project(const struct locked_package *package)
{
    return package->kind->origin == ORIGIN_FOLDER &&
           (!package->sha256 || is_carried_wheel(package) ||
            (package->location && file_is_folder(package->location)));
}

bool locked_package_is_same(const struct locked_package *left, const struct locked_package *right)
{
    auto_arena struct arena *arena = arena_new();
    if (left->sha256 || right->sha256)
        return text_equal(left->sha256, right->sha256) && text_equal(left->file, right->file);
    return text_equal(left->version, right->version) &&
           (left->built_with == right->built_with ||
            text_equal(left->built_with, right->built_with)) &&
           text_equal(texts_join(arena, &left->requires, "\n"),
                      texts_join(arena, &right->requires, "\n"));
}

const char *locked_package_label(const struct locked_package *package)
{
    return package->kind->origin == ORIGIN_FOLDER ? package->name : package->file;
}

static const struct nvidia_component *component_of(const struct locked_package *package)
{
    return nvidia_component_of(package->name, package->kind->origin == ORIGIN_INDEX);
}

bool locked_package_is_nvidia(const struct locked_package *package)
{
    return component_of(package) && component_of(package)->from_site;
}

enum nvidia_role locked_package_role(const struct locked_package *package)
{
    return component_of(package) ? component_of(package)->role : NVIDIA_NONE;
}

uint64_t lock_size_bytes(const struct lock *lock)
{
    uint64_t total = 0;
    LIST_EACH (package, &lock->packages)
        total += package->size_bytes > 0 ? (uint64_t)package->size_bytes : 0;
    return total;
}

const char *lock_size_text(struct arena *arena, const struct lock *lock)
{
    bool unsized = false;
    LIST_EACH (package, &lock->packages)
        unsized |= package->size_bytes < 0 && !package->folder;
    return arena_format(arena, "%s%s", text_size(lock_size_bytes(lock)).text, unsized ? "+" : "");
}

enum package_content locked_package_content(const struct locked_package *package,
                                            const struct recipe *recipe)
{
    if (is_carried_wheel(package))
        return CONTENT_WHEEL;
    if (package->kind->content != CONTENT_ARCHIVE)
        return package->kind->content;
    const struct recipe_file *file = recipe_find_file(recipe, package->name);
    if (file && file->as)
        return CONTENT_SOURCE;
    return text_ends(package->file, ".whl") ? CONTENT_WHEEL : CONTENT_ARCHIVE;
}
