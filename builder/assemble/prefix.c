/* This completes the directory that conda's packages see as their prefix; see common/prefix.h. */

#include "common/prefix.h"
#include "assemble/steps.h"
#include "base/embedded.h"

#define PROGRAMS PREFIX_FOLDER "/bin/"

static const char *first_part(struct arena *arena, const char *path)
{
    return arena_slice(arena, path, strcspn(path, "/"));
}

/* A program is also at libexec/NAME, unless one of conda's own files has that name. A Python
 * command needs no launcher, because Python has one. */
static int link_in_libexec(struct assembly *assembly, const struct stage_entry *entry,
                           struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *name = first_part(arena, entry->path + strlen(PROGRAMS)),
               *path = arena_format(arena, PROGRAMS "%s", name);
    const struct stage_entry *file = stage_follow(assembly->stage, path);
    bool is_launched = file && file->executable &&
                       file != stage_follow(assembly->stage, arena_format(arena, "bin/%s", name));
    if (file && text_after(file->path, "bin/"))
        return 0;
    return package_offer_link(assembly, entry->owner, arena_format(arena, "libexec/%s", name),
                              is_launched ? PROGRAM_LAUNCHER : path, err);
}

/* Wrappers such as mpicc call the compilers by conda's names. */
static int offer_compiler_names(struct assembly *assembly, struct error *err)
{
    static const char *const names[] = { "cc", "gcc", "c++", "g++", "gfortran" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (package_offer_link(
                assembly, &assembly->own,
                arena_format(assembly->arena, PROGRAMS TOOLCHAIN_TARGET "%s", names[i]),
                PROGRAM_LAUNCHER, err) < 0)
            return -1;
    }
    return 0;
}

static int link_entry(struct assembly *assembly, const struct stage_entry *entry, struct error *err)
{
    struct arena *arena = assembly->arena;
    if (text_after(entry->path, PROGRAMS))
        return link_in_libexec(assembly, entry, err);
    if (text_equal(entry->link, "python") && text_matches(entry->path, "bin/python*") &&
        package_offer_link(assembly, &assembly->own,
                           arena_format(arena, PREFIX_FOLDER "/%s", entry->path), "bin/python",
                           err) < 0)
        return -1;
    return 0;
}

/* Python and its commands have a launcher of their own, and the compilers' names lead to ours. */
static int add_launchers(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (entry, &entries) {
        const char *name = text_after(entry->path, PROGRAMS);
        const struct stage_entry *file =
            name && !strchr(name, '/') ? stage_follow(assembly->stage, entry->path) : NULL;
        if (file && file->executable &&
            package_offer_link(
                assembly, entry->owner, arena_format(arena, LAUNCHERS_FOLDER "/%s", name),
                text_after(file->path, "bin/") ? file->path : PROGRAM_LAUNCHER, err) < 0)
            return -1;
    }
    return 0;
}

int prefix_lay_out(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    if (assembly->is_plain)
        return 0;
    if (stage_add_bytes(assembly->stage, &assembly->own, PROGRAM_LAUNCHER, true,
                        embedded_find("runtime/program"), NULL, err) < 0 ||
        (assembly->python &&
         package_offer_link(assembly, &assembly->own, PROGRAMS "python", "bin/python", err) < 0))
        return -1;
    const char *top = "bin";
    LIST_EACH (entry, &entries) {
        if (link_entry(assembly, entry, err) < 0)
            return -1;
        /* The entries are sorted, so those of one top directory come together. */
        const char *rest = text_after(entry->path, top);
        if (rest && *rest == '/')
            continue;
        top = first_part(arena, entry->path);
        if (!text_equal(top, "bin") && !text_equal(top, PREFIX_FOLDER) &&
            !text_equal(top, "lib64") &&
            package_offer_link(assembly, &assembly->own,
                               arena_format(arena, PREFIX_FOLDER "/%s", top), top, err) < 0)
            return -1;
    }
    if (offer_compiler_names(assembly, err) < 0)
        return -1;
    return add_launchers(assembly, err);
}
