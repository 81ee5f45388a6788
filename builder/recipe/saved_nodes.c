#include "recipe/saved_nodes.h"

#include <gnu/libc-version.h>

#include "base/publish.h"
#include "common/versions.h"
#include "formats/schema.h"
#include "recipe/recipe_keys.h"

enum {
    FORMAT = 1,
    SIZE_LIMIT_BYTES = 1 << 20
};

static const struct schema_key node_keys[] = {
    { .name = "name", .type = SCHEMA_TEXT, .required = true },
    { "driver", SCHEMA_TEXT, true, gpu_node_is_driver, "a version such as \"470.82\"", NULL },
    { "glibc", SCHEMA_TEXT, true, recipe_is_release, "a release such as \"2.17\"", NULL },
    { "gpus", SCHEMA_TEXTS, true, recipe_is_release, "compute capabilities such as \"8.0\"", NULL },
    { "platform", SCHEMA_TEXT, false, platform_is_machine, PLATFORM_CHOICES, NULL },
    { .name = "models", .type = SCHEMA_TEXTS },
    { 0 },
};

static const struct schema_key file_keys[] = {
    { .name = "format", .type = SCHEMA_COUNT, .required = true },
    { .name = "nodes", .type = SCHEMA_OBJECTS, .required = true, .members = node_keys },
    { 0 },
};

static const char *release_of(struct arena *arena, const char *version)
{
    return arena_format(arena, "%d.%d", version_part(version, 0), version_part(version, 1));
}

bool saved_nodes_describe(struct arena *arena, const char *name, const struct json *answer,
                          struct json *nodes)
{
    const char *driver = json_get_text(json_get(answer, "driver"), "version"),
               *glibc = json_get_text(json_get(answer, "host"), "glibc");
    struct texts gpus = { 0 }, models = { 0 };
    JSON_EACH (gpu, json_get(answer, "gpus")) {
        const char *capability = json_get_text(gpu, "capability");
        LIST_ADD(arena, &gpus, text_equal(capability, "0.0") ? NULL : capability);
        LIST_ADD(arena, &models, json_get_text(gpu, "name"));
    }
    if (!driver || !gpu_node_is_driver(driver) || !glibc || gpus.count == 0)
        return false;
    gpus = texts_distinct(arena, &gpus);
    models = texts_distinct(arena, &models);
    struct json *node = json_add_object(nodes, name);
    json_add_text(node, "name", name);
    json_add_text(node, "driver", driver);
    json_add_text(node, "glibc", release_of(arena, glibc));
    json_add_texts(node, "gpus", &gpus);
    json_add_text(
        node, "platform",
        platform_to_store(platform_stored(json_get_text(json_get(answer, "host"), "platform"))));
    json_add_texts(node, "models", &models);
    return true;
}

static int read_nodes(struct arena *arena, const char *path, const struct json **nodes,
                      struct error *err)
{
    struct json *document = NULL;
    if (path && file_exists(path) &&
        (json_read_file(arena, path, SIZE_LIMIT_BYTES, &document, err) < 0 ||
         schema_check_format(path, document, FORMAT, err) < 0 ||
         schema_check(path, document, file_keys, err) < 0))
        return error_add_line(err, "Correct that file, or delete it and save the nodes again.");
    *nodes = json_get(document, "nodes");
    return 0;
}

int saved_nodes_write(struct arena *arena, const struct json *nodes, bool replaces,
                      const char **path, struct error *err)
{
    const struct json *earlier = NULL;
    *path = file_config_path(arena, "nodes.json");
    if (!*path)
        return error_set(err, "set HOME or XDG_CONFIG_HOME, to say where the nodes are saved");
    if (read_nodes(arena, *path, &earlier, err) < 0)
        return -1;
    struct json *document = json_new(arena);
    json_add_count(document, "format", FORMAT);
    struct json *rows = json_add_array(document, "nodes");
    JSON_EACH (node, replaces ? NULL : earlier) {
        if (!json_get(nodes, json_get_text(node, "name")))
            json_add_copy(rows, NULL, node);
    }
    JSON_EACH (node, nodes)
        json_add_copy(rows, NULL, node);
    if (folder_create(path_parent(arena, *path), err) < 0)
        return -1;
    return publish_bytes(*path, bytes_of_text(json_print(arena, document)), 0666, err);
}

