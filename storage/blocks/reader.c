/* Finds the sections of a block, and turns its streams back into values. */
#include "storage/blocks/reader.h"

#include "core/bits.h"
#include "core/texts.h"
#include "storage/blocks/kernels.h"
#include "storage/table_backend.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    BUFFER_ROWS = WN_BATCH_ROWS + 64,
    MIN_KEPT_BYTES = 4096, /* Smaller blocks are quick to decode again, and often short-lived. */
};

struct wn_block_reader {
    const wn_block_source *source;
    const wn_table_column *column; /* NULL when a single block is being loaded. */
    const wn_decode_kernels *kernels;
    wn_layout layout;
    wn_value null_value; /* What the rows of a block of NULLs read as. */

    /* Of the open block. */
    const wn_block_storage *block;
    const wn_block_record *record;
    const wn_range *batch_ranges;
    const uint64_t *validity;
    wn_stream streams[2];
    const wn_text_frame *frames;
    const uint8_t *frame_bytes;
    wn_cached *cached; /* A wrapped block's content, or the offsets of its texts and then their bytes. */

    const wn_table_backend *backend; /* When set, only these two are. */
    void *foreign;
};

typedef winnow_status fill_function(const wn_block_reader *reader, uint32_t piece, winnow_error *err);

static winnow_status decompress(const wn_block_reader *reader, const uint8_t *stored, size_t stored_bytes, uint8_t *out,
                                size_t out_bytes, winnow_error *err) {
    if (stored_bytes == out_bytes) {
        memcpy(out, stored, out_bytes);
        return WINNOW_OK;
    }
    const size_t result = ZSTD_decompress(out, out_bytes, stored, stored_bytes);
    if (result == out_bytes) return WINNOW_OK;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return wn_fail_memory(err);
    return wn_fail(err, "XX001", WN_NO_POSITION,
                   "the database file is damaged: a block of column \"%s\" of table \"%s\" does not decompress",
                   reader->source->column->name, reader->source->table_name);
}

static winnow_status fill_once(const wn_block_reader *reader, uint32_t piece, fill_function *fill, winnow_error *err) {
    wn_cached *cached = reader->cached;
    const uint32_t bit = UINT32_C(1) << piece;
    if (cached->filled & bit) return WINNOW_OK;
    pthread_mutex_lock(&cached->filling);
    const winnow_status status = cached->filled & bit ? WINNOW_OK : fill(reader, piece, err);
    if (status == WINNOW_OK) cached->filled |= bit;
    pthread_mutex_unlock(&cached->filling);
    return status;
}

static winnow_status unwrap(const wn_block_reader *reader, uint32_t piece, winnow_error *err) {
    (void)piece;
    return decompress(reader, reader->frame_bytes, reader->record->wrapped_bytes, reader->cached->bytes,
                      reader->record->unwrapped_bytes, err);
}

/* Each batch has one offset more than it has rows, so that filling a batch touches nothing of its neighbours'. */
static size_t offsets_bytes(uint32_t row_count) { return (row_count + wn_batch_count(row_count)) * sizeof(uint32_t); }

static winnow_status fill_frame(const wn_block_reader *reader, uint32_t batch, winnow_error *err) {
    const uint32_t row_count = reader->record->row_count;
    const wn_text_frame start = batch ? reader->frames[batch - 1] : (wn_text_frame){0};
    const wn_text_frame end = reader->frames[batch];
    const wn_block_rows rows = {wn_batch_size(row_count, batch), batch * WN_BATCH_ROWS};
    _Alignas(64) uint32_t sizes[BUFFER_ROWS];
    reader->kernels->decode_32(&reader->streams[0], rows, sizes);

    uint32_t *offsets = (uint32_t *)reader->cached->bytes + rows.first + batch;
    uint32_t offset = offsets[0] = (uint32_t)offsets_bytes(row_count) + start.text_end;
    uint64_t total_bytes = 0;
    for (uint32_t row = 0; row < rows.count; row++) {
        offsets[row + 1] = offset += sizes[row];
        total_bytes += sizes[row];
    }
    WN_EXPECT(total_bytes == end.text_end - start.text_end, "a block", err);
    return decompress(reader, reader->frame_bytes + start.stored_end, end.stored_end - start.stored_end,
                      reader->cached->bytes + offsets[0], end.text_end - start.text_end, err);
}

static void close_block(void *resource) {
    wn_block_reader *reader = resource;
    if (reader->cached) wn_cache_unpin(reader->source->cache, reader->cached);
    reader->cached = NULL;
    reader->block = NULL;
}

