/* This adds tfbundle's own files to a bundle. */

#include "assemble/preloads.h"
#include "assemble/steps.h"
#include "base/embedded.h"
#include "common/gpu_support.h"
#include "common/prefix.h"
#include "common/schedulers.h"
#include "common/versions.h"

enum {
    CAPABILITY_LIMIT = 200 /* No GPU is near it. */
};

struct payload {
    const char *name, *path;
    bool executable;
};

static const struct payload every_bundle[] = {
    { "runtime/tfbundle-run", "bin/tfbundle-run", true },
    { "runtime/tfbundle-check", "bin/tfbundle-check", true },
    { "shell/activate.sh", "bin/activate", false },
    { "shell/activate.csh", "bin/activate.csh", false },
    { "shell/activate.fish", "bin/activate.fish", false },
};

static int add_payload(struct assembly *assembly, struct payload payload, struct error *err)
{
    return stage_add_bytes(assembly->stage, &assembly->own, payload.path, payload.executable,
                           embedded_find(payload.name), NULL, err);
}

static int add_text(struct assembly *assembly, const char *path, const char *text,
                    struct error *err)
{
    return stage_add_bytes(assembly->stage, &assembly->own, path, false,
                           (struct bytes){ text, strlen(text) }, NULL, err);
}

static int add_launcher(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage *stage = assembly->stage;
    const char *name = arena_format(arena, "python%s", assembly->python);
    const struct stage_entry *interpreter =
        stage_follow(stage, arena_format(arena, "libexec/%s", name));
    if (!interpreter)
        return error_set(err, "the python package holds no bin/%s, or the recipe excludes it",
                         name);
    if (add_payload(assembly, (struct payload){ "runtime/launcher", "bin/python", true }, err) <
            0 ||
        (!stage_find(stage, "libexec/python") &&
         stage_add_link(stage, &assembly->own, "libexec/python", name, NULL, err) < 0) ||
        (!assembly->bytecode && add_text(assembly, "libexec/tfbundle/no-bytecode", "", err) < 0))
        return -1;
    const char *names[] = { "python3", name, arena_format(arena, "%sm", name) };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bool exists = i == 0 || stage_find(stage, arena_format(arena, "libexec/%s", names[i]));
        if (exists && stage_add_link(stage, &assembly->own, arena_format(arena, "bin/%s", names[i]),
                                     "python", NULL, err) < 0)
            return -1;
    }
    return 0;
}

#define WITHOUT_PTXAS "libexec/tfbundle/without-ptxas"

/* No registry has CUDA 10's ptxas, so those recipes take CUDA 11's, whose output older drivers
 * cannot load. */
static bool has_later_ptxas(const struct assembly *assembly)
{
    const struct stage_entry *ptxas = stage_follow(assembly->stage, "bin/ptxas");
    return ptxas && text_equal(ptxas->owner->name, "nvidia-cuda-nvcc-cu11") &&
           assembly->recipe->cuda && version_compare(assembly->recipe->cuda, "11") < 0;
}

/* The start-up hook gives XLA this second data directory on those older drivers. */
static int add_root_without_ptxas(struct assembly *assembly, struct error *err)
{
    const char *libdevice = "nvvm/libdevice/libdevice.10.bc",
               *link = WITHOUT_PTXAS "/nvvm/libdevice/libdevice.10.bc";
    if (!has_later_ptxas(assembly) || !stage_follow(assembly->stage, libdevice))
        return 0;
    return stage_add_link(assembly->stage, &assembly->own, link,
                          path_from_link(assembly->arena, link, libdevice), NULL, err);
}

/* cuDNN 8 opens "libcuda.so" and aborts without it, but containers and WSL often have only
 * libcuda.so.1. This file holds nothing but a dependency on that. It stays out of lib64/, where the
 * host's programs would meet it. */
static int add_driver_alias(struct assembly *assembly, struct error *err)
{
    if (!stage_follow(assembly->stage, "lib/libcudnn.so.8") ||
        stage_find(assembly->stage, "lib/libcuda.so"))
        return 0;
    return add_payload(assembly,
                       (struct payload){ "runtime/driver-alias.so", "lib/libcuda.so", true }, err);
}

/* Returns the first compute capability on which the bundle's stack computes wrongly, or 0. */
static int find_wrong_numbers(const struct assembly *assembly)
{
    const struct stage_entry *cudnn = stage_follow(assembly->stage, "lib/libcudnn.so");
    const char *major = cudnn && cudnn->elf && cudnn->elf->soname
                            ? text_after(cudnn->elf->soname, "libcudnn.so.")
                            : NULL;
    struct gpu_stack stack = { .cuda = assembly->recipe->cuda,
                               .cudnn = major ? version_part(major, 0) : 0 };
    for (int capability = 1; stack.cuda && capability <= CAPABILITY_LIMIT; capability++) {
        const struct gpu_code *worst = NULL;
        if (gpu_support_of(&stack, capability, 0, &worst) == SUPPORT_WRONG_NUMBERS)
            return capability;
    }
    return 0;
}

/* TensorFlow 1.12 and earlier read another variable than XLA_FLAGS, and want libdevice's own
 * directory. */
