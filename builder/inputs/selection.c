/* --extra and --group select among the optional parts of a project. */
#include "inputs/project.h"
#include "packaging/pypi.h"

static struct texts split_names(struct arena *arena, const struct texts *values)
{
    struct texts names = texts_split(arena, texts_join(arena, values, ","), ", ");
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = pypi_project(arena, names.items[i]);
    return names;
}

void project_select(struct project *project, const struct texts *extras, const struct texts *groups)
{
    project->extras = split_names(project->arena, extras);
    project->groups = split_names(project->arena, groups);
}

static int check(struct project *project, const char *noun, const struct texts *wanted,
                 const struct texts *taken, const struct texts *found, struct error *err)
{
    struct arena *arena = project->arena;
    struct texts offered = texts_distinct(arena, found), others = { 0 };
    LIST_EACH (name, wanted) {
        if (!texts_have(&offered, name))
            return error_usage(err, "the project has no %s '%s'; it has %s", noun, name,
                               offered.count ? texts_join(arena, &offered, ", ") : "none");
    }
    LIST_EACH (name, &offered) {
        if (!texts_have(taken, name))
            LIST_ADD(arena, &others, name);
        else if (!texts_have(wanted, name))
            project_note(project, &project->reasons, arena_format(arena, "%ss", noun),
                         "%s is installed too, as the project says", name);
    }
    if (others.count)
        project_note(project, &project->reasons, arena_format(arena, "%ss", noun),
                     "--%s would add %s", noun, texts_join_choices(arena, &others));
    return 0;
}

int project_check_selection(struct project *project, struct error *err)
{
    if (check(project, "extra", &project->extras, &project->extras, &project->offered_extras, err) <
        0)
        return -1;
    return check(project, "group", &project->groups, &project->taken_groups,
                 &project->offered_groups, err);
}
