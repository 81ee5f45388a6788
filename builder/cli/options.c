#include "cli/command.h"
#include "image/exporters.h"
#include "interchange/lock_formats.h"
#include "tables/framework.h"

const char *const option_group_titles[GROUP_COUNT] = {
    [GROUP_OWN] = "Options",
    [GROUP_STACK] = "Packages and releases",
    [GROUP_NODES] = "Nodes",
    [GROUP_BUNDLE] = "The build",
    [GROUP_DOWNLOADS] = "Downloads and resources",
    [GROUP_OUTPUT] = "Output",
};

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = { "--output", 'o', "DIR", .help = "the directory to write" },
    [OPTION_FROM] = { "--from", 0, "DIR", .help = "take files from this flat directory first",
                      .group = GROUP_DOWNLOADS },
    [OPTION_OFFLINE] = { "--offline", 0, NULL, .help = "never use the network",
                         .group = GROUP_DOWNLOADS },
    [OPTION_CUDA_FROM] = { "--cuda-from", 0, "DIR",
                           .help =
                               "copy the site's CUDA or cuDNN in place of NVIDIA's files; may be "
                               "repeated",
                           .group = GROUP_BUNDLE },
    [OPTION_CACHE] = { "--cache", 0, "DIR",
                       .help =
                           "the store of downloads (else TFBUNDLE_CACHE, else ~/.cache/tfbundle)",
                       .group = GROUP_DOWNLOADS },
    [OPTION_DEV] = { "--dev", 0, NULL, .help = "keep the headers, to compile custom ops",
                     .group = GROUP_BUNDLE },
    [OPTION_COMPILERS] = { "--compilers", 0, NULL,
                           .help = "add g++, the matching nvcc and the headers",
                           .group = GROUP_STACK },
    [OPTION_NO_BYTECODE] = { "--no-bytecode", 0, NULL,
                             .help = "do not precompile Python files; imports get slower",
                             .group = GROUP_BUNDLE },
    [OPTION_NO_SMOKE] = { "--no-smoke", 0, NULL, .help = "skip the recipe's smoke test",
                          .group = GROUP_BUNDLE },
    [OPTION_NO_EDITABLE] = { "--no-editable", 0, NULL,
                             .help = "run a copy of the project, and not its directory",
                             .group = GROUP_BUNDLE },
    [OPTION_NO_SPACE_CHECK] = { "--no-space-check", 0, NULL,
                                .help = "go on even if the estimate does not fit",
                                .group = GROUP_DOWNLOADS },
    [OPTION_KEEP_FAILED] = { "--keep-failed", 0, NULL,
                             .help = "after a failure, keep the work and a report in DIR.failed",
                             .group = GROUP_BUNDLE },
    [OPTION_FORCE] = { "--force", 0, NULL,
                       .help = "replace what is there; files added to a bundle are moved aside" },
    [OPTION_JOBS] = { "--jobs", 'j', "N", .help = "threads to use (default: the cores, at most 8)",
                      .group = GROUP_DOWNLOADS },
    [OPTION_WITH] = { "--with", 0, "PACKAGE",
                      .help = "add a requirement or a local wheel; may be repeated",
                      .group = GROUP_STACK },
    [OPTION_UPGRADE] = { "--upgrade", 'U', NULL, .help = "take the newest versions that fit",
                         .group = GROUP_STACK },
    [OPTION_UPGRADE_PACKAGE] = { "--upgrade-package", 'P', "NAME",
                                 .help = "let this pin move; may be repeated",
                                 .group = GROUP_STACK },
    [OPTION_LEAVE_UNPINNED] = { "--leave-unpinned", 0, NULL,
                                .help = "do not download files that have no checksum; build then "
                                        "refuses" },
    [OPTION_PYTHON] = { "--python", 0, "VERSION",
                        .help = "another Python than the stack's usual one", .group = GROUP_STACK },
    [OPTION_LIKE] = { "--like", 0, "RECIPE", .help = "extend this recipe", .group = GROUP_STACK },
    [OPTION_REQUIREMENTS] = { "--requirements", 'r', "PATH",
                              .help = "add a project, one of its files, or an environment; may be "
                                      "repeated",
                              .group = GROUP_STACK },
    [OPTION_ENVIRONMENT] = { "--environment", 'f', "FILE", .help = "add a conda environment.yml",
                             .group = GROUP_STACK },
    [OPTION_GLIBC] = { "--glibc", 0, "VERSION", .help = "the node's glibc, such as 2.17",
                       .group = GROUP_NODES },
    [OPTION_PLATFORM] = { "--platform", 0, "PROCESSOR",
                          .help = "the node's processor, x86_64 or aarch64", .group = GROUP_NODES },
    [OPTION_DRIVER] = { "--driver", 0, "VERSION", .help = "the node's driver, such as 470.82",
                        .group = GROUP_NODES },
    [OPTION_GPU] = { "--gpu", 0, "GPU",
                     .help = "a name such as A100, or a compute capability such as 8.0; may be "
                             "repeated",
                     .group = GROUP_NODES },
    [OPTION_CUDA] = { "--cuda", 0, "VERSION",
                      .help = "check for this CUDA release, without any bundle" },
    [OPTION_FRAMEWORK] = { "--framework", 0, NULL,
                           .help = "also have the framework compute on a GPU" },
    [OPTION_PICK] = { "--pick", 0, NULL,
                      .help = "print one free, working GPU, for CUDA_VISIBLE_DEVICES" },
    [OPTION_TIMEOUT] = { "--timeout", 0, "SECONDS",
                         .help = "the limit for each step of the probe (default 60)" },
    [OPTION_NAME] = { "--name", 0, "NAME", .help = "another name than the bundle's own" },
    [OPTION_LIST] = { "--list", 0, NULL, .help = "list the versions" },
    [OPTION_ROLLBACK] = { "--rollback", 0, NULL,
                          .help = "make the previous version current again" },
    [OPTION_TO] = { "--to", 0, "ID", .help = "with --rollback: this version" },
    [OPTION_PRUNE] = { "--prune", 0, NULL, .help = "remove every version but the current one" },
    [OPTION_KEEP] = { "--keep", 0, "N", .help = "with --prune: also keep this many earlier ones" },
    [OPTION_OUTPUT_FILE] = { "--output", 'o', "FILE", .help = "the file to write" },
    [OPTION_LUA] = { "--lua", 0, NULL, .help = "modulefile: Lua for Lmod, in place of Tcl" },
    [OPTION_SBATCH] = { "--sbatch", 0, "OPTION",
                        .help =
                            "sbatch: add an #SBATCH line, such as time=2:00:00; may be repeated" },
    [OPTION_JUPYTER] = { "--jupyter", 0, NULL,
                         .help = "sbatch: start JupyterLab, and print the SSH tunnel" },
    [OPTION_INSTALL] = { "--install", 0, NULL,
                         .help = "kernel: write it where your Jupyter looks" },
    [OPTION_FORMAT] = { "--format", 0, "FORMAT", .help = "(default: by the file's name)" },
    [OPTION_COMPRESSION] = { "--compression", 0, "KIND",
                             .help = "gzip (the default) or zstd; tar goes by the file's name",
                             .choices = "gzip zstd" },
    [OPTION_BASE] = { "--base", 0, "PATH",
                      .help =
                          "the image's base: a root file system, as a directory or tar, or an OCI "
                          "archive" },
    [OPTION_LINK] = { "--link", 0, NULL,
                      .help = "keep unpacked files in the store, and hard-link them read-only",
                      .group = GROUP_BUNDLE },
    [OPTION_REPAIR] = { "--repair", 0, NULL,
                        .help = "restore what differs, and move added files aside" },
    [OPTION_RECIPE] = { "--recipe", 0, "RECIPE",
                        .help = "with --repair: its recipe, if the bundle's own copy is lost" },
    [OPTION_OLDER_THAN] = { "--older-than", 0, "DAYS",
                            .help =
                                "with prune: keep what was used, or was current, more recently" },
    [OPTION_AS_OF] = { "--as-of", 0, "DATE",
                       .help = "prefer the releases of that day, such as 2020-06-30",
                       .group = GROUP_STACK },
    [OPTION_EXTRA] = { "--extra", 0, "NAME", .help = "one of the project's extras; may be repeated",
                       .group = GROUP_STACK },
    [OPTION_GROUP] = { "--group", 0, "NAME",
                       .help = "one of the project's dependency groups; may be repeated",
                       .group = GROUP_STACK },
    [OPTION_NO_FRAMEWORK] = { "--no-framework", 0, NULL,
                              .help = "only Python and the packages, with no stack",
                              .group = GROUP_STACK },
    [OPTION_OVERRIDE] = { "--override", 0, "LIMIT",
                          .help = "take this, such as numpy==1.23.5, whatever else is required",
                          .group = GROUP_STACK },
    [OPTION_OMIT] = { "--omit", 0, "NAME", .help = "leave this package out, whatever requires it",
                      .group = GROUP_STACK },
    [OPTION_LOCK_ONLY] = { "--lock-only", 0, NULL, .help = "stop when a project is locked" },
    [OPTION_NO_LOCK] = { "--no-lock", 0, NULL,
                         .help = "change only the recipe, and solve nothing" },
    [OPTION_CONDA] = { "--conda", 0, NULL, .help = "the packages are conda-forge's",
                       .group = GROUP_STACK },
    [OPTION_PACKED] = { "--packed", 0, NULL,
                        .help = "ship one image and its launchers, in fewer than 100 inodes" },
    [OPTION_NODES] = { "--nodes", 0, "N", .help = "sbatch: run the command on this many nodes" },
    [OPTION_LAUNCHER] = { "--launcher", 0, "KIND",
                          .help = "sbatch: start the ranks with srun (the default) or torchrun",
                          .choices = "srun torchrun" },
    [OPTION_ALL] = { "--all", 0, NULL, .help = "probe every GPU node, and not one of each kind" },
    [OPTION_PARTITION] = { "--partition", 0, "NAME",
                           .help = "only this partition; may be repeated" },
    [OPTION_SRUN] = { "--srun", 0, "OPTION",
                      .help = "give srun an option, such as account=lab; may be repeated" },
    [OPTION_WAIT] = { "--wait", 0, "SECONDS",
                      .help = "the limit for the whole survey (default 600)" },
    [OPTION_DRY_RUN] = { "--dry-run", 0, NULL,
                         .help = "show what would be done, and change nothing",
                         .group = GROUP_OUTPUT },
    [OPTION_SAVE] = { "--save", 0, NULL,
                      .help = "record the driver, GPUs and glibc for later commands" },
    [OPTION_REQUIRE_GPU] = { "--require-gpu", 0, NULL,
                             .help = "probe the node first, and stop unless a GPU passes" },
    [OPTION_QUIET] = { "--quiet", 'q', NULL, .help = "print no progress, only warnings and errors",
                       .group = GROUP_OUTPUT },
    [OPTION_VERBOSE] = { "--verbose", 'v', NULL,
                         .help = "show each command that is run, and each rule that is applied",
                         .group = GROUP_OUTPUT },
    [OPTION_JSON] = { "--json", 0, NULL, .help = "print the result as JSON",
                      .group = GROUP_OUTPUT },
    [OPTION_HELP] = { "--help", 'h', NULL, .help = "print this help", .group = GROUP_OUTPUT },
};

