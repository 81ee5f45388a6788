#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "image/image.h"
#include "image/squashfs.h"
#include "image/tar.h"
#include "workflows/downloads.h"

static int write_tar(struct image *image, struct sink *out, struct error *err)
{
    if (image_add_bundle(image, image->bundle->name, err) < 0)
        return -1;
    return tar_write(&(struct tar_job){ tree_list(&image->tree, LAYER_ALL), image->compression,
                                        image->jobs, NULL },
                     out, err);
}

static int write_squashfs(struct image *image, struct sink *out, struct error *err)
{
    return image_add_bundle(image, "", err) < 0
               ? -1
               : squashfs_write(&image->tree, image->compression, image->jobs, out, err);
}

static int write_sif(struct image *image, struct sink *out, struct error *err)
{
    return image_add_apptainer_files(image, true, err) < 0 ? -1 : sif_write(image, out, err);
}

static const struct exporter {
    const char *name;
    const char *endings[6]; /* of a file name that means this format; the first is the default */
    const char *start;      /* how our files of this format begin; NULL if people edit them */
    bool has_base;
    unsigned mode;
    int (*write)(struct image *image, struct sink *out, struct error *err);
    const char *use, *after_path;
} exporters[] = {
    { "oci", { ".oci.tar", ".oci" }, "oci-layout", true, 0644, oci_write, "podman load -i ", "" },
    { "tar",
      { ".tar.zst", ".tar.gz", ".tzst", ".tgz", ".tar" },
      NULL,
      false,
      0644,
      write_tar,
      "tar -xmf ",
      "" },
    { "squashfs",
      { ".sqfs", ".squashfs", ".sqsh" },
      "hsqs",
      false,
      0644,
      write_squashfs,
      "squashfuse ",
      " DIR" },
    { "sif",
      { ".sif" },
      "#!/usr/bin/env run-singularity",
      true,
      0755,
      write_sif,
      "apptainer exec --nv ",
      " tfbundle-check" },
    { "def",
      { ".def" },
      NULL,
      true,
      0644,
      definition_write,
      "apptainer build IMAGE.sif ",
      "    # in its folder" },
};

struct request {
    const struct args *args;
    const struct exporter *exporter;
    const char *output;
    struct image image;
};

static bool has_ending(const struct exporter *exporter, const char *path)
{
    for (const char *const *ending = exporter->endings; path && *ending; ending++) {
        if (text_ends(path, *ending))
            return true;
    }
    return false;
}

static int choose_format(struct request *request, struct error *err)
{
    const char *format = args_value(request->args, OPTION_FORMAT);
    struct texts names = { 0 };
    for (const struct exporter *exporter = exporters; exporter < exporters + COUNT_OF(exporters);
         exporter++) {
        LIST_ADD(request->args->arena, &names, exporter->name);
        if (!request->exporter &&
            (format ? text_equal(format, exporter->name) : has_ending(exporter, request->output)))
            request->exporter = exporter;
    }
    if (!request->exporter)
        return error_usage(err, "--format needs tar, squashfs, oci, sif or def%s",
                           format ? text_suggest(request->args->arena, format, &names) : "");
    if (args_has(request->args, OPTION_BASE) && !request->exporter->has_base)
        return error_usage(err, "--base is for oci, sif and def; %s holds the bundle alone",
                           request->exporter->name);
    return 0;
}

static int choose_compression(struct request *request, struct error *err)
{
    const char *typed = args_value(request->args, OPTION_COMPRESSION), *path = request->output;
    if (typed && !text_equal(typed, "gzip") && !text_equal(typed, "zstd"))
        return error_usage(err, "--compression needs gzip or zstd, not '%s'", typed);
    enum compression asked = text_equal(typed, "zstd") ? COMPRESSION_ZSTD : COMPRESSION_GZIP;
    request->image.compression = asked;
    if (request->exporter->write != write_tar)
        return 0;
    if (!has_ending(request->exporter, path))
        return error_usage(
            err,
            "a tar file's name says how it is compressed; end it in .tar.zst, .tar.gz or .tar");
    request->image.compression = text_ends(path, "zst")  ? COMPRESSION_ZSTD
                                 : text_ends(path, "gz") ? COMPRESSION_GZIP
                                                         : COMPRESSION_NONE;
    return typed && asked != request->image.compression
               ? error_usage(err, "--compression %s does not fit the name '%s'", typed, path)
               : 0;
}

static bool starts_with(const char *path, const char *start)
{
    char head[64] = "";
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, head, sizeof(head) - 1) > 0 && text_after(head, start);
}

/* An earlier export is replaced unasked, since it can be made again. Nothing else is. */
static bool is_replaceable(const struct request *request, const char *fresh)
{
    static const char *const tar_starts[] = {
        [COMPRESSION_GZIP] = "\x1f\x8b", [COMPRESSION_ZSTD] = "\x28\xb5\x2f\xfd"
    };
    const char *start = request->exporter->start;
    if (request->exporter->write == write_tar)
        start = request->image.compression ? tar_starts[request->image.compression]
                                           : request->image.bundle->name;
    if (!file_exists(request->output) || args_has(request->args, OPTION_FORCE) ||
        file_size(request->output) == 0)
        return true;
    if (start || !fresh)
        return !start || starts_with(request->output, start);
    auto_error struct error ignored = { 0 };
    struct digest old, new;
    return hash_file(request->output, &old, &ignored) >= 0 &&
           hash_file(fresh, &new, &ignored) >= 0 && text_equal(old.hex, new.hex);
}

