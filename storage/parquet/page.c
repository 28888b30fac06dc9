/* Reads a page, checks and decompresses it, takes its NULLs and its values, and packs the rows. */
#include "storage/parquet/page.h"

#include <libdeflate.h>

/* A page that claims to be larger than this must have the footer's word for it too. */
enum { TRUSTED_PAGE_BYTES = 16 << 20 };

#define WITHOUT_STATISTICS "; read_parquet(..., use_statistics => false) reads it anyway"

typedef struct {
    const wn_parquet_chunk *chunk;
    const wn_parquet_directory *directory;
    uint32_t number;
} page_request;

typedef struct {
    wn_page_decoder decoder;
    const wn_parquet_chunk *chunk;
    winnow_error *err;
    wn_parquet_page_header header;
    wn_byte_cursor stored; /* What follows the header. */
    wn_parquet_page *page;
    uint32_t value_count; /* Of rows that are not NULL. */
} page_maker;

static winnow_status start(const wn_part_making *making, const wn_parquet_chunk *chunk, wn_file_span span,
                           wn_parquet_page *page, page_maker *m) {
    *m =
        (page_maker){{making, chunk, WN_FOR_ISA(wn_parquet_loops, chunk->file->isa)}, chunk, making->err, .page = page};
    wn_parquet_input *input;
    wn_text bytes;
    size_t header_bytes;
    WN_TRY(wn_parquet_input_open(making->scratch, chunk->file, &input, m->err));
    WN_TRY(wn_parquet_read(input, span, &bytes, m->err));
    WN_TRY(wn_thrift_read(making->scratch, &wn_parquet_page_header_thrift, bytes, &m->header, &header_bytes, m->err));
    wn_byte_cursor rest = wn_cursor_over(bytes.data + header_bytes, bytes.size - header_bytes);
    m->stored = wn_cursor_split(&rest, (uint64_t)m->header.compressed_page_size);
    if (!header_bytes || rest.is_broken ||
        (uint64_t)m->header.uncompressed_page_size > WN_MAX(chunk->uncompressed_bytes, TRUSTED_PAGE_BYTES))
        return wn_fail_damaged_chunk(chunk, m->err, "a malformed page header");
    if (WN_HAS(m->header, WN_PAGE_CRC) &&
        libdeflate_crc32(0, m->stored.next, wn_cursor_left(&m->stored)) != (uint32_t)m->header.crc)
        return wn_fail_damaged_chunk(chunk, m->err, "a page whose checksum is wrong");
    return WINNOW_OK;
}

/* The rest of the stored bytes become the decoder's input. Nothing at all may stand for an empty stream. */
static winnow_status decompress(page_maker *m, wn_parquet_codec_id codec, size_t size_bytes, int32_t encoding) {
    const wn_text stored = {(const char *)m->stored.next, wn_cursor_left(&m->stored)};
    const bool is_kept = wn_parquet_borrows_input(&m->chunk->field->type, encoding);
    m->decoder.in = m->stored;
    if (codec == WN_CODEC_UNCOMPRESSED || stored.size == 0) size_bytes = stored.size;
    if (codec == WN_CODEC_UNCOMPRESSED && !is_kept) return WINNOW_OK;
    char *bytes;
    if (is_kept) WN_ATTACH(bytes, size_bytes, m->decoder.making);
    else WN_TRY(wn_page_scratch(&m->decoder, size_bytes, 1, (void **)&bytes));
    m->decoder.in = wn_cursor_over(bytes, size_bytes);
    if (size_bytes == 0 || wn_parquet_codecs[codec].decompress(stored, bytes, size_bytes)) return WINNOW_OK;
    return wn_fail_damaged_chunk(m->chunk, m->err, "a page that does not decompress");
}

