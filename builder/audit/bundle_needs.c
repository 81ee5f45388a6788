#include "audit/bundle_needs.h"

#include "audit/needs.h"
#include "common/cuda_releases.h"

static const struct audit_file *find_library(const void *context, const char *name)
{
    const struct audit_subject *subject = context;
    auto_free char *path = text_format("lib/%s", name);
    const struct audit_file *entry = subject->scope.find(subject->scope.context, path);
    return entry && !recipe_optional_reason(subject->recipe, entry->path) ? entry : NULL;
}

static bool has_gap(const struct audit *audit, const struct audit_file *entry)
{
    LIST_EACH (gap, &audit->gaps) {
        if (text_equal(gap->file, entry->path))
            return true;
    }
    return false;
}

/* An optional part that lacks nothing, such as the NCCL ops after --cuda-from, will be used. So its
 * libraries are checked, though its own GPU code does not decide where the bundle runs. */
static void add_framework(const struct audit_subject *subject, const struct audit *audit,
                          struct needs_subject *wanted)
{
    LIST_EACH (entry, &subject->files) {
        if (!framework_of_package(entry->package))
            continue;
        if (!recipe_optional_reason(subject->recipe, entry->path))
            LIST_ADD(subject->arena, &wanted->framework_files, entry);
        else if (!has_gap(audit, entry))
            LIST_EXTEND(subject->arena, &wanted->opened, &entry->elf->needed);
    }
}

static void add_extensions(const struct audit_subject *subject, struct needs_subject *wanted)
{
    LIST_EACH (entry, &subject->files) {
        if (texts_have(&subject->lock->compiled, entry->package) &&
            !recipe_optional_reason(subject->recipe, entry->path))
            LIST_ADD(subject->arena, &wanted->extensions, entry);
    }
}

/* A source's build may pay no heed to the GPUs that it is told. */
static int check_named_gpus(const struct audit_subject *subject, const struct needs *needs,
                            struct error *err)
{
    struct arena *arena = subject->arena;
    LIST_EACH (code, &needs->gpu_code) {
        struct gpu_code targets = { .sass = texts_join(arena, &code->targets.sass, " "),
                                    .ptx = texts_join(arena, &code->targets.ptx, " ") };
        LIST_EACH (gpu, &subject->recipe->gpus) {
            if (gpu_code_runs_on(&targets, 10 * version_part(gpu, 0) + version_part(gpu, 1)))
                continue;
            error_set(err,
                      "'%s' has no code for compute capability %s, which is among the recipe's "
                      "\"gpus\". It has machine code for [%s] and PTX for [%s].",
                      code->file, gpu, targets.sass, targets.ptx);
            if (!code->compiled_for)
                return error_add_line(err, "'tfbundle new NAME --gpu %s' chooses a stack that has.",
                                      gpu);
            return error_add_line(
                err,
                "The build of %s chose those itself. Change that in its source, or "
                "set the variable that it reads under \"variables\". If nobody "
                "will use the file, name it under \"optional\".",
                code->compiled_for);
        }
    }
    return 0;
}

static void find_cpu_flags(const struct audit_subject *subject, const struct map *counted,
                           struct needs *needs)
{
    /* These are /proc/cpuinfo's names for what x86-64-v2, v3 and v4 add. */
    static const char *const levels[] = { "cx16 popcnt sse4_1 sse4_2 ssse3",
                                          "avx avx2 bmi1 bmi2 f16c fma movbe",
                                          "avx512bw avx512cd avx512dq avx512f avx512vl" };
    int level = 1;
    LIST_EACH (entry, &subject->files) {
        if (entry->elf->cpu_level > level && map_get(counted, entry->path))
            level = entry->elf->cpu_level;
    }
    for (int i = 0; i + 2 <= level && i < (int)COUNT_OF(levels); i++) {
        struct texts flags = texts_split(subject->arena, levels[i], " ");
        LIST_EXTEND(subject->arena, &needs->cpu, &flags);
    }
}

int bundle_needs_find(const struct audit_subject *subject, struct audit *audit, struct error *err)
{
    static const char *const computing[] = { "libcublas.so", "libcudnn.so", "libnccl.so" };
    struct needs *needs = &audit->needs;

    struct needs_subject wanted = { subject->arena, &subject->scope, find_library,
                                    .context = subject };
    struct locked_framework found = lock_framework(subject->lock);
    if (found.package) {
        wanted.framework = found.framework;
        const struct locked_package *engine = lock_engine(subject->lock);
        wanted.version = engine ? engine->version : found.package->version;
        wanted.is_official_wheel = found.package->kind->content == CONTENT_WHEEL;
        needs->framework = subject->interpreter ? found.framework->name : NULL;
    }
    needs->cuda = subject->recipe->cuda;
    find_cpu_flags(subject, &audit->counted, needs);

    LIST_EXTEND(subject->arena, &wanted.opened, &subject->recipe->opens);
    add_framework(subject, audit, &wanted);
    add_extensions(subject, &wanted);
    /* The probe tries these, whether or not the framework uses them. */
    for (size_t i = 0; i < COUNT_OF(computing); i++) {
        const struct audit_file *library = find_library(subject, computing[i]);
        texts_add_all(subject->arena, &wanted.opened, library ? library->elf->soname : NULL, NULL);
    }
    if (needs_find(&wanted, needs, err) < 0)
        return -1;
    return check_named_gpus(subject, needs, err);
}
