#include "cli/columns.h"
#include "commands/operands.h"
#include "commands/show_tree.h"
#include "commands/table.h"

static void print_field(const struct args *args, const char *label, const char *value)
{
    if (value && *value)
        args_print(args, "%s", columns_hang(args->arena, label, strlen("Asked for "), value));
}

/* Returns the bundle that was built from this very recipe, or NULL. */
static const struct bundle *find_bundle(const struct args *args, const struct recipe *recipe)
{
    struct checkout checkout;
    struct bundle *bundle = arena_alloc(args->arena, sizeof(*bundle));
    const char *root = recipe_bundle_root(args->arena, recipe);
    if (recipe->path && operand_checkout(args, recipe->path, &checkout, IGNORE_ERROR) > 0)
        root = checkout_current_bundle(&checkout);
    return root && bundle_open(args->arena, root, bundle, IGNORE_ERROR) == 0 &&
                   !json_get(bundle->manifest, "packed_from")
               ? bundle
               : NULL;
}

static const char *describe_tools(struct arena *arena, const struct lock *lock)
{
    struct locked_packages all = lock_all_files(arena, lock);
    struct texts names = { 0 };
    for (size_t i = lock->packages.count; i < all.count; i++)
        LIST_ADD(arena, &names,
                 arena_format(arena, "%s %s", all.items[i]->name, all.items[i]->version));
    return texts_join(arena, &names, ", ");
}

static void print_text(const struct args *args, const struct recipe *recipe,
                       const struct lock *lock, const char *lock_problem)
{
    struct arena *arena = args->arena;
    const struct bundle *bundle = find_bundle(args, recipe);
    const char *driver = recipe_driver(recipe);
    print_field(args, "Recipe", recipe->name);
    print_field(args, "Summary", recipe->summary);
    print_field(args, "Asked for", recipe->asked);
    print_field(args, "CUDA", recipe->cuda);
    print_field(args, "Driver", driver ? arena_format(arena, "%s or later", driver) : NULL);
    print_field(args, "glibc", arena_format(arena, "%s or later", recipe->glibc));
    print_field(args, "Processor", platform_to_store(recipe->platform));
    print_field(args, "conda", texts_join(arena, &recipe->conda, ", "));
    print_field(args, "pip", texts_join(arena, &recipe->pip, ", "));
    print_field(args, "Engine", texts_join(arena, &recipe->engine, ", "));
    print_field(args, "Opens", texts_join(arena, &recipe->opens, ", "));
    print_field(args, "Excludes", texts_join(arena, &recipe->exclude, ", "));
    print_field(args, "Headers", texts_join(arena, &recipe->headers, ", "));
    print_field(args, "Compiles", lock ? texts_join(arena, &lock->compiled, ", ") : NULL);
    print_field(args, "Tools", lock ? describe_tools(arena, lock) : NULL);
    print_field(args, "Lock",
                lock && !lock_problem
                    ? arena_format(arena, "%s, %s", text_count(lock->packages.count, "file").text,
                                   lock_size_text(arena, lock))
                    : lock_problem);
    if (bundle)
        print_field(
            args, "Bundle",
            arena_format(arena, "%s, %s", bundle->root, text_size(bundle->size_bytes).text));
    if (lock)
        args_print(args, "%s", show_tree(arena, recipe, lock, bundle));
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    auto_error struct error lock_problem = { 0 };
    if (operand_recipe(args, args->operand, &recipe, err) < 0 ||
        operand_check_platform(args, recipe, err) < 0)
        return -1;
    /* A recipe that is not pinned yet still shows the rest of its lock. */
    auto_error struct error same_problem = { 0 };
    if (lock_load(arena, recipe, &lock, &lock_problem) < 0 &&
        lock_load_partial(arena, recipe, &lock, &same_problem) < 0)
        lock = NULL;
    if (!args_has(args, OPTION_JSON)) {
        print_text(args, recipe, lock, lock_problem.message);
        return 0;
    }
    json_add_text(args->result, "name", recipe->name);
    recipe_add_gpu_needs(args->result, recipe);
    json_add_text(args->result, "platform", recipe->platform->machine);
    json_add_copy(args->result, "recipe", recipe_to_json(arena, recipe));
    json_add_texts(args->result, "headers", &recipe->headers);
    json_add_bool(args->result, "locked", !lock_problem.message);
    json_add_text(args->result, "lock_problem", lock_problem.message);
    const struct bundle *bundle = find_bundle(args, recipe);
    if (bundle)
        show_add_sizes(arena, bundle, json_add_object(args->result, "installed_sizes"));
    struct json *files = json_add_array(args->result, "files");
    for (size_t i = 0; lock && i < lock->packages.count; i++)
        lock_add_package_json(files, lock->packages.items[i]);
    struct locked_packages all = lock ? lock_all_files(arena, lock) : (struct locked_packages){ 0 };
    struct json *tools = json_add_array(args->result, "tools");
    for (size_t i = lock ? lock->packages.count : 0; i < all.count; i++)
        lock_add_package_json(tools, all.items[i]);
    return 0;
}

const struct command command_show = {
    .name = "show",
    .operand = "RECIPE",
    .operand_is_optional = true,
    .summary = "Show the packages as a tree, and what takes the space",
    .description = "The recipe is shown merged with whatever it extends. Each package stands once, "
                   "below one that requires it. The sizes are those in the bundle if it is built, "
                   "and otherwise those of the downloads. Nothing is downloaded.",
    .examples = "tfbundle show\n"
                "tfbundle show tf-1.12-cuda9\n"
                "tfbundle show lab.json --json",
    .options = { OPTION_PLATFORM },
    .is_query = true,
    .run = run,
};
