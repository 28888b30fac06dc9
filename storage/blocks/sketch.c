/* Writes and reads sketches, dense or sparse. */
#include "storage/blocks/sketch.h"

#include <string.h>

typedef struct {
    uint16_t index, rank;
} set_register;

/* The sparse form is told from the dense by being shorter. */
enum { MAX_SPARSE_REGISTERS = sizeof(wn_sketch) / sizeof(set_register) / 2 };

winnow_status wn_sketch_append(wn_buffer *out, const wn_sketch *sketch, winnow_error *err) {
    set_register set[MAX_SPARSE_REGISTERS];
    size_t count = 0;
    for (size_t first = 0; first < WN_SKETCH_REGISTERS; first += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, sketch->ranks + first, sizeof word);
        for (size_t index = first; word; index++, word >>= 8) {
            if (!(uint8_t)word) continue;
            if (count == MAX_SPARSE_REGISTERS) return WN_BUFFER_APPEND(out, sketch, 1, err);
            set[count++] = (set_register){(uint16_t)index, (uint8_t)word};
        }
    }
    return WN_BUFFER_APPEND(out, set, count, err);
}

void wn_sketch_merge_stored(wn_sketch *sketch, const uint8_t *bytes, size_t size_bytes) {
    if (size_bytes == sizeof *sketch) {
        wn_sketch_merge(sketch, (const wn_sketch *)bytes);
        return;
    }
    const set_register *set = (const set_register *)bytes;
    for (size_t i = 0; i < size_bytes / sizeof *set; i++) {
        uint8_t *held = &sketch->ranks[set[i].index % WN_SKETCH_REGISTERS];
        *held = WN_MAX(*held, (uint8_t)set[i].rank);
    }
}
