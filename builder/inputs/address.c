#include "inputs/address.h"

#include "base/url_secrets.h"
#include "base/url_tokens.h"

const char *address_to_store(struct project *project, const char *place, const char *typed)
{
    struct arena *arena = project->arena;
    const char *stored = url_without_typed_secrets(arena, typed);
    if (stored == typed)
        return typed;
    /* No server gets a fragment, so one that is dropped cannot have been a login. */
    if (text_after(typed, stored) && typed[strlen(stored)] == '#')
        return stored;
    if (text_after(typed, "git")) {
        project_note(project, &project->changed, place,
                     "%s loses its password or token, because recipes are shared; git uses your "
                     "own logins",
                     stored);
    } else if (text_equal(stored, url_without_login(arena, typed))) {
        project_note(project, &project->changed, place,
                     "%s loses its login, because recipes are shared; put that in ~/.netrc",
                     stored);
    } else {
        url_tokens_remember(stored, typed);
        project_note(project, &project->changed, place,
                     "%s loses its token, because recipes are shared; for later downloads, map it "
                     "to the whole URL under \"mirrors\" in tfbundle's config.json",
                     stored);
    }
    return stored;
}

/* Each of a line's options may have a URL of its own, or a login before a bare host. */
static const char *line_to_store(struct arena *arena, const char *line)
{
    auto_buffer struct buffer stored = { 0 };
    while (*line) {
        const char *next = strstr(line + 1, " -");
        size_t length = next ? (size_t)(next - line) : strlen(line);
        const char *part = url_without_typed_secrets(arena, arena_slice(arena, line, length));
        bool is_option = part[strspn(part, " ")] == '-';
        buffer_format(&stored, "%s", is_option ? url_redact(arena, part) : part);
        line += length;
    }
    return arena_copy(arena, buffer_text(&stored));
}

struct texts address_lines_to_store(struct arena *arena, const struct texts *lines)
{
    struct texts stored = { 0 };
    LIST_EACH (line, lines)
        LIST_ADD(arena, &stored, line_to_store(arena, line));
    return stored;
}
