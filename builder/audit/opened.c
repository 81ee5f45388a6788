#include "audit/opened.h"

#include <string.h>

#include "base/file.h"
#include "common/versions.h"

enum {
    BUILD_INFO_LIMIT_BYTES = 1 << 20
};

/* The first number after `key` on its line; the file's syntax differs between releases. */
static const char *version_after(struct arena *arena, const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return NULL;
    at += strcspn(at, "0123456789\n");
    size_t length = strspn(at, "0123456789.");
    return length ? arena_slice(arena, at, length) : NULL;
}

struct list opened_by_tensorflow(struct arena *arena, const char *package)
{
    /* Newest first. Without any of these TensorFlow drops the GPU and carries on. */
    static const struct {
        const char *from, *names;
    } releases[] = {
        { "13.0", "" },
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
    auto_buffer struct buffer text = { 0 };
    auto_error struct error ignored = { 0 };
    file_read(arena_format(arena, "%s/python/platform/build_info.py", package),
              BUILD_INFO_LIMIT_BYTES, &text, &ignored);
    const char *cuda = version_after(arena, buffer_text(&text), "cuda_version");
    const char *cudnn = version_after(arena, buffer_text(&text), "cudnn_version");

    struct list names = { 0 };
    size_t release = 0;
    while (cuda && release < COUNT_OF(releases) &&
           version_compare(cuda, releases[release].from) < 0)
        release++;
    if (cuda && release < COUNT_OF(releases))
        names = list_split(arena, releases[release].names, " ");
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = arena_format(arena, "lib%s", (char *)names.items[i]);
    if (cuda && cudnn)
        list_add(arena, &names,
                 arena_format(arena, "libcudnn.so.%.*s", (int)strcspn(cudnn, "."), cudnn));
    return names;
}
