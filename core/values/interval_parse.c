/* Reading intervals in PostgreSQL's form ("1 day 2 hours ago"), SQL's ("1-2 3 4:05:06") and ISO 8601's ("P1DT2H"). */
#include "core/value_text.h"
#include "core/values/datetime.h"

#include <math.h>

typedef struct {
    wn_text text;
    wn_scanner scanner;
    winnow_error *err;
    wn_interval_field first, last;
    uint32_t seen_units; /* A bit for each wn_time_unit. */
    wn_int128 months, days, microseconds;
} reader;

/* Both parts have the quantity's sign. */
typedef struct {
    wn_int128 whole;
    double fraction;
    bool is_negative;
} quantity;

static const wn_time_unit field_units[] = {
    [WN_INTERVAL_YEAR] = WN_UNIT_YEAR, [WN_INTERVAL_MONTH] = WN_UNIT_MONTH,   [WN_INTERVAL_DAY] = WN_UNIT_DAY,
    [WN_INTERVAL_HOUR] = WN_UNIT_HOUR, [WN_INTERVAL_MINUTE] = WN_UNIT_MINUTE, [WN_INTERVAL_SECOND] = WN_UNIT_SECOND,
};

static winnow_status fail_syntax(const reader *in) { return wn_fail_syntax(in->err, "22007", "interval", in->text); }

static winnow_status fail_field(const reader *in) {
    return wn_fail(in->err, "22015", WN_NO_POSITION, "interval field value out of range: \"%.*s\"",
                   WN_QUOTED(in->text));
}

static winnow_status see_once(reader *in, uint32_t units) {
    if (in->seen_units & units) return fail_syntax(in);
    in->seen_units |= units;
    return WINNOW_OK;
}

/* The units from microseconds to this one. */
static uint32_t units_through(wn_time_unit unit) { return (2U << unit) - 1; }

static bool scan_quantity(wn_scanner *scanner, quantity *amount) {
    const bool is_negative = wn_scan_sign(scanner);
    wn_scan_while(scanner, wn_is_space);
    const wn_text whole = wn_scan_while(scanner, wn_is_digit);
    const wn_text fraction = wn_scan_accept(scanner, '.') ? wn_scan_while(scanner, wn_is_digit) : (wn_text){0};
    const int sign = is_negative ? -1 : 1;
    *amount = (quantity){sign * (wn_int128)wn_digits_value(whole), sign * wn_digits_fraction(fraction), is_negative};
    return whole.size + fraction.size > 0;
}

/* A fraction of a year rounds to months; any other runs down into days and microseconds. */
static winnow_status add_quantity(reader *in, quantity amount, wn_time_unit unit) {
    const wn_interval length = wn_time_unit_length(unit);
    if (!length.microseconds && amount.whole != (int32_t)amount.whole) return fail_field(in);
    in->months += amount.whole * length.months;
    in->days += amount.whole * length.days;
    in->microseconds += amount.whole * length.microseconds;
    if (unit >= WN_UNIT_YEAR) {
        const int32_t years = length.months / 12;
        in->months += lrint(amount.fraction * years * 12);
        return WINNOW_OK;
    }
    const double days = amount.fraction * (length.months * WN_DAYS_PER_MONTH + length.days);
    const double microseconds = (days - trunc(days)) * WN_DAY + amount.fraction * (double)length.microseconds;
    in->days += (int32_t)days;
    in->microseconds += (int64_t)copysign(ceil(fabs(microseconds) - 0.5), microseconds); /* Halves go toward zero. */
    return WINNOW_OK;
}

/* Whether a signed H:M comes next. */
static bool is_at_clock_time(wn_scanner scanner) {
    wn_scan_sign(&scanner);
    wn_scan_while(&scanner, wn_is_space);
    return wn_scan_while(&scanner, wn_is_digit).size > 0 && wn_scan_peek(&scanner, 0) == ':';
}

static winnow_status read_clock_time(reader *in) {
    const bool is_negative = wn_scan_sign(&in->scanner);
    wn_scan_while(&in->scanner, wn_is_space);
    const char *start = in->scanner.at;
    wn_clock_time clock;
    if (!wn_scan_clock_time(&in->scanner, &clock)) return fail_syntax(in);
    const size_t size = (size_t)(in->scanner.at - start);
    const bool has_two_parts = memchr(start, ':', size) == memrchr(start, ':', size) && !memchr(start, '.', size);
    if (has_two_parts && in->first == WN_INTERVAL_MINUTE && in->last == WN_INTERVAL_SECOND) {
        clock = (wn_clock_time){0, (int32_t)WN_MIN(clock.hour, 99), clock.minute};
    }
    if (clock.minute > 59 || clock.second > 60) return fail_field(in);
    const wn_int128 seconds = ((wn_int128)clock.hour * 60 + clock.minute) * 60 + clock.second;
    in->microseconds += (is_negative ? -1 : 1) * (seconds * WN_SECOND + clock.microsecond);
    return see_once(in, units_through(WN_UNIT_HOUR));
}

static winnow_status read_months_after_years(reader *in, quantity years) {
    const int32_t months = wn_digits_int32(wn_scan_while(&in->scanner, wn_is_digit));
    if (years.fraction != 0) return fail_syntax(in);
    if (months > 11) return fail_field(in);
    in->months += years.whole * 12 + (years.is_negative ? -months : months);
    return see_once(in, 1U << WN_UNIT_MONTH);
}

static bool scan_unit(wn_scanner *scanner, wn_time_unit *unit) {
    wn_scanner ahead = *scanner;
    wn_scan_while(&ahead, wn_is_space);
    if (!wn_time_unit_find(wn_scan_while(&ahead, wn_is_letter), unit)) return false;
    *scanner = ahead;
    return true;
}

