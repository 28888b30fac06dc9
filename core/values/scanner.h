/* A cursor over text that is not NUL-terminated, with character classes that ignore the host's locale. */
#pragma once

#include "core/type.h"
#include "core/values/utf8.h"

#define WN_TEXT(literal) ((wn_text){"" literal, sizeof(literal) - 1})
/* The arguments of "%.*s" in an error message. */
#define WN_QUOTED(text) (int)WN_MIN((text).size, (size_t)1024), (text).size ? (text).data : ""

typedef struct {
    const char *at, *end;
} wn_scanner;

static inline bool wn_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool wn_is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static inline bool wn_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline char wn_ascii_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + 0x20 : c); }
static inline char wn_ascii_upper(char c) { return (char)(c >= 'a' && c <= 'z' ? c - 0x20 : c); }

static inline wn_text wn_text_between(const char *start, const char *end) {
    return (wn_text){start, (size_t)(end - start)};
}

/* Whether the text is the start of the word, in any case. */
static inline bool wn_text_abbreviates(wn_text text, const char *word) {
    for (size_t i = 0; i < text.size; i++) {
        if (!word[i] || wn_ascii_lower(text.data[i]) != wn_ascii_lower(word[i])) return false;
    }
    return true;
}

static inline bool wn_text_is_word(wn_text text, const char *word) {
    return wn_text_abbreviates(text, word) && !word[text.size];
}

static inline wn_scanner wn_scanner_of(wn_text text) {
    const char *start = text.size ? text.data : "";
    return (wn_scanner){start, start + text.size};
}

static inline bool wn_scan_done(const wn_scanner *scanner) { return scanner->at == scanner->end; }
static inline wn_text wn_scan_rest(const wn_scanner *scanner) { return wn_text_between(scanner->at, scanner->end); }

/* Does nothing at the end. */
static inline void wn_scan_skip_character(wn_scanner *scanner) {
    scanner->at += wn_utf8_prefix(wn_scan_rest(scanner), 1).size;
}

/* NUL past the end. */
static inline char wn_scan_peek(const wn_scanner *scanner, size_t ahead) {
    return (char)(ahead < (size_t)(scanner->end - scanner->at) ? scanner->at[ahead] : 0);
}

static inline bool wn_scan_accept(wn_scanner *scanner, char expected) {
    if (wn_scan_done(scanner) || *scanner->at != expected) return false;
    scanner->at++;
    return true;
}

/* Takes an optional sign, and says whether it was a minus. */
static inline bool wn_scan_sign(wn_scanner *scanner) {
    return !wn_scan_accept(scanner, '+') && wn_scan_accept(scanner, '-');
}

static inline wn_text wn_scan_while(wn_scanner *scanner, bool (*belongs)(char)) {
    const char *start = scanner->at;
    while (scanner->at < scanner->end && belongs(*scanner->at)) scanner->at++;
    return wn_text_between(start, scanner->at);
}

/* Without the white space at both ends. */
static inline wn_scanner wn_scan_trimmed(wn_text text) {
    wn_scanner scanner = wn_scanner_of(text);
    wn_scan_while(&scanner, wn_is_space);
    while (scanner.at < scanner.end && wn_is_space(scanner.end[-1])) scanner.end--;
    return scanner;
}

/* Saturates at UINT64_MAX. */
static inline uint64_t wn_digits_value(wn_text digits) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (value > (UINT64_MAX - 9) / 10) return UINT64_MAX;
        value = value * 10 + (uint64_t)(digits.data[i] - '0');
    }
    return value;
}

/* Saturates at INT32_MAX, which every caller's range check then refuses. */
static inline int32_t wn_digits_int32(wn_text digits) {
    const uint64_t value = wn_digits_value(digits);
    return (int32_t)WN_MIN(value, (uint64_t)INT32_MAX);
}

/* The value of the digits after a decimal point. */
static inline double wn_digits_fraction(wn_text digits) {
    digits.size = WN_MIN(digits.size, (size_t)18);
    return (double)wn_digits_value(digits) / (double)(int64_t)wn_power_of_ten((uint32_t)digits.size);
}

static inline winnow_status wn_fail_syntax(winnow_error *err, const char *sqlstate, const char *type, wn_text text) {
    return wn_fail(err, sqlstate, WN_NO_POSITION, "invalid input syntax for type %s: \"%.*s\"", type, WN_QUOTED(text));
}
