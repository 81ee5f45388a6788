#include "packaging/project_reader.h"

#include "base/embedded.h"
#include "base/process.h"
#include "packaging/source_archive.h"

static int write_scripts(const struct project_reader *reader, struct error *err)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        const char *name = text_after(file->name, "host/");
        if (name && file_write(arena_format(reader->arena, "%s/%s", reader->scratch, name),
                               embedded_find(file->name), err) < 0)
            return -1;
    }
    return 0;
}

static int ask(const struct project_reader *reader, const char *python,
               const struct project_source *source, const char *setup_python,
               const struct json **findings, struct error *err)
{
    struct arena *arena = reader->arena;
    struct json *request = json_new(arena), *answer = NULL;
    json_add_text(request, "path", source->path);
    json_add_text(request, "label", source->label);
    json_add_text(request, "archive", source->archive);
    json_add_text(request, "subdirectory", source->subdirectory);
    json_add_text(request, "python", setup_python);
    json_add_texts(request, "extras", &source->extras);
    json_add_texts(request, "groups", &source->groups);
    json_add_bool(request, "is_main", source->is_main);
    json_add_text(request, "subdir",
                  (reader->platform ? reader->platform : platform_host())->conda_subdir);
    json_add_text(request, "uv", source->uv);
    struct process process = { .input = bytes_of_text(json_print_compact(arena, request)) };
    process.sandbox_in = setup_python ? reader->scratch : NULL;
    texts_add_all(arena, &process.argv, python, "-B",
                  arena_format(arena, "%s/read_project.py", reader->scratch), NULL);
    texts_add_all(arena, &process.environment, "PYTHONPATH", "PYTHONSAFEPATH", "PYTHONUTF8=1",
                  "LC_ALL=C.UTF-8", arena_format(arena, "TMPDIR=%s", reader->scratch), NULL);
    if (process_run(arena, &process, err) < 0 ||
        json_parse(arena, "Python's answer", (struct bytes){ process.output, process.output_size },
                   &answer, err) < 0)
        return error_wrap(err, "reading '%s'", source->label);
    *findings = answer;
    if (json_get_text(answer, "error"))
        return error_set(err, "%s", json_get_text(answer, "error"));
    return 0;
}

int project_reader_run(struct project_reader *reader, struct project_source source,
                       const struct json **findings, struct error *err)
{
    const char *python = reader->find_python(reader->context, err);
    if (!python || write_scripts(reader, err) < 0 ||
        ask(reader, python, &source, NULL, findings, err) < 0)
        return -1;
    if (json_is_true(json_get(*findings, "needs_uv"))) {
        const char *uv = reader->find_uv(reader->context);
        source.uv = uv ? uv : "";
        return ask(reader, python, &source, NULL, findings, err);
    }
    if (!json_is_true(json_get(*findings, "needs_setup")))
        return 0;
    /* A wrapper such as pyenv's would not find its Python from the sandbox. */
    python = json_get_text(*findings, "executable");
    const char *name = path_base(source.label);
    if (!texts_have(&reader->announced, name))
        step_announce("Running %s/setup.py, in a copy of its directory, to learn what it requires",
                      source.label);
    LIST_ADD(reader->arena, &reader->announced, name);
    const char *target =
        reader->release ? reader->find_release(reader->context, reader->release) : NULL;
    if (!source.archive) {
        source.archive = arena_format(reader->arena, "%s/project.tar", reader->scratch);
        if (source_archive_of_code(source.path, source.archive, err) < 0)
            return -1;
    }
    reader->setup_failed =
        ask(reader, python, &source, target ? target : python, findings, err) < 0;
    return reader->setup_failed ? -1 : 0;
}
