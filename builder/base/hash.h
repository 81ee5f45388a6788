/* Every hash is a SHA-256. Only this module uses OpenSSL. */
#pragma once

#include "base/base.h"

struct digest {
    char hex[65];
};

struct hash;

struct hash *hash_new(void);
void hash_free(struct hash **hash);
#define auto_hash __attribute__((cleanup(hash_free)))

void hash_reset(struct hash *hash);
void hash_add(struct hash *hash, const void *data, size_t size);
int64_t hash_add_fd(struct hash *hash, int fd, struct error *err);
/* Ends the hash; reset it before adding more. */
struct digest hash_finish(struct hash *hash);

struct digest hash_bytes(const void *data, size_t size);
int64_t hash_file(const char *path, struct digest *digest, struct error *err);
/* Returns true if `path` is a file with this digest. */
bool hash_file_is(const char *path, const char *sha256);
bool hash_is_hex(const char *text);
/* Returns the unpadded, URL-safe base64 that a wheel's RECORD uses. */
char *hash_base64(struct arena *arena, const struct digest *digest);
/* Decodes ordinary base64. Returns "" if it is not that. */
char *hash_decode_base64(struct arena *arena, const char *text);
