/* A value is rewritten into the form that a cast reads, and the cast does the rest. */
#include "storage/csv/spelling.h"

#include "core/value_text.h"
#include "core/values/scanner.h"

enum { LONGEST_NUMBER = WN_VALUE_TEXT_BYTES - 1, LONGEST_TIME = 64, LARGEST_EXPONENT = 9999 };

static bool accept_text(wn_scanner *scanner, wn_text expected) {
    if (wn_scan_rest(scanner).size < expected.size || memcmp(scanner->at, expected.data, expected.size) != 0)
        return false;
    scanner->at += expected.size;
    return true;
}

static bool accept_thousands_separator(wn_scanner *scanner, char decimal_separator) {
    if (wn_scan_done(scanner) || *scanner->at == decimal_separator) return false;
    return wn_scan_accept(scanner, '.') || wn_scan_accept(scanner, ',') || wn_scan_accept(scanner, ' ') ||
           wn_scan_accept(scanner, '\'') || accept_text(scanner, WN_TEXT("\u00A0")) ||
           accept_text(scanner, WN_TEXT("\u202F"));
}

static uint32_t copy_digits(wn_scanner *scanner, wn_spelled_number *number) {
    const wn_text digits = wn_scan_while(scanner, wn_is_digit);
    memcpy(number->plain + number->plain_size, digits.data, digits.size);
    number->plain_size += (uint32_t)digits.size;
    return (uint32_t)digits.size;
}

static bool read_whole_part(wn_scanner *scanner, char decimal_separator, wn_spelled_number *number) {
    const bool starts_with_zero = wn_scan_peek(scanner, 0) == '0';
    const uint32_t first_group = copy_digits(scanner, number);
    number->whole_digits = first_group;
    number->looks_like_code |= starts_with_zero && first_group > 1;
    while (accept_thousands_separator(scanner, decimal_separator)) {
        if (first_group == 0 || first_group > 3 || starts_with_zero || copy_digits(scanner, number) != 3) return false;
        number->whole_digits += 3;
        number->has_thousands = true;
    }
    return true;
}

static bool read_exponent(wn_scanner *scanner, wn_spelled_number *number) {
    if (!wn_scan_accept(scanner, 'e') && !wn_scan_accept(scanner, 'E')) return true;
    number->has_exponent = true;
    number->has_bare_exponent = !number->fraction_digits && wn_is_digit(wn_scan_peek(scanner, 0));
    number->plain[number->plain_size++] = 'e';
    const bool is_negative = wn_scan_sign(scanner);
    if (is_negative) number->plain[number->plain_size++] = '-';
    const char *digits = scanner->at;
    if (!copy_digits(scanner, number)) return false;
    const int32_t exponent = wn_digits_int32(wn_text_between(digits, scanner->at));
    number->exponent = is_negative ? -exponent : exponent;
    return exponent <= LARGEST_EXPONENT;
}

bool wn_spelled_number_read(wn_text text, char decimal_separator, wn_spelled_number *number) {
    if (text.size > LONGEST_NUMBER) return false;
    wn_scanner scanner = wn_scanner_of(text);
    *number = (wn_spelled_number){.looks_like_code = wn_scan_peek(&scanner, 0) == '+'};
    number->is_negative = accept_text(&scanner, WN_TEXT("\u2212")) || wn_scan_sign(&scanner);
    if (number->is_negative) number->plain[number->plain_size++] = '-';
    if (!read_whole_part(&scanner, decimal_separator, number)) return false;
    if (wn_scan_accept(&scanner, decimal_separator)) {
        number->plain[number->plain_size++] = '.';
        number->fraction_digits = copy_digits(&scanner, number);
        if (!number->fraction_digits) return false;
    }
    return number->whole_digits + number->fraction_digits && read_exponent(&scanner, number) && wn_scan_done(&scanner);
}

static bool holds(wn_text text, char byte) { return text.size && memchr(text.data, byte, text.size); }

static winnow_status fail_ambiguous_number(wn_text text, winnow_error *err) {
    return wn_fail(err, "22P02", WN_NO_POSITION,
                   "\"%.*s\" is ambiguous: its %s may mark decimals or thousands; set the option DECIMAL_SEPARATOR to "
                   "',' or '.'",
                   WN_QUOTED(text), holds(text, ',') ? "comma" : "point");
}