/* `fresh` is the new file, or NULL before it is written. */
static int check_output(const struct request *request, const char *fresh, struct error *err)
{
    const char *path = request->output;
    if (text_after(path, arena_format(request->args->arena, "%s/", request->image.bundle->root)))
        return error_set(err, "'%s' lies inside the bundle; choose another file with -o", path);
    if (file_exists(path) && file_size(path) < 0)
        return error_set(err, "'%s' is not a file; name one with -o", path);
    return is_replaceable(request, fresh)
               ? 0
               : error_set(err, "'%s' exists, with other content; --force replaces it", path);
}

static int add_root(struct request *request, const struct workspace *workspace, struct error *err)
{
    const char *base = args_value(request->args, OPTION_BASE);
    bool is_given = base && !(text_equal(base, "base") && !file_exists(base));
    log_line("Preparing the base, from %s", is_given ? base : "the recipe 'base'");
    if (is_given && image_add_base_files(&request->image, base, err) < 0)
        return -1;
    if (!is_given && (tool_prefix_install(request->args, "recipes/base", workspace, err) < 0 ||
                      image_add_base_recipe(&request->image, workspace->bundle, err) < 0))
        return error_wrap(err, "preparing the recipe 'base'");
    return image_complete_root(&request->image, err);
}

static int write_and_place(struct request *request, const struct workspace *workspace,
                           struct error *err)
{
    struct image *image = &request->image;
    struct arena *arena = image->arena;
    const char *fresh = arena_format(arena, "%s/image", workspace->scratch);
    if (request->exporter->has_base && add_root(request, workspace, err) < 0)
        return -1;
    log_line("Packing %s in %zu files", text_size(image->bundle->size_bytes).text,
             image->bundle->files.count - 1);
    auto_close int fd =
        open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, request->exporter->mode);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", request->output);
    if (request->exporter->write(image, &(struct sink){ .fd = fd }, err) < 0 ||
        fd_close(&fd, err) < 0)
        return error_wrap(err, "writing '%s'", request->output);
    if (interrupt_check(err) < 0 || check_output(request, fresh, err) < 0)
        return -1;
    for (size_t i = 0; i < image->companions.count; i++) {
        const char *name = image->companions.items[i];
        image->companions.items[i] =
            arena_format(arena, "%s/%s", path_parent(arena, request->output), name);
        if (rename(arena_format(arena, "%s/%s", workspace->scratch, name),
                   image->companions.items[i]) < 0)
            return error_errno(err, "cannot rename '%s' into place", name);
    }
    return rename(fresh, request->output) < 0
               ? error_errno(err, "cannot rename the image to '%s'", request->output)
               : 0;
}

static void print_result(const struct request *request)
{
    struct arena *arena = request->args->arena;
    const struct texts *companions = &request->image.companions;
    uint64_t size = (uint64_t)file_size(request->output);
    if (!args_has(request->args, OPTION_JSON)) {
        printf("Wrote %s: %s\n", request->output, text_size(size).text);
        LIST_EACH (companion, companions)
            printf("Wrote %s: %s\n", companion, text_size((uint64_t)file_size(companion)).text);
        printf("Next:\n  %s%s%s\n", request->exporter->use, path_for_shell(arena, request->output),
               request->exporter->after_path);
        return;
    }
    struct json *result = json_new(arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "format", request->exporter->name);
    json_add_text(result, "id", request->image.bundle->id);
    json_add_text(result, "path", request->output);
    json_add_count(result, "size", size);
    json_add_texts(result, "companions", companions);
    args_print_json(request->args, result);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct bundle bundle;
    struct workspace workspace;
    struct request request = { args,
                               NULL,
                               args_value(args, OPTION_OUTPUT_FILE),
                               { arena, &bundle, .jobs = args->jobs, .tree = tree_new(arena) } };
    if (choose_format(&request, err) < 0 || bundle_open(arena, args->operand, &bundle, err) < 0)
        return -1;
    if (!request.output)
        request.output = arena_format(arena, "%s%s", bundle.name, request.exporter->endings[0]);
    if (choose_compression(&request, err) < 0 ||
        file_absolute(arena, request.output, &request.output, err) < 0 ||
        check_output(&request, NULL, err) < 0)
        return -1;
    workspace_recover(arena, request.output);
    if (workspace_create(arena, request.output, &workspace, err) < 0)
        return error_add_line(err, "Choose another file with -o.");
    request.image.scratch = workspace.scratch;
    int result = write_and_place(&request, &workspace, err);
    workspace_discard(&workspace);
    if (result == 0)
        print_result(&request);
    return result;
}

const struct command command_export = {
    .name = "export",
    .operand = "BUNDLE",
    .summary = "Write a bundle as one file: tar, squashfs, OCI or SIF",
    .description = "It needs no root, Docker or registry, and one bundle always gives the same "
                   "bytes. In an oci, sif\n"
                   "or def image the bundle is at /tfbundle, on the built-in recipe 'base' unless "
                   "you give --base.\n"
                   "--from, --offline and --cache say where that recipe's files come from.",
    .examples = "tfbundle export /project/tf -o tf.sif\n"
                "tfbundle export /project/tf --format squashfs -o tf.sqfs --compression zstd\n"
                "tfbundle export /project/tf --format oci -o tf.tar --base debian.tar",
    .options = { OPTION_FORMAT, OPTION_OUTPUT_FILE, OPTION_COMPRESSION, OPTION_BASE, OPTION_FROM,
                 OPTION_OFFLINE, OPTION_CACHE, OPTION_NO_SPACE_CHECK, OPTION_FORCE, OPTION_JOBS },
    .run = run,
};
