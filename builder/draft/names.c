#include "draft/names.h"

#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "recipe/lock.h"
#include "recipe/stacks.h"

struct translation {
    struct project *project;
    const struct json *table;
    bool has_stack;
    struct map wheels; /* Some built-in recipe takes these projects from PyPI. */
};

static int list_known_wheels(struct translation *translation, struct error *err)
{
    struct arena *arena = translation->project->arena;
    struct texts names = recipe_builtin_names(arena);
    LIST_EACH (name, &names) {
        struct lock *lock = NULL;
        if (lock_load_any(arena, &(struct recipe){ .name = name }, &lock, err) < 0)
            return -1;
        for (size_t j = 0; lock && j < lock->packages.count; j++) {
            const struct locked_package *package = lock->packages.items[j];
            if (package->kind->origin == ORIGIN_INDEX)
                map_put(arena, &translation->wheels, package->name, package);
        }
    }
    return 0;
}

static bool is_left_out(const struct translation *translation, const struct dependency *dependency,
                        const char *name)
{
    struct project *project = translation->project;
    bool is_conda = dependency->kind == DEPENDENCY_CONDA;
    const char *reason = names_table_reason(translation->table, name, is_conda);
    /* A constraint installs nothing, and without a stack the project's own CUDA is the only one. */
    if (reason && nvidia_component_of(name, !is_conda) &&
        (!translation->has_stack || dependency->kind == DEPENDENCY_CONSTRAINT))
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
    static const char *const toolkits[] = { "pytorch-cuda", "cuda-version", "cuda", "cuda-toolkit",
                                            NULL };
    const struct requirement *line = &dependency->requirement;
    const struct nvidia_component *component =
        nvidia_component_of(name, dependency->kind != DEPENDENCY_CONDA);
    const char *version = text_after(line->specifier, "=="),
               *build = text_after(name, "torch")
                            ? stacks_cuda_of_build(project->arena, line->specifier)
                        : line->url && strstr(line->url, "/whl/cu")
                            ? stacks_cuda_of_build(project->arena, line->url)
                            : NULL;
    bool is_toolkit = version && (text_matches_any(name, toolkits) ||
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
static void move_to_pip(const struct translation *translation, struct dependency *dependency,
                        const char *name)
{
    const char *renamed = names_table_pypi_name(translation->table, name);
    if (framework_named(framework_pypi_name(name)))
        renamed = framework_pypi_name(name);
    if (!renamed && !map_get(&translation->wheels, name))
        return;
    dependency->kind = DEPENDENCY_PIP;
    dependency->requirement.project = renamed ? renamed : name;
    const char *exact = requirement_exact(&dependency->requirement);
    /* PyPI's OpenCV adds a fourth number. */
    if (exact && text_after(dependency->requirement.project, "opencv"))
        dependency->requirement.specifier =
            arena_format(translation->project->arena, "==%s.*", exact);
}

static void rename_project(const struct translation *translation, struct dependency *dependency)
{
    struct project *project = translation->project;
    struct requirement *requirement = &dependency->requirement;
    const char *reason = NULL,
               *other = names_table_replacement(translation->table, requirement->project, &reason);
    const char *exact = requirement_exact(requirement);
    if (other) {
        project_note(project, &project->changed, dependency->place, "%s becomes %s: %s",
                     requirement->project, other, reason);
        /* A project under an old name has version numbers of its own. */
        if (!names_table_group(translation->table, other) && !framework_of_project(other))
            requirement->specifier = "";
        requirement->project = other;
        dependency->is_renamed = true;
    }
    if (!translation->has_stack || !exact || !framework_of_project(requirement->project))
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

static void loosen_library(const struct translation *translation, struct dependency *dependency,
                           const char *name)
{
    struct project *project = translation->project;
    if (!dependency->is_exported ||
        !names_table_matches(json_get(translation->table, "system_libraries"), name))
        return;
    project_note(project, &project->changed, dependency->place,
                 "%s loses its version: a system library must suit conda-forge's other packages",
                 dependency->conda_spec);
    dependency->conda_spec = dependency->requirement.project;
    dependency->requirement.specifier = "";
}

/* Returns false if the dependency is left out. */
static bool translate(const struct translation *translation, struct dependency *dependency)
{
    const char *name = pypi_project(translation->project->arena, dependency->requirement.project);
    note_cuda(translation->project, dependency, name);
    if (dependency->kind == DEPENDENCY_CONDA) {
        if (is_left_out(translation, dependency, name))
            return false;
        loosen_library(translation, dependency, name);
        move_to_pip(translation, dependency, name);
    }
    if (dependency->kind != DEPENDENCY_PIP && dependency->kind != DEPENDENCY_CONSTRAINT &&
        dependency->kind != DEPENDENCY_OVERRIDE)
        return true;
    dependency->requirement.project =
        pypi_project(translation->project->arena, dependency->requirement.project);
    if (is_left_out(translation, dependency, name))
        return false;
    rename_project(translation, dependency);
    return true;
}

int project_translate(struct project *project, bool has_stack, struct error *err)
{
    struct translation translation = { project, names_table_load(), .has_stack = has_stack };
    struct dependencies kept = { 0 };
    if (list_known_wheels(&translation, err) < 0)
        return -1;
    LIST_EACH (dependency, &project->dependencies) {
        if (translate(&translation, dependency))
            LIST_ADD(project->arena, &kept, dependency);
    }
    project->dependencies = kept;
    project_settle_duplicates(project);
    return 0;
}
