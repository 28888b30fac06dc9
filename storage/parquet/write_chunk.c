/* Pages are of version 1, and hold plain values, codes in a dictionary, or one of the delta encodings. */
#include "storage/parquet/write_chunk.h"

#include "core/bits.h"
#include "core/interrupt.h"
#include "storage/parquet/write_deltas.h"
#include "storage/parquet/write_dictionary.h"

#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <strings.h>

enum {
    PAGE_ROWS = 16384,
    PAGE_BYTES = 1 << 20,
    LARGEST_PAGE_BYTES = 1 << 30,
    LEVELS_SLACK_BYTES = 32,
    HASHES_AT_ONCE = 256,
    LONGEST_FILTERED_STRINGS = 128, /* On average. Nobody looks for longer ones by equality. */
};

typedef struct {
    wn_arena *scratch, *page_arena;
    wn_parquet_codec_id codec;
    wn_parquet_values values;
    size_t plain_bytes; /* Of the values, when they are not coded. */
    wn_parquet_coded coded;
    const wn_parquet_values *distinct; /* The entries if there are any, or else the values. */
    uint32_t *page_of_code, *codes_in_page;
    wn_parquet_column_index index;
    WN_LIST(uint32_t) extremes; /* Of the pages, as indexes into `distinct`. */
    wn_parquet_encoded_chunk *chunk;
} chunk_writer;

winnow_status wn_parquet_find_codec(const char *name, wn_parquet_codec_id *codec, winnow_error *err) {
    static const struct {
        const char *name;
        wn_parquet_codec_id codec;
    } names[] = {{"snappy", WN_CODEC_SNAPPY},
                 {"zstd", WN_CODEC_ZSTD},
                 {"gzip", WN_CODEC_GZIP},
                 {"lz4", WN_CODEC_LZ4_RAW},
                 {"lz4_raw", WN_CODEC_LZ4_RAW},
                 {"none", WN_CODEC_UNCOMPRESSED},
                 {"uncompressed", WN_CODEC_UNCOMPRESSED}};
    for (size_t i = 0; i < WN_COUNT_OF(names); i++) {
        *codec = names[i].codec;
        if (!name || strcasecmp(name, names[i].name) == 0) return WINNOW_OK;
    }
    return wn_fail(err, "22023", WN_NO_POSITION, "COPY compression must be 'snappy', 'zstd', 'gzip', 'lz4' or 'none'");
}

static winnow_status compress(wn_arena *arena, wn_parquet_codec_id codec, wn_text input, wn_text *output,
                              winnow_error *err) {
    if (codec != WN_CODEC_SNAPPY && codec != WN_CODEC_LZ4_RAW) {
        const wn_stream_compression frame = codec == WN_CODEC_ZSTD   ? WN_COMPRESSION_ZSTD
                                            : codec == WN_CODEC_GZIP ? WN_COMPRESSION_GZIP
                                                                     : WN_COMPRESSION_NONE;
        return wn_compress_frame(arena, frame, input, output, err);
    }
    size_t size = WN_MAX(snappy_max_compressed_length(input.size), (size_t)LZ4_compressBound((int)input.size));
    char *bytes;
    WN_TRY_ALLOC(bytes, wn_arena_alloc_bytes(arena, size), err);
    if (codec == WN_CODEC_LZ4_RAW) size = (size_t)LZ4_compress_default(input.data, bytes, (int)input.size, (int)size);
    else if (snappy_compress(input.data, input.size, bytes, &size) != SNAPPY_OK) size = 0;
    *output = (wn_text){bytes, size};
    return size ? WINNOW_OK : wn_fail_memory(err);
}

static winnow_status allocate_page(chunk_writer *self, size_t size_bytes, uint8_t **page, winnow_error *err) {
    if (size_bytes > LARGEST_PAGE_BYTES)
        return wn_fail(err, "54000", WN_NO_POSITION, "values are too long for a Parquet page");
    WN_TRY(wn_check_interrupt(err));
    wn_arena_reset(self->page_arena);
    WN_NEW_RAW(*page, size_bytes + WN_PARQUET_CODES_SLACK_BYTES + WN_PARQUET_DELTAS_SLACK_BYTES, self->page_arena, err);
    return WINNOW_OK;
}

static winnow_status add_page(chunk_writer *self, wn_parquet_page_header header, const uint8_t *start,
                              const uint8_t *end, winnow_error *err) {
    wn_buffer *pages = &self->chunk->pages;
    const size_t offset = pages->size_bytes;
    wn_text body;
    WN_TRY(compress(self->page_arena, self->codec, (wn_text){(const char *)start, (size_t)(end - start)}, &body, err));
    header.present |= WN_THRIFT_FIELD(WN_PAGE_CRC);
    header.crc = (int32_t)libdeflate_crc32(0, body.data, body.size);
    header.uncompressed_page_size = (int32_t)(end - start);
    header.compressed_page_size = (int32_t)body.size;
    WN_TRY(wn_thrift_write(pages, &wn_parquet_page_header_thrift, &header, err));
    self->chunk->metadata.total_uncompressed_size += (int64_t)(pages->size_bytes - offset) + (end - start);
    return wn_buffer_add_bytes(pages, body.data, body.size, err);
}

