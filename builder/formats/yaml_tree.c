#include "formats/yaml_tree.h"

#include <yaml.h>

/* Aliases can make a small file describe a huge tree, or an endless one. */
enum {
    DEPTH_LIMIT = 32,
    VALUE_LIMIT = 100000
};

struct conversion {
    struct arena *arena;
    const char *label;
    yaml_document_t *document;
    size_t value_count;
};

static int check_keys(struct arena *arena, const struct yaml_value *map, struct error *err)
{
    struct map seen = { 0 };
    for (size_t i = 0; i < map->items.count; i += 2) {
        const struct yaml_value *key = map->items.items[i];
        if (map_get(&seen, key->text))
            return error_set(err, "%s: the key '%s' is repeated; keep one", key->place, key->text);
        map_put(arena, &seen, key->text, key);
    }
    return 0;
}

static int convert(struct conversion *conversion, int index, int depth, struct yaml_values *parent,
                   struct error *err)
{
    struct arena *arena = conversion->arena;
    const yaml_node_t *node = yaml_document_get_node(conversion->document, index);
    struct yaml_value *value = arena_alloc(arena, sizeof(*value));
    value->text = "";
    value->place = arena_format(arena, "%s:%zu:%zu", conversion->label, node->start_mark.line + 1,
                                node->start_mark.column + 1);
    LIST_ADD(arena, parent, value);
    conversion->value_count++;
    if (depth > DEPTH_LIMIT || conversion->value_count > VALUE_LIMIT)
        return error_set(err, "%s: more than %d levels or %d values", value->place, DEPTH_LIMIT,
                         VALUE_LIMIT);
    if (node->type == YAML_SCALAR_NODE) {
        value->text = arena_copy(arena, (const char *)node->data.scalar.value);
        bool whole = strlen(value->text) == node->data.scalar.length;
        return whole ? 0 : error_set(err, "%s: the text holds a NUL character", value->place);
    }
    if (node->type == YAML_SEQUENCE_NODE) {
        value->kind = YAML_KIND_LIST;
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++) {
            if (convert(conversion, *item, depth + 1, &value->items, err) < 0)
                return -1;
        }
        return 0;
    }
    value->kind = YAML_KIND_MAP;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        if (convert(conversion, pair->key, depth + 1, &value->items, err) < 0 ||
            convert(conversion, pair->value, depth + 1, &value->items, err) < 0)
            return -1;
    }
    return check_keys(arena, value, err);
}

static int load_document(struct arena *arena, const char *label, yaml_parser_t *parser,
                         struct yaml_values *roots, struct error *err)
{
    yaml_document_t document;
    if (!yaml_parser_load(parser, &document))
        return error_set(err,
                         "%s:%zu:%zu: not valid YAML: %s; look here for a tab, uneven "
                         "indentation, a missing colon or a character pasted from a web page",
                         label, parser->problem_mark.line + 1, parser->problem_mark.column + 1,
                         parser->problem ? parser->problem : "unreadable");
    struct conversion conversion = { arena, label, &document, 0 };
    int result =
        yaml_document_get_root_node(&document) ? convert(&conversion, 1, 0, roots, err) : 0;
    yaml_document_delete(&document);
    return result;
}

int yaml_tree_parse(struct arena *arena, const char *label, struct bytes text,
                    const struct yaml_value **out, struct error *err)
{
    yaml_parser_t parser;
    struct yaml_values roots = { 0 };
    memory_check(yaml_parser_initialize(&parser) ? &parser : NULL);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    int result = load_document(arena, label, &parser, &roots, err);
    if (result == 0 && roots.count)
        result = load_document(arena, label, &parser, &roots, err);
    yaml_parser_delete(&parser);
    *out = roots.count ? roots.items[0] : NULL;
    const struct yaml_value *second = roots.count > 1 ? roots.items[1] : NULL;
    if (result == 0 && second && (*second->text || second->items.count))
        return error_set(err, "%s: a second document starts here; keep one", second->place);
    return result;
}