static const char *describe_facts(struct assembly *assembly)
{
    struct locked_framework found = lock_framework(assembly->lock);
    bool early = found.package && found.framework->old_xla_until &&
                 version_compare(found.package->version, found.framework->old_xla_until) < 0;
    const char *variable = early ? found.framework->old_xla_variable : "XLA_FLAGS";
    struct texts jobs = { 0 }, grants = { 0 };
    for (const struct scheduler *scheduler = schedulers; scheduler->name; scheduler++) {
        LIST_ADD(assembly->arena, &jobs, scheduler->job);
        texts_add_all(assembly->arena, &grants, scheduler->grants[0], scheduler->grants[1], NULL);
    }
    return arena_format(assembly->arena,
                        "XLA_VARIABLE = \"%s\"\nXLA_FOLDER = \"%s\"\n"
                        "XLA_FOLDER_BEFORE_CUDA_11 = \"%s\"\nLINKS_DRIVER = \"%s\"\n"
                        "JOB_VARIABLES = \"%s\"\nGRANT_VARIABLES = \"%s\"\n"
                        "PREFIX_PATH = \"" PREFIX_PATH "\"\n"
                        "FRAMEWORK = \"%s\"\nWRONG_NUMBERS_FROM = %d\n",
                        assembly->recipe->cuda ? variable : "", early ? "/nvvm/libdevice" : "",
                        has_later_ptxas(assembly) ? "/" WITHOUT_PTXAS : "",
                        texts_join(assembly->arena, &assembly->links_driver, " "),
                        texts_join(assembly->arena, &jobs, " "),
                        texts_join(assembly->arena, &grants, " "),
                        found.package ? found.framework->name : "", find_wrong_numbers(assembly));
}

/* `encodings` is the first module that Python reads from disk, whatever its options. A hook there
 * cannot be hidden as sitecustomize can, and it reaches virtual environments. */
static int add_hook(struct assembly *assembly, struct error *err)
{
    static const char *const modules[] = { "_tfbundle.py",         "_tfbundle_embedded.py",
                                           "_tfbundle_imports.py", "_tfbundle_old_cuda.py",
                                           "_tfbundle_pip.py",     "_tfbundle_index.py" };
    bool has_index = assembly->bytecode && !assembly->is_plain;
    struct arena *arena = assembly->arena;
    struct stage_entry *first = stage_find(
        assembly->stage, arena_format(arena, "%s/encodings/__init__.py", assembly->stdlib));
    if (!first)
        return 0;
    auto_buffer struct buffer old = { 0 };
    if (stage_read(assembly->stage, first, &old, err) < 0)
        return -1;
    const char *text = buffer_text(&old), *at = strstr(text, "\nimport ");
    if (!at)
        return error_set(err, "'%s' has no import line to put the start-up hook before",
                         first->path);
    auto_free char *hooked = text_format("%.*s\nimport %s_tfbundle%s", (int)(at - text), text,
                                         has_index ? "_tfbundle_index, " : "", at);
    if (stage_rewrite(assembly->stage, first, (struct bytes){ hooked, strlen(hooked) }, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(modules) - !has_index; i++) {
        const char *source =
            framework_fill_modules(arena, arena_format(arena, "python/%s", modules[i]));
        if (add_text(assembly, arena_format(arena, "%s/%s", assembly->stdlib, modules[i]), source,
                     err) < 0)
            return -1;
    }
    /* uv and newer pips obey this marker of PEP 668. */
    if (add_text(
            assembly, arena_format(arena, "%s/EXTERNALLY-MANAGED", assembly->stdlib),
            "[externally-managed]\nError=This is a bundle, which does not change. For packages "
            "of your own, run: tfbundle overlay BUNDLE DIR\n",
            err) < 0)
        return -1;
    if (add_payload(
            assembly,
            (struct payload){ "runtime/hdf5-locks.so", "libexec/tfbundle/hdf5-locks.so", true },
            err) < 0)
        return -1;
    if (assembly->links_driver.count &&
        add_payload(
            assembly,
            (struct payload){ "runtime/no-device.so", "libexec/tfbundle/no-device.so", true },
            err) < 0)
        return -1;
    return add_text(assembly, arena_format(arena, "%s/_tfbundle_facts.py", assembly->stdlib),
                    describe_facts(assembly), err);
}

/* Only a bundle with a project's directory needs this hook, so a .pth file imports it. */
static int add_project_hook(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    bool has_folder = false;
    LIST_EACH (package, &assembly->lock->packages)
        has_folder |= package->kind->origin == ORIGIN_FOLDER;
    if (!has_folder)
        return 0;
    if (add_text(assembly, arena_format(arena, "%s/_tfbundle_project.pth", assembly->site_packages),
                 "import _tfbundle_project\n", err) < 0)
        return -1;
    return add_payload(
        assembly,
        (struct payload){ "python/_tfbundle_project.py",
                          arena_format(arena, "%s/_tfbundle_project.py", assembly->stdlib), false },
        err);
}

int runtime_install(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    for (size_t i = 0; i < COUNT_OF(every_bundle); i++) {
        if (add_payload(assembly, every_bundle[i], err) < 0)
            return -1;
    }
    if (add_driver_alias(assembly, err) < 0 || add_root_without_ptxas(assembly, err) < 0)
        return -1;
    if (assembly->python &&
        (add_launcher(assembly, err) < 0 || add_hook(assembly, err) < 0 ||
         add_project_hook(assembly, err) < 0 || preloads_write(assembly, err) < 0))
        return -1;
    const struct framework *framework = lock_framework(assembly->lock).framework;
    if (framework &&
        add_payload(assembly,
                    (struct payload){ arena_format(arena, "checks/%s.py", framework->name),
                                      "share/tfbundle/check_framework.py", false },
                    err) < 0)
        return -1;
    if (add_text(assembly, "share/tfbundle/recipe.json",
                 json_print(arena, recipe_to_whole_json(arena, assembly->recipe)), err) < 0 ||
        add_text(assembly, "share/tfbundle/recipe.lock.json",
                 json_print(arena, lock_to_json(arena, assembly->lock)), err) < 0)
        return -1;
    return 0;
}
