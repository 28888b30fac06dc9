/* No column is called sorted, since nothing checks a footer's word for it. */
#include "storage/parquet/facts.h"

#include "core/order.h"
#include "storage/parquet/codes.h"
#include "storage/parquet/widening.h"
#include "storage/synopsis_key.h"

#include <math.h>

/* Of two rows, so that "some" differs from "all" even for a chunk of one. */
static wn_synopsis synopsis_with(wn_parquet_bounds bounds) {
    return (wn_synopsis){WN_NULLS_ALL, bounds.nulls, bounds.nulls == WN_NULLS_ALL ? WN_EMPTY_RANGE : bounds.range};
}

wn_synopsis wn_parquet_synopsis_of(const wn_parquet_column *column, const wn_parquet_chunk *chunk,
                                   wn_parquet_bounds bounds) {
    wn_synopsis synopsis = synopsis_with(bounds);
    const wn_widening widening = wn_widening_between(chunk->field->type.sql, column->type);
    if (!wn_widening_changes(widening)) {
        if (chunk->probe.may_hold) synopsis.probe = &chunk->probe;
    } else if (bounds.nulls != WN_NULLS_ALL) {
        const wn_layout layout = wn_type_layout(column->type);
        synopsis.range = (wn_range){wn_order_key(layout, wn_widen(widening, bounds.range.min)),
                                    wn_order_key(layout, wn_widen(widening, bounds.range.max))};
    }
    return synopsis;
}

static wn_synopsis synopsis_of_constant(wn_type type, wn_datum constant) {
    if (constant.is_null) return synopsis_with((wn_parquet_bounds){.nulls = WN_NULLS_ALL});
    const wn_int128 key = wn_synopsis_key(wn_type_layout(type), constant.value);
    return synopsis_with((wn_parquet_bounds){{key, key}});
}

static wn_block describe_piece(const wn_parquet_table *table, const wn_parquet_column *column, uint32_t piece,
                               bool is_coded) {
    const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, column, piece);
    const wn_parquet_source *source = &column->sources[table->pieces[piece].file];
    wn_block block = {chunk ? wn_parquet_synopsis_of(column, chunk, chunk->bounds)
                            : synopsis_of_constant(column->type, source->constant)};
    if (chunk) {
        block.is_clustered = chunk->has_page_bounds && !is_coded;
        block.size_bytes =
            (uint32_t)((double)chunk->stored_bytes * table->table.row_group_rows[piece] / chunk->row_count);
    }
    if (!is_coded) return block;
    const wn_parquet_code_map *map = column->code_maps[piece];
    block.synopsis.coded = true;
    block.synopsis.probe = NULL;
    block.synopsis.codes = map ? map->folded : NULL;
    if (block.synopsis.null_count < block.synopsis.row_count)
        block.synopsis.range = map ? map->range : (wn_range){source->constant_code, source->constant_code};
    return block;
}

/* Where a chunk may have a NULL, it counts at least one. */
static uint64_t count_nulls(const wn_parquet_table *table, const wn_parquet_column *column, uint32_t piece,
                            const wn_synopsis *synopsis) {
    if (synopsis->null_count == 0) return 0;
    const uint64_t row_count = table->table.row_group_rows[piece];
    if (synopsis->null_count == synopsis->row_count) return row_count;
    const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, column, piece);
    return WN_MAX(chunk->null_count * row_count / chunk->row_count, 1);
}

static double width_of(wn_range range) { return range.min > range.max ? 0 : (double)wn_range_span(range) + 1; }

/* Chunks that repeat their values, and have the same bounds as the whole, mostly have the same values too. */
static double estimate_distinct(const wn_parquet_table *table, const wn_parquet_column *column,
                                const wn_table_column *facts) {
    const bool is_discrete = wn_layout_is_integer(wn_type_layout(column->type));
    double sum = 0;
    double most_when_shared = 0;
    for (uint32_t piece = 0; piece < table->table.row_group_count; piece++) {
        if (table->pieces[piece].first_row) continue;
        const wn_parquet_chunk *chunk = wn_parquet_chunk_of(table, column, piece);
        const wn_range range = facts->blocks[piece].synopsis.range;
        double count = !chunk ? 1 : chunk->distinct_count ? chunk->distinct_count : chunk->row_count;
        if (is_discrete) count = fmin(count, width_of(range));
        const bool repeats = chunk && 4 * count < chunk->row_count;
        const double share = wn_type_is_float(column->type) ? 1 : width_of(range) / fmax(width_of(facts->range), 1);
        sum += count;
        if (chunk && chunk->row_count < table->table.row_count / table->table.row_group_count) continue;
        most_when_shared = fmax(most_when_shared, repeats && share > 0 ? count / share : INFINITY);
    }
    return fmin(fmin(sum, most_when_shared), is_discrete ? width_of(facts->range) : INFINITY);
}

winnow_status wn_parquet_load_facts(wn_parquet_table *table, uint32_t index, winnow_error *err) {
    wn_parquet_column *column = &table->columns[index];
    if (column->facts) return WINNOW_OK;
    if (column->refusal) {
        *err = *column->refusal;
        return WINNOW_ERROR;
    }
    const wn_layout layout = wn_type_layout(column->type);
    wn_table_column *facts;
    wn_block *blocks;
    WN_NEW(facts, 1, table->arena, err);
    WN_NEW_RAW(blocks, table->table.row_group_count, table->arena, err);
    *facts = (wn_table_column){blocks, .range = WN_EMPTY_RANGE};
    if (layout == WN_LAYOUT_TEXT) WN_TRY(wn_parquet_make_codes(table, index, &facts->dictionary, err));
    for (uint32_t piece = 0; piece < table->table.row_group_count; piece++) {
        blocks[piece] = describe_piece(table, column, piece, facts->dictionary != NULL);
        facts->null_count += count_nulls(table, column, piece, &blocks[piece].synopsis);
        facts->range = wn_range_hull(facts->range, blocks[piece].synopsis.range);
    }
    if (wn_layout_is_integer(layout)) facts->range = wn_range_intersect(facts->range, wn_type_range(column->type));
    if (facts->dictionary) facts->range = (wn_range){0, facts->dictionary->count - 1};
    if (facts->range.min > facts->range.max) facts->range = (wn_range){1, 0};
    facts->estimated_distinct = facts->dictionary ? facts->dictionary->count : estimate_distinct(table, column, facts);
    column->facts = facts;
    return WINNOW_OK;
}
