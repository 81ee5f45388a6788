#include "workflows/checkout_settings.h"

#include "draft/draft.h"
#include "formats/json_edit.h"
#include "inputs/address.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"
#include "workflows/add_packages.h"

static const struct json *parse(struct arena *arena, const char *text)
{
    struct json *document = NULL;
    json_parse(arena, "", bytes_of_text(text), &document, IGNORE_ERROR);
    return document;
}

static void set_text(struct arena *arena, const char **text, const char *key, const char *value)
{
    if (value && !text_equal(json_get_text(parse(arena, *text), key), value))
        *text = json_edit_set(arena, *text, key, json_quote(arena, value));
}

static void set_texts(struct arena *arena, const char **text, const char *key,
                      const struct texts *values)
{
    struct texts old = json_get_texts(arena, parse(arena, *text), key), quoted = { 0 };
    LIST_EACH (value, values)
        LIST_ADD(arena, &quoted, json_quote(arena, value));
    if (values->count &&
        !text_equal(texts_join(arena, &old, "\n"), texts_join(arena, values, "\n")))
        *text = json_edit_set(arena, *text, key,
                              arena_format(arena, "[%s]", texts_join(arena, &quoted, ", ")));
}

static bool has_item(struct arena *arena, const char *text, const char *key, const char *value)
{
    struct texts values = json_get_texts(arena, parse(arena, text), key);
    return texts_have(&values, value);
}

/* Each item gets a line of its own, so that two people's additions merge. */
static void add_item(struct arena *arena, const char **text, const char *key, const char *value)
{
    if (has_item(arena, *text, key, value))
        return;
    *text = json_first(json_get(parse(arena, *text), key))
                ? json_edit_append(arena, *text, key, "[]", json_quote(arena, value))
                : json_edit_set(arena, *text, key,
                                arena_format(arena, "[\n    %s\n  ]", json_quote(arena, value)));
}

static const char *own_folder(const struct checkout *checkout)
{
    return text_equal(checkout->folder, ".") ? "" : checkout->folder;
}

/* Only reading a path or a URL tells which package it is. */
static const char *name_of_line(struct solving *solving, const struct checkout *checkout,
                                const char *line)
{
    struct project project = { checkout->arena, .reader = &solving->reader };
    if (!strchr(line, '/') && *line != '-')
        return pypi_project(checkout->arena, line);
    project_read_pip_line(&project, own_folder(checkout), checkout->path, line, IGNORE_ERROR);
    return project.dependencies.count && *project.dependencies.items[0]->requirement.project
               ? project.dependencies.items[0]->requirement.project
               : line;
}

static bool remove_named(struct solving *solving, const struct checkout *checkout, const char *key,
                         const char *package, const char **text)
{
    struct arena *arena = checkout->arena;
    size_t index = 0, removed = 0;
    JSON_EACH (item, json_get(parse(arena, *text), key)) {
        const char *line = json_key(item) ? json_key(item) : json_text(item);
        if (text_equal(line, package) || text_equal(name_of_line(solving, checkout, line), package))
            *text = json_edit_remove(arena, *text, key, index - removed++);
        index++;
    }
    if (removed && removed == index)
        *text = json_edit_unset(arena, *text, key);
    return removed > 0;
}

bool checkout_settings_remove(struct solving *solving, const struct checkout *checkout,
                              const char *package, const char **text)
{
    static const char *const keys[] = { "pip", "conda", "overrides", "constraints", "omit" };
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        is_found |= remove_named(solving, checkout, keys[i], package, text);
    return is_found;
}

int checkout_settings_deselect(const struct checkout *checkout, const char *key, const char *name,
                               const char **text, struct error *err)
{
    if (remove_named(NULL, checkout, key, pypi_project(checkout->arena, name), text))
        return 0;
    return error_set(err, "%s has no '%s' among its \"%s\"", checkout->path, name, key);
}

const char *checkout_settings_omit(struct arena *arena, const char *text, const char *package,
                                   const char *reason)
{
    if (json_get(json_get(parse(arena, text), "omit"), package))
        return text;
    return json_edit_append(
        arena, text, "omit", "{}",
        arena_format(arena, "%s: %s", json_quote(arena, package), json_quote(arena, reason)));
}

