/* Each codec is a call to its library, and the framing that Parquet's writers put around it. */
#include "storage/parquet/codecs.h"

#include "storage/parquet/cursor.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

static bool copy(wn_text in, char *out, size_t out_bytes) {
    if (in.size != out_bytes) return false;
    memcpy(out, in.data, out_bytes);
    return true;
}

/* Debian's libsnappy 1.1.9 calls memmove for every few bytes that it decodes. The port of Snappy in librdkafka's
 * archive does not, and takes little over half the time. It has no installed header. It checks the stream, writes as
 * many bytes as the stream announces, and gives 0 on success. */
int rd_kafka_snappy_uncompress(const char *compressed, size_t compressed_bytes, char *out);

static bool from_snappy(wn_text in, char *out, size_t out_bytes) {
    size_t announced_bytes;
    return snappy_uncompressed_length(in.data, in.size, &announced_bytes) == SNAPPY_OK &&
           announced_bytes == out_bytes && rd_kafka_snappy_uncompress(in.data, in.size, out) == 0;
}

/* A page may have several members. */
static bool from_gzip(wn_text in, char *out, size_t out_bytes) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    size_t written = 0;
    for (size_t used, made; state && written < out_bytes; written += made) {
        if (libdeflate_gzip_decompress_ex(state, in.data, in.size, out + written, out_bytes - written, &used, &made))
            break;
        in = (wn_text){in.data + used, in.size - used};
    }
    libdeflate_free_decompressor(state);
    return written == out_bytes;
}

static bool from_brotli(wn_text in, char *out, size_t out_bytes) {
    size_t written = out_bytes;
    return BrotliDecoderDecompress(in.size, (const uint8_t *)in.data, &written, (uint8_t *)out) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           written == out_bytes;
}

static bool from_zstd(wn_text in, char *out, size_t out_bytes) {
    return ZSTD_decompress(out, out_bytes, in.data, in.size) == out_bytes;
}

static bool from_lz4_raw(wn_text in, char *out, size_t out_bytes) {
    return LZ4_decompress_safe(in.data, out, (int)in.size, (int)out_bytes) == (int)out_bytes;
}

static uint32_t big_endian_size(wn_byte_cursor *in) { return __builtin_bswap32((uint32_t)wn_cursor_number(in, 4)); }

/* Frames, each of its whole size and then blocks, each after its compressed size. */
static bool from_hadoop_lz4(wn_byte_cursor in, char *out, size_t out_bytes) {
    while (wn_cursor_left(&in)) {
        size_t frame_bytes = big_endian_size(&in);
        if (frame_bytes > out_bytes) return false;
        out_bytes -= frame_bytes;
        while (frame_bytes) {
            const wn_byte_cursor block = wn_cursor_split(&in, big_endian_size(&in));
            const int made =
                LZ4_decompress_safe((const char *)block.next, out, (int)wn_cursor_left(&block), (int)frame_bytes);
            if (made <= 0) return false;
            out += made;
            frame_bytes -= (size_t)made;
        }
    }
    return out_bytes == 0 && !in.is_broken;
}

/* Writers disagreed on what this codec meant. */
static bool from_lz4(wn_text in, char *out, size_t out_bytes) {
    return from_hadoop_lz4(wn_cursor_over(in.data, in.size), out, out_bytes) || from_lz4_raw(in, out, out_bytes);
}

const wn_parquet_codec wn_parquet_codecs[WN_CODEC_COUNT] = {
    [WN_CODEC_UNCOMPRESSED] = {"uncompressed", copy},
    [WN_CODEC_SNAPPY] = {"snappy", from_snappy},
    [WN_CODEC_GZIP] = {"gzip", from_gzip},
    [WN_CODEC_LZO] = {"lzo"}, /* Its library is under the GPL. */
    [WN_CODEC_BROTLI] = {"brotli", from_brotli},
    [WN_CODEC_LZ4] = {"lz4", from_lz4},
    [WN_CODEC_ZSTD] = {"zstd", from_zstd},
    [WN_CODEC_LZ4_RAW] = {"lz4_raw", from_lz4_raw},
};
