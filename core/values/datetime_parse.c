/* Reading dates, times and timestamps. One pass collects the pieces in any order; then the date's numbers are given
 * their meanings by their lengths: year first if that has three digits or more, else month, day, year. */
#include "core/values/datetime.h"
#include "core/values/utf8.h"

#include <math.h>

enum { DATE_PARTS = 3, LARGEST_ZONE_HOUR = 15 };

typedef enum { SEEN_TIME = 1, SEEN_ZONE = 2, SEEN_ERA = 4, SEEN_MERIDIEM = 8, SEEN_WEEKDAY = 16, SEEN_DAYS = 32 } piece;

typedef struct {
    winnow_type_id type;
    wn_text text;
    wn_scanner scanner;
    winnow_error *err;
    uint32_t seen;
    wn_text numbers[DATE_PARTS];
    uint32_t number_count;
    int32_t named_month; /* 0 for none. */
    int64_t days;        /* With SEEN_DAYS: the date, given whole. */
    wn_clock_time clock;
    int64_t zone_offset;
    bool is_packed; /* The date was one run of digits, which has its year first. */
    bool is_bc, is_pm;
} reader;

static winnow_status fail_syntax(const reader *in) {
    static const char *const names[] = {[WINNOW_DATE] = "date",
                                        [WINNOW_TIME] = "time",
                                        [WINNOW_TIMESTAMP] = "timestamp",
                                        [WINNOW_TIMESTAMPTZ] = "timestamp with time zone"};
    return wn_fail_syntax(in->err, "22007", names[in->type], in->text);
}

static winnow_status fail_field(const reader *in) { return wn_fail_datetime_field(in->err, in->text); }

static winnow_status see_once(reader *in, piece seen) {
    if (in->seen & seen) return fail_syntax(in);
    in->seen |= seen;
    return WINNOW_OK;
}

static uint32_t date_part_count(const reader *in) {
    const bool is_day_of_year = in->number_count == 2 && in->numbers[0].size > 2 && in->numbers[1].size == 3;
    if (in->seen & SEEN_DAYS || (is_day_of_year && !in->named_month)) return DATE_PARTS;
    return in->number_count + (in->named_month != 0);
}

static int32_t scan_int32(wn_scanner *scanner) { return wn_digits_int32(wn_scan_while(scanner, wn_is_digit)); }

static int32_t scan_microseconds(wn_scanner *scanner) {
    if (!wn_scan_accept(scanner, '.')) return 0;
    return (int32_t)lrint(wn_digits_fraction(wn_scan_while(scanner, wn_is_digit)) * WN_SECOND);
}

bool wn_scan_clock_time(wn_scanner *scanner, wn_clock_time *clock) {
    const uint64_t hour = wn_digits_value(wn_scan_while(scanner, wn_is_digit));
    *clock = (wn_clock_time){.hour = (int64_t)WN_MIN(hour, (uint64_t)INT64_MAX)};
    if (!wn_scan_accept(scanner, ':')) return false;
    clock->minute = scan_int32(scanner);
    if (wn_scan_accept(scanner, ':')) clock->second = scan_int32(scanner);
    else if (wn_scan_peek(scanner, 0) == '.') *clock = (wn_clock_time){0, (int32_t)WN_MIN(hour, 99U), clock->minute};
    clock->microsecond = scan_microseconds(scanner);
    return wn_scan_peek(scanner, 0) != ':' && wn_scan_peek(scanner, 0) != '.';
}

static bool is_date_separator(char c) { return c == '-' || c == '/' || c == '.'; }

/* One after the date's last part would otherwise make "2020-01-02-03" a date with a zone. */
static winnow_status skip_date_separator(reader *in) {
    const bool has_separator = wn_scan_while(&in->scanner, is_date_separator).size > 0;
    return has_separator && date_part_count(in) == DATE_PARTS ? fail_syntax(in) : WINNOW_OK;
}

/* HHMM or HHMMSS. */
static winnow_status read_packed_time(reader *in, wn_text digits) {
    if (digits.size != 4 && digits.size != 6) return fail_syntax(in);
    const int32_t packed = wn_digits_int32(digits) * (digits.size == 4 ? 100 : 1);
    in->clock = (wn_clock_time){packed / 10000, packed / 100 % 100, packed % 100, scan_microseconds(&in->scanner)};
    return see_once(in, SEEN_TIME);
}