static winnow_status add_dictionary_page(chunk_writer *self, winnow_error *err) {
    const wn_parquet_values *entries = &self->coded.entries;
    const wn_parquet_page_header header = {WN_THRIFT_FIELD(WN_PAGE_DICTIONARY), WN_PARQUET_DICTIONARY_PAGE,
                                           .dictionary = {0, (int32_t)entries->value_count, WN_PARQUET_PLAIN}};
    uint8_t *page;
    WN_NEW(self->page_of_code, entries->value_count, self->scratch, err);
    WN_NEW_RAW(self->codes_in_page, (size_t)entries->value_count + 1, self->scratch, err);
    WN_TRY(allocate_page(self, wn_parquet_plain_bytes(entries, 0, entries->value_count), &page, err));
    return add_page(self, header, page, wn_parquet_write_plain(entries, 0, entries->value_count, page), err);
}

/* A page starts at a multiple of eight rows. */
typedef struct {
    uint32_t first_row, row_count, first_value, value_count;
    size_t plain_bytes;
} page_span;

static page_span next_span(const chunk_writer *self, page_span previous) {
    const wn_parquet_values *values = &self->values;
    page_span span = {previous.first_row + previous.row_count,
                      .first_value = previous.first_value + previous.value_count};
    const uint32_t most_rows = WN_MIN(values->row_count - span.first_row, PAGE_ROWS);
    if (self->coded.codes || values->width) {
        span.row_count = span.value_count = most_rows;
        if (values->validity)
            span.value_count -= (uint32_t)wn_bits_count_clear(values->validity + span.first_row / 64, most_rows);
        span.plain_bytes = (size_t)span.value_count * (self->coded.codes ? sizeof(uint32_t) : values->width);
    }
    while (span.row_count < most_rows && span.plain_bytes < PAGE_BYTES) {
        uint32_t count = WN_MIN(most_rows - span.row_count, 8);
        const uint32_t byte = (span.first_row + span.row_count) / 8;
        const uint32_t first = span.first_value + span.value_count;
        span.row_count += count;
        if (values->validity) count = (uint32_t)__builtin_popcount(((const uint8_t *)values->validity)[byte]);
        span.value_count += count;
        span.plain_bytes += wn_parquet_plain_bytes(values, first, first + count);
    }
    return span;
}

static uint8_t *write_levels(const wn_parquet_values *values, page_span span, uint8_t *start) {
    uint8_t *out = start + sizeof(uint32_t);
    if (span.value_count == span.row_count || !span.value_count) {
        out = wn_parquet_write_run_head(span.row_count, false, out);
        *out++ = span.value_count != 0;
    } else {
        const uint32_t groups = (span.row_count + 7) / 8;
        out = mempcpy(wn_parquet_write_run_head(groups, true, out),
                      (const uint8_t *)values->validity + span.first_row / 8, groups);
    }
    memcpy(start, &(uint32_t){(uint32_t)(out - start) - (uint32_t)sizeof(uint32_t)}, sizeof(uint32_t));
    return out;
}

/* Each string of a dictionary that the page uses is compared once. NaNs must be counted one by one. */
static wn_parquet_extremes find_page_extremes(chunk_writer *self, page_span span) {
    const uint32_t end = span.first_value + span.value_count;
    const uint32_t *codes = self->coded.codes;
    if (!codes || wn_type_is_float(self->values.type))
        return wn_parquet_find_extremes(self->distinct, codes, span.first_value, end);
    if (self->values.words && span.value_count) {
        const wn_parquet_extremes found = wn_parquet_find_extremes(&self->values, NULL, span.first_value, end);
        return (wn_parquet_extremes){true, codes[found.least], codes[found.greatest]};
    }
    const uint32_t page = span.first_row + 1;
    const uint32_t entry_count = self->distinct->value_count;
    uint32_t count = 0;
    for (uint32_t i = span.first_value; i < end && count < entry_count; i++) {
        self->codes_in_page[count] = codes[i];
        count += self->page_of_code[codes[i]] != page;
        self->page_of_code[codes[i]] = page;
    }
    return wn_parquet_find_extremes(self->distinct, self->codes_in_page, 0, count);
}

