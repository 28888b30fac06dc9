/* Byte strings and UUIDs to and from text. */
#include "core/values/bytes.h"

#include "core/values/scanner.h"
#include "core/values/utf8.h"

enum { UUID_DIGITS = 2 * WN_UUID_BYTES };

/* The characters of four bytes, the first of each in the lowest byte. */
static inline uint64_t eight_hex_digits(uint64_t bytes) {
    const uint64_t each_byte = WN_HIGH_BITS >> 7;
    bytes = (bytes | bytes << 16) & 0x0000FFFF0000FFFF;
    bytes = (bytes | bytes << 8) & 0x00FF00FF00FF00FF;
    const uint64_t digits = (bytes >> 4 | bytes << 8) & each_byte * 15;
    return digits + each_byte * '0' + ((digits + each_byte * 6) >> 4 & each_byte) * ('a' - '0' - 10);
}

char *wn_hex_write(char *out, wn_text bytes) {
    size_t done = 0;
    for (uint32_t four; done + sizeof four <= bytes.size; done += sizeof four) {
        memcpy(&four, bytes.data + done, sizeof four);
        out = mempcpy(out, &(uint64_t){eight_hex_digits(four)}, 2 * sizeof four);
    }
    for (; done < bytes.size; done++) out = mempcpy(out, &(uint64_t){eight_hex_digits((uint8_t)bytes.data[done])}, 2);
    return out;
}

static winnow_status scan_hex_digit(wn_scanner *scanner, int *digit, winnow_error *err) {
    if (wn_scan_done(scanner)) {
        return wn_fail(err, "22023", WN_NO_POSITION, "invalid hexadecimal data: odd number of digits");
    }
    *digit = wn_hex_digit_value(*scanner->at);
    if (*digit < 0) {
        const wn_text character = wn_utf8_prefix(wn_scan_rest(scanner), 1);
        return wn_fail(err, "22023", WN_NO_POSITION, "invalid hexadecimal digit: \"%.*s\"", WN_QUOTED(character));
    }
    scanner->at++;
    return WINNOW_OK;
}

winnow_status wn_hex_parse(wn_arena *arena, wn_text text, wn_text *bytes, winnow_error *err) {
    char *out;
    WN_TRY_ALLOC(out, wn_arena_alloc_bytes(arena, text.size / 2), err);
    *bytes = (wn_text){out, 0};
    for (wn_scanner scanner = wn_scan_trimmed(text); !wn_scan_done(&scanner); wn_scan_while(&scanner, wn_is_space)) {
        int high;
        int low;
        WN_TRY(scan_hex_digit(&scanner, &high, err));
        WN_TRY(scan_hex_digit(&scanner, &low, err));
        out[bytes->size++] = (char)(high << 4 | low);
    }
    return WINNOW_OK;
}

static bool scan_octal_byte(wn_scanner *scanner, char *byte) {
    int value = 0;
    for (size_t i = 0; i < 3; i++) {
        const char c = wn_scan_peek(scanner, 0);
        if (c < '0' || c > '7') return false;
        value = value * 8 + (*scanner->at++ - '0');
    }
    *byte = (char)value;
    return value <= UINT8_MAX;
}

winnow_status wn_escaped_bytes_parse(wn_arena *arena, wn_text text, wn_text *bytes, winnow_error *err) {
    char *out;
    WN_TRY_ALLOC(out, wn_arena_alloc_bytes(arena, text.size), err);
    *bytes = (wn_text){out, 0};
    for (wn_scanner scanner = wn_scanner_of(text); !wn_scan_done(&scanner);) {
        char byte = *scanner.at++;
        if (byte == '\\' && !wn_scan_accept(&scanner, '\\') && !scan_octal_byte(&scanner, &byte)) {
            return wn_fail_syntax(err, "22P02", "bytea", text);
        }
        out[bytes->size++] = byte;
    }
    return WINNOW_OK;
}

winnow_status wn_uuid_parse(wn_text text, wn_value *value, winnow_error *err) {
    wn_scanner scanner = wn_scanner_of(text);
    const bool has_braces = wn_scan_accept(&scanner, '{');
    wn_uint128 bits = 0;
    for (uint32_t i = 0; i < UUID_DIGITS; i++, scanner.at++) {
        if (i > 0 && i % 4 == 0) wn_scan_accept(&scanner, '-');
        const int digit = wn_hex_digit_value(wn_scan_peek(&scanner, 0));
        if (digit < 0) return wn_fail_syntax(err, "22P02", "uuid", text);
        bits = bits << 4 | (uint32_t)digit;
    }
    if (has_braces != wn_scan_accept(&scanner, '}') || !wn_scan_done(&scanner)) {
        return wn_fail_syntax(err, "22P02", "uuid", text);
    }
    value->integer = (wn_int128)wn_uuid_flip(bits);
    return WINNOW_OK;
}

char *wn_uuid_write(char *out, wn_int128 uuid) {
    char bytes[WN_UUID_BYTES];
    char digits[2 * WN_UUID_BYTES];
    wn_uuid_to_bytes(uuid, bytes);
    wn_hex_write(digits, (wn_text){bytes, WN_UUID_BYTES});
    static const uint8_t starts[] = {0, 8, 12, 16, 20, sizeof digits};
#pragma clang loop unroll(full)
    for (size_t i = 0; i + 1 < WN_COUNT_OF(starts); i++) {
        if (i > 0) *out++ = '-';
        out = mempcpy(out, digits + starts[i], (size_t)(starts[i + 1] - starts[i]));
    }
    return out;
}
