/* A value counts as a number or a date only when nothing would be lost by it. In doubt it is text. */
#include "storage/csv/tally.h"

#include "core/values/datetime.h"
#include "storage/csv/spelling.h"

#include <float.h>

enum {
    BIGINT_DIGITS = 18,
    PRINTED_DOUBLE_DIGITS = 17,
    LARGEST_DOUBLE_EXPONENT = 290,
    MOST_DECIMAL_PLACES = 12, /* Beyond these, numbers that doubles hold were most likely printed from doubles. */
    LONGEST_DATE = 64,
    MICROSECOND_DIGITS = 6,
};

static bool survives_as_double(const wn_spelled_number *number) {
    if (__builtin_abs(number->exponent) + (int32_t)number->plain_size > LARGEST_DOUBLE_EXPONENT) return false;
    if (number->whole_digits + number->fraction_digits <= DBL_DIG) return true;
    wn_scientific exact = {0, number->exponent - (int32_t)number->fraction_digits};
    uint32_t digit_count = 0;
    uint64_t digits = 0;
    for (uint32_t i = 0; i < number->plain_size && number->plain[i] != 'e'; i++) {
        if (!wn_is_digit(number->plain[i])) continue;
        digits = digits * 10 + (uint64_t)(number->plain[i] - '0');
        digit_count += digits != 0;
        if (digit_count > PRINTED_DOUBLE_DIGITS) return false;
    }
    if (digit_count <= DBL_DIG) return true;
    exact.digits = digits;
    return wn_float_digits(wn_scientific_to_double(exact), digit_count).digits == exact.digits;
}

static void add_reading(wn_csv_tally *tally, wn_csv_reading *reading, const wn_spelled_number *number, bool is_only) {
    const int32_t whole_digits = (int32_t)number->whole_digits + number->exponent;
    const int32_t places = (int32_t)number->fraction_digits - number->exponent;
    tally->whole_digits = WN_MAX(tally->whole_digits, (uint32_t)WN_MAX(whole_digits, 0));
    reading->places = WN_MAX(reading->places, (uint32_t)WN_MAX(places, 0));
    reading->has_thousands |= number->has_thousands;
    reading->proves_thousands |= number->has_thousands && is_only;
}

static uint32_t sightings_in(const wn_spelled_number *number) {
    wn_value value;
    const bool is_beyond_bigint = number->whole_digits > BIGINT_DIGITS &&
                                  wn_integer_parse(WN_TYPE(WINNOW_BIGINT), (wn_text){number->plain, number->plain_size},
                                                   &value, &(winnow_error){0}) != WINNOW_OK;
    return WN_SEEN_NUMBER | (number->is_negative ? WN_SEEN_NEGATIVE : 0) |
           (number->has_exponent ? WN_SEEN_EXPONENT : 0) | (number->has_bare_exponent ? WN_SEEN_BARE_EXPONENT : 0) |
           (is_beyond_bigint ? WN_SEEN_BEYOND_BIGINT : 0) | (survives_as_double(number) ? 0 : WN_SEEN_BEYOND_DOUBLE);
}

static bool add_number(wn_csv_tally *tally, wn_text value) {
    wn_spelled_number with_point;
    wn_spelled_number with_comma;
    const bool has_point = wn_spelled_number_read(value, '.', &with_point);
    const bool needs_point = has_point && with_point.fraction_digits && with_point.fraction_digits != 3;
    const bool has_comma = !needs_point && wn_spelled_number_read(value, ',', &with_comma);
    if (!has_point && !has_comma) return false;
    const wn_spelled_number *number = has_point ? &with_point : &with_comma;
    tally->seen |= number->looks_like_code ? WN_SEEN_TEXT : sightings_in(number);
    tally->with_point.fails |= !has_point;
    tally->with_comma.fails |= !has_comma;
    if (has_point) add_reading(tally, &tally->with_point, &with_point, !has_comma);
    if (has_comma) add_reading(tally, &tally->with_comma, &with_comma, !has_point);
    return true;
}

