#include "fetch/progress.h"

#include <pthread.h>
#include <sys/ioctl.h>

enum {
    BAR_WIDTH = 14,
    LOG_INTERVAL_SECONDS = 10
};

struct progress_bar {
    struct progress *progress;
    const char *name;
    uint64_t size, position, received;
    double started;
    bool active;
};
DEFINE_LIST(progress_bars, struct progress_bar *);

struct progress {
    struct arena *arena;
    pthread_mutex_t mutex;
    struct progress_bars bars;
    bool terminal;
    int drawn_lines;
    double started, drawn;
};

struct progress *progress_new(struct arena *arena)
{
    double now = interrupt_clock_seconds();
    return ARENA_NEW(arena, struct progress, .arena = arena, .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
                     .started = now, .drawn = now);
}

struct progress_bar *progress_add(struct progress *progress, const char *name, int64_t size_bytes)
{
    struct progress_bar *bar = ARENA_NEW(progress->arena, struct progress_bar, progress, name,
                                         .size = size_bytes < 0 ? 0 : (uint64_t)size_bytes);
    LIST_ADD(progress->arena, &progress->bars, bar);
    return bar;
}

static double rate_of(const struct progress_bar *bar)
{
    return (double)bar->received / (interrupt_clock_seconds() - bar->started + 1e-3);
}

static void draw_bar(const struct progress_bar *bar, bool terminal)
{
    auto_buffer struct buffer line = { 0 };
    bool sized = bar->size > 0 && bar->size >= bar->position;
    double rate = rate_of(bar);
    int filled = sized ? (int)(BAR_WIDTH * bar->position / bar->size) : 0;
    if (terminal)
        buffer_format(&line, "%-16.16s [%-*.*s]", bar->name, BAR_WIDTH, filled, "==============");
    else
        buffer_format(&line, "%s:", bar->name);
    buffer_format(&line, " %s of %s, %s/s", text_size(bar->position).text,
                  sized ? text_size(bar->size).text : "?", text_size((uint64_t)rate).text);
    if (sized && rate >= 1) {
        long left = (long)((double)(bar->size - bar->position) / rate + 0.5);
        buffer_format(&line, ", %ld:%02ld left", left / 60, left % 60);
    }
    /* A line that wrapped could not be erased again. */
    struct winsize window = { 0 };
    bool narrow = terminal && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
    fprintf(stderr, "%.*s\n", narrow ? window.ws_col - 1 : (int)line.size, buffer_text(&line));
}

static struct progress_bar total_of(const struct progress *progress)
{
    struct progress_bar total = { .name = "total", .started = progress->started };
    LIST_EACH (bar, &progress->bars) {
        total.size += bar->size > bar->position ? bar->size : bar->position;
        total.position += bar->position;
        total.received += bar->received;
    }
    return total;
}

static void erase(struct progress *progress)
{
    if (progress->drawn_lines)
        fprintf(stderr, "\033[%dA\033[J", progress->drawn_lines);
    progress->drawn_lines = 0;
}

static void draw(struct progress *progress)
{
    erase(progress);
    LIST_EACH (bar, &progress->bars) {
        if (bar->active && progress->terminal) {
            draw_bar(bar, true);
            progress->drawn_lines++;
        }
    }
    struct progress_bar total = total_of(progress);
    draw_bar(&total, progress->terminal);
    progress->drawn_lines += progress->terminal;
}

void progress_update(struct progress_bar *bar, uint64_t position, uint64_t fresh_bytes)
{
    struct progress *progress = bar->progress;
    double now = interrupt_clock_seconds();
    pthread_mutex_lock(&progress->mutex);
    if (!bar->active)
        bar->started = now;
    bar->active = true;
    bar->position = position;
    bar->received += fresh_bytes;
    if (now - progress->drawn > (progress->terminal ? 0.1 : LOG_INTERVAL_SECONDS)) {
        progress->drawn = now;
        draw(progress);
    }
    pthread_mutex_unlock(&progress->mutex);
}

void progress_finish(struct progress_bar *bar, bool succeeded)
{
    pthread_mutex_lock(&bar->progress->mutex);
    bar->active = false;
    if (succeeded && !bar->progress->terminal)
        fprintf(stderr, "  %s: %s\n", bar->name, text_size(bar->position).text);
    pthread_mutex_unlock(&bar->progress->mutex);
}

void progress_note(struct progress_bar *bar, const char *text)
{
    pthread_mutex_lock(&bar->progress->mutex);
    erase(bar->progress);
    log_line("  %s: %s", bar->name, text);
    pthread_mutex_unlock(&bar->progress->mutex);
}

void progress_end(struct progress *progress)
{
    erase(progress);
    struct progress_bar total = total_of(progress);
    if (total.received)
        fprintf(stderr, "Downloaded %s at %s/s\n", text_size(total.received).text,
                text_size((uint64_t)rate_of(&total)).text);
}
