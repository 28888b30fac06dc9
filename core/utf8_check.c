/* ASCII is passed over many bytes at a time, and utf8proc judges the rest. */
#include "core/utf8_check.h"

#include "core/values/utf8.h"

#include <utf8proc.h>

enum { BLOCK_BYTES = 128 };

/* Whether every byte is from 1 to 127. The size is a multiple of eight. */
static inline bool is_plain(const char *bytes, size_t size) {
    uint64_t faults = 0;
    for (size_t offset = 0; offset < size; offset += 8) {
        const uint64_t word = wn_load_word(bytes + offset);
        faults |= word | (word - (WN_HIGH_BITS >> 7));
    }
    return !(faults & WN_HIGH_BITS);
}

winnow_status wn_utf8_check(wn_text text, winnow_error *err) {
    for (size_t offset = 0, next_block = 0; offset < text.size;) {
        if (offset >= next_block) {
            while (text.size - offset > BLOCK_BYTES && is_plain(text.data + offset, BLOCK_BYTES)) offset += BLOCK_BYTES;
            next_block = offset + BLOCK_BYTES;
        }
        if (text.size - offset >= 8 && is_plain(text.data + offset, 8)) {
            offset += 8;
            continue;
        }
        const uint8_t *bytes = (const uint8_t *)text.data + offset;
        utf8proc_int32_t character;
        const utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.size - offset), &character);
        if (character <= 0) {
            return wn_fail(err, "22021", (int32_t)WN_MIN(offset, INT32_MAX),
                           "invalid byte sequence for encoding \"UTF8\": 0x%02x", *bytes);
        }
        offset += (size_t)size;
    }
    return WINNOW_OK;
}
