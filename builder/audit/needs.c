#include "audit/needs.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "common/cuda_releases.h"
#include "recipe/stacks.h"
#include "tables/nvidia.h"

static void add_libraries(const struct needs_subject *subject, const struct list *names,
                          struct map *seen, struct audit_needs *needs)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const struct stage_entry *entry =
            library_is_gpu(name) ? subject->find(subject->context, name) : NULL;
        if (!entry || map_get(seen, name))
            continue;
        map_put(subject->arena, seen, name, entry);
        add_libraries(subject, &entry->elf->needed, seen, needs);
        list_add(subject->arena, &needs->libraries, name);
    }
}

static bool borrows_from(const struct elf_file *borrower, const struct elf_file *lender)
{
    for (size_t i = 0; i < borrower->imports.count; i++) {
        const struct elf_import *import = borrower->imports.items[i];
        if (!import->library && !import->weak && elf_file_exports(lender, import->name, NULL))
            return true;
    }
    return false;
}

/* cuSOLVER 8.0 and 9.0 call OpenMP without linking it, and load only because the framework links
 * both. A library that is opened by name gets no such help, so the probe gives it none. */
static void add_preloads(const struct needs_subject *subject, const struct list *linked,
                         struct audit_needs *needs)
{
    for (size_t i = 0; i < linked->count; i++) {
        const struct stage_entry *library = library_is_gpu(linked->items[i])
                                                ? subject->find(subject->context, linked->items[i])
                                                : NULL;
        for (size_t j = 0; library && j < linked->count; j++) {
            const char *name = linked->items[j];
            if (library_is_glibc(name) || library_is_driver(name) ||
                list_has(&library->elf->needed, name) || list_has(&needs->preload, name))
                continue;
            const struct stage_entry *lender = subject->find(subject->context, name);
            if (lender && borrows_from(library->elf, lender->elf))
                list_add(subject->arena, &needs->preload, name);
        }
    }
}

static int read_code(const struct needs_subject *subject, const struct stage_entry *entry,
                     struct audit_needs *needs, struct error *err)
{
    for (size_t i = 0; i < needs->gpu_code.count; i++) {
        if (((struct needs_code *)needs->gpu_code.items[i])->file == entry->path)
            return 0;
    }
    auto_close int fd = subject->open(subject->context, entry, err);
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
        list_add(subject->arena, &needs->gpu_code, code);
    }
    return 0;
}

/* What follows `stem` in the real name of a library: "9.0.176" for "libcublas.so.". Or NULL. */
static const char *file_version(const struct needs_subject *subject,
                                const struct audit_needs *needs, const char *stem)
{
    for (size_t i = 0; i < needs->libraries.count; i++) {
        const char *name = needs->libraries.items[i];
        if (text_after(name, stem))
            return text_after(path_base(subject->find(subject->context, name)->path), stem);
    }
    return NULL;
}

static int find_cudnn_release(const struct needs_subject *subject, struct audit_needs *needs,
                              struct error *err)
{
    struct list stacks = { 0 };
    if (!subject->tensorflow)
        return 0;
    if (stacks_load(subject->arena, &stacks, err) < 0)
        return -1;
    const struct stack *stack = stacks_find(&stacks, "tensorflow", subject->tensorflow);
    if (!stack || !text_equal(stack->cudnn.oldest, stack->cudnn.newest))
        return 0;
    needs->cudnn_release = stack->cudnn.oldest;
    const char *found = file_version(subject, needs, "libcudnn.so.");
    if (found && strchr(found, '.') && !version_range_holds(stack->cudnn, found))
        log_warning("TensorFlow %s aborts at its first convolution on a GPU with any cuDNN but %s, "
                    "and this is %s. A recipe that fits: tfbundle new NAME --tensorflow %s",
                    subject->tensorflow, needs->cudnn_release, found, stack->version);
    return 0;
}

static int read_versions(const struct needs_subject *subject, struct audit_needs *needs,
                         struct error *err)
{
    const char *cublas = file_version(subject, needs, "libcublas.so.");
    needs->cublas_patched = cublas && text_after(cublas, "9.0.") && version_part(cublas, 2) >= 480;
    needs->driver = cuda_first_driver(needs->cuda, file_version(subject, needs, "libcudart.so."));
    for (size_t i = 0; i < needs->libraries.count; i++) {
        const char *major = text_after(needs->libraries.items[i], "libcudnn.so.");
        needs->cudnn = major ? major : needs->cudnn;
    }
    return find_cudnn_release(subject, needs, err);
}

int needs_find(const struct needs_subject *subject, struct audit_needs *needs, struct error *err)
{
    /* Some releases of cuFFT keep their kernels outside these sections, and the rest do not
     * compute. */
    static const char *const judged[] = { "libcublas*",   "libcudnn*",    "libcurand*",
                                          "libcusolver*", "libcusparse*", NULL };
    struct map seen = { 0 };
    for (size_t i = 0; i < subject->framework_files.count; i++) {
        const struct stage_entry *entry = subject->framework_files.items[i];
        add_libraries(subject, &entry->elf->needed, &seen, needs);
        add_preloads(subject, &entry->elf->needed, needs);
        if (read_code(subject, entry, needs, err) < 0)
            return -1;
    }
    add_libraries(subject, &subject->opened, &seen, needs);
    for (size_t i = 0; i < needs->libraries.count; i++) {
        const char *name = needs->libraries.items[i];
        if (text_matches_any(name, judged) &&
            read_code(subject, map_get(&seen, name), needs, err) < 0)
            return -1;
    }
    return read_versions(subject, needs, err);
}

/* TensorFlow's wheels have used AVX since 1.6, and nothing in their headers says so. */
void needs_add_tensorflows_cpu(struct arena *arena, const char *version, struct audit_needs *needs)
{
    if (version && version_compare(version, "1.6") >= 0 && !list_has(&needs->cpu, "avx"))
        list_add(arena, &needs->cpu, "avx");
    list_sort_text(&needs->cpu);
}

struct json *needs_add_json(struct json *document, const struct audit_needs *needs)
{
    struct json *object = json_add_object(document, "needs");
    json_add_text(object, "glibc", needs->glibc);
    json_add_texts(object, "cpu", &needs->cpu);
    json_add_text(object, "cuda", needs->cuda);
    json_add_text(object, "driver", needs->driver);
    json_add_text(object, "cudnn", needs->cudnn);
    json_add_text(object, "cudnn_release", needs->cudnn_release);
    if (needs->cublas_patched)
        json_add_bool(object, "cublas_patched", true);
    json_add_text(object, "framework", needs->framework);
    if (needs->preload.count)
        json_add_texts(object, "preload", &needs->preload);
    json_add_texts(object, "libraries", &needs->libraries);
    json_add_bool(object, "gpu_code_complete",
                  needs->gpu_code.count > 0 && !needs->gpu_code_incomplete);
    struct json *rows = json_add_array(object, "gpu_code");
    for (size_t i = 0; i < needs->gpu_code.count; i++) {
        const struct needs_code *code = needs->gpu_code.items[i];
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "file", code->file);
        json_add_texts(row, "sass", &code->targets.sass);
        json_add_texts(row, "ptx", &code->targets.ptx);
        json_add_text(row, "ptx_isa", code->targets.ptx_isa);
    }
    return object;
}
