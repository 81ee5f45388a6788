#include "commands/table.h"
#include "recipe/lock.h"

static void print_field(const char *label, const char *value)
{
    if (value && *value)
        printf("%-9s %s\n", label, value);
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

static void print_text(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
                       const char *lock_problem)
{
    const char *driver = recipe_driver(recipe);
    print_field("Recipe", recipe->name);
    print_field("Summary", recipe->summary);
    print_field("Asked for", recipe->asked);
    print_field("CUDA", recipe->cuda);
    print_field("Driver", driver ? arena_format(arena, "%s or later", driver) : NULL);
    print_field("glibc", arena_format(arena, "%s or later", recipe->glibc));
    print_field("conda", texts_join(arena, &recipe->conda, ", "));
    print_field("pip", texts_join(arena, &recipe->pip, ", "));
    print_field("Engine", texts_join(arena, &recipe->engine, ", "));
    print_field("Opens", texts_join(arena, &recipe->opens, ", "));
    print_field("Excludes", texts_join(arena, &recipe->exclude, ", "));
    print_field("Headers", texts_join(arena, &recipe->headers, ", "));
    print_field("Compiles", lock ? texts_join(arena, &lock->compiled, ", ") : NULL);
    print_field("Tools", lock ? describe_tools(arena, lock) : NULL);
    print_field("Lock",
                lock && !lock_problem
                    ? arena_format(arena, "%s, %s", text_count(lock->packages.count, "file").text,
                                   lock_size_text(arena, lock))
                    : lock_problem);
    if (lock)
        printf("\n%-6s %-30s %-14s %9s  %s\n", "KIND", "NAME", "VERSION", "SIZE", "LICENCE");
    for (size_t i = 0; lock && i < lock->packages.count; i++) {
        const struct locked_package *package = lock->packages.items[i];
        printf("%-6s %-30s %-14s %9s  %s\n", package->kind->name, package->name, package->version,
               package->size_bytes < 0 ? "?" : text_size((uint64_t)package->size_bytes).text,
               package->license ? package->license : "unknown");
    }
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    auto_error struct error lock_problem = { 0 };
    if (recipe_load(arena, args->operand, &recipe, err) < 0)
        return -1;
    /* A recipe that is not pinned yet still shows the rest of its lock. */
    auto_error struct error same_problem = { 0 };
    if (lock_load(arena, recipe, &lock, &lock_problem) < 0 &&
        lock_load_partial(arena, recipe, &lock, &same_problem) < 0)
        lock = NULL;
    if (!args_has(args, OPTION_JSON)) {
        print_text(arena, recipe, lock, lock_problem.message);
        return 0;
    }
    json_add_text(args->result, "name", recipe->name);
    recipe_add_gpu_needs(args->result, recipe);
    json_add_copy(args->result, "recipe", recipe_to_json(arena, recipe));
    json_add_texts(args->result, "headers", &recipe->headers);
    json_add_bool(args->result, "locked", !lock_problem.message);
    json_add_text(args->result, "lock_problem", lock_problem.message);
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
    .summary = "Show a recipe and every file that it locks",
    .description = "The recipe is shown merged with whatever it extends. Nothing is downloaded.",
    .examples = "tfbundle show tf-1.12-cuda9\n"
                "tfbundle show lab.json --json",
    .run = run,
};
