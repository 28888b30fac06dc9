/* Choosing a stream's kind, and laying it out.
 * Scans unpack a plain packed stream in place, so another kind has to be much smaller to be worth decoding. */
#include "storage/blocks/stream.h"

#include "core/order.h"
#include "storage/blocks/kernels.h"

enum {
    REQUIRED_GAIN = 2,
    DIVISOR_TRIAL_ROWS = 256,
    DICTIONARY_MIN_BITS = 17, /* Looking values up costs more than narrower packing does. */
    NARROW_DICTIONARY_ENTRIES = 256,
    WIDE_DICTIONARY_ENTRIES = 4096,
    ROWS_PER_DICTIONARY_ENTRY = 8,
};

static_assert(sizeof(wn_stream_header) == 32, "the header has no padding");

/* A stream before its numbers are packed. */
typedef struct {
    wn_stream_header header;
    uint32_t *low, *high;
    int64_t *table;
    uint64_t *run_ends;
} draft;

static size_t packed_bytes(uint32_t count, uint32_t width) { return wn_words_for_bits(count) * 8 * width; }
static uint32_t frame_count(uint32_t row_count) {
    return (row_count + WN_STREAM_FRAME_ROWS - 1) / WN_STREAM_FRAME_ROWS;
}
static uint64_t distance(int64_t from, int64_t to) { return (uint64_t)to - (uint64_t)from; }

static size_t stream_bytes(const wn_stream_header *header) {
    const size_t run_words = header->kind == WN_STREAM_RUNS ? wn_words_for_bits(header->row_count) : 0;
    return sizeof *header + header->table_count * sizeof(int64_t) + run_words * (sizeof(uint64_t) + sizeof(uint16_t)) +
           packed_bytes(header->number_count, (uint32_t)header->low_width + header->high_width);
}

static bool is_width(uint32_t width) { return wn_packed_width_for(width) == width; }

static bool has_right_counts(const wn_stream_header *header) {
    const bool is_one_each = header->number_count == header->row_count;
    switch ((wn_stream_kind)header->kind) {
    case WN_STREAM_PACKED: return is_one_each;
    case WN_STREAM_RUNS: return header->number_count && header->number_count <= header->row_count;
    case WN_STREAM_DELTA: return is_one_each && header->table_count >= frame_count(header->row_count);
    case WN_STREAM_DICTIONARY: return is_one_each && header->table_count;
    }
    return false;
}

winnow_status wn_stream_take(wn_sections *sections, uint32_t row_count, wn_stream *stream, winnow_error *err) {
    const wn_stream_header *header;
    const uint8_t *low, *high;
    WN_TAKE(header, 1, sections, err);
    WN_EXPECT(header->row_count == row_count && has_right_counts(header) && is_width(header->low_width) &&
                  is_width(header->high_width),
              "a block", err);
    *stream = (wn_stream){.kind = header->kind, .base = header->base, .step = header->step, .header = header};
    WN_TAKE(stream->table, header->table_count, sections, err);
    if (stream->kind == WN_STREAM_RUNS) {
        WN_TAKE(stream->run_ends, wn_words_for_bits(row_count), sections, err);
        WN_TAKE(stream->run_counts, wn_words_for_bits(row_count), sections, err);
    }
    WN_TAKE(low, packed_bytes(header->number_count, header->low_width), sections, err);
    WN_TAKE(high, packed_bytes(header->number_count, header->high_width), sections, err);
    stream->low = (wn_packed){low, header->low_width, (uint32_t)header->base, (uint32_t)header->step};
    stream->high = (wn_packed){high, header->high_width, 0, 1};
    return WINNOW_OK;
}

bool wn_stream_is_sound(const wn_stream *stream) {
    const wn_stream_header *header = stream->header;
    const wn_packed low = {stream->low.bits, stream->low.width, 0, 1};
    const uint32_t last = header->number_count - 1;
    for (uint32_t i = last; i % 64 || i == last; i++) {
        if (wn_packed_get(&low, i) != wn_packed_get(&low, last) ||
            wn_packed_get(&stream->high, i) != wn_packed_get(&stream->high, last))
            return false;
    }
    if (stream->kind == WN_STREAM_DICTIONARY && (stream->base != 0 || stream->step != 1)) return false;
    if (stream->kind == WN_STREAM_DELTA && stream->base != 0) return false;
    for (uint32_t i = 0; stream->kind == WN_STREAM_DICTIONARY && i <= last; i++) {
        if ((uint32_t)wn_packed_get(&low, i) >= header->table_count) return false;
    }
    if (stream->kind != WN_STREAM_RUNS) return true;
    uint32_t end_count = 0;
    for (size_t word = 0; word < wn_words_for_bits(header->row_count); word++) {
        if (stream->run_counts[word] != end_count) return false;
        end_count += (uint32_t)__builtin_popcountll(stream->run_ends[word]);
    }
    const uint32_t last_row = header->row_count - 1;
    return end_count == last && stream->run_ends[last_row / 64] >> last_row % 64 == 0;
}

