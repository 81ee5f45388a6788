/* A mention is a package that a project names outside the lists that are installed. */
#include "inputs/project.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"

static struct mention *add(struct project *project, struct dependency *dependency)
{
    struct mention *mention = ARENA_NEW(project->arena, struct mention, .dependency = dependency);
    dependency->is_inferred = true;
    LIST_ADD(project->arena, &project->mentions, mention);
    return mention;
}

/* A build such as +cu118 is on an index that the recipe will not have. */
struct mention *project_mention(struct project *project, const char *place, const char *line)
{
    struct arena *arena = project->arena;
    struct requirement requirement;
    if (requirement_parse(arena, line, &requirement, IGNORE_ERROR) < 0 || requirement.url ||
        marker_is_foreign(requirement.marker, project->platform))
        return NULL;
    requirement.specifier =
        arena_slice(arena, requirement.specifier, strcspn(requirement.specifier, "+"));
    if (!recipe_is_requirement(requirement_print(arena, &requirement)))
        return NULL;
    return add(project, ARENA_NEW(arena, struct dependency, DEPENDENCY_PIP, place,
                                  .requirement = requirement));
}

struct mention *project_mention_conda(struct project *project, const char *place, const char *spec)
{
    struct project apart = { .arena = project->arena };
    if (project_read_conda_spec(&apart, place, spec, IGNORE_ERROR) < 0)
        return NULL;
    apart.dependencies.items[0]->is_exported = false;
    return add(project, apart.dependencies.items[0]);
}

void project_mention_first(struct project *project, const char *place, const char *line)
{
    struct mentions earlier = project->mentions;
    project->mentions = (struct mentions){ 0 };
    struct mention *mention = project_mention(project, place, line);
    if (mention)
        mention->instructed_by = place;
    LIST_EXTEND(project->arena, &project->mentions, &earlier);
}
