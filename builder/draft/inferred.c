#include "draft/inferred.h"

#include "common/versions.h"
#include "draft/names.h"
#include "draft/pins.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"
#include "tables/framework.h"

/* Gives the mentions a bundle's names, and drops those that a bundle must not take. */
static void translate_mentions(struct project *project, bool has_stack)
{
    struct arena *arena = project->arena;
    struct project apart = { .arena = arena };
    struct mentions kept = { 0 };
    LIST_EACH (mention, &project->mentions) {
        struct dependency *dependency = mention->dependency;
        const char *version =
            dependency->requirement.specifier + strspn(dependency->requirement.specifier, "=");
        if (pins_is_python(dependency) && !project->python && text_matches(version, "3.[0-9]*"))
            project->python = pins_release_of(arena, version);
        if (!pins_is_python(dependency) && project_translate_one(&apart, has_stack, dependency) &&
            !texts_have(&project->own_names, pypi_project(arena, dependency->requirement.project)))
            LIST_ADD(arena, &kept, mention);
    }
    project->mentions = kept;
    if (project->has_no_list && !project->cuda) {
        project->cuda = apart.cuda;
        project->cuda_pin = apart.cuda_pin;
    }
}

static const char *name_of(struct arena *arena, const struct mention *mention)
{
    return pypi_project(arena, mention->dependency->requirement.project);
}

static bool can_be_taken(struct arena *arena, const struct mention *mention)
{
    return !mention->remedy && !modules_table_find(arena, name_of(arena, mention)).elsewhere;
}

/* A mention limits the framework only as a hint; see evidence.h. */
static struct dependency *take(struct project *project, const struct dependency *mentioned)
{
    struct dependency *dependency = arena_duplicate(project->arena, mentioned, sizeof(*mentioned));
    if (framework_of_project(dependency->requirement.project))
        dependency->requirement.specifier = "";
    LIST_ADD(project->arena, &project->dependencies, dependency);
    return dependency;
}

struct texts inferred_list_declared(const struct project *project)
{
    struct texts names = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        bool installs = dependency->kind == DEPENDENCY_PIP ||
                        dependency->kind == DEPENDENCY_CONDA || dependency->kind == DEPENDENCY_FILE;
        if (installs && !dependency->is_held && !dependency->is_given_up)
            LIST_ADD(project->arena, &names,
                     pypi_project(project->arena, dependency->requirement.project));
    }
    return names;
}

static void follow_instructions(struct project *project, bool has_stack)
{
    struct arena *arena = project->arena;
    struct texts present = inferred_list_declared(project), sources = { 0 };
    LIST_EACH (mention, &project->mentions) {
        const char *name = name_of(arena, mention), *place = mention->dependency->place;
        if (mention->url)
            project_note(project, &project->left_out, place,
                         "%s: a URL that stands only in an instruction is not used", mention->url);
        if (!project->has_no_list || !mention->instructed_by || mention->is_optional ||
            texts_have(&present, name) || (!has_stack && framework_of_project(name)))
            continue;
        LIST_ADD(arena, &present, name);
        if (can_be_taken(arena, mention)) {
            take(project, mention->dependency);
            LIST_ADD(arena, &sources, mention->instructed_by);
        } else if (mention->remedy) {
            project_note(project, &project->left_out, place, "%s, which needs that URL; %s adds it",
                         name, mention->remedy);
        }
    }
    sources = texts_distinct(arena, &sources);
    if (sources.count)
        project_note(project, &project->reasons, "files",
                     "there is no list of packages, so they come from %s, and from the imports",
                     texts_join(arena, &sources, ", "));
    else if (project->has_no_list)
        project_note(project, &project->reasons, "files",
                     "there is no list of packages, so they come from the imports");
}

/* Python is held below the release that lost the module, unless the project asks for a later one.
 */
static void keep_standard_module(struct project *project, const struct used_module *use,
                                 const char *removed_in)
{
    struct arena *arena = project->arena;
    const char *last = arena_format(arena, "3.%d", version_part(removed_in, 1) - 1);
    if (text_equal(removed_in, "3.0")) {
        project_note(project, &project->warnings, use->place,
                     "%s is a module of Python 2, and bundles have Python 3; port that import",
                     use->module);
        return;
    }
    LIST_EACH (dependency, &project->dependencies) {
        if (pins_is_python(dependency) && !pins_allow_python(dependency, last))
            return;
    }
    project_add(
        project, DEPENDENCY_PIP, use->place,
        (struct requirement){ "python", "", .specifier = arena_format(arena, "<%s", removed_in) });
}

/* One that gives a version says more than an earlier one that does not. */
static const struct mention *find_mention(const struct project *project,
                                          const struct module_source *source)
{
    const struct mention *first = NULL;
    LIST_EACH (mention, &project->mentions) {
        if (!modules_table_provides(name_of(project->arena, mention), source))
            continue;
        if (*mention->dependency->requirement.specifier)
            return mention;
        first = first ? first : mention;
    }
    return first;
}

static struct needed_module *need(struct project *project, const struct used_module *use,
                                  struct module_source source)
{
    struct arena *arena = project->arena;
    struct needed_module *needed = ARENA_NEW(arena, struct needed_module, source, use,
                                             .mention = find_mention(project, &source));
    const struct mention *mention = needed->mention;
    if (use->package || (mention && !can_be_taken(arena, mention)))
        return needed;
    if (mention)
        needed->dependency = take(project, mention->dependency);
    else if (source.project)
        needed->dependency =
            take(project, &(struct dependency){ DEPENDENCY_PIP,
                                                use->place,
                                                { source.project, "", .specifier = "" },
                                                .is_inferred = true });
    if (needed->dependency)
        needed->dependency->is_held = true;
    return needed;
}

