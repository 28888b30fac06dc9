/* Chooses a block's form, and gathers its synopses and its sketch on the way. */
#include "storage/blocks/encoder.h"

#include "core/order.h"
#include "storage/blocks/kernels.h"

#include <zstd.h>

enum {
    MAX_BATCHES = WN_MAX_ROW_GROUP_ROWS / WN_BATCH_ROWS,

    FAST_ZSTD_LEVEL = 1,
    TIGHT_ZSTD_LEVEL = 5,
    MIN_COMPRESSED_BYTES = 256, /* Less is not worth starting zstd for. */
};

typedef struct {
    const wn_block_encoder *encoder;
    wn_block_record *record;
    wn_layout layout;
    uint32_t row_count;
    const uint64_t *validity; /* NULL when no row is. */
    const void *values;       /* With a neighbour's value in each NULL row. */
    int64_t *words;           /* The next stream's values. */
    wn_survey survey;
    wn_range batch_ranges[MAX_BATCHES];
} block;

static bool is_valid(const block *self, uint32_t row) { return !self->validity || wn_bit_get(self->validity, row); }

/* Repeating the value before keeps runs whole and bounds tight. Some row is not NULL. */
static winnow_status fill_nulls(block *self, winnow_error *err) {
    const size_t value_bytes = wn_layout_bytes(self->layout);
    void *filled;
    WN_TRY_ALLOC(filled, wn_arena_alloc_raw(self->encoder->scratch, self->row_count, value_bytes), err);
    uint32_t source = 0;
    while (!is_valid(self, source)) source++;
    for (uint32_t row = 0; row < self->row_count; row++) {
        source = wn_bit_get(self->validity, row) ? row : source;
        wn_array_set(self->layout, filled, row, wn_array_get(self->layout, self->values, source));
    }
    self->values = filled;
    return WINNOW_OK;
}

static double width_of(wn_range range) {
    return range.min > range.max ? 0 : (double)((wn_uint128)range.max - (wn_uint128)range.min);
}

/* Sets the range from the batches' ranges, and appends the sections that every form starts with. */
static winnow_status begin_block(block *self, wn_block_form form, winnow_error *err) {
    wn_block_record *record = self->record;
    const uint32_t batch_count = wn_batch_count(self->row_count);
    double widths = 0;
    bool nulls_are_clustered = false;
    for (uint32_t batch = 0; batch < batch_count; batch++) {
        const uint32_t nulls = wn_batch_null_count(self->validity, self->row_count, batch);
        const bool only_nulls = nulls == wn_batch_size(self->row_count, batch);
        if (only_nulls) self->batch_ranges[batch] = WN_EMPTY_RANGE;
        nulls_are_clustered |= self->validity && (nulls == 0 || only_nulls);
        record->range = wn_range_hull(record->range, self->batch_ranges[batch]);
        widths += width_of(self->batch_ranges[batch]);
    }
    record->form = (uint8_t)form;
    record->is_clustered = nulls_are_clustered || widths < 0.75 * batch_count * width_of(record->range);
    wn_buffer *out = self->encoder->out;
    WN_TRY(WN_BUFFER_APPEND(out, self->batch_ranges, record->is_clustered ? batch_count : 0, err));
    return WN_BUFFER_APPEND(out, self->validity, self->validity ? wn_words_for_bits(self->row_count) : 0, err);
}

static void bound_by_survey(block *self) {
    for (uint32_t frame = 0; frame * WN_STREAM_FRAME_ROWS < self->row_count; frame++) {
        wn_range *range = &self->batch_ranges[frame * WN_STREAM_FRAME_ROWS / WN_BATCH_ROWS];
        *range = wn_range_hull(*range, (wn_range){self->survey.frame_min[frame], self->survey.frame_max[frame]});
    }
}

static void note_order(block *self, bool descends, bool repeats) {
    self->record->is_sorted = !self->validity && !descends;
    self->record->is_strictly_sorted = self->record->is_sorted && !repeats;
}

