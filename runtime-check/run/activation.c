#include "run/activation.h"

#include "common/bundle.h"
#include "common/settings.h"
#include "common/start_up.h"
#include "common/variables.h"
#include "run/site_cuda.h"

/* This variable lists the active bundles, latest first. */
#define STACK "TFBUNDLE_ACTIVE"

/* An overlay also sets these, for uv and editors. In a project, `uv run` would otherwise replace
 * the overlay's packages with the project's, or run without the overlay. */
static const struct overlay_setting {
    const char *name, *saved, *value;
} overlay_settings[] = {
    { "VIRTUAL_ENV", "TFBUNDLE_SAVED_VIRTUAL_ENV", VARIABLES_ROOT },
    { "UV_CONSTRAINT", "TFBUNDLE_SAVED_UV_CONSTRAINT", VARIABLES_ROOT "/" SETTINGS_UV_LIMITS },
    { "UV_NO_PROJECT", "TFBUNDLE_SAVED_UV_NO_PROJECT", "1" },
};
enum {
    OVERLAY_SETTING_COUNT = COUNT_OF(overlay_settings)
};

const char *const *activation_variables(void)
{
    static const char *names[2 * (SETTING_COUNT + OVERLAY_SETTING_COUNT) + 2] = { STACK };
    const char **next = names + 1;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        *next++ = settings[i].name;
        *next++ = settings[i].saved;
    }
    for (size_t i = 0; i < OVERLAY_SETTING_COUNT; i++) {
        *next++ = overlay_settings[i].name;
        *next++ = overlay_settings[i].saved;
    }
    return names;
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

/* Points uv at `root` if that is an overlay, and otherwise back at what the user had. A saved value
 * starts with "=", which tells an empty one from none. */
static void point_uv_at(const char *root)
{
    bool is_overlay = root && access(format("%s/" SETTINGS_UV_LIMITS, root), F_OK) == 0;
    for (size_t i = 0; i < OVERLAY_SETTING_COUNT; i++) {
        const struct overlay_setting *setting = &overlay_settings[i];
        const char *saved = getenv(setting->saved), *old = getenv(setting->name);
        if (is_overlay && !saved)
            assign(setting->saved, old ? format("=%s", old) : "none");
        if (is_overlay)
            assign(setting->name, replace_all(setting->value, VARIABLES_ROOT, root));
        if (is_overlay || !saved)
            continue;
        assign(setting->name, *saved == '=' ? saved + 1 : NULL);
        unsetenv(setting->saved);
    }
    /* uv splits its list of files at spaces. */
    if (is_overlay && strchr(root, ' '))
        unsetenv("UV_CONSTRAINT");
}

/* `root` may be an overlay. */
static void set_own_variables(const char *root, const char *cuda_home)
{
    const char *bundle = start_up_bundle_under(root), *site = site_cuda_find(bundle, cuda_home);
    variables_apply(bundle, true);
    if (site)
        variables_set("CUDA_HOME", site);
}

void activation_enter(const char *root)
{
    const char *cuda_home = getenv("CUDA_HOME") ? format("%s", getenv("CUDA_HOME")) : NULL;
    variables_restore();
    bool was_active = false, found = false, is_first = !getenv(STACK);
    assign(STACK, with_first(without(getenv(STACK), root, &was_active), root));
    point_uv_at(root);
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
    set_own_variables(root, cuda_home);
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
    variables_restore();
    assign(STACK, without(getenv(STACK), root, &found));
    const char *outer = first_of(getenv(STACK));
    point_uv_at(outer);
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
    if (outer)
        set_own_variables(outer, NULL);
}
