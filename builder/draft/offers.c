#include "draft/offers.h"

#include <time.h>

#include "draft/evidence.h"
#include "draft/inferred.h"
#include "draft/pins.h"

/* Returns what follows the name in the record's requirement of that package, or "". */
static const char *limit_on(const struct json *record, const char *name)
{
    JSON_EACH (need, json_get(record, "depends")) {
        const char *rest = json_text(need) ? text_after(json_text(need), name) : NULL;
        if (rest && *rest == ' ')
            return rest + 1;
    }
    return "";
}

/* Early records set no lower limit on the framework, so their day has to tell. */
static bool goes_with(const struct json *record, const struct stack *stack)
{
    const char *limit = limit_on(record, stack->framework->conda[0]);
    limit += strspn(limit, ">=");
    if (text_matches(limit, "[0-9]*"))
        return version_range_holds((struct version_range){ stack->version, stack->version }, limit);
    struct tm released = { 0 };
    strptime(stack->released, "%F", &released);
    return json_count(json_get(record, "timestamp")) >= timegm(&released);
}

/* With NULL for `versions`, any version that goes with the stack will do. */
static bool has_record(const struct offers *offers, const struct stack *stack, const char *name,
                       const char *versions, const char *python)
{
    const struct json *records = map_get(&offers->conda, name);
    JSON_EACH (record, records) {
        if (text_equal(json_get_text(record, "name"), name) &&
            text_matches(json_get_text(record, "build"), stack->conda_build) &&
            version_range_holds((struct version_range){ python, python },
                                limit_on(record, "python_abi")) &&
            (versions ? text_matches(json_get_text(record, "version"), versions)
                      : goes_with(record, stack)))
            return true;
    }
    return !records;
}

/* conda-forge may have skipped a patch of an extension. */
static const char *patches_of(struct arena *arena, const char *version)
{
    return arena_format(arena, "%s.*", pins_release_of(arena, version));
}

bool offers_have(const struct offers *offers, const struct stack *stack, const char *version,
                 const char *python)
{
    if (!stack->conda_build)
        return true;
    auto_arena struct arena *arena = arena_new();
    const struct pairs *extensions = map_get(&offers->extensions, stack->version);
    for (size_t i = 0; extensions && i < extensions->count; i++) {
        const struct pair *extension = extensions->items[i];
        if (!has_record(offers, stack, extension->key, patches_of(arena, extension->value), python))
            return false;
    }
    LIST_EACH (name, &offers->companions) {
        if (!extensions && !has_record(offers, stack, name, NULL, python))
            return false;
    }
    return has_record(offers, stack, stack->framework->conda[0], version, python);
}

struct texts offers_list_companions(const struct project *project,
                                    const struct framework *framework)
{
    struct texts names = { 0 }, declared = inferred_list_declared(project);
    LIST_EACH (name, &declared) {
        if (evidence_is_companion(name, framework))
            LIST_ADD(project->arena, &names, name);
    }
    return names;
}

struct texts offers_list_specs(const struct offers *offers, const struct project *project,
                               const struct stack *stack, const char *version)
{
    struct arena *arena = project->arena;
    const struct pairs *extensions = map_get(&offers->extensions, stack->version);
    struct texts specs = { 0 }, declared = offers_list_companions(project, stack->framework);
    LIST_ADD(
        arena, &specs,
        arena_format(arena, "%s=%s=%s", stack->framework->conda[0], version, stack->conda_build));
    for (size_t i = 0; extensions && i < extensions->count; i++)
        LIST_ADD(arena, &specs,
                 arena_format(arena, "%s=%s=%s", extensions->items[i]->key,
                              patches_of(arena, extensions->items[i]->value), stack->conda_build));
    LIST_EACH (name, &declared) {
        if (!extensions)
            LIST_ADD(arena, &specs, arena_format(arena, "%s=*=%s", name, stack->conda_build));
    }
    return specs;
}
