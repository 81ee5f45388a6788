#include "workflows/project_recipe.h"

#include "base/hash.h"
#include "base/publish.h"
#include "bundle/output.h"
#include "draft/draft.h"
#include "formats/json_edit.h"
#include "inputs/address.h"
#include "packaging/pypi.h"
#include "recipe/saved_nodes.h"

#define HEADING                                                                                    \
    "// 'tfbundle build' made this from a project, and makes it again when that changes.\n// "

bool project_recipe_is_wanted(struct arena *arena, const char *argument)
{
    if (recipe_exists(arena, argument) || !project_is_one(argument))
        return false;
    /* A recipe's file may have any name. */
    struct json *document = NULL;
    return file_is_folder(argument) ||
           json_read_file(arena, argument, RECIPE_LIMIT_BYTES, &document, IGNORE_ERROR) < 0 ||
           !json_get(document, "format");
}

static const char *recipe_path_of(struct arena *arena, const struct project_recipe *out)
{
    return arena_format(arena, "%s.json", out->bundle);
}

/* Returns the record in a recipe's first lines, or NULL. `*body` is the text after it. */
static const struct json *read_record(struct arena *arena, const char *text, const char **body)
{
    struct json *record = NULL;
    const char *line = text_after(text, HEADING);
    *body = line && strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
    return *body && json_parse(arena, "", (struct bytes){ line, (size_t)(*body - line) }, &record,
                               IGNORE_ERROR) == 0
               ? record
               : NULL;
}

/* Returns the directory of the project that the recipe was made from, or NULL if it does not say. A
 * recipe of format 2 says so only where the project is a package. */
static const char *find_owner(struct arena *arena, const struct project_recipe *out,
                              const struct json *record, const char *body)
{
    struct json *document = NULL;
    const char *owner = json_get_text(record, "project"), *first = NULL;
    if (owner || json_parse(arena, "", bytes_of_text(body), &document, IGNORE_ERROR) < 0)
        return owner;
    JSON_EACH (file, json_get(document, "files")) {
        const char *folder = json_get_text(file, "folder");
        if (text_equal(folder, out->project))
            return folder;
        if (folder && text_equal(path_base(folder), path_base(out->project)))
            first = folder;
    }
    return first;
}

static int check_owner(struct arena *arena, const char *folder, bool is_named, bool force,
                       struct project_recipe *out, struct error *err)
{
    const char *path = recipe_path_of(arena, out), *body = NULL;
    const struct json *record =
        read_record(arena, file_read_or_empty(arena, path, RECIPE_LIMIT_BYTES), &body);
    const char *owner = record ? find_owner(arena, out, record, body) : NULL;
    out->existed = record != NULL;
    if (!owner)
        return 0;
    if (*owner != '/')
        owner = arena_format(arena, "%s/%s", path_parent(arena, path), owner);
    if (file_absolute(arena, owner, &owner, err) < 0)
        return -1;
    /* A project that has moved may go on with a bundle that the user names. */
    if (text_equal(owner, folder) || (is_named && !file_exists(owner)))
        return 0;
    out->is_anothers = true;
    if (force)
        return 0;
    return error_set(
        err,
        "'%s' belongs to the project in '%s'; choose another directory with -o, or add "
        "--force to replace that bundle and move its recipe aside",
        out->bundle, owner);
}

int project_recipe_locate(struct arena *arena, const char *project, const char *output, bool force,
                          struct project_recipe *out, struct error *err)
{
    const char *folder = NULL, *here = NULL;
    *out = (struct project_recipe){ 0 };
    if (file_absolute(arena, project, &folder, err) < 0 ||
        file_absolute(arena, ".", &here, err) < 0)
        return -1;
    folder = file_is_folder(folder) ? folder : path_parent(arena, folder);
    here = path_is_within(here, folder) ? path_parent(arena, folder) : here;
    if (file_absolute(arena,
                      output ? output
                             : arena_format(arena, "%s/%s-bundle",
                                            text_equal(here, "/") ? "" : here, path_base(folder)),
                      &out->bundle, err) < 0)
        return -1;
    if (path_is_within(folder, out->bundle))
        return error_set(
            err, "the bundle would take the project's place; choose another directory with -o");
    if (draft_relative_path(arena, recipe_path_of(arena, out), folder, &out->project, err) < 0)
        return -1;
    return check_owner(arena, folder, output != NULL, force, out, err);
}

static void recall_text(const struct json *earlier, struct json *now, const char *key,
                        const char **value)
{
    *value = *value ? *value : json_get_text(earlier, key);
    json_add_text(now, key, *value);
}

