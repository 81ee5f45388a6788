#include "draft/lists.h"

#include "common/versions.h"
#include "draft/inferred.h"
#include "draft/neighbours.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "recipe/stacks.h"
#include "tables/nvidia.h"

static bool holds_for(const struct draft_lists *lists, const struct dependency *dependency)
{
    return !lists->python ||
           marker_holds(dependency->requirement.marker, lists->platform, lists->python);
}

static void remove_project(struct arena *arena, struct texts *list, const char *project_name)
{
    struct texts rest = { 0 };
    LIST_EACH (item, list) {
        if (!text_equal(pypi_project(arena, item), project_name))
            LIST_ADD(arena, &rest, item);
    }
    *list = rest;
}

/* A line that names a project replaces the base's lines on it, so those are repeated: a plain
 * "numpy" must not undo "numpy<2". They give way only to a version that the user pins. */
static void add_requirement(const struct draft *draft, const struct dependency *dependency,
                            const struct texts *inherited, struct texts *list)
{
    struct project *project = draft->project;
    struct arena *arena = project->arena;
    const char *text = requirement_print(arena, &dependency->requirement),
               *exact = requirement_exact(&dependency->requirement);
    bool limited = false;
    LIST_EACH (line, inherited) {
        auto_arena struct arena *scratch = arena_new();
        struct requirement limit;
        if (!text_equal(pypi_project(scratch, line), dependency->requirement.project) ||
            requirement_parse(arena, line, &limit, IGNORE_ERROR) < 0)
            continue;
        if (!exact || requirement_allows(&limit, exact)) {
            LIST_ADD(arena, list, line);
            limited = true;
            continue;
        }
        project_note(project, &project->changed, dependency->place,
                     "%s replaces %s, which is known to work", text, line);
        remove_project(arena, list, limit.project);
    }
    if (!limited || !text_equal(text, dependency->requirement.project))
        LIST_ADD(arena, list, text);
}

static int add_python(const struct draft *draft, const struct dependency *dependency,
                      const char *python, struct error *err)
{
    struct project *project = draft->project;
    if (python && pins_allow_python(dependency, python))
        return 0;
    if (!draft->python)
        return error_set(err, "%s asks for Python %s, but %s has %s; remove that, or give --python",
                         dependency->place, dependency->requirement.specifier, draft->base->name,
                         python ? python : "none");
    project_note(project, &project->changed, dependency->place, "Python %s gives way to --python",
                 dependency->requirement.specifier);
    return 0;
}

static int check_framework(const struct draft *draft, const struct dependency *dependency,
                           struct recipe_framework framework, struct error *err)
{
    if (draft->version || dependency->is_hint ||
        requirement_allows(&dependency->requirement, framework.version))
        return 0;
    return error_set(err,
                     "%s asks for %s, but %s has %s and the CUDA that goes with it; 'tfbundle new "
                     "NAME --%s VERSION' starts from another",
                     dependency->place,
                     requirement_print(draft->project->arena, &dependency->requirement),
                     draft->base->name, framework.version, framework.name);
}

/* A bundle has one CUDA, and that is the stack's. */
static void take_second_framework(struct project *project, const struct framework *first,
                                  const struct framework *second, struct dependency *dependency)
{
    struct requirement *line = &dependency->requirement;
    bool has_cpu_build =
        second->aliases[0] &&
        (!requirement_exact(line) || version_compare(requirement_exact(line), "1.15") >= 0);
    line->project = has_cpu_build ? second->aliases[0] : second->name;
    line->extras = "";
    if (dependency->kind == DEPENDENCY_PIP)
        project_note(project, &project->warnings, dependency->place,
                     second->builds
                         ? "%s gets the GPU. %s brings its own CUDA libraries, which are not "
                           "checked; --%s puts it first"
                         : "%s gets the GPU, and %s computes on the CPU; --%s turns that round",
                     first->title, second->title, second->name);
}

