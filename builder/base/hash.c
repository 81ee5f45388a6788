#include "base/hash.h"

#include <openssl/evp.h>

enum {
    DIGEST_BYTES = 32
};

static EVP_MD_CTX *context_of(struct hash *hash)
{
    return (EVP_MD_CTX *)hash;
}

struct hash *hash_new(void)
{
    struct hash *hash = memory_check(EVP_MD_CTX_new());
    hash_reset(hash);
    return hash;
}

void hash_free(struct hash **hash)
{
    EVP_MD_CTX_free(context_of(*hash));
    *hash = NULL;
}

/* A wrong digest could pass for a right one, so nothing may go on after a failure. */
static void require(int succeeded)
{
    if (!succeeded) {
        fputs("tfbundle: OpenSSL cannot compute a SHA-256; check OPENSSL_CONF\n", stderr);
        abort();
    }
}

void hash_reset(struct hash *hash)
{
    require(EVP_DigestInit_ex(context_of(hash), EVP_sha256(), NULL));
}

void hash_add(struct hash *hash, const void *data, size_t size)
{
    require(EVP_DigestUpdate(context_of(hash), data, size));
}

int64_t hash_add_fd(struct hash *hash, int fd, struct error *err)
{
    auto_free char *chunk = memory_check(malloc(STREAM_CHUNK_BYTES));
    int64_t total = 0;
    ssize_t got = 0;
    while ((got = stream_fill(stream_of_fd(&fd), chunk, STREAM_CHUNK_BYTES, err)) > 0) {
        hash_add(hash, chunk, (size_t)got);
        total += got;
    }
    return got < 0 ? -1 : total;
}

static struct digest hash_from_raw(const unsigned char *raw)
{
    struct digest digest = { 0 };
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        digest.hex[2 * i] = "0123456789abcdef"[raw[i] >> 4];
        digest.hex[2 * i + 1] = "0123456789abcdef"[raw[i] & 15];
    }
    return digest;
}

struct digest hash_finish(struct hash *hash)
{
    unsigned char raw[DIGEST_BYTES];
    require(EVP_DigestFinal_ex(context_of(hash), raw, NULL));
    return hash_from_raw(raw);
}

struct digest hash_bytes(const void *data, size_t size)
{
    auto_hash struct hash *hash = hash_new();
    hash_add(hash, data, size);
    return hash_finish(hash);
}

int64_t hash_file(const char *path, struct digest *digest, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open '%s'", path);
    auto_hash struct hash *hash = hash_new();
    int64_t size = hash_add_fd(hash, fd, err);
    if (size < 0)
        return error_wrap(err, "'%s'", path);
    *digest = hash_finish(hash);
    return size;
}

bool hash_file_is(const char *path, const char *sha256)
{
    struct digest digest;
    return file_size(path) >= 0 && hash_file(path, &digest, IGNORE_ERROR) >= 0 &&
           text_equal(digest.hex, sha256);
}

bool hash_is_hex(const char *text)
{
    return strlen(text) == 64 && strspn(text, "0123456789abcdef") == 64;
}

char *hash_base64(struct arena *arena, const struct digest *digest)
{
    unsigned char raw[DIGEST_BYTES];
    for (size_t i = 0; i < sizeof(raw); i++) {
        char pair[] = { digest->hex[2 * i], digest->hex[2 * i + 1], '\0' };
        raw[i] = (unsigned char)strtoul(pair, NULL, 16);
    }
    char *text = arena_alloc(arena, 45);
    EVP_EncodeBlock((unsigned char *)text, raw, sizeof(raw));
    text[43] = '\0';
    for (char *at = text; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return text;
}

char *hash_decode_base64(struct arena *arena, const char *text)
{
    char *plain = arena_alloc(arena, strlen(text) + 1);
    if (EVP_DecodeBlock((unsigned char *)plain, (const unsigned char *)text, (int)strlen(text)) < 0)
        *plain = '\0';
    return plain;
}
