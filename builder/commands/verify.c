#include "publish/verify.h"

#include <stdio.h>

#include "commands/command.h"
#include "formats/json.h"

static int run(const struct args *args, struct error *err)
{
    struct verdict verdict = { 0 };
    struct bundle bundle;
    if (bundle_open(args->arena, args->operand, &bundle, err) < 0 ||
        verify_bundle(args->arena, &bundle, args->jobs, &verdict, err) < 0)
        return -1;
    const struct {
        const char *label;
        const struct list *paths;
    } kinds[] = {
        { "changed", &verdict.changed },
        { "missing", &verdict.missing },
        { "added", &verdict.added },
        { "unreadable", &verdict.unreadable },
    };
    bool as_json = args_has(args, OPTION_JSON);
    size_t differences = 0;
    struct json *result = json_new(args->arena);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        differences += kinds[i].paths->count;
        json_add_texts(result, kinds[i].label, kinds[i].paths);
        for (size_t j = 0; !as_json && j < kinds[i].paths->count; j++)
            printf("%s: %s\n", kinds[i].label, (char *)kinds[i].paths->items[j]);
    }
    json_add_count(result, "files", verdict.file_count);
    json_add_bool(result, "ok", differences == 0);
    if (as_json)
        args_print_json(args, result);
    else if (differences == 0)
        printf("%s: all %zu files match the manifest\n", args->operand, verdict.file_count);
    if (differences == 0)
        return 0;
    return error_set(
        err,
        "'%s' differs from its manifest in %zu file%s; 'tfbundle build --force' makes it afresh",
        args->operand, differences, differences == 1 ? "" : "s");
}

const struct command command_verify = {
    .name = "verify",
    .operand = "BUNDLE",
    .summary = "Check every file of a bundle against its manifest",
    .description = "Names each changed, missing and added file, and exits with 1 if there is any.",
    .examples = "tfbundle verify /project/tf\n"
                "tfbundle verify /project/tf --json",
    .options = { OPTION_JOBS },
    .run = run,
};
