#include "inputs/install_lines.h"

#include <ctype.h>

#include "base/url.h"
#include "formats/notebook.h"
#include "packaging/git.h"
#include "packaging/modules_table.h"
#include "packaging/pypi.h"

/* One `pip install` or `conda install`, taken apart. */
struct install {
    enum dependency_kind kind;
    struct texts packages, lists;
    const char *index, *channel; /* Unless NULL, the packages may come from there. */
};

struct mention *install_lines_add(struct install_lines *lines, enum dependency_kind kind,
                                  const char *place, const char *spec)
{
    struct mention *mention = kind == DEPENDENCY_CONDA
                                  ? project_mention_conda(lines->project, place, spec)
                                  : project_mention(lines->project, place, spec);
    if (mention)
        mention->instructed_by = lines->label;
    return mention;
}

/* Any other option is taken to have a value, so that no value is mistaken for a package. */
static bool is_flag(const char *option)
{
    static const char *const flags[] = { "-[Uqvy]",     "-[Uqvy][Uqvy]*", "-I",        "--upgrade",
                                         "--user",      "--quiet",        "--verbose", "--yes",
                                         "--pre",       "--force*",       "--system",  "--no-[!b]*",
                                         "--no-build*", "--ignore-*",     "--break-*", "--prefer-*",
                                         "--strict-*",  "--override-*",   "--*=*",     NULL };
    return text_matches_any(option, flags);
}

static void read_option(struct arena *arena, const char *option, const char *value,
                        struct install *install)
{
    static const char *const indexes[] = { "-[fi]", "--*index*", "--find-links*", NULL };
    static const char *const lists[] = { "-r", "--requirement*", "--file*", NULL };
    bool is_conda = install->kind == DEPENDENCY_CONDA;
    if (text_matches_any(option, lists) || (is_conda && text_equal(option, "-f")))
        LIST_ADD(arena, &install->lists, value);
    else if (text_matches_any(option, indexes))
        install->index = value;
    else if (!is_conda && (text_equal(option, "-e") || text_after(option, "--editable")))
        LIST_ADD(arena, &install->packages, strstr(value, "://") ? value : NULL);
    else if (is_conda && (text_equal(option, "-c") || text_after(option, "--channel")) &&
             !conda_channel_is_served(value))
        install->channel = value;
}

static void read_arguments(struct arena *arena, const char *const *word, struct install *install)
{
    for (; *word && !strchr("<>", **word) && !text_after(*word, "2>"); word++) {
        if (**word != '-') {
            LIST_ADD(arena, &install->packages, *word);
        } else if (text_matches(*word, "--*=*")) {
            read_option(arena, *word, strchr(*word, '=') + 1, install);
        } else if (!is_flag(*word) && word[1]) {
            read_option(arena, word[0], word[1], install);
            word++;
        }
    }
}

/* Returns the arguments of the command's installer, or NULL if it has none. */
static const char *const *find_installer(const struct shell_command *command,
                                         enum dependency_kind *kind)
{
    static const char *const pips[] = { "pip", "pip[23]*", "*/pip", "*/pip3", "mim", NULL };
    static const char *const condas[] = { "conda", "*/conda", "*mamba", NULL };
    static const char *const verbs[] = { "install", "create", "update", NULL };
    static const char *const starts[] = { "sudo", "*python*", "uv", "*}", NULL };
    const char *const *word = command->words.items;
    for (; word[0] && word[1] && !text_equal(*word, "echo"); word++) {
        *kind = text_matches_any(*word, condas) ? DEPENDENCY_CONDA : DEPENDENCY_PIP;
        if (text_matches_any(*word, pips) && text_equal(word[1], "install"))
            return word + 2;
        const char *const *verb = word + 1 + text_equal(word[1], "env");
        if (*kind == DEPENDENCY_CONDA && *verb && text_matches_any(*verb, verbs))
            return verb + 1;
        if (command->may_be_prose && !text_matches_any(*word, starts) && **word != '-')
            break;
    }
    return NULL;
}

/* A sentence may start with "pip install" too, and its words must not become packages. */
static bool is_sentence(struct arena *arena, const struct install *install)
{
    static const char *const words[] = { "a",  "an", "and", "the", "to",   "or", "is",   "in",
                                         "it", "of", "for", "all", "with", "if", "will", NULL };
    LIST_EACH (word, &install->packages) {
        if (text_matches_any(pypi_project(arena, word), words) || text_ends(word, "."))
            return !text_equal(word, ".");
    }
    return false;
}

static void add_url(struct install_lines *lines, const char *place, const char *word)
{
    struct arena *arena = lines->project->arena;
    struct git_address address;
    const char *name = NULL, *version = NULL;
    if (text_matches(word, "[A-Za-z]*@*://*") && strcspn(word, "@") < strcspn(word, ":"))
        name = pypi_project(arena, word);
    else if (git_address_parse(arena, word, &address))
        name = address.egg ? address.egg : text_replace(arena, path_base(address.url), ".git", "");
    else if (!requirement_of_file(arena, url_file_name(arena, word), &name, &version))
        name = "a-package";
    struct mention *mention = install_lines_add(lines, DEPENDENCY_PIP, place, name);
    if (mention) {
        mention->url = word;
        mention->remedy = arena_format(arena, "--with %s", path_for_shell(arena, word));
    }
}

