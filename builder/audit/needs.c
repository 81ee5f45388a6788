#include "audit/needs.h"

#include "common/cuda_releases.h"
#include "recipe/stacks.h"

static void add_libraries(const struct needs_subject *subject, const struct texts *names,
                          struct map *seen, struct needs *needs)
{
    LIST_EACH (name, names) {
        const struct audit_file *entry =
            library_is_gpu(name) ? subject->find(subject->context, name) : NULL;
        if (!entry || map_get(seen, name))
            continue;
        map_put(subject->arena, seen, name, entry);
        add_libraries(subject, &entry->elf->needed, seen, needs);
        LIST_ADD(subject->arena, &needs->libraries, name);
    }
}

static bool borrows_from(const struct elf_file *borrower, const struct elf_file *lender)
{
    LIST_EACH (import, &borrower->imports) {
        if (!import->library && !import->weak && elf_file_exports(lender, import->name, NULL))
            return true;
    }
    return false;
}

/* cuSOLVER 8.0 and 9.0 call OpenMP without linking it, and load only because the framework links
 * both. A library that is opened by name gets no such help, so the probe gives it none. */
static void add_preloads(const struct needs_subject *subject, const struct texts *linked,
                         struct needs *needs)
{
    LIST_EACH (linked_name, linked) {
        const struct audit_file *library =
            library_is_gpu(linked_name) ? subject->find(subject->context, linked_name) : NULL;
        for (size_t j = 0; library && j < linked->count; j++) {
            const char *name = linked->items[j];
            if (library_is_glibc(name) || library_is_driver(name) ||
                texts_have(&library->elf->needed, name) || texts_have(&needs->preload, name))
                continue;
            const struct audit_file *lender = subject->find(subject->context, name);
            if (lender && borrows_from(library->elf, lender->elf))
                LIST_ADD(subject->arena, &needs->preload, name);
        }
    }
}

/* A library is known by its name, because a framework's wheel may hold a copy of NVIDIA's. */
static bool serves_ordinary_work(const struct needs_subject *subject, const char *name)
{
    const struct nvidia_component *component = nvidia_component_of_library(name);
    if (component)
        return component->code_counts;
    return !subject->framework || !text_matches_any(name, subject->framework->side_libraries);
}

static int read_code(const struct needs_subject *subject, const struct audit_file *entry,
                     struct needs *needs, struct error *err)
{
    if (!serves_ordinary_work(subject, path_base(entry->path)))
        return 0;
    LIST_EACH (known, &needs->gpu_code) {
        if (known->file == entry->path)
            return 0;
    }
    auto_close int fd = subject->scope->open(subject->scope->context, entry, err);
    if (fd < 0)
        return -1;
    struct needs_code *code = arena_alloc(subject->arena, sizeof(*code));
    auto_error struct error unknown = { 0 };
    code->file = entry->path;
    if (fatbin_read(subject->arena, fd, entry->elf->fatbin, &code->targets, &unknown) < 0 ||
        fatbin_read(subject->arena, fd, entry->elf->relocatable_fatbin, &code->targets, &unknown) <
            0) {
        log_warning("'%s': %s; the probe will not know which GPUs it supports", entry->path,
                    unknown.message);
        needs->gpu_code_incomplete = true;
    } else if (code->targets.sass.count || code->targets.ptx.count) {
        LIST_ADD(subject->arena, &needs->gpu_code, code);
    }
    return 0;
}

