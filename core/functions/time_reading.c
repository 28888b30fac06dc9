/* to_date and to_timestamp: reads each field that the template names, then puts a date and a time together from them.
 */
#include "core/functions/catalog.h"
#include "core/functions/time_template.h"
#include "core/values/calendar.h"
#include "core/values/datetime.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"

#include <stdlib.h>

enum { LARGEST_YEAR = 10000000 };

typedef struct {
    wn_call *call;
    wn_text text;
    wn_scanner scanner;
    bool is_fixed;
    int64_t surplus;                     /* Spaces skipped, less separators of the template that the text lacked. */
    int32_t values[WN_TIME_FIELD_COUNT]; /* 0 when not given. */
    bool is_twelve_hour, is_west, has_short_year, is_gregorian, is_iso;
} reader;

static winnow_status fail_value(const reader *in, const wn_pattern *pattern) {
    const wn_text rest = wn_utf8_prefix(wn_scan_rest(&in->scanner), WN_MAX(pattern->width, 2U));
    return wn_call_fail(in->call, "22007", "invalid value \"%.*s\" for \"%s\"", WN_QUOTED(rest), pattern->name);
}

static winnow_status fail_range(const reader *in) { return wn_fail_datetime_field(in->call->err, in->text); }

static bool is_separator(char c) { return c > ' ' && c < 0x7F && !wn_is_letter(c) && !wn_is_digit(c); }

static void skip_spaces(reader *in) {
    if (!in->is_fixed) in->surplus += (int64_t)wn_scan_while(&in->scanner, wn_is_space).size;
}

/* Literals need not match. A separator passes over any one separator, and other text over any character. */
static void read_literal(reader *in, const wn_template_item *item) {
    const char c = item->text.data[0];
    if (!in->is_fixed && !item->is_quoted && (wn_is_space(c) || is_separator(c))) {
        if (wn_is_space(*in->scanner.at) || is_separator(*in->scanner.at)) in->scanner.at++;
        else in->surplus--;
    } else if (in->surplus > 0) {
        in->surplus--;
    } else {
        wn_scan_skip_character(&in->scanner);
    }
}

static winnow_status read_word(reader *in, const wn_pattern *pattern, int32_t *value) {
    const wn_text rest = wn_scan_rest(&in->scanner);
    size_t longest = 0;
    for (int32_t candidate = 1; candidate <= wn_time_word_count(pattern->meaning); candidate++) {
        char buffer[WN_LONGEST_ROMAN + 1];
        const wn_text word = wn_time_word(pattern, candidate, buffer);
        if (word.size <= longest || word.size > rest.size ||
            !wn_text_abbreviates((wn_text){rest.data, word.size}, word.data))
            continue;
        longest = word.size;
        *value = candidate;
    }
    in->scanner.at += longest;
    return longest ? WINNOW_OK : fail_value(in, pattern);
}

/* A number that runs straight into the next one has exactly its pattern's width. */
static winnow_status read_number(reader *in, const wn_pattern *pattern, bool has_exact_width, int32_t *value,
                                 size_t *size) {
    wn_scan_while(&in->scanner, wn_is_space);
    wn_scanner field = in->scanner;
    if (has_exact_width) {
        if (wn_scan_rest(&field).size < pattern->width) return fail_value(in, pattern);
        field.end = field.at + pattern->width;
    }
    const bool is_negative = wn_scan_sign(&field);
    const wn_text digits = wn_scan_while(&field, wn_is_digit);
    if (digits.size == 0 || (has_exact_width && !wn_scan_done(&field))) return fail_value(in, pattern);
    if (wn_digits_int32(digits) == INT32_MAX) return fail_range(in);
    *value = is_negative ? -wn_digits_int32(digits) : wn_digits_int32(digits);
    *size = digits.size;
    in->scanner.at = field.at;
    return WINNOW_OK;
}

static int32_t year_nearest_2020(int32_t year) {
    if (year < 100) return year + (year < 70 ? 2000 : 1900);
    return year + (year < 520 ? 2000 : 1000);
}

static winnow_status read_numeric_field(reader *in, const wn_pattern *pattern, bool has_exact_width, int32_t *value) {
    const wn_time_field field = pattern->meaning;
    size_t size;
    if (field == WN_FIELD_ZONE_HOUR) { /* A separator of the template may have passed over the minus. */
        const bool follows_minus = in->surplus > 0 && in->scanner.at[-1] == '-';
        in->is_west = wn_scan_sign(&in->scanner) || follows_minus;
    }
    WN_TRY(read_number(in, pattern, has_exact_width && field != WN_FIELD_GROUPED_YEAR, value, &size));
    if (field == WN_FIELD_GROUPED_YEAR) {
        int32_t rest;
        if (!wn_scan_accept(&in->scanner, ',') || abs(*value) > LARGEST_YEAR / 1000) return fail_value(in, pattern);
        WN_TRY(read_number(in, &(wn_pattern){pattern->name, .width = 3}, true, &rest, &size));
        *value = *value * 1000 + rest;
    } else if (field == WN_FIELD_FRACTION) {
        const size_t places = WN_MIN(size, pattern->name[0] == 'M' ? (size_t)3 : 6);
        if (*value < 0 || *value >= wn_power_of_ten((uint32_t)places)) return fail_range(in);
        *value *= (int32_t)wn_power_of_ten(6 - (uint32_t)places);
        const int32_t step = pattern->name[0] == 'F' ? (int32_t)wn_power_of_ten(6U - pattern->width) : 1;
        *value = (*value + step / 2) / step * step;
    } else if ((field == WN_FIELD_YEAR || field == WN_FIELD_ISO_YEAR) && pattern->width < 4) {
        if (size < 4) *value = year_nearest_2020(*value);
        in->has_short_year = pattern->width <= 2;
    }
    return WINNOW_OK;
}

