#include "workflows/advice.h"

#include "common/versions.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "solve/uv.h"
#include "workflows/plan_choice.h"

struct side {
    const char *place, *line;
};
DEFINE_LIST(sides, struct side *);

struct advice {
    const struct solve *solve;
    struct sides sides;
    const char *command; /* This comes before an option that changes a recipe, or is "". */
};

static void add_side(struct advice *advice, const char *place, const char *line)
{
    struct arena *arena = advice->solve->arena;
    LIST_EACH (side, &advice->sides) {
        if (text_equal(side->line, line))
            return;
    }
    const char *project = pypi_project(arena, line);
    if (texts_have(&advice->solve->complaint.projects, project))
        LIST_ADD(arena, &advice->sides, ARENA_NEW(arena, struct side, place, line));
}

static const char *place_in_recipe(struct arena *arena, const struct recipe *recipe,
                                   const char *line)
{
    for (size_t i = 0; i <= recipe->ancestors.count; i++) {
        const char *path = i ? recipe->ancestors.items[i - 1]->path : recipe->path;
        const char *text = path ? file_read_or_empty(arena, path, RECIPE_LIMIT_BYTES) : "",
                   *found = strstr(text, arena_format(arena, "\"%s\"", line));
        int number = 1;
        for (const char *at = text; found && at < found; at++)
            number += *at == '\n';
        if (found)
            return arena_format(arena, "%s:%d", path, number);
    }
    return "the stack";
}

static void add_recipe_sides(struct advice *advice)
{
    const struct solve *solve = advice->solve;
    const struct recipe *recipe = solve->recipe;
    const struct texts *lists[] = { &recipe->pip, &recipe->constraints, &recipe->overrides,
                                    &recipe->conda };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (line, lists[i])
            add_side(advice,
                     *advice->command ? place_in_recipe(solve->arena, recipe, line) : "the stack",
                     line);
    }
    LIST_EACH (line, &solve->source_lines)
        add_side(advice, line->key, line->value);
}

static void offer(const struct advice *advice, const char *purpose, const char *option,
                  const char *value, struct error *err)
{
    error_add_line(err, "%s: %s%s %s", purpose, advice->command, option,
                   path_for_shell(advice->solve->arena, value));
}

/* Returns true if the line cannot be met by itself. */
static bool offer_nearest(const struct advice *advice, const struct side *side, struct error *err)
{
    const struct solve *solve = advice->solve;
    struct arena *arena = solve->arena;
    struct release_query query = { lock_python(solve->lock)->version, solve->recipe->glibc,
                                   .oldest = true };
    struct requirement line;
    if (requirement_parse(arena, side->line, &line, IGNORE_ERROR) < 0 ||
        releases_find(solve, query, side->line))
        return false;
    const char *version = line.specifier + strspn(line.specifier, "=<>~!");
    const struct pylock_package *nearest =
        releases_find(solve, query,
                      arena_format(arena, "%s>=%d.%d", line.project, version_part(version, 0),
                                   version_part(version, 1)));
    if (framework_of_project(line.project)) {
        error_add_line(err, "To take another release of the framework, give --%s VERSION%s.",
                       framework_of_project(line.project)->name,
                       *advice->command ? " to 'tfbundle new'" : "");
        return true;
    }
    query.oldest = false;
    nearest = nearest ? nearest : releases_find(solve, query, line.project);
    if (nearest)
        offer(advice, "To take the nearest release that the target can use", "--override",
              arena_format(arena, "%s==%s", line.project, nearest->version), err);
    offer(advice, "To do without it", "--omit", line.project, err);
    return true;
}

static void offer_for_framework(const struct advice *advice, const struct complaint_need *need,
                                const struct framework *framework, struct error *err)
{
    struct arena *arena = advice->solve->arena;
    const char *exact = requirement_exact(&need->requirement), *by = pypi_project(arena, need->by);
    error_add_line(err, "To take the release that %s requires: %s--%s %s", need->by,
                   *advice->command ? "tfbundle new NAME " : "", framework->name,
                   path_for_shell(arena, exact ? exact : need->requirement.specifier));
    LIST_EACH (side, &advice->sides) {
        if (text_equal(pypi_project(arena, side->line), by) && strpbrk(side->line, "<=>")) {
            offer(advice, "To take a release of that package which fits", "--override",
                  arena_format(arena, "%s>=0", by), err);
            return;
        }
    }
}

