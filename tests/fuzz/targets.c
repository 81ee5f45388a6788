#include "targets.h"

#include <bzlib.h>
#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "assemble/unpacked_index.h"
#include "base/file.h"
#include "base/http.h"
#include "base/path.h"
#include "draft/names.h"
#include "formats/bzip2.h"
#include "formats/fatbin.h"
#include "formats/json.h"
#include "formats/makeself.h"
#include "formats/python_source.h"
#include "formats/shell_commands.h"
#include "formats/zip.h"
#include "packaging/marker.h"
#include "packaging/placeholder.h"
#include "packaging/pypi.h"
#include "packaging/wheel_tags.h"
#include "probe/json_scan.h"
#include "recipe/lock.h"

#define REQUIRE(property)                                                                          \
    ((property) ? (void)0 : (fprintf(stderr, "failed: %s\n", #property), abort()))

enum {
    OUTPUT_LIMIT_BYTES = 1 << 20
};

static int as_file(struct bytes input)
{
    auto_error struct error err = { 0 };
    int fd = memfd_create("input", 0);
    REQUIRE(fd >= 0 && fd_write_all(fd, input.data, input.size, &err) == 0);
    return fd;
}

static int read_member(void *context, const struct member *member, struct error *err)
{
    (void)context;
    auto_buffer struct buffer content = { 0 };
    REQUIRE(path_is_plain(member->name) && member->type <= MEMBER_HARDLINK);
    if (stream_collect(member->content, OUTPUT_LIMIT_BYTES, &content, err) < 0)
        return -1;
    REQUIRE(member->type != MEMBER_FILE || member->size_bytes == 0 ||
            content.size <= member->size_bytes);
    return 0;
}

static void fuzz_makeself(struct arena *arena, struct bytes input)
{
    (void)arena;
    auto_error struct error err = { 0 };
    struct makeself_layout layout;
    if (makeself_parse(input, &layout, &err) < 0)
        return;
    REQUIRE(layout.offset <= input.size && layout.count >= 1 &&
            layout.count <= MAKESELF_PAYLOAD_LIMIT);
    makeself_walk(stream_of_bytes(&input), (struct visitor){ .visit = read_member }, &err);
}

static void fuzz_zip(struct arena *arena, struct bytes input)
{
    auto_error struct error err = { 0 };
    auto_close int fd = as_file(input);
    int result = reader_walk_file(arena_format(arena, "/proc/self/fd/%d", fd),
                                  (struct visitor){ .visit = read_member }, &err);
    REQUIRE(result == 0 || err.message);
}

static bool decode_bzip2(struct bytes packed, struct buffer *plain)
{
    auto_error struct error err = { 0 };
    auto_bzip2 struct bzip2 *decoder = bzip2_open(stream_of_bytes(&packed), NULL);
    return stream_collect(bzip2_stream(decoder), OUTPUT_LIMIT_BYTES, plain, &err) == 0;
}

/* Whatever both decoders accept they agree on; and whatever libbz2 packs, ours unpacks. */
static void fuzz_bzip2(struct arena *arena, struct bytes input)
{
    auto_buffer struct buffer ours = { 0 }, again = { 0 };
    unsigned size = OUTPUT_LIMIT_BYTES;
    char *theirs = arena_adopt(arena, malloc(size), free);
    if (decode_bzip2(input, &ours) &&
        BZ2_bzBuffToBuffDecompress(theirs, &size, (char *)input.data, (unsigned)input.size, 0, 0) ==
            BZ_OK)
        REQUIRE(size <= ours.size && memcmp(theirs, buffer_text(&ours), size) == 0);
    size = OUTPUT_LIMIT_BYTES;
    if (input.size == 0 || *input.data == 'B' ||
        BZ2_bzBuffToBuffCompress(theirs, &size, (char *)input.data, (unsigned)input.size, 1, 0,
                                 0) != BZ_OK)
        return;
    REQUIRE(decode_bzip2((struct bytes){ theirs, size }, &again) && again.size == input.size &&
            memcmp(buffer_text(&again), input.data, input.size) == 0);
}

static void fuzz_fatbin(struct arena *arena, struct bytes input)
{
    auto_error struct error err = { 0 };
    auto_close int fd = as_file(input);
    struct fatbin_targets targets = { 0 };
    struct elf_file *elf = NULL;
    fatbin_read(arena, fd, (struct elf_span){ 0, input.size }, &targets, &err);
    if (elf_file_read(arena, platform_host(), fd, &elf, &err) == 0 && elf) {
        fatbin_read(arena, fd, elf->fatbin, &targets, &err);
        if (elf->run_path)
            elf_file_set_rpath(elf, fd, "", &err);
    }
    REQUIRE(lseek(fd, 0, SEEK_END) == (off_t)input.size);
    LIST_EACH (sas, &targets.sass)
        REQUIRE(text_is_word(sas, ""));
}

/* This feeds what servers and packages say: index pages, URLs, metadata and placeholders. */
static void fuzz_index(struct arena *arena, struct bytes input)
{
    static const char index[] = "https://user:secret@index.invalid/simple/a/";
    auto_error struct error err = { 0 };
    auto_buffer struct buffer out = { 0 };
    struct texts links = pypi_find_links(arena, input, "a-1.whl", "1f");
    const char *url = url_resolve(arena, index, links.count ? links.items[0] : input.data, index);
    REQUIRE(!url ||
            (!text_after(url, "file:") && (!strstr(url, "secret") || strstr(input.data, "secret") ||
                                           strcasestr(url, "@index.invalid"))));
    REQUIRE(!url || strstr(input.data, "secret") || !strstr(url_redact(arena, url), "secret"));
    url_redact(arena, input.data);
    pypi_find_base(arena, input.data);
    pypi_license(arena, input.data);
    struct texts projects = texts_split(arena, "b", " "),
                 lines = pypi_command_lines(arena, input.data);
    pypi_drop_requirements(input.data, &projects, &out);
    LIST_EACH (line, &lines) {
        struct entry_point point;
        if (pypi_entry_point(arena, line, &point, &err) == 0)
            REQUIRE(!strchr(point.name, '/') && text_is_word(point.module, "._"));
    }
    placeholder_parse_has_prefix(arena, input.data);
    placeholder_parse_paths(arena, input, &(struct placeholders){ 0 }, &err);
    unpacked_index_parse(arena, input.data, &(struct unpacked_index){ 0 });
}

/* A recipe that is accepted prints as one that means the same, and a refusal says where. */
static void fuzz_recipe(struct arena *arena, struct bytes input)
{
    auto_error struct error err = { 0 };
    struct json *document = NULL;
    struct recipe *recipe = NULL, *again = NULL;
    struct lock *lock = NULL;
    if (json_parse(arena, "a.json", input, &document, &err) < 0) {
        REQUIRE(text_matches(err.message, "a.json:[0-9]*:[0-9]*: *") ||
                !text_is_printable(err.message));
        return;
    }
    lock_parse(arena, "a.lock.json", document, &lock, &err);
    /* "extends" could name any file of this host. */
    if (json_get(document, "extends") ||
        recipe_from_json(arena, "a.json", document, &recipe, &err) < 0)
        return;
    const char *text = json_print(arena, recipe_to_whole_json(arena, recipe));
    REQUIRE(json_parse(arena, "a.json", (struct bytes){ text, strlen(text) }, &document, &err) ==
                0 &&
            recipe_from_json(arena, "a.json", document, &again, &err) == 0);
    REQUIRE(text_equal(recipe_digest(arena, recipe), recipe_digest(arena, again)));
}

static bool is_never_pypi(void *context, const char *url)
{
    (void)context;
    (void)url;
    return false;
}

static void fuzz_project(struct arena *arena, struct bytes input)
{
    auto_error struct error err = { 0 };
    auto_close int fd = as_file(input);
    const char *path = arena_format(arena, "/proc/self/fd/%d", fd);
    struct requirement requirement;
    const char *name = NULL, *version = NULL;
    if (requirement_parse(arena, input.data, &requirement, &err) == 0) {
        requirement_allows(&requirement, "1.2.3");
        marker_is_foreign(requirement.marker, platform_host());
    }
    struct python_statements statements = { 0 };
    python_source_split(arena, input.data, &statements);
    LIST_EACH (statement, &statements) {
        REQUIRE(!strpbrk(statement->text, "\r\n#"));
        python_source_imports(arena, statement->text);
    }
    struct shell_commands commands = shell_commands_in_document(arena, input.data);
    LIST_EACH (command, &commands)
        REQUIRE(command->words.count > 0 && command->comment);
    requirement_of_file(arena, input.data, &name, &version);
    wheel_tags_fit(input.data, platform_host(), "3.9", "2.17");
    /* An include could name any file of this host, or a pipe. */
    for (const char *dash = input.data;
         (dash = memchr(dash, '-', input.size - (size_t)(dash - input.data))); dash++) {
        if (strchr("rc", dash[1]))
            return;
    }
    struct project_reader reader = { .is_pypi = is_never_pypi };
    struct project project = { arena, .reader = &reader };
    if (project_read_requirements(&project, path, &err) == 0)
        project_translate(&project, true);
    project = (struct project){ arena, .reader = &reader };
    if (project_read_environment(&project, path, &err) == 0)
        project_translate(&project, true);
}

static void compare_scanned(const char *ours, const cJSON *theirs)
{
    auto_free char *text = scan_string(ours);
    REQUIRE(cJSON_IsString(theirs) ? text_equal(text, theirs->valuestring) : !text);
    const char *element = scan_first(ours);
    for (const cJSON *child = theirs->child; child; child = child->next) {
        REQUIRE(element);
        const char *value = child->string ? scan_value_of(element) : element;
        if (child->string && cJSON_GetObjectItemCaseSensitive(theirs, child->string) == child)
            REQUIRE(scan_member(ours, child->string) == value);
        compare_scanned(value, child);
        element = scan_next(element);
    }
    REQUIRE(!element);
}

/* Whatever the probe's scanner accepts, cJSON reads the same way. cJSON stops at long numbers. */
static void fuzz_scan(struct arena *arena, struct bytes input)
{
    (void)arena;
    const char *ours = scan_document(input.data);
    bool has_long_number = false;
    for (const char *at = ours; at && *at; at++)
        has_long_number |= strspn(at, "0123456789.eE+-") > 60;
    cJSON *theirs = ours ? cJSON_ParseWithOpts(ours, NULL, true) : NULL;
    REQUIRE(!ours || theirs || has_long_number);
    if (theirs)
        compare_scanned(ours, theirs);
    cJSON_Delete(theirs);
}

const struct fuzz_target *fuzz_find(const char *name)
{
    static const struct fuzz_target targets[] = {
        { "makeself", fuzz_makeself }, { "zip", fuzz_zip },     { "bzip2", fuzz_bzip2 },
        { "fatbin", fuzz_fatbin },     { "index", fuzz_index }, { "recipe", fuzz_recipe },
        { "project", fuzz_project },   { "scan", fuzz_scan },
    };
    http_init();
    elf_file_init();
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (text_equal(targets[i].name, name))
            return &targets[i];
    }
    abort();
}

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size)
{
    auto_arena struct arena *arena = arena_new();
    char *text = arena_alloc(arena, size + 1);
    if (size)
        memcpy(text, data, size);
    target->run(arena, (struct bytes){ text, size });
}
