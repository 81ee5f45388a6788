#include "base/url_tokens.h"

#include <pthread.h>

#include "base/url_secrets.h"

/* A URL is read in one step of a command and used in others, so this lasts for the process. */
static struct {
    pthread_mutex_t mutex;
    struct arena *arena;
    struct map addresses;
} remembered = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static const char *without_fragment(struct arena *arena, const char *url)
{
    const char *marker = strstr(url, "; ");
    size_t length = strcspn(url, "#");
    return text_trim(
        arena_slice(arena, url, marker && marker < url + length ? (size_t)(marker - url) : length));
}

bool url_tokens_remember(const char *stored, const char *typed)
{
    auto_arena struct arena *arena = arena_new();
    typed = without_fragment(arena, url_without_login(arena, typed));
    /* Variables are not expanded, because a project could then send any of them to its server. */
    if (strstr(typed, "${"))
        return false;
    stored = without_fragment(arena, stored);
    pthread_mutex_lock(&remembered.mutex);
    if (!remembered.arena)
        remembered.arena = arena_new();
    bool is_new = !text_equal(stored, typed) && !map_get(&remembered.addresses, stored);
    if (is_new)
        map_put(remembered.arena, &remembered.addresses, arena_copy(remembered.arena, stored),
                arena_copy(remembered.arena, typed));
    pthread_mutex_unlock(&remembered.mutex);
    return is_new;
}

const char *url_tokens_restore(struct arena *arena, const char *stored)
{
    pthread_mutex_lock(&remembered.mutex);
    const char *typed = map_get(&remembered.addresses, without_fragment(arena, stored));
    pthread_mutex_unlock(&remembered.mutex);
    return typed ? typed : stored;
}
