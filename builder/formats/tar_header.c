#include "formats/tar_header.h"

enum {
    NAME_BYTES = 100
};

static const char zeros[TAR_BLOCK_BYTES];

struct header {
    char name[NAME_BYTES], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type,
        link[NAME_BYTES], magic[8], rest[247];
};

void tar_header_add_padding(struct buffer *out, uint64_t size_bytes)
{
    buffer_add(out, zeros, -size_bytes % TAR_BLOCK_BYTES);
}

/* A number is in octal if it fits, and otherwise in binary, with the field's first bit set. */
static void put_number(char *field, size_t size, uint64_t number)
{
    bool is_octal = number >> 3 * (size - 1) == 0;
    field[size - 1] = '\0';
    for (size_t i = size - is_octal; i > 0; i--, number >>= is_octal ? 3 : 8)
        field[i - 1] = (char)(is_octal ? '0' + number % 8 : i == 1 ? 0x80 : number % 256);
}

static void add_block(struct buffer *out, struct tar_member member)
{
    struct header header = { .type = member.type };
    memcpy(header.name, member.name, strnlen(member.name, NAME_BYTES));
    memcpy(header.link, member.link, strnlen(member.link, NAME_BYTES));
    memcpy(header.magic, "ustar\00000", sizeof(header.magic));
    put_number(header.mode, sizeof(header.mode), member.mode);
    put_number(header.uid, sizeof(header.uid), member.owner);
    put_number(header.gid, sizeof(header.gid), member.owner);
    put_number(header.size, sizeof(header.size), member.size_bytes);
    put_number(header.time, sizeof(header.time), TAR_TIME);
    memset(header.checksum, ' ', sizeof(header.checksum));
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof(header); i++)
        sum += ((unsigned char *)&header)[i];
    put_number(header.checksum, sizeof(header.checksum) - 1, sum);
    buffer_add(out, &header, sizeof(header));
}

/* A record starts with its own length, in which those digits count too. */
static void add_long_name(struct buffer *records, const char *key, const char *value)
{
    size_t rest = strlen(key) + strlen(value) + 3, length = rest;
    if (strlen(value) <= NAME_BYTES)
        return;
    while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
        length++;
    buffer_format(records, "%zu %s=%s\n", length, key, value);
}

void tar_header_add(struct buffer *out, struct tar_member member)
{
    auto_buffer struct buffer records = { 0 };
    add_long_name(&records, "path", member.name);
    add_long_name(&records, "linkpath", member.link);
    if (records.size) {
        add_block(out, (struct tar_member){ "PaxHeader", "", 'x', 0644, records.size, 0 });
        buffer_add(out, records.data, records.size);
        tar_header_add_padding(out, records.size);
    }
    add_block(out, member);
}
