/* Splits the rows by page. A page's numbers are whole bytes, so from any row on they are a packed stream, which the
 * kernels for blocks decode. */
#include "storage/parquet/reader.h"

#include "storage/blocks/kernels.h"
#include "storage/parquet/facts.h"
#include "storage/parquet/widening.h"
#include "storage/parquet/window.h"

enum { BUFFER_ROWS = WN_BATCH_ROWS + 64, NO_PIECE = UINT32_MAX };

typedef struct {
    wn_parquet_window window;
    const wn_parquet_column *column;
    wn_layout layout;
    bool gives_codes;
    wn_value null_value;
    const wn_decode_kernels *decode;
    const wn_parquet_kernels *kernels;

    const wn_parquet_source *source;
    const wn_parquet_code_map *map;
    wn_widening widening;
} reader;

/* Rows of one page: `rows` count from `start`. */
typedef struct {
    const wn_parquet_page *page;
    uint32_t start;
    wn_block_rows rows;
} page_rows;

static void close_reader(void *resource) { wn_parquet_window_clear(&((reader *)resource)->window); }

winnow_status wn_parquet_reader_create(wn_arena *arena, const wn_parquet_table *table, uint32_t column,
                                       wn_layout layout, wn_isa isa, void **created, winnow_error *err) {
    reader *r;
    WN_NEW_RAW(r, 1, arena, err);
    *r = (reader){{arena, table, NO_PIECE},
                  &table->columns[column],
                  layout,
                  .decode = WN_FOR_ISA(wn_decode, isa),
                  WN_FOR_ISA(wn_parquet_loops, isa)};
    r->gives_codes = layout == WN_LAYOUT_I32 && wn_type_layout(r->column->type) == WN_LAYOUT_TEXT;
    const wn_table_column *facts = r->column->facts;
    if (layout == WN_LAYOUT_TEXT) r->null_value.text.data = "";
    if (wn_layout_is_integer(layout) && facts->range.min <= facts->range.max) r->null_value.integer = facts->range.min;
    *created = r;
    return wn_arena_adopt(arena, r, close_reader, err);
}

winnow_status wn_parquet_reader_open(void *opaque, uint32_t piece, winnow_error *err) {
    (void)err;
    reader *r = opaque;
    const wn_parquet_table *table = r->window.table;
    if (piece == r->window.piece) return WINNOW_OK;
    const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, r->column, piece);
    if (chunk && chunk->bounds.nulls == WN_NULLS_ALL) chunk = NULL;
    wn_parquet_window_move(&r->window, chunk, piece);
    r->source = &r->column->sources[table->pieces[piece].file];
    r->map = r->gives_codes ? r->column->code_maps[piece] : NULL;
    if (chunk) r->widening = wn_widening_between(chunk->field->type.sql, r->column->type);
    return WINNOW_OK;
}

/* Takes as many of the rows, from number `done` on, as one page has. */
static winnow_status take_page(reader *r, wn_block_rows rows, uint32_t done, uint32_t *restrict positions,
                               page_rows *taken, winnow_error *err) {
    const uint32_t first = rows.positions ? rows.positions[done] : rows.first + done;
    WN_TRY(wn_parquet_window_page(&r->window, first, &taken->page, &taken->start, err));
    const uint32_t room = taken->page->row_count - taken->start;
    uint32_t count = rows.count - done;
    if (!rows.positions) {
        taken->rows = (wn_block_rows){WN_MIN(count, room)};
        return WINNOW_OK;
    }
    const uint32_t *rest = rows.positions + done;
    for (uint32_t low = 1; rest[count - 1] - first >= room;) {
        const uint32_t middle = (low + count) / 2;
        if (rest[middle] - first < room) low = middle + 1;
        else count = middle;
    }
    for (uint32_t i = 0; i < count; i++) positions[i] = rest[i] - first;
    memset(positions + count, 0, WN_LANES * sizeof *positions);
    taken->rows = (wn_block_rows){count, .positions = positions};
    return WINNOW_OK;
}