void wn_csv_tally_add_plain(wn_csv_tally *tally, char separator, uint32_t whole_digits, uint32_t places,
                            bool is_unambiguous) {
    wn_csv_reading *own = separator == ',' ? &tally->with_comma : &tally->with_point;
    wn_csv_reading *other = separator == ',' ? &tally->with_point : &tally->with_comma;
    const bool may_mark_thousands = places && !is_unambiguous;
    own->places = WN_MAX(own->places, places);
    other->fails |= is_unambiguous;
    other->has_thousands |= may_mark_thousands;
    tally->whole_digits = WN_MAX(tally->whole_digits, whole_digits + (may_mark_thousands ? places : 0));
}

static uint32_t sightings_in_word(wn_text value) {
    if (value.size == 1 && (value.data[0] == 't' || value.data[0] == 'f'))
        return value.data[0] == 't' ? WN_SEEN_TRUE : WN_SEEN_FALSE;
    if (wn_text_is_word(value, "true")) return WN_SEEN_TRUE | WN_SEEN_BOOLEAN_WORD;
    if (wn_text_is_word(value, "false")) return WN_SEEN_FALSE | WN_SEEN_BOOLEAN_WORD;
    if (wn_text_is_word(value, "nan")) return WN_SEEN_NOT_FINITE;
    const size_t sign = value.data[0] == '-';
    const wn_text magnitude = {value.data + sign, value.size - sign};
    return wn_text_is_word(magnitude, "inf") || wn_text_is_word(magnitude, "infinity") ? WN_SEEN_NOT_FINITE : 0;
}

static bool is_date_punctuation(char c) { return c == ' ' || c == '-' || c == '/' || c == '.' || c == ','; }

/* 2024-01-31, also with slashes or points. */
static bool skip_year_first(wn_scanner *scanner) {
    if (wn_scan_while(scanner, wn_is_digit).size != 4) return false;
    const char separator = wn_scan_peek(scanner, 0);
    if (separator != '-' && separator != '/' && separator != '.') return false;
    const size_t fewest_digits = separator == '.' ? 2 : 1; /* 2024.1.3 is a version. */
    for (int part = 0; part < 2; part++) {
        const size_t digits = wn_scan_accept(scanner, separator) ? wn_scan_while(scanner, wn_is_digit).size : 0;
        if (digits < fewest_digits || digits > 2) return false;
    }
    return true;
}

/* 31 Jan 2024, Jan 31, 2024 and 31-Jan-24, perhaps after a weekday. The cast checks the words. */
static bool skip_named_month(wn_scanner *scanner) {
    uint32_t word_count = 0;
    size_t digits = 0;
    for (int number = 0; number < 2; number++) {
        wn_scan_while(scanner, is_date_punctuation);
        for (; wn_scan_while(scanner, wn_is_letter).size; word_count++) wn_scan_while(scanner, is_date_punctuation);
        digits = wn_scan_while(scanner, wn_is_digit).size;
        if (!digits || (number == 0 && digits > 2)) return false;
    }
    const char *year = scanner->at - digits;
    return word_count && (digits == 4 || (digits == 2 && year[-1] == '-' && wn_is_letter(year[-2])));
}

/* H:MM, perhaps with seconds and AM or PM. False if it is finer than microseconds. */
static bool skip_time(wn_scanner *scanner) {
    if (wn_scan_while(scanner, wn_is_digit).size - 1 > 1 || wn_scan_peek(scanner, 0) != ':') return false;
    uint32_t parts = 1;
    for (; wn_scan_accept(scanner, ':'); parts++) {
        if (wn_scan_while(scanner, wn_is_digit).size != 2) return false;
    }
    if (parts == 3 && wn_scan_accept(scanner, '.')) {
        wn_text fraction = wn_scan_while(scanner, wn_is_digit);
        while (fraction.size && fraction.data[fraction.size - 1] == '0') fraction.size--;
        if (fraction.size > MICROSECOND_DIGITS) return false;
    }
    wn_scanner ahead = *scanner;
    wn_scan_while(&ahead, wn_is_space);
    const wn_text word = wn_scan_while(&ahead, wn_is_letter);
    if (wn_text_is_word(word, "am") || wn_text_is_word(word, "pm")) *scanner = ahead;
    return true;
}

