#include "audit/environment_needs.h"

#include "audit/framework_process.h"
#include "audit/needs.h"
#include "base/embedded.h"
#include "common/versions.h"

struct chosen {
    const struct environment *environment;
    const struct framework_process *process;
};

static const struct audit_file *find_loaded(const void *context, const char *name)
{
    const struct loaded *object =
        map_get(&((const struct chosen *)context)->process->loader.names, name);
    return object ? object->entry : NULL;
}

static const struct framework_process *choose(const struct framework_processes *processes)
{
    const struct framework_process *chosen = NULL;
    LIST_EACH (process, processes) {
        if (process->uses_gpu && chosen)
            log_line("The environment also holds %s, which is not checked%s%s",
                     process->framework->title, process->problems.count ? ", though " : ".",
                     process->problems.count ? process->problems.items[0] : "");
        else if (process->uses_gpu)
            chosen = process;
    }
    return chosen ? chosen : processes->items[0];
}

/* Returns the CUDA that the framework says it was built for, or else that of its runtime's name. */
static const char *find_cuda(struct arena *arena, const struct framework_process *process)
{
    const char *version = process->opened.cuda;
    for (size_t i = 0; !version && i < process->loader.objects.count; i++) {
        const struct elf_file *elf = process->loader.objects.items[i]->entry->elf;
        struct texts names = { 0 };
        LIST_EXTEND(arena, &names, &elf->needed);
        texts_add_all(arena, &names, elf->soname, NULL);
        for (size_t j = 0; !version && j < names.count; j++) {
            if (text_matches(names.items[j], "libcudart*.so.[0-9]*"))
                version = strstr(names.items[j], ".so.") + strlen(".so.");
        }
    }
    return version
               ? arena_format(arena, "%d.%d", version_part(version, 0), version_part(version, 1))
               : NULL;
}

/* The probe has none of the run paths that Python has here. So it gets, by path, each other library
 * that a GPU library links, after those that it links in turn. */
static void add_dependencies(const struct chosen *chosen, const char *name, struct map *seen,
                             struct texts *paths)
{
    struct arena *arena = chosen->environment->subject.arena;
    const struct audit_file *entry = find_loaded(chosen, name);
    if (!entry || library_is_glibc(name) || library_is_driver(name) || map_get(seen, name))
        return;
    map_put(arena, seen, name, entry);
    LIST_EACH (needed, &entry->elf->needed)
        add_dependencies(chosen, needed, seen, paths);
    if (!library_is_gpu(name))
        LIST_ADD(arena, paths, environment_path(chosen->environment, entry));
}

static int find_needs(const struct chosen *chosen, struct needs *needs, struct error *err)
{
    const struct framework_process *process = chosen->process;
    struct arena *arena = chosen->environment->subject.arena;
    struct needs_subject subject = { arena, &chosen->environment->subject.scope, find_loaded,
                                     .context = chosen, .framework = process->framework };
    if (process->framework && !process->is_engine)
        subject.version = opened_wheel_version(arena, process->site_packages, process->framework);
    subject.is_official_wheel = subject.version != NULL;
    LIST_EACH (object, &process->loader.objects) {
        const struct audit_file *entry = object->entry;
        if (entry->elf->soname && library_is_gpu(entry->elf->soname))
            LIST_ADD(arena, &subject.opened, entry->elf->soname);
        else if (!library_is_driver(path_base(entry->path)))
            LIST_ADD(arena, &subject.framework_files, entry);
    }
    *needs = (struct needs){ .cuda = find_cuda(arena, process),
                             .framework = process->framework ? process->framework->name : NULL };

    if (needs_find(&subject, needs, err) < 0)
        return -1;
    struct texts names = needs->preload;
    struct map seen = { 0 };
    LIST_EXTEND(arena, &names, &needs->libraries);
    needs->preload = (struct texts){ 0 };
    LIST_EACH (name, &names)
        add_dependencies(chosen, name, &seen, &needs->preload);
    return 0;
}

static void add_problem(struct json *object, const struct chosen *chosen)
{
    const struct framework_process *process = chosen->process;
    struct arena *arena = chosen->environment->subject.arena;
    const struct texts *problems = &process->problems;
    const char *problem = NULL;
    const char *remedy = arena_format(
        arena,
        "'tfbundle audit %s' shows where each library comes from. Activate the environment and "
        "load your job's modules before you check it, or let 'tfbundle new' choose a stack that "
        "matches.",
        path_for_shell(arena, chosen->environment->root));
    if (!process->uses_gpu) {
        problem = process->framework
                      ? arena_format(arena, "this build of %s cannot use a GPU",
                                     process->framework->title)
                      : "the environment holds no TensorFlow, PyTorch or JAX, and no CUDA library";
        remedy = "Install a framework's build for CUDA, or let 'tfbundle new' choose one.";
    } else if (problems->count) {
        problem = arena_format(
            arena, "%s%s", problems->items[0],
            problems->count > 1 ? arena_format(arena, " (and %zu more)", problems->count - 1) : "");
    }
    json_add_text(object, "problem", problem);
    json_add_text(object, "remedy", remedy);
}

static void add_environment(struct json *document, const struct chosen *chosen, const char *python,
                            const struct needs *needs)
{
    struct arena *arena = chosen->environment->subject.arena;
    struct json *object = json_add_object(document, "environment");
    struct json *paths = json_add_array(object, "paths");
    LIST_EACH (library, &needs->libraries)
        json_add_text(paths, NULL,
                      environment_path(chosen->environment, find_loaded(chosen, library)));
    json_add_text(object, "root", chosen->environment->root);
    json_add_text(object, "python", python);
    if (needs->framework)
        json_add_text(document, "script",
                      embedded_find(arena_format(arena, "checks/%s.py", needs->framework)).data);
    add_problem(object, chosen);
}

int environment_needs_describe(struct arena *arena, const char *folder, struct json **out,
                               struct error *err)
{
    struct environment environment;
    struct needs needs;
    if (environment_open(arena, folder, &environment, err) < 0)
        return -1;
    const char *python = arena_format(arena, "%s/bin/python", environment.root);
    if (file_size(python) < 0)
        python = arena_format(arena, "%s3", python);
    const struct search_scope *scope = &environment.subject.scope;
    if (!environment.subject.interpreter ||
        !scope->find(scope->context, environment.subject.interpreter))
        return error_set(err,
                         "'%s/bin/python' is missing, or is no program. If it is a link to a "
                         "Python that has gone, make the environment again",
                         folder);
    struct framework_processes processes = framework_processes(&environment);
    struct chosen chosen = { &environment, choose(&processes) };
    if (find_needs(&chosen, &needs, err) < 0)
        return -1;
    const struct framework *framework = chosen.process->framework;
    *out = json_new(arena);
    json_add_text(*out, "name",
                  arena_format(arena, "%s in %s", framework ? framework->title : "no framework",
                               environment.root));
    manifest_add_needs(*out, &needs);
    add_environment(*out, &chosen, python, &needs);
    return 0;
}
