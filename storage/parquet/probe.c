/* A dictionary is made into a roomy Bloom filter of our own hashes, so that each question costs the same. A filter that
 * cannot be read rules nothing out. */
#include "storage/parquet/probe.h"

#include "core/order.h"
#include "storage/parquet/bloom.h"
#include "storage/parquet/page.h"

enum { MAX_HEADER_BYTES = 64, DICTIONARY_ROOM = 2 };

typedef struct {
    wn_parquet_bloom bloom; /* Of no blocks when there is none. */
    bool is_of_dictionary;
} filter;

static winnow_status read_bloom(const wn_part_making *making, const wn_parquet_chunk *chunk, filter *made) {
    wn_parquet_input *input;
    wn_text bytes;
    wn_parquet_bloom_header header;
    size_t used_bytes;
    WN_TRY(wn_parquet_input_open(making->scratch, chunk->file, &input, making->err));
    WN_TRY(wn_parquet_read(input,
                           (wn_file_span){chunk->bloom.offset, WN_MIN(chunk->bloom.size_bytes, MAX_HEADER_BYTES)},
                           &bytes, making->err));
    WN_TRY(wn_thrift_read(making->scratch, &wn_parquet_bloom_header_thrift, bytes, &header, &used_bytes, making->err));
    if (!used_bytes || header.algorithm != WN_BLOOM_SPLIT_BLOCK || header.hash != WN_BLOOM_XXHASH ||
        header.compression != WN_BLOOM_UNCOMPRESSED || header.num_bytes % WN_PARQUET_BLOOM_BLOCK_BYTES)
        return WINNOW_OK;
    WN_TRY(wn_parquet_read(input, (wn_file_span){chunk->bloom.offset + used_bytes, (uint32_t)header.num_bytes}, &bytes,
                           making->err));
    WN_ATTACH(made->bloom.words, bytes.size / sizeof(uint32_t), making);
    memcpy(made->bloom.words, bytes.data, bytes.size);
    made->bloom.block_count = (uint32_t)(bytes.size / WN_PARQUET_BLOOM_BLOCK_BYTES);
    return WINNOW_OK;
}

static winnow_status hash_entries(const wn_part_making *making, const wn_parquet_page *dictionary, filter *made) {
    const uint32_t block_count = wn_parquet_bloom_blocks_for((uint64_t)dictionary->row_count * DICTIONARY_ROOM);
    const size_t size_bytes = (size_t)block_count * WN_PARQUET_BLOOM_BLOCK_BYTES;
    uint32_t *words;
    WN_ATTACH(words, size_bytes / sizeof *words, making);
    *made = (filter){{memset(words, 0, size_bytes), block_count}, true};
    for (uint32_t i = 0; i < dictionary->row_count; i++)
        wn_parquet_bloom_insert(made->bloom, wn_value_hash(dictionary->layout, wn_parquet_page_value(dictionary, i)));
    return WINNOW_OK;
}

static winnow_status read_dictionary(const wn_part_making *making, const wn_parquet_chunk *chunk, filter *made) {
    wn_cached *dictionary;
    WN_TRY(wn_parquet_get_whole_dictionary(chunk, &dictionary, making->err));
    const winnow_status status = dictionary ? hash_entries(making, wn_part_value(dictionary), made) : WINNOW_OK;
    wn_part_release(chunk->file->home, &dictionary);
    return status;
}

static winnow_status make_filter(const wn_part_making *making, const void *context, void *value) {
    const wn_parquet_chunk *chunk = context;
    return chunk->bloom.size_bytes ? read_bloom(making, chunk, value) : read_dictionary(making, chunk, value);
}

static bool may_hold(const filter *held, const wn_parquet_type *type, wn_value value) {
    const bool is_text = type->layout == WN_LAYOUT_TEXT;
    if (held->bloom.block_count == 0) return true;
    if (held->is_of_dictionary)
        return wn_parquet_bloom_may_contain(held->bloom,
                                            wn_value_hash(is_text ? WN_LAYOUT_TEXT : WN_LAYOUT_I128, value));
    if (is_text)
        return wn_parquet_bloom_may_contain(held->bloom, wn_parquet_bloom_hash(value.text.data, value.text.size));
    uint8_t stored[WN_PARQUET_MAX_FIXED_BYTES];
    if (!wn_parquet_store_key(type, value.integer, stored)) return true;
    if (wn_parquet_bloom_may_contain(held->bloom, wn_parquet_bloom_hash(stored, type->size_bytes))) return true;
    if (type->layout != WN_LAYOUT_F64 || value.integer != 0) return false;
    stored[type->size_bytes - 1] = 0x80; /* -0 */
    return wn_parquet_bloom_may_contain(held->bloom, wn_parquet_bloom_hash(stored, type->size_bytes));
}

bool wn_parquet_may_hold(const wn_value_probe *probe, wn_value value) {
    static const wn_part_kind kind = {sizeof(filter), make_filter};
    const wn_parquet_chunk *chunk = (const wn_parquet_chunk *)probe;
    wn_cached *part;
    winnow_error ignored;
    if (wn_part_get(chunk->file->home, wn_parquet_part_key(chunk, WN_PART_PROBE), &kind, chunk, &part, &ignored) !=
        WINNOW_OK)
        return true;
    const bool answer = may_hold(wn_part_value(part), &chunk->field->type, value);
    wn_part_release(chunk->file->home, &part);
    return answer;
}