/* The deprecated encoding, which starts at each byte's highest bit. */
static uint32_t decode_reversed_bits(const uint8_t *bytes, uint32_t count, uint64_t *bits) {
    uint32_t set_count = 0;
    for (uint32_t row = 0; row < count; row++) {
        const uint32_t bit = bytes[row / 8] >> (7 - row % 8) & 1;
        bits[row / 64] |= (uint64_t)bit << row % 64;
        set_count += bit;
    }
    return set_count;
}

static winnow_status read_levels(page_maker *m, wn_byte_cursor levels, int32_t encoding) {
    wn_parquet_page *page = m->page;
    const size_t word_count = page->row_count / 64 + 2;
    uint64_t *bits;
    WN_NEW(bits, word_count, m->decoder.making->scratch, m->err);
    if (encoding == WN_PARQUET_RLE) m->value_count = m->decoder.kernels->decode_bits(&levels, page->row_count, bits);
    else if (encoding == WN_PARQUET_BIT_PACKED && !levels.is_broken)
        m->value_count = decode_reversed_bits(levels.next, page->row_count, bits);
    else wn_cursor_break(&levels);
    if (levels.is_broken) return wn_fail_damaged_chunk(m->chunk, m->err, "a page with malformed definition levels");
    if (m->value_count == page->row_count || m->value_count == 0) return WINNOW_OK;
    uint64_t *validity;
    WN_ATTACH(validity, word_count, m->decoder.making);
    page->validity = memcpy(validity, bits, word_count * sizeof *bits);
    return WINNOW_OK;
}

static winnow_status unwrap_v1(page_maker *m) {
    const int32_t encoding = m->header.data.definition_level_encoding;
    WN_TRY(decompress(m, m->chunk->codec, (size_t)m->header.uncompressed_page_size, m->header.data.encoding));
    if (!m->chunk->field->is_optional) return WINNOW_OK;
    wn_byte_cursor *in = &m->decoder.in;
    return read_levels(
        m, wn_cursor_split(in, encoding == WN_PARQUET_RLE ? wn_cursor_number(in, 4) : (m->page->row_count + 7) / 8),
        encoding);
}

static winnow_status unwrap_v2(page_maker *m) {
    const wn_parquet_data_page_header_v2 *header = &m->header.data_v2;
    wn_cursor_take(&m->stored, (uint64_t)header->repetition_levels_byte_length);
    const wn_byte_cursor levels = wn_cursor_split(&m->stored, (uint64_t)header->definition_levels_byte_length);
    const int64_t size_bytes = (int64_t)m->header.uncompressed_page_size - header->repetition_levels_byte_length -
                               header->definition_levels_byte_length;
    if (m->stored.is_broken || size_bytes < 0)
        return wn_fail_damaged_chunk(m->chunk, m->err, "a malformed page header");
    if (m->chunk->field->is_optional) WN_TRY(read_levels(m, levels, WN_PARQUET_RLE));
    const bool is_compressed = header->is_compressed || !WN_HAS(*header, WN_DATA_PAGE_V2_IS_COMPRESSED);
    return decompress(m, is_compressed ? m->chunk->codec : WN_CODEC_UNCOMPRESSED, (size_t)size_bytes, header->encoding);
}

static uint32_t value_bytes(wn_layout layout) {
    return (uint32_t)(layout == WN_LAYOUT_TEXT ? sizeof(wn_text_span) : wn_layout_bytes(layout));
}

static winnow_status spread_over_rows(const page_maker *m, wn_layout layout, wn_int128 filler, const void **values) {
    if (!m->page->validity) return WINNOW_OK;
    void *rows;
    WN_TRY(wn_page_scratch(&m->decoder, m->page->row_count, value_bytes(layout), &rows));
    m->decoder.kernels->spread(*values, value_bytes(layout), m->page->validity, m->page->row_count, &filler, rows);
    *values = rows;
    return WINNOW_OK;
}

