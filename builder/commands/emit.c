#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "bundle/overlay.h"
#include "cli/command.h"
#include "cluster/job_script.h"
#include "cluster/modulefile.h"

struct subject {
    const struct args *args;
    struct bundle bundle;
    const char *name;
    const char *real;      /* the bundle or the overlay on it, without links */
    const char *following; /* the same, but through a final link such as `current` */
    const char *output;    /* or NULL */
};

static int need_module(const struct subject *subject, const char *module, const char *package,
                       struct error *err)
{
    struct arena *arena = subject->args->arena;
    const char *roots[] = { subject->real, subject->bundle.root };
    for (size_t i = 0; subject->bundle.python && i < COUNT_OF(roots); i++) {
        if (file_is_folder(arena_format(arena, "%s/lib/python%s/site-packages/%s", roots[i],
                                        subject->bundle.python, module)))
            return 0;
    }
    return error_set(
        err, "'%s' has no %s. Build with '--with %s', or install it in an overlay and name that",
        subject->real, package, package);
}

static int make_modulefile(struct subject *subject, const char **text, struct error *err)
{
    (void)err;
    struct module module = { subject->name, &subject->bundle, subject->real };
    bool lua = args_has(subject->args, OPTION_LUA) ||
               (subject->output && text_ends(subject->output, ".lua"));
    *text = (lua ? modulefile_lua : modulefile_tcl)(subject->args->arena, &module);
    return 0;
}

static int make_sbatch(struct subject *subject, const char **text, struct error *err)
{
    const struct args *args = subject->args;
    struct job_script job = { subject->name, subject->following, args->values[OPTION_SBATCH],
                              args->rest, .jupyter = args_has(args, OPTION_JUPYTER) };
    if (args_number(args, OPTION_TIMEOUT, 1, 100000, &job.limit_seconds, err) < 0)
        return -1;
    if (job.jupyter && need_module(subject, "jupyterlab", "jupyterlab", err) < 0)
        return -1;
    return job_script_write(args->arena, &job, text, err);
}

static int choose_kernel_file(struct subject *subject, struct error *err)
{
    struct arena *arena = subject->args->arena;
    if (subject->output && !text_ends(subject->output, ".json"))
        subject->output = arena_format(arena, "%s/kernel.json", subject->output);
    if (!args_has(subject->args, OPTION_INSTALL))
        return 0;
    const char *data = text_from_environment("JUPYTER_DATA_DIR"),
               *xdg = text_from_environment("XDG_DATA_HOME"), *home = text_from_environment("HOME");
    if (subject->output || !(data || xdg || home))
        return error_usage(err, "--install needs HOME, and goes without -o");
    if (!text_is_word(subject->name, "._-"))
        return error_set(
            err, "'%s' cannot name a kernel; give one of letters, digits and ._- with --name",
            subject->name);
    if (!data)
        data = xdg ? arena_format(arena, "%s/jupyter", xdg)
                   : arena_format(arena, "%s/.local/share/jupyter", home);
    subject->output = arena_format(arena, "%s/kernels/%s/kernel.json", data, subject->name);
    return 0;
}

/* tfbundle-run and python each become the next program, so Jupyter's interrupts arrive. */
static int make_kernel(struct subject *subject, const char **text, struct error *err)
{
    static const char *const replaced[] = { "*{prefix}*", "*{resource_dir}*", "*{connection_file}*",
                                            NULL };
    struct arena *arena = subject->args->arena;
    if (need_module(subject, "ipykernel", "ipykernel", err) < 0 ||
        choose_kernel_file(subject, err) < 0)
        return -1;
    if (text_matches_any(subject->following, replaced))
        return error_set(err, "Jupyter would replace the word in braces in '%s'; move the bundle",
                         subject->following);
    struct json *spec = json_new(arena);
    struct texts argv = { 0 };
    texts_add_all(arena, &argv, arena_format(arena, "%s/bin/tfbundle-run", subject->following),
                  "python", "-m", "ipykernel_launcher", "-f", "{connection_file}", NULL);
    json_add_texts(spec, "argv", &argv);
    json_add_text(spec, "display_name", subject->name);
    json_add_text(spec, "language", "python");
    *text = json_print(arena, spec);
    return 0;
}

static const struct kind {
    const char *name;
    int (*make)(struct subject *subject, const char **text, struct error *err);
    enum option_id own_options[3];
    const char *sign; /* marks a file as one of this kind, which may be replaced unasked */
} kinds[] = {
    { "modulefile", make_modulefile, { OPTION_LUA }, NULL },
    { "sbatch", make_sbatch, { OPTION_JUPYTER, OPTION_SBATCH, OPTION_TIMEOUT }, NULL },
    { "kernel", make_kernel, { OPTION_INSTALL }, "/bin/tfbundle-run\"" },
};