static winnow_status pin_cached(wn_block_reader *reader, const wn_block_storage *block, size_t size_bytes,
                                winnow_error *err) {
    const wn_part part = block->record->part;
    const wn_cache_key key = {block->extent_offset + part.extent.offset, part.checksum, reader->source->cache_owner};
    const bool keep = reader->column && size_bytes >= MIN_KEPT_BYTES;
    return wn_cache_pin(reader->source->cache, key, size_bytes, keep, &reader->cached, err);
}

static winnow_status check_frames(const wn_block_reader *reader, size_t stored_bytes, winnow_error *err) {
    wn_text_frame end = {0};
    for (uint32_t batch = 0; batch < wn_batch_count(reader->record->row_count); end = reader->frames[batch++]) {
        WN_EXPECT(reader->frames[batch].stored_end >= end.stored_end && reader->frames[batch].text_end >= end.text_end,
                  "a block", err);
    }
    WN_EXPECT(end.stored_end <= stored_bytes && end.text_end == reader->record->text_bytes, "a block", err);
    return WINNOW_OK;
}

static winnow_status find_sections(wn_block_reader *reader, wn_sections sections, winnow_error *err) {
    static const uint8_t no_bits[WN_PACKED_SLACK_BYTES];
    const wn_block_record *record = reader->record;
    const uint32_t row_count = record->row_count;
    reader->validity = NULL;
    if (record->form == WN_BLOCK_NULLS) {
        reader->streams[0] =
            (wn_stream){WN_STREAM_PACKED, .low = {no_bits, 0, (uint32_t)reader->null_value.integer, 1}};
        return WINNOW_OK;
    }
    if (record->is_clustered) WN_TAKE(reader->batch_ranges, wn_batch_count(row_count), &sections, err);
    if (record->null_count) WN_TAKE(reader->validity, wn_words_for_bits(row_count), &sections, err);
    WN_TRY(wn_stream_take(&sections, row_count, &reader->streams[0], err));
    if (record->form == WN_BLOCK_WORD_PAIRS) WN_TRY(wn_stream_take(&sections, row_count, &reader->streams[1], err));
    if (record->form != WN_BLOCK_TEXT) return WINNOW_OK;
    WN_TAKE(reader->frames, wn_batch_count(row_count), &sections, err);
    reader->frame_bytes = sections.at;
    return check_frames(reader, sections.left_bytes, err);
}

static winnow_status open_block(wn_block_reader *reader, wn_block_storage *block, winnow_error *err) {
    const wn_block_source *source = reader->source;
    const wn_block_record *record = block->record;
    close_block(reader);
    const uint8_t *bytes = block->bytes;
    if (!bytes && record->form != WN_BLOCK_NULLS) {
        WN_TRY(wn_medium_read(source->medium, block->extent_offset, record->part, &bytes, err,
                              "a block of column \"%s\" of table \"%s\"", source->column->name, source->table_name));
        block->bytes = bytes;
    }
    reader->record = record;
    if (record->wrapped_bytes) {
        reader->frame_bytes = bytes;
        WN_TRY(pin_cached(reader, block, record->unwrapped_bytes, err));
        WN_TRY(fill_once(reader, 0, unwrap, err));
        bytes = reader->cached->bytes;
    } else if (record->form == WN_BLOCK_TEXT) {
        WN_TRY(pin_cached(reader, block, offsets_bytes(record->row_count) + record->text_bytes, err));
    }
    WN_TRY(find_sections(
        reader, (wn_sections){bytes, record->wrapped_bytes ? record->unwrapped_bytes : record->part.extent.size_bytes},
        err));
    reader->block = block;
    return WINNOW_OK;
}

winnow_status wn_block_reader_create_for(wn_arena *arena, const wn_block_source *source, const wn_table_column *column,
                                         wn_layout layout, wn_isa isa, wn_block_reader **reader, winnow_error *err) {
    const wn_layout own = wn_type_layout(source->column->type);
    WN_ASSERT(layout == own || (column->dictionary && layout == WN_LAYOUT_I32) ||
              (wn_layout_is_integer(own) && wn_layout_is_integer(layout) && layout >= wn_range_layout(column->range)));
    WN_NEW(*reader, 1, arena, err);
    **reader = (wn_block_reader){source, column, WN_FOR_ISA(wn_decode, isa), layout};
    if (wn_layout_is_integer(layout) && column->range.min <= column->range.max) {
        (*reader)->null_value.integer = column->range.min;
    }
    return wn_arena_adopt(arena, *reader, close_block, err);
}

winnow_status wn_block_reader_create_foreign(wn_arena *arena, const wn_table *table, uint32_t column, wn_layout layout,
                                             wn_isa isa, wn_block_reader **reader, winnow_error *err) {
    WN_NEW(*reader, 1, arena, err);
    (*reader)->backend = table->backend;
    return table->backend->create_reader(arena, table, column, layout, isa, &(*reader)->foreign, err);
}

