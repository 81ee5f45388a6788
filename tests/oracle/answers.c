/* Answers questions about requirements, markers, versions, wheels and the solvers' messages, one
 * for each line of input. A line holds the name of a question and its arguments, separated by tabs.
 */
#include "common/versions.h"
#include "packaging/marker.h"
#include "packaging/requirement.h"
#include "packaging/wheel_tags.h"
#include "solve/complaint.h"

static const char *yes_or_no(bool is_true)
{
    return is_true ? "yes" : "no";
}

static const char *parts_of_requirement(struct arena *arena, const char *text)
{
    auto_error struct error err = { 0 };
    struct requirement parts;
    if (requirement_parse(arena, text, &parts, &err) < 0)
        return "invalid";
    return arena_format(arena, "%s\t%s\t%s\t%s\t%s", parts.project, parts.extras, parts.specifier,
                        parts.url ? parts.url : "", parts.marker ? parts.marker : "");
}

static const char *parts_of_file_name(struct arena *arena, const char *file_name)
{
    const char *project = NULL, *version = NULL;
    if (!requirement_of_file(arena, file_name, &project, &version))
        return "invalid";
    return arena_format(arena, "%s\t%s", project, version);
}

static const char *complaint_in(struct arena *arena, const char *path, const char *specs)
{
    static const char *const kinds[] = { "none", "pypi", "source", "conda" };
    const char *messages = file_read_or_empty(arena, path, 1 << 20);
    struct texts asked = texts_split(arena, specs ? specs : "", " "), needs = { 0 };
    struct complaint complaint =
        specs ? complaint_of_micromamba(arena, messages, &asked) : complaint_of_uv(arena, messages);
    LIST_EACH (need, &complaint.needs)
        LIST_ADD(
            arena, &needs,
            arena_format(arena, "%s:%s", need->by, requirement_print(arena, &need->requirement)));
    return arena_format(
        arena,
        "kind=%s projects=%s missing=%s dated=%s pins=%s needs=%s release=%s glibc=%.0d python=%s "
        "undated=%s",
        kinds[complaint.kind], texts_join(arena, &complaint.projects, ","),
        texts_join(arena, &complaint.missing, ","), texts_join(arena, &complaint.dated, ","),
        texts_join(arena, &complaint.pins, ","), texts_join(arena, &needs, ","),
        complaint.release ? complaint.release : "", complaint.glibc_minor,
        complaint.is_about_python ? "yes" : "", complaint.lacks_dates ? "yes" : "");
}

static const char *answer(struct arena *arena, const char *question, const char *const *words)
{
    if (text_equal(question, "requirement"))
        return parts_of_requirement(arena, words[0]);
    if (text_equal(question, "complaint"))
        return complaint_in(arena, words[0], words[1]);
    if (text_equal(question, "file"))
        return parts_of_file_name(arena, words[0]);
    if (text_equal(question, "allows"))
        return yes_or_no(
            requirement_allows(&(struct requirement){ .specifier = words[0] }, words[1]));
    if (text_equal(question, "before"))
        return yes_or_no(version_compare(words[0], words[1]) < 0);
    if (text_equal(question, "holds"))
        return yes_or_no(marker_holds(words[0], &platform_x86_64, words[1]));
    if (text_equal(question, "foreign"))
        return yes_or_no(marker_is_foreign(words[0], &platform_x86_64));
    if (text_equal(question, "fits"))
        return yes_or_no(wheel_tags_fit(words[0], &platform_x86_64, words[1], words[2]));
    if (text_equal(question, "outranks"))
        return yes_or_no(wheel_tags_rank(words[0]) > wheel_tags_rank(words[1]));
    return "no such question";
}

int main(void)
{
    char line[1024];
    while (fgets(line, sizeof(line), stdin)) {
        auto_arena struct arena *arena = arena_new();
        struct texts words = texts_split(arena, line, "\t\n");
        puts(answer(arena, words.items[0], words.items + 1));
    }
    return 0;
}