static winnow_status read_number(reader *in) {
    wn_scanner ahead = in->scanner;
    const wn_text digits = wn_scan_while(&ahead, wn_is_digit);
    const char next = wn_scan_peek(&ahead, 0);
    if (next == ':') return wn_scan_clock_time(&in->scanner, &in->clock) ? see_once(in, SEEN_TIME) : fail_syntax(in);
    in->scanner = ahead;
    const uint32_t part_count = date_part_count(in);
    const bool stands_alone = part_count == 0 && next != '-' && next != '/';
    if (part_count == DATE_PARTS || (in->type == WINNOW_TIME && stands_alone)) return read_packed_time(in, digits);
    if (stands_alone && digits.size >= 6) {
        in->numbers[0] = (wn_text){digits.data, digits.size - 4};
        in->numbers[1] = (wn_text){digits.data + digits.size - 4, 2};
        in->numbers[2] = wn_text_after(digits, digits.size - 2);
        in->number_count = DATE_PARTS;
        in->is_packed = true;
        return WINNOW_OK;
    }
    in->numbers[in->number_count++] = digits;
    return skip_date_separator(in);
}

winnow_status wn_zone_offset_of(wn_clock_time clock, bool is_west, wn_text text, int64_t *offset, winnow_error *err) {
    if (clock.hour < 0 || clock.hour > LARGEST_ZONE_HOUR || clock.minute < 0 || clock.second > 59 ||
        !wn_time_of_clock(clock, offset))
        return wn_fail(err, "22009", WN_NO_POSITION, "time zone displacement out of range: \"%.*s\"", WN_QUOTED(text));
    if (is_west) *offset = -*offset;
    return WINNOW_OK;
}

/* A sign, then H, HHMM, H:M or H:M:S. */
static winnow_status read_offset(reader *in, int64_t *offset) {
    const bool is_west = wn_scan_sign(&in->scanner);
    wn_scan_while(&in->scanner, wn_is_space);
    wn_scanner ahead = in->scanner;
    const wn_text digits = wn_scan_while(&ahead, wn_is_digit);
    const int32_t number = wn_digits_int32(digits);
    wn_clock_time clock = digits.size > 2 ? (wn_clock_time){number / 100, number % 100} : (wn_clock_time){number};
    if (digits.size == 0) return fail_syntax(in);
    if (wn_scan_peek(&ahead, 0) != ':') in->scanner = ahead;
    else if (!wn_scan_clock_time(&in->scanner, &clock) || clock.microsecond) return fail_syntax(in);
    WN_TRY(wn_zone_offset_of(clock, is_west, in->text, offset, in->err));
    return see_once(in, SEEN_ZONE);
}

/* The position from 1 of the name that the word is, in full or abbreviated; 0 for none. */
static int32_t find_name(wn_text word, const char *const *names, int32_t count) {
    static const char *const longer[] = {"sept", "tues", "weds", "thur", "thurs"};
    for (size_t i = 0; i < WN_COUNT_OF(longer); i++) {
        if (wn_text_is_word(word, longer[i])) word.size = 3;
    }
    for (int32_t i = 0; i < count; i++) {
        if (word.size == 3 ? wn_text_abbreviates(word, names[i]) : wn_text_is_word(word, names[i])) return i + 1;
    }
    return 0;
}

static bool is_zone_name_character(char c) { return wn_is_letter(c) || c == '/' || c == '_'; }

static winnow_status read_zone_name(reader *in, const char *start) {
    in->scanner.at = start;
    const wn_text name = wn_scan_while(&in->scanner, is_zone_name_character);
    if (!wn_zone_find(name, &in->zone_offset)) {
        return memchr(name.data, '/', name.size) ? wn_fail_zone(in->err, name) : fail_syntax(in);
    }
    const char next = wn_scan_peek(&in->scanner, 0);
    if (next != '+' && next != '-') return see_once(in, SEEN_ZONE);
    WN_TRY(read_offset(in, &in->zone_offset));
    in->zone_offset = -in->zone_offset; /* As in POSIX, UTC+3 lies west. */
    return WINNOW_OK;
}

