/* This writes the files from which the launchers and tfbundle-run set a bundle's own variables. */

#include "common/variables.h"
#include "assemble/steps.h"
#include "common/prefix.h"
#include "common/settings.h"
#include "common/versions.h"
#include "packaging/placeholder.h"
#include "recipe/recipe_keys.h"

static int add_text(struct assembly *assembly, const char *path, const char *text,
                    struct error *err)
{
    return stage_add_bytes(assembly->stage, &assembly->own, path, false, bytes_of_text(text), NULL,
                           err);
}

static int read_condas(struct assembly *assembly, const struct stage_entry *entry,
                       struct pairs *variables, struct error *err)
{
    struct arena *arena = assembly->arena;
    auto_buffer struct buffer text = { 0 }, mended = { 0 };
    auto_error struct error unreadable = { 0 };
    struct json *document = NULL;
    if (stage_read(assembly->stage, entry, &text, err) < 0)
        return -1;
    placeholder_replace_text((struct bytes){ text.data, text.size }, PREFIX_PATH,
                             VARIABLES_ROOT "/" PREFIX_FOLDER, &mended);
    if (json_parse(arena, entry->path, bytes_of_text(buffer_text(&mended)), &document,
                   &unreadable) < 0)
        log_line("  %s: its variables are not set: %s", entry->owner->name, unreadable.message);
    JSON_EACH (member, json_type(document) == JSON_OBJECT ? document : NULL) {
        if (recipe_is_variable(json_key(member)) && json_text(member) &&
            text_is_printable(json_text(member)))
            LIST_ADD(arena, variables,
                     ARENA_NEW(arena, struct pair, json_key(member), json_text(member)));
        else
            log_line("  %s: its variable %s is not set", entry->owner->name, json_key(member));
    }
    return 0;
}

/* From CUDA 11 on, code from any nvcc of the same major release runs with these libraries. */
static int describe_site_nvcc(struct assembly *assembly, struct error *err)
{
    const char *cuda = assembly->recipe->cuda;
    if (!cuda || stage_find(assembly->stage, "bin/nvcc"))
        return 0;
    return add_text(assembly, SETTINGS_SITE_NVCC,
                    version_part(cuda, 0) >= 11
                        ? arena_format(assembly->arena, "release %d.", version_part(cuda, 0))
                        : arena_format(assembly->arena, "release %s", cuda),
                    err);
}

int variables_write(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    struct pairs variables = { 0 };
    if (assembly->is_plain)
        return 0;
    /* A site's modules name their own compilers in these. */
    if (assembly->compilers) {
        LIST_ADD(arena, &variables, ARENA_NEW(arena, struct pair, "CC", "gcc"));
        LIST_ADD(arena, &variables, ARENA_NEW(arena, struct pair, "CXX", "g++"));
    }
    /* Without activation, PyTorch would guess the toolkit from where nvcc is on PATH. */
    if (assembly->compilers && stage_has(assembly->stage, "bin/nvcc"))
        LIST_ADD(arena, &variables, ARENA_NEW(arena, struct pair, "CUDA_HOME", VARIABLES_ROOT));
    LIST_EACH (entry, &entries) {
        if (text_matches(entry->path, "etc/conda/env_vars.d/*.json") && !entry->link &&
            read_condas(assembly, entry, &variables, err) < 0)
            return -1;
    }
    LIST_EXTEND(arena, &variables, &assembly->recipe->variables);
    /* The last value for a name counts. */
    struct map last = { 0 };
    auto_buffer struct buffer text = { 0 };
    LIST_EACH (variable, &variables)
        map_put(arena, &last, variable->key, variable);
    LIST_EACH (variable, &variables) {
        if (map_get(&last, variable->key) == variable)
            buffer_format(&text, "%s=%s\n", variable->key, variable->value);
    }
    if (text.size && add_text(assembly, VARIABLES_FILE, buffer_text(&text), err) < 0)
        return -1;
    return describe_site_nvcc(assembly, err);
}
