/* Bytecode, compiled by the bundle's Python; payload/python/compile_bytecode.py is the other half.
 */
#include <string.h>

#include "assemble/steps.h"
#include "base/embedded.h"
#include "base/path.h"
#include "base/pool.h"

/* What Python writes depends on what it compiled before. Each batch gets a fresh interpreter, and
 * the batches do not depend on the number of threads. */
enum {
    BATCH_FILES = 200
};

/* These two run before the hook can judge bytecode or forbid writing it. Without their sources
 * Python has nothing to compare and nothing to write. */
static bool replaces_source(const struct assembly *assembly, const char *path)
{
    const char *name = text_after(path, assembly->stdlib);
    return text_equal(name, "/encodings/__init__.py") || text_equal(name, "/_tfbundle.py");
}

static const char *bytecode_path(struct arena *arena, const struct assembly *assembly,
                                 const char *path)
{
    if (replaces_source(assembly, path))
        return arena_format(arena, "%sc", path);
    const char *name = path_base(path);
    return arena_format(arena, "%.*s__pycache__/%.*s.cpython-%c%s.pyc", (int)(name - path), path,
                        (int)strlen(name) - 3, name, assembly->python[0],
                        strchr(assembly->python, '.') + 1);
}

static int compile_batch(void *context, void *item, struct error *err)
{
    struct assembly *assembly = context;
    const struct list *sources = item;
    auto_arena struct arena *arena = arena_new();
    auto_buffer struct buffer request = { 0 };
    for (size_t i = 0; i < sources->count; i++)
        buffer_format(&request, "%s\n", ((struct stage_entry *)sources->items[i])->path);
    struct process process = assembly_python(assembly);
    process.folder = assembly->root;
    process.input = (struct bytes){ request.data, request.size };
    list_add_all(arena, &process.argv, "-S", "-c", embedded_find("python/compile_bytecode.py").data,
                 NULL);
    if (process_run(arena, &process, err) < 0)
        return error_wrap(err, "compiling bytecode (--no-bytecode skips it)");

    struct bytes rest = { process.output, process.output_size };
    for (size_t i = 0; i < sources->count; i++) {
        const struct stage_entry *source = sources->items[i];
        uint32_t size = 0;
        if (stream_fill(stream_of_bytes(&rest), &size, sizeof(size), err) != sizeof(size) ||
            size > rest.size)
            return error_set(err, "Python gave no bytecode for '%s'", source->path);
        if (size && stage_add_bytes(assembly->stage, source->owner,
                                    bytecode_path(arena, assembly, source->path), false,
                                    (struct bytes){ rest.data, size }, NULL, err) < 0)
            return -1;
        rest = (struct bytes){ rest.data + size, rest.size - size };
    }
    return 0;
}

void bytecode_credit_wheels(struct assembly *assembly)
{
    auto_arena struct arena *arena = arena_new();
    for (size_t i = 0; i < assembly->packages.count; i++) {
        struct package *package = assembly->packages.items[i];
        for (size_t j = package->dist_info ? package->entries.count : 0; j > 0; j--) {
            const struct stage_entry *source = package->entries.items[j - 1];
            const struct stage_entry *compiled =
                text_ends(source->path, ".py")
                    ? stage_find(assembly->stage, bytecode_path(arena, assembly, source->path))
                    : NULL;
            if (compiled)
                list_add(assembly->arena, &package->entries, compiled);
        }
    }
}

int bytecode_compile(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct list entries = stage_entries(assembly->stage, arena), batches = { 0 }, replaced = { 0 };
    struct list *batch = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const struct stage_entry *entry = entries.items[i];
        if (!text_ends(entry->path, ".py") || !text_after(entry->path, assembly->stdlib) ||
            !stage_follow(assembly->stage, entry->path) ||
            stage_find(assembly->stage, bytecode_path(arena, assembly, entry->path)))
            continue;
        if (!batch || batch->count == BATCH_FILES) {
            batch = arena_alloc(arena, sizeof(*batch));
            list_add(arena, &batches, batch);
        }
        list_add(arena, batch, entry);
        if (replaces_source(assembly, entry->path))
            list_add(arena, &replaced, entry);
    }
    if (pool_run(assembly->jobs, &batches, compile_batch, assembly, err) < 0)
        return -1;
    for (size_t i = 0; i < replaced.count; i++) {
        const struct stage_entry *source = replaced.items[i];
        if (stage_find(assembly->stage, bytecode_path(arena, assembly, source->path)) &&
            stage_remove(assembly->stage, source, err) < 0)
            return -1;
    }
    return 0;
}
