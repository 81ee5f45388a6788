#include "base/publish.h"

#include "base/modes.h"
#include "base/sink.h"
#include "base/temporary.h"

int publish_name(const char *from, const char *to, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    if (rename(from, to) < 0)
        return error_errno(err, "cannot rename the finished '%s' into place", to);
    return file_flush(path_parent(arena, to), err);
}

int publish_file(const char *from, const char *to, struct error *err)
{
    if (file_flush(from, err) < 0)
        return -1;
    return publish_name(from, to, err);
}

static int replace(const char *path, struct stream content, mode_t mode, bool is_exact,
                   struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *temporary = temporary_path(arena, path);
    temporary_sweep(path_parent(arena, path), path_base(path));
    auto_close int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                             is_exact ? mode : 0600);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (sink_copy(&(struct sink){ .fd = fd }, content, err) == 0 && fd_close(&fd, err) == 0 &&
        (is_exact || modes_take_over(temporary, path, mode, err) == 0) &&
        publish_file(temporary, path, err) == 0)
        return 0;
    unlink(temporary);
    return error_wrap(err, "writing '%s'", path);
}

int publish_with_mode(const char *path, struct bytes content, mode_t mode, struct error *err)
{
    return replace(path, stream_of_bytes(&content), mode, true, err);
}

int publish_bytes(const char *path, struct bytes content, mode_t widest, struct error *err)
{
    return replace(path, stream_of_bytes(&content), widest, false, err);
}

int publish_copy(const char *from, const char *to, struct error *err)
{
    auto_close int fd = open(from, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open '%s'", from);
    return replace(to, stream_of_fd(&fd), 0666, false, err);
}

const char *publish_free_name(struct arena *arena, const char *path, const char *label)
{
    for (int number = 1;; number++) {
        const char *name = arena_format(arena, "%s.%s-%d", path, label, number);
        if (!file_exists(name))
            return name;
    }
}

int publish_set_aside(const char *path, const char *stem, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *aside = publish_free_name(arena, stem, "kept");
    if (rename(path, aside) < 0)
        return error_errno(err, "cannot move '%s' aside", path);
    log_warning("'%s' was edited or is not tfbundle's, so it is kept as '%s'", path, aside);
    return 0;
}
