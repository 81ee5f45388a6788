#include "workflows/export.h"

#include "base/modes.h"
#include "base/publish.h"
#include "bundle/destination.h"
#include "bundle/packed.h"
#include "workflows/snapshot.h"
#include "workflows/tool_prefix.h"

struct job {
    const struct run_options *options;
    const struct export_request *request;
    const struct exporter *exporter;
    const char *output;
    struct image image;
    struct stat proven; /* The output was like this when it was found to be ours. */
};

static int choose_format(struct job *job, struct error *err)
{
    job->exporter = exporter_find(job->request->format, job->output);
    if (job->request->base && !job->exporter->has_base)
        return error_usage(
            err, "--base is for images that start as a container; %s holds the bundle alone",
            job->exporter->name);
    return 0;
}

static int choose_compression(struct job *job, struct error *err)
{
    const char *typed = job->request->compression, *path = job->output;
    if (typed && !text_equal(typed, "gzip") && !text_equal(typed, "zstd"))
        return error_usage(err, "--compression needs gzip or zstd, not '%s'", typed);
    enum compression asked = text_equal(typed, "zstd") ? COMPRESSION_ZSTD : COMPRESSION_GZIP;
    job->image.compression = asked;
    if (!job->exporter->is_compressed_by_name)
        return 0;
    if (!exporter_ending_length(job->exporter, path))
        return error_usage(
            err,
            "a tar file's name says how it is compressed; end it in .tar.zst, .tar.gz or .tar");
    job->image.compression = text_ends(path, "zst")  ? COMPRESSION_ZSTD
                             : text_ends(path, "gz") ? COMPRESSION_GZIP
                                                     : COMPRESSION_NONE;
    return typed && asked != job->image.compression
               ? error_usage(err, "--compression %s does not fit the name '%s'", typed, path)
               : 0;
}

/* An earlier export is replaced without --force, since it can be made again. */
static bool is_own_output(struct job *job)
{
    struct stat now;
    if (stat(job->output, &now) < 0 || now.st_size == 0)
        return true;
    /* A tar file is read whole, so it is repeated only if that has changed. */
    bool is_same = now.st_ino == job->proven.st_ino &&
                   memcmp(&now.st_ctim, &job->proven.st_ctim, sizeof(now.st_ctim)) == 0;
    if (!is_same && !job->exporter->is_ours(job->output))
        return false;
    job->proven = now;
    return true;
}

static int check_output(struct job *job, struct error *err)
{
    const char *path = job->output;
    if (text_after(path, arena_format(job->options->arena, "%s/", job->image.bundle->root)))
        return error_set(err, "'%s' lies inside the bundle; choose another file with -o", path);
    if (file_exists(path) && file_size(path) < 0)
        return error_set(err, "'%s' is not a file; name one with -o", path);
    if (destination_check_unshipped(path, err) < 0)
        return -1;
    if (job->request->force || is_own_output(job) || interrupt_check(err) < 0)
        return interrupt_check(err);
    return error_set(
        err, "'%s' exists, with other content than an unchanged export; --force replaces it", path);
}

static int add_root(struct job *job, const struct workspace *workspace, struct error *err)
{
    const char *base = job->request->base;
    bool is_given = base && !(text_equal(base, "base") && !file_exists(base));
    step_announce("Preparing the base, from %s", is_given ? base : "the recipe 'base'");
    if (is_given && image_add_base_files(&job->image, base, err) < 0)
        return -1;
    if (!is_given &&
        (tool_prefix_install(job->options, "recipes/base", "/usr", workspace, err) < 0 ||
         image_add_base_recipe(&job->image, workspace->bundle, err) < 0))
        return error_wrap(err, "preparing the recipe 'base'");
    return image_complete_root(&job->image, err);
}

/* Without -o, or for a definition's two other files, --force names no file, so none is lost. */
static int place(const struct job *job, const char *fresh, const char *path, bool may_replace,
                 struct error *err)
{
    mode_t widest = job->exporter->is_executable ? 0777 : 0666;
    if (modes_take_over(fresh, path, widest, err) < 0 ||
        (!may_replace && file_exists(path) && publish_set_aside(path, path, err) < 0))
        return -1;
    return publish_file(fresh, path, err);
}

static int place_companions(struct job *job, struct error *err)
{
    struct image *image = &job->image;
    for (size_t i = 0; i < image->companions.count; i++) {
        const char *name = image->companions.items[i];
        const char *fresh = arena_format(image->arena, "%s/%s", image->scratch, name);
        const char *path =
            arena_format(image->arena, "%s/%s", path_parent(image->arena, job->output), name);
        struct digest digest;
        image->companions.items[i] = path;
        if (hash_file(fresh, &digest, err) < 0 ||
            place(job, fresh, path, hash_file_is(path, digest.hex), err) < 0)
            return -1;
    }
    return 0;
}

static int write_and_place(struct job *job, const struct workspace *workspace, struct error *err)
{
    struct image *image = &job->image;
    struct arena *arena = image->arena;
    const char *fresh = arena_format(arena, "%s/image", workspace->scratch);
    if (job->exporter->has_base && add_root(job, workspace, err) < 0)
        return -1;
    step_announce("Packing %s in %s", text_size(image->bundle->size_bytes).text,
                  text_count(image->bundle->files.count - 1, "file").text);
    step_expect(image->bundle->size_bytes, STEP_BYTES);
    auto_close int fd = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", job->output);
    if (job->exporter->write(image, &(struct sink){ .fd = fd }, err) < 0 || fd_close(&fd, err) < 0)
        return error_wrap(err, "writing '%s'", job->output);
    if (interrupt_check(err) < 0 || check_output(job, err) < 0 || place_companions(job, err) < 0)
        return -1;
    bool is_named = job->request->force && job->request->output;
    return place(job, fresh, job->output, is_named || is_own_output(job), err);
}

int export_run(const struct run_options *options, const struct export_request *request,
               struct export_result *result, struct error *err)
{
    struct arena *arena = options->arena;
    struct bundle bundle;
    struct workspace workspace;
    struct job job = { options,
                       request,
                       NULL,
                       request->output,
                       { arena, &bundle, .jobs = options->jobs, .tree = tree_new(arena) },
                       .proven = { 0 } };
    if (choose_format(&job, err) < 0 || bundle_open(arena, request->bundle, &bundle, err) < 0 ||
        packed_refuse(bundle.root, "exported", err) < 0 ||
        (job.exporter->has_base && platform_require_host(bundle.platform, bundle.root, err) < 0))
        return -1;
    if (!job.output)
        job.output = arena_format(arena, "%s%s", bundle.name, job.exporter->endings[0]);
    if (choose_compression(&job, err) < 0 ||
        file_absolute(arena, job.output, &job.output, err) < 0 || check_output(&job, err) < 0)
        return -1;
    workspace_recover(arena, job.output);
    if (workspace_create(arena, job.output, &workspace, err) < 0)
        return error_add_line(err, "Choose another file with -o.");
    job.image.scratch = workspace.scratch;
    struct snapshot snapshot = { 0 };
    int outcome = snapshot_take(options, &bundle, workspace.scratch, &snapshot, err) < 0
                      ? -1
                      : write_and_place(&job, &workspace, err);
    workspace_discard(&workspace);
    *result = (struct export_result){ job.exporter, bundle.id, job.output, job.image.companions };
    return outcome;
}
