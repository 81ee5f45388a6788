#include "cluster/modulefile.h"

#include "bundle/output.h"
#include "bundle/variables.h"
#include "common/settings.h"

/* Puts `text` in double quotes, with a backslash before each byte of `special`. */
static const char *quoted(struct arena *arena, const char *text, const char *special)
{
    auto_buffer struct buffer out = { 0 };
    for (; *text; text++) {
        buffer_add(&out, "\\", strchr(special, *text) != NULL);
        buffer_add(&out, text, 1);
    }
    return arena_format(arena, "\"%s\"", buffer_text(&out));
}

static const char *for_tcl(struct arena *arena, const char *text)
{
    return quoted(arena, text, "\\\"$[]{}");
}

static const char *for_lua(struct arena *arena, const char *text)
{
    return quoted(arena, text, "\\\"");
}

/* Lmod pastes a Tcl file's descriptions into Lua between brackets, unescaped. */
static const char *describe(struct arena *arena, const struct module *module)
{
    const struct bundle *bundle = module->bundle;
    char *text = arena_format(arena, "%s (tfbundle %s)",
                              bundle->summary ? bundle->summary : bundle->name, bundle->id);
    for (char *at = text; *at; at++) {
        if (*at == '[' || *at == ']')
            *at = *at == '[' ? '(' : ')';
        if ((unsigned char)*at < ' ')
            *at = ' ';
    }
    return text;
}

/* tfbundle-run knows whether a site's toolkit that is loaded now matches the bundle. */
static bool asks_for(const struct module *module, const struct setting *setting)
{
    return text_equal(setting->name, "CUDA_HOME") &&
           map_get(&module->bundle->by_path, SETTINGS_SITE_NVCC);
}

static void ask_in_tcl(struct arena *arena, const struct module *module, struct buffer *text)
{
    buffer_format(
        text,
        "set cuda_home %s\n"
        "if {[module-info mode load]} {\n"
        "    catch {set cuda_home [exec $cuda_home/bin/tfbundle-run printenv CUDA_HOME]}\n}\n"
        "$assign CUDA_HOME $cuda_home\n",
        for_tcl(arena, module->root));
}

static void ask_in_lua(struct arena *arena, const struct module *module, struct buffer *text)
{
    const char *run =
        path_for_shell(arena, arena_format(arena, "%s/bin/tfbundle-run", module->root));
    buffer_format(text,
                  "local answer = mode() == \"load\" and subprocess(%s) or \"\"\n"
                  "pushenv(\"CUDA_HOME\", answer:match(\"^(/.*)\\n\") or %s)\n",
                  for_lua(arena, arena_format(arena, "%s printenv CUDA_HOME 2>/dev/null", run)),
                  for_lua(arena, module->root));
}

#define HELP "Puts python and CUDA first on your paths. On a GPU node, tfbundle-check tests them."

const char *modulefile_tcl(struct arena *arena, const struct module *module)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text,
                  "#%%Module1.0\n"
                  "module-whatis %s\n"
                  "proc ModulesHelp {} {\n    puts stderr \"" HELP "\"\n}\n",
                  for_tcl(arena, describe(arena, module)));
    /* Lmod also pastes a Tcl file's paths between double quotes, unescaped. */
    if (strpbrk(module->root, "\"\\"))
        buffer_format(&text, "if {[info exists env(LMOD_CMD)]} {\n    error {Lmod can take this "
                             "path only from the Lua modulefile}\n}\n");
    if (text_is_word(module->name, "._-+"))
        buffer_format(&text, "conflict %s\n", for_tcl(arena, module->name));
    buffer_format(
        &text,
        "\n# pushenv brings the old value back on unload. Environment Modules has it from 5.1.\n"
        "set assign [expr {[llength [info commands pushenv]] ? \"pushenv\" : \"setenv\"}]\n");
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        if (asks_for(module, setting))
            ask_in_tcl(arena, module, &text);
        else if (setting_applies(setting, module->root))
            buffer_format(
                &text, "%s %s %s\n", setting->is_list ? "prepend-path" : "$assign", setting->name,
                for_tcl(arena, arena_format(arena, "%s%s", module->root, setting->below_root)));
    }
    struct pairs variables = bundle_variables(arena, module->bundle, module->root);
    LIST_EACH (variable, &variables)
        buffer_format(&text, "$assign %s %s\n", variable->key, for_tcl(arena, variable->value));
    return output_seal(arena, buffer_text(&text), SEAL_SHELL);
}

const char *modulefile_lua(struct arena *arena, const struct module *module)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "whatis(%s)\nhelp(\"" HELP "\")\n\n",
                  for_lua(arena, describe(arena, module)));
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        if (asks_for(module, setting))
            ask_in_lua(arena, module, &text);
        else if (setting_applies(setting, module->root))
            buffer_format(
                &text, "%s(\"%s\", %s)\n", setting->is_list ? "prepend_path" : "pushenv",
                setting->name,
                for_lua(arena, arena_format(arena, "%s%s", module->root, setting->below_root)));
    }
    struct pairs variables = bundle_variables(arena, module->bundle, module->root);
    LIST_EACH (variable, &variables)
        buffer_format(&text, "pushenv(\"%s\", %s)\n", variable->key,
                      for_lua(arena, variable->value));
    return output_seal(arena, buffer_text(&text), SEAL_LUA);
}

bool modulefile_names_root(struct arena *arena, const char *text, const char *root)
{
    return strstr(text, for_tcl(arena, root)) || strstr(text, for_lua(arena, root));
}

/* `file tail` takes the ID from a link that was made by hand, with a whole path or a final slash.
 */
const char *modulefile_default(struct arena *arena, const char *current)
{
    const char *text = arena_format(
        arena, "#%%Module1.0\ncatch {set ModulesVersion [file tail [file readlink %s]]}\n",
        for_tcl(arena, current));
    return output_seal(arena, text, SEAL_SHELL);
}

bool modulefile_is_unsealed_default(const char *text)
{
    static const char *const forms[] = {
        "#%Module1.0\ncatch {set ModulesVersion \\[file tail \\[file readlink \"*/current\"]]}\n",
        "#%Module1.0\ncatch {set ModulesVersion \\[file readlink \"*/current\"]}\n", NULL
    };
    return text_matches_any(text, forms) && !text_matches(text, "*\n*\n*\n");
}
