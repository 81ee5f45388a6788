/* cargo builds offline, from a directory that holds the crates which the lock pins for a source. */

#include "assemble/steps.h"
#include "common/prefix.h"
#include "formats/reader.h"

struct vendor {
    struct stage *stage;
    const struct stage_owner *owner;
};

static int add_member(void *context, const struct member *member, struct error *err)
{
    const struct vendor *vendor = context;
    if (member->type != MEMBER_FILE)
        return 0;
    return stage_add(vendor->stage, vendor->owner, member->name, member->mode & S_IXUSR,
                     member->content, NULL, err);
}

/* cargo wants each crate's hash beside it, and compares that with Cargo.lock. */
static int unpack(struct assembly *assembly, struct vendor *vendor, const struct package *crate,
                  struct error *err)
{
    struct arena *arena = assembly->arena;
    const struct locked_package *locked = crate->locked;
    if (reader_walk_file(crate->archive, (struct visitor){ add_member, vendor, .spare = NULL },
                         err) < 0)
        return error_wrap(err, "unpacking %s", locked->file);
    return stage_add_bytes(
        vendor->stage, vendor->owner,
        arena_format(arena, "%s-%s/.cargo-checksum.json", locked->name, locked->version), false,
        bytes_of_text(arena_format(arena, "{\"files\": {}, \"package\": \"%s\"}", locked->sha256)),
        NULL, err);
}

int crates_provide(struct assembly *assembly, const struct locked_packages *files,
                   const char *folder, struct process *process, struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *home = arena_format(arena, "%s/cargo", folder);
    struct vendor vendor = { .owner = &assembly->own };
    struct packages crates = { 0 };
    if (!stage_follow(assembly->stage, TOOLCHAIN_FOLDER "/bin/cargo"))
        return 0;
    if (folder_create(home, err) < 0 ||
        stage_create(arena, arena_format(arena, "%s/crates", folder), NULL, &vendor.stage, err) <
            0 ||
        build_tools_fetch(assembly, files, &crates, err) < 0)
        return -1;
    LIST_EACH (crate, &crates) {
        if (unpack(assembly, &vendor, crate, err) < 0)
            return -1;
    }
    /* A panic's message holds a source's path, which must not vary with the build's directory. */
    texts_add_all(arena, &process->environment, arena_format(arena, "CARGO_HOME=%s", home),
                  "CARGO_NET_OFFLINE=true",
                  arena_format(arena, "CARGO_BUILD_JOBS=%zu", assembly->jobs),
                  arena_format(arena, "CARGO_ENCODED_RUSTFLAGS=--remap-path-prefix=%s=",
                               path_parent(arena, assembly->root)),
                  NULL);
    return file_write(arena_format(arena, "%s/config.toml", home),
                      bytes_of_text("[source.crates-io]\nreplace-with = \"locked\"\n"
                                    "[source.locked]\ndirectory = \"crates\"\n"),
                      err);
}
