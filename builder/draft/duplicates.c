/* Several lines may name one project, in one file or in several. This settles which count. */
#include "draft/names.h"
#include "packaging/pypi.h"

/* Of the lines on one project, those of the highest rank count. */
static int rank_of(const struct dependency *dependency)
{
    if (dependency->kind == DEPENDENCY_OMIT || dependency->kind == DEPENDENCY_OVERRIDE)
        return 3;
    if (dependency->kind == DEPENDENCY_FILE)
        return 2;
    return dependency->kind == DEPENDENCY_PIP && !dependency->is_weak &&
           requirement_exact(&dependency->requirement) && !dependency->requirement.marker;
}

static bool gives_way(struct project *project, struct dependency *dependency,
                      const struct dependency *top)
{
    struct requirement *line = &dependency->requirement;
    const char *exact = requirement_exact(&top->requirement);
    if (top == dependency || !*line->project || dependency->kind == DEPENDENCY_FROM_SOURCE)
        return false;
    if (top->kind == DEPENDENCY_OVERRIDE) {
        if (*line->specifier)
            project_note(project, &project->changed, dependency->place,
                         "%s%s gives way to --override", line->project, line->specifier);
        *dependency = (struct dependency){
            dependency->kind == DEPENDENCY_CONSTRAINT ? DEPENDENCY_CONSTRAINT : DEPENDENCY_PIP,
            dependency->place,
            { top->requirement.project, line->extras, "", .marker = line->marker },
            .is_weak = false
        };
        return dependency->kind == DEPENDENCY_CONSTRAINT;
    }
    if (top->kind == DEPENDENCY_OMIT)
        project_note(project, &project->left_out, dependency->place, "%s: --omit", line->project);
    else if (top->kind == DEPENDENCY_FILE && dependency->kind == DEPENDENCY_FILE)
        project_note(project, &project->left_out, dependency->place, "%s: %s names it already",
                     line->project, top->place);
    else if (top->kind == DEPENDENCY_PIP && dependency->kind == DEPENDENCY_CONDA)
        project_note(project, &project->left_out, dependency->place,
                     "conda's %s: %s takes it from PyPI", line->project, top->place);
    else if (top->kind != DEPENDENCY_FILE &&
             !(exact && dependency->is_weak && rank_of(top) == 1 && !*line->extras))
        return false;
    else if (exact && !requirement_allows(line, exact))
        project_note(project, &project->changed, dependency->place, "%s%s gives way to %s",
                     line->project, line->specifier, top->place);
    return true;
}

void project_settle_duplicates(struct project *project)
{
    struct arena *arena = project->arena;
    struct dependencies kept = { 0 };
    struct map tops = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        const char *name = pypi_project(arena, dependency->requirement.project);
        const struct dependency *top = map_get(&tops, name);
        if (!top || rank_of(dependency) > rank_of(top) ||
            (top->kind != DEPENDENCY_PIP && rank_of(top) == 0 &&
             dependency->kind == DEPENDENCY_PIP))
            map_put(arena, &tops, name, dependency);
    }
    LIST_EACH (dependency, &project->dependencies) {
        const struct dependency *top =
            map_get(&tops, pypi_project(arena, dependency->requirement.project));
        if (text_equal(dependency->requirement.project, "python") ||
            !gives_way(project, dependency, top))
            LIST_ADD(arena, &kept, dependency);
    }
    project->dependencies = kept;
}
