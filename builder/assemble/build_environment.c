/* This gives the build of a source archive the lock's tools, and hides the host's. */

#include "assemble/gpu_targets.h"
#include "assemble/steps.h"
#include "common/prefix.h"
#include "common/versions.h"
#include "packaging/placeholder.h"
#include "recipe/cuda_sources.h"

int build_tools_fetch(struct assembly *assembly, const struct locked_packages *files,
                      struct packages *out, struct error *err)
{
    /* Sources are built on several threads, and may need the same file. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct arena *arena = assembly->arena;
    struct fetch fetch = *assembly->fetch;
    fetch.items = (struct fetch_items){ 0 };
    fetch.is_unpacked = NULL;
    fetch.on_download = NULL;
    pthread_mutex_lock(&mutex);
    bool failed =
        fetch_survey(&fetch, files, err) < 0 || fetch_download(&fetch, &fetch.items, err) < 0;
    pthread_mutex_unlock(&mutex);
    LIST_EACH (item, &fetch.items) {
        struct stage_owner owner = { arena_format(arena, "toolchain-%s", item->locked->name),
                                     .rank = SIZE_MAX - fetch.items.count + out->count };
        LIST_ADD(arena, out,
                 ARENA_NEW(arena, struct package, owner, item->locked, .archive = item->path));
    }
    return failed ? -1 : 0;
}

static int unpack_requirements(struct assembly *assembly, const char *source, const char *folder,
                               struct process *process, struct error *err)
{
    struct assembly apart = { assembly->arena, assembly->recipe, assembly->lock,
                              .python = assembly->python, .site_packages = "packages" };
    struct locked_packages files = { 0 }, crates = { 0 };
    struct packages wheels = { 0 };
    LIST_EACH (tool, &assembly->lock->build_requirements) {
        if (texts_have(&tool->builds, source))
            LIST_ADD(apart.arena, tool->url ? &crates : &files, tool);
    }
    if (stage_create(apart.arena, folder, NULL, &apart.stage, err) < 0 ||
        crates_provide(assembly, &crates, folder, process, err) < 0 ||
        build_tools_fetch(assembly, &files, &wheels, err) < 0)
        return -1;
    LIST_EACH (wheel, &wheels) {
        if (wheel_install(&apart, wheel, err) < 0)
            return error_wrap(err, "installing %s", wheel->locked->file);
    }
    if (wheel_add_borrowed_commands(&apart, &wheels, err) < 0 ||
        stage_settle(apart.stage, err) < 0 || stage_seal(apart.stage, 1, err) < 0)
        return -1;
    /* Some tools find their own files through RECORD. */
    LIST_EACH (wheel, &wheels) {
        if (wheel_write_record(&apart, wheel, err) < 0)
            return -1;
    }
    return stage_add_link(apart.stage, &assembly->own, "bin/python",
                          arena_format(apart.arena, "%s/bin/python", assembly->root), NULL, err);
}