winnow_status wn_block_reader_open(wn_block_reader *reader, uint32_t row_group, winnow_error *err) {
    if (reader->backend) return reader->backend->open(reader->foreign, row_group, err);
    wn_block_storage *block = reader->column->blocks[row_group].storage;
    return block == reader->block ? WINNOW_OK : open_block(reader, block, err);
}

const wn_packed *wn_block_reader_packed(const wn_block_reader *reader) {
    if (reader->backend) return NULL;
    const bool in_place = reader->layout == WN_LAYOUT_I32 && reader->streams[0].kind == WN_STREAM_PACKED;
    return in_place ? &reader->streams[0].low : NULL;
}

bool wn_block_reader_runs(const wn_block_reader *reader, wn_block_runs *runs) {
    if (reader->backend) return false;
    const wn_stream *stream = &reader->streams[0];
    *runs = (wn_block_runs){&stream->low, stream->run_ends, stream->run_counts};
    return reader->layout == WN_LAYOUT_I32 && stream->kind == WN_STREAM_RUNS && reader->record->null_count == 0;
}

static uint32_t row_at(wn_block_rows rows, uint32_t index) {
    return rows.positions ? rows.positions[index] : rows.first + index;
}

static void read_nulls(const wn_block_reader *reader, wn_block_rows rows, void *values) {
    const wn_value value = reader->layout == WN_LAYOUT_TEXT ? (wn_value){.text = {"", 0}} : reader->null_value;
    for (uint32_t index = 0; index < rows.count; index++) wn_array_set(reader->layout, values, index, value);
}

static void read_16_bytes(const wn_block_reader *reader, wn_block_rows rows, void *values) {
    _Alignas(64) int64_t halves[2][BUFFER_ROWS];
    const bool has_both = reader->record->form == WN_BLOCK_WORD_PAIRS;
    reader->kernels->decode_64(&reader->streams[0], rows, halves[0]);
    if (has_both) reader->kernels->decode_64(&reader->streams[1], rows, halves[1]);
    reader->kernels->join_halves(halves[0], has_both ? halves[1] : NULL, rows.count, values);
}

static void read_words(const wn_block_reader *reader, wn_block_rows rows, void *values) {
    if (reader->layout == WN_LAYOUT_I32) reader->kernels->decode_32(&reader->streams[0], rows, values);
    else if (wn_layout_bytes(reader->layout) == 8) reader->kernels->decode_64(&reader->streams[0], rows, values);
    else read_16_bytes(reader, rows, values);
}

static void read_scaled_floats(const wn_block_reader *reader, wn_block_rows rows, double *values) {
    _Alignas(64) int64_t scaled[BUFFER_ROWS];
    reader->kernels->decode_64(&reader->streams[0], rows, scaled);
    reader->kernels->unscale(scaled, rows.count, (double)wn_power_of_ten(reader->record->exponent),
                             reader->source->column->type.id == WINNOW_REAL, values);
}

static void read_coded_text(const wn_block_reader *reader, wn_block_rows rows, wn_text *texts) {
    _Alignas(64) uint32_t codes[BUFFER_ROWS];
    reader->kernels->decode_32(&reader->streams[0], rows, codes);
    const wn_text *entries = reader->source->dictionary.entries;
    for (uint32_t index = 0; index < rows.count; index++) texts[index] = entries[codes[index]];
}

static winnow_status read_text(const wn_block_reader *reader, wn_block_rows rows, wn_text *texts, winnow_error *err) {
    const char *bytes = (const char *)reader->cached->bytes;
    for (uint32_t index = 0; index < rows.count;) {
        const uint32_t batch = row_at(rows, index) / WN_BATCH_ROWS;
        WN_TRY(fill_once(reader, batch, fill_frame, err));
        const uint32_t *offsets = (const uint32_t *)reader->cached->bytes + batch;
        for (; index < rows.count && row_at(rows, index) / WN_BATCH_ROWS == batch; index++) {
            const uint32_t row = row_at(rows, index);
            texts[index] = (wn_text){bytes + offsets[row], offsets[row + 1] - offsets[row]};
        }
    }
    return WINNOW_OK;
}

