#include <stdio.h>

#include "base/file.h"
#include "base/path.h"
#include "cluster/ship.h"
#include "commands/versions.h"

static void print_result(const struct args *args, const struct shipment *shipment)
{
    struct arena *arena = args->arena;
    const struct shipped_versions *versions = &shipment->versions;
    const char *modules = path_parent(arena, versions->modules);
    if (!args_has(args, OPTION_JSON)) {
        printf("%s %s, which is now current\n",
               shipment->was_there ? "Verified" : "Shipped and verified", shipment->path);
        if (shipment->shared_files)
            printf("It shares %s in %ju files with earlier versions\n",
                   text_size(shipment->shared_bytes).text, (uintmax_t)shipment->shared_files);
        printf("Next:\n  module use %s && module load %s\n  or: source %s/bin/activate\n",
               path_for_shell(arena, modules), versions->name,
               path_for_shell(arena, shipped_versions_path(versions, "current")));
        return;
    }
    struct json *result = json_new(arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "name", versions->name);
    json_add_text(result, "id", shipment->bundle->id);
    json_add_text(result, "path", shipment->path);
    json_add_text(result, "modulefile",
                  arena_format(arena, "%s/%s", versions->modules, shipment->bundle->id));
    json_add_text(result, "replaced", shipment->replaced);
    json_add_count(result, "written_size", shipment->written_bytes);
    json_add_count(result, "shared_size", shipment->shared_bytes);
    json_add_count(result, "shared_files", shipment->shared_files);
    args_print_json(args, result);
}

static int ship(const struct args *args, struct error *err)
{
    struct bundle bundle;
    struct shipment shipment = { args->arena, &bundle, .name = args_value(args, OPTION_NAME),
                                 .jobs = args->jobs,
                                 .check_space = !args_has(args, OPTION_NO_SPACE_CHECK) };
    if (!args->second_operand || !*args->second_operand)
        return error_usage(err, "'ship' needs a DEST after the BUNDLE");
    if (bundle_open(args->arena, args->operand, &bundle, err) < 0 ||
        file_absolute(args->arena, args->second_operand, &shipment.destination, err) < 0)
        return -1;
    if (!shipment.name)
        shipment.name = bundle.name;
    if (ship_bundle(&shipment, err) < 0)
        return -1;
    print_result(args, &shipment);
    return 0;
}

static int run(const struct args *args, struct error *err)
{
    bool list = args_has(args, OPTION_LIST), back = args_has(args, OPTION_ROLLBACK),
         prune = args_has(args, OPTION_PRUNE);
    if (list + back + prune > 1)
        return error_usage(err, "give one of --list, --rollback and --prune");
    if ((args_has(args, OPTION_TO) && !back) || (args_has(args, OPTION_KEEP) && !prune))
        return error_usage(err, "--to belongs to --rollback, and --keep to --prune");
    if (!list && !back && !prune)
        return ship(args, err);
    if (args->second_operand || args_has(args, OPTION_NAME))
        return error_usage(err, "--list, --rollback and --prune take one folder, DEST/NAME");
    struct shipped_versions versions;
    if (shipped_versions_open(args->arena, args->operand, &versions, err) < 0)
        return -1;
    return (list   ? versions_list
            : back ? versions_roll_back
                   : versions_prune)(args, &versions, err);
}

const struct command command_ship = {
    .name = "ship",
    .operand = "BUNDLE",
    .second_operand = "DEST",
    .second_is_optional = true,
    .summary = "Publish a bundle on shared storage, with a modulefile",
    .description = "The verified copy goes to DEST/NAME/ID and never changes. DEST/NAME/current "
                   "then points at it;\n"
                   "running jobs keep the version that they started with. --list, --rollback and "
                   "--prune take\n"
                   "DEST/NAME alone. Prune only when no job on any node uses the old versions.",
    .examples = "tfbundle ship tf-2.12-cuda11.8 /project/envs\n"
                "tfbundle ship --list /project/envs/tf-2.12-cuda11.8\n"
                "tfbundle ship --rollback /project/envs/tf-2.12-cuda11.8\n"
                "tfbundle ship --prune /project/envs/tf-2.12-cuda11.8 --keep 1",
    .options = { OPTION_NAME, OPTION_LIST, OPTION_ROLLBACK, OPTION_TO, OPTION_PRUNE, OPTION_KEEP,
                 OPTION_NO_SPACE_CHECK, OPTION_JOBS },
    .run = run,
};
