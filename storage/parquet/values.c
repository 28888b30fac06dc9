/* Every encoding first gives what PLAIN has: stored values side by side, or the spans of byte arrays. */
#include "storage/parquet/values.h"

#include "core/utf8_check.h"
#include "core/values/utf8.h"

typedef struct {
    const uint8_t *bytes;
    size_t size_bytes;
    wn_text_span *spans; /* NULL when the values are of a fixed size. */
    bool are_apart;      /* Spaces stand between them. */
} stored_values;

winnow_status wn_page_scratch(const wn_page_decoder *decoder, size_t count, size_t size_bytes, void **values) {
    WN_TRY_ALLOC(*values,
                 wn_arena_alloc_raw(decoder->making->scratch, count * size_bytes + 64 * WN_MIN(size_bytes, 16), 1),
                 decoder->making->err);
    return WINNOW_OK;
}

static winnow_status fail_malformed(const wn_page_decoder *decoder) {
    return wn_fail_damaged_chunk(decoder->chunk, decoder->making->err, "a page of malformed values");
}

bool wn_parquet_borrows_input(const wn_parquet_type *type, int32_t encoding) {
    return type->layout == WN_LAYOUT_TEXT &&
           (encoding == WN_PARQUET_PLAIN || encoding == WN_PARQUET_DELTA_LENGTH_BYTE_ARRAY);
}

/* For stored values that are not in the input. Texts outlive the scratch memory. */
static winnow_status make_room(const wn_page_decoder *decoder, size_t size_bytes, uint8_t **bytes) {
    if (decoder->chunk->field->type.layout != WN_LAYOUT_TEXT)
        return wn_page_scratch(decoder, size_bytes, 1, (void **)bytes);
    WN_ATTACH(*bytes, size_bytes, decoder->making);
    return WINNOW_OK;
}

static winnow_status decode_booleans(wn_page_decoder *decoder, int32_t encoding, uint32_t count,
                                     stored_values *stored) {
    wn_byte_cursor *in = &decoder->in;
    const wn_byte_cursor section =
        wn_cursor_split(in, encoding == WN_PARQUET_RLE ? wn_cursor_number(in, 4) : (count + 7) / 8);
    if (in->is_broken) return fail_malformed(decoder);
    void *numbers;
    WN_TRY(wn_page_scratch(decoder, count, 4, &numbers));
    stored->bytes = numbers;
    *in = section;
    if (encoding == WN_PARQUET_RLE) decoder->kernels->decode_hybrid(in, 1, count, numbers);
    else decoder->kernels->unpack(in->next, 1, count, numbers);
    return WINNOW_OK;
}

/* Lengths become spaces, so that the whole page can be checked as one text. */
static winnow_status decode_plain_arrays(wn_page_decoder *decoder, uint32_t count, stored_values *stored) {
    uint8_t *bytes = (uint8_t *)decoder->in.next;
    const size_t size_bytes = wn_cursor_left(&decoder->in);
    if (count > size_bytes / 4) return fail_malformed(decoder);
    WN_TRY(wn_page_scratch(decoder, count, sizeof(wn_text_span), (void **)&stored->spans));
    wn_text_span *spans = stored->spans;
    size_t offset = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size;
        memcpy(&size, bytes + offset, 4);
        if (offset + 4 + size > size_bytes) return fail_malformed(decoder);
        memset(bytes + offset, ' ', 4);
        spans[i] = (wn_text_span){(uint32_t)offset + 4, size};
        offset += 4 + (size_t)size;
    }
    stored->bytes = bytes;
    stored->size_bytes = offset;
    stored->are_apart = true;
    return WINNOW_OK;
}

static winnow_status decode_lengths(wn_page_decoder *decoder, uint32_t count, uint32_t **lengths) {
    WN_TRY(wn_page_scratch(decoder, count, 4, (void **)lengths));
    decoder->kernels->decode_deltas(&decoder->in, 4, count, *lengths);
    return decoder->in.is_broken ? fail_malformed(decoder) : WINNOW_OK;
}