static void recall_texts(struct arena *arena, const struct json *earlier, struct json *now,
                         const char *key, struct texts *values)
{
    JSON_EACH (value, values->count ? NULL : json_get(earlier, key))
        LIST_ADD(arena, values, json_text(value));
    struct texts stored = address_lines_to_store(arena, values);
    if (stored.count)
        json_add_texts(now, key, &stored);
}

/* One remedy may follow another, so these options add up. A package's latest option counts. */
static void recall_packages(struct arena *arena, const struct json *earlier, struct json *now,
                            struct plan_request *request)
{
    const char *const keys[] = { "override", "omit", "with", "conda" };
    struct texts *lists[] = { &request->overrides, &request->omitted, &request->with,
                              &request->conda },
                 given = { 0 };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        LIST_EACH (value, lists[i])
            LIST_ADD(arena, &given, *value == '-' ? value : pypi_project(arena, value));
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct texts all = { 0 };
        JSON_EACH (entry, json_get(earlier, keys[i])) {
            const char *value = json_text(entry);
            if (value && !texts_have(&given, *value == '-' ? value : pypi_project(arena, value)))
                LIST_ADD(arena, &all, value);
        }
        LIST_EXTEND(arena, &all, lists[i]);
        *lists[i] = all;
        recall_texts(arena, NULL, now, keys[i], lists[i]);
    }
}

/* Fills the request from the last run's options, and returns all that now hold. */
static struct json *recall_options(struct arena *arena, const struct json *earlier,
                                   struct plan_request *request)
{
    struct json *now = json_new(arena);
    const struct json *framework = request->framework || request->no_framework ? NULL : earlier;
    request->no_framework |= json_is_true(json_get(framework, "no_framework"));
    if (request->no_framework)
        json_add_bool(now, "no_framework", true);
    request->compilers |= json_is_true(json_get(earlier, "compilers"));
    if (request->compilers)
        json_add_bool(now, "compilers", true);
    recall_text(framework, now, "framework", &request->framework);
    recall_text(framework, now, "version", &request->framework_version);
    request->framework_version = request->framework_version ? request->framework_version : "";
    recall_text(earlier, now, "python", &request->python);
    recall_text(earlier, now, "as_of", &request->as_of);
    recall_text(earlier, now, "driver", &request->node.driver);
    recall_text(earlier, now, "glibc", &request->node.glibc);
    const char *machine = request->node.platform ? request->node.platform->machine : NULL;
    recall_text(earlier, now, "platform", &machine);
    request->node.platform = machine ? platform_stored(machine) : NULL;
    /* Format 2 stored one GPU, as a number. */
    int gpu = (int)json_count(json_get(earlier, "gpu"));
    if (gpu > 0 && request->node.gpus.count == 0)
        LIST_ADD(arena, &request->node.gpus, arena_format(arena, "%d.%d", gpu / 10, gpu % 10));
    recall_texts(arena, earlier, now, "gpus", &request->node.gpus);
    recall_texts(arena, earlier, now, "extra", &request->extras);
    recall_texts(arena, earlier, now, "group", &request->groups);
    recall_packages(arena, earlier, now, request);
    return now;
}

static const char *short_digest(struct arena *arena, const char *text)
{
    return arena_format(arena, "%.16s", hash_bytes(text, strlen(text)).hex);
}

static const char *imports_digest(const struct project_recipe *out)
{
    struct arena *arena = out->plan.read.arena;
    struct texts imports = inferred_list_imports(&out->plan.read);
    return short_digest(arena, texts_join(arena, &imports, "\n"));
}

static bool is_unedited(const char *old, const void *context)
{
    (void)context;
    auto_arena struct arena *arena = arena_new();
    const char *body = NULL;
    const struct json *record = read_record(arena, old, &body);
    return record && text_equal(json_get_text(record, "wrote"), short_digest(arena, body));
}

/* The lock may still move, because a package in a directory may require something new. */
static int keep_recipe(struct solving *solving, struct project_recipe *out, struct error *err)
{
    struct arena *arena = solving->options->arena;
    struct lock_result result;
    out->plan.recipe = NULL;
    if (recipe_load(arena, out->plan.path, &out->recipe, err) < 0)
        return -1;
    log_line("The project's requirements have not changed, so %s is kept", out->plan.path);
    if (lock_solve(solving, &(struct lock_request){ 0 }, out->recipe, &result, err) < 0)
        return -1;
    out->lock = result.lock;
    if (result.unchanged || solving->options->is_dry_run)
        return 0;
    log_line("%sWrote %s", lock_describe_result(arena, out->recipe, &result),
             lock_path(arena, out->recipe));
    return lock_write(arena, out->recipe, result.lock, err);
}

