#include <stdio.h>

#include "audit/environment.h"
#include "cli/command.h"

static void print_text(const struct audit *audit)
{
    size_t excused = 0;
    LIST_EACH (winner, &audit->winners) {
        if (!winner->file)
            printf("%s: not on this node; it comes with the NVIDIA driver\n", winner->library);
        else
            printf("%s: %s\n    wins through %s\n", winner->library, winner->file, winner->via);
        if (winner->hides)
            printf("    and hides the environment's own %s\n", winner->hides);
    }
    LIST_EACH (gap, &audit->gaps)
        excused += gap->reason != NULL;
    printf("Audited %zu libraries. Gaps: %zu, and %zu in optional files.\n", audit->file_count,
           audit->gaps.count - excused, excused);
}

static void print_json(const struct args *args, const struct audit *audit, bool ok)
{
    struct json *result = json_new(args->arena);
    json_add_bool(result, "ok", ok);
    json_add_count(result, "files", audit->file_count);
    struct json *winners = json_add_array(result, "libraries");
    LIST_EACH (winner, &audit->winners) {
        struct json *entry = json_add_object(winners, NULL);
        json_add_text(entry, "library", winner->library);
        json_add_text(entry, "file", winner->file);
        json_add_text(entry, "via", winner->via);
        json_add_text(entry, "hides", winner->hides);
    }
    audit_add_gaps_json(result, audit);
    args_print_json(args, result);
}

static int run(const struct args *args, struct error *err)
{
    struct audit audit = { 0 };
    if (environment_audit(args->arena, args->operand, &audit, err) < 0)
        return -1;
    int result = audit_judge(args->arena, &audit, "--json lists them all", err);
    if (args_has(args, OPTION_JSON))
        print_json(args, &audit, result == 0);
    else
        print_text(&audit);
    fflush(stdout);
    if (result < 0)
        return error_add_line(
            err, "If a library won through LD_LIBRARY_PATH or LD_PRELOAD, unload the module that "
                 "set it. "
                 "Otherwise install what is missing, or build a bundle ('tfbundle list').");
    return 0;
}

const struct command command_audit = {
    .name = "audit",
    .operand = "DIR",
    .summary = "Show which libraries an environment would load, and what is missing",
    .description =
        "DIR is a bundle, a conda environment or a virtual environment. It is judged under your\n"
        "present LD_LIBRARY_PATH and LD_PRELOAD, so load your job's modules first. Nothing is run.",
    .examples = "module load cuda/9.0; tfbundle audit ~/venvs/tf\n"
                "tfbundle audit \"$CONDA_PREFIX\" --json",
    .run = run,
};
