/* No registry has an nvcc for CUDA 11 or earlier, so --cuda-from supplies it with its headers. */

#include "assemble/steps.h"
#include "common/prefix.h"

enum {
    DEPTH_LIMIT = 16
};

/* Links are followed, because the bundle must not point back at the site. */
static int copy_tree(struct assembly *assembly, const struct stage_owner *owner, const char *from,
                     const char *to, int depth, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct texts names = { 0 };
    if (depth == DEPTH_LIMIT)
        return error_set(err, "the links at '%s' go round in a circle", from);
    if (file_size(from) >= 0 && !stage_has(assembly->stage, to)) {
        auto_close int fd = open(from, O_RDONLY | O_CLOEXEC);
        return fd < 0 ? error_errno(err, "cannot open '%s'", from)
                      : stage_add(assembly->stage, owner, to, access(from, X_OK) == 0,
                                  stream_of_fd(&fd), NULL, err);
    }
    if (file_is_folder(from) && folder_list(arena, from, &names, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        if (copy_tree(assembly, owner, arena_format(arena, "%s/%s", from, name),
                      arena_format(arena, "%s/%s", to, name), depth + 1, err) < 0)
            return -1;
    }
    return 0;
}

static int copy_parts(struct assembly *assembly, const char *folder, const char *parts,
                      struct error *err)
{
    struct arena *arena = assembly->arena;
    const struct stage_owner *owner =
        ARENA_NEW(arena, struct stage_owner, "cuda-from-nvcc", .rank = SIZE_MAX);
    struct texts paths = texts_split(arena, parts, " ");
    LIST_EACH (path, &paths) {
        if (copy_tree(assembly, owner, arena_format(arena, "%s/%s", folder, path),
                      arena_format(arena, TOOLCHAIN_FOLDER "/cuda/%s", path), 0, err) < 0)
            return error_wrap(err, "--cuda-from '%s'", folder);
    }
    return 0;
}

int site_nvcc_copy(struct assembly *assembly, struct error *err)
{
    const char *toolkit = NULL;
    LIST_EACH (folder, &assembly->cuda_from) {
        if (!toolkit && file_size(arena_format(assembly->arena, "%s/bin/nvcc", folder)) >= 0)
            toolkit = folder;
    }
    if (!toolkit)
        return 0;
    if (copy_parts(assembly, toolkit,
                   "bin/nvcc bin/nvcc.profile bin/crt bin/bin2c bin/cudafe bin/cudafe++ "
                   "bin/cuobjdump bin/fatbinary "
                   "bin/nvlink bin/ptxas nvvm include lib64/libcudadevrt.a "
                   "lib64/libcudart_static.a lib64/libculibos.a "
                   "lib64/stubs/libcuda.so",
                   err) < 0)
        return -1;
    /* cuDNN's headers lie in a directory of their own. */
    LIST_EACH (folder, &assembly->cuda_from) {
        if (copy_parts(assembly, folder, "include", err) < 0)
            return -1;
    }
    return 0;
}
