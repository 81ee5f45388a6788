#include "bundle/variables.h"

#include "common/variables.h"
#include "recipe/recipe_keys.h"

enum {
    SIZE_LIMIT_BYTES = 2 << 20
};

struct pairs bundle_variables(struct arena *arena, const struct bundle *bundle, const char *root)
{
    const char *text = file_read_or_empty(
        arena, arena_format(arena, "%s/" VARIABLES_FILE, bundle->root), SIZE_LIMIT_BYTES);
    struct texts lines = texts_split(arena, text, "\n");
    struct pairs variables = { 0 };
    LIST_EACH (line, &lines) {
        const char *name = arena_slice(arena, line, strcspn(line, "="));
        if (!strchr(line, '=') || !recipe_is_variable(name))
            continue;
        const char *value = text_replace(arena, strchr(line, '=') + 1, VARIABLES_ROOT, root);
        LIST_ADD(arena, &variables, ARENA_NEW(arena, struct pair, name, value));
    }
    return variables;
}
