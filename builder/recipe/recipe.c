#include "recipe/recipe.h"

#include "base/hash.h"
#include "base/url.h"
#include "common/cuda_releases.h"
#include "common/prefix.h"
#include "packaging/pypi.h"
#include "recipe/builtin.h"
#include "recipe/carried.h"
#include "recipe/checkout_file.h"
#include "recipe/lock.h"
#include "recipe/recipe_keys.h"
#include "recipe/secrets.h"

enum {
    MANIFEST_LIMIT_BYTES = 256 << 20,
    EXTENDS_LIMIT = 16
};

#define BUNDLES_RECIPE "share/tfbundle/recipe.json"

static void merge_text(const char **field, const struct json *document, const char *key)
{
    const char *text = json_get_text(document, key);
    if (text)
        *field = text;
}

static void merge_texts(struct arena *arena, struct texts *list, const struct json *texts)
{
    JSON_EACH (text, texts) {
        if (!texts_have(list, json_text(text)))
            LIST_ADD(arena, list, json_text(text));
    }
}

/* A requirement replaces all inherited ones on that project, but one file may have several. */
static void merge_requirements(struct arena *arena, struct texts *list, const struct json *texts)
{
    struct texts projects = { 0 }, merged = { 0 };
    JSON_EACH (text, texts)
        LIST_ADD(arena, &projects, pypi_project(arena, json_text(text)));
    LIST_EACH (item, list) {
        if (!texts_have(&projects, pypi_project(arena, item)))
            LIST_ADD(arena, &merged, item);
    }
    JSON_EACH (text, texts)
        LIST_ADD(arena, &merged, text_trimmed_copy(arena, json_text(text)));
    *list = merged;
}

static int compare_pairs(const void *left, const void *right)
{
    return strcmp(((const struct pair *)left)->key, ((const struct pair *)right)->key);
}

/* The pairs are sorted, because tools that rewrite JSON do not keep the order of keys. */
static void merge_pairs(struct arena *arena, struct pairs *list, const struct json *object)
{
    JSON_EACH (member, object) {
        size_t i = 0;
        while (i < list->count && !text_equal(list->items[i]->key, json_key(member)))
            i++;
        if (i == list->count)
            LIST_ADD(arena, list, arena_alloc(arena, sizeof(struct pair)));
        *list->items[i] = (struct pair){ json_key(member), json_text(member) };
    }
    list_sort(&list->untyped, compare_pairs);
}

static const char *seen_from(struct arena *arena, const char *folder, const char *path)
{
    return *folder && *path != '/' ? arena_format(arena, "%s/%s", folder, path) : path;
}

/* Returns the directory share/tfbundle if `path` is a bundle's own recipe, and otherwise NULL. */
static const char *bundle_folder_of(struct arena *arena, const char *path)
{
    const char *folder =
        path && text_equal(path_base(path), "recipe.json") ? path_parent(arena, path) : NULL;
    return folder && file_exists(seen_from(arena, folder, "manifest.json")) ? folder : NULL;
}

static const char *bundle_root_of(struct arena *arena, const char *path)
{
    const char *folder = bundle_folder_of(arena, path);
    return folder ? seen_from(arena, folder, "../..") : NULL;
}

/* In a bundle's own recipe, a path is as the first recipe had it, and leads nowhere. */
static const char *find_carried(struct arena *arena, const char *label,
                                const struct recipe_file *file)
{
    const char *root = bundle_root_of(arena, label);
    if (!root || file->url)
        return NULL;
    return file->folder ? carried_project(arena, root, file->name)
                        : carried_file(arena, root, recipe_file_name(arena, file));
}

static int merge_files(struct arena *arena, const char *label, struct recipe_files *list,
                       const struct json *entries, struct error *err)
{
    struct texts names = { 0 };
    JSON_EACH (entry, entries) {
        struct recipe_file *file = ARENA_NEW(
            arena, struct recipe_file, .name = json_get_text(entry, "name"),
            .version = json_get_text(entry, "version"), .url = json_get_text(entry, "url"),
            .path = json_get_text(entry, "path"), .as = json_get_text(entry, "as"),
            .sha256 = json_get_text(entry, "sha256"), .license = json_get_text(entry, "license"),
            .size_bytes = json_count(json_get(entry, "size")),
            .folder = json_get_text(entry, "folder"), .git = json_get_text(entry, "git"),
            .revision = json_get_text(entry, "revision"),
            .subdirectory = json_get_text(entry, "subdirectory"));
        merge_texts(arena, &file->extras, json_get(entry, "extras"));
        if (!!file->url + !!file->path + !!file->folder + !!file->git != 1)
            return error_set(err,
                             "%s:%s: a file needs either a 'url' or a 'path', or else a 'folder' "
                             "or a 'git' URL",
                             label, json_place(arena, entry));
        if (file->path || file->folder)
            file->location =
                seen_from(arena, path_parent(arena, label), file->path ? file->path : file->folder);
        const char *carried = find_carried(arena, label, file);
        if (carried)
            file->location = carried;
        if (texts_have(&names, file->name))
            return error_set(err, "%s:%s: two files are named '%s'; rename one", label,
                             json_place(arena, entry), file->name);
        LIST_ADD(arena, &names, file->name);
        merge_pairs(arena, &file->take, json_get(entry, "take"));
        size_t i = 0;
        while (i < list->count && !text_equal(list->items[i]->name, file->name))
            i++;
        if (i == list->count)
            LIST_ADD(arena, list, file);
        list->items[i] = file;
    }
    return 0;
}

