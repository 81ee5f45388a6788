#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/http.h"
#include "base/modes.h"
#include "base/process.h"
#include "base/sandbox.h"
#include "base/temporary.h"
#include "base/url_secrets.h"
#include "cluster/slurm_nodes.h"
#include "commands/table.h"
#include "formats/elf_file.h"
#include "version.h"

enum {
    EXIT_USAGE = 2
};

static void prepare_process(void)
{
    modes_init();
    /* glibc would reserve 64 MiB of addresses for each thread, which `ulimit -v` counts. */
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    /* libarchive reads non-ASCII member names only in a UTF-8 locale. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "en_US.UTF-8");
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    /* A reader that goes away, such as `head`, must not end the work half done. */
    signal(SIGPIPE, SIG_IGN);
    interrupt_install();
    http_init();
    elf_file_init();
}

/* People bring these words from uv, pip, conda and pixi. */
static const struct {
    const char *words, *ours;
} guesses[] = {
    { " install ", "To add a package: tfbundle add PACKAGE\nTo install a project: tfbundle build" },
    { " sync ", "To bring the bundle up to date: tfbundle build" },
    { " shell activate ", "For a shell in the project's bundle: tfbundle run bash\n"
                          "For any bundle: source BUNDLE/bin/activate" },
    { " update upgrade ", "To upgrade one package: tfbundle build -P PACKAGE\n"
                          "To upgrade all: tfbundle build -U" },
    { " info tree ", "To see the packages and their sizes: tfbundle show" },
    { " uninstall rm ", "To remove a package: tfbundle remove PACKAGE" },
    { " create venv env ", "To start in a project: tfbundle init" },
    { " exec ", "To run a command in the project's bundle: tfbundle run COMMAND" },
    { " freeze ", "To list the pins: tfbundle export --format requirements" },
    { " clean ", "To empty the store: tfbundle cache prune" },
};

static int find_command(struct arena *arena, const char *name, const struct command **out,
                        struct error *err)
{
    struct texts names = { 0 };
    for (const struct command *const *command = all_commands; *command; command++) {
        if (text_equal((*command)->name, name)) {
            *out = *command;
            return 0;
        }
        LIST_ADD(arena, &names, (*command)->name);
    }
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        if (strstr(guesses[i].words, arena_format(arena, " %s ", name)))
            return error_usage(err, "unknown command '%s'\n%s", name, guesses[i].ours);
    }
    texts_add_all(arena, &names, "--version", "--help", NULL);
    return error_usage(err, "unknown command '%s'%s", name, text_suggest(arena, name, &names));
}

static int dispatch(char **words, struct args *args, const struct command **command,
                    struct error *err)
{
    if (!words[0])
        return error_usage(err, "a command is needed, such as 'tfbundle init' or 'tfbundle list'");
    if (text_equal(words[0], "--version")) {
        puts("tfbundle " TFBUNDLE_VERSION);
        return 0;
    }
    if (text_equal(words[0], SANDBOX_OPTION))
        return process_become_sandboxed(args->arena, words + 1, err);
    bool help = text_equal(words[0], "--help") || text_equal(words[0], "-h") ||
                text_equal(words[0], "help");
    if (help && !words[1]) {
        help_print_overview(args->arena);
        return 0;
    }
    if (find_command(args->arena, words[help], command, err) < 0 ||
        (!help && args_parse(*command, words + 1, args, err) < 0))
        return -1;
    if (help || args_has(args, OPTION_HELP)) {
        help_print_command(args->arena, *command);
        return 0;
    }
    step_start_display();
    int result = (*command)->run(args, err);
    step_stop_display();
    return result;
}

/* Any step may meet these, so their remedies stand here once. */
static void add_remedy(struct error *err)
{
    static const struct {
        int code;
        const char *remedy;
    } faults[] = {
        { ENOSPC, "That volume is out of space or inodes. Free some ('tfbundle cache prune' may), "
                  "or choose another place." },
        { EDQUOT, "Your quota of space or files there is used up. Free some ('tfbundle cache "
                  "prune' may), or choose another place." },
        { EIO, "The storage reported a fault. Run the command again; if it comes back, tell the "
               "administrators." },
        { EROFS, "That volume is read-only on this node. Choose another place." },
        { EAGAIN, "You may start no more processes here (see 'ulimit -u'). End some, or run this "
                  "inside a job." },
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (err->errnum == faults[i].code)
            error_add_line(err, "%s", faults[i].remedy);
    }
}

static void add_srun(struct arena *arena, char **words, struct error *err)
{
    struct texts quoted = { 0 };
    const char *place = slurm_nodes_options_for(arena, err->needs_machine);
    for (; *words; words++)
        LIST_ADD(arena, &quoted, path_for_shell(arena, *words));
    error_add_line(err,
                   "This must run on such a node, with the %s release of tfbundle on PATH:\n  srun "
                   "%s tfbundle %s",
                   err->needs_machine, place ? place : "--partition=NAME",
                   texts_join(arena, &quoted, " "));
}

static void print_json(const struct command *command, const struct args *args,
                       const struct error *failure)
{
    struct json *result = json_new(args->arena);
    if (failure || !command || !command->result_is_a_map)
        json_add_bool(result, "ok", !failure);
    json_add_text(result, "error", failure ? url_redact(args->arena, failure->message) : NULL);
    JSON_EACH (member, args->result)
        json_add_copy(result, json_key(member), member);
    fputs(json_print(args->arena, result), stdout);
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], MEMORY_CLEAN_UP)) {
        for (int i = 2; i < argc; i++)
            temporary_sweep(argv[i], NULL);
        return EXIT_FAILURE;
    }
    prepare_process();
    auto_arena struct arena *arena = arena_new();
    auto_error struct error err = { 0 };
    struct args args = { .arena = arena, .result = json_new(arena) };
    const struct command *command = NULL;
    int result = dispatch(argv + (argc > 0), &args, &command, &err);
    if (result < 0)
        add_remedy(&err);
    if (result < 0 && err.needs_machine)
        add_srun(arena, argv + 1, &err);
    if (args_has(&args, OPTION_JSON) && (result < 0 || !args_has(&args, OPTION_HELP)))
        print_json(command, &args, result < 0 ? &err : NULL);
    if (fflush(stdout) != 0 && result == 0) {
        /* With the work done, a closed pipe ends this program quietly, as it does any other. */
        if (errno == EPIPE) {
            arena_free(&arena);
            signal(SIGPIPE, SIG_DFL);
            raise(SIGPIPE);
            return EXIT_FAILURE;
        }
        result = error_errno(&err, "cannot write the result");
    }
    if (result == 0)
        return EXIT_SUCCESS;
    log_failure(err.message);
    if (err.usage)
        fprintf(stderr, "See 'tfbundle %s%s--help'.\n", command ? command->name : "",
                command ? " " : "");
    /* A shell stops its loop only if the command died of the signal. */
    if (interrupt_signal()) {
        arena_free(&arena);
        raise(interrupt_signal());
    }
    return err.usage ? EXIT_USAGE : EXIT_FAILURE;
}
