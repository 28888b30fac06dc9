/* string_agg, over text and bytea. */
#include "core/aggregates/buffer.h"
#include "core/aggregates/families.h"
#include "core/functions/call.h"

/* Each value follows its own delimiter. The first delimiter is kept too, because a merge may put rows before it. */
typedef struct {
    wn_state_buffer bytes;
    size_t first_delimiter_bytes;
    bool has_value;
} string_state;

static bool string_resolve(wn_type *types, uint32_t count, wn_type *result) {
    if (count != 2) return false;
    const bool is_bytea = types[0].id == WINNOW_BYTEA;
    if (is_bytea ? types[1].id != WINNOW_BYTEA : !wn_type_is_string(types[0]) || !wn_type_is_string(types[1])) {
        return false;
    }
    *result = types[0] = types[1] = WN_TYPE(is_bytea ? WINNOW_BYTEA : WINNOW_TEXT);
    return true;
}

static void note_delimiter(string_state *string, size_t size_bytes) {
    if (!string->has_value) string->first_delimiter_bytes = size_bytes;
    string->has_value = true;
}

static winnow_status check_growth(const wn_aggregate_call *call, const string_state *string, size_t added_bytes) {
    return wn_check_result_size(string->bytes.size_bytes + added_bytes - string->first_delimiter_bytes, call->err);
}

static winnow_status string_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    if (arguments[0].is_null) return WINNOW_OK;
    string_state *string = state;
    const wn_text value = arguments[0].value.text;
    const wn_text delimiter = arguments[1].is_null ? (wn_text){0} : arguments[1].value.text;
    note_delimiter(string, delimiter.size);
    WN_TRY(check_growth(call, string, delimiter.size + value.size));
    WN_TRY(wn_state_buffer_append(call, &string->bytes, delimiter.data, delimiter.size));
    return wn_state_buffer_append(call, &string->bytes, value.data, value.size);
}

WN_UPDATE_BY_ROW(string)

static winnow_status string_merge(const wn_aggregate_call *call, void *state, const void *other) {
    string_state *string = state;
    const string_state *added = other;
    if (added->has_value) note_delimiter(string, added->first_delimiter_bytes);
    WN_TRY(check_growth(call, string, added->bytes.size_bytes));
    return wn_state_buffer_append(call, &string->bytes, added->bytes.data, added->bytes.size_bytes);
}

static winnow_status string_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    (void)call;
    const string_state *string = state;
    const char *data = string->bytes.data ? string->bytes.data : "";
    const size_t skipped = string->first_delimiter_bytes;
    *result = (wn_datum){.value.text = {data + skipped, string->bytes.size_bytes - skipped}, !string->has_value};
    return WINNOW_OK;
}

static const wn_aggregate_function functions[] = {
    {"string_agg", .depends_on_order = true, .resolve = string_resolve, WN_AGGREGATE_STEPS(string),
     .state_grows = true},
};

const wn_aggregate_family wn_string_aggregates = {functions, WN_COUNT_OF(functions)};
