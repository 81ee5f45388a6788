#include "cluster/jupyter_kernel.h"

#include "bundle/output.h"

int jupyter_kernel_install_path(const struct target *target, const char **path, struct error *err)
{
    struct arena *arena = target->arena;
    const char *data = text_from_environment("JUPYTER_DATA_DIR"),
               *xdg = text_from_environment("XDG_DATA_HOME"), *home = text_from_environment("HOME");
    if (!data && !xdg && !home)
        return error_usage(err, "--install needs HOME");
    if (!text_is_word(target->name, "._-"))
        return error_set(
            err, "'%s' cannot name a kernel; give one of letters, digits and ._- with --name",
            target->name);
    if (!data)
        data = xdg ? arena_format(arena, "%s/jupyter", xdg)
                   : arena_format(arena, "%s/.local/share/jupyter", home);
    *path = arena_format(arena, "%s/kernels/%s/kernel.json", data, target->name);
    return 0;
}

/* tfbundle-run and python each become the next program, so Jupyter's interrupts arrive. */
static const char *print_spec(struct arena *arena, const char *root, const char *name)
{
    struct json *spec = json_new(arena);
    struct texts argv = { 0 };
    texts_add_all(arena, &argv, arena_format(arena, "%s/bin/tfbundle-run", root), "python", "-m",
                  "ipykernel_launcher", "-f", "{connection_file}", NULL);
    json_add_texts(spec, "argv", &argv);
    json_add_text(spec, "display_name", name);
    json_add_text(spec, "language", "python");
    return output_seal(arena, json_print(arena, spec), SEAL_JSON);
}

int jupyter_kernel_spec(const struct target *target, const char **text, struct error *err)
{
    static const char *const replaced[] = { "*{prefix}*", "*{resource_dir}*", "*{connection_file}*",
                                            NULL };
    struct arena *arena = target->arena;
    if (target_require_package(target, "ipykernel", err) < 0)
        return -1;
    if (text_matches_any(target->following, replaced))
        return error_set(err, "Jupyter would replace the word in braces in '%s'; move the bundle",
                         target->following);
    *text = print_spec(arena, target->following, target->name);
    return 0;
}