/* Returns true if the stack's framework takes the place of this line. */
static bool is_part_of_stack(const struct draft *draft, const struct draft_lists *lists,
                             const struct dependency *dependency)
{
    const char *name = dependency->requirement.project,
               *version = draft->version ? draft->version : lists->framework.version;
    const struct framework *owner = framework_of_package(name);
    if (!owner || !lists->framework.name || !text_matches_any(name, owner->compiled))
        return false;
    bool is_own = text_equal(owner->name, lists->framework.name);
    if (!is_own && text_equal(name, owner->compiled[0]))
        return false;
    if (!is_own || !requirement_allows(&dependency->requirement, version))
        project_note(draft->project, &draft->project->left_out, dependency->place, "%s%s: %s", name,
                     dependency->requirement.specifier,
                     is_own ? "the framework brings the one that suits it"
                            : "another framework gets the GPU");
    return true;
}

/* A build such as +cu118 exists only on an index of its makers. */
static void drop_build(const struct draft *draft, const struct draft_lists *lists,
                       struct dependency *dependency)
{
    struct requirement *line = &dependency->requirement;
    const char *build = strchr(line->specifier, '+');
    if (!build ||
        !(text_after(build, "+cpu") || text_after(build, "+rocm") || text_after(build, "+xpu") ||
          (text_after(build, "+cu") &&
           lists->indexes.count + lists->links.count + lists->sources.count == 0)))
        return;
    project_note(draft->project, &draft->project->changed, dependency->place,
                 "%s loses '%s': PyPI has one build of each version", line->project, build);
    line->specifier =
        arena_slice(draft->project->arena, line->specifier, (size_t)(build - line->specifier));
}

/* A lock's version of a package overrules the stack's limit on it, as a pin does. */
static bool contradicts(struct arena *arena, const struct texts *lines,
                        const struct requirement *constraint)
{
    const char *exact = requirement_exact(constraint);
    LIST_EACH (line, lines) {
        struct requirement limit;
        if (exact && requirement_parse(arena, line, &limit, IGNORE_ERROR) == 0 &&
            text_equal(limit.project, constraint->project) && !requirement_allows(&limit, exact))
            return true;
    }
    return false;
}

/* Returns true if conda-forge's build takes the place of this line. */
static bool is_from_conda(const struct draft *draft, const struct dependency *dependency)
{
    struct project *project = draft->project;
    const struct requirement *line = &dependency->requirement;
    LIST_EACH (spec, &draft->from_conda) {
        if (!text_equal(pypi_project(project->arena, spec), line->project))
            continue;
        project_note(project, &project->changed, dependency->place,
                     "%s%s becomes conda-forge's %s, which has the framework's C++ ABI",
                     line->project, line->specifier, spec);
        return true;
    }
    return false;
}

static void free_pin(const struct draft *draft, struct dependency *dependency)
{
    struct requirement *line = &dependency->requirement;
    if (!texts_have(&draft->freed, line->project) || dependency_is_option(dependency))
        return;
    project_note(draft->project, &draft->project->changed, dependency->place,
                 "%s%s loses its version, which goes with another release of the framework",
                 line->project, line->specifier);
    line->specifier = "";
}

