/* The blocks are cut into stretches in which none begins below the end of the one before, so that each stretch can be
 * bisected. A block of a sorted column is then searched sixteen ways at a time; in any other, the batches whose bounds
 * hold the key are decoded. */
#include "storage/index/clustered.h"

#include "core/order.h"
#include "core/settings.h"

#include <wchar.h>

static_assert(sizeof(wchar_t) == sizeof(int32_t), "wmemchr finds 32-bit words");

struct wn_column_seeker {
    _Alignas(64) wn_value batch[WN_BATCH_ROWS + 64];
    uint64_t batch_id; /* Of its first row. */
    wn_arena *arena;
    const wn_table *table;
    const wn_table_column *column;
    wn_layout layout;
    wn_block_reader *reader;
    WN_LIST(uint32_t) stretch_ends;
};

typedef struct {
    wn_value value;
    wn_int128 key; /* As synopses have it. */
    uint32_t group, most_rows;
    wn_row_ids *rows;
    winnow_error *err;
} search;

bool wn_column_can_seek(const wn_table *table, uint32_t index, const wn_table_column *column) {
    const wn_layout layout = wn_type_layout(table->definition.columns[index].type);
    if (layout != WN_LAYOUT_TEXT) return layout == WN_LAYOUT_I32 || layout == WN_LAYOUT_I64;
    for (uint32_t group = 0; group < table->row_group_count; group++) {
        if (column->blocks[group].synopsis.coded) return false;
    }
    return !column->dictionary;
}

/* A block of NULLs has an empty range, and is a stretch by itself. */
static uint32_t stretch_end(const wn_table *table, const wn_table_column *column, uint32_t first) {
    if (column->is_sorted) return table->row_group_count;
    uint32_t end = first + 1;
    for (; end < table->row_group_count; end++) {
        const wn_range before = column->blocks[end - 1].synopsis.range;
        const wn_range next = column->blocks[end].synopsis.range;
        if (before.min > before.max || before.max > next.min || next.min > next.max) break;
    }
    return end;
}

uint32_t wn_column_stretch_count(const wn_table *table, const wn_table_column *column) {
    uint32_t count = 0;
    for (uint32_t group = 0; group < table->row_group_count; group = stretch_end(table, column, group)) count++;
    return count;
}

winnow_status wn_column_seeker_create(wn_arena *arena, const wn_table *table, uint32_t column, wn_isa isa,
                                      wn_column_seeker **seeker, winnow_error *err) {
    wn_column_seeker *created;
    WN_NEW_RAW(created, 1, arena, err);
    WN_TRY(wn_table_get_column(table, column, &created->column, err));
    created->batch_id = UINT64_MAX;
    created->arena = arena;
    created->table = table;
    created->layout = wn_column_layout(table->definition.columns[column].type, created->column);
    memset(&created->stretch_ends, 0, sizeof created->stretch_ends);
    for (uint32_t end = 0; end < table->row_group_count;) {
        end = stretch_end(table, created->column, end);
        WN_PUSH(created->stretch_ends, arena, err, end);
    }
    *seeker = created;
    return wn_block_reader_create(arena, table, column, created->layout, isa, &created->reader, err);
}

static bool holds(wn_range range, wn_int128 key) { return range.min <= key && key <= range.max; }
static bool wants_more(const search *s) { return s->rows->count < s->most_rows; }

static winnow_status add_row(const wn_column_seeker *seeker, const search *s, uint32_t position) {
    const uint64_t *deleted = seeker->table->deleted ? seeker->table->deleted[s->group] : NULL;
    if (!deleted || !wn_bit_get(deleted, position))
        WN_PUSH(*s->rows, seeker->arena, s->err, (uint64_t)s->group * WN_MAX_ROW_GROUP_ROWS + position);
    return WINNOW_OK;
}

/* Of the values at sixteen positions, `step` apart from `first` and held below `end`: how many are below the limit. */
static winnow_status count_below(wn_column_seeker *seeker, uint32_t first, uint32_t step, uint32_t end, wn_int128 limit,
                                 uint32_t *below, winnow_error *err) {
    _Alignas(64) uint32_t positions[WN_LANES];
    for (uint32_t lane = 0; lane < WN_LANES; lane++) positions[lane] = WN_MIN(first + lane * step, end - 1);
    WN_TRY(wn_block_reader_read(seeker->reader, (wn_block_rows){WN_LANES, .positions = positions}, seeker->batch, err));
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < WN_LANES; lane++)
        count += wn_array_get(seeker->layout, seeker->batch, lane).integer < limit;
    *below = count;
    return WINNOW_OK;
}