static winnow_status refuse_special_word(const reader *in, wn_text word) {
    static const char *const moving[] = {"now", "today", "tomorrow", "yesterday"};
    if (wn_text_is_word(word, "infinity")) {
        return wn_fail(in->err, "0A000", WN_NO_POSITION, "infinite dates and timestamps are not supported");
    }
    for (size_t i = 0; i < WN_COUNT_OF(moving); i++) {
        if (!wn_text_is_word(word, moving[i])) continue;
        return wn_fail(in->err, "0A000", WN_NO_POSITION,
                       "the date/time value \"%s\" is not supported: use now() or current_date", moving[i]);
    }
    return WINNOW_OK;
}

static winnow_status read_word(reader *in) {
    const wn_text word = wn_scan_while(&in->scanner, wn_is_letter);
    const bool precedes_digit = wn_is_digit(wn_scan_peek(&in->scanner, 0));
    if (wn_text_is_word(word, "t") && precedes_digit) {
        return date_part_count(in) == DATE_PARTS || in->type == WINNOW_TIME ? WINNOW_OK : fail_syntax(in);
    }
    if (wn_text_is_word(word, "at") || wn_text_is_word(word, "on")) return WINNOW_OK;
    if (wn_text_is_word(word, "am") || wn_text_is_word(word, "pm")) {
        in->is_pm = wn_text_is_word(word, "pm");
        return see_once(in, SEEN_MERIDIEM);
    }
    if (wn_text_is_word(word, "ad") || wn_text_is_word(word, "bc")) {
        in->is_bc = wn_text_is_word(word, "bc");
        return see_once(in, SEEN_ERA);
    }
    if (wn_text_is_word(word, "allballs")) return see_once(in, SEEN_TIME);
    if (date_part_count(in) == 0 &&
        (wn_text_is_word(word, "epoch") || (wn_text_is_word(word, "j") && precedes_digit))) {
        in->days = precedes_digit ? scan_int32(&in->scanner) - WN_JULIAN_DAY_OF_EPOCH : 0;
        return see_once(in, SEEN_DAYS);
    }
    if (find_name(word, wn_weekday_names, 7)) return see_once(in, SEEN_WEEKDAY);
    const int32_t month = find_name(word, wn_month_names, 12);
    if (!month) {
        WN_TRY(refuse_special_word(in, word));
        return read_zone_name(in, word.data);
    }
    if (in->named_month || date_part_count(in) >= DATE_PARTS - 1) return fail_syntax(in);
    in->named_month = month;
    return skip_date_separator(in);
}

static winnow_status read_pieces(reader *in) {
    while (!wn_scan_done(&in->scanner)) {
        const char c = *in->scanner.at;
        const bool is_sign = c == '+' || c == '-';
        if (wn_is_digit(c)) WN_TRY(read_number(in));
        else if (wn_is_letter(c)) WN_TRY(read_word(in));
        else if (is_sign && !wn_is_letter(wn_scan_peek(&in->scanner, 1))) WN_TRY(read_offset(in, &in->zone_offset));
        else if (is_sign || wn_is_space(c) || c == ',' || c == '_' || c == '(' || c == ')') in->scanner.at++;
        else return fail_syntax(in);
    }
    return WINNOW_OK;
}

static winnow_status resolve_date(const reader *in, int64_t *days) {
    *days = in->days;
    if (date_part_count(in) < DATE_PARTS) return fail_syntax(in);
    if (in->seen & SEEN_DAYS) return WINNOW_OK;
    const bool is_year_first = in->numbers[0].size > 2 || in->is_packed;
    const wn_text year_digits = in->numbers[is_year_first ? 0 : in->number_count - 1];
    const wn_text *others = in->numbers + is_year_first;
    int32_t year = wn_digits_int32(year_digits);
    if (year_digits.size <= 2 && !in->is_bc) year += year < 70 ? 2000 : 1900;
    if (year == 0) return fail_field(in);
    if (in->is_bc) year = 1 - year;
    const int32_t first = wn_digits_int32(others[0]);
    if (in->number_count < DATE_PARTS && !in->named_month) {
        *days = wn_first_day_of_year(year) + first - 1;
        return first >= 1 && first <= 366 ? WINNOW_OK : fail_syntax(in);
    }
    const wn_civil_date date = in->named_month ? (wn_civil_date){year, in->named_month, first}
                                               : (wn_civil_date){year, first, wn_digits_int32(others[1])};
    if (!wn_civil_is_valid(date)) return fail_field(in);
    *days = wn_days_of_civil(date);
    return WINNOW_OK;
}

