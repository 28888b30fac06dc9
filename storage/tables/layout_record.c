/* A header, the sort keys, the partition keys, and the partitions. */
#include "storage/tables/layout_record.h"

#include "storage/tables/validate.h"

typedef struct {
    uint32_t partition_method, partition_key_count, partition_count, sort_key_count;
} layout_header;

/* Its expression follows. */
typedef struct {
    uint32_t length;
    uint8_t type_id, precision, scale, reserved;
} stored_key;

/* Its name follows, unless it was made by value, and then its bounds. */
typedef struct {
    uint32_t id, bound_count;
} stored_partition;

/* Its value follows, if it has one: the bytes of a text, or of the type's own layout. */
typedef struct {
    uint32_t size_bytes;
    int8_t infinity;
    bool is_null;
    uint8_t reserved[2];
} stored_bound;

winnow_status wn_keys_append(wn_buffer *out, const wn_index_key *keys, uint32_t count, winnow_error *err) {
    uint32_t *stored;
    WN_TRY_ALLOC(stored, wn_buffer_extend(out, count * sizeof *stored), err);
    for (uint32_t i = 0; i < count; i++) stored[i] = keys[i].column * 2 + keys[i].descending;
    return WINNOW_OK;
}

winnow_status wn_keys_take(wn_arena *arena, wn_sections *cursor, uint32_t count, const wn_index_key **keys,
                           winnow_error *err) {
    const uint32_t *stored;
    wn_index_key *taken;
    WN_TAKE(stored, count, cursor, err);
    WN_NEW(taken, count, arena, err);
    for (uint32_t i = 0; i < count; i++) taken[i] = (wn_index_key){stored[i] / 2, stored[i] % 2};
    *keys = taken;
    return WINNOW_OK;
}

static wn_layout layout_of_bound(const wn_table_layout *layout, uint32_t bound) {
    WN_ASSERT(layout->partition_key_count > 0);
    return wn_type_layout(layout->partition_keys[bound % layout->partition_key_count].type);
}

static winnow_status append_bound(wn_buffer *out, wn_layout layout, wn_partition_bound bound, winnow_error *err) {
    wn_value flat;
    wn_text bytes = {0};
    if (!bound.infinity && !bound.datum.is_null) {
        wn_array_set(layout, &flat, 0, bound.datum.value);
        bytes = layout == WN_LAYOUT_TEXT ? flat.text : (wn_text){(const char *)&flat, wn_layout_bytes(layout)};
    }
    const stored_bound stored = {(uint32_t)bytes.size, (int8_t)bound.infinity, bound.datum.is_null};
    WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
    return wn_buffer_append(out, bytes.data, bytes.size, err);
}

static winnow_status take_bound(wn_sections *cursor, wn_layout layout, wn_partition_bound *bound, winnow_error *err) {
    const stored_bound *stored;
    const char *bytes;
    WN_TAKE(stored, 1, cursor, err);
    WN_TAKE(bytes, stored->size_bytes, cursor, err);
    WN_EXPECT(wn_are_flags(&stored->is_null, 1) && stored->infinity >= WN_MINVALUE && stored->infinity <= WN_MAXVALUE &&
                  (layout == WN_LAYOUT_TEXT || !stored->size_bytes || stored->size_bytes == wn_layout_bytes(layout)),
              "a partition", err);
    *bound = (wn_partition_bound){{.is_null = stored->is_null}, (wn_infinity)stored->infinity};
    if (layout == WN_LAYOUT_TEXT) bound->datum.value.text = (wn_text){bytes, stored->size_bytes};
    else if (stored->size_bytes) bound->datum.value = wn_array_get(layout, bytes, 0);
    return WINNOW_OK;
}

static winnow_status append_partition(wn_buffer *out, const wn_table_layout *layout, const wn_partition *partition,
                                      winnow_error *err) {
    const stored_partition stored = {partition->id, partition->bound_count};
    WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
    if (partition->name) WN_TRY(wn_buffer_append_string(out, partition->name, err));
    for (uint32_t i = 0; i < partition->bound_count; i++)
        WN_TRY(append_bound(out, layout_of_bound(layout, i), partition->bounds[i], err));
    return WINNOW_OK;
}

static winnow_status take_partition(wn_arena *arena, wn_sections *cursor, const wn_table_layout *layout,
                                    wn_partition *partition, winnow_error *err) {
    const stored_partition *stored;
    wn_partition_bound *bounds;
    WN_TAKE(stored, 1, cursor, err);
    WN_EXPECT(layout->partition_key_count && wn_sections_could_hold(*cursor, stored->bound_count), "a partition", err);
    WN_NEW_RAW(bounds, stored->bound_count, arena, err);
    const char *name = NULL;
    if (layout->partition_method != WN_PARTITION_BY_VALUE) WN_TAKE_STRING(name, cursor, err);
    *partition = (wn_partition){name, stored->id, stored->bound_count, bounds};
    for (uint32_t i = 0; i < stored->bound_count; i++)
        WN_TRY(take_bound(cursor, layout_of_bound(layout, i), &bounds[i], err));
    return WINNOW_OK;
}

winnow_status wn_layout_append(wn_buffer *out, const wn_table_layout *layout, winnow_error *err) {
    const layout_header header = {layout->partition_method, layout->partition_key_count, layout->partition_count,
                                  layout->sort_key_count};
    WN_TRY(WN_BUFFER_APPEND(out, &header, 1, err));
    WN_TRY(wn_keys_append(out, layout->sort_keys, layout->sort_key_count, err));
    for (uint32_t i = 0; i < layout->partition_key_count; i++) {
        const wn_type type = layout->partition_keys[i].type;
        const stored_key stored = {type.length, (uint8_t)type.id, type.precision, type.scale};
        WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
        WN_TRY(wn_buffer_append_string(out, layout->partition_keys[i].sql, err));
    }
    for (uint32_t i = 0; i < layout->partition_count; i++)
        WN_TRY(append_partition(out, layout, &layout->partitions[i], err));
    return WINNOW_OK;
}

winnow_status wn_layout_take(wn_arena *arena, wn_sections *cursor, wn_table_layout *layout, winnow_error *err) {
    const layout_header *header;
    wn_partition_key *keys;
    wn_partition *partitions;
    WN_TAKE(header, 1, cursor, err);
    WN_EXPECT(header->partition_method <= WN_PARTITION_BY_VALUE &&
                  wn_sections_could_hold(*cursor, (uint64_t)header->partition_key_count + header->partition_count),
              "a table's layout", err);
    WN_NEW(keys, header->partition_key_count, arena, err);
    WN_NEW(partitions, header->partition_count, arena, err);
    *layout = (wn_table_layout){header->partition_method,    keys,
                                header->partition_key_count, partitions,
                                header->partition_count,     .sort_key_count = header->sort_key_count};
    WN_TRY(wn_keys_take(arena, cursor, layout->sort_key_count, &layout->sort_keys, err));
    for (uint32_t i = 0; i < layout->partition_key_count; i++) {
        const stored_key *stored;
        WN_TAKE(stored, 1, cursor, err);
        WN_TAKE_STRING(keys[i].sql, cursor, err);
        keys[i].type = (wn_type){stored->type_id, stored->precision, stored->scale, stored->length};
        WN_EXPECT(wn_is_stored_type(keys[i].type), "a table's layout", err);
    }
    for (uint32_t i = 0; i < layout->partition_count; i++)
        WN_TRY(take_partition(arena, cursor, layout, &partitions[i], err));
    return WINNOW_OK;
}
