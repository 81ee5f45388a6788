/* This checks that a lock's CUDA and cuDNN suit its framework. No solver can, because the
 * frameworks' wheels mostly open them by name and do not require them. */
#include "common/versions.h"
#include "recipe/stacks.h"
#include "solve/builds.h"

static int refuse(const struct stack *stack, const char *what, const char *wanted,
                  const char *found, struct error *err)
{
    return error_set(
        err,
        "%s %s needs %s %s, but %s.\nChange that in the recipe, or start from one that "
        "matches: tfbundle new NAME --%s %s",
        stack->framework->title, stack->version, what, wanted, found, stack->framework->name,
        stack->version);
}

static int check_files(struct arena *arena, const struct stack *stack, const struct recipe *recipe,
                       const struct lock *lock, struct error *err)
{
    const char *wanted = version_range_text(arena, stack->cuda), *claimed = recipe->cuda;
    bool has_cuda = false;
    LIST_EACH (package, &lock->packages) {
        const char *found =
            arena_format(arena, "the recipe brings %s %s", package->name, package->version);
        if (locked_package_role(package) == NVIDIA_CUDNN &&
            !version_range_holds(stack->cudnn, package->version))
            return refuse(stack, "cuDNN", version_range_text(arena, stack->cudnn), found, err);
        if (locked_package_role(package) != NVIDIA_RUNTIME)
            continue;
        has_cuda = true;
        if (!version_range_holds(stack->cuda, package->version))
            return refuse(stack, "CUDA", wanted, found, err);
        if (claimed &&
            !version_range_holds((struct version_range){ claimed, claimed }, package->version))
            log_warning("\"cuda\" is %s, but %s; the driver that is asked for follows \"cuda\"",
                        claimed, found);
    }
    if (claimed && !version_range_holds(stack->cuda, claimed))
        return refuse(stack, "CUDA", wanted,
                      arena_format(arena, "the recipe's \"cuda\" is %s", claimed), err);
    if (claimed && !has_cuda && !stack->holds_cuda)
        log_warning("the lock holds no CUDA runtime, so the build needs --cuda-from");
    return 0;
}

/* Returns how to ask for a build that uses the GPU, if this one does not; otherwise NULL. */
static const char *find_gpu_build(struct arena *arena, struct locked_framework found)
{
    const struct locked_package *package = found.package;
    if (package->kind->origin == ORIGIN_CONDA && text_matches(package->file, "*-cpu_*"))
        return arena_format(arena, "\"%s=*=cuda*\" under \"conda\"", package->name);
    if (package->kind->content == CONTENT_WHEEL && text_equal(package->name, "tensorflow") &&
        version_compare(package->version, "1.15") < 0)
        return "tensorflow-gpu";
    return NULL;
}

static bool has_other_framework(const struct lock *lock, const struct framework *framework)
{
    LIST_EACH (package, &lock->packages) {
        const struct framework *other = framework_of_package(package->name);
        if (other && other != framework)
            return true;
    }
    return false;
}

int solve_check_stack(const struct recipe *recipe, const struct lock *lock, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct locked_framework found = lock_framework(lock);
    const struct locked_package *framework = found.package, *engine = lock_engine(lock);
    if (engine)
        found.package = framework = engine;
    struct stacks stacks = { 0 };
    const char *gpu_build = framework && recipe->cuda ? find_gpu_build(arena, found) : NULL;
    if (gpu_build && has_other_framework(lock, found.framework))
        return 0;
    if (gpu_build)
        return error_set(err,
                         "%s is built for the CPU alone, and the recipe is for CUDA %s. Ask for %s",
                         framework->file, recipe->cuda, gpu_build);
    /* conda-forge's builds state their own needs, and the table knows only the official wheels. */
    if (!framework || framework->kind->origin == ORIGIN_CONDA)
        return 0;
    /* A build such as +cu118 names its own CUDA, and requires or holds the libraries. */
    const char *own_cuda = stacks_cuda_of_build(arena, framework->version);
    if (own_cuda && !text_equal(own_cuda, recipe->cuda))
        return error_set(err, "%s %s is built for CUDA %s; set the recipe's \"cuda\" to that",
                         framework->name, framework->version, own_cuda);
    if (stacks_load(arena, &stacks, err) < 0)
        return -1;
    if (builds_check(arena, recipe, lock, &stacks, err) < 0)
        return -1;
    if (own_cuda)
        return 0;
    const struct stack *stack = stacks_find(&stacks, found.framework->name, framework->version);
    const char *no_cuda =
        stack && recipe->cuda && !locked_package_is_direct(framework) && !framework->index
            ? stacks_why_no_cuda(arena, stack, framework->version, recipe->platform)
            : NULL;
    if (no_cuda && !has_other_framework(lock, found.framework))
        return error_set(
            err,
            "%s %s cannot use a GPU: %s.\nRemove the recipe's \"cuda\" to run it on the CPU alone. "
            "'tfbundle list --platform %s' shows what can.",
            found.framework->title, framework->version, no_cuda, recipe->platform->machine);
    if (!stack || (locked_package_is_direct(framework) &&
                   !recipe_find_file(stack->recipe, framework->name))) {
        log_warning("this build of %s %s is not in the table, so only the audit checks its CUDA",
                    found.framework->name, framework->version);
        return 0;
    }
    return check_files(arena, stack, recipe, lock, err);
}