static winnow_status index_page(chunk_writer *self, page_span span, size_t offset, winnow_error *err) {
    wn_parquet_encoded_chunk *chunk = self->chunk;
    wn_arena *scratch = self->scratch;
    const wn_parquet_extremes extremes = find_page_extremes(self, span);
    wn_parquet_statistics bounds = {.min_value = {"", 0}, .max_value = {"", 0}};
    if (extremes.is_known) {
        WN_TRY(wn_parquet_set_bounds(scratch, self->distinct, extremes, &bounds, err));
        WN_PUSH(self->extremes, scratch, err, extremes.least);
        WN_PUSH(self->extremes, scratch, err, extremes.greatest);
    }
    chunk->metadata.statistics.nan_count += extremes.nan_count;
    WN_PUSH(self->index.null_pages, scratch, err, !span.value_count);
    WN_PUSH(self->index.min_values, scratch, err, bounds.min_value);
    WN_PUSH(self->index.max_values, scratch, err, bounds.max_value);
    WN_PUSH(self->index.null_counts, scratch, err, span.row_count - span.value_count);
    WN_PUSH(self->index.nan_counts, scratch, err, extremes.nan_count);
    WN_PUSH(
        chunk->offset_index.page_locations, chunk->pages.arena, err,
        (wn_parquet_page_location){0, (int32_t)(chunk->pages.size_bytes - offset), (int64_t)offset, span.first_row});
    return WINNOW_OK;
}

static winnow_status add_data_page(chunk_writer *self, page_span span, winnow_error *err) {
    const wn_parquet_coded *coded = &self->coded;
    const wn_parquet_page_header header = {
        WN_THRIFT_FIELD(WN_PAGE_DATA), WN_PARQUET_DATA_PAGE,
        .data = {0, (int32_t)span.row_count, self->chunk->encoding, WN_PARQUET_RLE, WN_PARQUET_RLE}};
    const size_t offset = self->chunk->pages.size_bytes;
    uint8_t *page;
    WN_TRY(allocate_page(self, span.plain_bytes + span.row_count / 8 + LEVELS_SLACK_BYTES, &page, err));
    uint8_t *out = write_levels(&self->values, span, page);
    if (coded->codes) {
        *out++ = (uint8_t)coded->code_bits;
        out = wn_parquet_write_codes(coded->codes + span.first_value, span.value_count, coded->code_bits, out);
    } else if (self->chunk->encoding == WN_PARQUET_DELTA_BINARY_PACKED) {
        out = wn_parquet_write_deltas(self->values.words + span.first_value, span.value_count, out);
    } else if (self->chunk->encoding == WN_PARQUET_DELTA_LENGTH_BYTE_ARRAY) {
        int64_t *lengths;
        WN_NEW_RAW(lengths, span.value_count, self->page_arena, err);
        out = wn_parquet_write_delta_lengths(self->values.strings + span.first_value, span.value_count, lengths, out);
    } else {
        out = wn_parquet_write_plain(&self->values, span.first_value, span.first_value + span.value_count, out);
    }
    WN_TRY(add_page(self, header, page, out, err));
    return index_page(self, span, offset, err);
}

/* Bounds leave NaN out, and readers that do not know of nan_count would lose its rows: such a chunk gets none. */
static winnow_status describe(chunk_writer *self, winnow_error *err) {
    wn_parquet_encoded_chunk *chunk = self->chunk;
    wn_parquet_statistics *statistics = &chunk->metadata.statistics;
    const bool is_float = wn_type_is_float(self->values.type);
    statistics->present =
        WN_THRIFT_FIELD(WN_STATISTIC_NULL_COUNT) | (is_float ? WN_THRIFT_FIELD(WN_STATISTIC_NAN_COUNT) : 0);
    statistics->null_count = self->values.row_count - self->values.value_count;
    if (self->coded.codes) {
        statistics->present |= WN_THRIFT_FIELD(WN_STATISTIC_DISTINCT_COUNT);
        statistics->distinct_count = self->distinct->value_count;
    }
    if (statistics->nan_count || self->values.type.id == WINNOW_INTERVAL) return WINNOW_OK;
    const wn_parquet_extremes extremes =
        wn_parquet_find_extremes(self->distinct, self->extremes.items, 0, self->extremes.count);
    if (extremes.is_known) WN_TRY(wn_parquet_set_bounds(chunk->pages.arena, self->distinct, extremes, statistics, err));
    self->index.present =
        WN_THRIFT_FIELD(WN_COLUMN_INDEX_NULL_COUNTS) | (is_float ? WN_THRIFT_FIELD(WN_COLUMN_INDEX_NAN_COUNTS) : 0);
    return wn_thrift_write(&chunk->column_index, &wn_parquet_column_index_thrift, &self->index, err);
}

/* A word that repeats the one before it counts for nothing. */
static uint32_t most_distinct(const wn_parquet_values *values) {
    uint32_t count = values->value_count;
    for (uint32_t i = 1; values->words && i < values->value_count; i++)
        count -= values->words[i] == values->words[i - 1];
    return count;
}

