/* Partition keys and bounds as SQL, for messages and views. */
#include "storage/partitions.h"

#include "core/value_text.h"

typedef struct {
    wn_arena *arena;
    WN_LIST(char) characters;
} writer;

/* With a quote, puts the text between two, and doubles those within. */
static winnow_status write_text(writer *out, wn_text text, char quote, winnow_error *err) {
    if (quote) WN_PUSH(out->characters, out->arena, err, quote);
    for (size_t i = 0; i < text.size; i++) {
        WN_PUSH(out->characters, out->arena, err, text.data[i]);
        if (quote && text.data[i] == quote) WN_PUSH(out->characters, out->arena, err, quote);
    }
    if (quote) WN_PUSH(out->characters, out->arena, err, quote);
    return WINNOW_OK;
}

static winnow_status write_string(writer *out, const char *string, winnow_error *err) {
    return write_text(out, wn_text_of(string), 0, err);
}

static winnow_status close_list(writer *out, const char **text, winnow_error *err) {
    WN_TRY(write_text(out, (wn_text){")", sizeof ")"}, 0, err));
    *text = out->characters.items;
    return WINNOW_OK;
}

winnow_status wn_partition_keys_spell(wn_arena *arena, const wn_table_layout *layout, const char **text,
                                      winnow_error *err) {
    writer out = {arena};
    for (uint32_t i = 0; i < layout->partition_key_count; i++) {
        WN_TRY(write_string(&out, i ? ", " : "(", err));
        WN_TRY(write_string(&out, layout->partition_keys[i].sql, err));
    }
    return close_list(&out, text, err);
}

static winnow_status write_bound(writer *out, wn_type type, wn_partition_bound bound, winnow_error *err) {
    if (bound.infinity) return write_string(out, bound.infinity == WN_MINVALUE ? "MINVALUE" : "MAXVALUE", err);
    if (bound.datum.is_null) return write_string(out, "NULL", err);
    wn_text value;
    WN_TRY(wn_value_format(out->arena, type, bound.datum.value, &value, err));
    return write_text(out, value, wn_type_is_exact(type) ? 0 : '\'', err);
}

winnow_status wn_partition_bounds_spell(wn_arena *arena, const wn_table_layout *layout,
                                        const wn_partition_bound *bounds, uint32_t count, const char **text,
                                        winnow_error *err) {
    writer out = {arena};
    for (uint32_t i = 0; i < count; i++) {
        WN_TRY(write_string(&out, i ? ", " : "(", err));
        WN_TRY(write_bound(&out, layout->partition_keys[i % layout->partition_key_count].type, bounds[i], err));
    }
    return close_list(&out, text, err);
}
