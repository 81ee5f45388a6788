/* What goes into an image: names, modes, and where each file's bytes are. It has no owners and no
 * times, so that neither can reach an image. */
#pragma once

#include "base/list.h"

enum {
    IMAGE_TIME = 315532800 /* 1980, the earliest that ZIP and so pip can copy */
};

enum node_type {
    NODE_FOLDER,
    NODE_FILE,
    NODE_LINK
};

/* Bits. A folder has those of everything below it. */
enum layer {
    LAYER_BASE = 1,
    LAYER_CUDA = 2,
    LAYER_BUNDLE = 4,
    LAYER_ALL = 7
};

/* Hard links share one of these. */
struct content {
    uint64_t size_bytes;
    const char *text;          /* the bytes themselves, or else: */
    const char *folder, *file; /* a file on disk */
    uint64_t offset;
    const char *sha256; /* set for a bundle's file, which `folder` then is the root of */
};

DEFINE_LIST(nodes, const struct node *);

struct node {
    const char *path; /* "" for the root */
    enum node_type type;
    unsigned mode, layers;
    const char *link;
    const struct content *content;
    struct nodes children; /* private */
};

struct tree {
    struct arena *arena;
    struct map nodes;
};

struct tree tree_new(struct arena *arena);
const struct content *tree_content(struct tree *tree, struct content content);
/* Makes missing folders and follows the links above it. Replaces whatever is there, but a folder
 * put on a folder keeps what that holds. */
int tree_put(struct tree *tree, struct node node, struct error *err);
int tree_put_text(struct tree *tree, const char *path, unsigned mode, enum layer layer,
                  const char *text, struct error *err);
/* Everything in `folder`, at `path`. Devices, sockets and pipes are left out. */
int tree_put_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                    struct error *err);
/* Likewise for a folder that tfbundle made, whose modes a default ACL may have narrowed. */
int tree_put_own_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                        struct error *err);
void tree_remove(struct tree *tree, const char *path);

/* Both follow links within the tree; the first not a final one. NULL if there is nothing. */
const struct node *tree_find(const struct tree *tree, const char *path);
const struct node *tree_follow(const struct tree *tree, const char *path);
/* Sorted by name. */
struct nodes tree_children(const struct tree *tree, const struct node *folder);
/* Every node of these layers but the root, each folder just before what it holds. */
struct nodes tree_list(const struct tree *tree, unsigned layers);