/* Moves *position, within a sorted block of `end` rows, to the first value that is not below the limit. */
static winnow_status skip_below(wn_column_seeker *seeker, uint32_t end, wn_int128 limit, uint32_t *position,
                                winnow_error *err) {
    while (*position < end) {
        const uint32_t step = (end - *position + WN_LANES - 1) / WN_LANES;
        uint32_t below;
        WN_TRY(count_below(seeker, *position + step - 1, step, end, limit, &below, err));
        *position = WN_MIN(*position + below * step, end);
        end = WN_MIN(*position + step - 1, end);
    }
    return WINNOW_OK;
}

static winnow_status search_sorted_block(wn_column_seeker *seeker, const search *s) {
    const uint32_t row_count = seeker->table->row_group_rows[s->group];
    const wn_int128 next_key = s->key + 1;
    uint32_t position = 0;
    uint32_t equal;
    WN_TRY(skip_below(seeker, row_count, s->key, &position, s->err));
    WN_TRY(count_below(seeker, position, 1, row_count, next_key, &equal, s->err));
    uint32_t end = WN_MIN(position + equal, row_count);
    if (equal == WN_LANES) WN_TRY(skip_below(seeker, row_count, next_key, &end, s->err));
    for (; position < end && wants_more(s); position++) WN_TRY(add_row(seeker, s, position));
    return WINNOW_OK;
}

/* The first row of the batch, from `row` on, that has the value; `count` if there is none. For an integer, the C
 * library's vectorized search finds the low word. */
static size_t next_equal(const wn_column_seeker *seeker, wn_value value, size_t row, size_t count) {
    if (seeker->layout == WN_LAYOUT_TEXT) {
        while (row < count && !wn_text_equal(seeker->batch[row].text, value.text)) row++;
        return row;
    }
    const size_t stride = wn_layout_bytes(seeker->layout) / sizeof(wchar_t);
    const wchar_t *words = (const wchar_t *)seeker->batch;
    for (; row < count; row++) {
        const wchar_t *word = wmemchr(words + row * stride, (wchar_t)value.integer, (count - row) * stride);
        if (!word) break;
        row = (size_t)(word - words) / stride;
        if (wn_array_get(seeker->layout, seeker->batch, row).integer == value.integer) return row;
    }
    return count;
}

static winnow_status search_batch(wn_column_seeker *seeker, const search *s, wn_block_rows rows) {
    const uint64_t id = (uint64_t)s->group * WN_MAX_ROW_GROUP_ROWS + rows.first;
    if (id != seeker->batch_id) WN_TRY(wn_block_reader_read(seeker->reader, rows, seeker->batch, s->err));
    seeker->batch_id = id;
    uint64_t validity[WN_BATCH_ROWS / 64];
    WN_TRY(wn_block_reader_read_validity(seeker->reader, rows, validity, s->err));
    for (size_t row = 0; wants_more(s) && (row = next_equal(seeker, s->value, row, rows.count)) < rows.count; row++) {
        if (wn_bit_get(validity, row)) WN_TRY(add_row(seeker, s, rows.first + (uint32_t)row));
    }
    return WINNOW_OK;
}

static winnow_status search_block(wn_column_seeker *seeker, const search *s) {
    /* Decoded text lasts only while its block is open. */
    if (seeker->batch_id / WN_MAX_ROW_GROUP_ROWS != s->group) seeker->batch_id = UINT64_MAX;
    WN_TRY(wn_block_reader_open(seeker->reader, s->group, s->err));
    if (seeker->column->is_sorted) return search_sorted_block(seeker, s);
    const uint32_t row_count = seeker->table->row_group_rows[s->group];
    const bool is_clustered = seeker->column->blocks[s->group].is_clustered;
    for (uint32_t first = 0; first < row_count && wants_more(s); first += WN_BATCH_ROWS) {
        if (is_clustered && !holds(wn_block_reader_synopsis(seeker->reader, first / WN_BATCH_ROWS).range, s->key))
            continue;
        WN_TRY(search_batch(seeker, s, (wn_block_rows){WN_MIN(row_count - first, WN_BATCH_ROWS), first}));
    }
    return WINNOW_OK;
}

winnow_status wn_column_seek(wn_column_seeker *seeker, wn_value value, uint32_t most_rows, wn_row_ids *rows,
                             winnow_error *err) {
    const wn_int128 key = seeker->layout == WN_LAYOUT_TEXT ? wn_text_prefix_key(value.text) : value.integer;
    const wn_block *blocks = seeker->column->blocks;
    search s = {value, key, 0, most_rows, rows, err};
    WN_EACH(end, seeker->stretch_ends) {
        for (uint32_t high = *end; s.group < high;) {
            const uint32_t middle = s.group + (high - s.group) / 2;
            if (blocks[middle].synopsis.range.max < key) s.group = middle + 1;
            else high = middle;
        }
        for (; s.group < *end && holds(blocks[s.group].synopsis.range, s.key) && wants_more(&s); s.group++)
            WN_TRY(search_block(seeker, &s));
        s.group = *end;
    }
    return WINNOW_OK;
}