static int add_package(const struct draft *draft, struct dependency dependency,
                       struct draft_lists *lists, struct error *err)
{
    struct arena *arena = draft->project->arena;
    const struct recipe *base = draft->base;
    const struct framework *first = framework_named(lists->framework.name),
                           *own = framework_of_project(dependency.requirement.project);
    bool holds = holds_for(lists, &dependency);
    if ((!holds && (own || dependency.kind == DEPENDENCY_CONSTRAINT)) ||
        is_part_of_stack(draft, lists, &dependency) || is_from_conda(draft, &dependency))
        return 0;
    free_pin(draft, &dependency);
    /* An override also replaces the stack's own line, so it must name the stack's release. */
    if (own && own == first && dependency.kind == DEPENDENCY_OVERRIDE)
        LIST_ADD(arena, &lists->overrides,
                 arena_format(arena, "%s==%s", dependency.requirement.project,
                              draft->version ? draft->version : lists->framework.version));
    if (own && own == first)
        return check_framework(draft, &dependency, lists->framework, err);
    if (own && first) {
        take_second_framework(draft->project, first, own, &dependency);
        lists->has_two_frameworks = true;
    }
    drop_build(draft, lists, &dependency);
    if (dependency.kind == DEPENDENCY_OVERRIDE)
        LIST_ADD(arena, &lists->overrides, requirement_print(arena, &dependency.requirement));
    else if (!holds)
        add_requirement(draft, &dependency, &(struct texts){ 0 }, &lists->pip);
    else if (dependency.kind == DEPENDENCY_PIP ||
             contradicts(arena, &base->pip, &dependency.requirement))
        add_requirement(draft, &dependency, &base->pip, &lists->pip);
    else
        add_requirement(draft, &dependency, &base->constraints, &lists->constraints);
    return 0;
}

static int add_dependency(const struct draft *draft, struct dependency *dependency,
                          struct draft_lists *lists, struct error *err)
{
    struct arena *arena = draft->project->arena;
    const char *name = dependency->requirement.project;
    if (dependency->is_held || dependency->is_given_up)
        return 0;
    if (pins_is_python(dependency))
        return add_python(draft, dependency, lists->python, err);
    if (dependency->kind == DEPENDENCY_PIP || dependency->kind == DEPENDENCY_CONSTRAINT ||
        dependency->kind == DEPENDENCY_OVERRIDE)
        return add_package(draft, *dependency, lists, err);
    if (dependency->kind == DEPENDENCY_CONDA)
        LIST_ADD(arena, &lists->conda, dependency->conda_spec);
    if (dependency->kind == DEPENDENCY_FROM_SOURCE)
        LIST_ADD(arena, &lists->sdists, name);
    if (dependency->kind == DEPENDENCY_OMIT)
        LIST_ADD(arena, &lists->omitted, name);
    if (dependency->kind == DEPENDENCY_FILE && holds_for(lists, dependency) &&
        !recipe_find_file(&(struct recipe){ .files = lists->files }, name))
        LIST_ADD(arena, &lists->files, &dependency->file);
    return 0;
}

/* Old code needs the setuptools of its time, and any may need pkg_resources, which 82 lacks. */
static void add_setuptools(const struct draft *draft, struct draft_lists *lists)
{
    struct arena *arena = draft->project->arena;
    bool is_needed = draft->as_of || inferred_is_imported(draft->project, "pkg_resources"),
         is_free = true;
    LIST_EACH (dependency, &draft->project->dependencies) {
        const struct requirement *line = &dependency->requirement;
        bool is_setuptools = text_equal(line->project, "setuptools");
        is_needed |= dependency->file.folder || dependency->file.git ||
                     (is_setuptools && dependency->kind == DEPENDENCY_PIP && !dependency->is_held);
        is_free &= !is_setuptools || (!requirement_exact(line) && requirement_allows(line, "80.9"));
    }
    LIST_EACH (line, &draft->base->pip)
        is_free &= !text_equal(pypi_project(arena, line), "setuptools");
    if (is_needed && is_free)
        LIST_ADD(arena, &lists->pip, "setuptools<81");
}

static const char *build_name(struct arena *arena, const char *cuda)
{
    return arena_format(arena, "cu%d%d", version_part(cuda, 0), version_part(cuda, 1));
}

/* The stack brings NVIDIA's libraries, and no build for another CUDA may stay tied to its index. */
static void add_source(const struct draft *draft, const struct dependency *index,
                       struct draft_lists *lists)
{
    struct arena *arena = draft->project->arena;
    const char *url = index->requirement.url, *build = stacks_cuda_of_build(arena, url),
               *cuda = draft->cuda ? draft->cuda : draft->base->cuda;
    if (lists->framework.name && nvidia_component_of(index->serves, true))
        return;
    if (cuda && build && !text_equal(build, cuda) && strstr(url, "/whl/cu")) {
        project_note(draft->project, &draft->project->changed, index->place,
                     "%s does not come from %s, because the stack has CUDA %s", index->serves, url,
                     cuda);
        return;
    }
    LIST_EACH (source, &lists->sources) {
        if (text_equal(source->key, index->serves))
            return;
    }
    LIST_ADD(arena, &lists->sources, ARENA_NEW(arena, struct pair, index->serves, url));
}