/* Marking the values that occur is much cheaper than hashing them all, when their range is small. */
static winnow_status sketch_words(const block *self, winnow_error *err) {
    const int64_t *words = self->words;
    const int64_t min = self->survey.min;
    const uint32_t count = self->row_count;
    const uint64_t range = (uint64_t)self->survey.max - (uint64_t)min;
    wn_sketch *sketch = self->encoder->sketch;
    if (range >= count) {
        wn_encode_best()->sketch(words, count, sketch);
        return WINNOW_OK;
    }
    bool *occurs;
    WN_NEW(occurs, range + 1, self->encoder->scratch, err);
#pragma clang loop unroll_count(4)
    for (uint32_t row = 0; row < count; row++) occurs[words[row] - min] = true;
    for (int64_t offset = 0; offset <= (int64_t)range; offset++) {
        if (occurs[offset]) wn_sketch_add(sketch, wn_hash_integer(min + offset));
    }
    return WINNOW_OK;
}

/* For when the words are the values' order keys. */
static winnow_status describe_by_words(block *self, winnow_error *err) {
    wn_stream_survey(self->words, self->row_count, &self->survey);
    bound_by_survey(self);
    note_order(self, self->survey.descent_count > 0, self->survey.change_count + 1 < self->row_count);
    return sketch_words(self, err);
}

static winnow_status append_surveyed(const block *self, winnow_error *err) {
    wn_buffer *out = self->encoder->out;
    const size_t start = out->size_bytes;
    WN_TRY(wn_stream_append(out, self->encoder->scratch, &self->survey, err));
    self->record->stream_kind = ((const wn_stream_header *)(out->data + start))->kind;
    return WINNOW_OK;
}

static winnow_status append_words(block *self, winnow_error *err) {
    wn_stream_survey(self->words, self->row_count, &self->survey);
    return append_surveyed(self, err);
}

static winnow_status encode_word_pairs(block *self, winnow_error *err) {
    const wn_value *values = self->values;
    bool descends = false;
    bool repeats = false;
    wn_int128 previous = 0;
    for (uint32_t row = 0; row < self->row_count; row++) {
        const wn_int128 key = wn_order_key(self->layout, values[row]);
        wn_range *range = &self->batch_ranges[row / WN_BATCH_ROWS];
        *range = wn_range_hull(*range, (wn_range){key, key});
        descends |= row > 0 && key < previous;
        repeats |= row > 0 && key == previous;
        previous = key;
        wn_sketch_add(self->encoder->sketch, wn_hash_integer(wn_fold_wide(key)));
    }
    note_order(self, descends, repeats);
    WN_TRY(begin_block(self, WN_BLOCK_WORD_PAIRS, err));
    for (uint32_t shift = 0; shift < 128; shift += 64) {
        for (uint32_t row = 0; row < self->row_count; row++) self->words[row] = (int64_t)(values[row].integer >> shift);
        WN_TRY(append_words(self, err));
    }
    return WINNOW_OK;
}

static winnow_status encode_integers(block *self, winnow_error *err) {
    if (!wn_encode_best()->to_64_bits(self->layout, self->values, self->row_count, self->words)) {
        return encode_word_pairs(self, err);
    }
    WN_TRY(describe_by_words(self, err));
    WN_TRY(begin_block(self, WN_BLOCK_WORDS, err));
    return append_surveyed(self, err);
}

static bool scale_floats(block *self) {
    const bool is_real = self->encoder->column->type.id == WINNOW_REAL;
    for (uint32_t exponent = 0; exponent <= WN_MAX_FLOAT_EXPONENT; exponent++) {
        const double scale = (double)wn_power_of_ten(exponent);
        if (!wn_encode_best()->scale(self->values, self->row_count, scale, is_real, self->words)) continue;
        self->record->exponent = (uint8_t)exponent;
        /* The bits of any real fit 32, and are cheaper to decode. */
        wn_stream_survey(self->words, self->row_count, &self->survey);
        return !is_real || self->survey.max - self->survey.min < INT32_MAX;
    }
    return false;
}

static winnow_status encode_floats(block *self, winnow_error *err) {
    const double *values = self->values;
    for (size_t row = 0, count = self->row_count; row < count; row++) self->words[row] = wn_float_key(values[row]);
    WN_TRY(describe_by_words(self, err));
    if (scale_floats(self)) {
        WN_TRY(begin_block(self, WN_BLOCK_SCALED_FLOATS, err));
        return append_surveyed(self, err);
    }
    memcpy(self->words, values, self->row_count * sizeof *values);
    WN_TRY(begin_block(self, WN_BLOCK_WORDS, err));
    return append_words(self, err);
}

