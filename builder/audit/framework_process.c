#include "audit/framework_process.h"

#include "audit/links.h"
#include "common/engine.h"

struct import {
    struct environment *environment;
    struct framework_process *process;
    struct arena *arena;
    struct map *wheels; /* It maps a soname to a library in NVIDIA's wheels. */
};

/* Loads the files that match, and returns the last, or NULL. */
static const struct loaded *load_matching(const struct import *import, const char *below_site)
{
    const struct audit_files *files = &import->environment->subject.files;
    const char *pattern = arena_format(import->arena, "*/site-packages/%s", below_site);
    const struct loaded *last = NULL;
    LIST_EACH (entry, files) {
        if (text_matches(entry->path, pattern))
            last = loader_open_path(&import->process->loader, entry->path);
    }
    return last;
}

static void open_names(const struct import *import, const struct loaded *opener)
{
    struct framework_process *process = import->process;
    struct texts missing = { 0 };
    LIST_EACH (name, &process->opened.names) {
        if (!loader_open_name(&process->loader, opener, name))
            LIST_ADD(import->arena, &missing, name);
    }
    if (missing.count)
        LIST_ADD(import->arena, &process->problems,
                 arena_format(import->arena, "%s opens %s, which the loader would not find",
                              process->framework->title,
                              texts_join(import->arena, &missing, ", ")));
}

/* Over a bundle with the engine, the process that uses the GPU is that one, and not Python. */
static bool start_engine(const struct import *import)
{
    struct arena *arena = import->arena;
    struct framework_process *process = import->process;
    const struct audit_subject *subject = &import->environment->subject;
    const char *bundle = path_parent(arena, path_parent(arena, subject->interpreter)),
               *program = arena_format(arena, "%s/" ENGINE_PROGRAM, bundle);
    struct recipe *recipe = NULL;
    if (!file_exists(program) ||
        recipe_load(arena, arena_format(arena, "%s/share/tfbundle/recipe.json", bundle), &recipe,
                    IGNORE_ERROR) < 0)
        return false;
    process->loader = (struct loader){ .arena = arena, .scope = &subject->scope };
    process->opened = (struct opened){ recipe->cuda, .names = recipe->opens };
    process->is_engine = true;
    loader_open_path(&process->loader, program);
    open_names(import, loader_open_path(&process->loader,
                                        arena_format(arena, "%s/" ENGINE_LIBRARY, bundle)));
    return true;
}

/* Each of the next three returns false if the framework's own libraries are not there. */

static bool import_tensorflow(const struct import *import)
{
    struct framework_process *process = import->process;
    if (!load_matching(import, "tensorflow*/python/_pywrap_tensorflow_internal.so") &&
        !load_matching(import, "tensorflow/python/_pywrap_tensorflow.so"))
        return false;
    if (start_engine(import))
        return true;
    LIST_EACH (object, &process->loader.objects) {
        if (!text_after(path_base(object->entry->path), "libtensorflow_framework.so"))
            continue;
        process->opened = opened_by_tensorflow(import->arena,
                                               environment_path(import->environment, object->entry),
                                               object->entry->elf);
        open_names(import, object);
        break;
    }
    return true;
}

static bool import_torch(const struct import *import)
{
    struct framework_process *process = import->process;
    process->opened = opened_by_torch(import->arena, process->site_packages);
    /* Where the loader finds no library, PyTorch looks in NVIDIA's wheels itself. */
    process->loader.imported = import->wheels;
    load_matching(import, "torch/lib/libtorch_global_deps.so");
    return load_matching(import, "torch/_C.*so") != NULL;
}

static bool import_jax(const struct import *import)
{
    struct framework_process *process = import->process;
    const struct loaded *plugin = load_matching(import, "jax_plugins/xla_cuda[0-9][0-9]/*.so");
    /* Before JAX had plug-ins, jaxlib itself came in a build for CUDA. */
    const struct loaded *older = plugin ? NULL : load_matching(import, "jaxlib/cuda/*.so");
    const struct loaded *core = load_matching(import, "jaxlib/xla_extension.so");
    if (!plugin)
        return older || core || load_matching(import, "jaxlib/_jax.so");
    process->opened =
        opened_by_jax(import->arena, environment_path(import->environment, plugin->entry));
    for (size_t i = 0; process->opened.wheels_first && i < process->opened.names.count; i++) {
        const struct audit_file *own = map_get(import->wheels, process->opened.names.items[i]);
        if (own)
            loader_open_path(&process->loader, own->path);
    }
    open_names(import, plugin);
    return true;
}