static int merge(struct arena *arena, struct recipe *recipe, const char *label,
                 const struct json *document, struct error *err)
{
    merge_text(&recipe->summary, document, "summary");
    merge_text(&recipe->framework, document, "framework");
    merge_text(&recipe->asked, document, "asked");
    merge_requirements(arena, &recipe->engine, json_get(document, "engine"));
    merge_text(&recipe->cuda, document, "cuda");
    merge_text(&recipe->glibc, document, "glibc");
    merge_text(&recipe->smoke, document, "smoke");
    merge_text(&recipe->as_of, document, "as_of");
    merge_requirements(arena, &recipe->overrides, json_get(document, "overrides"));
    merge_texts(arena, &recipe->indexes, json_get(document, "indexes"));
    merge_pairs(arena, &recipe->sources, json_get(document, "sources"));
    merge_text(&recipe->index_strategy, document, "index_strategy");
    merge_text(&recipe->pypi, document, "pypi");
    merge_texts(arena, &recipe->find_links, json_get(document, "find_links"));
    merge_requirements(arena, &recipe->conda, json_get(document, "conda"));
    merge_requirements(arena, &recipe->pip, json_get(document, "pip"));
    merge_requirements(arena, &recipe->constraints, json_get(document, "constraints"));
    merge_texts(arena, &recipe->headers, json_get(document, "headers"));
    merge_texts(arena, &recipe->gpus, json_get(document, "gpus"));
    merge_texts(arena, &recipe->imports, json_get(document, "imports"));
    merge_texts(arena, &recipe->sdists, json_get(document, "sdists"));
    merge_texts(arena, &recipe->opens, json_get(document, "opens"));
    merge_texts(arena, &recipe->global, json_get(document, "global"));
    merge_texts(arena, &recipe->exclude, json_get(document, "exclude"));
    merge_texts(arena, &recipe->expose, json_get(document, "expose"));
    merge_pairs(arena, &recipe->omit, json_get(document, "omit"));
    merge_pairs(arena, &recipe->optional, json_get(document, "optional"));
    if (json_get(document, "compilers"))
        recipe->compilers = json_is_true(json_get(document, "compilers"));
    JSON_EACH (variable, json_get(document, "variables")) {
        if (!recipe_is_variable(json_key(variable)))
            return error_set(
                err,
                "%s:%s: '%s' is no variable that a recipe can set; use letters, digits and _, and "
                "leave the paths and CUDA's root to activation",
                label, json_place(arena, variable), json_key(variable));
    }
    merge_pairs(arena, &recipe->variables, json_get(document, "variables"));
    return merge_files(arena, label, &recipe->files, json_get(document, "files"), err);
}

/* A bare name is a built-in recipe if there is one, and then `*path` is NULL. Otherwise it is
 * NAME.json. */
static int read_document(struct arena *arena, const char *folder, const char *argument,
                         struct edition edition, const char **path, const struct json **document,
                         struct error *err)
{
    struct texts names = recipe_builtin_names(arena);
    *path = NULL;
    /* People call their own recipes "base", so such a file wins over our unlisted one. */
    const char *own = seen_from(arena, folder, argument);
    bool is_unlisted = builtin_is_unlisted(argument) && file_size(own) < 0 &&
                       file_size(arena_format(arena, "%s.json", own)) < 0;
    if (is_unlisted || texts_have(&names, argument))
        return builtin_read(arena, argument, edition, document, err);

    *path = own;
    const char *suffixed = arena_format(arena, "%s.json", *path);
    const char *in_bundle = arena_format(arena, "%s/" BUNDLES_RECIPE, *path);
    if (file_size(*path) < 0 && file_size(suffixed) >= 0)
        *path = suffixed;
    else if (file_size(in_bundle) >= 0)
        *path = in_bundle;
    if (!file_exists(*path) || file_is_folder(*path))
        return error_set(
            err, "'%s' is neither a recipe file nor a built-in recipe%s; see 'tfbundle list'",
            argument, text_suggest(arena, argument, &names));
    if (text_ends(*path, ".lock.json"))
        return error_set(err, "'%s' is a lock; name the recipe beside it", *path);
    struct json *parsed = NULL;
    int result = json_read_file(arena, *path, RECIPE_LIMIT_BYTES, &parsed, err);
    *document = parsed;
    return result == 0 && checkout_file_is_one(*path, parsed)
               ? checkout_file_read_recipe(arena, *path, document, err)
               : result;
}