static void offer_overrides(const struct advice *advice, struct error *err)
{
    const struct complaint *complaint = &advice->solve->complaint;
    struct arena *arena = advice->solve->arena;
    LIST_EACH (side, &advice->sides) {
        if (offer_nearest(advice, side, err))
            return;
    }
    if (complaint->needs.count == 0)
        return;
    /* The package in dispute is one that both a line and another package limit. */
    const struct complaint_need *need = complaint->needs.items[complaint->needs.count - 1];
    const struct side *own = NULL;
    LIST_EACH (candidate, &complaint->needs) {
        LIST_EACH (side, &advice->sides) {
            if (!own && strpbrk(side->line, "<=>") &&
                text_equal(pypi_project(arena, side->line), candidate->requirement.project)) {
                own = side;
                need = candidate;
            }
        }
    }
    const struct framework *framework = framework_of_project(need->requirement.project);
    if (framework && *need->requirement.specifier) {
        offer_for_framework(advice, need, framework, err);
        return;
    }
    if (own)
        offer(advice, "To keep that line, whatever other packages require", "--override", own->line,
              err);
    if (texts_have(&complaint->missing, need->requirement.project) || !*need->requirement.specifier)
        offer(advice, "To do without what is missing", "--omit", need->requirement.project, err);
    else
        offer(advice, arena_format(arena, "To take what %s requires", need->by), "--override",
              requirement_print(arena, &need->requirement), err);
}

static void advise(struct advice *advice, struct error *err)
{
    const struct solve *solve = advice->solve;
    const struct complaint *complaint = &solve->complaint;
    bool is_recipe = *advice->command;
    add_recipe_sides(advice);
    if (advice->sides.count)
        error_add_line(err, "These requirements conflict:");
    LIST_EACH (side, &advice->sides)
        error_add_line(err, "  %s: %s", side->place, side->line);
    if (complaint->glibc_minor > version_part(solve->recipe->glibc, 1))
        error_add_line(err,
                       is_recipe ? "If your nodes have it, set \"glibc\" to \"%s\", as --glibc "
                                   "does for 'tfbundle new'."
                                 : "If your nodes have it, a later glibc would do: --glibc %s",
                       uv_glibc_for(solve->arena, complaint->glibc_minor));
    if (complaint->kind == COMPLAINT_PYPI)
        offer_overrides(advice, err);
    if (complaint->kind == COMPLAINT_SOURCE) {
        error_add_line(err,
                       "%s has no wheel for the target, and its source archive cannot be read.",
                       complaint->release);
        const char *project = pypi_project(solve->arena, complaint->release);
        struct release_query query = { lock_python(solve->lock)->version, solve->recipe->glibc,
                                       .needs_wheel = true };
        const struct pylock_package *wheel = releases_find(solve, query, project);
        if (wheel)
            offer(advice, "To take the newest release that has one", "--override",
                  arena_format(solve->arena, "%s==%s", project, wheel->version), err);
        offer(advice, "To do without it", "--omit", project, err);
    }
    if (complaint->kind == COMPLAINT_CONDA)
        error_add_line(err, is_recipe
                                ? "Loosen or remove one of them in the recipe's \"conda\" list."
                                : "Loosen one of them, or leave it out with --omit NAME.");
    else if (complaint->is_about_python || complaint->kind == COMPLAINT_SOURCE)
        error_add_line(err, is_recipe ? "Or try another Python, under \"conda\" in the recipe."
                                      : "Or try another Python, with --python VERSION.");
}

void advice_add(const struct solve *solve, struct error *err)
{
    struct advice advice = { solve, .command = "" };
    if (!solve->plan) {
        advice.command = arena_format(solve->arena, "tfbundle add %s ", solve->recipe->argument);
        advise(&advice, err);
        return;
    }
    LIST_EACH (dependency, &solve->plan->read.dependencies) {
        if (!dependency->is_hint && !dependency->is_held && !dependency->is_given_up &&
            *dependency->requirement.project)
            add_side(&advice, dependency->place,
                     dependency->kind == DEPENDENCY_CONDA
                         ? dependency->conda_spec
                         : requirement_print(solve->arena, &dependency->requirement));
    }
    if (!plan_explain_need(solve->plan, &solve->complaint, err))
        advise(&advice, err);
}