static void fill(wn_layout layout, wn_value value, uint32_t count, void *out) {
    if (layout == WN_LAYOUT_I32) {
        for (uint32_t i = 0; i < count; i++) ((int32_t *)out)[i] = (int32_t)value.integer;
    } else if (wn_layout_bytes(layout) == 8) {
        for (uint32_t i = 0; i < count; i++) memcpy((int64_t *)out + i, &value, 8);
    } else {
        for (uint32_t i = 0; i < count; i++) ((wn_value *)out)[i] = value;
    }
}

static const uint8_t *values_of(page_rows in) { return in.page->values + (size_t)in.start * in.page->size_bytes; }

static wn_stream stream_of(page_rows in) {
    const int64_t base = in.page->base;
    return (wn_stream){WN_STREAM_PACKED, (uint64_t)base, 1,
                       .low = {values_of(in), 8 * in.page->size_bytes, (uint32_t)base, 1}};
}

static void copy_rows(const reader *r, const void *values, uint32_t size_bytes, wn_block_rows rows, void *out) {
    if (rows.positions) r->kernels->gather(values, size_bytes, rows.positions, rows.count, out);
    else memcpy(out, (const char *)values + (size_t)rows.first * size_bytes, (size_t)rows.count * size_bytes);
}

/* A page is never in a wider layout than its column's range needs. */
static void read_integers(const reader *r, page_rows in, wn_layout layout, void *out) {
    _Alignas(64) int64_t words[BUFFER_ROWS];
    const bool is_extended = layout == WN_LAYOUT_I128 && in.page->size_bytes < sizeof(wn_int128);
    const wn_stream stream = stream_of(in);
    if (in.page->form == WN_PAGE_VALUES)
        copy_rows(r, values_of(in), in.page->size_bytes, in.rows, is_extended ? words : out);
    else if (layout == WN_LAYOUT_I32) r->decode->decode_32(&stream, in.rows, out);
    else r->decode->decode_64(&stream, in.rows, is_extended ? words : out);
    if (is_extended) r->decode->join_halves(words, NULL, in.rows.count, out);
}

static winnow_status read_widened(const reader *r, page_rows in, void *out, winnow_error *err) {
    _Alignas(64) wn_int128 integers[BUFFER_ROWS];
    read_integers(r, in, WN_LAYOUT_I128, integers);
    const wn_range allowed = r->column->facts->range;
    for (uint32_t i = 0; i < in.rows.count; i++) {
        const wn_value value = wn_widen(r->widening, integers[i]);
        const bool is_changed = r->widening.gives_float
                                    ? r->widening.factor == 1 && (wn_int128)value.real != integers[i]
                                    : value.integer < allowed.min || value.integer > allowed.max;
        if (is_changed) {
            return wn_fail(
                err, "22003", WN_NO_POSITION,
                "column \"%s\" of Parquet file \"%s\" has a value that the type it shares with other files cannot hold",
                r->column->name, r->window.chunk->file->path);
        }
        wn_array_set(r->layout, out, i, value);
    }
    return WINNOW_OK;
}

/* Of a page of WN_PAGE_VALUES that are not integers. */
static void read_others(const reader *r, page_rows in, void *out) {
    if (r->layout != WN_LAYOUT_TEXT) {
        copy_rows(r, values_of(in), in.page->size_bytes, in.rows, out);
        return;
    }
    const wn_text_span *spans = (const wn_text_span *)values_of(in);
    const char *bytes = in.page->text_bytes;
    for (uint32_t i = 0; i < in.rows.count; i++) {
        const wn_text_span span = spans[in.rows.positions ? in.rows.positions[i] : i];
        ((wn_text *)out)[i] = (wn_text){bytes + span.start, span.size};
    }
}

static winnow_status read_indexed(reader *r, page_rows in, void *out, winnow_error *err) {
    _Alignas(64) uint32_t indexes[BUFFER_ROWS];
    const wn_stream stream = stream_of(in);
    r->decode->decode_32(&stream, in.rows, indexes);
    if (r->gives_codes) {
        if (in.page->dictionary_count != r->map->entry_count)
            return wn_parquet_fail_changed(r->window.chunk->file, err);
        r->kernels->map_codes(r->map->codes, r->map->entry_count + 1, indexes, in.rows.count, out);
        return WINNOW_OK;
    }
    page_rows entries = {.rows = {in.rows.count, .positions = indexes}};
    WN_TRY(wn_parquet_window_dictionary(&r->window, in.page, &entries.page, err));
    read_others(r, entries, out);
    return WINNOW_OK;
}

