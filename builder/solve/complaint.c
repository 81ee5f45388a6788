#include "solve/complaint.h"

#include "packaging/pypi.h"
#include "packaging/wheel_tags.h"

/* uv writes a marker in braces, between a name and its limits. */
static struct texts words_of(struct arena *arena, const char *messages)
{
    char *text = arena_copy(arena, messages), *out = text;
    for (const char *at = messages; *at; at++) {
        if (*at == '{' && strchr(at, '}'))
            at = strchr(at, '}');
        else
            *out++ = *at;
    }
    *out = '\0';
    struct texts words = texts_split(arena, text, " \n`");
    for (size_t i = 0; i < words.count; i++) {
        size_t length = strlen(words.items[i]);
        words.items[i] = arena_slice(arena, words.items[i],
                                     length - (strchr(",.:", words.items[i][length - 1]) != NULL));
    }
    return words;
}

/* Returns true if the words from `at` on start with `phrase`. */
static bool says(const char *const *at, const char *phrase)
{
    for (; *phrase; at++) {
        size_t length = strcspn(phrase, " ");
        if (!*at || strlen(*at) != length || strncmp(*at, phrase, length) != 0)
            return false;
        phrase += length + (phrase[length] == ' ');
    }
    return true;
}

static void add_project(struct arena *arena, struct texts *list, const char *word)
{
    const char *project = word && requirement_name_length(word) ? pypi_project(arena, word) : NULL;
    if (project && !texts_have(list, project))
        LIST_ADD(arena, list, project);
}

static void read_word(struct arena *arena, const char *const *at, struct complaint *complaint)
{
    struct requirement need;
    if (strpbrk(*at, "<=>") || says(at + 1, "depends on") || says(at + 1, "depend on"))
        add_project(arena, &complaint->projects, *at);
    if (says(at, "you require") || says(at, "depends on") || says(at, "depend on"))
        add_project(arena, &complaint->projects, at[2]);
    if ((says(at + 1, "depends on") || says(at + 1, "depend on")) && at[3] &&
        requirement_parse(arena, at[3], &need, IGNORE_ERROR) == 0 &&
        !text_equal(need.project, "python"))
        LIST_ADD(arena, &complaint->needs, ARENA_NEW(arena, struct complaint_need, *at, need));
    if (says(at + 1, "was not found in the"))
        add_project(arena, &complaint->missing, *at);
    if (says(at, "no version of") || says(at, "no versions of"))
        add_project(arena, &complaint->missing, at[3]);
    if (says(at + 1, "was filtered by exclude-newer") ||
        says(at + 1, "was published after the exclude newer"))
        add_project(arena, &complaint->dated, *at);
    if (!complaint->release && says(at, "Failed to build"))
        complaint->release = at[3];
    if (!complaint->release && says(at, "Failed to download and build"))
        complaint->release = at[5];
    int minor = text_matches(*at, "manylinux_2_*_*") ? wheel_tags_glibc_minor(*at) : 0;
    if (minor && (!complaint->glibc_minor || minor < complaint->glibc_minor))
        complaint->glibc_minor = minor;
}

struct complaint complaint_of_uv(struct arena *arena, const char *messages)
{
    struct complaint complaint = { 0 };
    struct texts words = words_of(arena, messages);
    for (size_t i = 0; i < words.count; i++) {
        /* The tag that is quoted as an example is the target's own. */
        if (i == 0 || !text_equal(words.items[i - 1], "(e.g."))
            read_word(arena, words.items + i, &complaint);
    }
    const char *text = texts_join(arena, &words, " ");
    complaint.is_about_python = strstr(text, "Python version") || strstr(text, "Python ABI") ||
                                strstr(text, "Python implementation") ||
                                strstr(text, "requires Python") || strstr(text, "require Python");
    complaint.lacks_dates = strstr(text, "missing an upload date");
    if (strstr(text, "No solution found") && !complaint.release)
        complaint.kind = COMPLAINT_PYPI;
    if (complaint.release) {
        complaint = (struct complaint){ COMPLAINT_SOURCE, .release = complaint.release };
        add_project(arena, &complaint.projects, complaint.release);
    }
    return complaint;
}

struct complaint complaint_of_micromamba(struct arena *arena, const char *messages,
                                         const struct texts *specs)
{
    struct complaint complaint = { .kind = COMPLAINT_CONDA };
    struct texts lines = texts_split(arena, messages, "\n");
    LIST_EACH (line, &lines) {
        const char *branch = strstr(line, "─ ");
        if (!branch)
            continue;
        const char *entry = branch + strlen("─ "), *name = pypi_project(arena, entry);
        add_project(arena, &complaint.pins, text_after(entry, "pin on "));
        LIST_EACH (spec, specs) {
            if (!text_equal(pypi_project(arena, spec), name))
                continue;
            add_project(arena, &complaint.projects, name);
            /* Below a package, "which does not exist" is about the version that it requires. */
            if (strstr(line, "does not exist") && !strstr(line, "which does not exist"))
                add_project(arena, &complaint.missing, name);
        }
    }
    complaint.is_about_python = texts_have(&complaint.projects, "python");
    return complaint;
}
