#include "draft/names.h"

#include "common/versions.h"
#include "packaging/modules_table.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "recipe/stacks.h"
#include "tables/nvidia.h"

static bool is_left_out(struct project *project, bool has_stack,
                        const struct dependency *dependency, const char *name)
{
    bool is_conda = dependency->kind == DEPENDENCY_CONDA;
    const char *reason = names_table_reason(names_table_load(), name, is_conda);
    /* A constraint installs nothing, and without a stack the project's own CUDA is the only one. */
    if (reason && nvidia_component_of(name, !is_conda) &&
        (!has_stack || dependency->kind == DEPENDENCY_CONSTRAINT))
        return false;
    if (reason && dependency->kind != DEPENDENCY_CONSTRAINT)
        project_note(project, &project->left_out, dependency->place, "%s: %s",
                     dependency->requirement.project, reason);
    return reason != NULL;
}

/* A build of the framework, such as +cu118, says more than a pin of the toolkit. */
static void note_cuda(struct project *project, const struct dependency *dependency,
                      const char *name)
{
    const struct requirement *line = &dependency->requirement;
    const struct nvidia_component *component =
        nvidia_component_of(name, dependency->kind != DEPENDENCY_CONDA);
    const char *version = text_after(line->specifier, "=="), *build = NULL;
    if (names_table_lists("cuda_builds", name))
        build = stacks_cuda_of_build(project->arena, line->specifier);
    else if (line->url && strstr(line->url, "/whl/cu"))
        build = stacks_cuda_of_build(project->arena, line->url);
    bool is_toolkit = version && (names_table_lists("cuda_toolkits", name) ||
                                  (component && component->role == NVIDIA_RUNTIME));
    if (build ? project->cuda_is_a_build && line->url : !is_toolkit || project->cuda)
        return;
    project->cuda_pin = dependency;
    project->cuda_is_a_build = build != NULL;
    project->cuda = build ? build
                    : text_matches(version, "*.[0-9]*")
                        ? arena_format(project->arena, "%d.%d", version_part(version, 0),
                                       version_part(version, 1))
                        : arena_format(project->arena, "%d", version_part(version, 0));
}

/* The framework's wheel needs numpy and the like from PyPI, and no project may come from both. */
static void move_to_pip(struct project *project, struct dependency *dependency, const char *name)
{
    const char *renamed = names_table_pypi_name(names_table_load(), name);
    if (framework_named(framework_pypi_name(name)))
        renamed = framework_pypi_name(name);
    if (!renamed && !names_table_lists("from_pypi", name))
        return;
    dependency->kind = DEPENDENCY_PIP;
    dependency->requirement.project = renamed ? renamed : name;
    const char *exact = requirement_exact(&dependency->requirement);
    if (exact && names_table_lists("longer_versions", dependency->requirement.project))
        dependency->requirement.specifier = arena_format(project->arena, "==%s.*", exact);
}

static void rename_project(struct project *project, bool has_stack, struct dependency *dependency)
{
    struct requirement *requirement = &dependency->requirement;
    const char *reason = NULL,
               *other = names_table_replacement(names_table_load(), requirement->project, &reason);
    const char *exact = requirement_exact(requirement);
    if (other) {
        project_note(project, &project->changed, dependency->place, "%s becomes %s: %s",
                     requirement->project, other, reason);
        /* A project under an old name has version numbers of its own. */
        if (!names_table_group(names_table_load(), other) && !framework_of_project(other))
            requirement->specifier = "";
        requirement->project = other;
        dependency->is_renamed = true;
    }
    if (!has_stack || !exact || !framework_of_project(requirement->project))
        return;
    /* The stack chooses the build, and the table knows only final releases. */
    const char *release = arena_slice(project->arena, exact, strspn(exact, "0123456789.")),
               *rest = exact + strlen(release);
    if (!*rest || text_after(rest, "post"))
        return;
    requirement->specifier = arena_format(project->arena, "==%.*s",
                                          (int)strlen(release) - text_ends(release, "."), release);
    if (!stacks_cuda_of_build(project->arena, rest))
        project_note(project, &project->changed, dependency->place, "%s %s becomes %s: %s",
                     requirement->project, exact, requirement->specifier + 2,
                     *rest == '+' ? "the stack has the build for the GPU"
                                  : "that is the final release");
}

static void loosen_library(struct project *project, struct dependency *dependency, const char *name)
{
    if (!dependency->is_exported || !names_table_lists("system_libraries", name))
        return;
    project_note(project, &project->changed, dependency->place,
                 "%s loses its version: a system library must suit conda-forge's other packages",
                 dependency->conda_spec);
    dependency->conda_spec = dependency->requirement.project;
    dependency->requirement.specifier = "";
}

bool project_translate_one(struct project *project, bool has_stack, struct dependency *dependency)
{
    const char *name = pypi_project(project->arena, dependency->requirement.project);
    note_cuda(project, dependency, name);
    if (dependency->kind == DEPENDENCY_CONDA) {
        if (is_left_out(project, has_stack, dependency, name))
            return false;
        loosen_library(project, dependency, name);
        move_to_pip(project, dependency, name);
    }
    if (dependency->kind != DEPENDENCY_PIP && dependency->kind != DEPENDENCY_CONSTRAINT &&
        dependency->kind != DEPENDENCY_OVERRIDE)
        return true;
    dependency->requirement.project = pypi_project(project->arena, dependency->requirement.project);
    if (is_left_out(project, has_stack, dependency, name))
        return false;
    rename_project(project, has_stack, dependency);
    return true;
}

/* Only a line of the user's, or a source of the project's own, can bring the right one. */
static void omit_namesake(struct project *project, struct dependency *dependency)
{
    struct arena *arena = project->arena;
    const char *name = dependency->requirement.project;
    struct module_source source = modules_table_find(arena, name);
    if (dependency->kind != DEPENDENCY_PIP || *dependency->place == '-' || !source.elsewhere ||
        !text_equal(name, pypi_project(arena, source.elsewhere)))
        return;
    LIST_EACH (other, &project->dependencies) {
        const struct requirement *line = &other->requirement;
        if ((line->url && !strstr(line->url, "/whl/")) ||
            (text_equal(line->project, name) &&
             (other->kind == DEPENDENCY_FILE || *other->place == '-')))
            return;
    }
    dependency->kind = DEPENDENCY_OMIT;
    project_note(project, &project->left_out, dependency->place,
                 "%s: %s is not on PyPI; to take it from its source: --with %s", name, source.maker,
                 path_for_shell(arena, source.elsewhere));
}

void project_translate(struct project *project, bool has_stack)
{
    struct dependencies kept = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        if (!project_translate_one(project, has_stack, dependency))
            continue;
        if (has_stack)
            omit_namesake(project, dependency);
        LIST_ADD(project->arena, &kept, dependency);
    }
    project->dependencies = kept;
    project_settle_duplicates(project);
}