/* Keeps the rows' values in that layout, which is their own or a narrower one, and zeros after them. */
static winnow_status keep_values(const page_maker *m, wn_layout layout, const void *values, wn_layout kept_layout) {
    wn_parquet_page *page = m->page;
    page->form = WN_PAGE_VALUES;
    page->layout = kept_layout;
    page->size_bytes = value_bytes(kept_layout);
    const size_t size_bytes = (size_t)page->row_count * page->size_bytes;
    uint8_t *kept;
    WN_ATTACH(kept, size_bytes, m->decoder.making);
    if (kept_layout != layout) m->decoder.kernels->narrow(layout, values, page->row_count, 0, page->size_bytes, kept);
    else if (size_bytes) memcpy(kept, values, size_bytes);
    memset(kept + size_bytes, 0, page->size_bytes);
    page->values = kept;
    return WINNOW_OK;
}

static winnow_status attach_numbers(const page_maker *m, wn_page_form form, wn_range range, uint8_t **numbers) {
    wn_parquet_page *page = m->page;
    const wn_uint128 span = wn_range_span(range);
    page->form = form;
    page->base = (int64_t)range.min;
    page->size_bytes = span ? (uint32_t)(32 - __builtin_clz((uint32_t)span) + 7) / 8 : 0;
    WN_ATTACH(*numbers, (size_t)page->row_count * page->size_bytes, m->decoder.making);
    page->values = *numbers;
    return WINNOW_OK;
}

static winnow_status keep_numbers(const page_maker *m, wn_page_form form, wn_layout layout, const void *values,
                                  wn_range range) {
    const wn_parquet_page *page = m->page;
    uint8_t *kept;
    WN_TRY(attach_numbers(m, form, range, &kept));
    if (page->size_bytes)
        m->decoder.kernels->narrow(layout, values, page->row_count, (uint64_t)range.min, page->size_bytes, kept);
    return WINNOW_OK;
}

static winnow_status keep_integers(const page_maker *m, wn_layout layout, const void *values) {
    const wn_parquet_chunk *chunk = m->chunk;
    const wn_range range = m->decoder.kernels->measure(layout, values, m->value_count);
    if (!wn_range_contains(wn_type_range(chunk->field->type.sql), range)) {
        return wn_fail(m->err, wn_type_is_numeric(chunk->field->type.sql) ? "22003" : "22008", WN_NO_POSITION,
                       "column \"%s\" of Parquet file \"%s\" has a value that is out of range for its type",
                       chunk->field->name, chunk->file->path);
    }
    if (!wn_range_contains(chunk->bounds.range, range))
        return wn_fail_damaged_chunk(chunk, m->err, "a value outside its bounds" WITHOUT_STATISTICS);
    WN_TRY(spread_over_rows(m, layout, range.min, &values));
    const wn_layout needed = wn_range_layout(range);
    if (needed == WN_LAYOUT_I128 || wn_range_span(range) > UINT32_MAX) return keep_values(m, layout, values, needed);
    return keep_numbers(m, WN_PAGE_OFFSETS, layout, values, range);
}

static winnow_status fail_indexes(const page_maker *m) {
    return wn_fail_damaged_chunk(m->chunk, m->err, "a page of malformed dictionary indexes");
}

/* Then the page's own range need not be measured. */
static bool has_only_allowed_integers(const wn_parquet_chunk *chunk, const wn_parquet_page *dictionary) {
    return dictionary->layout == WN_LAYOUT_I32 && wn_range_contains(chunk->bounds.range, dictionary->range) &&
           wn_range_contains(wn_type_range(chunk->field->type.sql), dictionary->range);
}

static winnow_status keep_entries(const page_maker *m, const wn_parquet_page *dictionary, const void *indexes) {
    uint8_t *kept;
    WN_TRY(spread_over_rows(m, WN_LAYOUT_I32, 0, &indexes));
    WN_TRY(attach_numbers(m, WN_PAGE_OFFSETS, dictionary->range, &kept));
    return m->decoder.kernels->gather_narrow((const uint32_t *)dictionary->values, dictionary->row_count, indexes,
                                             m->page->row_count, (uint32_t)m->page->base, m->page->size_bytes, kept)
               ? WINNOW_OK
               : fail_indexes(m);
}

