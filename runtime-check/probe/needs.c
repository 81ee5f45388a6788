#include "probe/needs.h"

#include "common/bundle.h"
#include "probe/json_scan.h"

#define DIGITS "0123456789"

/* A key that was lost or misspelt would drop a check, and so could turn a no into a yes. So the
 * members of each object are counted as they are read, and none may be left over. */
struct reader {
    const char *path, *object;
    int unread;
};

_Noreturn static void refuse(const char *path, const char *fault)
{
    fail(1, "%s is damaged: %s. Copy or build the bundle again", path, fault);
}

static struct reader start_object(const char *path, const char *name, const char *object)
{
    struct reader reader = { path, object, 0 };
    if (!object || *object != '{')
        refuse(path, format("\"%s\" is missing or no object", name));
    for (const char *key = scan_first(object); key; key = scan_next(key))
        reader.unread++;
    return reader;
}

static void end_object(const struct reader *reader, const char *name)
{
    if (reader->unread)
        refuse(reader->path, format("\"%s\" has an unknown or repeated key", name));
}

/* `starts` holds the bytes that a value of the right type can start with. */
static const char *take(struct reader *reader, const char *key, const char *starts, bool required)
{
    const char *value = scan_member(reader->object, key);
    if (value ? !strchr(starts, *value) : required)
        refuse(reader->path, format("\"%s\" is missing or of the wrong type", key));
    reader->unread -= value != NULL;
    return value;
}

/* `allowed` holds the bytes that the text may have, or is NULL for any. */
static const char *checked_text(const struct reader *reader, const char *key, const char *value,
                                const char *allowed)
{
    const char *text = scan_string(value);
    if (!text || !*text || (allowed && text[strspn(text, allowed)]))
        refuse(reader->path, format("\"%s\" holds a wrong value", key));
    return text;
}

/* Returns NULL if the key is absent. */
static const char *take_text(struct reader *reader, const char *key, const char *allowed)
{
    const char *value = take(reader, key, "\"", false);
    return value ? checked_text(reader, key, value, allowed) : NULL;
}

static bool take_truth(struct reader *reader, const char *key, bool required)
{
    const char *value = take(reader, key, "tf", required);
    return value && *value == 't';
}

static struct texts take_texts(struct reader *reader, const char *key, const char *allowed,
                               bool required)
{
    struct texts texts = { 0 };
    for (const char *at = scan_first(take(reader, key, "[", required)); at; at = scan_next(at)) {
        if (texts.count == LIBRARY_LIMIT)
            fail(1, "%s lists more than %d %s, which is the probe's limit", reader->path,
                 LIBRARY_LIMIT, key);
        texts.items[texts.count++] = checked_text(reader, key, at, allowed);
    }
    return texts;
}

static const char *take_words(struct reader *reader, const char *key, const char *allowed)
{
    struct texts words = take_texts(reader, key, allowed, true);
    const char *text = "";
    for (size_t i = 0; i < words.count; i++)
        text = format("%s%s%s", text, i ? " " : "", words.items[i]);
    return text;
}

static void read_code(struct reader *needs, struct needs *out)
{
    struct gpu_stack *stack = &out->stack;
    const char *rows = take(needs, "gpu_code", "[", true);
    for (const char *row = scan_first(rows); row; row = scan_next(row))
        stack->code_count++;
    struct gpu_code *code = allocate(stack->code_count + 1, sizeof(*code));
    out->compiled_for = allocate(stack->code_count + 1, sizeof(char *));
    stack->code = code;
    for (const char *row = scan_first(rows); row; row = scan_next(row), code++) {
        struct reader reader = start_object(needs->path, "gpu_code", row);
        const char *isa = take_text(&reader, "ptx_isa", DIGITS ".");
        code->file =
            basename(checked_text(&reader, "file", take(&reader, "file", "\"", true), NULL));
        code->sass = take_words(&reader, "sass", DIGITS "af");
        code->ptx = take_words(&reader, "ptx", DIGITS "af");
        code->ptx_isa = isa ? isa : "";
        out->compiled_for[code - stack->code] = take_text(&reader, "compiled_for", NULL);
        end_object(&reader, "gpu_code");
    }
}