static winnow_status decode_delta_lengths(wn_page_decoder *decoder, uint32_t count, stored_values *stored) {
    uint32_t *lengths;
    WN_TRY(decode_lengths(decoder, count, &lengths));
    WN_TRY(wn_page_scratch(decoder, count, sizeof(wn_text_span), (void **)&stored->spans));
    size_t offset = 0;
    for (uint32_t i = 0; i < count; offset += lengths[i++])
        stored->spans[i] = (wn_text_span){(uint32_t)offset, lengths[i]};
    stored->size_bytes = offset;
    stored->bytes = wn_cursor_take(&decoder->in, offset);
    return stored->bytes ? WINNOW_OK : fail_malformed(decoder);
}

static winnow_status decode_prefixed(wn_page_decoder *decoder, uint32_t count, stored_values *stored) {
    const uint32_t fixed_bytes = decoder->chunk->field->type.size_bytes;
    uint32_t *prefixes;
    WN_TRY(decode_lengths(decoder, count, &prefixes));
    WN_TRY(decode_delta_lengths(decoder, count, stored));
    wn_text_span *spans = stored->spans;
    size_t total_bytes = 0;
    for (size_t i = 0, previous = 0; i < count; i++, total_bytes += previous) {
        if (prefixes[i] > previous) return fail_malformed(decoder);
        previous = (size_t)prefixes[i] + spans[i].size;
        if ((fixed_bytes && previous != fixed_bytes) || total_bytes + previous > UINT32_MAX)
            return fail_malformed(decoder);
    }
    uint8_t *bytes;
    WN_TRY(make_room(decoder, total_bytes, &bytes));
    wn_text_span last = {0};
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t start = last.start + last.size;
        memcpy(bytes + start, bytes + last.start, prefixes[i]);
        memcpy(bytes + start + prefixes[i], stored->bytes + spans[i].start, spans[i].size);
        spans[i] = last = (wn_text_span){start, prefixes[i] + spans[i].size};
    }
    *stored = (stored_values){bytes, total_bytes, fixed_bytes ? NULL : spans};
    return WINNOW_OK;
}

static winnow_status decode_fixed(wn_page_decoder *decoder, int32_t encoding, uint32_t count, stored_values *stored) {
    const uint32_t size_bytes = decoder->chunk->field->type.size_bytes;
    uint8_t *bytes;
    stored->size_bytes = (size_t)count * size_bytes;
    if (encoding == WN_PARQUET_DELTA_BINARY_PACKED) {
        WN_TRY(wn_page_scratch(decoder, count, size_bytes, (void **)&bytes));
        decoder->kernels->decode_deltas(&decoder->in, size_bytes, count, bytes);
        stored->bytes = bytes;
        return WINNOW_OK;
    }
    stored->bytes = wn_cursor_take(&decoder->in, stored->size_bytes);
    if (!stored->bytes || encoding == WN_PARQUET_PLAIN) return WINNOW_OK;
    if (wn_cursor_left(&decoder->in)) return fail_malformed(decoder);
    WN_TRY(make_room(decoder, stored->size_bytes, &bytes));
    decoder->kernels->join_streams(stored->bytes, size_bytes, count, bytes);
    stored->bytes = bytes;
    return WINNOW_OK;
}