static winnow_status resolve_time(const reader *in, int64_t *time) {
    wn_clock_time clock = in->clock;
    if (in->type == WINNOW_TIME && !(in->seen & SEEN_TIME)) return fail_syntax(in);
    if (in->seen & SEEN_MERIDIEM) {
        if (clock.hour > 12) return fail_field(in);
        clock.hour = clock.hour % 12 + (in->is_pm ? 12 : 0);
    }
    return wn_time_of_clock(clock, time) ? WINNOW_OK : fail_field(in);
}

static winnow_status parse_any_form(winnow_type_id type, wn_text text, wn_value *value, winnow_error *err) {
    reader in = {.type = type, .text = text, .scanner = wn_scanner_of(text), .err = err};
    int64_t days = 0;
    int64_t time;
    WN_TRY(read_pieces(&in));
    WN_TRY(resolve_time(&in, &time));
    if (type != WINNOW_TIME || date_part_count(&in) > 0) WN_TRY(resolve_date(&in, &days));
    if (type == WINNOW_DATE) return wn_date_make(days, value, err);
    if (type == WINNOW_TIME) days = 0;
    if (type == WINNOW_TIMESTAMPTZ) time -= in.zone_offset;
    return wn_timestamp_make((wn_int128)days * WN_DAY + time, value, err);
}

/* Compares eight bytes with a pattern in which '0' stands for any digit, and gives each digit's value. */
static inline bool match_digits(const char *bytes, const char *pattern, uint64_t *digits) {
    const uint64_t expected = wn_load_word(pattern);
    uint64_t headroom = 0; /* What takes each byte's largest valid value to 127. */
    for (uint32_t i = 0; i < 8; i++) headroom |= (uint64_t)(pattern[i] == '0' ? 0x76 : 0x7F) << (8 * i);
    *digits = wn_load_word(bytes) ^ expected;
    return !(((*digits + headroom) | *digits) & WN_HIGH_BITS);
}

static inline int32_t digit_pair(uint64_t digits, uint32_t position) {
    return (uint8_t)(digits >> (8 * position)) * 10 + (uint8_t)(digits >> (8 * position + 8));
}

/* The load path's common forms: YYYY-MM-DD, and that followed by HH:MM:SS and perhaps a fraction. */
static inline bool parse_iso_form(winnow_type_id type, wn_text text, wn_value *value) {
    uint64_t head;
    uint64_t tail;
    if (text.size < 10 || type == WINNOW_TIME) return false;
    if (!match_digits(text.data, "0000-00-", &head) || !match_digits(text.data + 2, "00-00-00", &tail)) return false;
    const wn_civil_date date = {digit_pair(head, 0) * 100 + digit_pair(head, 2), digit_pair(head, 5),
                                digit_pair(tail, 6)};
    if (date.year == 0 || !wn_civil_is_valid(date)) return false;
    int64_t time = 0;
    if (text.size > 10) {
        if (text.size < 19 || (text.data[10] != ' ' && text.data[10] != 'T')) return false;
        if (!match_digits(text.data + 11, "00:00:00", &tail)) return false;
        wn_scanner rest = wn_scanner_of(wn_text_after(text, 19));
        const wn_clock_time clock = {digit_pair(tail, 0), digit_pair(tail, 3), digit_pair(tail, 6),
                                     scan_microseconds(&rest)};
        if (!wn_scan_done(&rest) || !wn_time_of_clock(clock, &time)) return false;
    }
    const int64_t days = wn_days_of_civil(date);
    value->integer = type == WINNOW_DATE ? days : days * WN_DAY + time;
    return true;
}

winnow_status wn_datetime_parse(winnow_type_id type, wn_text text, wn_value *value, winnow_error *err) {
    return parse_iso_form(type, text, value) ? WINNOW_OK : parse_any_form(type, text, value, err);
}