/* From cuDNN 8 on, the library that is linked has no kernels. It opens the files beside it. */
static int read_cudnn_parts(const struct needs_subject *subject, const struct audit_file *cudnn,
                            const char *major, struct needs *needs, struct error *err)
{
    static const char *const parts[] = { "ops_infer",          "ops_train", "cnn_infer",
                                         "cnn_train",          "ops",       "cnn",
                                         "engines_precompiled" };
    const char *folder = path_parent(subject->arena, cudnn->path);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        auto_free char *path = text_format("%s/libcudnn_%s.so.%s", folder, parts[i], major);
        const struct audit_file *part = subject->scope->find(subject->scope->context, path);
        if (part && read_code(subject, part, needs, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns what follows `stem` in a library's real name, such as "9.0.176", or NULL. */
static const char *file_version(const struct needs_subject *subject, const struct needs *needs,
                                const char *stem)
{
    LIST_EACH (name, &needs->libraries) {
        if (text_after(name, stem))
            return text_after(path_base(subject->find(subject->context, name)->path), stem);
    }
    return NULL;
}

static int find_cudnn_release(const struct needs_subject *subject, struct needs *needs,
                              struct error *err)
{
    struct stacks stacks = { 0 };
    if (!subject->is_official_wheel)
        return 0;
    if (stacks_load(subject->arena, &stacks, err) < 0)
        return -1;
    const struct stack *stack = stacks_find(&stacks, subject->framework->name, subject->version);
    if (!stack || !text_equal(stack->cudnn.oldest, stack->cudnn.newest))
        return 0;
    needs->cudnn_release = stack->cudnn.oldest;
    const char *found = file_version(subject, needs, "libcudnn.so.");
    if (found && strchr(found, '.') && !version_range_holds(stack->cudnn, found))
        log_warning("%s %s aborts at its first convolution on a GPU with any cuDNN but %s, "
                    "and this is %s. A recipe that fits: tfbundle new NAME --%s %s",
                    stack->framework->title, subject->version, needs->cudnn_release, found,
                    stack->framework->name, stack->version);
    return 0;
}

/* Only a cuFFT from CUDA 11.8 on can hold code for Hopper. A wheel's has no version in its name. */
static int find_cufft_release(const struct needs_subject *subject, struct needs *needs,
                              struct error *err)
{
    const char *name = "libcufft.so.10";
    if (!text_equal(needs->cuda, "11.7") || !texts_have(&needs->libraries, name))
        return 0;
    const struct audit_file *cufft = subject->find(subject->context, name);
    struct fatbin_targets targets = { 0 };
    auto_close int fd = subject->scope->open(subject->scope->context, cufft, err);
    if (fd < 0 || fatbin_read(subject->arena, fd, cufft->elf->fatbin, &targets, err) < 0)
        return error_wrap(err, "'%s'", cufft->path);
    needs->cufft_replaced = texts_have(&targets.sass, "90");
    return 0;
}

static int read_versions(const struct needs_subject *subject, struct needs *needs,
                         struct error *err)
{
    const char *cublas = file_version(subject, needs, "libcublas.so.");
    needs->cublas_patched = cublas && text_after(cublas, "9.0.") && version_part(cublas, 2) >= 480;
    needs->driver = cuda_first_driver(needs->cuda, file_version(subject, needs, "libcudart.so."));
    LIST_EACH (library, &needs->libraries) {
        const char *major = text_after(library, "libcudnn.so.");
        needs->cudnn = major ? major : needs->cudnn;
    }
    if (find_cufft_release(subject, needs, err) < 0)
        return -1;
    return find_cudnn_release(subject, needs, err);
}

int needs_find(const struct needs_subject *subject, struct needs *needs, struct error *err)
{
    struct map seen = { 0 };
    LIST_EACH (entry, &subject->framework_files) {
        add_libraries(subject, &entry->elf->needed, &seen, needs);
        add_preloads(subject, &entry->elf->needed, needs);
        if (read_code(subject, entry, needs, err) < 0)
            return -1;
    }
    add_libraries(subject, &subject->opened, &seen, needs);
    LIST_EACH (name, &needs->libraries) {
        const struct audit_file *library = map_get(&seen, name);
        const char *cudnn_major = text_after(name, "libcudnn.so.");
        if (read_code(subject, library, needs, err) < 0 ||
            (cudnn_major && read_cudnn_parts(subject, library, cudnn_major, needs, err) < 0))
            return -1;
    }
    LIST_EACH (entry, &subject->extensions) {
        size_t before = needs->gpu_code.count;
        if (read_code(subject, entry, needs, err) < 0)
            return -1;
        if (needs->gpu_code.count > before)
            needs->gpu_code.items[before]->compiled_for = entry->package;
    }
    const char *avx_since = subject->version ? subject->framework->avx_since : NULL;
    if (avx_since && version_compare(subject->version, avx_since) >= 0 &&
        !texts_have(&needs->cpu, "avx"))
        LIST_ADD(subject->arena, &needs->cpu, "avx");
    texts_sort(&needs->cpu);
    return read_versions(subject, needs, err);
}