/* The file is committed, so its paths start at the checkout. */
static int store_path(const struct checkout *checkout, const char *typed, const char **stored,
                      struct error *err)
{
    const char *real = NULL;
    if (file_absolute(checkout->arena, typed, &real, err) < 0)
        return -1;
    return draft_relative_path(checkout->arena, checkout->path, real, stored, err);
}

/* Gives the lines to store for one typed value, which may name several packages. */
static int store_value(struct solving *solving, const struct checkout *checkout, const char *typed,
                       struct texts *lines, struct error *err)
{
    struct arena *arena = checkout->arena;
    struct project project = { arena, .reader = &solving->reader };
    struct texts values = { 0 };
    LIST_ADD(arena, &values, typed);
    if (add_packages_read(&project, "add", &values, err) < 0)
        return -1;
    if (project.left_out.count)
        return error_set(err, "%s", texts_join(arena, &project.left_out, "\n"));
    if (project.dependencies.count == 0)
        return error_usage(err, "'%s' names no package for Linux", typed);
    const struct dependency *first = project.dependencies.items[0];
    const char *path = first->file.folder ? first->file.folder : first->file.path;
    if (first->kind == DEPENDENCY_PIP && !strchr(typed, '/')) {
        LIST_EACH (dependency, &project.dependencies)
            LIST_ADD(arena, lines, requirement_print(arena, &dependency->requirement));
    } else if (path) {
        if (store_path(checkout, path, &path, err) < 0)
            return -1;
        const char *extras = texts_join(arena, &first->file.extras, ",");
        LIST_ADD(arena, lines,
                 arena_format(arena, *extras ? "%s%s[%s]" : "%s%s%s",
                              text_matches(path, "[./]*") ? "" : "./", path, extras));
    } else {
        draft_print_notes(&(struct project){ .changed = project.changed });
        *lines = address_lines_to_store(arena, &values);
    }
    return 0;
}

static void put_line(struct solving *solving, const struct checkout *checkout, const char *key,
                     const char *line, const char **text)
{
    if (has_item(checkout->arena, *text, key, line))
        return;
    const char *name = name_of_line(solving, checkout, line);
    bool is_override = text_equal(key, "overrides");
    remove_named(solving, checkout, "omit", name, text);
    remove_named(solving, checkout, is_override ? "overrides" : "pip", name, text);
    if (!is_override)
        remove_named(solving, checkout, "conda", name, text);
    add_item(checkout->arena, text, key, line);
}

static int apply_packages(struct solving *solving, const struct checkout *checkout,
                          const struct plan_request *options, const char **text, struct error *err)
{
    struct arena *arena = checkout->arena;
    if (add_packages_read_options(&(struct project){ .arena = arena }, &options->overrides,
                                  &options->omitted, err) < 0)
        return -1;
    LIST_EACH (typed, &options->with) {
        struct texts lines = { 0 };
        if (store_value(solving, checkout, typed, &lines, err) < 0)
            return -1;
        LIST_EACH (line, &lines)
            put_line(solving, checkout, "pip", line, text);
    }
    LIST_EACH (spec, &options->conda)
        put_line(solving, checkout, "conda", spec, text);
    LIST_EACH (line, &options->overrides)
        put_line(solving, checkout, "overrides", line, text);
    LIST_EACH (typed, &options->omitted) {
        const char *name = pypi_project(arena, typed);
        if (!json_get(json_get(parse(arena, *text), "omit"), name))
            checkout_settings_remove(solving, checkout, name, text);
        *text = checkout_settings_omit(arena, *text, name, "--omit asked for this");
    }
    return 0;
}

static int write_new(const struct checkout *checkout, const struct plan_request *options,
                     const char **text, struct error *err)
{
    struct arena *arena = checkout->arena;
    struct json *document = json_new(arena);
    struct texts typed = { 0 }, paths = { 0 };
    char *name = arena_copy(arena, path_base(checkout->root));
    for (char *at = name; *at; at++) {
        if (!text_is_word((char[]){ *at, '\0' }, "._+"))
            *at = '-';
    }
    name += strspn(name, ".-");
    json_add_count(document, "format", CHECKOUT_FORMAT);
    json_add_text(document, "name", *name ? name : "project");
    LIST_EXTEND(arena, &typed, &options->environments);
    LIST_EXTEND(arena, &typed, &options->requirements);
    if (typed.count == 0)
        LIST_ADD(arena, &typed, checkout->folder);
    LIST_EACH (path, &typed) {
        if (store_path(checkout, path, &path, err) < 0)
            return -1;
        LIST_ADD(arena, &paths, path);
    }
    *text = json_print(arena, document);
    set_texts(arena, text, "project", &paths);
    struct recipe *like = NULL;
    const char *extends = options->like;
    if (extends && (recipe_load(arena, extends, &like, err) < 0 ||
                    (like->path && store_path(checkout, like->path, &extends, err) < 0)))
        return -1;
    set_text(arena, text, "extends", extends);
    return 0;
}

