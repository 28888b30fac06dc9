/* Texts that lie end to end are checked as one, which is as good if none starts inside a character. */
#include "core/admit.h"

#include "core/utf8_check.h"
#include "core/value_text.h"
#include "core/values/utf8.h"

#include <math.h>

static winnow_status fail_range(wn_type type, winnow_error *err) {
    const bool is_number = wn_type_is_numeric(type) || type.id == WINNOW_BOOLEAN;
    return wn_fail(err, is_number ? "22003" : "22008", WN_NO_POSITION, "value is out of range for type %s",
                   wn_type_name(type.id));
}

static winnow_status admit_integers(wn_type type, const wn_vector *vector, size_t first, size_t end,
                                    winnow_error *err) {
    if (type.id == WINNOW_INTEGER || type.id == WINNOW_BIGINT || type.id == WINNOW_UUID) return WINNOW_OK;
    const wn_range range = wn_type_range(type);
    if (vector->layout == WN_LAYOUT_I32) {
        const int32_t *values = vector->values;
        const int32_t least = (int32_t)range.min, most = (int32_t)range.max;
        uint32_t outside = 0;
        for (size_t row = first; row < end; row++) outside |= (uint32_t)(values[row] < least) | (values[row] > most);
        if (!outside) return WINNOW_OK;
    }
    for (size_t row = first; row < end; row++) {
        const wn_int128 value = wn_array_get(vector->layout, vector->values, row).integer;
        if (value >= range.min && value <= range.max) continue;
        if (!wn_vector_is_null(vector, row)) return fail_range(type, err);
        wn_array_set(vector->layout, vector->values, row, (wn_value){0});
    }
    return WINNOW_OK;
}

static winnow_status admit_reals(const wn_vector *vector, size_t first, size_t end, winnow_error *err) {
    double *values = vector->values;
    for (size_t row = first; row < end; row++) {
        const double rounded = (float)values[row];
        const bool is_lost = rounded != values[row] && (isinf(rounded) || rounded == 0);
        if (is_lost && !wn_vector_is_null(vector, row)) return fail_range(WN_TYPE(WINNOW_REAL), err);
        values[row] = rounded;
    }
    return WINNOW_OK;
}

static winnow_status admit_strings(wn_type type, const wn_vector *vector, size_t first, size_t end, winnow_error *err) {
    wn_text *texts = vector->values;
    wn_text run = {"", 0};
    for (size_t row = first; row < end; row++) {
        if (!texts[row].size) texts[row].data = "";
        if (!texts[row].data) return wn_fail(err, "22004", WN_NO_POSITION, "a text has a size but no data");
        if (!texts[row].size || type.id == WINNOW_BYTEA) continue;
        if (texts[row].data != run.data + run.size || wn_utf8_is_continuation(*texts[row].data)) {
            WN_TRY(wn_utf8_check(run, err));
            run = (wn_text){texts[row].data, 0};
        }
        run.size += texts[row].size;
    }
    WN_TRY(wn_utf8_check(run, err));
    for (size_t row = first; (type.length || type.id == WINNOW_CHAR) && row < end; row++) {
        const wn_text text = texts[row];
        if (!text.size || (text.size <= type.length && text.data[text.size - 1] != ' ')) continue;
        wn_value value;
        WN_TRY(wn_value_parse(NULL, type, text, &value, err));
        texts[row] = value.text;
    }
    return WINNOW_OK;
}

static winnow_status admit(wn_type type, const wn_vector *vector, size_t first, size_t end, winnow_error *err) {
    if (vector->layout == WN_LAYOUT_TEXT) return admit_strings(type, vector, first, end, err);
    if (type.id == WINNOW_REAL) return admit_reals(vector, first, end, err);
    return wn_layout_is_integer(vector->layout) ? admit_integers(type, vector, first, end, err) : WINNOW_OK;
}

winnow_status wn_admit_values(const char *column, wn_type type, const wn_vector *vector, size_t first_row,
                              size_t row_count, winnow_error *err) {
    return admit(type, vector, first_row, first_row + row_count, err) == WINNOW_OK ? WINNOW_OK
                                                                                   : wn_fail_in_column(column, err);
}