static winnow_status read_page(reader *r, page_rows in, void *out, winnow_error *err) {
    if (in.page->form == WN_PAGE_INDEXES) return read_indexed(r, in, out, err);
    if (in.page->form == WN_PAGE_NULLS) fill(r->layout, r->null_value, in.rows.count, out);
    else if (r->gives_codes) return wn_parquet_fail_changed(r->window.chunk->file, err);
    else if (wn_widening_changes(r->widening)) return read_widened(r, in, out, err);
    else if (wn_layout_is_integer(r->layout)) read_integers(r, in, r->layout, out);
    else read_others(r, in, out);
    return WINNOW_OK;
}

winnow_status wn_parquet_reader_read(void *opaque, wn_block_rows rows, void *values, winnow_error *err) {
    reader *r = opaque;
    if (!r->window.chunk) {
        const wn_value value =
            r->gives_codes ? (wn_value){.integer = r->source->constant_code} : r->source->constant.value;
        fill(r->layout, r->source->constant.is_null ? r->null_value : value, rows.count, values);
        return WINNOW_OK;
    }
    if (r->map && r->map->is_by_row) {
        copy_rows(r, r->map->codes, sizeof(uint32_t), rows, values);
        return WINNOW_OK;
    }
    _Alignas(64) uint32_t positions[BUFFER_ROWS];
    page_rows taken;
    for (uint32_t done = 0; done < rows.count; done += taken.rows.count) {
        WN_TRY(take_page(r, rows, done, positions, &taken, err));
        WN_TRY(read_page(r, taken, (char *)values + done * wn_layout_bytes(r->layout), err));
    }
    return WINNOW_OK;
}

/* The bits of up to 64 of the rows, from number `first` on. */
static uint64_t validity_word(page_rows in, uint32_t first, uint32_t count) {
    const uint64_t *validity = in.page->validity;
    const uint64_t all = UINT64_MAX >> (64 - count);
    if (!validity) return in.page->form == WN_PAGE_NULLS ? 0 : all;
    if (!in.rows.positions) {
        const uint32_t row = in.start + first;
        return (uint64_t)(((wn_uint128)validity[row / 64 + 1] << 64 | validity[row / 64]) >> row % 64) & all;
    }
    uint64_t word = 0;
    for (uint32_t i = count; i > 0; i--)
        word = word << 1 | wn_bit_get(validity, in.start + in.rows.positions[first + i - 1]);
    return word;
}

winnow_status wn_parquet_reader_read_validity(void *opaque, wn_block_rows rows, uint64_t *validity, winnow_error *err) {
    reader *r = opaque;
    const wn_parquet_chunk *chunk = r->window.chunk;
    const bool has_no_nulls = chunk ? chunk->bounds.nulls == WN_NULLS_NONE : !r->source->constant.is_null;
    memset(validity, has_no_nulls ? 0xFF : 0, wn_round_up(rows.count, 64) / 8);
    _Alignas(64) uint32_t positions[BUFFER_ROWS];
    for (uint32_t done = 0; chunk && !has_no_nulls && done < rows.count;) {
        page_rows taken;
        WN_TRY(take_page(r, rows, done, positions, &taken, err));
        for (uint32_t first = 0, count; first < taken.rows.count; first += count, done += count) {
            count = WN_MIN(taken.rows.count - first, 64 - done % 64);
            validity[done / 64] |= validity_word(taken, first, count) << done % 64;
        }
    }
    return WINNOW_OK;
}

wn_synopsis wn_parquet_reader_synopsis(const void *opaque, uint32_t batch) {
    reader *r = (reader *)opaque;
    if (!r->window.chunk) return r->column->facts->blocks[r->window.piece].synopsis;
    const uint32_t first_row = batch * WN_BATCH_ROWS;
    const wn_parquet_bounds bounds =
        wn_parquet_window_bounds(&r->window, first_row, WN_MIN(r->window.row_count - first_row, WN_BATCH_ROWS));
    wn_synopsis synopsis = wn_parquet_synopsis_of(r->column, r->window.chunk, bounds);
    synopsis.probe = NULL;
    return synopsis;
}
