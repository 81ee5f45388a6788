#include "audit/opened.h"

#include "common/versions.h"
#include "recipe/stacks.h"

enum {
    SOURCE_LIMIT_BYTES = 1 << 20
};

static const char *read_source(struct arena *arena, const char *folder, const char *name)
{
    return file_read_or_empty(arena, arena_format(arena, "%s/%s", folder, name),
                              SOURCE_LIMIT_BYTES);
}

/* Returns the first number after `key` on its line, because the syntax differs between releases. */
static const char *version_after(struct arena *arena, const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return NULL;
    at += strlen(key);
    at += strcspn(at, "0123456789\n");
    size_t length = strspn(at, "0123456789.");
    return length ? arena_slice(arena, at, length) : NULL;
}

/* Returns the version of an installed manylinux wheel, or NULL. conda's builds have another tag. */
static const char *wheel_version(struct arena *arena, const char *site_packages,
                                 const char *project)
{
    struct texts names = folder_list_or_empty(arena, site_packages);
    LIST_EACH (name, &names) {
        const char *version = text_after(name, project);
        if (version && text_matches(version, "-*.dist-info") &&
            strstr(read_source(arena, site_packages, arena_format(arena, "%s/WHEEL", name)),
                   "manylinux"))
            return arena_slice(arena, version + 1, strlen(version + 1) - strlen(".dist-info"));
    }
    return NULL;
}

const char *opened_wheel_version(struct arena *arena, const char *site_packages,
                                 const struct framework *framework)
{
    const char *version = NULL;
    for (const char *const *project = framework->pypi; !version && *project; project++) {
        struct texts words = texts_split(arena, *project, "-");
        version = wheel_version(arena, site_packages, texts_join(arena, &words, "_"));
    }
    return version;
}

static const struct stack *find_tensorflows_stack(struct arena *arena, const char *site_packages)
{
    struct stacks stacks = { 0 };
    const char *version = opened_wheel_version(arena, site_packages, framework_named("tensorflow"));
    stacks_load(arena, &stacks, IGNORE_ERROR);
    return version ? stacks_find(&stacks, "tensorflow", version) : NULL;
}

/* `cuda` may be NULL. */
static struct texts names_for(struct arena *arena, const char *cuda)
{
    /* The newest comes first. If one of these is missing, TensorFlow drops the GPU and carries
     * on. */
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
    struct texts names = { 0 };
    size_t release = 0;
    while (cuda && release < COUNT_OF(releases) &&
           version_compare(cuda, releases[release].from) < 0)
        release++;
    if (cuda && release < COUNT_OF(releases))
        names = texts_split(arena, releases[release].names, " ");
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = arena_format(arena, "lib%s", names.items[i]);
    return names;
}

struct opened opened_by_tensorflow(struct arena *arena, const char *path,
                                   const struct elf_file *elf)
{
    /* Up to 1.13 the libraries are linked instead. */
    if (strstr(texts_join(arena, &elf->needed, " "), "libcublas"))
        return (struct opened){ 0 };
    const char *package = path_parent(arena, path),
               *info = read_source(arena, package, "python/platform/build_info.py");
    const char *cuda = version_after(arena, info, "cuda_version"),
               *cudnn = version_after(arena, info, "cudnn_version");
    /* The newest releases say only that they were built for CUDA. */
    const struct stack *stack = !cuda && strstr(info, "'is_cuda_build', True")
                                    ? find_tensorflows_stack(arena, path_parent(arena, package))
                                    : NULL;
    if (stack) {
        cuda = stack->recipe->cuda;
        cudnn = stack->cudnn.oldest;
    }
    struct opened opened = { cuda, .names = names_for(arena, cuda) };
    if (cuda && cudnn)
        LIST_ADD(arena, &opened.names,
                 arena_format(arena, "libcudnn.so.%d", version_part(cudnn, 0)));
    return opened;
}

struct opened opened_by_jax(struct arena *arena, const char *path)
{
    const char *folder = path_parent(arena, path), *major = path_base(folder) + strlen("xla_cuda"),
               *site_packages = path_parent(arena, path_parent(arena, folder));
    const char *runtime =
        wheel_version(arena, site_packages, arena_format(arena, "nvidia_cuda_runtime_cu%s", major));
    const char *cudnn =
        wheel_version(arena, site_packages, arena_format(arena, "nvidia_cudnn_cu%s", major));
    struct opened opened = { runtime ? runtime : major, names_for(arena, major),
                             strstr(read_source(arena, folder, "__init__.py"),
                                    "_load_nvidia_libraries") != NULL };
    /* The plug-in does not say which cuDNN it wants, but its requirements have chosen the wheel. */
    LIST_ADD(arena, &opened.names,
             arena_format(arena, "libcudnn.so.%d", cudnn ? version_part(cudnn, 0) : 9));
    return opened;
}

struct opened opened_by_torch(struct arena *arena, const char *site_packages)
{
    const char *source = read_source(arena, site_packages, "torch/version.py");
    return (struct opened){ .cuda = version_after(arena, source, "\ncuda") };
}