int checkout_settings_apply(struct solving *solving, const struct checkout *checkout,
                            const struct plan_request *options, const char **text,
                            struct error *err)
{
    struct arena *arena = checkout->arena;
    *text = checkout->text;
    if (!*text && write_new(checkout, options, text, err) < 0)
        return -1;
    set_text(arena, text, "name", options->name);
    set_text(arena, text, "framework", options->no_framework ? "none" : options->framework);
    if (options->framework && *options->framework_version)
        set_text(arena, text, "version", options->framework_version);
    else if (options->framework || options->no_framework)
        *text = json_edit_unset(arena, *text, "version");
    set_text(arena, text, "python", options->python);
    set_text(arena, text, "as_of", options->as_of);
    set_text(arena, text, "driver", options->node.driver);
    set_texts(arena, text, "gpus", &options->node.gpus);
    set_text(arena, text, "glibc", options->node.glibc);
    set_text(arena, text, "platform",
             options->node.platform ? options->node.platform->machine : NULL);
    if (options->compilers)
        *text = json_edit_set(arena, *text, "compilers", "true");
    struct project selected = { .arena = arena };
    project_select(&selected, &options->extras, &options->groups);
    LIST_EACH (name, &selected.extras)
        add_item(arena, text, "extras", name);
    LIST_EACH (name, &selected.groups)
        add_item(arena, text, "groups", name);
    return apply_packages(solving, checkout, options, text, err);
}

static struct pairs list_lines(const struct checkout *checkout, const struct json *items)
{
    struct arena *arena = checkout->arena;
    struct pairs lines = { 0 };
    JSON_EACH (item, items)
        LIST_ADD(arena, &lines,
                 ARENA_NEW(arena, struct pair, json_line_of(arena, checkout->path, item),
                           json_text(item)));
    return lines;
}

int checkout_settings_read(const struct checkout *checkout, const struct json *settings,
                           struct plan_request *request, struct error *err)
{
    struct arena *arena = checkout->arena;
    const char *framework = json_get_text(settings, "framework"),
               *version = json_get_text(settings, "version"),
               *like = json_get_text(settings, "extends");
    struct texts builtin = recipe_builtin_names(arena),
                 gpus = json_get_texts(arena, settings, "gpus");
    *request = (struct plan_request){
        .like = !like || texts_have(&builtin, like) ? like : checkout_path(checkout, like),
        .python = json_get_text(settings, "python"),
        .as_of = json_get_text(settings, "as_of"),
        .framework = text_equal(framework, "none") ? NULL : framework,
        .framework_version = version ? version : "",
        .extras = json_get_texts(arena, settings, "extras"),
        .groups = json_get_texts(arena, settings, "groups"),
        .overrides = json_get_texts(arena, settings, "overrides"),
        .no_framework = text_equal(framework, "none"),
        .compilers = json_is_true(json_get(settings, "compilers")),
        .checkout = ARENA_NEW(arena, struct plan_checkout, own_folder(checkout),
                              list_lines(checkout, json_get(settings, "pip")),
                              list_lines(checkout, json_get(settings, "conda")),
                              .recipe_keys = checkout_file_recipe_keys(arena, settings)),
    };
    JSON_EACH (path, json_get(settings, "project"))
        LIST_ADD(arena, &request->requirements, checkout_path(checkout, json_text(path)));
    JSON_EACH (name, json_get(settings, "omit"))
        LIST_ADD(arena, &request->omitted, json_key(name));
    if (gpu_node_parse(arena, json_get_text(settings, "driver"), &gpus,
                       json_get_text(settings, "glibc"), &request->node, err) < 0)
        return error_wrap(err, "%s", checkout->path);
    if (json_get(settings, "platform"))
        request->node.platform = platform_stored(json_get_text(settings, "platform"));
    return 0;
}
