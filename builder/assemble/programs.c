/* This decides which programs are in bin/, and so on PATH. */

#include "assemble/steps.h"
#include "common/prefix.h"
#include "packaging/pypi.h"

#define PROGRAMS PREFIX_FOLDER "/bin/"

/* These know the site's configuration, so only "expose" puts another copy before the host's. */
static const char *const hosts_own[] = { "ssh", "scp", "git", "openssl", "srun", "sbatch", NULL };
static const char *const their_kin[] = { "ssh-*",    "sshd",     "sftp",   "git-*", "gitk",
                                         "scalar",   "c_rehash", "salloc", "sacct", "scancel",
                                         "scontrol", "sinfo",    "squeue", NULL };

static int expose(struct assembly *assembly, const struct stage_entry *program, struct error *err)
{
    return package_offer_link(
        assembly, program->owner, arena_format(assembly->arena, "bin/%s", path_base(program->path)),
        text_after(program->path, PROGRAMS) ? PROGRAM_LAUNCHER : program->path, err);
}

static bool is_program(const struct assembly *assembly, const struct stage_entry *entry)
{
    const char *name = text_after(entry->path, PROGRAMS);
    const struct stage_entry *file =
        name && !strchr(name, '/') ? stage_follow(assembly->stage, entry->path) : NULL;
    return file && file->executable && entry->owner != &assembly->own;
}

/* A package without programs stands for its parts, as gettext does for gettext-tools. */
static int expose_package(struct assembly *assembly, const struct stage_entries *programs,
                          const char *package, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries own = { 0 }, of_parts = { 0 };
    LIST_EACH (program, programs) {
        const char *rest = text_after(pypi_project(arena, program->owner->name), package);
        if (rest && (!*rest || *rest == '-'))
            LIST_ADD(arena, *rest ? &of_parts : &own, program);
    }
    LIST_EACH (program, own.count ? &own : &of_parts) {
        const char *name = path_base(program->path);
        if (text_matches_any(name, hosts_own) && !texts_have(&assembly->recipe->expose, name))
            log_line("  %s: its %s stays in libexec/; \"expose\" would put it before the host's",
                     program->owner->name, name);
        if (!text_matches_any(name, hosts_own) && !text_matches_any(name, their_kin) &&
            expose(assembly, program, err) < 0)
            return -1;
    }
    return 0;
}

/* Finds a conda package's program, or that of a toolchain which was taken to libexec/TOOL/. */
static const struct stage_entry *find_program(const struct assembly *assembly,
                                              const struct stage_entries *entries, const char *name)
{
    struct arena *arena = assembly->arena;
    const struct stage_entry *program =
        stage_find(assembly->stage, arena_format(arena, PROGRAMS "%s", name));
    if (!program)
        program = stage_find(assembly->stage, arena_format(arena, "libexec/%s", name));
    const char *pattern = arena_format(arena, "libexec/*/bin/%s", name);
    for (size_t i = 0; !program && i < entries->count; i++)
        program = text_matches(entries->items[i]->path, pattern) ? entries->items[i] : NULL;
    return program;
}

static int check_hosts_own(const struct assembly *assembly, struct error *err)
{
    for (const char *const *name = hosts_own; *name; name++) {
        const struct stage_entry *entry =
            stage_find(assembly->stage, arena_format(assembly->arena, "bin/%s", *name));
        if (entry && !texts_have(&assembly->recipe->expose, *name))
            return error_set(err,
                             "'%s' of %s would hide the host's %s; add \"%s\" to the recipe's "
                             "\"exclude\", or \"%s\" to its \"expose\"",
                             entry->path, entry->owner->name, *name, entry->path, *name);
    }
    return 0;
}

int programs_expose(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct stage_entries entries = stage_entries(assembly->stage, arena), programs = { 0 };
    LIST_EACH (entry, &entries) {
        if (is_program(assembly, entry))
            LIST_ADD(arena, &programs, entry);
    }
    LIST_EACH (name, &assembly->recipe->expose) {
        const struct stage_entry *program = find_program(assembly, &entries, name);
        if (!program && !stage_find(assembly->stage, arena_format(arena, "bin/%s", name)))
            return error_set(err, "the recipe exposes '%s', but no package has that program", name);
        if (program && expose(assembly, program, err) < 0)
            return -1;
    }
    LIST_EACH (spec, &assembly->recipe->conda) {
        if (expose_package(assembly, &programs, pypi_project(arena, spec), err) < 0)
            return -1;
    }
    return check_hosts_own(assembly, err);
}