static void start_indexes(const struct draft *draft, struct draft_lists *lists)
{
    struct project *project = draft->project;
    bool has_builds = false;
    LIST_EACH (dependency, &project->dependencies) {
        const char *url = dependency->requirement.url, *name = dependency->serves;
        if ((dependency->kind != DEPENDENCY_INDEX && dependency->kind != DEPENDENCY_LINKS) ||
            !holds_for(lists, dependency))
            continue;
        if (name)
            add_source(draft, dependency, lists);
        else if (dependency->kind == DEPENDENCY_LINKS)
            LIST_ADD(project->arena, &lists->links, url);
        else if (!text_equal(url, project->default_index))
            LIST_ADD(project->arena, &lists->indexes, url);
        if (!name || (text_equal(name, lists->framework.name) && strstr(url, "://")))
            has_builds |= !stacks_cuda_of_build(project->arena, url) ||
                          text_equal(stacks_cuda_of_build(project->arena, url), draft->cuda);
    }
    LIST_ADD(project->arena, &lists->indexes, project->default_index);
    if (!draft->cuda || has_builds)
        return;
    const char *index =
        arena_format(project->arena, "%s/%s", framework_named(lists->framework.name)->builds,
                     build_name(project->arena, draft->cuda));
    struct texts others = lists->indexes;
    lists->indexes = texts_split(project->arena, index, " ");
    LIST_EXTEND(project->arena, &lists->indexes, &others);
    project_note(project, &project->reasons, "index",
                 "the build for CUDA %s is not on PyPI, so it comes from %s", draft->cuda, index);
}

static void start_lists(const struct draft *draft, struct draft_lists *lists)
{
    struct arena *arena = draft->project->arena;
    struct recipe_framework framework = lists->framework = pins_framework_of(arena, draft->base);
    JSON_EACH (spec, json_get(draft->document, "conda"))
        LIST_ADD(arena, &lists->conda, json_text(spec));
    JSON_EACH (line, json_get(draft->document, "pip"))
        LIST_ADD(arena, &lists->pip, json_text(line));
    if (draft->python && !text_equal(draft->python, pins_python_of(arena, draft->base))) {
        remove_project(arena, &lists->conda, "python");
        LIST_ADD(arena, &lists->conda, arena_format(arena, "python=%s", draft->python));
    }
    lists->python = draft->python ? draft->python : pins_python_of(arena, draft->base);
    start_indexes(draft, lists);
    if (draft->from_conda.count) {
        remove_project(arena, &lists->pip, framework.name);
        LIST_EXTEND(arena, &lists->conda, &draft->from_conda);
    } else if (draft->version && framework.requirement &&
               (draft->cuda || !text_equal(draft->version, framework.version))) {
        remove_project(arena, &lists->pip, pypi_project(arena, framework.requirement));
        LIST_ADD(arena, &lists->pip,
                 arena_format(arena, "%.*s==%s%s%s", (int)strcspn(framework.requirement, "="),
                              framework.requirement, draft->version, draft->cuda ? "+" : "",
                              draft->cuda ? build_name(arena, draft->cuda) : ""));
    }
}

int draft_fill_lists(const struct draft *draft, struct draft_lists *lists, struct error *err)
{
    lists->platform = draft->project->platform;
    start_lists(draft, lists);
    LIST_EACH (dependency, &draft->project->dependencies) {
        if (add_dependency(draft, dependency, lists, err) < 0)
            return -1;
    }
    add_setuptools(draft, lists);
    neighbours_serve(draft, lists);
    return 0;
}