static const char *name_of(struct arena *arena, const char *argument)
{
    char *trimmed = arena_copy(arena, argument);
    while (text_ends(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = 0;
    const char *base = path_base(trimmed);
    return arena_slice(arena, base, strlen(base) - (text_ends(base, ".json") ? 5 : 0));
}

/* A bundle that is built again from its own recipe keeps its name. The manifest's long list of
 * files is its last member, and is not parsed. */
static const char *name_in_manifest(struct arena *arena, const char *path)
{
    auto_arena struct arena *scratch = arena_new();
    const char *folder = bundle_folder_of(scratch, path);
    const char *text =
        folder ? file_read_or_empty(scratch, seen_from(scratch, folder, "manifest.json"),
                                    MANIFEST_LIMIT_BYTES)
               : "";
    struct json *manifest = NULL;
    const char *files = strstr(text, ",\n  \"files\": [");
    if (files)
        text = arena_format(scratch, "%.*s}", (int)(files - text), text);
    const char *name =
        json_parse_large(scratch, "", bytes_of_text(text), &manifest, IGNORE_ERROR) == 0 &&
                json_get(manifest, "recipe_sha256")
            ? json_get_text(manifest, "name")
            : NULL;
    return name && !strchr(name, '/') ? arena_copy(arena, name) : NULL;
}

static const char *name_in_checkout(struct arena *arena, const char *path)
{
    struct json *settings = NULL;
    if (!path || !text_equal(path_base(path), CHECKOUT_FILE) ||
        json_read_file(arena, path, RECIPE_LIMIT_BYTES, &settings, IGNORE_ERROR) < 0)
        return NULL;
    const char *name = json_get_text(settings, "name");
    return name && recipe_is_name(name) ? name : NULL;
}

/* As for the merged recipe, a token, "headers", "gpus" and "imports" make no difference. */
static void add_to_own_digest(struct arena *arena, struct recipe *recipe,
                              const struct json *document)
{
    static const char *const skipped[] = { "format", "headers", "gpus", "imports", NULL };
    struct texts parts = { 0 };
    JSON_EACH (member, document) {
        if (!text_matches_any(json_key(member), skipped))
            LIST_ADD(arena, &parts,
                     arena_format(arena, "%s %s", json_key(member),
                                  url_redact(arena, json_print_compact(arena, member))));
    }
    texts_sort(&parts);
    if (recipe->own_sha256)
        LIST_ADD(arena, &parts, recipe->own_sha256);
    const char *text = texts_join(arena, &parts, "\n");
    recipe->own_sha256 = arena_copy(arena, hash_bytes(text, strlen(text)).hex);
}

/* A key decides, or else the nearest lock. */
static void merge_platform(struct recipe *recipe, const char *path, const char *label,
                           const struct json *document)
{
    const char *named = json_get_text(document, "platform");
    const struct platform *locked = path ? lock_platform_beside(path) : NULL;
    if (!path && !builtin_is_for(label, recipe->platform))
        locked = &platform_x86_64;
    if (named || (locked && !recipe->names_platform))
        recipe->platform = named ? platform_stored(named) : locked;
    recipe->names_platform |= named != NULL;
}

/* `path` is NULL for a built-in recipe, which `label` then names. */
static int load_into(struct arena *arena, struct recipe *recipe, const char *path,
                     const char *label, const struct json *document, struct error *err)
{
    if (schema_check_format(label, document, RECIPE_NEWEST_FORMAT, err) < 0 ||
        schema_check(label, document, recipe_keys, err) < 0)
        return -1;
    const char *extends = json_get_text(document, "extends");
    size_t depth = recipe->ancestors.count;
    if (extends && depth == EXTENDS_LIMIT)
        return error_set(err, "'extends' goes round in a circle, or through more than %d recipes",
                         EXTENDS_LIMIT);
    if (extends) {
        struct recipe *parent = arena_alloc(arena, sizeof(*parent));
        const struct json *inherited = NULL;
        parent->name = name_of(arena, extends);
        LIST_ADD(arena, &recipe->ancestors, parent);
        if (read_document(arena, path ? path_parent(arena, path) : "", extends,
                          (struct edition){ recipe->platform, recipe->revision }, &parent->path,
                          &inherited, err) < 0 ||
            load_into(arena, recipe, parent->path, parent->path ? parent->path : extends, inherited,
                      err) < 0)
            return depth ? -1
                         : error_wrap(err, "%s:%s: extends", label,
                                      json_place(arena, json_get(document, "extends")));
    }
    if (path)
        add_to_own_digest(arena, recipe, document);
    merge_platform(recipe, path, label, document);
    return merge(arena, recipe, label, document, err);
}

static int load(struct arena *arena, const char *argument, const char *path,
                const struct json *document, struct edition edition, struct recipe **out,
                struct error *err)
{
    struct recipe *recipe =
        ARENA_NEW(arena, struct recipe, name_of(arena, argument), path_for_shell(arena, argument),
                  path, .glibc = edition.platform->oldest_glibc, .platform = edition.platform,
                  .revision = edition.revision);
    const char *own_name = name_in_manifest(arena, path);
    own_name = own_name ? own_name : name_in_checkout(arena, path);
    if (own_name)
        recipe->name = own_name;
    if (load_into(arena, recipe, path, path ? path : argument, document, err) < 0)
        return -1;
    if (!path_is_plain(recipe->name))
        return error_set(err, "the recipe's file name cannot name a bundle; rename the file");
    secrets_take_from_recipe(arena, recipe);
    *out = recipe;
    return 0;
}

static int read_and_load(struct arena *arena, const char *argument, struct edition edition,
                         struct recipe **out, struct error *err)
{
    const char *path = NULL;
    const struct json *document = NULL;
    if (read_document(arena, "", argument, edition, &path, &document, err) < 0)
        return -1;
    return load(arena, argument, path, document, edition, out, err);
}

int recipe_load(struct arena *arena, const char *argument, struct recipe **out, struct error *err)
{
    return recipe_load_for(arena, argument, platform_host(), out, err);
}

int recipe_load_for(struct arena *arena, const char *argument, const struct platform *wanted,
                    struct recipe **out, struct error *err)
{
    return read_and_load(arena, argument, (struct edition){ wanted, 0 }, out, err);
}

int recipe_load_revision(struct arena *arena, const struct recipe *recipe, int revision,
                         struct recipe **out, struct error *err)
{
    if (read_and_load(arena, recipe->path ? recipe->path : recipe->name,
                      (struct edition){ recipe->platform, revision }, out, err) < 0)
        return -1;
    (*out)->argument = recipe->argument;
    return 0;
}

int recipe_from_json(struct arena *arena, const char *path, const struct json *document,
                     struct recipe **out, struct error *err)
{
    return load(arena, path, path, document, (struct edition){ platform_host(), 0 }, out, err);
}

const char *recipe_driver(const struct recipe *recipe)
{
    const struct recipe_file *toolkit = recipe_find_file(recipe, "cuda");
    return cuda_first_driver(recipe->cuda, toolkit ? toolkit->version : NULL);
}

struct recipe_file *recipe_find_file(const struct recipe *recipe, const char *name)
{
    LIST_EACH (file, &recipe->files) {
        if (text_equal(file->name, name))
            return file;
    }
    return NULL;
}

const char *recipe_file_name(struct arena *arena, const struct recipe_file *file)
{
    if (file->folder)
        return carried_wheel_name(arena, file->name);
    if (file->git)
        return carried_archive_name(arena, file->name);
    return file->url ? url_file_name(arena, file->url) : path_base(file->path);
}

const char *recipe_optional_reason(const struct recipe *recipe, const char *path)
{
    /* Recipes may know a conda package's program by its name in libexec/. */
    const char *program = text_after(path, PREFIX_FOLDER "/bin/");
    auto_free char *flat = program ? text_format("libexec/%s", program) : NULL;
    LIST_EACH (pair, &recipe->optional) {
        if (text_matches(path, pair->key) || (flat && text_matches(flat, pair->key)))
            return pair->value;
    }
    /* Every conda-forge Python has some of these gaps, so no recipe should have to list them. */
    static const struct pair usual[] = {
        { "lib/libtk[0-9]*.so", "Tk needs the host's X11" },
        { "*/lib-dynload/_crypt.*", "needs the host's libcrypt" },
        { "*/lib-dynload/nis.*", "needs the host's libnsl" },

    };
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (text_matches(path, usual[i].key))
            return usual[i].value;
    }
    return NULL;
}

bool recipe_is_inside_bundle(const struct recipe *recipe)
{
    auto_arena struct arena *arena = arena_new();
    return bundle_folder_of(arena, recipe->path) != NULL;
}

const char *recipe_bundle_root(struct arena *arena, const struct recipe *recipe)
{
    return bundle_root_of(arena, recipe->path);
}

bool recipe_exists(struct arena *arena, const char *argument)
{
    struct texts names = recipe_builtin_names(arena);
    return texts_have(&names, argument) || builtin_is_unlisted(argument) ||
           file_size(arena_format(arena, "%s.json", argument)) >= 0 ||
           file_size(arena_format(arena, "%s/" BUNDLES_RECIPE, argument)) >= 0;
}