/* The options that name frameworks and formats come from those tables. */
static void add_option(struct arena *arena, struct option_list *specs, enum option_id id)
{
    if (id == OPTION_EACH_FRAMEWORK) {
        for (const struct framework *framework = frameworks; framework->name; framework++) {
            const char *help =
                arena_format(arena, "%s, by default the newest that fits", framework->title);
            LIST_ADD(arena, specs,
                     ARENA_NEW(arena, struct option_spec,
                               arena_format(arena, "--%s", framework->name), 0, "[VERSION]", help,
                               .group = GROUP_STACK, .id = id));
        }
        return;
    }
    struct option_spec *spec = arena_duplicate(arena, &option_specs[id], sizeof(*spec));
    spec->id = id;
    if (id == OPTION_FORMAT) {
        struct texts names = exporter_names(arena), others = lock_format_names(arena);
        LIST_EXTEND(arena, &names, &others);
        spec->choices = texts_join(arena, &names, " ");
        spec->help = arena_format(arena, "%s %s", texts_join_choices(arena, &names), spec->help);
    }
    LIST_ADD(arena, specs, spec);
}

struct option_list command_options(struct arena *arena, const struct command *command)
{
    struct option_list specs = { 0 };
    for (const enum option_id *id = command->options; *id != OPTION_END; id++)
        add_option(arena, &specs, *id);
    add_option(arena, &specs, OPTION_QUIET);
    add_option(arena, &specs, OPTION_JSON);
    add_option(arena, &specs, OPTION_HELP);
    struct option_list grouped = { 0 };
    for (enum option_group group = 0; group < GROUP_COUNT; group++) {
        LIST_EACH (spec, &specs)
            LIST_ADD(arena, &grouped, spec->group == group ? spec : NULL);
    }
    return grouped;
}