int64_t *wn_stream_values(wn_arena *arena, uint32_t count) {
    return wn_arena_alloc_raw(arena, wn_round_up(count, WN_STREAM_FRAME_ROWS) + 1, sizeof(int64_t));
}

void wn_stream_survey(int64_t *values, uint32_t count, wn_survey *survey) {
    WN_ASSERT(count > 0 && count <= WN_MAX_ROW_GROUP_ROWS);
    for (size_t row = count; row <= wn_round_up(count, WN_STREAM_FRAME_ROWS); row++) values[row] = values[count - 1];
    survey->values = values;
    survey->count = count;
    wn_encode_best()->survey(survey);
    survey->min = survey->max = values[0];
    for (uint32_t frame = 0; frame < frame_count(count); frame++) {
        survey->min = WN_MIN(survey->min, survey->frame_min[frame]);
        survey->max = WN_MAX(survey->max, survey->frame_max[frame]);
    }
}

/* Of the whole range and the first `count` values' distances from its start. The range is not 0. */
static uint64_t common_divisor(const wn_survey *survey, uint32_t count) {
    uint64_t divisor = distance(survey->min, survey->max);
    for (uint32_t row = 0; row < count && divisor > 1; row++) {
        for (uint64_t rest = distance(survey->min, survey->values[row]) % divisor; rest;) {
            const uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    }
    return divisor;
}

static uint8_t width_for(uint32_t largest) {
    return largest ? (uint8_t)wn_packed_width_for(32 - (uint32_t)__builtin_clz(largest)) : 0;
}

static void set_widths(wn_stream_header *header, uint64_t largest) {
    header->high_width = width_for((uint32_t)(largest >> 32));
    header->low_width = header->high_width ? 32 : width_for((uint32_t)largest);
}

static winnow_status draft_packed(wn_arena *scratch, const wn_survey *survey, draft *stream, winnow_error *err) {
    const uint64_t range = distance(survey->min, survey->max);
    const size_t capacity = wn_round_up(survey->count, WN_STREAM_FRAME_ROWS);
    WN_NEW_RAW(stream->low, capacity, scratch, err);
    if (range > UINT32_MAX) WN_NEW_RAW(stream->high, capacity, scratch, err);

    uint64_t step = common_divisor(survey, WN_MIN(survey->count, (uint32_t)DIVISOR_TRIAL_ROWS));
    while (!wn_encode_best()->divide(survey, step, stream->low, stream->high)) {
        step = common_divisor(survey, survey->count);
    }
    stream->header.step = step;
    set_widths(&stream->header, range / step);
    return WINNOW_OK;
}

static wn_stream_header runs_header(wn_stream_header header, const wn_survey *survey) {
    header.kind = WN_STREAM_RUNS;
    header.number_count = survey->change_count + 1;
    return header;
}

static wn_stream_header delta_header(wn_stream_header header, const wn_survey *survey) {
    uint64_t widest = 0;
    for (uint32_t frame = 0; frame < frame_count(survey->count); frame++) {
        widest = WN_MAX(widest, distance(survey->frame_min[frame], survey->frame_max[frame]));
    }
    if (widest / header.step > UINT32_MAX) return header;
    header.kind = WN_STREAM_DELTA;
    header.base = 0;
    header.table_count = frame_count(survey->count);
    set_widths(&header, widest / header.step);
    return header;
}

static winnow_status redraft_as_runs(wn_arena *scratch, const wn_survey *survey, draft *stream, winnow_error *err) {
    const wn_encode_kernels *kernels = wn_encode_best();
    WN_NEW_RAW(stream->run_ends, wn_round_up(survey->count, WN_STREAM_FRAME_ROWS) / 64, scratch, err);
    kernels->find_run_ends(survey, stream->run_ends);
    kernels->keep_run_ends(stream->low, survey->count, stream->run_ends);
    if (stream->high) kernels->keep_run_ends(stream->high, survey->count, stream->run_ends);
    return WINNOW_OK;
}

static winnow_status redraft_as_delta(wn_arena *scratch, const wn_survey *survey, draft *stream, winnow_error *err) {
    WN_NEW_RAW(stream->table, stream->header.table_count, scratch, err);
    for (size_t frame = 0; frame < stream->header.table_count; frame++) {
        stream->table[frame] = survey->frame_min[frame];
        const uint32_t start = (uint32_t)(distance(survey->min, survey->frame_min[frame]) / stream->header.step);
        uint32_t *numbers = stream->low + frame * WN_STREAM_FRAME_ROWS;
        for (size_t row = 0; row < WN_STREAM_FRAME_ROWS; row++) numbers[row] -= start;
    }
    return WINNOW_OK;
}

/* Leaves table_count 0 if there are more distinct values than the limit. */
static winnow_status draft_dictionary(wn_arena *scratch, const wn_survey *survey, uint32_t limit, draft *stream,
                                      winnow_error *err) {
    const uint64_t slot_mask = (UINT64_C(4) << width_for(limit - 1)) - 1;
    uint16_t *slots; /* Entry numbers plus 1. */
    WN_NEW(slots, slot_mask + 1, scratch, err);
    WN_NEW_RAW(stream->table, limit, scratch, err);
    WN_NEW_RAW(stream->low, wn_round_up(survey->count, WN_STREAM_FRAME_ROWS), scratch, err);
    uint32_t count = 0;
    for (uint32_t row = 0; row < survey->count; row++) {
        const int64_t value = survey->values[row];
        uint64_t slot = wn_hash_integer(value) & slot_mask;
        while (slots[slot] && stream->table[slots[slot] - 1] != value) slot = (slot + 1) & slot_mask;
        if (!slots[slot]) {
            if (count == limit) return WINNOW_OK;
            stream->table[count++] = value;
            slots[slot] = (uint16_t)count;
        }
        stream->low[row] = slots[slot] - 1U;
    }
    stream->header = (wn_stream_header){0, 1, survey->count, survey->count, count, WN_STREAM_DICTIONARY};
    set_widths(&stream->header, count - 1);
    return WINNOW_OK;
}

static uint32_t dictionary_limit(const wn_stream_header *header) {
    if (header->low_width < DICTIONARY_MIN_BITS) return 0;
    const uint32_t limit = header->high_width ? WIDE_DICTIONARY_ENTRIES : NARROW_DICTIONARY_ENTRIES;
    return WN_MIN(limit, header->row_count / ROWS_PER_DICTIONARY_ENTRY);
}

static winnow_status redraft_smaller(wn_arena *scratch, const wn_survey *survey, draft *stream, winnow_error *err) {
    /* Wide numbers are decoded into scratch anyway, so any gain is worth having. */
    size_t bytes_to_beat = stream_bytes(&stream->header) / (stream->header.high_width ? 1 : REQUIRED_GAIN);
    const uint32_t limit = dictionary_limit(&stream->header);
    const wn_stream_header candidates[] = {runs_header(stream->header, survey), delta_header(stream->header, survey)};
    for (size_t i = 0; i < WN_COUNT_OF(candidates); i++) {
        if (stream_bytes(&candidates[i]) >= bytes_to_beat) continue;
        bytes_to_beat = stream_bytes(&candidates[i]);
        stream->header = candidates[i];
    }
    draft coded = {0};
    if (limit > 1) WN_TRY(draft_dictionary(scratch, survey, limit, &coded, err));
    if (coded.header.table_count && stream_bytes(&coded.header) < bytes_to_beat) *stream = coded;

    if (stream->header.kind == WN_STREAM_RUNS) return redraft_as_runs(scratch, survey, stream, err);
    if (stream->header.kind == WN_STREAM_DELTA) return redraft_as_delta(scratch, survey, stream, err);
    return WINNOW_OK;
}

static winnow_status append_runs(wn_buffer *out, const uint64_t *run_ends, size_t words, winnow_error *err) {
    WN_TRY(WN_BUFFER_APPEND(out, run_ends, words, err));
    uint16_t *counts;
    WN_TRY_ALLOC(counts, wn_buffer_extend(out, words * sizeof *counts), err);
    for (size_t word = 1; word < words; word++) {
        counts[word] = (uint16_t)(counts[word - 1] + __builtin_popcountll(run_ends[word - 1]));
    }
    return WINNOW_OK;
}

/* Pads with the last number, so that the spare lanes of a vector hold real values. */
static winnow_status append_packed(wn_buffer *out, uint32_t *numbers, uint32_t count, uint32_t width,
                                   winnow_error *err) {
    if (!numbers || width == 0) return WINNOW_OK;
    const uint32_t padded = (uint32_t)wn_round_up(count, 64);
    for (uint32_t index = count; index < padded; index++) numbers[index] = numbers[count - 1];
    uint8_t *bits;
    WN_TRY_ALLOC(bits, wn_buffer_extend(out, packed_bytes(count, width)), err);
    wn_encode_best()->pack(numbers, padded, width, bits);
    return WINNOW_OK;
}

winnow_status wn_stream_append(wn_buffer *out, wn_arena *scratch, const wn_survey *survey, winnow_error *err) {
    draft stream = {{(uint64_t)survey->min, 1, survey->count, survey->count, .kind = WN_STREAM_PACKED}};
    if (survey->min != survey->max) {
        WN_TRY(draft_packed(scratch, survey, &stream, err));
        WN_TRY(redraft_smaller(scratch, survey, &stream, err));
    }
    const wn_stream_header *header = &stream.header;
    WN_TRY(WN_BUFFER_APPEND(out, header, 1, err));
    WN_TRY(WN_BUFFER_APPEND(out, stream.table, header->table_count, err));
    if (stream.run_ends) WN_TRY(append_runs(out, stream.run_ends, wn_words_for_bits(header->row_count), err));
    WN_TRY(append_packed(out, stream.low, header->number_count, header->low_width, err));
    return append_packed(out, stream.high, header->number_count, header->high_width, err);
}