static void describe_text(const block *self, wn_text text, wn_range *range) {
    const wn_int128 key = wn_text_prefix_key(text);
    *range = wn_range_hull(*range, (wn_range){key, key});
    wn_sketch_add(self->encoder->sketch, wn_hash_text(text));
}

static winnow_status encode_codes(block *self, const wn_coded_texts *coded, winnow_error *err) {
    wn_block_record *record = self->record;
    wn_stream_survey(self->words, self->row_count, &self->survey);
    bound_by_survey(self);
    WN_TRY(begin_block(self, WN_BLOCK_CODES, err));
    record->min_code = (uint32_t)self->survey.min;
    record->max_code = (uint32_t)self->survey.max;
    record->range = WN_EMPTY_RANGE;
    for (uint32_t i = 0; i < coded->distinct.count; i++) {
        describe_text(self, coded->distinct.entries[i], &record->range);
        wn_bit_set(record->codes, coded->distinct_codes[i] % 256);
    }
    return append_surveyed(self, err);
}

static void release_context(void *context) { ZSTD_freeCCtx(context); }

/* Fills `frame` with the bytes, compressed if that shortens them. The context is made on first use. */
static winnow_status compress(const wn_block_encoder *encoder, ZSTD_CCtx **context, const uint8_t *bytes,
                              uint8_t *frame, size_t *size_bytes, winnow_error *err) {
    size_t compressed = *size_bytes;
    if (*size_bytes >= MIN_COMPRESSED_BYTES) {
        if (!*context) {
            WN_TRY_ALLOC(*context, ZSTD_createCCtx(), err);
            WN_TRY(wn_arena_adopt(encoder->scratch, *context, release_context, err));
        }
        const int level = encoder->zstd_blocks ? TIGHT_ZSTD_LEVEL : FAST_ZSTD_LEVEL;
        compressed = ZSTD_compressCCtx(*context, frame, *size_bytes - 1, bytes, *size_bytes, level);
    }
    if (ZSTD_isError(compressed) || compressed == *size_bytes) memcpy(frame, bytes, *size_bytes);
    else *size_bytes = compressed;
    return WINNOW_OK;
}

/* The words hold the texts' sizes. */
static winnow_status append_frames(const block *self, size_t largest_frame_bytes, winnow_error *err) {
    const wn_text *texts = self->values;
    const uint32_t batch_count = wn_batch_count(self->row_count);
    uint8_t *joined;
    uint8_t *stored;
    WN_NEW_RAW(joined, largest_frame_bytes, self->encoder->scratch, err);
    WN_NEW_RAW(stored, self->record->text_bytes, self->encoder->scratch, err);
    ZSTD_CCtx *context = NULL;
    wn_text_frame frames[MAX_BATCHES];
    wn_text_frame end = {0};
    for (uint32_t batch = 0, row = 0; batch < batch_count; batch++) {
        size_t size_bytes = 0;
        for (const uint32_t stop = row + wn_batch_size(self->row_count, batch); row < stop; row++) {
            if (self->words[row]) memcpy(joined + size_bytes, texts[row].data, texts[row].size);
            size_bytes += (size_t)self->words[row];
        }
        end.text_end += (uint32_t)size_bytes;
        WN_TRY(compress(self->encoder, &context, joined, stored + end.stored_end, &size_bytes, err));
        end.stored_end += (uint32_t)size_bytes;
        frames[batch] = end;
    }
    WN_TRY(WN_BUFFER_APPEND(self->encoder->out, frames, batch_count, err));
    return WN_BUFFER_APPEND(self->encoder->out, stored, end.stored_end, err);
}

static winnow_status encode_uncoded_text(block *self, winnow_error *err) {
    const wn_text *texts = self->values;
    size_t frame_bytes = 0;
    size_t largest_frame_bytes = 0;
    for (uint32_t row = 0; row < self->row_count; row++) {
        self->words[row] = is_valid(self, row) ? (int64_t)texts[row].size : 0;
        if (is_valid(self, row)) describe_text(self, texts[row], &self->batch_ranges[row / WN_BATCH_ROWS]);
        frame_bytes = (row % WN_BATCH_ROWS ? frame_bytes : 0) + (size_t)self->words[row];
        largest_frame_bytes = WN_MAX(largest_frame_bytes, frame_bytes);
    }
    WN_TRY(begin_block(self, WN_BLOCK_TEXT, err));
    WN_TRY(append_words(self, err));
    return append_frames(self, largest_frame_bytes, err);
}

