#include "workflows/edit_recipe.h"

#include "bundle/destination.h"
#include "bundle/rewrite.h"
#include "draft/draft.h"
#include "draft/names.h"
#include "formats/json_edit.h"
#include "packaging/pypi.h"
#include "recipe/lock_graph.h"
#include "workflows/add_packages.h"
#include "workflows/project_recipe.h"

enum {
    ATTEMPT_LIMIT = 10
};

struct editing {
    struct arena *arena;
    const struct recipe *recipe; /* This is how it was before. */
    const char *old_text, *text;
};

static const struct json *parse(const struct editing *editing)
{
    struct json *document = NULL;
    json_parse(editing->arena, "", bytes_of_text(editing->text), &document, IGNORE_ERROR);
    return document;
}

/* An item is a requirement, a URL, an entry of "files", or a member of "omit". */
static const char *name_of(struct arena *arena, const struct json *item)
{
    const char *text = json_key(item)    ? json_key(item)
                       : json_text(item) ? json_text(item)
                                         : json_get_text(item, "name");
    return !text || strstr(text, "://") ? text : pypi_project(arena, text);
}

/* Returns true if the list under `key` had an item of that name. */
static bool remove_named(struct editing *editing, const char *key, const char *name)
{
    size_t index = 0, removed = 0;
    JSON_EACH (item, json_get(parse(editing), key)) {
        if (text_equal(name_of(editing->arena, item), name))
            editing->text = json_edit_remove(editing->arena, editing->text, key, index - removed++);
        index++;
    }
    return removed > 0;
}

static int remove_package(struct editing *editing, const char *typed, struct error *err)
{
    static const char *const keys[] = { "pip",    "conda", "files",   "constraints", "overrides",
                                        "sdists", "omit",  "indexes", "find_links",  "sources" };
    struct arena *arena = editing->arena;
    const char *name = strstr(typed, "://") ? typed : pypi_project(arena, typed);
    struct texts own = { 0 }, all = { 0 };
    bool is_found = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        is_found |= remove_named(editing, keys[i], name);
        JSON_EACH (item, json_get(parse(editing), keys[i]))
            LIST_ADD(arena, &own, name_of(arena, item));
        JSON_EACH (item, json_get(recipe_to_json(arena, editing->recipe), keys[i]))
            LIST_ADD(arena, &all, name_of(arena, item));
    }
    if (is_found)
        return 0;
    return error_set(
        err, "%s does not name '%s'%s%s. To keep it out of the bundle: tfbundle add %s --omit %s",
        editing->recipe->path, typed, text_suggest(arena, name, &own),
        texts_have(&all, name) ? ", which comes from a recipe that it extends" : "",
        editing->recipe->argument, path_for_shell(arena, name));
}

static int read_added(const struct edit_request *request, struct project *project,
                      struct error *err)
{
    for (size_t i = 0; request->is_conda && i < request->added.count; i++) {
        if (project_read_conda_spec(project, "add", request->added.items[i], err) < 0)
            return -1;
    }
    if ((!request->is_conda && add_packages_read(project, "add", &request->added, err) < 0) ||
        add_packages_read_options(project, &request->overrides, &request->omitted, err) < 0)
        return -1;
    project_translate(project, true);
    return project->left_out.count
               ? error_set(err, "%s", texts_join(project->arena, &project->left_out, "\n"))
               : 0;
}

/* The additions are drafted over the recipe without its own lines on them, and then copied in. */
static int add_packages(struct editing *editing, struct project *project, struct error *err)
{
    struct arena *arena = editing->arena;
    struct recipe *base = NULL, *drafted = NULL;
    struct json *additions = NULL;
    const char *text = NULL;
    LIST_EACH (dependency, &project->dependencies) {
        const char *name = pypi_project(arena, dependency->requirement.project);
        if (dependency->serves)
            remove_named(editing, "sources", dependency->serves);
        if (dependency->is_weak && dependency->kind != DEPENDENCY_FILE)
            continue;
        remove_named(editing, dependency->kind == DEPENDENCY_OVERRIDE ? "overrides" : "omit", name);
        if (dependency->kind == DEPENDENCY_OVERRIDE || framework_of_project(name))
            continue;
        if (dependency->kind == DEPENDENCY_FILE)
            remove_named(editing, "sources", name);
        remove_named(editing, "pip", name);
        remove_named(editing, "conda", name);
        remove_named(editing, "files", name);
    }
    if (recipe_from_json(arena, editing->recipe->path, parse(editing), &base, err) < 0)
        return -1;
    struct json *nothing = json_new(arena);
    struct draft draft = { project, editing->recipe->path, nothing, .base = base };
    if (draft_compose(&draft, &text, &drafted, err) < 0 ||
        json_parse(arena, "", bytes_of_text(text), &additions, err) < 0)
        return -1;
    JSON_EACH (list, additions) {
        JSON_EACH (item, list) {
            const char *printed = json_print_compact(arena, item);
            bool is_there = false;
            JSON_EACH (old, json_get(parse(editing), json_key(list)))
                is_there |= !json_key(item) && text_equal(json_print_compact(arena, old), printed);
            if (!is_there)
                editing->text = json_edit_append(
                    arena, editing->text, json_key(list), json_key(item) ? "{}" : "[]",
                    json_key(item) ? arena_format(arena, "\"%s\": %s", json_key(item), printed)
                                   : printed);
        }
    }
    draft_print_notes(project);
    return 0;
}

