#include "draft/evidence.h"

#include "common/versions.h"
#include "packaging/modules_table.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"

/* These weigh the signs of which framework does a project's real work. */
enum {
    FOR_THE_GPU = 400, /* It is asked for in its GPU build. */
    NAMED = 100,
    NAMED_IN_PASSING = 30, /* It is asked for in its CPU build, or another one often brings it. */
    IMPLIED = 20,
    IMPORTED = 200 /* This is shared out by the number of files that import each. */
};

struct signs {
    int weight;
    bool is_named;
    const struct dependency *implier;
};

bool evidence_implies(const char *package, const struct framework *framework)
{
    return names_table_matches(json_get(json_get(names_table_load(), "implies"), framework->name),
                               package);
}

bool evidence_is_companion(const char *package, const struct framework *framework)
{
    return json_get(json_get(json_get(names_table_load(), "silent_companions"), framework->name),
                    package) != NULL;
}

static int weigh_line(const struct dependency *dependency, const struct framework *framework)
{
    const struct requirement *line = &dependency->requirement;
    if (text_ends(line->project, "-gpu") || strstr(line->extras, "cuda"))
        return FOR_THE_GPU;
    if (text_ends(line->project, "-cpu") || strstr(line->extras, "cpu") ||
        framework->is_often_a_dependency || dependency->is_inferred)
        return NAMED_IN_PASSING;
    return NAMED;
}

static bool is_sign(struct arena *arena, const char *package)
{
    const char *name = pypi_project(arena, package);
    bool is_found = framework_of_project(name) || framework_of_package(name);
    for (const struct framework *framework = frameworks; framework->name; framework++)
        is_found |= evidence_implies(name, framework);
    return is_found;
}

bool evidence_has_framework(const struct project *project)
{
    struct arena *arena = project->arena;
    bool is_found = project->code.frameworks.count > 0;
    LIST_EACH (dependency, &project->dependencies) {
        if (dependency->kind != DEPENDENCY_CONSTRAINT && dependency->kind != DEPENDENCY_OMIT)
            is_found |= is_sign(arena, dependency->requirement.project);
    }
    LIST_EACH (mention, &project->mentions) {
        if (project->has_no_list && mention->instructed_by && !mention->is_optional)
            is_found |= is_sign(arena, mention->dependency->requirement.project);
    }
    LIST_EACH (use, &project->code.used) {
        const char *name = modules_table_find(arena, use->module).project;
        is_found |= name && is_sign(arena, name);
    }
    return is_found;
}

static struct signs weigh(const struct project *project, const struct framework *framework)
{
    struct signs signs = { 0 };
    int named = 0;
    LIST_EACH (dependency, &project->dependencies) {
        const struct requirement *line = &dependency->requirement;
        if (dependency->kind != DEPENDENCY_PIP && dependency->kind != DEPENDENCY_CONDA &&
            dependency->kind != DEPENDENCY_FILE)
            continue;
        if (framework_of_project(line->project) == framework) {
            int own = weigh_line(dependency, framework);
            named = own > named ? own : named;
        } else if (evidence_implies(line->project, framework)) {
            signs.implier = signs.implier ? signs.implier : dependency;
            signs.weight += signs.weight < 2 * IMPLIED ? IMPLIED : 0;
        }
    }
    signs.is_named = named > 0;
    signs.weight += framework->is_often_a_dependency && named == NAMED_IN_PASSING && signs.implier
                        ? NAMED + IMPLIED
                        : named;
    size_t files = 0;
    LIST_EACH (name, &project->code.frameworks)
        files += text_equal(name, framework->name);
    signs.weight += files ? (int)(IMPORTED * files / project->code.frameworks.count) + 1 : 0;
    return signs;
}