/* A number without a unit counts days if hours follow it, and otherwise must come last. */
static bool imply_unit(const reader *in, wn_time_unit *unit) {
    wn_scanner ahead = in->scanner;
    wn_scan_while(&ahead, wn_is_space);
    if (wn_scan_done(&ahead)) {
        *unit = field_units[in->last];
        return true;
    }
    *unit = WN_UNIT_DAY;
    if (is_at_clock_time(ahead)) return true;
    quantity next;
    wn_time_unit next_unit;
    if (!scan_quantity(&ahead, &next)) return false;
    return scan_unit(&ahead, &next_unit) ? next_unit == WN_UNIT_HOUR : in->last == WN_INTERVAL_HOUR;
}

static winnow_status read_quantity(reader *in) {
    quantity amount;
    wn_time_unit unit;
    if (!scan_quantity(&in->scanner, &amount)) return fail_syntax(in);
    if (wn_scan_accept(&in->scanner, '-')) return read_months_after_years(in, amount);
    if (!scan_unit(&in->scanner, &unit) && !imply_unit(in, &unit)) return fail_syntax(in);
    if (unit == WN_UNIT_QUARTER || unit > WN_UNIT_MILLENNIUM) return fail_syntax(in);
    WN_TRY(add_quantity(in, amount, unit));
    return see_once(in, unit == WN_UNIT_SECOND && amount.fraction != 0 ? units_through(unit) : 1U << unit);
}

static winnow_status read_words(reader *in) {
    bool is_ago = false;
    while (!wn_scan_done(&in->scanner)) {
        const char c = *in->scanner.at;
        if (wn_is_space(c) || c == '@' || c == ',') {
            in->scanner.at++;
        } else if (wn_is_letter(c)) {
            is_ago = wn_text_is_word(wn_scan_while(&in->scanner, wn_is_letter), "ago");
            if (!is_ago) return fail_syntax(in);
        } else {
            WN_TRY(is_at_clock_time(in->scanner) ? read_clock_time(in) : read_quantity(in));
        }
    }
    if (is_ago) {
        in->months = -in->months;
        in->days = -in->days;
        in->microseconds = -in->microseconds;
    }
    return in->seen_units ? WINNOW_OK : fail_syntax(in);
}

/* The half of an ISO duration before or after its T. */
typedef struct {
    char designators[5];
    wn_time_unit units[4]; /* By designator; the first three are also the positional form's. */
    char separator;
    ptrdiff_t packed_digits;
} iso_half;

static const iso_half iso_date = {"YMDW", {WN_UNIT_YEAR, WN_UNIT_MONTH, WN_UNIT_DAY, WN_UNIT_WEEK}, '-', 8};
static const iso_half iso_time = {"HMS", {WN_UNIT_HOUR, WN_UNIT_MINUTE, WN_UNIT_SECOND}, ':', 6};

static bool is_at_end_of_half(const reader *in) { return wn_scan_done(&in->scanner) || *in->scanner.at == 'T'; }

/* "0001-02-03" or "00010203", of which the first number has been read. */
static winnow_status read_iso_positions(reader *in, const iso_half *half, quantity amount, bool is_packed) {
    if (is_packed) {
        WN_TRY(add_quantity(in, (quantity){amount.whole / 10000}, half->units[0]));
        WN_TRY(add_quantity(in, (quantity){amount.whole / 100 % 100}, half->units[1]));
        return add_quantity(in, (quantity){amount.whole % 100}, half->units[2]);
    }
    WN_TRY(add_quantity(in, amount, half->units[0]));
    for (size_t i = 1; i < 3 && wn_scan_accept(&in->scanner, half->separator); i++) {
        if (!scan_quantity(&in->scanner, &amount)) return fail_syntax(in);
        WN_TRY(add_quantity(in, amount, half->units[i]));
    }
    return WINNOW_OK;
}

static winnow_status read_iso_half(reader *in, const iso_half *half) {
    for (bool is_first = true; !is_at_end_of_half(in); is_first = false) {
        const char *start = in->scanner.at;
        quantity amount;
        if (!scan_quantity(&in->scanner, &amount)) return fail_syntax(in);
        const char *designator = memchr(half->designators, wn_scan_peek(&in->scanner, 0), strlen(half->designators));
        if (!designator) {
            const bool is_packed = in->scanner.at - start == half->packed_digits && is_at_end_of_half(in);
            return is_first ? read_iso_positions(in, half, amount, is_packed) : fail_syntax(in);
        }
        in->scanner.at++;
        WN_TRY(add_quantity(in, amount, half->units[designator - half->designators]));
    }
    return WINNOW_OK;
}

static winnow_status read_iso(reader *in) {
    if (wn_scan_done(&in->scanner)) return fail_syntax(in);
    WN_TRY(read_iso_half(in, &iso_date));
    if (wn_scan_accept(&in->scanner, 'T')) WN_TRY(read_iso_half(in, &iso_time));
    return wn_scan_done(&in->scanner) ? WINNOW_OK : fail_syntax(in);
}

winnow_status wn_interval_parse(wn_text text, wn_interval_field first, wn_interval_field last, wn_interval *interval,
                                winnow_error *err) {
    reader in = {.text = text, .scanner = wn_scanner_of(text), .err = err, .first = first, .last = last};
    WN_TRY(wn_scan_accept(&in.scanner, 'P') ? read_iso(&in) : read_words(&in));
    if (in.days != (int32_t)in.days || in.microseconds != (int64_t)in.microseconds) return fail_field(&in);
    WN_TRY(wn_interval_make(in.months, in.days, in.microseconds, interval, err));
    if (last != WN_INTERVAL_SECOND) *interval = wn_interval_truncate(*interval, field_units[last]);
    return WINNOW_OK;
}
