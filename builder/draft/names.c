#include "draft/names.h"

#include "base/embedded.h"
#include "packaging/pypi.h"
#include "recipe/lock.h"

struct translation {
    struct project *project;
    const struct json *table;
    struct map wheels; /* Some built-in recipe takes these projects from PyPI. */
};

static bool matches_any(const char *name, const struct json *patterns)
{
    JSON_EACH (pattern, patterns) {
        if (text_matches(name, json_text(pattern)))
            return true;
    }
    return false;
}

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
    JSON_EACH (group, json_get(translation->table, "leave_out")) {
        bool is_conda = dependency->kind == DEPENDENCY_CONDA;
        if (matches_any(name, json_get(group, is_conda ? "conda" : "pip")) ||
            (json_get(group, "nvidia") && nvidia_component_of(name, !is_conda))) {
            project_note(project, &project->left_out, dependency->place, "%s: %s",
                         dependency->requirement.project, json_key(group));
            return true;
        }
    }
    return false;
}

/* The framework's wheel needs numpy and the like from PyPI, and no project may come from both. */
static void move_to_pip(const struct translation *translation, struct dependency *dependency,
                        const char *name)
{
    const char *renamed = json_get_text(json_get(translation->table, "conda_to_pip"), name);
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
    const struct json *replacement =
        json_first(json_get(json_get(translation->table, "replace"), requirement->project));
    const char *local = strchr(requirement->specifier, '+');
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        if (text_matches_any(requirement->project, framework->pypi) ||
            text_matches_any(requirement->project, framework->aliases))
            requirement->project = framework->name;
    }
    if (replacement) {
        project_note(project, &project->changed, dependency->place, "%s becomes %s: %s",
                     requirement->project, json_text(replacement),
                     json_text(json_next(replacement)));
        /* The stub called sklearn has version numbers of its own. */
        if (text_equal(requirement->project, "sklearn"))
            requirement->specifier = "";
        requirement->project = json_text(replacement);
    } else if (local && (text_after(local, "+cu") || text_after(local, "+cpu"))) {
        project_note(project, &project->changed, dependency->place,
                     "%s loses '%s': PyPI has one build of each version", requirement->project,
                     local);
        requirement->specifier = arena_slice(project->arena, requirement->specifier,
                                             (size_t)(local - requirement->specifier));
    }
}

/* Returns false if the dependency is left out. */
static bool translate(const struct translation *translation, struct dependency *dependency)
{
    const char *name = pypi_project(translation->project->arena, dependency->requirement.project);
    if (dependency->kind == DEPENDENCY_CONDA) {
        if (is_left_out(translation, dependency, name))
            return false;
        move_to_pip(translation, dependency, name);
    }
    if (dependency->kind != DEPENDENCY_PIP && dependency->kind != DEPENDENCY_CONSTRAINT)
        return true;
    dependency->requirement.project =
        pypi_project(translation->project->arena, dependency->requirement.project);
    if (is_left_out(translation, dependency, name))
        return false;
    rename_project(translation, dependency);
    return true;
}

int project_translate(struct project *project, struct error *err)
{
    struct json *table = NULL;
    if (json_parse(project->arena, "names.json", embedded_find("table/names.json"), &table, err) <
        0)
        return -1;
    struct translation translation = { .project = project, .table = table };
    struct dependencies kept = { 0 };
    if (list_known_wheels(&translation, err) < 0)
        return -1;
    LIST_EACH (dependency, &project->dependencies) {
        if (translate(&translation, dependency))
            LIST_ADD(project->arena, &kept, dependency);
    }
    project->dependencies = kept;
    return 0;
}
