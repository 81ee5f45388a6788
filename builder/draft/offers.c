#include "draft/offers.h"

#include "draft/evidence.h"
#include "draft/inferred.h"
#include "draft/pins.h"

static bool has_record(const struct offers *offers, const struct stack *stack, const char *name,
                       const char *versions, const char *python)
{
    const struct json *records = map_get(&offers->conda, name);
    auto_free char *abi = text_format("python_abi %s.*", python);
    JSON_EACH (record, records) {
        bool is_for_python = false;
        JSON_EACH (need, json_get(record, "depends"))
            is_for_python |= json_text(need) && text_after(json_text(need), abi);
        if (is_for_python && text_equal(json_get_text(record, "name"), name) &&
            text_matches(json_get_text(record, "version"), versions) &&
            text_matches(json_get_text(record, "build"), stack->conda_build))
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
    return has_record(offers, stack, stack->framework->conda[0], version, python);
}

struct texts offers_list_specs(const struct offers *offers, const struct project *project,
                               const struct stack *stack, const char *version)
{
    struct arena *arena = project->arena;
    const struct pairs *extensions = map_get(&offers->extensions, stack->version);
    struct texts specs = { 0 }, declared = inferred_list_declared(project);
    LIST_ADD(
        arena, &specs,
        arena_format(arena, "%s=%s=%s", stack->framework->conda[0], version, stack->conda_build));
    for (size_t i = 0; extensions && i < extensions->count; i++)
        LIST_ADD(arena, &specs,
                 arena_format(arena, "%s=%s=%s", extensions->items[i]->key,
                              patches_of(arena, extensions->items[i]->value), stack->conda_build));
    LIST_EACH (name, &declared) {
        if (!extensions && evidence_is_companion(name, stack->framework))
            LIST_ADD(arena, &specs, arena_format(arena, "%s=*=%s", name, stack->conda_build));
    }
    return specs;
}