static winnow_status encode_text(block *self, winnow_error *err) {
    const wn_block_encoder *encoder = self->encoder;
    const wn_text *texts = self->values;
    size_t text_bytes = 0;
    for (uint32_t row = 0; row < self->row_count; row++) text_bytes += is_valid(self, row) ? texts[row].size : 0;
    if (text_bytes > INT32_MAX) {
        return wn_fail(err, "54000", WN_NO_POSITION,
                       "column \"%s\" has over 2 GB of text in one row group; lower row_group_rows",
                       encoder->column->name);
    }
    self->record->text_bytes = (uint32_t)text_bytes;

    wn_coded_texts coded = {.codes = self->words};
    if (encoder->dictionary) {
        WN_TRY(wn_dictionary_encode(encoder->dictionary, encoder->scratch, texts, self->row_count,
                                    self->row_count - self->record->null_count, &coded, err));
    }
    return coded.distinct.count ? encode_codes(self, &coded, err) : encode_uncoded_text(self, err);
}

static winnow_status encode_values(block *self, winnow_error *err) {
    if (self->validity) WN_TRY(fill_nulls(self, err));
    WN_TRY_ALLOC(self->words, wn_stream_values(self->encoder->scratch, self->row_count), err);
    switch (self->layout) {
    case WN_LAYOUT_I32:
    case WN_LAYOUT_I64:
    case WN_LAYOUT_I128: return encode_integers(self, err);
    case WN_LAYOUT_F64: return encode_floats(self, err);
    case WN_LAYOUT_INTERVAL: return encode_word_pairs(self, err);
    case WN_LAYOUT_TEXT: return encode_text(self, err);
    case WN_LAYOUT_MASK: break;
    }
    WN_UNREACHABLE();
}

/* Replaces the buffer's bytes from `start` on with a zstd frame, if that is shorter. */
static winnow_status wrap(const wn_block_encoder *encoder, size_t start, wn_block_record *record, winnow_error *err) {
    wn_buffer *out = encoder->out;
    const size_t unwrapped_bytes = out->size_bytes - start;
    size_t size_bytes = unwrapped_bytes;
    ZSTD_CCtx *context = NULL;
    uint8_t *frame;
    WN_NEW_RAW(frame, size_bytes, encoder->scratch, err);
    WN_TRY(compress(encoder, &context, out->data + start, frame, &size_bytes, err));
    if (wn_section_bytes(size_bytes) == unwrapped_bytes) return WINNOW_OK;
    record->unwrapped_bytes = (uint32_t)unwrapped_bytes;
    record->wrapped_bytes = (uint32_t)size_bytes;
    out->size_bytes = start;
    return WN_BUFFER_APPEND(out, frame, size_bytes, err);
}

winnow_status wn_block_encode(const wn_block_encoder *encoder, const wn_vector *vector, uint32_t row_count,
                              wn_block_record *record, winnow_error *err) {
    WN_ASSERT(row_count > 0 && vector->layout == wn_type_layout(encoder->column->type) && !vector->dictionary);
    *record = (wn_block_record){.range = WN_EMPTY_RANGE, .row_count = row_count, .form = WN_BLOCK_NULLS};
    block self; /* Its survey is too large to clear for each small block. */
    for (uint32_t batch = 0; batch < MAX_BATCHES; batch++) self.batch_ranges[batch] = WN_EMPTY_RANGE;
    for (uint32_t batch = 0; batch < wn_batch_count(row_count); batch++) {
        record->null_count += wn_batch_null_count(vector->validity, row_count, batch);
    }
    self.encoder = encoder;
    self.record = record;
    self.layout = vector->layout;
    self.row_count = row_count;
    self.validity = record->null_count ? vector->validity : NULL;
    self.values = vector->values;

    const size_t start = encoder->out->size_bytes;
    WN_TRY(wn_buffer_append(encoder->out, NULL, 0, err));
    if (record->null_count < row_count) WN_TRY(encode_values(&self, err));
    if (encoder->zstd_blocks && record->form != WN_BLOCK_TEXT) WN_TRY(wrap(encoder, start, record, err));
    record->part = wn_medium_seal(encoder->medium, encoder->out, start);
    wn_arena_reset(encoder->scratch);
    return WINNOW_OK;
}
