#include "audit/opened.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "common/versions.h"

enum {
    BUILD_INFO_LIMIT_BYTES = 1 << 20
};

/* The first number after `key` on its line; the file's syntax differs between releases. */
static const char *version_after(struct arena *arena, const char *path, const char *key)
{
    auto_buffer struct buffer text = { 0 };
    auto_error struct error ignored = { 0 };
    file_read(path, BUILD_INFO_LIMIT_BYTES, &text, &ignored);
    const char *at = strstr(buffer_text(&text), key);
    if (!at)
        return NULL;
    at += strcspn(at, "0123456789\n");
    size_t length = strspn(at, "0123456789.");
    return length ? arena_slice(arena, at, length) : NULL;
}

/* `cuda` may be NULL. */
static struct list names_for(struct arena *arena, const char *cuda)
{
    /* Newest first. Without any of these TensorFlow drops the GPU and carries on. */
    static const struct {
        const char *from, *names;
    } releases[] = {
        { "14.0", "" },
        { "13.0",
          "cudart.so.13 cublas.so.13 cublasLt.so.13 cufft.so.12 cusolver.so.12 cusparse.so.12" },
        { "12.0",
          "cudart.so.12 cublas.so.12 cublasLt.so.12 cufft.so.11 cusolver.so.11 cusparse.so.12" },
        { "11.1", "cudart.so.11.0 cublas.so.11 cublasLt.so.11 cufft.so.10 curand.so.10 "
                  "cusolver.so.11 cusparse.so.11" },
        { "11.0", "cudart.so.11.0 cublas.so.11 cublasLt.so.11 cufft.so.10 curand.so.10 "
                  "cusolver.so.10 cusparse.so.11" },
        { "10.2",
          "cudart.so.10.2 cublas.so.10 cufft.so.10 curand.so.10 cusolver.so.10 cusparse.so.10" },
        { "10.1",
          "cudart.so.10.1 cublas.so.10 cufft.so.10 curand.so.10 cusolver.so.10 cusparse.so.10" },
        { "10.0", "cudart.so.10.0 cublas.so.10.0 cufft.so.10.0 curand.so.10.0 cusolver.so.10.0 "
                  "cusparse.so.10.0" },
    };
    struct list names = { 0 };
    size_t release = 0;
    while (cuda && release < COUNT_OF(releases) &&
           version_compare(cuda, releases[release].from) < 0)
        release++;
    if (cuda && release < COUNT_OF(releases))
        names = list_split(arena, releases[release].names, " ");
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = arena_format(arena, "lib%s", (char *)names.items[i]);
    return names;
}

struct opened opened_by_tensorflow(struct arena *arena, const char *path,
                                   const struct elf_file *elf)
{
    /* Up to 1.13 the libraries are linked instead. */
    if (strstr(list_join(arena, &elf->needed, " "), "libcublas"))
        return (struct opened){ 0 };
    const char *info =
        arena_format(arena, "%s/python/platform/build_info.py", path_parent(arena, path));
    const char *cuda = version_after(arena, info, "cuda_version"),
               *cudnn = version_after(arena, info, "cudnn_version");
    struct opened opened = { cuda, names_for(arena, cuda) };
    if (cuda && cudnn)
        list_add(arena, &opened.names,
                 arena_format(arena, "libcudnn.so.%d", version_part(cudnn, 0)));
    return opened;
}

struct opened opened_by_jax(struct arena *arena, const char *cuda)
{
    return (struct opened){ cuda, names_for(arena, cuda) };
}

struct opened opened_by_torch(struct arena *arena, const char *package)
{
    return (struct opened){ .cuda = version_after(
                                arena, arena_format(arena, "%s/version.py", package), "\ncuda") };
}