/* Fields that say the same thing share a slot. */
static wn_time_field slot_of(wn_time_field field) {
    if (field == WN_FIELD_MONTH_NAME || field == WN_FIELD_ROMAN_MONTH) return WN_FIELD_MONTH;
    if (field == WN_FIELD_GROUPED_YEAR || field == WN_FIELD_ISO_YEAR) return WN_FIELD_YEAR;
    return field == WN_FIELD_HOUR_12 ? WN_FIELD_HOUR_24 : field;
}

static winnow_status store(reader *in, const wn_pattern *pattern, int32_t value) {
    const wn_time_field field = pattern->meaning;
    const bool is_calendar = field >= WN_FIELD_YEAR && field <= WN_FIELD_WEEKDAY;
    in->is_twelve_hour |= field == WN_FIELD_HOUR_12 || field == WN_FIELD_MERIDIEM;
    in->is_iso |= field >= WN_FIELD_ISO_YEAR && field <= WN_FIELD_ISO_DAY_OF_YEAR;
    in->is_gregorian |= is_calendar && field != WN_FIELD_CENTURY && field != WN_FIELD_QUARTER && field != WN_FIELD_ERA;
    if (in->is_iso && in->is_gregorian)
        return wn_call_fail(in->call, "22007", "invalid combination of date conventions");
    int32_t *slot = &in->values[slot_of(field)];
    if (field == WN_FIELD_FRACTION) { /* MS and US add up. */
        if (*slot >= WN_SECOND) return fail_range(in);
        value += *slot;
    } else if (*slot != 0 && *slot != value) {
        return wn_call_fail(in->call, "22007", "conflicting values for \"%s\" field in formatting string",
                            pattern->name);
    }
    *slot = value;
    return WINNOW_OK;
}

static bool starts_with_digit(const wn_time_item *item) {
    if (!item) return false;
    return item->item.pattern ? wn_time_word_count(item->item.pattern->meaning) == 0
                              : wn_is_digit(item->item.text.data[0]);
}

static winnow_status read_field(reader *in, const wn_time_item *item, const wn_time_item *next) {
    const wn_pattern *pattern = item->item.pattern;
    int32_t value = 0;
    if (pattern->meaning == WN_FIELD_ZONE_NAME || pattern->meaning == WN_FIELD_ZONE_OFFSET) {
        return wn_call_fail(in->call, "0A000", "formatting field \"%s\" is only supported in to_char", pattern->name);
    }
    skip_spaces(in);
    if (wn_time_word_count(pattern->meaning) > 0) WN_TRY(read_word(in, pattern, &value));
    else
        WN_TRY(read_numeric_field(in, pattern, !item->is_unpadded && !item->is_ordinal && starts_with_digit(next),
                                  &value));
    for (int i = 0; item->is_ordinal && i < 2; i++) wn_scan_skip_character(&in->scanner);
    in->surplus = 0;
    skip_spaces(in);
    return store(in, pattern, value);
}

static winnow_status resolve_time(const reader *in, int64_t *time) {
    const int32_t *values = in->values;
    wn_clock_time clock = wn_clock_time_of(values[WN_FIELD_SECOND_OF_DAY] * WN_SECOND);
    if (values[WN_FIELD_HOUR_24]) clock.hour = values[WN_FIELD_HOUR_24];
    if (values[WN_FIELD_MINUTE]) clock.minute = values[WN_FIELD_MINUTE];
    if (values[WN_FIELD_SECOND]) clock.second = values[WN_FIELD_SECOND];
    clock.microsecond = values[WN_FIELD_FRACTION];
    if (in->is_twelve_hour) {
        if (clock.hour < 1 || clock.hour > 12) {
            return wn_call_fail(in->call, "22007", "hour \"%d\" is invalid for the 12-hour clock", (int)clock.hour);
        }
        clock.hour = clock.hour % 12 + (values[WN_FIELD_MERIDIEM] == 2 ? 12 : 0);
    }
    const bool is_valid =
        clock.hour >= 0 && clock.hour < 24 && clock.minute >= 0 && clock.second >= 0 && clock.second < 60;
    return is_valid && wn_time_of_clock(clock, time) ? WINNOW_OK : fail_range(in);
}

