/* Each piece becomes one run of bytes: for each column its validity, its values, and the bytes of its texts. */
#include "engine/statements/held_rows.h"

#include "core/bits.h"
#include "core/memory_pressure.h"
#include "core/texts.h"
#include "core/widen.h"
#include "storage/medium/buffer.h"

/* Of the memory that would be free without them. The query, and then whatever takes the rows, need the rest. */
enum { HELD_SHARE = 4 };

typedef struct {
    void *bytes; /* NULL when they are in the file. */
    size_t size_bytes, acquired_bytes;
    uint64_t offset;
    uint32_t row_count;
} held_piece;

struct wn_held_rows {
    wn_arena *arena;
    wn_memory *memory;
    const wn_type *types;
    wn_relation taken;
    WN_LIST(held_piece) pieces;
    uint32_t taken_count;
    size_t memory_bytes, most_memory_bytes;
    wn_temp_file file; /* Opened on first need. */
};

static winnow_status acquire_bytes(wn_held_rows *self, held_piece *piece, winnow_error *err) {
    piece->acquired_bytes = piece->size_bytes;
    WN_TRY_ALLOC(piece->bytes, wn_memory_acquire(self->memory, &piece->acquired_bytes), err);
    self->memory_bytes += piece->acquired_bytes;
    return WINNOW_OK;
}

static void release_bytes(wn_held_rows *self, held_piece *piece) {
    if (!piece->bytes) return;
    wn_memory_release(self->memory, piece->bytes, piece->acquired_bytes);
    self->memory_bytes -= piece->acquired_bytes;
    piece->bytes = NULL;
}

static void make_empty(void *held) {
    wn_held_rows *self = held;
    WN_EACH(piece, self->pieces) release_bytes(self, piece);
    self->pieces.count = self->taken_count = 0;
    if (self->file.space) wn_temp_file_close(&self->file);
    self->file.space = NULL;
}

winnow_status wn_held_rows_create(wn_arena *arena, wn_memory *memory, const wn_settings *settings,
                                  uint32_t column_count, wn_type **types, wn_held_rows **held, winnow_error *err) {
    wn_held_rows *self;
    WN_NEW(self, 1, arena, err);
    WN_NEW(*types, column_count, arena, err);
    *self = (wn_held_rows){arena, memory, *types, .taken.vector_count = column_count,
                           .most_memory_bytes = settings->operator_memory_bytes};
    WN_NEW(self->taken.vectors, column_count, arena, err);
    WN_TRY(wn_arena_adopt(arena, self, make_empty, err));
    *held = self;
    return WINNOW_OK;
}

static size_t validity_bytes(uint32_t row_count) { return wn_section_bytes(wn_padded_rows(row_count) / 8); }

static size_t values_bytes(wn_layout layout, uint32_t row_count) {
    return wn_padded_rows(row_count) * wn_layout_bytes(layout);
}

static size_t packed_bytes(const wn_held_rows *self, const wn_vector *vectors, uint32_t first, uint32_t count) {
    size_t total = 0;
    for (uint32_t column = 0; column < self->taken.vector_count; column++) {
        const wn_layout layout = wn_type_layout(self->types[column]);
        total += validity_bytes(count) + values_bytes(layout, count);
        if (layout == WN_LAYOUT_TEXT) total += wn_section_bytes(wn_vector_text_bytes(&vectors[column], first, count));
    }
    return total;
}

static void pack(const wn_held_rows *self, const wn_vector *vectors, uint32_t first, const held_piece *piece) {
    uint8_t *next = piece->bytes;
    const uint32_t count = piece->row_count;
    for (uint32_t column = 0; column < self->taken.vector_count; column++) {
        const wn_layout layout = wn_type_layout(self->types[column]);
        wn_bits_copy(vectors[column].validity, first, count, (uint64_t *)next, 0);
        void *values = next + validity_bytes(count);
        wn_vector_widen(&vectors[column], first, count, layout, values);
        next = (uint8_t *)values + values_bytes(layout, count);
        if (layout != WN_LAYOUT_TEXT) continue;
        wn_text_gather gather = wn_text_gather_start((char *)next);
        for (uint32_t row = 0; row < count; row++) wn_text_gather_add(&gather, ((const wn_text *)values)[row]);
        wn_text_gather_finish(&gather);
        next += wn_section_bytes((size_t)(gather.end - (char *)next));
    }
}

