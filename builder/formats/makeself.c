#include "formats/makeself.h"

#include <ctype.h>

enum {
    HEAD_BYTES = 1 << 20
};

/* Returns the number right after the first `marker` that has one, or 0. */
static unsigned long number_after(const char *script, const char *marker)
{
    for (const char *at = script; (at = strstr(at, marker));) {
        at += strlen(marker);
        if (isdigit((unsigned char)*at))
            return strtoul(at, NULL, 10);
    }
    return 0;
}

static unsigned long count_script_lines(const char *script)
{
    /* Some forms give the script's length, others the line that the payload starts on. The
     * licence text in a script could hold "head -n 1", so each marker is as long as it can be. */
    static const struct {
        const char *marker;
        unsigned long excess;
    } forms[] = {
        { "\nskip=\"", 0 },        /* Makeself 2.4.2 and later write this. */
        { "offset=`head -n ", 0 }, /* 2.1.4 to 2.4.0 write this. */
        { "offset=`head -", 0 },   /* Earlier 2.x write this. */
        { "\nskip=", 1 },          /* 1.x and NVIDIA's fork of it write this. */
        { "OLDSKIP=", 1 },
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        unsigned long number = number_after(script, forms[i].marker);
        if (number > forms[i].excess)
            return number - forms[i].excess;
    }
    return 0;
}

int makeself_parse(struct bytes head, struct makeself_layout *layout, struct error *err)
{
    unsigned long lines = count_script_lines(head.data);
    if (lines == 0)
        return error_set(err, "this script is not a makeself archive: it names no header length");
    *layout = (struct makeself_layout){ 0 };
    for (unsigned long line = 0; line < lines; line++) {
        const char *end = memchr(head.data + layout->offset, '\n', head.size - layout->offset);
        if (!end)
            return error_set(err, "the makeself header claims %lu lines but has %lu", lines, line);
        layout->offset = (size_t)(end - head.data) + 1;
    }

    static const char marker[] = "\nfilesizes=\"";
    char *at = memmem(head.data, layout->offset, marker, sizeof(marker) - 1);
    if (at)
        at += sizeof(marker) - 1;
    while (at && isdigit((unsigned char)at[strspn(at, " ")])) {
        if (layout->count == MAKESELF_PAYLOAD_LIMIT)
            return error_set(err, "the makeself header lists too many payloads");
        layout->sizes[layout->count++] = strtoull(at, &at, 10);
    }
    if (layout->count == 0)
        layout->sizes[layout->count++] = UINT64_MAX;
    return 0;
}

struct payload {
    struct bytes buffered; /* These bytes were read along with the script. */
    struct stream rest;
    uint64_t left;
    bool sized;
};

static ssize_t read_payload(void *context, void *data, size_t size, struct error *err)
{
    struct payload *payload = context;
    if (payload->left == 0)
        return 0;
    struct stream from =
        payload->buffered.size ? stream_of_bytes(&payload->buffered) : payload->rest;
    ssize_t got = from.read(from.context, data, size < payload->left ? size : payload->left, err);
    if (got == 0 && payload->sized)
        return error_set(err, "the runfile is %ju bytes shorter than its header says",
                         (uintmax_t)payload->left);
    if (got > 0)
        payload->left -= (uint64_t)got;
    return got;
}

int makeself_walk(struct stream stream, struct visitor visitor, struct error *err)
{
    auto_free char *head = memory_check(calloc(1, HEAD_BYTES + 1));
    ssize_t size = stream_fill(stream, head, HEAD_BYTES, err);
    struct makeself_layout layout;
    if (size < 0 || makeself_parse((struct bytes){ head, (size_t)size }, &layout, err) < 0)
        return -1;

    struct payload payload = {
        { head + layout.offset, (size_t)size - layout.offset }, stream, 0, 0
    };
    struct stream content = { read_payload, &payload };
    for (size_t i = 0; i < layout.count; i++) {
        payload.left = layout.sizes[i];
        payload.sized = layout.sizes[i] != UINT64_MAX;
        if (reader_walk_stream(content, visitor, err) < 0)
            return -1;
        char padding[4096];
        ssize_t got = 1;
        while (got > 0)
            got = stream_fill(content, padding, sizeof(padding), err);
        if (got < 0)
            return -1;
    }
    return 0;
}