static uint32_t sightings_after_date(wn_scanner scanner) {
    if (wn_scan_done(&scanner)) return WN_SEEN_DATE;
    wn_scan_accept(&scanner, ',');
    if (!wn_scan_accept(&scanner, 'T') && !wn_scan_while(&scanner, wn_is_space).size) return WN_SEEN_TEXT;
    if (!skip_time(&scanner)) return WN_SEEN_TEXT;
    return wn_scan_done(&scanner) ? WN_SEEN_TIMESTAMP : WN_SEEN_TIMESTAMPTZ;
}

static uint32_t sightings_in_shape(wn_text value, wn_date_order given_order) {
    wn_spelled_date date;
    if (wn_spelled_date_read(value, &date)) {
        /* 1.2.10 and 10-11-12 are as likely a version and a code. */
        const bool is_full_width = date.rest.data - value.data == sizeof "00.00.00" - 1;
        if (date.has_short_year && date.separator != '/' && !(is_full_width && given_order)) return WN_SEEN_TEXT;
        return sightings_after_date(wn_scanner_of(date.rest)) | WN_SEEN_YEAR_LAST |
               (date.parts[0] > 12 ? WN_SEEN_DAY_FIRST : 0) | (date.parts[1] > 12 ? WN_SEEN_MONTH_FIRST : 0) |
               (date.separator == '.' ? WN_SEEN_DOTTED_DATE : 0);
    }
    wn_scanner scanner = wn_scanner_of(value);
    if (skip_year_first(&scanner)) return sightings_after_date(scanner);
    scanner = wn_scanner_of(value);
    /* 3:45 is as likely a duration or a score. */
    if (skip_time(&scanner)) return wn_scan_done(&scanner) && value.size > 4 ? WN_SEEN_TIME : WN_SEEN_TEXT;
    scanner = wn_scanner_of(value);
    return skip_named_month(&scanner) ? sightings_after_date(scanner) : WN_SEEN_TEXT;
}

static uint32_t sightings_in_date(wn_text value, wn_date_order given_order) {
    const uint32_t seen = value.size <= LONGEST_DATE ? sightings_in_shape(value, given_order) : WN_SEEN_TEXT;
    if (seen & WN_SEEN_TEXT) return WN_SEEN_TEXT;
    wn_csv_style style = WN_CSV_CAST_STYLE;
    if (seen & WN_SEEN_DAY_FIRST) style.date_order = WN_DATES_DAY_FIRST;
    if (given_order == WN_DATES_YEAR_FIRST) style.date_order = given_order;
    const wn_type type = WN_TYPE(seen & WN_SEEN_TIME ? WINNOW_TIME : WINNOW_TIMESTAMPTZ);
    wn_value parsed;
    winnow_error ignored;
    return wn_spelled_value_parse(NULL, type, style, value, &parsed, &ignored) == WINNOW_OK ? seen : WN_SEEN_TEXT;
}

void wn_csv_tally_add(wn_csv_tally *tally, wn_datum text, wn_date_order given_order) {
    const wn_scanner trimmed = wn_scan_trimmed(text.value.text);
    const wn_text value = wn_scan_rest(&trimmed);
    if (text.is_null || !value.size) {
        tally->seen |= text.is_null ? WN_SEEN_NULL : WN_SEEN_BLANK;
    } else if (!(tally->seen & WN_SEEN_TEXT) && !add_number(tally, value)) {
        const uint32_t word = sightings_in_word(value);
        tally->seen |= word ? word : sightings_in_date(value, given_order);
    }
}

static void merge_reading(wn_csv_reading *reading, const wn_csv_reading *other) {
    reading->fails |= other->fails;
    reading->has_thousands |= other->has_thousands;
    reading->proves_thousands |= other->proves_thousands;
    reading->places = WN_MAX(reading->places, other->places);
}

