#include "audit/gpu_packages.h"

#include "audit/importance.h"

/* TensorRT, NCCL and the like are no part of the toolkit, and packages work without them. */
static bool is_of_toolkit(const char *library)
{
    const struct nvidia_component *component = nvidia_component_of_library(library);
    return component && component->from_site;
}

static bool have_one_stem(const char *left, const char *right)
{
    size_t length = strcspn(left, ".-");
    return length == strcspn(right, ".-") && strncmp(left, right, length) == 0;
}

/* Returns the name of the bundle's own release of a library, if that is another; otherwise NULL. */
static const char *find_other_release(const struct audit_subject *subject, const char *library)
{
    const char *other = NULL;
    LIST_EACH (file, &subject->files) {
        const char *soname = file->elf->soname;
        if (text_equal(soname, library))
            return NULL;
        if (soname && have_one_stem(soname, library))
            other = soname;
    }
    return other;
}

/* Returns true if a file of the package that lacks no library links some release of
 * `library`. Without a `library`, any GPU code will do. */
static bool has_served_file(const struct audit_subject *subject, const struct map *lacking,
                            const char *package, const char *library)
{
    LIST_EACH (file, &subject->files) {
        if (!text_equal(file->package, package) || map_get(lacking, file->path))
            continue;
        if (!library && file->elf->fatbin.size)
            return true;
        LIST_EACH (name, &file->elf->needed) {
            if (library ? have_one_stem(name, library) : is_of_toolkit(name))
                return true;
        }
    }
    return false;
}

/* bitsandbytes has one file for each CUDA, and uses the one that fits. */
static bool has_twin(const struct audit_subject *subject, const struct map *lacking,
                     const struct audit_file *file)
{
    const struct gaps *gaps = map_get(lacking, file->path);
    LIST_EACH (gap, gaps) {
        if (has_served_file(subject, lacking, file->package, gap->library))
            return true;
    }
    return false;
}

/* CuPy works without the cuDNN that one of its modules links, and not on another CUDA. */
static bool is_for_another_cuda(const struct audit_subject *subject, const struct gaps *gaps)
{
    LIST_EACH (gap, gaps) {
        if (nvidia_component_of_library(gap->library)->role != NVIDIA_CUDNN &&
            find_other_release(subject, gap->library))
            return true;
    }
    return false;
}

/* Where nobody asked for CUDA, only a name says that a package is wanted for the GPU. */
static bool wants_gpu(const struct audit_subject *subject, const struct audit_file *file)
{
    static const char *const names[] = { "*[-_]gpu", "*cuda*", "*[-_]cu[0-9]*", NULL };
    return !importance_is_plug_in(subject, file) &&
           (subject->recipe->cuda || text_matches_any(file->package, names));
}

static void explain(const struct audit_subject *subject, const struct gaps *gaps)
{
    LIST_EACH (gap, gaps) {
        const char *other = find_other_release(subject, gap->library);
        if (other && subject->recipe->cuda)
            gap->text = arena_format(subject->arena, "needs %s, and this bundle's CUDA %s has %s",
                                     gap->library, subject->recipe->cuda, other);
    }
}

void gpu_packages_find_stranded(const struct audit_subject *subject, struct audit *audit)
{
    struct arena *arena = subject->arena;
    /* Each file that lacks any library has a list, of those that belong to the toolkit. */
    struct map lacking = { 0 };
    LIST_EACH (gap, &audit->gaps) {
        if (!gap->library)
            continue;
        if (!map_get(&lacking, gap->file))
            map_put(arena, &lacking, gap->file, arena_alloc(arena, sizeof(struct gaps)));
        struct gaps *gaps = map_get(&lacking, gap->file);
        if (is_of_toolkit(gap->library))
            LIST_ADD(arena, gaps, gap);
    }
    LIST_EACH (file, &subject->files) {
        const struct gaps *gaps = map_get(&lacking, file->path);
        if (!gaps || gaps->count == 0 || !wants_gpu(subject, file))
            continue;
        bool has_another_way = is_for_another_cuda(subject, gaps)
                                   ? has_twin(subject, &lacking, file)
                                   : has_served_file(subject, &lacking, file->package, NULL);
        if (has_another_way)
            continue;
        map_put(arena, &audit->stranded, file->path, file);
        explain(subject, gaps);
    }
}
