/* Counting and stepping over the characters of valid UTF-8. */
#pragma once

#include "core/type.h"

#define WN_HIGH_BITS UINT64_C(0x8080808080808080)

enum { WN_LONGEST_CHARACTER = 4 }; /* In bytes. */

static inline bool wn_utf8_is_continuation(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

static inline uint64_t wn_load_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool wn_text_is_ascii(wn_text text) {
    uint64_t seen = 0;
    if (text.size < 8) {
        for (size_t i = 0; i < text.size; i++) seen |= (unsigned char)text.data[i];
    } else {
        for (size_t i = 0; i + 8 < text.size; i += 8) seen |= wn_load_word(text.data + i);
        seen |= wn_load_word(text.data + text.size - 8);
    }
    return !(seen & WN_HIGH_BITS);
}

static inline size_t wn_utf8_length(wn_text text) {
    if (wn_text_is_ascii(text)) return text.size;
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++) length += !wn_utf8_is_continuation(text.data[i]);
    return length;
}

/* The offset after the character that starts at `offset`. */
static inline size_t wn_utf8_next(wn_text text, size_t offset) {
    do offset++;
    while (offset < text.size && wn_utf8_is_continuation(text.data[offset]));
    return offset;
}

/* The offset of the character that ends at `offset`. */
static inline size_t wn_utf8_previous(wn_text text, size_t offset) {
    do offset--;
    while (offset > 0 && wn_utf8_is_continuation(text.data[offset]));
    return offset;
}

/* The first `count` characters, or all if there are fewer. */
static inline wn_text wn_utf8_prefix(wn_text text, size_t count) {
    if (count >= text.size) return text;
    if (wn_text_is_ascii((wn_text){text.data, count})) return (wn_text){text.data, count};
    size_t size = 0;
    for (; count > 0 && size < text.size; count--) size = wn_utf8_next(text, size);
    return (wn_text){text.data, size};
}

/* The whole characters within the first `size` bytes. */
static inline wn_text wn_utf8_cut(wn_text text, size_t size) {
    return size < text.size ? (wn_text){text.data, wn_utf8_previous(text, size + 1)} : text;
}

/* What follows the first `size` bytes. */
static inline wn_text wn_text_after(wn_text text, size_t size) {
    return size ? (wn_text){text.data + size, text.size - size} : text;
}

/* What follows the first `count` characters. */
static inline wn_text wn_utf8_skip(wn_text text, size_t count) {
    return wn_text_after(text, wn_utf8_prefix(text, count).size);
}
