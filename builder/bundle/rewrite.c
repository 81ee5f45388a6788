#include "bundle/rewrite.h"

#include "base/modes.h"
#include "base/publish.h"
#include "base/temporary.h"

#define POLL_SECONDS 0.02

enum {
    /* The wait must end, because another host's command may have been killed in its turn. */
    PATIENCE_SECONDS = 30
};

/* Returns the first of the other commands' turns, by name, or NULL. */
static const char *find_rival(struct arena *arena, const char *stem, const char *own)
{
    struct texts turns = temporary_list(arena, path_parent(arena, stem), path_base(stem));
    LIST_EACH (turn, &turns) {
        if (!text_equal(path_base(turn), path_base(own)) && !temporary_is_stale(turn))
            return turn;
    }
    return NULL;
}

/* Each announces itself and then looks. Of two that meet, the one with the later name gives way. */
static int take_turn(struct arena *arena, const char *path, struct rewrite *rewrite,
                     struct error *err)
{
    const char *stem = arena_format(arena, "%s.editing", path), *rival = NULL;
    temporary_sweep(path_parent(arena, stem), path_base(stem));
    rewrite->turn = temporary_path(arena, stem);
    double end = interrupt_clock_seconds() + PATIENCE_SECONDS;
    do {
        if (!file_exists(rewrite->turn) && file_write(rewrite->turn, bytes_of_text(""), err) < 0)
            return -1;
        rival = find_rival(arena, stem, rewrite->turn);
        if (rival && strcmp(path_base(rival), path_base(rewrite->turn)) < 0)
            unlink(rewrite->turn);
        if (rival && interrupt_sleep(POLL_SECONDS, err) < 0)
            return -1;
    } while (rival && interrupt_clock_seconds() < end);
    if (rival)
        return error_set(err, "another command is writing it; if none is running, delete '%s'",
                         rival);
    return 0;
}

/* An editor takes no turn, so the comparison comes after all that is slow. */
static int replace(struct arena *arena, const char *path, const char *fresh,
                   const struct rewrite *rewrite, struct error *err)
{
    auto_close int fd = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot create a file beside it");
    if (fd_write_all(fd, rewrite->text, strlen(rewrite->text), err) < 0 || fd_close(&fd, err) < 0 ||
        modes_take_over(fresh, path, 0666, err) < 0 || file_flush(fresh, err) < 0)
        return -1;
    size_t limit_bytes = strlen(rewrite->old_text) + 1;
    if (!text_equal(file_read_or_empty(arena, path, limit_bytes), rewrite->old_text))
        return 0;
    return publish_name(fresh, path, err) < 0 ? -1 : 1;
}

int rewrite_unless_changed(struct arena *arena, struct rewrite *rewrite, struct error *err)
{
    const char *path = NULL;
    if (file_absolute(arena, rewrite->path, &path, err) < 0 ||
        take_turn(arena, path, rewrite, err) < 0)
        return error_wrap(err, "writing '%s'", rewrite->path);
    temporary_sweep(path_parent(arena, path), path_base(path));
    const char *fresh = temporary_path(arena, path);
    int result = replace(arena, path, fresh, rewrite, err);
    unlink(fresh);
    return result < 0 ? error_wrap(err, "writing '%s'", rewrite->path) : result;
}

void rewrite_end(struct rewrite *rewrite)
{
    if (rewrite->turn)
        unlink(rewrite->turn);
}
