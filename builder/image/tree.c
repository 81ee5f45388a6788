#include "image/tree.h"

enum {
    LINK_LIMIT = 40,
    PATH_LIMIT_BYTES = 4095,
    NAME_LIMIT_BYTES = 255
};

struct tree tree_new(struct arena *arena)
{
    struct tree tree = { arena, { 0 } };
    struct node *root = ARENA_NEW(arena, struct node, "", NODE_FOLDER, .mode = 0755);
    map_put(arena, &tree.nodes, "", root);
    return tree;
}

const struct content *tree_content(struct tree *tree, struct content content)
{
    struct content *kept = arena_alloc(tree->arena, sizeof(*kept));
    *kept = content;
    return kept;
}

static const char *join(struct arena *arena, const char *folder, const char *name)
{
    return arena_format(arena, "%s%s%s", folder, *folder ? "/" : "", name);
}

/* Follows links as a process inside the image would. The result need not exist. */
static const char *resolve(const struct tree *tree, struct arena *arena, const char *path)
{
    const struct node *node = map_get(&tree->nodes, path);
    if (node && node->type != NODE_LINK)
        return node->path;
    const char *done = "";
    char *rest = arena_copy(arena, path);
    int links = 0;
    for (const char *name; (name = strsep(&rest, "/"));) {
        const char *next = path_fold(arena, done, name);
        node = next ? map_get(&tree->nodes, next) : NULL;
        if (!node || node->type != NODE_LINK) {
            done = next ? next : "";
            continue;
        }
        if (links == LINK_LIMIT)
            return NULL;
        links++;
        done = *node->link == '/' ? "" : done;
        rest = arena_format(arena, "%s/%s", node->link, rest ? rest : "");
    }
    return done;
}

const struct node *tree_follow(const struct tree *tree, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    const char *real = resolve(tree, arena, path);
    return real ? map_get(&tree->nodes, real) : NULL;
}

const struct node *tree_find(const struct tree *tree, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    const char *folder = resolve(tree, arena, path_parent(arena, path));
    return folder ? map_get(&tree->nodes, join(arena, folder, path_base(path))) : NULL;
}

static void forget(struct tree *tree, const struct node *node)
{
    if (!node || map_get(&tree->nodes, node->path) != node)
        return;
    LIST_EACH (child, &node->children)
        forget(tree, child);
    map_put(tree->arena, &tree->nodes, node->path, NULL);
}

void tree_remove(struct tree *tree, const char *path)
{
    if (*path)
        forget(tree, tree_find(tree, path));
}

int tree_put(struct tree *tree, struct node node, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *folder = resolve(tree, arena, path_parent(arena, node.path));
    if (!folder || strlen(folder) + strlen(path_base(node.path)) >= PATH_LIMIT_BYTES ||
        strlen(path_base(node.path)) > NAME_LIMIT_BYTES)
        return error_set(err, "'%.200s' is too long, or lies behind a loop of links", node.path);
    if (!map_get(&tree->nodes, folder) &&
        tree_put(tree, (struct node){ folder, NODE_FOLDER, .mode = 0755 }, err) < 0)
        return -1;
    struct node *parent = map_get(&tree->nodes, folder);
    if (parent->type != NODE_FOLDER)
        return error_set(err, "'%s' lies below a file", node.path);
    node.path = join(tree->arena, folder, path_base(node.path));
    struct node *placed = map_get(&tree->nodes, node.path);
    if (placed && placed->type == NODE_FOLDER && node.type == NODE_FOLDER) {
        placed->mode = node.mode;
    } else {
        forget(tree, placed);
        placed = arena_alloc(tree->arena, sizeof(*placed));
        *placed = node;
        map_put(tree->arena, &tree->nodes, placed->path, placed);
        LIST_ADD(tree->arena, &parent->children, placed);
    }
    placed->layers |= node.layers;
    while ((parent->layers & node.layers) != node.layers) {
        parent->layers |= node.layers;
        parent = map_get(&tree->nodes, path_parent(arena, parent->path));
    }
    return 0;
}

int tree_put_text(struct tree *tree, const char *path, unsigned mode, enum layer layer,
                  const char *text, struct error *err)
{
    struct content content = { strlen(text), .text = arena_copy(tree->arena, text) };
    return tree_put(
        tree, (struct node){ path, NODE_FILE, mode, layer, .content = tree_content(tree, content) },
        err);
}

struct walk {
    enum layer layer;
    bool usual_modes;
    struct map inodes;
};

static int put_below(struct tree *tree, const char *folder, const char *path, struct walk *walk,
                     struct error *err)
{
    struct arena *arena = tree->arena;
    struct texts names = { 0 };
    if (folder_list(arena, folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        const char *source = join(arena, folder, name);
        struct stat status;
        if (lstat(source, &status) < 0)
            return error_errno(err, "cannot read '%s'", source);
        struct node node = { join(arena, path, name), NODE_FOLDER, status.st_mode & 01777,
                             .layers = walk->layer };
        if (walk->usual_modes)
            node.mode = status.st_mode & S_IXUSR ? 0755 : 0644;
        const char *inode =
            arena_format(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
        if (S_ISREG(status.st_mode)) {
            if (!map_get(&walk->inodes, inode))
                map_put(arena, &walk->inodes, inode,
                        tree_content(tree, (struct content){ (uint64_t)status.st_size,
                                                             .folder = folder, .file = name }));
            node.type = NODE_FILE;
            node.content = map_get(&walk->inodes, inode);
        } else if ((node.link = file_link_target(arena, source))) {
            node.type = NODE_LINK;
        } else if (!S_ISDIR(status.st_mode)) {
            continue;
        }
        if (tree_put(tree, node, err) < 0 ||
            (node.type == NODE_FOLDER && put_below(tree, source, node.path, walk, err) < 0))
            return -1;
    }
    return 0;
}

int tree_put_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                    struct error *err)
{
    return put_below(tree, folder, path, &(struct walk){ .layer = layer }, err);
}

int tree_put_own_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                        struct error *err)
{
    return put_below(tree, folder, path, &(struct walk){ layer, .usual_modes = true }, err);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct node *)left)->path, ((const struct node *)right)->path);
}

struct nodes tree_children(const struct tree *tree, const struct node *folder)
{
    struct nodes children = { 0 };
    LIST_EACH (child, &folder->children) {
        if (map_get(&tree->nodes, child->path) == child)
            LIST_ADD(tree->arena, &children, child);
    }
    list_sort(&children.untyped, compare_paths);
    return children;
}

static void list_below(const struct tree *tree, const struct node *folder, unsigned layers,
                       struct nodes *out)
{
    struct nodes children = tree_children(tree, folder);
    LIST_EACH (child, &children) {
        if (!(child->layers & layers))
            continue;
        LIST_ADD(tree->arena, out, child);
        list_below(tree, child, layers, out);
    }
}

struct nodes tree_list(const struct tree *tree, unsigned layers)
{
    struct nodes nodes = { 0 };
    list_below(tree, map_get(&tree->nodes, ""), layers, &nodes);
    return nodes;
}