static winnow_status decode_stored(wn_page_decoder *decoder, int32_t encoding, uint32_t count, stored_values *stored) {
    const wn_parquet_chunk *chunk = decoder->chunk;
    const wn_parquet_physical physical = chunk->field->type.physical;
    const bool is_integer = physical == WN_PARQUET_INT32 || physical == WN_PARQUET_INT64;
    if (physical >= WN_PARQUET_BYTE_ARRAY && encoding == WN_PARQUET_DELTA_BYTE_ARRAY)
        return decode_prefixed(decoder, count, stored);
    if (physical == WN_PARQUET_BOOLEAN) {
        if (encoding == WN_PARQUET_PLAIN || encoding == WN_PARQUET_RLE)
            return decode_booleans(decoder, encoding, count, stored);
    } else if (physical == WN_PARQUET_BYTE_ARRAY) {
        if (encoding == WN_PARQUET_PLAIN) return decode_plain_arrays(decoder, count, stored);
        if (encoding == WN_PARQUET_DELTA_LENGTH_BYTE_ARRAY) return decode_delta_lengths(decoder, count, stored);
    } else if (encoding == WN_PARQUET_PLAIN || encoding == WN_PARQUET_BYTE_STREAM_SPLIT ||
               (is_integer && encoding == WN_PARQUET_DELTA_BINARY_PACKED)) {
        return decode_fixed(decoder, encoding, count, stored);
    }
    return wn_fail(decoder->making->err, "0A000", WN_NO_POSITION,
                   "column \"%s\" of Parquet file \"%s\" is in encoding %d, which is not supported for its type",
                   chunk->field->name, chunk->file->path, encoding);
}

/* Texts that adjoin are each valid when the whole is, and none starts inside a character. */
static winnow_status check_texts(const wn_page_decoder *decoder, stored_values stored, uint32_t count) {
    winnow_error *err = decoder->making->err;
    bool is_valid = wn_utf8_check((wn_text){(const char *)stored.bytes, stored.size_bytes}, err) == WINNOW_OK;
    for (uint32_t i = 0; i < count && !stored.are_apart; i++)
        is_valid &= stored.spans[i].size == 0 || !wn_utf8_is_continuation((char)stored.bytes[stored.spans[i].start]);
    if (is_valid) return WINNOW_OK;
    return wn_fail(err, "22021", WN_NO_POSITION,
                   "column \"%s\" of Parquet file \"%s\" has text that is not valid UTF-8, or holds a NUL",
                   decoder->chunk->field->name, decoder->chunk->file->path);
}

static winnow_status finish_texts(const wn_page_decoder *decoder, stored_values stored, uint32_t count,
                                  const void **values) {
    const wn_parquet_type *type = &decoder->chunk->field->type;
    if (!stored.spans) {
        WN_TRY(wn_page_scratch(decoder, count, sizeof(wn_text_span), (void **)&stored.spans));
        for (uint32_t i = 0; i < count; i++) stored.spans[i] = (wn_text_span){i * type->size_bytes, type->size_bytes};
    }
    *values = stored.spans;
    return type->sql.id == WINNOW_TEXT ? check_texts(decoder, stored, count) : WINNOW_OK;
}

winnow_status wn_parquet_decode_values(wn_page_decoder *decoder, int32_t encoding, uint32_t count, const void **values,
                                       const char **bytes) {
    const wn_parquet_type *type = &decoder->chunk->field->type;
    stored_values stored = {0};
    WN_TRY(decode_stored(decoder, encoding, count, &stored));
    if (decoder->in.is_broken || !stored.bytes) return fail_malformed(decoder);
    *values = stored.bytes;
    if (type->conversion == WN_CONVERT_NOTHING) return WINNOW_OK;
    if (type->conversion == WN_CONVERT_BYTES) {
        *bytes = (const char *)stored.bytes;
        return finish_texts(decoder, stored, count, values);
    }
    void *converted;
    WN_TRY(wn_page_scratch(decoder, count, wn_layout_bytes(type->layout), &converted));
    *values = converted;
    if (!stored.spans)
        return wn_parquet_convert(type, stored.bytes, count, converted) ? WINNOW_OK : fail_malformed(decoder);
    for (uint32_t i = 0; i < count; i++) {
        const wn_text number = {(const char *)stored.bytes + stored.spans[i].start, stored.spans[i].size};
        ((wn_int128 *)converted)[i] = wn_parquet_big_endian(number);
    }
    return WINNOW_OK;
}
