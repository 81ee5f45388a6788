/* This lists what payload/python/_tfbundle_embedded.py loads from lib/ before each Python package.
 * A line has the package's top-level module, and then libraries, each after those that it needs. */
#include "assemble/steps.h"

#include "packaging/pypi.h"

struct module {
    const char *name;
    struct texts needed, own_files;
    bool uses_gpu;
};
DEFINE_LIST(modules, struct module *);

struct ordering {
    const struct assembly *assembly;
    struct arena *arena;
    struct texts seen, libraries;
};

static struct module *find_module(struct arena *arena, struct modules *modules, const char *name)
{
    LIST_EACH (module, modules) {
        if (text_equal(module->name, name))
            return module;
    }
    struct module *module = ARENA_NEW(arena, struct module, .name = name);
    LIST_ADD(arena, modules, module);
    return module;
}

static struct modules list_modules(struct arena *arena, const struct assembly *assembly)
{
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    struct modules modules = { 0 };
    LIST_EACH (entry, &entries) {
        const char *rest = entry->elf ? text_after(entry->path, assembly->site_packages) : NULL;
        /* conda's packages have a run path of their own. */
        const struct locked_package *owner =
            rest ? lock_find(assembly->lock, pypi_project(arena, entry->owner->name)) : NULL;
        if (!rest || entry->elf->is_program || (owner && owner->kind->origin == ORIGIN_CONDA))
            continue;
        const char *name = arena_slice(arena, rest + 1, strcspn(rest + 1, "/."));
        /* "nvidia" is only a directory of libraries: importing it loads none. */
        if (!text_is_word(name, "_") || text_equal(name, "nvidia"))
            continue;
        struct module *module = find_module(arena, &modules, name);
        LIST_ADD(arena, &module->own_files, path_base(entry->path));
        LIST_EACH (library, &entry->elf->needed) {
            LIST_ADD(arena, &module->needed, library);
            module->uses_gpu |= library_is_gpu(library) || library_is_driver(library);
        }
    }
    /* A framework may link no GPU library, and open them all by name. */
    struct texts frameworks_own = framework_modules(arena);
    LIST_EACH (name, &frameworks_own)
        find_module(arena, &modules, name)->uses_gpu = true;
    return modules;
}

static void add_library(struct ordering *ordering, const char *name)
{
    if (texts_have(&ordering->seen, name))
        return;
    LIST_ADD(ordering->arena, &ordering->seen, name);
    const struct stage_entry *file =
        stage_follow(ordering->assembly->stage, arena_format(ordering->arena, "lib/%s", name));
    if (!file)
        return;
    for (size_t i = 0; file->elf && i < file->elf->needed.count; i++)
        add_library(ordering, file->elf->needed.items[i]);
    LIST_ADD(ordering->arena, &ordering->libraries, name);
}

/* NVBLAS replaces the CPU's BLAS, and complains as it loads. lib/libcuda.so is for cuDNN 8. */
static struct texts list_gpu_libraries(struct arena *arena, const struct assembly *assembly)
{
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    struct texts names = { 0 };
    LIST_ADD(arena, &names, "libcuda.so");
    LIST_EACH (entry, &entries) {
        const char *name = text_after(entry->path, "lib64/");
        if (name && !text_after(name, "libnvblas"))
            LIST_ADD(arena, &names, name);
    }
    return names;
}

int preloads_write(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    auto_buffer struct buffer table = { 0 };
    struct modules modules = list_modules(arena, assembly);
    struct texts gpu_libraries = list_gpu_libraries(arena, assembly);
    LIST_EACH (module, &modules) {
        struct ordering ordering = { assembly, arena, .seen = module->own_files };
        if (module->uses_gpu)
            LIST_EXTEND(arena, &module->needed, &gpu_libraries);
        LIST_EACH (name, &module->needed)
            add_library(&ordering, name);
        if (ordering.libraries.count)
            buffer_format(&table, "%s %s\n", module->name,
                          texts_join(arena, &ordering.libraries, " "));
    }
    return assembly_add_text(assembly, PRELOADS_FILE, buffer_text(&table), err);
}