static winnow_status decode_indexes(page_maker *m, const wn_parquet_page *dictionary) {
    const wn_parquet_kernels *kernels = m->decoder.kernels;
    wn_byte_cursor *in = &m->decoder.in;
    const uint32_t width = (uint32_t)wn_cursor_number(in, 1);
    void *indexes;
    WN_TRY(wn_page_scratch(&m->decoder, m->value_count, 4, &indexes));
    if (width <= 32) kernels->decode_hybrid(in, width, m->value_count, indexes);
    if (width > 32 || in->is_broken || dictionary->row_count == 0) return fail_indexes(m);
    if (has_only_allowed_integers(m->chunk, dictionary)) return keep_entries(m, dictionary, indexes);
    if (!wn_range_contains((wn_range){0, dictionary->row_count - 1},
                           kernels->measure(WN_LAYOUT_I32, indexes, m->value_count)))
        return fail_indexes(m);
    if (wn_layout_is_integer(dictionary->layout)) {
        void *values = indexes;
        if (dictionary->size_bytes > 4)
            WN_TRY(wn_page_scratch(&m->decoder, m->value_count, dictionary->size_bytes, &values));
        kernels->gather(dictionary->values, dictionary->size_bytes, indexes, m->value_count, values);
        return keep_integers(m, dictionary->layout, values);
    }
    const void *rows = indexes;
    m->page->dictionary_count = dictionary->row_count;
    WN_TRY(spread_over_rows(m, WN_LAYOUT_I32, dictionary->row_count, &rows));
    return keep_numbers(m, WN_PAGE_INDEXES, WN_LAYOUT_I32, rows,
                        (wn_range){0, dictionary->row_count - !m->page->validity});
}

static winnow_status decode_rows(page_maker *m, const wn_parquet_directory *directory, int32_t encoding) {
    if (wn_parquet_is_dictionary_encoding(encoding)) {
        wn_cached *dictionary;
        WN_TRY(wn_parquet_get_dictionary(m->chunk, directory, &dictionary, m->err));
        const winnow_status status = decode_indexes(m, wn_part_value(dictionary));
        wn_part_release(m->chunk->file->home, &dictionary);
        return status;
    }
    if (directory->is_all_coded)
        return wn_fail_damaged_chunk(m->chunk, m->err, "a page in an encoding that the footer does not list");
    const wn_layout layout = m->chunk->field->type.layout;
    const void *values;
    WN_TRY(wn_parquet_decode_values(&m->decoder, encoding, m->value_count, &values, &m->page->text_bytes));
    if (wn_layout_is_integer(layout)) return keep_integers(m, layout, values);
    WN_TRY(spread_over_rows(m, layout, 0, &values));
    return keep_values(m, layout, values, layout);
}

static winnow_status make_page(const wn_part_making *making, const void *context, void *value) {
    const page_request *request = context;
    const wn_parquet_chunk *chunk = request->chunk;
    const wn_parquet_page_place *place = &request->directory->pages[request->number];
    page_maker m;
    WN_TRY(start(making, chunk, place->span, value, &m));
    const bool is_v2 = m.header.type == WN_PARQUET_DATA_PAGE_V2;
    if ((!is_v2 && m.header.type != WN_PARQUET_DATA_PAGE) ||
        (uint32_t)(is_v2 ? m.header.data_v2.num_values : m.header.data.num_values) != place->row_count)
        return wn_fail_damaged_chunk(chunk, m.err, "a page that does not match the offset index");
    m.page->row_count = m.value_count = place->row_count;
    WN_TRY(is_v2 ? unwrap_v2(&m) : unwrap_v1(&m));
    if ((chunk->bounds.nulls == WN_NULLS_NONE && m.value_count < place->row_count) ||
        (chunk->bounds.nulls == WN_NULLS_ALL && m.value_count > 0))
        return wn_fail_damaged_chunk(chunk, m.err, "a wrong count of NULLs" WITHOUT_STATISTICS);
    if (m.value_count == 0) return WINNOW_OK;
    return decode_rows(&m, request->directory, is_v2 ? m.header.data_v2.encoding : m.header.data.encoding);
}