static int64_t resolve_year(const reader *in) {
    const int64_t sign = in->values[WN_FIELD_ERA] == 2 ? -1 : 1;
    const int64_t century = sign * in->values[WN_FIELD_CENTURY];
    int64_t year = sign * in->values[WN_FIELD_YEAR];
    if (century != 0 && (year == 0 || in->has_short_year)) {
        const int64_t within = year == 0 ? (century > 0 ? 1 : 100) : (llabs(year) + 99) % 100 + 1;
        year = century > 0 ? (century - 1) * 100 + within : (century + 1) * 100 - within;
    }
    return year + (year < 0);
}

/* The day of the year from 1, when it is given as that or as a week; otherwise 0. */
static int64_t resolve_day_of_year(const int32_t *values) {
    if (values[WN_FIELD_ISO_WEEK]) {
        const int32_t named = values[WN_FIELD_WEEKDAY_NAME] ? (values[WN_FIELD_WEEKDAY_NAME] + 5) % 7 + 1 : 1;
        return (values[WN_FIELD_ISO_WEEK] - INT64_C(1)) * 7 +
               (values[WN_FIELD_ISO_WEEKDAY] ? values[WN_FIELD_ISO_WEEKDAY] : named);
    }
    if (values[WN_FIELD_WEEK]) return (values[WN_FIELD_WEEK] - INT64_C(1)) * 7 + 1;
    return values[WN_FIELD_DAY_OF_YEAR] ? values[WN_FIELD_DAY_OF_YEAR] : values[WN_FIELD_ISO_DAY_OF_YEAR];
}

static winnow_status resolve_date(const reader *in, int64_t *days) {
    const int32_t *values = in->values;
    *days = (int64_t)values[WN_FIELD_JULIAN_DAY] - WN_JULIAN_DAY_OF_EPOCH;
    if (values[WN_FIELD_JULIAN_DAY]) return WINNOW_OK;
    const int64_t year = resolve_year(in);
    const int64_t day_of_year = resolve_day_of_year(values);
    const int64_t day =
        values[WN_FIELD_WEEK_OF_MONTH] ? (values[WN_FIELD_WEEK_OF_MONTH] - INT64_C(1)) * 7 + 1 : values[WN_FIELD_DAY];
    if (llabs(year) > LARGEST_YEAR || day_of_year < 0 || day < 0 || day > 31) return fail_range(in);
    wn_civil_date date = {(int32_t)year, values[WN_FIELD_MONTH] ? values[WN_FIELD_MONTH] : 1, day ? (int32_t)day : 1};
    if (values[WN_FIELD_DAY_OF_YEAR] && year == 0 && !values[WN_FIELD_ERA]) {
        return wn_call_fail(in->call, "22007", "cannot calculate day of year without year information");
    }
    if (day_of_year && in->is_iso) {
        *days = wn_first_day_of_iso_year(date.year) + day_of_year - 1;
        return WINNOW_OK;
    }
    if (day_of_year && (date.month == 1 || date.day == 1)) {
        const wn_civil_date counted = wn_civil_of_days(wn_first_day_of_year(date.year) + day_of_year - 1);
        if (counted.year != date.year) return fail_range(in);
        if (date.month == 1) date.month = counted.month;
        if (date.day == 1) date.day = counted.day;
    }
    if (!wn_civil_is_valid(date)) return fail_range(in);
    *days = wn_days_of_civil(date);
    return WINNOW_OK;
}

static winnow_status resolve_zone(const reader *in, int64_t *offset) {
    const wn_clock_time clock = {in->values[WN_FIELD_ZONE_HOUR], in->values[WN_FIELD_ZONE_MINUTE]};
    return wn_zone_offset_of(clock, in->is_west, in->text, offset, in->call->err);
}

WN_ROW_FUNCTION(read_by_template) {
    const wn_time_template *template = wn_call_prepare(call, arguments, 1, WN_NO_OPTIONS, wn_time_template_prepare);
    if (!template) return WINNOW_ERROR;
    reader in = {call, arguments[0].value.text, wn_scanner_of(arguments[0].value.text), template->is_fixed};
    skip_spaces(&in);
    for (uint32_t i = 0; i < template->count && !wn_scan_done(&in.scanner); i++) {
        const wn_time_item *item = &template->items[i];
        if (item->item.pattern) WN_TRY(read_field(&in, item, i + 1 < template->count ? item + 1 : NULL));
        else read_literal(&in, &item->item);
    }
    int64_t days;
    int64_t time;
    int64_t offset;
    WN_TRY(resolve_time(&in, &time));
    WN_TRY(resolve_date(&in, &days));
    WN_TRY(resolve_zone(&in, &offset));
    if (call->result_type.id == WINNOW_DATE) return wn_date_make(days, &result->value, call->err);
    return wn_timestamp_make((wn_int128)days * WN_DAY + time - offset, &result->value, call->err);
}

static const wn_function functions[] = {
    {"to_date", WN_TYPES(DATE, TEXT, TEXT), read_by_template},
    {"to_timestamp", WN_TYPES(TIMESTAMPTZ, TEXT, TEXT), read_by_template},
};

const wn_function_table wn_time_reading_functions = {functions, WN_COUNT_OF(functions)};
