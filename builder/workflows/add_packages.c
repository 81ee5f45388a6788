#include "workflows/add_packages.h"

#include <ctype.h>

#include "base/hash.h"
#include "bundle/output.h"
#include "draft/draft.h"
#include "draft/names.h"
#include "recipe/recipe_keys.h"
#include "workflows/lock.h"

enum {
    NAMED_PROJECTS = 3
};

/* "pandas,scipy>=1,<2" is two requirements. */
static int read_value(struct project *project, const char *option, const char *typed,
                      struct error *err)
{
    char *start = arena_copy(project->arena, typed);
    bool in_extras = false, whole = strpbrk(typed, "/;@") || file_exists(typed);
    for (char *at = start; *at && !whole; at++) {
        in_extras = *at == '[' || (in_extras && *at != ']');
        if (*at != ',' || in_extras || !isalpha((unsigned char)at[1 + strspn(at + 1, " ")]))
            continue;
        *at = '\0';
        if (project_read_pip_line(project, "", option, start, err) < 0)
            return -1;
        start = at + 1;
    }
    return project_read_pip_line(project, "", option, start, err);
}

int add_packages_read(struct project *project, const char *option, const struct texts *values,
                      struct error *err)
{
    LIST_EACH (value, values) {
        if (read_value(project, option, value, err) < 0)
            return -1;
    }
    return 0;
}

int add_packages_read_options(struct project *project, const struct texts *overrides,
                              const struct texts *omitted, struct error *err)
{
    const struct texts *lists[] = { overrides, omitted };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (value, lists[i]) {
            struct requirement line;
            if (requirement_parse(project->arena, value, &line, err) < 0 ||
                !recipe_is_requirement(value) || (i == 1 && *line.specifier))
                return error_usage(
                    err,
                    i ? "--omit needs a package's name, not '%s'"
                      : "--override needs a version specifier such as numpy==1.23.5, not '%s'",
                    value);
            if (framework_of_project(line.project))
                return error_usage(err,
                                   "the framework is chosen with its own option, such as --%s "
                                   "VERSION, or with --no-framework",
                                   framework_of_project(line.project)->name);
            project_add(project, i ? DEPENDENCY_OMIT : DEPENDENCY_OVERRIDE,
                        i ? "--omit" : "--override", line);
        }
    }
    return 0;
}

static const char *name_of(const struct recipe *base, const struct project *project, bool compilers)
{
    struct arena *arena = project->arena;
    struct texts projects = { 0 };
    if (compilers)
        LIST_ADD(arena, &projects, "compilers");
    LIST_EACH (dependency, &project->dependencies) {
        const char *project_name = dependency->requirement.project;
        if (*project_name && (!dependency->is_weak || dependency->kind == DEPENDENCY_FILE) &&
            !texts_have(&projects, project_name))
            LIST_ADD(arena, &projects, project_name);
    }
    texts_sort(&projects);
    const char *all = texts_join(arena, &projects, "-");
    if (projects.count > NAMED_PROJECTS)
        all = arena_format(arena, "%zu-packages-%.6s", projects.count,
                           hash_bytes(all, strlen(all)).hex);
    return arena_format(arena, "%s-with-%s", base->name, all);
}

int add_packages_plan(const struct run_options *options, const struct recipe *base,
                      const struct texts *with, bool compilers, const char *folder, bool force,
                      struct extended_recipe *out, struct error *err)
{
    struct arena *arena = options->arena;
    auto_solving struct solving solving;
    solving_start(&solving, options);
    struct project project = { arena, .reader = &solving.reader, .platform = base->platform };
    if (add_packages_read(&project, "--with", with, err) < 0)
        return -1;
    project_translate(&project, true);
    /* In a file such a line is skipped with a note, but here it is all that the user asked for. */
    if (project.left_out.count)
        return error_set(err, "%s", texts_join(arena, &project.left_out, "\n"));
    if (with->count && project.dependencies.count == 0)
        return error_usage(err, "--with names no package for Linux on %s", base->platform->title);
    struct draft draft = { &project,
                           arena_format(arena, "%s%s%s.json", folder, *folder ? "/" : "",
                                        name_of(base, &project, compilers)),
                           .base = base, .compilers = compilers };
    if (draft_compose(&draft, &out->text, &out->recipe, err) < 0)
        return -1;
    draft_print_notes(&project);

    auto_buffer struct buffer old = { 0 };
    if (!file_exists(draft.path) || force)
        return 0;
    if (file_read(draft.path, RECIPE_LIMIT_BYTES, &old, err) < 0)
        return -1;
    if (text_equal(buffer_text(&old), out->text))
        return 0;
    return error_set(
        err, "'%s' exists and says something else; build that file, or add --force to replace it",
        draft.path);
}

int add_packages_write(const struct run_options *options, const struct extended_recipe *extended,
                       const struct lock **lock, struct error *err)
{
    struct arena *arena = options->arena;
    const struct recipe *recipe = extended->recipe;

    struct lock_result result;
    auto_solving struct solving solving;
    solving_start(&solving, options);
    if (lock_solve(&solving, &(struct lock_request){ 0 }, recipe, &result, err) < 0)
        return -1;
    struct output output = { recipe->path, extended->text, .otherwise = OUTPUT_SET_ASIDE };
    if (!options->is_dry_run &&
        (output_write(&output, err) < 0 ||
         (!result.unchanged && lock_write(arena, recipe, result.lock, err) < 0)))
        return -1;
    *lock = result.lock;
    log_line("%s%s %s and its lock", lock_describe_result(arena, recipe, &result),
             options->is_dry_run ? "Would write" : "Wrote", recipe->path);
    return 0;
}
