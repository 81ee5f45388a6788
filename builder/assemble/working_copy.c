#include "assemble/working_copy.h"

#include "assemble/steps.h"
#include "packaging/project_tree.h"

static const char *place(void *context, const char *name)
{
    (void)context;
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : NULL;
}

struct unpack {
    struct assembly assembly; /* In this copy, the stage is the source directory. */
    struct package package;
};

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct unpack *unpack = context;
    return package_add_member(&unpack->assembly, &unpack->package, member, place, NULL, err);
}

bool working_copy_has_tool(const struct assembly *assembly, const char *source, const char *name)
{
    bool found = lock_find(assembly->lock, name) != NULL;
    LIST_EACH (tool, &assembly->lock->build_requirements)
        found |= text_equal(tool->name, name) && texts_have(&tool->builds, source);
    return found;
}

static int unpack_archive(const struct assembly *assembly, const struct package *package,
                          struct working_copy *copy, struct error *err)
{
    struct unpack unpack = { *assembly, *package };
    const char *inside = package->locked->subdirectory;
    copy->folder = inside ? arena_format(assembly->arena, "%s/%s", copy->root, inside) : copy->root;
    if (stage_create(assembly->arena, copy->root, NULL, &unpack.assembly.stage, err) < 0 ||
        reader_walk_file(package->archive, (struct visitor){ visit_member, &unpack, .spare = NULL },
                         err) < 0)
        return -1;
    return stage_settle(unpack.assembly.stage, err);
}

/* pip refuses a project that has only a setup.cfg. An empty pyproject.toml stands for setuptools.
 */
static int complete_setup_cfg(struct arena *arena, const char *folder, struct error *err)
{
    const char *settings = arena_format(arena, "%s/pyproject.toml", folder);
    bool is_alone = file_exists(arena_format(arena, "%s/setup.cfg", folder)) &&
                    !file_exists(arena_format(arena, "%s/setup.py", folder)) &&
                    !file_exists(settings);
    return is_alone ? file_write(settings, bytes_of_text(""), err) : 0;
}

/* These tools take from git the list of a package's files, or a version that no variable can give.
 * Any other build is shown no repository, because it would record a commit that never was. */
static bool asks_git(const struct assembly *assembly, const char *source, const char *folder)
{
    struct arena *arena = assembly->arena;
    const char *script =
        file_read_or_empty(arena, arena_format(arena, "%s/setup.py", folder), 1 << 20);
    return working_copy_has_tool(assembly, source, "setuptools-scm") ||
           working_copy_has_tool(assembly, source, "pbr") || strstr(script, "versioneer");
}

static int add_history(const struct assembly *assembly, const struct locked_package *source,
                       struct working_copy *copy, struct error *err)
{
    if (!source->commit || !asks_git(assembly, source->name, copy->folder))
        return 0;
    if (!process_find(assembly->arena, "git"))
        return error_set(err, "its build asks git which files it has; put git on PATH");
    copy->has_history = true;
    return git_invent_history(assembly->arena, copy->root, source->version, err);
}

int working_copy_make(const struct assembly *assembly, const struct package *package,
                      struct working_copy *copy, struct error *err)
{
    struct arena *arena = assembly->arena;
    const struct locked_package *source = package->locked;
    const struct project_tree *tree = map_get(&assembly->trees, source->name);
    copy->root = arena_format(arena, "%s/source-%s", assembly->scratch, source->name);
    if (tree ? project_tree_copy(tree, copy->root, &copy->folder, err) < 0
             : unpack_archive(assembly, package, copy, err) < 0)
        return -1;
    copy->has_history = tree && tree->git.commit;
    /* run_setup.py reads this. A directory's other files may be private, and a commit's are not. */
    if (locked_package_is_made(source))
        LIST_ADD(arena, &copy->environment,
                 tree ? "TFBUNDLE_COMPLETE=modules" : "TFBUNDLE_COMPLETE=files");
    /* Without the true history, a version that comes from it must be given. */
    static const char *const variables[] = { "SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION",
                                             "PDM_BUILD_SCM_VERSION",
                                             "POETRY_DYNAMIC_VERSIONING_BYPASS" };
    for (size_t i = 0;
         locked_package_is_made(source) && !copy->has_history && i < COUNT_OF(variables); i++)
        LIST_ADD(arena, &copy->environment,
                 arena_format(arena, "%s=%s", variables[i], source->version));
    if (add_history(assembly, source, copy, err) < 0)
        return -1;
    return complete_setup_cfg(arena, copy->folder, err);
}

void working_copy_remove(struct working_copy *copy)
{
    if (copy->root)
        folder_remove(copy->root, IGNORE_ERROR);
}