/* Build scripts take these for granted. Nothing else of the host's is on their PATH. */
static int link_utilities(struct arena *arena, const char *folder, struct error *err)
{
    struct texts names = texts_split(arena,
                                     "awk basename bash cat chmod cmp cp cut date diff dirname "
                                     "echo egrep env expr false find grep "
                                     "gzip head install ln ls mkdir mktemp mv printf pwd readlink "
                                     "rm rmdir sed sh sleep sort tail tar "
                                     "tee test touch tr true uname uniq wc which xargs",
                                     " ");
    if (folder_create(folder, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        const char *program = process_find(arena, name),
                   *link = arena_format(arena, "%s/%s", folder, name);
        if (program && symlink(program, link) < 0)
            return error_errno(err, "cannot create '%s'", link);
    }
    return 0;
}

static void add_compilers(const struct assembly *assembly, struct texts *environment)
{
    struct arena *arena = assembly->arena;
    const struct locked_package *gcc =
        lock_find(&(struct lock){ .packages = assembly->lock->compilers }, "gxx-impl-*");
    /* The bundle and the scratch directory lie side by side. GCC 7 cannot hide that from __FILE__.
     */
    texts_add_all(arena, environment,
                  arena_format(arena, TOOLCHAIN_PATH_MAP "=-f%s-prefix-map=%s=" PLACEHOLDER_NOWHERE,
                               gcc && version_part(gcc->version, 0) < 8 ? "debug" : "file",
                               path_parent(arena, assembly->root)),
                  arena_format(arena, "MAX_JOBS=%zu", assembly->jobs),
                  arena_format(arena, "CMAKE_BUILD_PARALLEL_LEVEL=%zu", assembly->jobs),
                  arena_format(arena, "CMAKE_PREFIX_PATH=%s", assembly->root),
                  arena_format(arena, "PKG_CONFIG_PATH=%s/lib/pkgconfig", assembly->root),
                  arena_format(arena, "CUDA_HOME=%s", assembly->root),
                  "CMAKE_POLICY_VERSION_MINIMUM=3.5",
                  "CUDA_VISIBLE_DEVICES=", "TFBUNDLE_ALLOW_CPU=1", NULL);
    if (!assembly->recipe->cuda || !stage_has(assembly->stage, "bin/nvcc"))
        return;
    gpu_targets_set(arena, assembly->recipe, environment);
    /* PyTorch's CMake files run a program that is linked to cudart. This folder has only CUDA's
     * libraries, so the host's utilities keep their own. */
    LIST_ADD(arena, environment,
             arena_format(arena, "LD_LIBRARY_PATH=%s/" TOOLCHAIN_FOLDER "/targets/%s/lib",
                          assembly->root, assembly->recipe->platform->cuda_target));
}

/* Returns the first CUDA source below `folder`, or NULL. */
static const char *find_cuda_source(struct arena *arena, const char *folder)
{
    struct texts names = folder_list_or_empty(arena, folder);
    LIST_EACH (name, &names) {
        const char *path = arena_format(arena, "%s/%s", folder, name), *found = NULL;
        struct stat status;
        if (text_ends(name, ".cu"))
            return path;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            found = find_cuda_source(arena, path);
        if (found)
            return found;
    }
    return NULL;
}

/* Without nvcc most builds succeed, and leave their GPU code out. */
static int check_nvcc(const struct assembly *assembly, const char *folder, struct error *err)
{
    if (!cuda_sources_want_nvcc(assembly->recipe) || stage_has(assembly->stage, "bin/nvcc"))
        return 0;
    const char *source = find_cuda_source(assembly->arena, folder);
    if (!source)
        return 0;
    return error_set(err, "it has CUDA code, such as '%s', and there is no nvcc.\n%s",
                     source + strlen(folder) + 1,
                     cuda_sources_remedy(assembly->arena, assembly->recipe));
}

int build_tools_provide(struct assembly *assembly, const struct package *source, const char *folder,
                        struct process *process, struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *utilities = arena_format(arena, "%s/utilities", folder);
    bool is_compiled = texts_have(&assembly->lock->compiled, source->locked->name);
    if ((is_compiled && check_nvcc(assembly, process->folder, err) < 0) ||
        unpack_requirements(assembly, source->locked->name, folder, process, err) < 0 ||
        link_utilities(arena, utilities, err) < 0)
        return -1;
    /* No library knows this proxy scheme, so a setup.py that downloads fails at once. */
    texts_add_all(
        arena, &process->environment, arena_format(arena, "PYTHONPATH=%s/packages", folder),
        arena_format(arena, "PATH=%s/bin:%s/bin:%s", folder, assembly->root, utilities),
        "PIP_CONFIG_FILE=/dev/null", "PIP_NO_INDEX=1", "http_proxy=offline://",
        "https_proxy=offline://", "ftp_proxy=offline://", "SOURCE_DATE_EPOCH=315532800", NULL);
    if (is_compiled)
        add_compilers(assembly, &process->environment);
    else
        texts_add_all(arena, &process->environment, "CC=/nonexistent/cc", "CXX=/nonexistent/c++",
                      "LDSHARED=/nonexistent/cc", NULL);
    return 0;
}