static winnow_status make_dictionary(const wn_part_making *making, const void *context, void *value) {
    const page_request *request = context;
    const wn_parquet_chunk *chunk = request->chunk;
    if (!request->directory->dictionary.size_bytes)
        return wn_fail_damaged_chunk(chunk, making->err, "no dictionary page");
    page_maker m;
    WN_TRY(start(making, chunk, request->directory->dictionary, value, &m));
    const wn_parquet_dictionary_page_header header = m.header.dictionary;
    if (m.header.type != WN_PARQUET_DICTIONARY_PAGE || header.num_values < 0 ||
        (header.encoding != WN_PARQUET_PLAIN && header.encoding != WN_PARQUET_PLAIN_DICTIONARY))
        return wn_fail_damaged_chunk(chunk, m.err, "a malformed dictionary page");
    const uint32_t count = (uint32_t)header.num_values;
    const wn_layout layout = chunk->field->type.layout;
    *m.page = (wn_parquet_page){.row_count = count, .text_bytes = ""};
    if (count == 0) return keep_values(&m, layout, "", layout);
    const void *values;
    WN_TRY(decompress(&m, chunk->codec, (size_t)m.header.uncompressed_page_size, WN_PARQUET_PLAIN));
    WN_TRY(wn_parquet_decode_values(&m.decoder, WN_PARQUET_PLAIN, count, &values, &m.page->text_bytes));
    if (!wn_layout_is_integer(layout)) return keep_values(&m, layout, values, layout);
    m.page->range = m.decoder.kernels->measure(layout, values, count);
    return keep_values(&m, layout, values, wn_range_layout(m.page->range));
}

static const wn_part_kind page_kind = {sizeof(wn_parquet_page), make_page};

winnow_status wn_parquet_get_dictionary(const wn_parquet_chunk *chunk, const wn_parquet_directory *directory,
                                        wn_cached **part, winnow_error *err) {
    static const wn_part_kind kind = {sizeof(wn_parquet_page), make_dictionary};
    return wn_part_get(chunk->file->home, wn_parquet_part_key(chunk, WN_PART_DICTIONARY), &kind,
                       &(page_request){chunk, directory}, part, err);
}

winnow_status wn_parquet_get_whole_dictionary(const wn_parquet_chunk *chunk, wn_cached **part, winnow_error *err) {
    wn_cached *directory;
    *part = NULL;
    WN_TRY(wn_parquet_get_directory(chunk, &directory, err));
    const wn_parquet_directory *pages = wn_part_value(directory);
    const winnow_status status = pages->is_all_coded ? wn_parquet_get_dictionary(chunk, pages, part, err) : WINNOW_OK;
    wn_part_release(chunk->file->home, &directory);
    return status;
}

winnow_status wn_parquet_get_page(const wn_parquet_chunk *chunk, const wn_parquet_directory *directory, uint32_t number,
                                  wn_cached **part, winnow_error *err) {
    return wn_part_get(chunk->file->home, wn_parquet_part_key(chunk, WN_PART_FIRST_PAGE + number), &page_kind,
                       &(page_request){chunk, directory, number}, part, err);
}

wn_part_state wn_parquet_peek_page(const wn_parquet_chunk *chunk, uint32_t number) {
    return wn_part_peek(chunk->file->home, wn_parquet_part_key(chunk, WN_PART_FIRST_PAGE + number), &page_kind);
}