void wn_csv_tally_merge(wn_csv_tally *tally, const wn_csv_tally *other) {
    tally->seen |= other->seen;
    tally->whole_digits = WN_MAX(tally->whole_digits, other->whole_digits);
    merge_reading(&tally->with_point, &other->with_point);
    merge_reading(&tally->with_comma, &other->with_comma);
}

void wn_csv_tally_declare(wn_csv_tally *tally, wn_type type) {
    if (wn_type_layout(type) == WN_LAYOUT_TEXT) *tally = (wn_csv_tally){tally->seen & (WN_SEEN_NULL | WN_SEEN_BLANK)};
}

/* What the columns that can be read in only one way say of the file. */
typedef struct {
    bool has_points, has_commas, has_thousands;
    uint32_t date_sightings;
} habits;

/* Thousands alone, as in 192.168.100.200 or 100,200,300, do not make a number; nor does "1,2" among commas. */
static bool is_likely(const wn_csv_tally *tally, char separator, char delimiter, bool is_declared) {
    const wn_csv_reading *reading = separator == ',' ? &tally->with_comma : &tally->with_point;
    if (reading->fails) return false;
    return is_declared ||
           ((reading->places || !reading->has_thousands) && (separator != delimiter || !reading->places));
}

static void observe(habits *file, const wn_csv_tally *tally, char delimiter, bool is_declared) {
    if (tally->seen & WN_SEEN_TEXT && !is_declared) return;
    file->date_sightings |= tally->seen;
    if (tally->with_point.fails == tally->with_comma.fails) return;
    const bool is_comma = tally->with_point.fails;
    if (!is_likely(tally, is_comma ? ',' : '.', delimiter, is_declared)) return;
    *(is_comma ? &file->has_commas : &file->has_points) = true;
    file->has_thousands |= (is_comma ? tally->with_comma : tally->with_point).proves_thousands;
}

/* False when the numbers are better left as text. */
static bool choose_separator(const habits *file, const wn_csv_tally *tally, char delimiter, bool is_declared,
                             wn_csv_style *style) {
    const wn_csv_reading *point = &tally->with_point;
    if (point->fails && tally->with_comma.fails) return false;
    if (point->fails || tally->with_comma.fails) {
        const wn_csv_reading *only = point->fails ? &tally->with_comma : point;
        style->decimal_separator = point->fails ? ',' : '.';
        style->has_thousands = only->proves_thousands || (only->has_thousands && !point->fails && delimiter == ',');
        return is_likely(tally, style->decimal_separator, delimiter, is_declared);
    }
    /* Each number is whole, or like 1.234 or 1,234. */
    const bool is_habit_clear = file->has_points != file->has_commas;
    const bool has_mark = point->places || tally->with_comma.places;
    style->has_thousands = is_habit_clear && file->has_thousands;
    if (file->has_commas) style->decimal_separator = ',';
    if (!has_mark) return is_declared || !point->has_thousands;
    if (!tally->with_comma.places || style->has_thousands || (is_habit_clear && file->has_commas)) return true;
    style->decimal_separator = '\0';
    return is_declared || delimiter != ',';
}

static wn_date_order order_of(uint32_t seen) {
    const bool is_day_first = seen & WN_SEEN_DAY_FIRST;
    if (is_day_first == (bool)(seen & WN_SEEN_MONTH_FIRST)) return WN_DATES_UNSETTLED;
    return is_day_first ? WN_DATES_DAY_FIRST : WN_DATES_MONTH_FIRST;
}

static wn_date_order choose_order(const habits *file, uint32_t seen) {
    if (seen & (WN_SEEN_DAY_FIRST | WN_SEEN_MONTH_FIRST)) return order_of(seen);
    return seen & WN_SEEN_DOTTED_DATE ? WN_DATES_DAY_FIRST : order_of(file->date_sightings);
}

