#include "audit/needs.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "common/cuda_releases.h"
#include "recipe/stacks.h"
#include "tables/nvidia.h"

static void add_libraries(const struct needs_subject *subject, const struct texts *names,
                          struct map *seen, struct audit_needs *needs)
{
    LIST_EACH (name, names) {
        const struct stage_entry *entry =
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
                         struct audit_needs *needs)
{
    LIST_EACH (linked_name, linked) {
        const struct stage_entry *library =
            library_is_gpu(linked_name) ? subject->find(subject->context, linked_name) : NULL;
        for (size_t j = 0; library && j < linked->count; j++) {
            const char *name = linked->items[j];
            if (library_is_glibc(name) || library_is_driver(name) ||
                texts_have(&library->elf->needed, name) || texts_have(&needs->preload, name))
                continue;
            const struct stage_entry *lender = subject->find(subject->context, name);
            if (lender && borrows_from(library->elf, lender->elf))
                LIST_ADD(subject->arena, &needs->preload, name);
        }
    }
}

static int read_code(const struct needs_subject *subject, const struct stage_entry *entry,
                     struct audit_needs *needs, struct error *err)
{
    LIST_EACH (known, &needs->gpu_code) {
        if (known->file == entry->path)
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
        LIST_ADD(subject->arena, &needs->gpu_code, code);
    }
    return 0;
}

/* What follows `stem` in the real name of a library: "9.0.176" for "libcublas.so.". Or NULL. */
static const char *file_version(const struct needs_subject *subject,
                                const struct audit_needs *needs, const char *stem)
{
    LIST_EACH (name, &needs->libraries) {
        if (text_after(name, stem))
            return text_after(path_base(subject->find(subject->context, name)->path), stem);
    }
    return NULL;
}

static int find_cudnn_release(const struct needs_subject *subject, struct audit_needs *needs,
                              struct error *err)
{
    struct stacks stacks = { 0 };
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
    LIST_EACH (library, &needs->libraries) {
        const char *major = text_after(library, "libcudnn.so.");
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
    LIST_EACH (entry, &subject->framework_files) {
        add_libraries(subject, &entry->elf->needed, &seen, needs);
        add_preloads(subject, &entry->elf->needed, needs);
        if (read_code(subject, entry, needs, err) < 0)
            return -1;
    }
    add_libraries(subject, &subject->opened, &seen, needs);
    LIST_EACH (name, &needs->libraries) {
        if (text_matches_any(name, judged) &&
            read_code(subject, map_get(&seen, name), needs, err) < 0)
            return -1;
    }
    return read_versions(subject, needs, err);
}

/* TensorFlow's wheels have used AVX since 1.6, and nothing in their headers says so. */
void needs_add_tensorflows_cpu(struct arena *arena, const char *version, struct audit_needs *needs)
{
    if (version && version_compare(version, "1.6") >= 0 && !texts_have(&needs->cpu, "avx"))
        LIST_ADD(arena, &needs->cpu, "avx");
    texts_sort(&needs->cpu);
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
    LIST_EACH (code, &needs->gpu_code) {
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "file", code->file);
        json_add_texts(row, "sass", &code->targets.sass);
        json_add_texts(row, "ptx", &code->targets.ptx);
        json_add_text(row, "ptx_isa", code->targets.ptx_isa);
    }
    return object;
}
