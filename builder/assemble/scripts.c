#include "assemble/steps.h"
#include "common/prefix.h"
#include "packaging/placeholder.h"
#include "packaging/pypi.h"

/* A "#!" line cannot be relative, long or hold a space, so sh starts the script. To Python the
 * second line is a comment, because a form feed is white space; to sh it is a command that fails.
 * Unlike the usual trick with a string, this leaves docstrings and __future__ imports working. */
static const char preamble[] =
    "#!/bin/sh\n"
    "\f#/ 2>/dev/null; s=$0; [ -L \"$s\" ] && s=$(command -p readlink -f -- \"$s\"); "
    "case $s in */*) ;; *) s=./$s ;; esac; exec \"${s%/*}/../bin/python\" -- \"$0\" \"$@\"";

int scripts_add_entry_point(struct assembly *assembly, struct package *package, const char *line,
                            struct error *err)
{
    struct entry_point point;
    if (pypi_entry_point(assembly->arena, line, &point, err) < 0)
        return -1;
    auto_free char *path = text_format("bin/%s", point.name);
    auto_free char *script = text_format("%s\nimport sys\n\nfrom %s import %.*s\n\n"
                                         "if __name__ == \"__main__\":\n    sys.exit(%s())\n",
                                         preamble, point.module, (int)strcspn(point.attribute, "."),
                                         point.attribute, point.attribute);
    return package_add_text(assembly, package, path, true, script, err);
}

static int replace_first_line(struct assembly *assembly, struct stage_entry *entry,
                              const char *line, struct error *err)
{
    auto_buffer struct buffer old = { 0 }, new = { 0 };
    if (stage_read(assembly->stage, entry, &old, err) < 0)
        return -1;
    size_t start = strcspn(buffer_text(&old), "\n");
    const char *rest = buffer_text(&old) + start;
    /* An encoding declaration counts only on the first two lines, so it joins ours. */
    bool declares = line == preamble && *rest && rest[1] == '#' &&
                    memmem(rest, 1 + strcspn(rest + 1, "\n"), "coding", 6);
    buffer_format(&new, "%s%s", line, declares ? " " : "");
    buffer_add(&new, rest + declares, old.size - start - declares);
    return stage_rewrite(assembly->stage, entry, (struct bytes){ new.data, new.size }, err);
}

/* Where a prefix is too long for a "#!" line, conda's scripts have sh start Python. To Python that
 * line is a string, so it can stay. */
static bool starts_python(const char *second_line)
{
    return text_matches(second_line, "'''exec' *" PREFIX_PATH "/bin/python*");
}

int scripts_relocate(struct assembly *assembly, struct stage_entry *entry, bool *is_python,
                     struct error *err)
{
    if (entry->link)
        return 0;
    char head[512] = "";
    auto_close int fd = stage_open(assembly->stage, entry, err);
    if (fd < 0 || stream_fill(stream_of_fd(&fd), head, sizeof(head) - 1, err) < 0)
        return -1;
    if (!text_after(head, "#!"))
        return 0;
    const char *second = strchr(head, '\n');
    second = second ? arena_slice(assembly->arena, second + 1, strcspn(second + 1, "\n")) : "";
    head[strcspn(head, "\r\n")] = '\0';
    struct texts words = texts_split(assembly->arena, head + 2, " \t");
    if (words.count == 0)
        return 0;
    const char *program = words.items[words.count > 1 && text_ends(words.items[0], "/env") ? 1 : 0];
    if (assembly->python && (text_after(path_base(program), "python") || starts_python(second))) {
        if (is_python)
            *is_python = true;
        return replace_first_line(assembly, entry, preamble, err);
    }
    if (!text_after(program, PLACEHOLDER_NOWHERE))
        return 0;
    return replace_first_line(
        assembly, entry, arena_format(assembly->arena, "#!/usr/bin/env %s", path_base(program)),
        err);
}