static const char *older_of(const char *left, const char *right)
{
    return left && version_compare(left, right) <= 0 ? left : right;
}

static const struct platform *platform_of(const struct json *row)
{
    return platform_stored(json_get_text(row, "platform"));
}

static struct texts list_wanted_gpus(struct arena *arena, const struct json *row,
                                     const struct gpu_node *node)
{
    struct texts gpus = { 0 };
    JSON_EACH (gpu, json_get(row, "gpus")) {
        if (node->gpus.count == 0 || texts_have(&node->gpus, json_text(gpu)))
            LIST_ADD(arena, &gpus, json_text(gpu));
    }
    return gpus;
}

/* One bundle serves one platform. Where the nodes are of both, the host's is the default. */
static const struct platform *choose_platform(struct arena *arena, const struct json *nodes,
                                              const struct gpu_node *node)
{
    const struct platform *found = NULL;
    JSON_EACH (row, node->platform ? NULL : nodes) {
        if (found != platform_host() && list_wanted_gpus(arena, row, node).count)
            found = platform_of(row);
    }
    return found ? found : gpu_node_platform(node);
}

static int complete(struct arena *arena, struct gpu_node *node, bool tells, struct error *err)
{
    const char *path = file_config_path(arena, "nodes.json");
    const struct json *nodes = NULL;
    struct gpu_node saved = { 0 };
    struct texts said = { 0 };
    if (read_nodes(arena, path, &nodes, err) < 0)
        return node->driver && node->glibc && node->gpus.count ? 0 : -1;
    const struct platform *platform = choose_platform(arena, nodes, node);
    /* A bundle is built and tested on this host if it can be, so its glibc counts too. */
    if (platform == platform_host())
        saved.glibc = release_of(arena, gnu_get_libc_version());
    else if (!node->platform)
        LIST_ADD(arena, &said, (node->platform = platform)->title);
    JSON_EACH (row, nodes) {
        struct texts gpus = list_wanted_gpus(arena, row, node);
        if (gpus.count == 0 || platform_of(row) != platform)
            continue;
        LIST_EXTEND(arena, &saved.gpus, &gpus);
        saved.driver = older_of(saved.driver, json_get_text(row, "driver"));
        saved.glibc = older_of(saved.glibc, json_get_text(row, "glibc"));
    }
    if (saved.gpus.count == 0)
        return 0;
    struct texts gpus = saved.gpus;
    if (gpu_node_parse(arena, saved.driver, &gpus, saved.glibc, &saved, err) < 0)
        return error_wrap(err, "%s", path);
    if (!node->driver)
        LIST_ADD(arena, &said, arena_format(arena, "driver %s", node->driver = saved.driver));
    if (node->gpus.count == 0) {
        node->gpus = saved.gpus;
        LIST_ADD(arena, &said, arena_format(arena, "GPUs %s", texts_join(arena, &saved.gpus, " ")));
    }
    if (!node->glibc)
        LIST_ADD(arena, &said, arena_format(arena, "glibc %s", node->glibc = saved.glibc));
    if (tells && said.count)
        log_line("Using the saved nodes: %s\n  from %s", texts_join(arena, &said, ", "), path);
    return 0;
}

int saved_nodes_complete(struct arena *arena, struct gpu_node *node, struct error *err)
{
    return complete(arena, node, true, err);
}

int saved_nodes_load(struct arena *arena, struct gpu_node *node, struct error *err)
{
    return complete(arena, node, false, err);
}
