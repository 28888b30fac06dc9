/* These are the conversions that UNION would make. */
#include "storage/parquet/widening.h"

#include "core/values/calendar.h"

static int whole_digits(wn_type type) {
    if (type.id == WINNOW_DECIMAL) return type.precision - type.scale;
    return type.id == WINNOW_BIGINT ? 19 : type.id == WINNOW_INTEGER ? 10 : 5;
}

bool wn_widen_type(wn_type *type, wn_type other) {
    const wn_type low = type->id <= other.id ? *type : other;
    const wn_type high = type->id <= other.id ? other : *type;
    if (wn_type_equal(low, high) || (wn_type_is_integer(low) && wn_type_is_integer(high)) ||
        (low.id == WINNOW_TEXT && high.id == WINNOW_BYTEA) ||
        ((low.id == WINNOW_DATE || wn_type_is_timestamp(low)) && wn_type_is_timestamp(high))) {
        *type = high;
    } else if (!wn_type_is_numeric(low) || !wn_type_is_numeric(high)) {
        return false;
    } else if (wn_type_is_float(high)) {
        *type = WN_TYPE(WINNOW_DOUBLE);
    } else {
        const int scale = WN_MAX(low.scale, high.scale);
        *type = WN_DECIMAL_TYPE(WN_MIN(WN_MAX(whole_digits(low), whole_digits(high)) + scale, WN_MAX_PRECISION), scale);
    }
    return true;
}

wn_widening wn_widening_between(wn_type from, wn_type to) {
    if (wn_type_is_float(to)) return (wn_widening){wn_power_of_ten(from.scale), !wn_type_is_float(from)};
    if (from.id == WINNOW_DATE && wn_type_is_timestamp(to)) return (wn_widening){WN_DAY};
    return (wn_widening){wn_power_of_ten((uint32_t)(to.scale - from.scale))};
}

wn_value wn_widen(wn_widening widening, wn_int128 integer) {
    if (widening.gives_float) return (wn_value){.real = (double)integer / (double)widening.factor};
    wn_int128 product;
    if (__builtin_mul_overflow(integer, widening.factor, &product))
        product = integer > 0 ? WN_INT128_MAX : WN_INT128_MIN;
    return (wn_value){.integer = product};
}