static int write_recipe(struct solving *solving, struct json *record, bool is_redated,
                        struct project_recipe *out, struct error *err)
{
    struct arena *arena = solving->options->arena;
    struct plan *plan = &out->plan;
    struct lock_result result;
    int outcome = plan_solve(plan, &(struct lock_request){ .upgrade = is_redated }, &result, err);
    if (outcome == 0)
        inferred_explain(&plan->project, &plan->needed);
    draft_print_notes(&plan->project);
    if (outcome < 0)
        return -1;
    out->recipe = plan->recipe;
    out->lock = result.lock;
    json_add_text(record, "project", out->project);
    json_add_text(record, "imports", imports_digest(out));
    json_add_text(record, "wrote", short_digest(arena, plan->text));
    const char *text =
        arena_format(arena, HEADING "%s\n%s", json_print_compact(arena, record), plan->text);
    struct output output = { plan->path, text, OUTPUT_SET_ASIDE, .is_ours = is_unedited };
    bool is_dry = solving->options->is_dry_run;
    if (!is_dry && (output_write(&output, err) < 0 ||
                    (!result.unchanged && lock_write(arena, out->recipe, result.lock, err) < 0)))
        return -1;
    log_line("%s%s %s and its lock: %s, %s",
             out->existed ? lock_describe_result(arena, out->recipe, &result) : "",
             is_dry ? "Would write" : "Wrote", plan->path,
             text_count(result.lock->packages.count, "file").text,
             lock_size_text(arena, result.lock));
    return 0;
}

/* Neither the other project's options nor its pins may carry over. */
static int set_aside(struct arena *arena, struct project_recipe *out, struct error *err)
{
    const char *path = recipe_path_of(arena, out),
               *lock = lock_path(arena, &(struct recipe){ .path = path });
    out->existed = false;
    if (file_exists(lock) && publish_set_aside(lock, lock, err) < 0)
        return -1;
    return publish_set_aside(path, path, err);
}

/* A statement more or less needs no solver, so the imports have a digest of their own. */
static const char *without_imports(struct arena *arena, const char *text)
{
    struct json *document = NULL, *rest = json_new(arena);
    json_parse(arena, "", bytes_of_text(text), &document, IGNORE_ERROR);
    JSON_EACH (member, document) {
        if (!text_equal(json_key(member), "imports"))
            json_add_copy(rest, json_key(member), member);
    }
    return json_print(arena, recipe_with_format(arena, rest));
}

/* Brings the record and the imports up to date in the same recipe, edited or not. */
static int refresh(struct arena *arena, const struct project_recipe *out,
                   const struct json *earlier, const char *body, struct error *err)
{
    static const char *const renewed[] = { "project", "imports", "wrote", NULL };
    struct json *record = json_new(arena);
    struct texts imports = inferred_list_imports(&out->plan.read);
    const char *list = texts_join(arena, &imports, "\",\n    \""), *digest = imports_digest(out),
               *wrote = json_get_text(earlier, "wrote"), *old = json_get_text(earlier, "imports");
    bool is_untouched = text_equal(wrote, short_digest(arena, body)),
         has_same_imports = old ? text_equal(old, digest) : imports.count == 0;
    if (has_same_imports && text_equal(json_get_text(earlier, "project"), out->project))
        return 0;
    /* An edit may have broken the recipe, and that is reported as for any other. */
    if (recipe_load(arena, out->plan.path, &(struct recipe *){ NULL }, err) < 0)
        return -1;
    if (!has_same_imports)
        body =
            json_edit_set(arena, body, "imports",
                          imports.count ? arena_format(arena, "[\n    \"%s\"\n  ]", list) : "[]");
    JSON_EACH (member, earlier) {
        if (!text_matches_any(json_key(member), renewed))
            json_add_copy(record, json_key(member), member);
    }
    json_add_text(record, "project", out->project);
    json_add_text(record, "imports", digest);
    json_add_text(record, "wrote", is_untouched ? short_digest(arena, body) : wrote);
    const char *text =
        arena_format(arena, HEADING "%s\n%s", json_print_compact(arena, record), body);
    return output_write(&(struct output){ out->plan.path, text, .otherwise = OUTPUT_REPLACE }, err);
}

