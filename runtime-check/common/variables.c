#include "common/variables.h"

#include "common/bundle.h"

#define SET "TFBUNDLE_SET_"
#define WAS "TFBUNDLE_WAS_"

static bool has_our_value(const char *name)
{
    const char *value = getenv(name), *ours = getenv(format(SET "%s", name));
    return value && ours && strcmp(value, ours) == 0;
}

void variables_set(const char *name, const char *value)
{
    if (!has_our_value(name))
        assign(format(WAS "%s", name), getenv(name));
    assign(name, value);
    assign(format(SET "%s", name), value);
}

void variables_offer(const char *name, const char *value)
{
    if (!getenv(name) || has_our_value(name))
        variables_set(name, value);
}

void variables_apply(const char *bundle, bool overrule)
{
    char *rest = read_text(format("%s/" VARIABLES_FILE, bundle));
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, "=");
        if (value && overrule)
            variables_set(name, replace_all(value, VARIABLES_ROOT, bundle));
        else if (value)
            variables_offer(name, replace_all(value, VARIABLES_ROOT, bundle));
    }
}

void variables_restore(void)
{
    /* A change may move the entries, so the search then starts again. */
    for (char **entry = environ; *entry; entry++) {
        const char *start = *entry + strlen(SET), *end = strchr(*entry, '=');
        if (!starts_with(*entry, SET) || !end)
            continue;
        const char *name = format("%.*s", (int)(end - start), start);
        if (has_our_value(name))
            assign(name, getenv(format(WAS "%s", name)));
        unsetenv(format(WAS "%s", name));
        unsetenv(format(SET "%s", name));
        variables_restore();
        return;
    }
}