/* Colab's own module exists nowhere else. */
static bool is_third_party(struct arena *arena, const struct used_module *use)
{
    return !modules_table_find(arena, use->module).is_standard &&
           !text_after(use->module, "google.colab");
}

struct needed_modules inferred_add(struct project *project, bool has_stack)
{
    struct arena *arena = project->arena;
    struct needed_modules needed = { 0 };
    struct map seen = { 0 };
    translate_mentions(project, has_stack);
    follow_instructions(project, has_stack);
    struct texts declared = inferred_list_declared(project), omitted = { 0 };
    LIST_EACH (dependency, &project->dependencies) {
        if (dependency->kind == DEPENDENCY_OMIT && dependency_is_option(dependency))
            LIST_ADD(arena, &omitted, dependency->requirement.project);
    }
    LIST_EACH (use, &project->code.used) {
        const char *first = use->names.count ? use->names.items[0] : "";
        struct module_source source =
            modules_table_find(arena, arena_format(arena, "%s.%s", use->module, first));
        if (map_get(&seen, source.module))
            continue;
        map_put(arena, &seen, source.module, use);
        if (source.removed_in)
            keep_standard_module(project, use, source.removed_in);
        if (is_third_party(arena, use) && !modules_table_is_provided(&declared, &source) &&
            !modules_table_is_provided(&omitted, &source) &&
            (has_stack || !framework_named(source.module)))
            LIST_ADD(arena, &needed, need(project, use, source));
    }
    project_settle_duplicates(project);
    return needed;
}

void inferred_hold(const struct needed_modules *needed)
{
    LIST_EACH (module, needed) {
        if (module->dependency)
            module->dependency->is_held = true;
    }
}

bool inferred_release(const struct needed_modules *needed, const struct texts *present)
{
    bool is_changed = false;
    LIST_EACH (module, needed) {
        struct dependency *dependency = module->dependency;
        if (dependency && !dependency->is_held)
            continue;
        module->is_provided = modules_table_is_provided(present, &module->source);
        if (dependency && !module->is_provided) {
            dependency->is_held = false;
            is_changed = true;
        }
    }
    return is_changed;
}

static const char *describe_remedy(struct arena *arena, const struct needed_module *needed)
{
    const struct mention *mention = needed->mention;
    if (needed->use->package)
        return arena_format(
            arena, "The project carries it; to install that: --with %s",
            path_for_shell(arena, arena_format(arena, "%s/", needed->use->package)));
    if (needed->source.elsewhere)
        return arena_format(arena, "%s is not on PyPI; to take it from its source: --with %s",
                            needed->source.maker, path_for_shell(arena, needed->source.elsewhere));
    if (mention && mention->remedy)
        return arena_format(arena, "%s names it; to take that: %s", mention->dependency->place,
                            mention->remedy);
    return arena_format(arena, "If PyPI's project of that name is the one, add: --with %s",
                        pypi_project(arena, needed->source.module));
}

void inferred_explain(struct project *project, const struct needed_modules *needed)
{
    struct arena *arena = project->arena;
    LIST_EACH (module, needed) {
        const struct dependency *added = module->dependency;
        const char *place = module->use->place, *name = module->source.module;
        if (module->is_provided || (added && (added->is_held || added->is_given_up)))
            continue;
        if (!added)
            project_note(project, &project->warnings, place,
                         "no package is known to provide the module %s. %s", name,
                         describe_remedy(arena, module));
        else if (!framework_of_project(added->requirement.project))
            project_note(project, &project->changed, place, "%s is added for the module %s%s%s",
                         requirement_print(arena, &added->requirement), name,
                         module->mention ? ", as in " : "", module->mention ? added->place : "");
    }
}

struct texts inferred_list_imports(const struct project *project)
{
    struct arena *arena = project->arena;
    struct texts modules = { 0 }, statements = { 0 };
    struct map names_of = { 0 };
    LIST_EACH (use, &project->code.used) {
        if (!is_third_party(arena, use))
            continue;
        struct texts *names = map_get(&names_of, use->module);
        if (!names) {
            map_put(arena, &names_of, use->module, names = arena_alloc(arena, sizeof(*names)));
            LIST_ADD(arena, &modules, use->module);
        }
        LIST_EACH (name, &use->names)
            LIST_ADD(arena, names, text_is_word(name, "_") ? name : NULL);
    }
    texts_sort(&modules);
    LIST_EACH (module, &modules) {
        struct texts names = texts_distinct(arena, map_get(&names_of, module));
        texts_sort(&names);
        const char *statement = arena_format(arena, "import %s", module);
        if (names.count)
            statement =
                arena_format(arena, "from %s import %s", module, texts_join(arena, &names, ", "));
        if (recipe_is_import(statement))
            LIST_ADD(arena, &statements, statement);
    }
    return statements;
}

bool inferred_is_imported(const struct project *project, const char *module)
{
    LIST_EACH (use, &project->code.used) {
        const char *below = text_after(use->module, module),
                   *rest = text_after(module, use->module);
        if ((below && (!*below || *below == '.')) ||
            (rest && *rest == '.' && texts_have(&use->names, rest + 1)))
            return true;
    }
    return false;
}
