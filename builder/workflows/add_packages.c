#include "workflows/add_packages.h"

#include <ctype.h>

#include "base/hash.h"
#include "bundle/output.h"
#include "draft/draft.h"
#include "draft/names.h"
#include "workflows/lock.h"

enum {
    NAMED_PROJECTS = 3,
    RECIPE_LIMIT_BYTES = 1 << 20
};

/* "pandas,scipy>=1,<2" is two requirements. */
static int read_value(struct project *project, const char *typed, struct error *err)
{
    char *start = arena_copy(project->arena, typed);
    bool in_extras = false, whole = strpbrk(typed, "/;@") || file_exists(typed);
    for (char *at = start; *at && !whole; at++) {
        in_extras = *at == '[' || (in_extras && *at != ']');
        if (*at != ',' || in_extras || !isalpha((unsigned char)at[1 + strspn(at + 1, " ")]))
            continue;
        *at = '\0';
        if (project_read_pip_line(project, "", "--with", start, err) < 0)
            return -1;
        start = at + 1;
    }
    return project_read_pip_line(project, "", "--with", start, err);
}

static const char *name_of(const struct recipe *base, const struct project *project)
{
    struct arena *arena = project->arena;
    struct texts projects = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        const char *project_name = dependency->requirement.project;
        if (!texts_have(&projects, project_name))
            LIST_ADD(arena, &projects, project_name);
    }
    texts_sort(&projects);
    const char *all = texts_join(arena, &projects, "-");
    if (projects.count > NAMED_PROJECTS)
        all = arena_format(arena, "%zu-packages-%.6s", projects.count,
                           hash_bytes(all, strlen(all)).hex);
    return arena_format(arena, "%s-with-%s", base->name, all);
}

int add_packages_plan(struct arena *arena, const struct recipe *base, const struct texts *with,
                      const char *folder, bool force, struct extended_recipe *out,
                      struct error *err)
{
    struct project project = { .arena = arena };
    LIST_EACH (value, with) {
        if (read_value(&project, value, err) < 0)
            return -1;
    }
    if (project_translate(&project, err) < 0)
        return -1;
    /* In a file such a line is skipped with a note, but here it is all that the user asked for. */
    if (project.left_out.count)
        return error_set(err, "%s", texts_join(arena, &project.left_out, "\n"));
    if (project.dependencies.count == 0)
        return error_usage(err, "--with names no package for Linux on %s", base->platform->title);
    struct draft draft = { &project,
                           arena_format(arena, "%s%s%s.json", folder, *folder ? "/" : "",
                                        name_of(base, &project)),
                           .base = base };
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
                       struct error *err)
{
    struct arena *arena = options->arena;
    const struct recipe *recipe = extended->recipe;

    struct lock_result result;
    if (lock_solve(options, &(struct lock_request){ 0 }, recipe, &result, err) < 0 ||
        output_write(
            &(struct output){ recipe->path, extended->text, .otherwise = OUTPUT_SET_ASIDE }, err) <
            0 ||
        (!result.unchanged && lock_write(arena, recipe, result.lock, err) < 0))
        return -1;
    log_line("%sWrote %s and its lock", lock_describe_result(arena, recipe, &result), recipe->path);
    return 0;
}
