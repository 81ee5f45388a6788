#include "formats/compress.h"

#include <libdeflate.h>
#include <zstd.h>

#include "parallel/ordered_blocks.h"

enum {
    GZIP_LEVEL = 5,
    GZIP_MEMBER_BYTES = 1 << 20,
    ZSTD_BLOCK_LEVEL = 6,
    ZSTD_STREAM_LEVEL = 3,
    /* GPU libraries repeat themselves far apart. This is the largest window that zstd decodes
     * without an option. */
    ZSTD_WINDOW_BITS = 27,
    ZSTD_JOB_BYTES = 8 << 20,
    ZSTD_JOBS_LIMIT = 6
};

static void deflate_whole(bool as_gzip, struct bytes in, struct buffer *out)
{
    struct libdeflate_compressor *compressor =
        memory_check(libdeflate_alloc_compressor(GZIP_LEVEL));
    size_t room = libdeflate_gzip_compress_bound(compressor, in.size);
    char *at = buffer_reserve(out, room);
    out->size += as_gzip ? libdeflate_gzip_compress(compressor, in.data, in.size, at, room)
                         : libdeflate_zlib_compress(compressor, in.data, in.size, at, room);
    libdeflate_free_compressor(compressor);
}

void compress_block(enum compression kind, struct bytes in, struct buffer *out)
{
    if (kind != COMPRESSION_ZSTD) {
        deflate_whole(false, in, out);
        return;
    }
    /* zlib's framing always has a checksum, and zstd's only on request. */
    ZSTD_CCtx *encoder = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, ZSTD_BLOCK_LEVEL);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(in.size);
    size_t size = ZSTD_compress2(encoder, buffer_reserve(out, room), room, in.data, in.size);
    ZSTD_freeCCtx(encoder);
    /* With that much room, only memory can be lacking. */
    memory_check(ZSTD_isError(size) ? NULL : out);
    out->size += size;
}

bool compress_undo_block(enum compression kind, struct bytes in, size_t limit_bytes,
                         struct buffer *out)
{
    char *at = buffer_reserve(out, limit_bytes);
    size_t size = 0;
    bool is_sound = false;
    if (kind == COMPRESSION_ZSTD) {
        size = ZSTD_decompress(at, limit_bytes, in.data, in.size);
        is_sound = !ZSTD_isError(size);
    } else {
        struct libdeflate_decompressor *decoder = memory_check(libdeflate_alloc_decompressor());
        is_sound = libdeflate_zlib_decompress(decoder, in.data, in.size, at, limit_bytes, &size) ==
                   LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(decoder);
    }
    out->size += is_sound ? size : 0;
    return is_sound;
}

struct members {
    struct stream in;
    struct sink *out;
};

static int fill_member(void *context, struct block *block, struct error *err)
{
    const struct members *members = context;
    ssize_t got = stream_fill(members->in, buffer_reserve(&block->in, GZIP_MEMBER_BYTES),
                              GZIP_MEMBER_BYTES, err);
    block->in.size = got > 0 ? (size_t)got : 0;
    return got < 0 ? -1 : got > 0;
}

static void deflate_member(void *context, struct block *block)
{
    (void)context;
    deflate_whole(true, (struct bytes){ block->in.data, block->in.size }, &block->out);
}

static int write_member(void *context, struct block *block, struct error *err)
{
    return sink_write(((struct members *)context)->out, block->out.data, block->out.size, err);
}

static int pump_zstd(ZSTD_CCtx *encoder, struct stream in, struct sink *out, struct error *err)
{
    auto_free char *plain = memory_check(malloc(STREAM_CHUNK_BYTES));
    auto_free char *packed = memory_check(malloc(STREAM_CHUNK_BYTES));
    for (ssize_t got = 1; got > 0;) {
        got = stream_fill(in, plain, STREAM_CHUNK_BYTES, err);
        if (got < 0)
            return -1;
        ZSTD_inBuffer input = { plain, (size_t)got, 0 };
        for (size_t left = 1; got ? input.pos < input.size : left > 0;) {
            ZSTD_outBuffer output = { packed, STREAM_CHUNK_BYTES, 0 };
            left =
                ZSTD_compressStream2(encoder, &output, &input, got ? ZSTD_e_continue : ZSTD_e_end);
            if (ZSTD_isError(left))
                return error_set(err, "zstd failed: %s", ZSTD_getErrorName(left));
            if (sink_write(out, packed, output.pos, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Returns NULL if the workers cannot be started. */
static ZSTD_CCtx *start_zstd(int workers)
{
    ZSTD_CCtx *encoder = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, ZSTD_STREAM_LEVEL);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_windowLog, ZSTD_WINDOW_BITS);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_nbWorkers, workers);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_jobSize, ZSTD_JOB_BYTES);
    if (workers == 0 || !ZSTD_isError(ZSTD_compressStream2(encoder, &(ZSTD_outBuffer){ 0 },
                                                           &(ZSTD_inBuffer){ 0 }, ZSTD_e_continue)))
        return encoder;
    ZSTD_freeCCtx(encoder);
    return NULL;
}

static int write_zstd(size_t jobs, struct stream in, struct sink *out, struct error *err)
{
    int workers = jobs < ZSTD_JOBS_LIMIT ? (int)jobs : ZSTD_JOBS_LIMIT;
    ZSTD_CCtx *encoder = NULL;
    while (!(encoder = start_zstd(workers)))
        workers--;
    /* Any number of workers gives the same bytes, but none at all gives others. */
    if (workers == 0)
        log_warning("no thread can be started here (see 'ulimit -u'), so this file's bytes differ "
                    "from those of other exports. Its content is the same");
    int result = pump_zstd(encoder, in, out, err);
    ZSTD_freeCCtx(encoder);
    return result;
}

int compress_stream(enum compression kind, size_t jobs, struct stream in, struct sink *out,
                    struct error *err)
{
    if (kind == COMPRESSION_NONE)
        return sink_copy(out, in, err);
    if (kind == COMPRESSION_ZSTD)
        return write_zstd(jobs, in, out, err);
    /* A gzip file may be a run of members, each compressed on its own. */
    struct members members = { in, out };
    return ordered_blocks_run(
        jobs, (struct block_steps){ fill_member, deflate_member, write_member, &members }, err);
}
