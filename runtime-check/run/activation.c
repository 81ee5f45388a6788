#include "run/activation.h"

#include <stdlib.h>
#include <string.h>

#include "common/bundle.h"
#include "common/settings.h"

/* This variable lists the active bundles, latest first. */
#define STACK "TFBUNDLE_ACTIVE"

const char *const *activation_variables(void)
{
    static const char *names[2 * SETTING_COUNT + 2] = { STACK };
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        names[1 + 2 * i] = settings[i].name;
        names[2 + 2 * i] = settings[i].saved;
    }
    return names;
}

static void assign(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

/* Returns `list` without its first `entry`, or NULL if nothing is left. It sets `*found`. */
static const char *without(const char *list, const char *entry, bool *found)
{
    char *rest = list ? format("%s", list) : NULL, *kept = NULL;
    *found = false;
    for (char *item; (item = strsep(&rest, ":"));) {
        if (!*found && strcmp(item, entry) == 0)
            *found = true;
        else
            kept = kept ? format("%s:%s", kept, item) : item;
    }
    return kept;
}

/* An empty element would mean the working directory. */
static const char *with_first(const char *list, const char *entry)
{
    return list && *list ? format("%s:%s", entry, list) : entry;
}

void activation_enter(const char *root)
{
    bool was_active = false, found = false, is_first = !getenv(STACK);
    assign(STACK, with_first(without(getenv(STACK), root, &was_active), root));
    if (!getenv("PATH"))
        assign("PATH", "/usr/local/bin:/usr/bin:/bin");
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        const char *old = getenv(setting->name), *value = format("%s%s", root, setting->below_root);
        /* For a list, it is enough to remember that it was empty and not unset. */
        if (is_first)
            assign(setting->saved, setting->is_list && old && *old ? NULL : old);
        if (setting->is_list)
            value = with_first(was_active ? without(old, value, &found) : old, value);
        if (setting_applies(setting, root))
            assign(setting->name, value);
    }
}

static char *first_of(const char *list)
{
    return list ? format("%.*s", (int)strcspn(list, ":"), list) : NULL;
}

void activation_leave(void)
{
    bool found = false;
    const char *root = first_of(getenv(STACK));
    if (!root)
        return;
    assign(STACK, without(getenv(STACK), root, &found));
    const char *outer = first_of(getenv(STACK));
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        const char *ours = format("%s%s", root, setting->below_root);
        const char *rest = without(getenv(setting->name), ours, &found);
        if (found && !rest && outer && !setting->is_list)
            rest = format("%s%s", outer, setting->below_root);
        if (found)
            assign(setting->name, rest ? rest : getenv(setting->saved));
        if (!outer)
            unsetenv(setting->saved);
    }
}