struct needs needs_without_bundle(const char *cuda)
{
    return (struct needs){ .cpu = "", .stack.cuda = cuda, .release = cuda_release_find(cuda) };
}

static struct needs read_needs(const char *path, const char *document)
{
    struct reader reader = start_object(path, "needs", scan_member(document, "needs"));
    struct needs needs = needs_without_bundle(take_text(&reader, "cuda", DIGITS "."));
    const char *cudnn = take_text(&reader, "cudnn", DIGITS ".");
    needs.name = checked_text(&reader, "name", scan_member(document, "name"), NULL);
    needs.platform = scan_string(scan_member(document, "platform"));
    needs.glibc = take_text(&reader, "glibc", NULL);
    needs.cpu = take_words(&reader, "cpu", NULL);
    needs.framework = take_text(&reader, "framework", NULL);
    needs.cudnn_release = take_text(&reader, "cudnn_release", DIGITS ".");
    needs.libraries = take_texts(&reader, "libraries", NULL, true);
    needs.preload = take_texts(&reader, "preload", NULL, false);
    needs.stack.cudnn = cudnn ? version_part(cudnn, 0) : 0;
    needs.stack.driver = take_text(&reader, "driver", DIGITS ".");
    needs.stack.cublas_patched = take_truth(&reader, "cublas_patched", false);
    needs.stack.cufft_replaced = take_truth(&reader, "cufft_replaced", false);
    needs.stack.measured = take_truth(&reader, "gpu_code_complete", true);
    read_code(&reader, &needs);
    end_object(&reader, "needs");
    if (needs.stack.driver && !needs.release)
        refuse(path, "\"driver\" belongs to no known \"cuda\"");
    return needs;
}

static const char *read_document(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t size = 0;
    ssize_t length = -1;
    if (!file || ((length = getdelim(&text, &size, '\0', file)) < 0 && ferror(file)))
        fail(1,
             "cannot read %s: %s. Copy or build the bundle again; outside a bundle, use --cuda or "
             "--host",
             path, strerror(errno));
    fclose(file);
    /* A crash can leave a run of zeros in a file, and reading has stopped at the first. */
    const char *document = length > 0 && text[length - 1] ? scan_document(text) : NULL;
    if (!document)
        refuse(path, "it is cut short or is not JSON");
    return document;
}

static struct needs in_bundle(struct needs needs, const char *root)
{
    needs.root = root;
    needs.python = format("%s/bin/python", root);
    needs.remedy = "Check the bundle with 'tfbundle verify'.";
    return needs;
}

struct needs needs_of_bundle(const char *root)
{
    const char *path = format("%s/share/tfbundle/manifest.json", root);
    return in_bundle(read_needs(path, read_document(path)), root);
}

struct needs needs_of_description(const char *description_path)
{
    const char *document = read_document(description_path);
    struct needs needs = read_needs(description_path, document);
    needs.script = scan_string(scan_member(document, "script"));
    if (scan_member(document, "bundle"))
        return in_bundle(needs, scan_string(scan_member(document, "bundle")));
    struct reader reader =
        start_object(description_path, "environment", scan_member(document, "environment"));
    needs.is_environment = true;
    needs.root = take_text(&reader, "root", NULL);
    needs.paths = take_texts(&reader, "paths", NULL, true);
    needs.python = take_text(&reader, "python", NULL);
    needs.problem = take_text(&reader, "problem", NULL);
    needs.remedy = take_text(&reader, "remedy", NULL);
    end_object(&reader, "environment");
    if (!needs.root || !needs.python || !needs.remedy || needs.paths.count != needs.libraries.count)
        refuse(description_path, "\"environment\" is incomplete");
    return needs;
}

int needs_find_library(const struct needs *needs, const char *start)
{
    for (size_t i = 0; i < needs->libraries.count; i++) {
        if (starts_with(needs->libraries.items[i], start))
            return (int)i;
    }
    return -1;
}