const struct framework *evidence_framework(struct project *project)
{
    /* The default must have CUDA on the platform. */
    const struct framework *chosen =
        project->platform == &platform_aarch64 ? framework_named("torch") : frameworks;
    struct signs best = { 0 };
    /* In a tie the later one wins, because TensorFlow is often there only to read data. */
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        struct signs signs = weigh(project, framework);
        if (signs.weight > 0 && signs.weight >= best.weight) {
            chosen = framework;
            best = signs;
        }
    }
    size_t packages = 0;
    LIST_EACH (dependency, &project->dependencies)
        packages += !dependency_is_option(dependency);
    if (best.is_named || packages == 0)
        return chosen;
    if (texts_have(&project->code.frameworks, chosen->name)) {
        project_note(project, &project->reasons, "framework", "%s, because the code imports it",
                     chosen->title);
        return chosen;
    }
    const char *cause = best.implier
                            ? arena_format(project->arena, "%s (%s) works with it",
                                           best.implier->requirement.project, best.implier->place)
                            : "it is the default";
    project_note(project, &project->warnings, "framework",
                 "%s is a guess, because no file names it and %s; --tensorflow, --torch, --jax or "
                 "--no-framework settles it",
                 chosen->title, cause);
    return chosen;
}

/* names.json explains `releases`. */
static const char *limit_for(struct arena *arena, const struct json *releases, const char *version)
{
    const struct json *found = NULL;
    JSON_EACH (release, releases)
        found = version_compare(json_key(release), version) <= 0 ? release : found;
    const char *limit = json_text(found);
    if (text_equal(limit, "="))
        return arena_format(arena, "==%s", version);
    if (!limit || !text_ends(limit, "+"))
        return limit;
    return arena_format(arena, "==%d.%d.*", version_part(limit, 0),
                        version_part(limit, 1) + version_part(version, 1) -
                            version_part(json_key(found), 1));
}

static struct dependency *hint(struct arena *arena, const struct framework *framework,
                               const char *place, const char *limit)
{
    return ARENA_NEW(arena, struct dependency, DEPENDENCY_PIP, place,
                     { framework->name, "", .specifier = limit }, .is_hint = true);
}

struct dependency *evidence_mention(const struct project *project,
                                    const struct framework *framework)
{
    LIST_EACH (dependency, &project->dependencies) {
        if (framework_of_project(dependency->requirement.project) == framework &&
            *dependency->requirement.specifier)
            return NULL;
    }
    LIST_EACH (mention, &project->mentions) {
        struct dependency *line = mention->dependency;
        if (framework_of_project(line->requirement.project) == framework &&
            *line->requirement.specifier)
            return line->is_given_up ? NULL : line;
    }
    return NULL;
}

struct dependencies evidence_limits(const struct project *project,
                                    const struct framework *framework)
{
    struct arena *arena = project->arena;
    const struct json *companions =
        json_get(json_get(names_table_load(), "silent_companions"), framework->name);
    struct dependencies limits = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        const struct requirement *line = &dependency->requirement;
        const char *pinned =
            strchr(line->specifier, ',')
                ? NULL
                : text_after(line->specifier,
                             line->specifier[0] == '~' && text_matches(line->specifier, "*.*.*")
                                 ? "~="
                                 : "==");
        const char *limit =
            pinned ? limit_for(arena, json_get(companions, line->project),
                               arena_slice(arena, pinned, strspn(pinned, "0123456789.*")))
                   : NULL;
        if (!limit)
            continue;
        LIST_ADD(arena, &limits,
                 hint(arena, framework,
                      arena_format(arena, "%s%s at %s", line->project, line->specifier,
                                   dependency->place),
                      limit));
        limits.items[limits.count - 1]->serves = line->project;
    }
    if (project->code.tensorflow_1 && text_equal(framework->name, "tensorflow"))
        LIST_ADD(arena, &limits, hint(arena, framework, project->code.tensorflow_1, "<2"));
    const struct dependency *mentioned = evidence_mention(project, framework);
    if (mentioned) {
        struct dependency *limit =
            hint(arena, framework, mentioned->place, mentioned->requirement.specifier);
        limit->is_inferred = true;
        LIST_ADD(arena, &limits, limit);
    }
    return limits;
}
