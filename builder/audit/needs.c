#include "audit/needs.h"

#include "assemble/gpu_names.h"
#include "base/file.h"
#include "base/log.h"
#include "common/versions.h"

static bool is_frameworks(const struct assembly *assembly, const struct stage_entry *entry)
{
    static const char *const packages[] = { "tensorflow", "tensorflow-gpu", "torch",
                                            "jaxlib",     "jax-cuda*",      NULL };
    return entry->elf && text_matches_any(entry->owner->name, packages) &&
           !recipe_optional_reason(assembly->recipe, entry->path);
}

static const struct stage_entry *find_library(const struct assembly *assembly, const char *name)
{
    auto_free char *path = text_format("lib/%s", name);
    const struct stage_entry *entry = stage_follow(assembly->stage, path);
    return entry && entry->elf ? entry : NULL;
}

static void add_libraries(const struct assembly *assembly, struct list *libraries,
                          const struct list *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const struct stage_entry *entry =
            library_is_gpu(name) ? find_library(assembly, name) : NULL;
        if (!entry || list_has(libraries, name) ||
            recipe_optional_reason(assembly->recipe, entry->path))
            continue;
        list_add(assembly->arena, libraries, name);
        add_libraries(assembly, libraries, &entry->elf->needed);
    }
}

/* Whatever the recipe or the framework names, and cuBLAS and cuDNN, which the probe computes with.
 */
static void find_libraries(const struct assembly *assembly, const struct list *entries,
                           struct audit_needs *needs)
{
    struct arena *arena = assembly->arena;
    add_libraries(assembly, &needs->libraries, &assembly->recipe->opens);
    for (size_t i = 0; i < entries->count; i++) {
        if (is_frameworks(assembly, entries->items[i]))
            add_libraries(assembly, &needs->libraries,
                          &((struct stage_entry *)entries->items[i])->elf->needed);
    }
    const struct stage_entry *cublas = find_library(assembly, "libcublas.so"),
                             *cudnn = find_library(assembly, "libcudnn.so");
    struct list computing = { 0 };
    list_add_all(arena, &computing, cublas ? cublas->elf->soname : NULL, NULL);
    list_add_all(arena, &computing, cudnn ? cudnn->elf->soname : NULL, NULL);
    add_libraries(assembly, &needs->libraries, &computing);
    list_sort_text(&needs->libraries);
    if (cudnn && cudnn->elf->soname)
        needs->cudnn = text_after(cudnn->elf->soname, "libcudnn.so.");
}

static int read_code(const struct assembly *assembly, const struct stage_entry *entry,
                     struct audit_needs *needs, struct error *err)
{
    for (size_t i = 0; i < needs->gpu_code.count; i++) {
        if (((struct needs_code *)needs->gpu_code.items[i])->file == entry->path)
            return 0;
    }
    auto_close int fd = stage_open(assembly->stage, entry, err);
    if (fd < 0)
        return -1;
    struct needs_code *code = arena_alloc(assembly->arena, sizeof(*code));
    auto_error struct error unknown = { 0 };
    code->file = entry->path;
    if (fatbin_read(assembly->arena, fd, entry->elf->fatbin, &code->targets, &unknown) < 0 ||
        fatbin_read(assembly->arena, fd, entry->elf->relocatable_fatbin, &code->targets, &unknown) <
            0) {
        log_warning("'%s': %s; the probe will not know which GPUs it supports", entry->path,
                    unknown.message);
        needs->gpu_code_incomplete = true;
    } else if (code->targets.sass.count || code->targets.ptx.count) {
        list_add(assembly->arena, &needs->gpu_code, code);
    }
    return 0;
}

static void find_cpu_flags(const struct assembly *assembly, const struct list *entries,
                           struct audit_needs *needs)
{
    /* As /proc/cpuinfo names them, for x86-64-v2, v3 and v4. */
    static const char *const levels[] = { "cx16 popcnt sse4_1 sse4_2 ssse3",
                                          "avx avx2 bmi1 bmi2 f16c fma movbe",
                                          "avx512bw avx512cd avx512dq avx512f avx512vl" };
    int level = 1;
    for (size_t i = 0; i < entries->count; i++) {
        const struct stage_entry *entry = entries->items[i];
        if (entry->elf && entry->elf->cpu_level > level &&
            !recipe_optional_reason(assembly->recipe, entry->path))
            level = entry->elf->cpu_level;
    }
    for (int i = 0; i + 2 <= level && i < (int)COUNT_OF(levels); i++) {
        struct list flags = list_split(assembly->arena, levels[i], " ");
        list_extend(assembly->arena, &needs->cpu, &flags);
    }
    /* TensorFlow's wheels have used AVX since 1.6, and nothing in their headers says so. */
    const struct lock_file *tensorflow = lock_tensorflow(assembly->lock);
    if (tensorflow && version_compare(tensorflow->version, "1.6") >= 0 &&
        !list_has(&needs->cpu, "avx"))
        list_add(assembly->arena, &needs->cpu, "avx");
    list_sort_text(&needs->cpu);
}

int needs_find(const struct assembly *assembly, struct audit *audit, struct error *err)
{
    /* Some releases of cuFFT keep their kernels outside these sections, and the rest do not
     * compute. */
    static const char *const judged[] = { "libcublas*",   "libcudnn*",    "libcurand*",
                                          "libcusolver*", "libcusparse*", NULL };
    struct audit_needs *needs = &audit->needs;
    auto_arena struct arena *arena = arena_new();
    struct list entries = stage_entries(assembly->stage, arena);
    if (assembly->python)
        lock_framework(assembly->lock, &needs->framework);
    find_cpu_flags(assembly, &entries, needs);
    find_libraries(assembly, &entries, needs);
    for (size_t i = 0; i < needs->libraries.count; i++) {
        const char *name = needs->libraries.items[i];
        if (text_matches_any(name, judged) &&
            read_code(assembly, find_library(assembly, name), needs, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (is_frameworks(assembly, entries.items[i]) &&
            read_code(assembly, entries.items[i], needs, err) < 0)
            return -1;
    }
    return 0;
}