winnow_status wn_block_reader_read(wn_block_reader *reader, wn_block_rows rows, void *values, winnow_error *err) {
    if (rows.count == 0) return WINNOW_OK;
    if (reader->backend) return reader->backend->read(reader->foreign, rows, values, err);
    WN_ASSERT(reader->block && rows.count <= WN_BATCH_ROWS && row_at(rows, rows.count - 1) < reader->record->row_count);
    switch ((wn_block_form)reader->record->form) {
    case WN_BLOCK_NULLS: read_nulls(reader, rows, values); break;
    case WN_BLOCK_WORDS:
    case WN_BLOCK_WORD_PAIRS: read_words(reader, rows, values); break;
    case WN_BLOCK_SCALED_FLOATS: read_scaled_floats(reader, rows, values); break;
    case WN_BLOCK_CODES:
        if (reader->layout == WN_LAYOUT_TEXT) read_coded_text(reader, rows, values);
        else read_words(reader, rows, values);
        break;
    case WN_BLOCK_TEXT: return read_text(reader, rows, values, err);
    }
    return WINNOW_OK;
}

winnow_status wn_block_reader_read_validity(const wn_block_reader *reader, wn_block_rows rows, uint64_t *validity,
                                            winnow_error *err) {
    if (reader->backend) return reader->backend->read_validity(reader->foreign, rows, validity, err);
    const size_t size_bytes = wn_words_for_bits(rows.count) * sizeof *validity;
    if (!reader->validity) {
        memset(validity, reader->record->null_count ? 0 : 0xFF, size_bytes);
    } else if (!rows.positions) {
        memcpy(validity, reader->validity + rows.first / 64, size_bytes);
    } else {
        for (uint32_t first = 0; first < rows.count; first += 64) {
            uint64_t word = 0;
            for (uint32_t index = WN_MIN(first + 64, rows.count); index > first; index--) {
                word = word << 1 | wn_bit_get(reader->validity, rows.positions[index - 1]);
            }
            validity[first / 64] = word;
        }
    }
    return WINNOW_OK;
}

wn_synopsis wn_block_reader_synopsis(const wn_block_reader *reader, uint32_t batch) {
    if (reader->backend) return reader->backend->synopsis(reader->foreign, batch);
    const wn_block_record *record = reader->record;
    WN_ASSERT(record->is_clustered && batch < wn_batch_count(record->row_count));
    const bool coded = record->form == WN_BLOCK_CODES;
    return (wn_synopsis){wn_batch_size(record->row_count, batch),
                         wn_batch_null_count(reader->validity, record->row_count, batch), reader->batch_ranges[batch],
                         coded, coded ? record->codes : NULL};
}

static winnow_status load_batch(wn_block_reader *reader, wn_arena *arena, uint32_t batch, const wn_vector *target,
                                uint32_t first_row, winnow_error *err) {
    const wn_block_rows rows = {wn_batch_size(reader->record->row_count, batch), batch * WN_BATCH_ROWS};
    _Alignas(64) wn_value values[BUFFER_ROWS];
    uint64_t validity[WN_BATCH_ROWS / 64];
    WN_TRY(wn_block_reader_read(reader, rows, values, err));
    WN_TRY(wn_block_reader_read_validity(reader, rows, validity, err));
    first_row += rows.first;
    wn_bits_copy(validity, 0, rows.count, target->validity, first_row);
    size_t text_bytes;
    if (reader->record->form == WN_BLOCK_TEXT)
        WN_TRY(wn_texts_copy(arena, (wn_text *)values, rows.count, &text_bytes, err));
    const size_t value_bytes = wn_layout_bytes(target->layout);
    memcpy((char *)target->values + first_row * value_bytes, values, rows.count * value_bytes);
    return WINNOW_OK;
}

winnow_status wn_block_load(wn_arena *arena, const wn_block_source *source, const wn_block_record *record,
                            uint64_t extent_offset, const wn_vector *target, uint32_t first_row, winnow_error *err) {
    wn_block_reader reader = {source, NULL, WN_FOR_ISA(wn_decode, wn_isa_best()), target->layout};
    wn_block_storage block = {record, extent_offset};
    winnow_status status = open_block(&reader, &block, err);
    for (uint32_t batch = 0; status == WINNOW_OK && batch < wn_batch_count(record->row_count); batch++) {
        status = load_batch(&reader, arena, batch, target, first_row, err);
    }
    close_block(&reader);
    return status;
}

winnow_status wn_block_check_streams(const wn_block_source *source, const wn_block_record *record,
                                     uint64_t extent_offset, wn_range *batch_ranges, winnow_error *err) {
    wn_block_reader reader = {source};
    winnow_status status = open_block(&reader, &(wn_block_storage){record, extent_offset}, err);
    for (size_t i = 0; status == WINNOW_OK && i < WN_COUNT_OF(reader.streams); i++) {
        if (reader.streams[i].header && !wn_stream_is_sound(&reader.streams[i]))
            status = wn_fail_malformed("a block", err);
    }
    if (status == WINNOW_OK && reader.batch_ranges)
        memcpy(batch_ranges, reader.batch_ranges, wn_batch_count(record->row_count) * sizeof *batch_ranges);
    close_block(&reader);
    return status;
}
