/* Several lines may name one project, in one file or in several. This settles which count. */
#include "draft/names.h"
#include "packaging/pypi.h"

enum rank {
    RANK_RANGE,
    RANK_PIN,
    RANK_PROJECTS_OVERRIDE,
    RANK_WEAK_FILE,
    RANK_FILE,
    RANK_OPTION
};

/* Of the lines on one project, those of the highest rank count. */
static enum rank rank_of(const struct dependency *dependency)
{
    if (dependency->kind == DEPENDENCY_OVERRIDE && !dependency_is_option(dependency))
        return RANK_PROJECTS_OVERRIDE;
    if (dependency->kind == DEPENDENCY_OMIT || dependency->kind == DEPENDENCY_OVERRIDE)
        return RANK_OPTION;
    if (dependency->requirement.marker)
        return RANK_RANGE;
    if (dependency->kind == DEPENDENCY_FILE)
        return dependency->is_weak ? RANK_WEAK_FILE : RANK_FILE;
    bool is_pin = dependency->kind == DEPENDENCY_PIP && !dependency->is_weak &&
                  !dependency->is_inferred && requirement_exact(&dependency->requirement);
    return is_pin ? RANK_PIN : RANK_RANGE;
}

/* The directory or repository that takes the place of a line also takes its extras. */
static void take_extras(struct arena *arena, struct recipe_file *file,
                        const struct dependency *dependency)
{
    struct texts extras = texts_split(arena, dependency->requirement.extras, "[],");
    LIST_EXTEND(arena, &extras, &dependency->file.extras);
    LIST_EACH (extra, &extras) {
        if ((file->folder || file->git) && !texts_have(&file->extras, extra))
            LIST_ADD(arena, &file->extras, extra);
    }
}

static bool gives_way(struct project *project, struct dependency *dependency,
                      struct dependency *top)
{
    struct requirement *line = &dependency->requirement;
    const char *exact = requirement_exact(&top->requirement);
    if (top == dependency || !*line->project || dependency->kind == DEPENDENCY_FROM_SOURCE)
        return false;
    /* Whether a file's marker holds is known only once Python is chosen. */
    if (top->kind == DEPENDENCY_FILE && top->requirement.marker)
        return false;
    if (rank_of(top) == RANK_PROJECTS_OVERRIDE && dependency->kind != DEPENDENCY_PIP)
        return false;
    if (top->kind == DEPENDENCY_FILE)
        take_extras(project->arena, &top->file, dependency);
    if (top->kind == DEPENDENCY_FILE && dependency->is_weak && dependency->kind == DEPENDENCY_FILE)
        return true;
    if (top->kind == DEPENDENCY_OVERRIDE) {
        if (*line->specifier)
            project_note(project, &project->changed, dependency->place, "%s%s gives way to %s",
                         line->project, line->specifier, top->place);
        *dependency = (struct dependency){
            dependency->kind == DEPENDENCY_CONSTRAINT ? DEPENDENCY_CONSTRAINT : DEPENDENCY_PIP,
            dependency->place,
            { top->requirement.project, line->extras, "", .marker = line->marker },
            .is_inferred = dependency->is_inferred,
            .is_held = dependency->is_held
        };
        return dependency->kind == DEPENDENCY_CONSTRAINT;
    }
    if (top->kind == DEPENDENCY_OMIT && dependency->kind == DEPENDENCY_OMIT)
        return true;
    if (top->kind == DEPENDENCY_OMIT)
        project_note(project, &project->left_out, dependency->place, "%s: %s", line->project,
                     top->place);
    else if (top->kind == DEPENDENCY_FILE && dependency->kind == DEPENDENCY_FILE)
        project_note(project, &project->left_out, dependency->place, "%s: %s names it already",
                     line->project, top->place);
    else if (top->kind == DEPENDENCY_PIP && dependency->kind == DEPENDENCY_CONDA)
        project_note(project, &project->left_out, dependency->place,
                     "conda's %s: %s takes it from PyPI", line->project, top->place);
    else if (top->kind != DEPENDENCY_FILE &&
             !(exact && dependency->is_weak && rank_of(top) == RANK_PIN && !*line->extras))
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
            (top->kind != DEPENDENCY_PIP && rank_of(top) == RANK_RANGE &&
             dependency->kind == DEPENDENCY_PIP))
            map_put(arena, &tops, name, dependency);
    }
    LIST_EACH (dependency, &project->dependencies) {
        struct dependency *top =
            map_get(&tops, pypi_project(arena, dependency->requirement.project));
        if (text_equal(dependency->requirement.project, "python") ||
            !gives_way(project, dependency, top))
            LIST_ADD(arena, &kept, dependency);
    }
    project->dependencies = kept;
}
