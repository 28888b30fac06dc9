/* Memory for row functions' results and prepared arguments. */
#include "core/functions/call.h"

#include "core/order.h"
#include "core/vector.h"

enum { FIRST_WRITER_BYTES = 48 };

winnow_status wn_call_allocate(wn_call *call, size_t size_bytes, char **bytes) {
    WN_TRY(wn_check_result_size(size_bytes, call->err));
    WN_TRY_ALLOC(*bytes, wn_arena_alloc_bytes(call->batch_arena, size_bytes), call->err);
    return WINNOW_OK;
}

/* Where to write that many more bytes; NULL when there are none, or on failure. */
static char *extend(wn_writer *writer, size_t count) {
    if (count == 0 || writer->has_failed) return NULL;
    const size_t size = writer->size + count;
    if (size > writer->capacity) {
        const size_t doubled = WN_MIN(writer->capacity * 2 + FIRST_WRITER_BYTES, (size_t)WN_LARGEST_TEXT_BYTES);
        const size_t capacity = WN_MAX(size, doubled);
        char *grown;
        writer->has_failed = wn_call_allocate(writer->call, capacity, &grown) != WINNOW_OK;
        if (writer->has_failed) return NULL;
        if (writer->size) memcpy(grown, writer->data, writer->size);
        writer->data = grown;
        writer->capacity = capacity;
    }
    writer->size = size;
    return writer->data + size - count;
}

void wn_writer_add(wn_writer *writer, wn_text text) {
    char *out = extend(writer, text.size);
    if (out) memcpy(out, text.data, text.size);
}

void wn_writer_add_string(wn_writer *writer, const char *string) { wn_writer_add(writer, wn_text_of(string)); }

void wn_writer_repeat(wn_writer *writer, char byte, size_t count) {
    char *out = extend(writer, count);
    if (out) memset(out, byte, count);
}

winnow_status wn_writer_finish(const wn_writer *writer, wn_text *text) {
    *text = (wn_text){writer->data ? writer->data : "", writer->size};
    return writer->has_failed ? WINNOW_ERROR : WINNOW_OK;
}

static bool varies(const wn_call *call, uint32_t argument) {
    return argument < call->argument_count && !(call->constant_arguments >> argument & 1);
}

winnow_status wn_call_prepare_again(wn_call *call, const wn_datum *arguments, uint32_t source, uint32_t options,
                                    wn_preparer *prepare) {
    wn_preparation *last = call->cache;
    if (!last) {
        WN_NEW(last, 1, call->site_arena, call->err);
        WN_TRY(wn_arena_create_child(call->site_arena, &last->arena, call->err));
        last->is_constant = !varies(call, source) && !varies(call, options);
        call->cache = last;
    }
    const wn_text source_text = arguments[source].value.text;
    const wn_text options_text = wn_optional_text(call, arguments, options, "");
    if (last->prepared && wn_text_equal(last->source, source_text) && wn_text_equal(last->options, options_text)) {
        return WINNOW_OK;
    }
    last->prepared = NULL;
    wn_arena_reset(last->arena);
    wn_preparation next = *last;
    WN_TRY(wn_text_copy(next.arena, source_text, &next.source, call->err));
    WN_TRY(wn_text_copy(next.arena, options_text, &next.options, call->err));
    WN_TRY(prepare(call, &next));
    *last = next;
    return WINNOW_OK;
}
