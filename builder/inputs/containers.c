/* This reads what a Dockerfile or a cog.yaml installs. */
#include "formats/yaml_tree.h"
#include "inputs/install_lines.h"

#define VERSION "0123456789."

static void add_pin(struct install_lines *lines, const char *place, const char *name,
                    const char *version)
{
    struct arena *arena = lines->project->arena;
    int length = (int)strspn(version, VERSION);
    install_lines_add(lines, DEPENDENCY_CONDA, place,
                      arena_format(arena, "%s%s%.*s", name, length ? "=" : "", length, version));
}

/* The tags of NVIDIA's own images of a framework are months, and no versions. */
static void read_image(struct install_lines *lines, const char *place, const char *image)
{
    static const struct pair images[] = {
        { "*tensorflow", "tensorflow" }, { "*pytorch", "pytorch" },          { "*/jax", "jax" },
        { "python", "python" },          { "*nvidia/cuda", "cuda-version" },
    };
    const char *name = arena_slice(lines->project->arena, image, strcspn(image, ":@")),
               *tag = image + strlen(name) + (image[strlen(name)] != '\0');
    for (const struct pair *row = images; row < images + COUNT_OF(images); row++) {
        bool has_month = strstr(name, "nvidia/") && !text_ends(name, "/cuda");
        if (text_matches(name, row->key))
            add_pin(lines, place, row->value, has_month || strchr(image, '@') ? "" : tag);
    }
}

static const char *expand(struct arena *arena, const char *word, const struct pairs *variables)
{
    LIST_EACH (variable, variables) {
        if (!strchr(word, '$'))
            break;
        word =
            text_replace(arena, word, arena_format(arena, "${%s}", variable->key), variable->value);
        word =
            text_replace(arena, word, arena_format(arena, "$%s", variable->key), variable->value);
    }
    return word;
}

void containers_read_dockerfile(struct install_lines *lines, const char *text)
{
    enum {
        VARIABLE_LIMIT = 100
    };
    struct arena *arena = lines->project->arena;
    struct shell_commands commands = shell_commands_in_script(arena, text);
    struct pairs variables = { 0 };
    LIST_EACH (command, &commands) {
        const char **words = command->words.items,
                   *place = arena_format(arena, "%s:%d", lines->label, command->line);
        bool sets = strcasecmp(words[0], "ARG") == 0 || strcasecmp(words[0], "ENV") == 0;
        for (size_t i = 1; i < command->words.count; i++) {
            const char *value = strchr(words[i], '=');
            if (sets && value && !strchr(value, '$') && variables.count < VARIABLE_LIMIT)
                LIST_ADD(arena, &variables,
                         ARENA_NEW(arena, struct pair,
                                   arena_slice(arena, words[i], (size_t)(value - words[i])),
                                   value + 1));
            words[i] = expand(arena, words[i], &variables);
            if (strcasecmp(words[0], "FROM") == 0 && (i == 1 || *words[i - 1] == '-'))
                read_image(lines, place, words[i]);
        }
        install_lines_read_command(lines, place, command);
    }
}

static const struct yaml_value *member_of(const struct yaml_value *map, const char *key)
{
    static const struct yaml_value none = { .text = "" };
    for (size_t i = 0; map && map->kind == YAML_KIND_MAP && i < map->items.count; i += 2) {
        if (text_equal(map->items.items[i]->text, key))
            return map->items.items[i + 1];
    }
    return &none;
}

static void read_steps(struct install_lines *lines, const struct yaml_value *steps)
{
    LIST_EACH (step, &steps->items) {
        struct shell_commands commands = shell_commands_in_script(
            lines->project->arena, *step->text ? step->text : member_of(step, "command")->text);
        LIST_EACH (command, &commands)
            install_lines_read_command(lines, step->place, command);
    }
}

void containers_read_cog(struct install_lines *lines, const char *text)
{
    struct project *project = lines->project;
    auto_error struct error problem = { 0 };
    const struct yaml_value *root = NULL;
    if (yaml_tree_parse(project->arena, lines->label, bytes_of_text(text), &root, &problem) < 0)
        project_note(project, &project->warnings, "not read", "%s", problem.message);
    const struct yaml_value *build = member_of(root, "build"),
                            *python = member_of(build, "python_version"),
                            *cuda = member_of(build, "cuda");
    if (*python->text)
        add_pin(lines, python->place, "python", python->text);
    if (*cuda->text)
        add_pin(lines, cuda->place, "cuda-version", cuda->text);
    LIST_EACH (package, &member_of(build, "python_packages")->items) {
        struct shell_command command = { .comment = "" };
        texts_add_all(project->arena, &command.words, "pip", "install",
                      text_replace(project->arena, package->text, " ", ""), NULL);
        install_lines_read_command(lines, package->place, &command);
    }
    const char *list = path_fold(project->arena, "", member_of(build, "python_requirements")->text);
    if (list && code_tree_has_file(lines->tree, list))
        LIST_ADD(project->arena, &lines->lists, list);
    read_steps(lines, member_of(build, "pre_install"));
    read_steps(lines, member_of(build, "run"));
}
