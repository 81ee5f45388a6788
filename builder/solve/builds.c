#include "solve/builds.h"

#include "base/url.h"
#include "common/versions.h"
#include "packaging/names_table.h"
#include "solve/adjust.h"

/* Returns what a label such as "cu118", "pt20cpu" or "rocm5.6" is built for, or NULL. */
static const char *target_of(struct arena *arena, const char *label)
{
    if (text_matches(label, "*rocm*"))
        return "AMD's GPUs";
    if (text_matches(label, "*xpu*"))
        return "Intel's GPUs";
    if (text_matches(label, "*cpu*"))
        return "the CPU";
    for (const char *at = strstr(label, "cu"); at; at = strstr(at + 1, "cu")) {
        const char *digits = at + strlen("cu");
        int count = (int)strspn(digits, "0123456789");
        if (count == 2 && *digits == '1')
            return arena_format(arena, "CUDA %.2s", digits);
        if (count == 2 || count == 3)
            return arena_format(arena, "CUDA %.*s.%c", count - 1, digits, digits[count - 1]);
    }
    return NULL;
}

static const char *target_of_version(struct arena *arena, const char *version)
{
    return strchr(version, '+') ? target_of(arena, strchr(version, '+')) : NULL;
}

static const char *target_of_folder(struct arena *arena, const struct pylock_file *file)
{
    const char *folder = path_base(path_parent(arena, file->address));
    bool names_build = text_equal(folder, "cpu") || text_matches(folder, "cu[0-9]*") ||
                       text_matches(folder, "rocm[0-9]*");
    return names_build ? target_of(arena, folder) : NULL;
}

/* Such a package refuses to import beside a framework that was built for another CUDA. */
static bool is_tied_to_cuda(struct arena *arena, const char *name, const char *version)
{
    JSON_EACH (line, json_get(names_table_load(), "same_cuda")) {
        struct requirement releases;
        if (requirement_parse(arena, json_text(line), &releases, IGNORE_ERROR) == 0 &&
            text_equal(releases.project, name) && requirement_allows(&releases, version))
            return true;
    }
    return false;
}

/* Any other package runs on each CUDA of the same major release, from CUDA 11 on. */
static bool suits(const char *target, const char *cuda, bool is_tied)
{
    const char *release = text_after(target, "CUDA ");
    if (!release || version_part(release, 0) != version_part(cuda, 0))
        return false;
    return (!is_tied && version_part(cuda, 0) >= 11) || !strchr(release, '.') ||
           version_part(release, 1) == version_part(cuda, 1);
}

/* Beside a framework that has no such builds, PyTorch is a guest and may well use the CPU. */
static bool builds_matter(const struct recipe *recipe, const struct lock *lock)
{
    const struct framework *framework = lock_framework(lock).framework;
    return recipe->cuda && (!framework || framework->builds);
}

static struct lock lock_of(const struct solve *solve, const struct pylock_packages *packages)
{
    struct lock lock = { 0 };
    LIST_EXTEND(solve->arena, &lock.packages, &solve->lock->packages);
    LIST_EXTEND(solve->arena, &lock.packages, &solve->direct);
    LIST_EACH (package, packages)
        LIST_ADD(solve->arena, &lock.packages,
                 ARENA_NEW(solve->arena, struct locked_package, &package_kinds[KIND_WHEEL],
                           package->name, .version = package->version));
    return lock;
}

static bool is_asked_for(const struct solve *solve, const struct uv_request *request,
                         const struct pylock_package *package)
{
    const struct texts *lists[] = { &request->lines, &request->constraints, &request->overrides };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (text, lists[i]) {
            struct requirement line;
            if (requirement_parse(solve->arena, text, &line, IGNORE_ERROR) == 0 &&
                text_equal(line.project, package->name) && requirement_exact(&line) &&
                strchr(requirement_exact(&line), '+'))
                return true;
        }
    }
    return false;
}

bool adjust_pass_over_builds(struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct texts *passed = &solve->adjustments.other_builds;
    struct lock lock = lock_of(solve, &solve->solution);
    size_t before = passed->count;
    if (!builds_matter(solve->recipe, &lock))
        return false;
    LIST_EACH (package, &solve->solution) {
        const char *name = package->name, *version = package->version,
                   *target = target_of_version(arena, version),
                   *limit = arena_format(arena, "%s!=%s", name, version);
        if (!target || is_asked_for(solve, solve->request, package) || texts_have(passed, limit) ||
            suits(target, solve->recipe->cuda, is_tied_to_cuda(arena, name, version)))
            continue;
        LIST_ADD(arena, passed, limit);
        /* uv would sooner take a far older release from the same index than this one from PyPI. */
        adjust_add_soft_limit(
            solve, arena_format(arena, "%s>=%.*s", name, (int)strcspn(version, "+"), version));
    }
    return passed->count > before;
}

