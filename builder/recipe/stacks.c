#include "recipe/stacks.h"

#include "base/embedded.h"
#include "common/cuda_releases.h"
#include "packaging/pypi.h"
#include "tables/nvidia.h"

#define ANY_MINOR ".999"

/* Reads "3.7-3.10", or a single release. */
static struct version_range read_range(struct arena *arena, const char *text)
{
    const char *dash = strchr(text, '-');
    return (struct version_range){ arena_slice(arena, text, strcspn(text, "-")),
                                   dash ? dash + 1 : text };
}

static int load_recipe(struct arena *arena, const struct json *keys, struct stack *stack,
                       struct error *err)
{
    struct json *document = NULL;
    /* The document is parsed again, because a number that was added is only text to cJSON. */
    const char *text = json_print(arena, keys);
    if (json_parse(arena, stack->key, bytes_of_text(text), &document, err) < 0 ||
        recipe_from_json(arena, stack->key, document, &stack->recipe, err) < 0)
        return -1;
    stack->document = document;
    if (!cuda_release_find(stack->recipe->cuda))
        return error_set(err, "stacks.json: the CUDA of %s is not in cuda_releases.c", stack->key);
    return 0;
}

/* Gives the build the release's own lines under `key`, except for NVIDIA's. */
static void add_lines(struct arena *arena, const struct stack *release, const struct json *row,
                      const char *key, struct json *document)
{
    bool is_pip = text_equal(key, "pip");
    const char *package = json_get_text(row, "package");
    struct texts lines = { 0 };
    LIST_EACH (line, is_pip ? &release->recipe->pip : &release->recipe->conda) {
        const char *name = pypi_project(arena, line);
        if (package && framework_of_project(name))
            LIST_ADD(arena, &lines, arena_format(arena, "%s%s", package, strchr(line, '=')));
        else if (!nvidia_component_of(name, is_pip))
            LIST_ADD(arena, &lines, line);
    }
    JSON_EACH (line, json_get(json_get(row, "recipe"), key))
        LIST_ADD(arena, &lines, json_text(line));
    json_add_texts(document, key, &lines);
}

static int add_build(struct arena *arena, const struct json *row, struct stack *release,
                     struct error *err)
{
    static const char *const inherited[] = { "omit", "optional", "smoke", NULL };
    struct json *document = json_new(arena), *own = recipe_to_json(arena, release->recipe);
    struct stack *build = arena_duplicate(arena, release, sizeof(*release));
    json_add_count(document, "format", RECIPE_FORMAT);
    add_lines(arena, release, row, "conda", document);
    add_lines(arena, release, row, "pip", document);
    JSON_EACH (member, json_get(row, "recipe")) {
        if (!json_get(document, json_key(member)))
            json_add_copy(document, json_key(member), member);
    }
    JSON_EACH (member, own) {
        if (text_matches_any(json_key(member), inherited) && !json_get(document, json_key(member)))
            json_add_copy(document, json_key(member), member);
    }
    build->key = json_get_text(row, "measured_as");
    if (!build->key)
        build->key = arena_format(arena, "%s-%s-%s", release->framework->name, release->version,
                                  json_get_text(row, "name"));
    build->cuda = read_range(arena, json_get_text(row, "cuda"));
    build->how = json_get_text(row, "how");
    build->conda_build = json_get_text(row, "conda_build");
    LIST_ADD(arena, &release->builds, build);
    if (load_recipe(arena, document, build, err) < 0)
        return -1;
    if (version_compare(release->recipe->glibc, build->recipe->glibc) <= 0)
        return 0;
    json_add_text(document, "glibc", release->recipe->glibc);
    return load_recipe(arena, document, build, err);
}