static int load(struct editing *editing, const char *argument, struct error *err)
{
    struct arena *arena = editing->arena;
    struct recipe *recipe = NULL;
    if (project_recipe_is_wanted(arena, argument))
        return error_set(
            err,
            "'%s' is a project's own, which tfbundle never edits. Run 'tfbundle init' in "
            "the project's directory, and then this command without that name",
            argument);
    if (recipe_load(arena, argument, &recipe, err) < 0)
        return -1;
    if (!recipe->path || recipe_is_inside_bundle(recipe))
        return error_set(err,
                         "%s is never edited. To start a recipe of your own from it: tfbundle new "
                         "NAME --like %s",
                         recipe->path ? "a bundle" : "a built-in recipe", recipe->argument);
    editing->recipe = recipe;
    editing->text = editing->old_text = file_read_or_empty(arena, recipe->path, RECIPE_LIMIT_BYTES);
    if (!parse(editing))
        return error_set(err, "'%s' can be edited only as UTF-8; save it so", recipe->path);
    return destination_check_unshipped(recipe->path, err);
}

/* Returns true if a project that the recipe was made from asks for this package. */
static bool is_asked_by_project(const struct project *project, const char *name)
{
    LIST_EACH (dependency, &project->dependencies) {
        if (dependency_asks(dependency) && !text_after(dependency->place, "--") &&
            text_equal(dependency->requirement.project, name))
            return true;
    }
    return false;
}

/* What the project asks for would come back with its next change, so that is omitted. */
static int remove_packages(const struct run_options *options, struct editing *editing,
                           struct edit_request *request, struct error *err)
{
    struct arena *arena = editing->arena;
    struct project project = { 0 };
    struct texts typed = request->removed;
    if (typed.count && project_recipe_read(options, editing->recipe, &project, err) < 0)
        return -1;
    request->removed = (struct texts){ 0 };
    LIST_EACH (word, &typed) {
        const char *name = pypi_project(arena, word);
        bool is_asked = is_asked_by_project(&project, name);
        LIST_ADD(arena, &request->removed, name);
        if (is_asked)
            log_line("The project asks for %s, so the recipe now omits it", name);
        if (is_asked)
            LIST_ADD(arena, &request->omitted, name);
        else if (remove_package(editing, word, err) < 0)
            return -1;
    }
    return 0;
}

static void mention_remaining(struct arena *arena, const struct lock *lock,
                              const struct texts *removed)
{
    LIST_EACH (name, removed) {
        const struct locked_package *package = lock ? lock_find(lock, name) : NULL;
        struct texts names = { 0 };
        struct locked_packages users =
            package ? lock_graph_users(arena, lock, package) : (struct locked_packages){ 0 };
        LIST_EACH (user, &users)
            LIST_ADD(arena, &names, user->name);
        if (names.count)
            log_warning("%s stays in the lock, because it is required by %s; --omit leaves it out",
                        name, texts_join(arena, &names, ", "));
    }
}

/* Returns 1 if it wrote the result, 0 if someone saved the recipe meanwhile, or -1. */
static int attempt(const struct run_options *options, struct edit_request wanted,
                   struct edit_result *result, struct error *err)
{
    struct arena *arena = options->arena;
    struct edit_request *request = &wanted;
    auto_solving struct solving solving;
    solving_start(&solving, options);
    struct editing editing = { .arena = arena };
    struct project project = { arena, .reader = &solving.reader };
    *result = (struct edit_result){ 0 };
    if (load(&editing, request->recipe, err) < 0 ||
        remove_packages(options, &editing, request, err) < 0)
        return -1;
    const char *path = editing.recipe->path;
    project.platform = editing.recipe->platform;
    if ((request->added.count + request->overrides.count + request->omitted.count &&
         (read_added(request, &project, err) < 0 || add_packages(&editing, &project, err) < 0)) ||
        recipe_from_json(arena, path, parse(&editing), &result->recipe, err) < 0)
        return -1;
    if (!request->skips_lock &&
        lock_solve(&solving, &(struct lock_request){ 0 }, result->recipe, &result->locked, err) < 0)
        return error_add_line(err, "%s is unchanged. --no-lock changes it without solving.", path);
    mention_remaining(arena, result->locked.lock, &request->removed);
    if (options->is_dry_run)
        return 1;
    struct plan_request lasting = { .overrides = request->overrides, .omitted = request->omitted };
    *(request->is_conda ? &lasting.conda : &lasting.with) = request->added;
    editing.text =
        project_recipe_record(arena, editing.old_text, editing.text, &lasting, &request->removed);
    auto_rewrite struct rewrite rewrite = { path, editing.old_text, editing.text, .turn = NULL };
    int written = rewrite_unless_changed(arena, &rewrite, err);
    if (written <= 0 || request->skips_lock || result->locked.unchanged)
        return written;
    return lock_write(arena, result->recipe, result->locked.lock, err) < 0 ? -1 : 1;
}

int edit_recipe_run(const struct run_options *options, const struct edit_request *request,
                    struct edit_result *result, struct error *err)
{
    for (int count = 0; count < ATTEMPT_LIMIT; count++) {
        int written = attempt(options, *request, result, err);
        if (written != 0)
            return written < 0 ? -1 : 0;
        log_line("%s was saved meanwhile; starting again from its new text", result->recipe->path);
    }
    return error_set(err, "'%s' keeps changing, so nothing was written; try again once it is saved",
                     result->recipe->path);
}
