#include "workflows/export.h"
#include "commands/table.h"

static int run(const struct args *args, struct error *err)
{
    struct run_options options = args_run_options(args);
    struct export_request request = {
        .bundle = args->operand,
        .format = args_value(args, OPTION_FORMAT),
        .output = args_value(args, OPTION_OUTPUT_FILE),
        .compression = args_value(args, OPTION_COMPRESSION),
        .base = args_value(args, OPTION_BASE),
        .force = args_has(args, OPTION_FORCE),
    };
    struct export_result result;
    if (export_run(&options, &request, &result, err) < 0)
        return -1;
    uint64_t size = (uint64_t)file_size(result.path);
    args_print(args, "Wrote %s: %s\n", result.path, text_size(size).text);
    LIST_EACH (path, &result.companions)
        args_print(args, "Wrote %s: %s\n", path, text_size((uint64_t)file_size(path)).text);
    args_print(args, "Next:\n  %s%s%s\n", result.exporter->use,
               path_for_shell(args->arena, result.path), result.exporter->after_path);
    json_add_text(args->result, "format", result.exporter->name);
    json_add_text(args->result, "id", result.id);
    json_add_text(args->result, "path", result.path);
    json_add_count(args->result, "size", size);
    json_add_texts(args->result, "companions", &result.companions);
    return 0;
}

const struct command command_export = {
    .name = "export",
    .operand = "BUNDLE",
    .summary = "Write a bundle as one file: tar, squashfs, OCI or SIF",
    .description = "It needs no root, Docker or registry, and one bundle always gives the same "
                   "bytes. In an oci, sif\n"
                   "or def image the bundle is at /tfbundle, on the built-in recipe 'base' unless "
                   "you give --base.\n"
                   "--from, --offline and --cache say where that recipe's files come from, and "
                   "those for a fresh\n"
                   "copy, which is built if a project has changed since the bundle was.",
    .examples = "tfbundle export /project/tf -o tf.sif\n"
                "tfbundle export /project/tf --format squashfs -o tf.sqfs --compression zstd\n"
                "tfbundle export /project/tf --format oci -o tf.tar --base debian.tar",
    .options = { OPTION_FORMAT, OPTION_OUTPUT_FILE, OPTION_COMPRESSION, OPTION_BASE, OPTION_FROM,
                 OPTION_OFFLINE, OPTION_CACHE, OPTION_NO_SPACE_CHECK, OPTION_FORCE, OPTION_JOBS },
    .run = run,
};