static int read_stack(struct arena *arena, const struct json *row, struct stack *stack,
                      struct error *err)
{
    struct json *document = json_new(arena);
    const struct json *written = json_get(row, "recipe");
    json_add_count(document, "format", RECIPE_FORMAT);
    /* The row holds either a built-in recipe's name or the keys of a recipe. */
    json_add_text(document, "extends", json_text(written));
    JSON_EACH (member, written)
        json_add_copy(document, json_key(member), member);
    stack->version = json_get_text(row, "version");
    stack->key = json_text(written)
                     ? json_text(written)
                     : arena_format(arena, "%s-%s", stack->framework->name, stack->version);
    const char *cudnn = json_get_text(row, "cudnn");
    stack->cudnn = read_range(arena, cudnn);
    if (!strchr(cudnn, '-'))
        stack->cudnn.newest = arena_format(arena, "%d" ANY_MINOR, version_part(cudnn, 0));
    stack->python = read_range(arena, json_get_text(row, "python"));
    stack->cuda = read_range(arena, json_get_text(row, "cuda"));
    stack->avoid = json_get(row, "avoid");
    stack->last_for = json_get(row, "last_for_python");
    stack->released = json_get_text(row, "released");
    stack->holds_cuda = json_is_true(json_get(row, "holds_cuda"));
    stack->breaks = json_get_text(row, "breaks");
    stack->index_cuda = json_get_text(row, "index_cuda");
    stack->release = stack;
    return load_recipe(arena, document, stack, err);
}

int stacks_load(struct arena *arena, struct stacks *stacks, struct error *err)
{
    struct json *table = NULL;
    if (json_parse(arena, "stacks.json", embedded_find("table/stacks.json"), &table, err) < 0)
        return -1;
    JSON_EACH (framework, table) {
        JSON_EACH (row, json_get(framework, "stacks")) {
            struct stack *stack = arena_alloc(arena, sizeof(*stack));
            stack->framework = framework_named(json_key(framework));
            if (!stack->framework)
                return error_set(err, "stacks.json: '%s' is not in framework.c",
                                 json_key(framework));
            stack->cuda_since = json_get(framework, "cuda_since");
            if (read_stack(arena, row, stack, err) < 0)
                return -1;
            JSON_EACH (build, json_get(framework, "builds")) {
                struct version_range releases = read_range(arena, json_get_text(build, "releases"));
                if (version_range_holds(releases, stack->version) &&
                    add_build(arena, build, stack, err) < 0)
                    return -1;
            }
            LIST_ADD(arena, stacks, stack);
        }
    }
    return 0;
}

static int compare_releases(const char *left, const char *right)
{
    int order = version_part(left, 0) - version_part(right, 0);
    return order ? order : version_part(left, 1) - version_part(right, 1);
}

const struct stack *stacks_find(const struct stacks *stacks, const char *framework,
                                const char *version)
{
    LIST_EACH (stack, stacks) {
        if (text_equal(stack->framework->name, framework) &&
            compare_releases(stack->version, version) == 0 &&
            (!text_matches(stack->version, "*.*.*") ||
             version_compare(version, stack->version) <= 0))
            return stack;
    }
    return NULL;
}

const char *stacks_why_avoided(const struct stack *stack, const char *version)
{
    JSON_EACH (patch, stack->avoid) {
        if (version_compare(json_key(patch), version) == 0 ||
            text_matches(version, json_key(patch)))
            return json_text(patch);
    }
    return NULL;
}

const char *stacks_why_no_cuda(struct arena *arena, const struct stack *stack, const char *version,
                               const struct platform *platform)
{
    const char *since = json_get_text(stack->cuda_since, platform->machine);
    if (platform == &platform_x86_64 || (since && version_compare(version, since) >= 0))
        return NULL;
    return since ? arena_format(arena, "its wheels for %s have CUDA only from %s on",
                                platform->title, since)
                 : arena_format(arena, "its wheels for %s have no CUDA", platform->title);
}

const char *stacks_cuda_of_build(struct arena *arena, const char *text)
{
    for (const char *at = text; *at; at++) {
        const char *digits = strchr("+/", *at) ? text_after(at + 1, "cu") : NULL;
        int count = digits ? (int)strspn(digits, "0123456789") : 0;
        if (count == 2 || count == 3)
            return arena_format(arena, "%.*s.%c", count - 1, digits, digits[count - 1]);
    }
    return NULL;
}

const char *version_range_text(struct arena *arena, struct version_range range)
{
    if (text_ends(range.newest, ANY_MINOR))
        return arena_format(arena, "%s or a later %d.x", range.oldest,
                            version_part(range.oldest, 0));
    if (text_equal(range.oldest, range.newest))
        return range.oldest;
    return arena_format(arena, "%s to %s", range.oldest, range.newest);
}

bool version_range_holds(struct version_range range, const char *version)
{
    return compare_releases(range.oldest, version) <= 0 &&
           compare_releases(version, range.newest) <= 0;
}