static winnow_status add_bloom_filter(chunk_writer *self, winnow_error *err) {
    const wn_parquet_values *values = self->distinct;
    const uint32_t count = values->value_count;
    if (!count || values->physical == WN_PARQUET_BOOLEAN || values->type.id == WINNOW_INTERVAL ||
        (!self->coded.codes && self->plain_bytes / count > LONGEST_FILTERED_STRINGS))
        return WINNOW_OK;
    wn_parquet_bloom bloom = {.block_count = wn_parquet_bloom_blocks_for(most_distinct(values))};
    const size_t size_bytes = (size_t)bloom.block_count * WN_PARQUET_BLOOM_BLOCK_BYTES;
    WN_NEW(bloom.words, size_bytes / sizeof *bloom.words, self->scratch, err);
    for (uint32_t first = 0; first < count; first += HASHES_AT_ONCE) {
        uint64_t hashes[HASHES_AT_ONCE]; /* Inserted together, so that their cache misses overlap. */
        const uint32_t taken = WN_MIN(count - first, HASHES_AT_ONCE);
        if (values->words) values->kernels->hash_words(values->words + first, values->width, taken, hashes);
        for (uint32_t i = 0; !values->words && i < taken; i++)
            hashes[i] = wn_parquet_bloom_hash(values->strings[first + i].data, values->strings[first + i].size);
        values->kernels->insert_hashes(bloom, hashes, taken);
    }
    if (wn_type_is_float(values->type)) { /* A reader may look for either zero. */
        const int64_t zeros[] = {values->width == sizeof(float) ? INT32_MIN : INT64_MIN, 0};
        for (size_t i = 0; i < WN_COUNT_OF(zeros); i++)
            wn_parquet_bloom_insert(bloom, wn_parquet_bloom_hash(&zeros[i], values->width));
    }
    const wn_parquet_bloom_header header = {0, (int32_t)size_bytes, WN_BLOOM_SPLIT_BLOCK, WN_BLOOM_XXHASH,
                                            WN_BLOOM_UNCOMPRESSED};
    WN_TRY(wn_thrift_write(&self->chunk->bloom_filter, &wn_parquet_bloom_header_thrift, &header, err));
    return wn_buffer_add_bytes(&self->chunk->bloom_filter, bloom.words, size_bytes, err);
}

winnow_status wn_parquet_encode_chunk(wn_arena *arena, wn_parquet_chunk_options options, const wn_export_column *column,
                                      const wn_export_segment *segment, wn_parquet_encoded_chunk *chunk,
                                      winnow_error *err) {
    chunk_writer self = {.codec = options.codec, .chunk = chunk};
    *chunk = (wn_parquet_encoded_chunk){{arena}, {arena}, {arena}};
    WN_TRY(wn_arena_create_child(arena, &self.scratch, err));
    WN_TRY(wn_arena_create_child(self.scratch, &self.page_arena, err));
    WN_TRY(wn_parquet_values_gather(self.scratch, options.kernels, column, segment, &self.values, err));
    if (!wn_parquet_values_rise(&self.values))
        WN_TRY(wn_parquet_try_dictionary(self.scratch, &self.values, &self.coded, err));
    chunk->has_dictionary = self.coded.codes;
    chunk->encoding = chunk->has_dictionary ? WN_PARQUET_RLE_DICTIONARY : wn_parquet_direct_encoding(&self.values);
    self.distinct = chunk->has_dictionary ? &self.coded.entries : &self.values;
    if (chunk->has_dictionary) WN_TRY(add_dictionary_page(&self, err));
    else self.plain_bytes = wn_parquet_plain_bytes(&self.values, 0, self.values.value_count);
    wn_parquet_column_metadata *metadata = &chunk->metadata;
    metadata->data_page_offset = (int64_t)chunk->pages.size_bytes;
    /* Growing would copy the pages, and room that stays unused is never touched. */
    const size_t expected_bytes =
        chunk->has_dictionary ? (size_t)self.values.value_count * self.coded.code_bits / 8 : self.plain_bytes;
    if (!wn_buffer_reserve(&chunk->pages, expected_bytes + expected_bytes / 16)) return wn_fail_memory(err);
    for (page_span span = {0}; (span = next_span(&self, span)).row_count;) WN_TRY(add_data_page(&self, span, err));
    metadata->type = (int32_t)self.values.physical;
    metadata->codec = (int32_t)options.codec;
    metadata->num_values = segment->count;
    metadata->total_compressed_size = (int64_t)chunk->pages.size_bytes;
    WN_TRY(describe(&self, err));
    /* One NaN may be spelled in many ways, of which a reader would try one. */
    if (options.has_bloom_filters && !metadata->statistics.nan_count) WN_TRY(add_bloom_filter(&self, err));
    wn_arena_reset(self.scratch);
    return WINNOW_OK;
}
