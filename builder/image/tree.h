/* A tree holds an image's names and modes, and says where each file's bytes are. It has no owners
 * and no times, so that neither can reach an image. */
#pragma once

#include "base/base.h"
#include "formats/tar_header.h"

enum {
    IMAGE_TIME = TAR_TIME
};

enum node_type {
    NODE_FOLDER,
    NODE_FILE,
    NODE_LINK
};

/* These are bits. A directory has those of everything below it. */
enum layer {
    LAYER_BASE = 1,
    LAYER_CUDA = 2,
    LAYER_BUNDLE = 4,
    LAYER_ALL = 7
};

/* Hard links share one of these. */
struct content {
    uint64_t size_bytes;
    const char *text;          /* The bytes are here, unless it is NULL. */
    const char *folder, *file; /* Otherwise they are in this file on disk. */
    uint64_t offset;
    const char *sha256; /* A bundle's file has one, and `folder` is then the bundle. */
};

DEFINE_LIST(nodes, const struct node *);

struct node {
    const char *path; /* The root has "". */
    enum node_type type;
    unsigned mode, layers;
    const char *link;
    const struct content *content;
    struct nodes children; /* Use tree_children() to read them. */
};

struct tree {
    struct arena *arena;
    struct map nodes;
};

struct tree tree_new(struct arena *arena);
const struct content *tree_content(struct tree *tree, struct content content);
/* Makes missing directories and follows the links above it. Replaces whatever is there, but a
 * directory put on a directory keeps what that holds. */
int tree_put(struct tree *tree, struct node node, struct error *err);
int tree_put_text(struct tree *tree, const char *path, unsigned mode, enum layer layer,
                  const char *text, struct error *err);
/* Puts everything in `folder` at `path`, apart from devices, sockets and pipes. */
int tree_put_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                    struct error *err);
/* Does the same for a directory that tfbundle made, whose modes a default ACL may have narrowed. */
int tree_put_own_folder(struct tree *tree, const char *folder, const char *path, enum layer layer,
                        struct error *err);
void tree_remove(struct tree *tree, const char *path);

/* Both follow links within the tree, but the first does not follow a final one. Both may return
 * NULL. */
const struct node *tree_find(const struct tree *tree, const char *path);
const struct node *tree_follow(const struct tree *tree, const char *path);
/* The result is sorted by name. */
struct nodes tree_children(const struct tree *tree, const struct node *folder);
/* Lists every node of these layers but the root, each directory just before what it holds. */
struct nodes tree_list(const struct tree *tree, unsigned layers);