static void add_package(struct install_lines *lines, const char *place, const char *word,
                        const struct install *install, bool is_optional)
{
    static const char *const not_names[] = { "*/*",     ".*",    "*[$]*", "*{*",          "*.whl",
                                             "*.tar.*", "*.zip", "*.txt", "[Yy]our[-_]*", NULL };
    struct arena *arena = lines->project->arena;
    if (strstr(word, "://") && !strchr(word, '$'))
        add_url(lines, place, word);
    if (text_matches_any(word, not_names))
        return;
    struct mention *mention = install_lines_add(lines, install->kind, place, word);
    if (!mention)
        return;
    if (!mention->dependency->channel)
        mention->dependency->channel = install->channel;
    mention->is_optional = is_optional;
    mention->url = install->index;
    /* That index may be the only one that has it, and PyPI's may then be anyone's. */
    if (install->index && !modules_table_has_project(mention->dependency->requirement.project))
        mention->remedy =
            arena_format(arena, "--with %s",
                         path_for_shell(arena, arena_format(arena, "%s %s %s", word,
                                                            text_ends(install->index, ".html")
                                                                ? "--find-links"
                                                                : "--extra-index-url",
                                                            install->index)));
}

void install_lines_read_command(struct install_lines *lines, const char *place,
                                const struct shell_command *command)
{
    struct arena *arena = lines->project->arena;
    struct install install = { 0 };
    const char *const *arguments = find_installer(command, &install.kind);
    if (!arguments)
        return;
    read_arguments(arena, arguments, &install);
    if (is_sentence(arena, &install))
        return;
    bool is_optional = strcasestr(command->comment, "optional");
    LIST_EACH (list, &install.lists) {
        const char *path = path_fold(arena, "", list);
        if (path && !is_optional && code_tree_has_file(lines->tree, path))
            LIST_ADD(arena, &lines->lists, path);
    }
    LIST_EACH (word, &install.packages)
        add_package(lines, place, word, &install, is_optional);
}

static void read_commands(struct install_lines *lines, struct shell_commands commands)
{
    LIST_EACH (command, &commands)
        install_lines_read_command(
            lines, arena_format(lines->project->arena, "%s:%d", lines->label, command->line),
            command);
}

static void read_script(struct install_lines *lines, const char *text)
{
    read_commands(lines, shell_commands_in_script(lines->project->arena, text));
}

static void read_document(struct install_lines *lines, const char *text)
{
    read_commands(lines, shell_commands_in_document(lines->project->arena, text));
}

static void read_notebook(struct install_lines *lines)
{
    struct arena *arena = lines->project->arena;
    auto_arena struct arena *scratch = arena_new();
    struct texts cells = { 0 };
    if (file_size(lines->label) > 0)
        notebook_read_cells(scratch, lines->label, &cells, IGNORE_ERROR);
    for (size_t i = 0; i < cells.count; i++) {
        if (!strstr(cells.items[i], " install "))
            continue;
        struct shell_commands commands = shell_commands_in_script(arena, cells.items[i]);
        LIST_EACH (command, &commands) {
            command->may_be_prose = true;
            install_lines_read_command(
                lines, arena_format(arena, "%s, cell %zu", lines->label, i + 1), command);
        }
    }
}

/* Where two sources name one package, the first counts. So those that machines run come first. */
static const struct source {
    const char *paths[8]; /* These patterns are in lower case. */
    void (*read)(struct install_lines *lines, const char *text);
} sources[] = {
    { { "cog.yaml" }, containers_read_cog },
    { { "dockerfile*gpu*", "dockerfile*cuda*", "docker/dockerfile*gpu*", "docker/dockerfile*cuda*",
        "docker/gpu/dockerfile" },
      containers_read_dockerfile },
    { { "dockerfile", "containerfile", "docker/dockerfile" }, containers_read_dockerfile },
    { { "*install*.sh", "*setup*.sh", "*env*.sh", "*requirements*.sh", "*dep*s.sh" }, read_script },
    { { "install*", "readme", "readme.*", "getting?started.*", "doc*/install*.md",
        "doc*/install*.rst" },
      read_document },
};

/* Only docker/, docs/ and scripts/ are looked into. */
static bool is_source(struct arena *arena, const char *path, const struct source *source)
{
    static const char *const folders[] = { "",        "docker",      "docker/gpu", "doc", "docs",
                                           "docs/en", "docs/source", "scripts",    NULL };
    char *lower = arena_copy(arena, path);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text_matches_any(path_parent(arena, lower), folders) &&
           text_matches_any(lower, source->paths);
}

struct texts install_lines_read(struct project *project, const struct code_tree *tree)
{
    struct install_lines lines = { project, .tree = tree };
    struct texts done = { 0 };
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        LIST_EACH (path, &tree->others) {
            if (!is_source(project->arena, path, source) || texts_have(&done, path))
                continue;
            LIST_ADD(project->arena, &done, path);
            lines.label = code_tree_path(tree, path);
            source->read(&lines, code_tree_read(tree, path));
        }
    }
    LIST_EACH (path, &tree->sources) {
        lines.label = code_tree_path(tree, path);
        if (text_ends(path, ".ipynb") && !text_matches(path, "*/*/*") &&
            !code_tree_is_test_or_doc(path))
            read_notebook(&lines);
    }
    return texts_distinct(project->arena, &lines.lists);
}
