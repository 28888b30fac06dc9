/* Turns a key into bounds on an index's bytes and searches each segment's run, or hands it to a clustered column. */
#include "storage/lookup.h"

#include "storage/index/clustered.h"
#include "storage/index/key.h"
#include "storage/tables/entry.h"

struct wn_seeker {
    wn_column_seeker *column; /* Either this, or the rest. */
    wn_arena *arena;
    wn_index index;
    wn_index_run *runs;
    uint32_t run_count;
    wn_datum *values;
    wn_key_buffer low, high;
};

winnow_status wn_seeker_create_for_column(wn_arena *arena, const wn_table *table, uint32_t column, wn_isa isa,
                                          wn_seeker **seeker, winnow_error *err) {
    WN_NEW(*seeker, 1, arena, err);
    return wn_column_seeker_create(arena, table, column, isa, &(*seeker)->column, err);
}

winnow_status wn_seeker_create_for_index(wn_arena *arena, const wn_table *table, const wn_index_definition *index,
                                         wn_seeker **seeker, winnow_error *err) {
    const uint32_t number = (uint32_t)(index - table->indexes);
    WN_ASSERT(number < table->index_count);
    WN_NEW_RAW(*seeker, 1, arena, err);
    **seeker = (wn_seeker){.arena = arena,
                           .index = wn_entry_index(table->storage, number),
                           .run_count = table->storage->contents.segment_count};
    WN_NEW((*seeker)->values, index->key_count, arena, err);
    return wn_entry_open_runs(table->storage, number, arena, &(*seeker)->runs, err);
}

static winnow_status make_bound(wn_seeker *seeker, uint32_t value_count, const wn_value *next, wn_key_buffer *buffer,
                                wn_text *bound, winnow_error *err) {
    if (next) seeker->values[value_count++] = (wn_datum){.value = *next};
    return wn_index_key_write(seeker->arena, seeker->index.table, seeker->index.definition, seeker->values, value_count,
                              buffer, bound, err);
}

winnow_status wn_seek(wn_seeker *seeker, const wn_seek_key *key, wn_row_ids *rows, winnow_error *err) {
    if (seeker->column) return wn_column_seek(seeker->column, key->values[0].value, key->most_rows, rows, err);
    const wn_index_key *columns = seeker->index.definition->keys;
    for (uint32_t i = 0; i < key->value_count; i++) {
        const wn_type type = seeker->index.table->columns[columns[i].column].type;

        if (!key->values[i].is_null && wn_layout_is_integer(wn_type_layout(type)) &&
            !wn_type_holds(type, key->values[i].value.integer))
            return WINNOW_OK;
        seeker->values[i] = key->values[i];
    }
    const bool is_range = key->least || key->greatest;
    const bool descends = is_range && columns[key->value_count].descending;
    wn_index_run_search search = {.most_rows = key->most_rows};
    WN_TRY(make_bound(seeker, key->value_count, descends ? key->greatest : key->least, &seeker->low, &search.low, err));
    search.high = search.low;
    if (is_range) {
        WN_TRY(make_bound(seeker, key->value_count, descends ? key->least : key->greatest, &seeker->high, &search.high,
                          err));
    }
    for (uint32_t i = 0; i < seeker->run_count && rows->count < key->most_rows; i++)
        WN_TRY(wn_index_run_find(&seeker->index, &seeker->runs[i], &search, seeker->arena, rows, err));
    return WINNOW_OK;
}
