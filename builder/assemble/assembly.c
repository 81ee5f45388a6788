#include "assemble/assembly.h"

struct process assembly_python(const struct assembly *assembly)
{
    struct arena *arena = assembly->arena;
    struct process process = { .isolated = true, .folder = assembly->scratch };
    texts_add_all(arena, &process.argv, arena_format(arena, "%s/bin/python", assembly->root), "-B",
                  NULL);
    texts_add_all(arena, &process.environment, arena_format(arena, "HOME=%s", assembly->scratch),
                  arena_format(arena, "TMPDIR=%s", assembly->scratch), "PYTHONDONTWRITEBYTECODE=1",
                  "PYTHONHASHSEED=0", "LC_ALL=C.UTF-8", NULL);
    return process;
}
