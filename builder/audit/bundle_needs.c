#include "audit/bundle_needs.h"

#include "audit/needs.h"

static const struct stage_entry *find_library(const void *context, const char *name)
{
    const struct assembly *assembly = context;
    auto_free char *path = text_format("lib/%s", name);
    const struct stage_entry *entry = stage_follow(assembly->stage, path);
    return entry && entry->elf && !recipe_optional_reason(assembly->recipe, entry->path) ? entry
                                                                                         : NULL;
}

static int open_entry(const void *context, const struct stage_entry *entry, struct error *err)
{
    return stage_open(((const struct assembly *)context)->stage, entry, err);
}

static bool has_gap(const struct audit *audit, const struct stage_entry *entry)
{
    LIST_EACH (gap, &audit->gaps) {
        if (text_equal(gap->file, entry->path))
            return true;
    }
    return false;
}

/* An optional part that lacks nothing, such as the NCCL ops after --cuda-from, will be used. So its
 * libraries are checked, though its own GPU code does not decide where the bundle runs. */
static void add_framework(const struct assembly *assembly, const struct audit *audit,
                          const struct stage_entries *entries, struct needs_subject *subject)
{
    static const char *const packages[] = { "tensorflow", "tensorflow-gpu", "torch",
                                            "jaxlib",     "jax-cuda*",      NULL };
    LIST_EACH (entry, entries) {
        if (!entry->elf || !text_matches_any(entry->owner->name, packages))
            continue;
        if (!recipe_optional_reason(assembly->recipe, entry->path))
            LIST_ADD(assembly->arena, &subject->framework_files, entry);
        else if (!has_gap(audit, entry))
            LIST_EXTEND(assembly->arena, &subject->opened, &entry->elf->needed);
    }
}

static void find_cpu_flags(const struct assembly *assembly, const struct stage_entries *entries,
                           struct audit_needs *needs)
{
    /* As /proc/cpuinfo names them, for x86-64-v2, v3 and v4. */
    static const char *const levels[] = { "cx16 popcnt sse4_1 sse4_2 ssse3",
                                          "avx avx2 bmi1 bmi2 f16c fma movbe",
                                          "avx512bw avx512cd avx512dq avx512f avx512vl" };
    int level = 1;
    LIST_EACH (entry, entries) {
        if (entry->elf && entry->elf->cpu_level > level &&
            !recipe_optional_reason(assembly->recipe, entry->path))
            level = entry->elf->cpu_level;
    }
    for (int i = 0; i + 2 <= level && i < (int)COUNT_OF(levels); i++) {
        struct texts flags = texts_split(assembly->arena, levels[i], " ");
        LIST_EXTEND(assembly->arena, &needs->cpu, &flags);
    }
}

int bundle_needs_find(const struct assembly *assembly, struct audit *audit, struct error *err)
{
    static const char *const computing[] = { "libcublas.so", "libcudnn.so" };
    struct audit_needs *needs = &audit->needs;
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    struct needs_subject subject = { assembly->arena, find_library, open_entry,
                                     .context = assembly };
    const struct locked_package *tensorflow = lock_tensorflow(assembly->lock);
    if (tensorflow && tensorflow->kind == LOCK_WHEEL)
        subject.tensorflow = tensorflow->version;
    if (assembly->python)
        lock_framework(assembly->lock, &needs->framework);
    needs->cuda = assembly->recipe->cuda;
    find_cpu_flags(assembly, &entries, needs);
    needs_add_tensorflows_cpu(assembly->arena, tensorflow ? tensorflow->version : NULL, needs);
    LIST_EXTEND(assembly->arena, &subject.opened, &assembly->recipe->opens);
    add_framework(assembly, audit, &entries, &subject);
    /* The probe computes with these two, whoever else uses them. */
    for (size_t i = 0; i < COUNT_OF(computing); i++) {
        const struct stage_entry *library = find_library(assembly, computing[i]);
        texts_add_all(assembly->arena, &subject.opened, library ? library->elf->soname : NULL,
                      NULL);
    }
    return needs_find(&subject, needs, err);
}
