#include "commands/versions.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/temporary.h"
#include "bundle/bundle.h"

int versions_list(const struct args *args, const struct shipped_versions *versions,
                  struct error *err)
{
    (void)err;
    struct version_list all = shipped_versions_list(versions);
    const char *current = shipped_versions_current(versions),
               *before = shipped_versions_previous(versions, current);
    struct json *result = json_new(args->arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "current", current);
    json_add_text(result, "previous", before);
    struct json *rows = json_add_array(result, "versions");
    auto_buffer struct buffer table = { 0 };
    buffer_format(&table, "%-13s %-21s %-9s %s\n", "ID", "SHIPPED", "SIZE", "FILES");
    LIST_EACH (version, &all) {
        auto_arena struct arena *arena = arena_new();
        auto_error struct error damage = { 0 };
        struct bundle bundle;
        if (bundle_open(arena, shipped_versions_path(versions, version->id), &bundle, &damage) < 0)
            log_warning("%s", damage.message);
        char date[32];
        struct tm parts;
        strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&version->shipped.tv_sec, &parts));
        size_t files = bundle.files.count ? bundle.files.count - 1 : 0;
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "id", version->id);
        json_add_text(row, "shipped", date);
        json_add_count(row, "size", bundle.size_bytes);
        json_add_count(row, "files", files);
        buffer_format(&table, "%-13s %-21s %-9s %zu%s\n", version->id, date,
                      text_size(bundle.size_bytes).text, files,
                      text_equal(version->id, current)  ? "  current"
                      : text_equal(version->id, before) ? "  previous"
                                                        : "");
    }
    if (args_has(args, OPTION_JSON))
        args_print_json(args, result);
    else
        fputs(buffer_text(&table), stdout);
    return 0;
}

static int choose_version(const struct args *args, const struct shipped_versions *versions,
                          const char **id, struct error *err)
{
    const char *typed = args_value(args, OPTION_TO);
    struct version_list all = shipped_versions_list(versions);
    struct texts ids = { 0 };
    size_t matches = 0;
    LIST_EACH (version, &all) {
        const char *other = version->id;
        LIST_ADD(args->arena, &ids, other);
        if (typed && text_after(other, typed) && ++matches)
            *id = other;
    }
    if (!typed)
        *id = shipped_versions_previous(versions, shipped_versions_current(versions));
    if (typed ? matches == 1 : *id != NULL)
        return 0;
    return error_set(err, "%s; choose with --to ID among: %s",
                     typed ? arena_format(args->arena, "'%s' names no single version", typed)
                           : "no version that was current before this one is left",
                     texts_join(args->arena, &ids, ", "));
}

int versions_roll_back(const struct args *args, const struct shipped_versions *versions,
                       struct error *err)
{
    const char *id = NULL, *was = shipped_versions_current(versions);
    struct bundle bundle;
    if (choose_version(args, versions, &id, err) < 0 ||
        shipped_versions_announce(versions, id, err) < 0)
        return -1;
    int result = bundle_open(args->arena, shipped_versions_path(versions, id), &bundle, err) < 0
                     ? -1
                     : shipped_versions_switch(versions, err);
    shipped_versions_withdraw(versions);
    if (result < 0)
        return -1;
    struct json *answer = json_new(args->arena);
    json_add_bool(answer, "ok", true);
    json_add_text(answer, "current", id);
    json_add_text(answer, "replaced", was);
    if (args_has(args, OPTION_JSON))
        args_print_json(args, answer);
    else
        printf("%s is now current\n", shipped_versions_path(versions, id));
    return 0;
}

/* The programs of this host's processes, as far as they can be seen. */
static struct texts running_programs(struct arena *arena)
{
    auto_error struct error ignored = { 0 };
    struct texts processes = { 0 }, programs = { 0 };
    folder_list(arena, "/proc", &processes, &ignored);
    LIST_EACH (process, &processes)
        texts_add_all(arena, &programs,
                      file_link_target(arena, arena_format(arena, "/proc/%s/exe", process)), NULL);
    return programs;
}

static bool is_running(const struct shipped_versions *versions, const struct texts *programs,
                       const char *id)
{
    auto_free char *inside = text_format("%s/%s/", versions->folder, id);
    LIST_EACH (program, programs) {
        if (text_after(program, inside))
            return true;
    }
    return false;
}

int versions_prune(const struct args *args, const struct shipped_versions *versions,
                   struct error *err)
{
    struct arena *arena = args->arena;
    long keep = 0;
    if (args_number(args, OPTION_KEEP, 0, 1000, &keep, err) < 0)
        return -1;
    struct texts spared = { 0 }, kept = { 0 }, removed = { 0 };
    for (const char *id = shipped_versions_current(versions);
         id && (long)spared.count <= keep && !texts_have(&spared, id);
         id = shipped_versions_previous(versions, id))
        LIST_ADD(arena, &spared, id);
    struct version_list all = shipped_versions_list(versions);
    struct texts programs = running_programs(arena);
    temporary_sweep(versions->folder, NULL);
    int outcome = 0;
    for (size_t i = all.count; i > 0; i--) {
        const char *id = all.items[i - 1]->id;
        if ((long)spared.count <= keep && !texts_have(&spared, id))
            LIST_ADD(arena, &spared, id);
        int result = 0;
        if (!texts_have(&spared, id) && is_running(versions, &programs, id))
            log_line("Keeping %s: a program on this host is running from it", id);
        else if (!texts_have(&spared, id) &&
                 (result = shipped_versions_remove(versions, id, err)) < 0)
            outcome = -1;
        LIST_ADD(arena, result > 0 ? &removed : &kept, id);
    }
    struct json *answer = json_new(arena);
    json_add_bool(answer, "ok", outcome == 0);
    json_add_text(answer, "error", outcome < 0 ? err->message : NULL);
    json_add_texts(answer, "removed", &removed);
    json_add_texts(answer, "kept", &kept);
    if (args_has(args, OPTION_JSON))
        args_print_json(args, answer);
    else
        printf("Removed: %s\nKept: %s\n",
               removed.count ? texts_join(arena, &removed, " ") : "nothing",
               texts_join(arena, &kept, " "));
    return outcome;
}
