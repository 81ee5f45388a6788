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
        if (!import->library && !import->weak &&
            elf_file_exports(lender, elf_reference_to(import->name, NULL)))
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

static void add_code(const struct needs_subject *subject, const struct audit_file *entry,
                     struct needs *needs)
{
    const struct elf_file *elf = entry->elf;
    if (!serves_ordinary_work(subject, path_base(entry->path)))
        return;
    LIST_EACH (known, &needs->gpu_code) {
        if (known->file == entry->path)
            return;
    }
    if (elf->gpu_code_fault) {
        log_warning("'%s': %s; the probe will not know which GPUs it supports", entry->path,
                    elf->gpu_code_fault);
        needs->gpu_code_incomplete = true;
    } else if (elf->gpu_code.sass.count || elf->gpu_code.ptx.count) {
        LIST_ADD(subject->arena, &needs->gpu_code,
                 ARENA_NEW(subject->arena, struct needs_code, .file = entry->path,
                           .targets = elf->gpu_code));
    }
}

/* From cuDNN 8 on, the library that is linked has no kernels. It opens the files beside it. */
static void add_cudnn_parts(const struct needs_subject *subject, const struct audit_file *cudnn,
                            const char *major, struct needs *needs)
{
    static const char *const parts[] = { "ops_infer",          "ops_train", "cnn_infer",
                                         "cnn_train",          "ops",       "cnn",
                                         "engines_precompiled" };
    const char *folder = path_parent(subject->arena, cudnn->path);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        auto_free char *path = text_format("%s/libcudnn_%s.so.%s", folder, parts[i], major);
        const struct audit_file *part = subject->scope->find(subject->scope->context, path);
        if (part)
            add_code(subject, part, needs);
    }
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
static bool has_replaced_cufft(const struct needs_subject *subject, const struct needs *needs)
{
    const char *name = "libcufft.so.10";
    return text_equal(needs->cuda, "11.7") && texts_have(&needs->libraries, name) &&
           texts_have(&subject->find(subject->context, name)->elf->gpu_code.sass, "90");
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
    needs->cufft_replaced = has_replaced_cufft(subject, needs);
    return find_cudnn_release(subject, needs, err);
}

int needs_find(const struct needs_subject *subject, struct needs *needs, struct error *err)
{
    struct map seen = { 0 };
    LIST_EACH (entry, &subject->framework_files) {
        add_libraries(subject, &entry->elf->needed, &seen, needs);
        add_preloads(subject, &entry->elf->needed, needs);
        add_code(subject, entry, needs);
    }
    add_libraries(subject, &subject->opened, &seen, needs);
    LIST_EACH (name, &needs->libraries) {
        const struct audit_file *library = map_get(&seen, name);
        const char *cudnn_major = text_after(name, "libcudnn.so.");
        add_code(subject, library, needs);
        if (cudnn_major)
            add_cudnn_parts(subject, library, cudnn_major, needs);
    }
    LIST_EACH (entry, &subject->extensions) {
        size_t before = needs->gpu_code.count;
        add_code(subject, entry, needs);
        if (needs->gpu_code.count > before)
            needs->gpu_code.items[before]->compiled_for = entry->package;
    }
    const char *avx_since = subject->version ? subject->framework->avx_since : NULL;
    if (avx_since && platform_host() == &platform_x86_64 &&
        version_compare(subject->version, avx_since) >= 0 && !texts_have(&needs->cpu, "avx"))
        LIST_ADD(subject->arena, &needs->cpu, "avx");
    texts_sort(&needs->cpu);
    return read_versions(subject, needs, err);
}
