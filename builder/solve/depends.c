/* This gives each package of a lock the names of the others that it requires. */

#include "packaging/pypi.h"
#include "solve/solve.h"

/* The names differ where a conda package supplies a project, or a recipe names a file. */
static struct map map_projects(const struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct map projects = { 0 };
    LIST_EACH (package, &solve->supplied)
        map_put(arena, &projects, solve_project_of(arena, package), package);
    LIST_EACH (package, &solve->lock->packages) {
        if (package->kind->origin != ORIGIN_CONDA && package->kind->content != CONTENT_ENGINE)
            map_put(arena, &projects, pypi_project(arena, package->name), package);
    }
    LIST_EACH (package, &solve->direct) {
        LIST_EACH (project, &solve->projects) {
            if (text_equal(project->value, package->file))
                map_put(arena, &projects, project->key, package);
        }
    }
    return projects;
}

void solve_add_depends(struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct map projects = map_projects(solve), from_conda = { 0 };
    LIST_EACH (package, &solve->lock->packages) {
        if (package->kind->origin == ORIGIN_CONDA)
            map_put(arena, &from_conda, package->name, package);
    }
    LIST_EACH (edge, &solve->edges) {
        struct locked_package *package = map_get(&projects, edge->key);
        if (package && package->kind->origin != ORIGIN_CONDA)
            LIST_ADD(arena, &package->depends, edge->value);
    }
    LIST_EACH (package, &solve->lock->packages) {
        struct texts names = { 0 };
        LIST_EACH (name, &package->depends) {
            const struct locked_package *other = NULL;
            const char *project = pypi_project(arena, name);
            if (package->kind->origin == ORIGIN_CONDA) {
                other = map_get(&from_conda, name);
                project = solve_project_of(arena, &(struct locked_package){ .name = name });
            }
            if (!other)
                other = map_get(&projects, project);
            if (other && other != package)
                LIST_ADD(arena, &names, other->name);
        }
        package->depends = texts_distinct(arena, &names);
        texts_sort(&package->depends);
        package->has_depends = true;
    }
}