/* A second framework would bring these, under the same file names as the stack's. */
bool adjust_avoid_other_cuda(struct solve *solve)
{
    const char *cuda = solve->recipe->cuda;
    LIST_EACH (package, &solve->solution) {
        const struct nvidia_component *component = nvidia_component_of(package->name, true);
        if (cuda && component && component->role == NVIDIA_RUNTIME &&
            version_part(package->version, 0) != version_part(cuda, 0) &&
            adjust_add_soft_limit(solve, arena_format(solve->arena, "%s<0", package->name)))
            return true;
    }
    return false;
}

static int refuse_files(struct arena *arena, const struct pylock_package *package, const char *cuda,
                        struct error *err)
{
    error_set(err, "%s is listed at %s, and tfbundle finds %s:", package->file->name,
              package->namesakes.count > 1 ? "several URLs" : "one URL",
              cuda ? arena_format(arena, "no one build for CUDA %s there", cuda)
                   : "nothing that says which is meant");
    LIST_EACH (file, &package->namesakes)
        error_add_line(err, "  %s", file->address);
    return error_add_line(err, "Name the file that you want by its URL: '%s @ URL'.",
                          package->name);
}

/* The page may give no hashes, and the lock tells files of one name apart by nothing else. */
static int take_file(struct solve *solve, struct pylock_package *package,
                     const struct pylock_file *file, struct error *err)
{
    struct locked_package copy = { &package_kinds[KIND_URL], package->name,
                                   package->version,         file->name,
                                   .url = file->address,     .size_bytes = -1 };
    const char *path = NULL;
    package->file = file;
    if (file->sha256 || solve->is_trial)
        return 0;
    if (solve_pin_download(solve, &copy, &path, err) < 0)
        return error_wrap(err, "pinning %s", file->name);
    package->file = ARENA_NEW(solve->arena, struct pylock_file, file->name, file->address,
                              copy.sha256, file->day, .size_bytes = -1);
    return 0;
}

int builds_choose_files(struct solve *solve, const struct pylock_packages *packages,
                        struct error *err)
{
    struct arena *arena = solve->arena;
    const char *cuda = solve->recipe->cuda;
    struct lock lock = lock_of(solve, packages);
    LIST_EACH (package, packages) {
        bool is_tied = builds_matter(solve->recipe, &lock) && !strchr(package->version, '+') &&
                       is_tied_to_cuda(arena, package->name, package->version);
        struct pylock_files fitting = { 0 };
        if (package->namesakes.count == 1 && !(is_tied && target_of_folder(arena, package->file)))
            continue;
        LIST_EACH (file, &package->namesakes) {
            const char *target = target_of_folder(arena, file);
            if (target && cuda && suits(target, cuda, true))
                LIST_ADD(arena, &fitting, file);
        }
        if (fitting.count != 1)
            return refuse_files(arena, package, cuda, err);
        if (package->namesakes.count > 1 && take_file(solve, package, fitting.items[0], err) < 0)
            return -1;
    }
    return 0;
}

/* PyPI has one build of a companion. It is for the CUDA of the framework's release that has the
 * same number, or else of the one that it requires. */
static const char *target_on_pypi(struct arena *arena, const struct stacks *stacks,
                                  struct locked_framework found,
                                  const struct locked_package *package)
{
    const struct stack *own = stacks_find(stacks, found.framework->name, found.package->version),
                       *same = stacks_find(stacks, found.framework->name, package->version);
    if (package == found.package || package->kind != &package_kinds[KIND_WHEEL] || package->index ||
        package->links)
        return NULL;
    if (same && same != own)
        return arena_format(arena, "CUDA %d", version_part(same->recipe->cuda, 0));
    if (own && target_of_version(arena, found.package->version))
        return arena_format(arena, "CUDA %s", own->recipe->cuda);
    return NULL;
}

int builds_check(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
                 const struct stacks *stacks, struct error *err)
{
    struct locked_framework found = lock_framework(lock);
    if (!found.package || !builds_matter(recipe, lock))
        return 0;
    const char *build =
        arena_format(arena, "cu%d%d", version_part(recipe->cuda, 0), version_part(recipe->cuda, 1));
    LIST_EACH (package, &lock->packages) {
        const char *target = target_of_version(arena, package->version);
        if (!target)
            target = target_on_pypi(arena, stacks, found, package);
        if (target && is_tied_to_cuda(arena, package->name, package->version) &&
            !suits(target, recipe->cuda, true))
            return error_set(err,
                             "%s %s is built for %s, and the recipe is for CUDA %s.\n"
                             "Drop its pin, or take its build +%s with %s/%s under \"indexes\". If "
                             "the lock has it already: tfbundle lock %s --upgrade-package %s",
                             package->name, package->version, target, recipe->cuda, build,
                             found.framework->builds, build, recipe->argument, package->name);
    }
    return 0;
}