static void unpack(wn_held_rows *self, const held_piece *piece) {
    uint8_t *next = piece->bytes;
    const uint32_t count = self->taken.row_count = piece->row_count;
    for (uint32_t column = 0; column < self->taken.vector_count; column++) {
        const wn_type type = self->types[column];
        wn_vector *vector = &self->taken.vectors[column];
        *vector = (wn_vector){wn_type_layout(type), next + validity_bytes(count), (uint64_t *)next,
                              .range = wn_type_range(type)};
        if (wn_bits_count_clear(vector->validity, count) == 0) vector->validity = NULL;
        next = (uint8_t *)vector->values + values_bytes(vector->layout, count);
        if (vector->layout != WN_LAYOUT_TEXT) continue;
        size_t size_bytes = 0;
        for (wn_text *text = vector->values, *end = text + count; text < end; size_bytes += text++->size)
            text->data = (const char *)next + size_bytes;
        next += wn_section_bytes(size_bytes);
    }
}

static winnow_status spill(wn_held_rows *self, held_piece *piece, winnow_error *err) {
    if (!self->file.space) {
        wn_temp_file opened;
        WN_TRY(wn_temp_file_open(wn_memory_temp_space(self->memory), &opened, err));
        self->file = opened;
    }
    WN_TRY(wn_temp_file_append(&self->file, piece->bytes, piece->size_bytes, &piece->offset, err));
    release_bytes(self, piece);
    return WINNOW_OK;
}

static winnow_status add_piece(wn_held_rows *self, const wn_vector *vectors, uint32_t first, uint32_t count,
                               winnow_error *err) {
    const size_t share = (wn_memory_available(self->memory) + self->memory_bytes) / HELD_SHARE;
    const bool is_next = self->taken_count == self->pieces.count;
    WN_PUSH(self->pieces, self->arena, err,
            (held_piece){.size_bytes = packed_bytes(self, vectors, first, count), .row_count = count});
    /* It counts only once it is complete, so the rows before it can still be taken after a failure. */
    held_piece *added = &self->pieces.items[--self->pieces.count];
    WN_TRY(acquire_bytes(self, added, err));
    pack(self, vectors, first, added);
    const bool stays = is_next || self->memory_bytes <= WN_MIN(share, self->most_memory_bytes);
    const winnow_status status = stays ? WINNOW_OK : spill(self, added, err);
    if (status == WINNOW_OK) self->pieces.count++;
    else release_bytes(self, added);
    return status;
}

winnow_status wn_held_rows_add(wn_held_rows *held, const wn_vector *vectors, uint32_t row_count, winnow_error *err) {
    for (uint32_t first = 0, count; first < row_count; first += count) {
        count = WN_MIN(row_count - first, (uint32_t)WN_MAX_ROW_GROUP_ROWS);
        WN_TRY(add_piece(held, vectors, first, count, err));
    }
    return WINNOW_OK;
}

winnow_status wn_held_rows_take(wn_held_rows *held, wn_relation *rows, winnow_error *err) {
    held->taken.row_count = 0;
    *rows = held->taken;
    if (held->taken_count == held->pieces.count) {
        make_empty(held);
        return WINNOW_OK;
    }
    if (held->taken_count) release_bytes(held, &held->pieces.items[held->taken_count - 1]);
    held_piece *piece = &held->pieces.items[held->taken_count++];
    if (!piece->bytes) {
        WN_TRY(acquire_bytes(held, piece, err));
        WN_TRY(wn_temp_file_read(&held->file, piece->offset, piece->bytes, piece->size_bytes, err));
    }
    unpack(held, piece);
    *rows = held->taken;
    return WINNOW_OK;
}