static int write_with(struct solving *solving, struct plan_request *request, bool force,
                      struct project_recipe *out, struct error *err)
{
    struct arena *arena = solving->options->arena;
    struct plan *plan = &out->plan;
    const char *path = recipe_path_of(arena, out), *body = NULL;
    const struct json *earlier =
        read_record(arena, file_read_or_empty(arena, path, RECIPE_LIMIT_BYTES), &body);
    if (!earlier && file_exists(path) && !force)
        return error_set(err,
                         "'%s' exists, and was not made from a project; build that file, choose "
                         "another directory with -o, or add --force to move it aside",
                         path);
    bool is_dry = solving->options->is_dry_run;
    if (out->is_anothers && !is_dry && set_aside(arena, out, err) < 0)
        return -1;
    if (out->is_anothers)
        earlier = NULL;
    struct json *record = json_new(arena),
                *options = recall_options(arena, json_get(earlier, "options"), request);
    *plan = (struct plan){ solving, request, .path = path };
    if (saved_nodes_complete(arena, &request->node, err) < 0 ||
        (out->is_built_here &&
         platform_require_host(plan_platform(plan), "the project", err) < 0) ||
        plan_read(plan, err) < 0 || plan_draft(plan, err) < 0)
        return -1;
    /* The first draft follows from the project and the options alone. */
    const char *read =
        short_digest(arena, arena_format(arena, "%s%s", json_print_compact(arena, options),
                                         without_imports(arena, plan->text)));
    if (earlier && text_equal(json_get_text(earlier, "read"), read)) {
        if (!is_dry && refresh(arena, out, earlier, body, err) < 0)
            return -1;
        return keep_recipe(solving, out, err);
    }
    json_add_copy(record, "options", options);
    const char *source = request->requirements.items[0];
    json_add_text(record, "file", file_is_folder(source) ? NULL : path_base(source));
    json_add_text(record, "as_of", plan->as_of);
    json_add_text(record, "read", read);
    const char *last_day = json_get_text(earlier, "as_of");
    return write_recipe(solving, record,
                        earlier && last_day != plan->as_of && !text_equal(last_day, plan->as_of),
                        out, err);
}

int project_recipe_write(const struct run_options *options, struct plan_request *request,
                         bool force, struct project_recipe *out, struct error *err)
{
    auto_solving struct solving solving;
    solving_start(&solving, options);
    int result = write_with(&solving, request, force, out, err);
    out->plan.solving = NULL;
    return result;
}

static const struct json *record_of(struct arena *arena, const struct recipe *recipe)
{
    const char *text =
        recipe->path ? file_read_or_empty(arena, recipe->path, RECIPE_LIMIT_BYTES) : "";
    return read_record(arena, text, &(const char *){ NULL });
}

const char *project_recipe_source(struct arena *arena, const struct recipe *recipe)
{
    const struct json *record = record_of(arena, recipe);
    const char *folder = json_get_text(record, "project"), *file = json_get_text(record, "file"),
               *here = NULL;
    if (!folder ||
        file_absolute(arena,
                      *folder == '/'
                          ? folder
                          : arena_format(arena, "%s%s%s", path_parent(arena, recipe->path),
                                         strchr(recipe->path, '/') ? "/" : "", folder),
                      &folder, IGNORE_ERROR) < 0 ||
        file_absolute(arena, "file", &here, IGNORE_ERROR) < 0 || !file_is_folder(folder))
        return NULL;
    return arena_format(arena, "%s/%s", path_from_file(arena, here, folder), file ? file : "");
}

int project_recipe_read(const struct run_options *options, const struct recipe *recipe,
                        struct project *project, struct error *err)
{
    struct arena *arena = options->arena;
    struct plan_request request = { 0 };
    LIST_ADD(arena, &request.requirements, project_recipe_source(arena, recipe));
    if (request.requirements.count == 0)
        return 0;
    auto_solving struct solving solving;
    solving_start(&solving, options);
    recall_options(arena, json_get(record_of(arena, recipe), "options"), &request);
    struct plan plan = { &solving, &request, .path = recipe->path };
    int result = plan_read(&plan, err);
    *project = plan.read;
    project->reader = NULL;
    return result;
}

static void forget(struct arena *arena, struct texts *values, const struct texts *removed)
{
    struct texts rest = { 0 };
    LIST_EACH (value, values)
        LIST_ADD(arena, &rest, texts_have(removed, pypi_project(arena, value)) ? NULL : value);
    *values = rest;
}

const char *project_recipe_record(struct arena *arena, const char *old_text, const char *text,
                                  const struct plan_request *options, const struct texts *removed)
{
    const char *body = NULL;
    const struct json *earlier = read_record(arena, text, &body);
    if (!earlier)
        return text;
    struct plan_request request = *options;
    recall_options(arena, json_get(earlier, "options"), &request);
    forget(arena, &request.with, removed);
    forget(arena, &request.conda, removed);
    forget(arena, &request.overrides, removed);
    struct json *record = json_new(arena);
    JSON_EACH (member, earlier) {
        const char *key = json_key(member);
        if (text_equal(key, "options"))
            json_add_copy(record, key, recall_options(arena, NULL, &request));
        else if (text_equal(key, "wrote") && is_unedited(old_text, NULL))
            json_add_text(record, key, short_digest(arena, body));
        else
            json_add_copy(record, key, member);
    }
    return arena_format(arena, HEADING "%s\n%s", json_print_compact(arena, record), body);
}