static int choose_kind(const struct args *args, const struct kind **chosen, struct error *err)
{
    struct texts names = { 0 };
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        LIST_ADD(args->arena, &names, kind->name);
        if (text_equal(kind->name, args->operand))
            *chosen = kind;
    }
    if (!*chosen)
        return error_usage(err, "'emit' writes a modulefile, sbatch or kernel, not '%s'%s",
                           args->operand, text_suggest(args->arena, args->operand, &names));
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        for (size_t i = 0; kind != *chosen && i < COUNT_OF(kind->own_options); i++) {
            if (args_has(args, kind->own_options[i]))
                return error_usage(err, "%s belongs to 'emit %s'",
                                   option_specs[kind->own_options[i]].name, kind->name);
        }
    }
    if (args->rest.count && (*chosen)->make != make_sbatch)
        return error_usage(err, "unexpected argument '%s'", args->rest.items[0]);
    return 0;
}

static int find_subject(const struct args *args, struct subject *subject, struct error *err)
{
    struct arena *arena = args->arena;
    char *typed = arena_copy(arena, args->second_operand);
    while (strlen(typed) > 1 && text_ends(typed, "/"))
        typed[strlen(typed) - 1] = '\0';
    const char *parent = NULL;
    if (file_absolute(arena, typed, &subject->real, err) < 0 ||
        file_absolute(arena, path_parent(arena, typed), &parent, err) < 0)
        return -1;
    subject->following = file_link_target(arena, typed)
                             ? arena_format(arena, "%s/%s", parent, path_base(typed))
                             : subject->real;
    const char *below = overlay_bundle(arena, subject->real);
    if (bundle_open(arena, below ? below : subject->real, &subject->bundle, err) < 0)
        return -1;
    if (strchr(subject->real, ':') || !text_is_printable(subject->real) ||
        !text_is_printable(subject->following))
        return error_set(
            err, "'%s' holds a colon or a control character, so it cannot go on PATH; move it",
            subject->real);
    subject->name = args_value(args, OPTION_NAME);
    if (!subject->name)
        subject->name = below ? path_base(subject->real) : subject->bundle.name;
    return text_is_printable(subject->name) ? 0
                                            : error_usage(err, "--name holds a control character");
}

/* People edit modulefiles and job scripts. */
static int write_output(const struct subject *subject, const struct kind *kind, const char *text,
                        struct error *err)
{
    auto_buffer struct buffer old = { 0 };
    auto_error struct error unread = { 0 };
    const char *path = subject->output;
    if (file_exists(path) && !args_has(subject->args, OPTION_FORCE) &&
        (file_read(path, 1 << 20, &old, &unread) < 0 ||
         !(text_equal(buffer_text(&old), text) ||
           (kind->sign && strstr(buffer_text(&old), kind->sign)))))
        return error_set(err, "'%s' exists, with other content; --force replaces it", path);
    if (file_exists(path) && file_size(path) < 0)
        return error_set(err, "'%s' is not a file; name one with -o", path);
    if (strchr(path, '/') && folder_create(path_parent(subject->args->arena, path), err) < 0)
        return -1;
    return file_replace_text(path, text, text_after(text, "#!") ? 0755 : 0644, err);
}

static int run(const struct args *args, struct error *err)
{
    const struct kind *kind = NULL;
    const char *text = NULL;
    struct subject subject = { args, .output = args_value(args, OPTION_OUTPUT_FILE) };
    if (choose_kind(args, &kind, err) < 0 || find_subject(args, &subject, err) < 0 ||
        kind->make(&subject, &text, err) < 0 ||
        (subject.output && write_output(&subject, kind, text, err) < 0))
        return -1;
    if (args_has(args, OPTION_JSON)) {
        struct json *result = json_new(args->arena);
        json_add_bool(result, "ok", true);
        json_add_text(result, "path", subject.output);
        json_add_text(result, "text", text);
        args_print_json(args, result);
    } else if (subject.output) {
        printf("Wrote %s\n", subject.output);
    } else {
        fputs(text, stdout);
    }
    return 0;
}

const struct command command_emit = {
    .name = "emit",
    .operand = "KIND",
    .choices = "modulefile sbatch kernel",
    .second_operand = "BUNDLE",
    .rest = "COMMAND",
    .summary = "Print a modulefile, a Slurm job script or a Jupyter kernel spec",
    .description =
        "KIND is modulefile, sbatch or kernel. BUNDLE may also be an overlay. A job script probes "
        "the\n"
        "node, then runs the words after its own name on sbatch's command line, or else COMMAND.",
    .examples =
        "tfbundle emit modulefile /project/tf -o ~/modulefiles/tf/2.12\n"
        "tfbundle emit sbatch /project/tf -o job.sh --sbatch time=4:00:00 -- python train.py\n"
        "tfbundle emit sbatch /project/tf --jupyter | sbatch\n"
        "tfbundle emit kernel /project/tf --install",
    .options = { OPTION_OUTPUT_FILE, OPTION_NAME, OPTION_LUA, OPTION_SBATCH, OPTION_JUPYTER,
                 OPTION_TIMEOUT, OPTION_INSTALL, OPTION_FORCE },
    .run = run,
};