static winnow_status parse_number(wn_arena *arena, wn_type type, wn_csv_style style, wn_text spelled, wn_value *value,
                                  winnow_error *err) {
    const wn_scanner trimmed = wn_scan_trimmed(spelled);
    const wn_text text = wn_scan_rest(&trimmed);
    const char separator = style.decimal_separator == ',' ? ',' : '.';
    const char other = separator == ',' ? '.' : ',';
    wn_spelled_number number;
    wn_spelled_number otherwise;
    const bool is_number = wn_spelled_number_read(text, separator, &number);
    if (is_number && (!number.has_thousands || style.has_thousands))
        return wn_value_parse(arena, type, (wn_text){number.plain, number.plain_size}, value, err);
    if (holds(text, other) && wn_spelled_number_read(text, other, &otherwise) && is_number)
        return fail_ambiguous_number(text, err);
    if (!(separator == ',' && holds(text, '.')) && wn_value_parse(arena, type, spelled, value, err) == WINNOW_OK)
        return WINNOW_OK;
    if (!is_number && !wn_spelled_number_read(text, other, &otherwise))
        return separator == ',' && holds(text, '.') ? wn_fail_syntax(err, "22P02", wn_type_name(type.id), text)
                                                    : WINNOW_ERROR;
    return wn_fail(err, "22P02", WN_NO_POSITION,
                   "invalid input syntax for type %s: \"%.*s\"; to read it as a number, set the option "
                   "DECIMAL_SEPARATOR to '%c'",
                   wn_type_name(type.id), WN_QUOTED(text), is_number ? separator : other);
}

bool wn_spelled_date_read(wn_text text, wn_spelled_date *date) {
    wn_scanner scanner = wn_scan_trimmed(text);
    const wn_text first = wn_scan_while(&scanner, wn_is_digit);
    const char separator = wn_scan_peek(&scanner, 0);
    if (first.size - 1 > 1 || (separator != '/' && separator != '.' && separator != '-')) return false;
    scanner.at++;
    const wn_text second = wn_scan_while(&scanner, wn_is_digit);
    if (second.size - 1 > 1 || !wn_scan_accept(&scanner, separator)) return false;
    const wn_text third = wn_scan_while(&scanner, wn_is_digit);
    *date = (wn_spelled_date){{wn_digits_int32(first), wn_digits_int32(second), wn_digits_int32(third)},
                              separator,
                              third.size == 2,
                              wn_scan_rest(&scanner)};
    return (third.size == 2 || third.size == 4) && date->rest.size <= LONGEST_TIME;
}

static winnow_status parse_date(wn_arena *arena, wn_type type, wn_date_order order, wn_text text, wn_value *value,
                                winnow_error *err) {
    wn_spelled_date date;
    if (order == WN_DATES_MONTH_FIRST || !wn_spelled_date_read(text, &date))
        return wn_value_parse(arena, type, text, value, err);
    const int32_t *parts = date.parts;
    if (order == WN_DATES_UNSETTLED && parts[0] <= 12 && parts[1] <= 12 && parts[0] != parts[1]) {
        return wn_fail(err, "22007", WN_NO_POSITION,
                       "\"%.*s\" is ambiguous: the day or the month may come first; set the option DATE_ORDER to 'dmy' "
                       "or 'mdy'",
                       WN_QUOTED(text));
    }
    if (order == WN_DATES_UNSETTLED && parts[0] <= 12) return wn_value_parse(arena, type, text, value, err);
    const bool is_year_first = order == WN_DATES_YEAR_FIRST;
    int32_t year = parts[is_year_first ? 0 : 2];
    if (date.has_short_year) year += year < 70 ? 2000 : 1900;
    char iso[sizeof "0000-00-0000" + LONGEST_TIME];
    char *end = stpcpy(wn_digits_write(iso, (uint32_t)year, 4), "-");
    end = stpcpy(wn_digits_write(end, (uint32_t)parts[1], 2), "-");
    end = mempcpy(wn_digits_write(end, (uint32_t)parts[is_year_first ? 2 : 0], 2), date.rest.data, date.rest.size);
    if (wn_value_parse(arena, type, wn_text_between(iso, end), value, err) == WINNOW_OK) return WINNOW_OK;
    return wn_fail(err, "22008", WN_NO_POSITION, "\"%.*s\" is not a valid %s in the DATE_ORDER '%s'", WN_QUOTED(text),
                   type.id == WINNOW_DATE ? "date" : "timestamp", is_year_first ? "ymd" : "dmy");
}

winnow_status wn_spelled_value_parse(wn_arena *arena, wn_type type, wn_csv_style style, wn_text text, wn_value *value,
                                     winnow_error *err) {
    if (wn_type_is_numeric(type)) return parse_number(arena, type, style, text, value, err);
    if (type.id == WINNOW_DATE || type.id == WINNOW_TIMESTAMP || type.id == WINNOW_TIMESTAMPTZ)
        return parse_date(arena, type, style.date_order, text, value, err);
    return wn_value_parse(arena, type, text, value, err);
}