void wn_csv_settle_styles(const wn_csv_options *options, char delimiter, const bool *is_declared, wn_csv_tally *tallies,
                          wn_csv_field_list fields) {
    habits file = {0};
    for (uint32_t i = 0; i < fields.count; i++) observe(&file, &tallies[i], delimiter, is_declared[i]);
    for (uint32_t i = 0; i < fields.count; i++) {
        wn_csv_tally *tally = &tallies[i];
        wn_csv_style style = {'.', .date_order = options->date_order};
        if (!style.date_order) style.date_order = choose_order(&file, tally->seen);
        bool are_numbers = true;
        if (options->decimal_separator) style = (wn_csv_style){options->decimal_separator, true, style.date_order};
        else are_numbers = choose_separator(&file, tally, delimiter, is_declared[i], &style);
        if (style.decimal_separator == ',') tally->with_point = tally->with_comma;
        else tally->with_comma = tally->with_point;
        if (!are_numbers || tally->with_point.fails) tally->seen |= WN_SEEN_TEXT;
        fields.items[i].style = style;
    }
}

static wn_type number_type(const wn_csv_tally *tally) {
    const uint32_t seen = tally->seen;
    const uint32_t places = tally->with_point.places;
    const uint32_t digits = tally->whole_digits + places;
    if (!(seen & WN_SEEN_NUMBER) || (seen & WN_SEEN_BARE_EXPONENT && !places)) return WN_TYPE(WINNOW_TEXT);
    const bool suggests_double = seen & (WN_SEEN_NOT_FINITE | WN_SEEN_EXPONENT) || places > MOST_DECIMAL_PLACES;
    if (suggests_double && !(seen & WN_SEEN_BEYOND_DOUBLE)) return WN_TYPE(WINNOW_DOUBLE);
    if (seen & WN_SEEN_NOT_FINITE || digits > WN_MAX_PRECISION) return WN_TYPE(WINNOW_TEXT);
    if (!places && !(seen & (WN_SEEN_BEYOND_BIGINT | WN_SEEN_EXPONENT))) return WN_TYPE(WINNOW_BIGINT);
    return WN_DECIMAL_TYPE(digits <= BIGINT_DIGITS ? BIGINT_DIGITS : WN_MAX_PRECISION, places);
}

wn_type wn_csv_tally_type(const wn_csv_tally *tally) {
    const uint32_t kinds = tally->seen & WN_SEEN_ANY_KIND;
    const uint32_t booleans = WN_SEEN_TRUE | WN_SEEN_FALSE;
    if (!(kinds & ~(uint32_t)(WN_SEEN_NUMBER | WN_SEEN_NOT_FINITE))) return number_type(tally);
    if (!(kinds & ~booleans) && (kinds == booleans || tally->seen & WN_SEEN_BOOLEAN_WORD))
        return WN_TYPE(WINNOW_BOOLEAN);
    if (kinds == WN_SEEN_DATE) return WN_TYPE(WINNOW_DATE);
    if (!(kinds & ~(uint32_t)(WN_SEEN_DATE | WN_SEEN_TIMESTAMP))) return WN_TYPE(WINNOW_TIMESTAMP);
    if (kinds == WN_SEEN_TIMESTAMPTZ) return WN_TYPE(WINNOW_TIMESTAMPTZ);
    return WN_TYPE(kinds == WN_SEEN_TIME ? WINNOW_TIME : WINNOW_TEXT);
}

wn_range wn_csv_tally_range(const wn_csv_tally *tally) {
    const wn_type type = wn_csv_tally_type(tally);
    if (!wn_layout_is_integer(wn_type_layout(type))) return WN_FULL_RANGE;
    if (!wn_type_is_numeric(type)) return wn_type_range(type);
    const wn_int128 largest = wn_power_of_ten(tally->whole_digits + type.scale) - 1;
    return wn_range_intersect((wn_range){tally->seen & WN_SEEN_NEGATIVE ? -largest : 0, largest}, wn_type_range(type));
}

wn_date_order wn_csv_tally_date_order(const wn_csv_tally *tally) { return order_of(tally->seen); }

bool wn_csv_tally_is_ambiguous(const wn_csv_tally *tally, wn_csv_style style) {
    return (tally->seen & WN_SEEN_YEAR_LAST && !style.date_order) ||
           (tally->with_point.has_thousands && !style.has_thousands);
}