static bool import_libraries(const struct import *import)
{
    static const char *const wanted[] = { "libcudart.so.*", "libcublas.so.*", "libcudnn.so.*",
                                          NULL };
    struct texts names = { 0 };
    folder_list(import->arena, arena_format(import->arena, "%s/lib", import->environment->root),
                &names, IGNORE_ERROR);
    LIST_EACH (name, &names) {
        if (text_matches_any(name, wanted))
            loader_open_path(&import->process->loader, arena_format(import->arena, "lib/%s", name));
    }
    for (const char *const *pattern = wanted; *pattern; pattern++)
        load_matching(import, arena_format(import->arena, "nvidia/*/%s", *pattern));
    return true;
}

/* A framework without a function of its own is taken to load every library in its directory. */
static bool load(const struct import *import)
{
    static const struct {
        const char *name;
        bool (*load)(const struct import *import);
    } loaders[] = { { "tensorflow", import_tensorflow },
                    { "torch", import_torch },
                    { "jax", import_jax } };
    const struct framework *framework = import->process->framework;
    if (!framework)
        return import_libraries(import);
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        if (text_equal(loaders[i].name, framework->name))
            return loaders[i].load(import);
    }
    return load_matching(import, arena_format(import->arena, "%s/*.so", framework->name)) != NULL;
}

static bool uses_gpu(const struct framework_process *process)
{
    LIST_EACH (object, &process->loader.objects) {
        const struct audit_file *entry = object->entry;
        bool found = entry->elf->fatbin.size || library_is_gpu(path_base(entry->path));
        LIST_EACH (name, &entry->elf->needed)
            found |= library_is_gpu(name);
        if (found)
            return true;
    }
    return process->opened.names.count > 0;
}

static void add_gaps(const struct import *import)
{
    struct audit_subject subject = import->environment->subject;
    struct audit audit = { 0 };
    subject.recipe = &(struct recipe){ 0 };
    links_check_process(&subject, &import->process->loader, &audit);
    LIST_EACH (gap, &audit.gaps)
        LIST_ADD(import->arena, &import->process->problems,
                 arena_format(import->arena, "%s %s", path_base(gap->file), gap->text));
}

static struct framework_process *start(struct import *import, struct framework_process values)
{
    struct audit_subject *subject = &import->environment->subject;
    struct framework_process *process = import->process =
        arena_alloc(import->arena, sizeof(values));
    *process = values;
    process->loader = (struct loader){ .arena = import->arena, .scope = &subject->scope };
    loader_open_path(&process->loader, subject->interpreter);
    bool is_whole = load(import);
    /* A damaged framework may well be the one that the user wants, so it counts as a GPU
     * framework. */
    process->uses_gpu = !is_whole || uses_gpu(process);
    if (!is_whole)
        LIST_ADD(import->arena, &process->problems,
                 arena_format(import->arena, "the compiled part of %s is missing or damaged",
                              process->framework->title));
    add_gaps(import);
    return process;
}

struct framework_processes framework_processes(struct environment *environment)
{
    struct arena *arena = environment->subject.arena;
    struct import import = { environment, NULL, arena, arena_alloc(arena, sizeof(struct map)) };
    struct framework_processes processes = { 0 };
    LIST_EACH (entry, &environment->subject.files) {
        if (entry->elf->soname && strstr(entry->path, "/site-packages/nvidia/"))
            map_put(arena, import.wheels, entry->elf->soname, entry);
    }
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        const char *module = framework->compiled[0] ? framework->compiled[0] : framework->name;
        LIST_EACH (site, &environment->site_packages) {
            if (!file_exists(arena_format(arena, "%s/%s/__init__.py", site, module)))
                continue;
            struct framework_process values = { framework, .site_packages = site };
            LIST_ADD(arena, &processes, start(&import, values));
            break;
        }
    }
    if (processes.count == 0)
        LIST_ADD(arena, &processes, start(&import, (struct framework_process){ 0 }));
    return processes;
}
